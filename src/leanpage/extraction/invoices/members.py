"""What the members of an array's item stand for."""

from leanpage.extraction.concepts import Concept
from leanpage.extraction.fields import Field, Type, Wanted, wanted_in
from leanpage.extraction.meaning import meaning_of
from leanpage.extraction.meaning.wordings import wording_of

_USUAL_ORDER = {
    (Type.TEXT,): (Concept.ITEM_NAME,),
    (Type.NUMBER, Type.INTEGER): (Concept.ITEM_QUANTITY, Concept.ITEM_PRICE, Concept.ITEM_TOTAL),
}


def members_of(array: Wanted) -> list[Wanted]:
    """The scalars of an array's item, with their paths within it."""
    item = array.field.item
    if item is None or item.type is not Type.OBJECT:
        return []
    return [one for one in wanted_in(item, (), (*array.parents, array.field)) if one.field.type is not Type.ARRAY]


def line_concepts(array: Wanted) -> list[Concept | None] | None:
    """For each member, or None if the array is not one of line items.

    Members whose names say nothing, such as `f1`, are taken in the order in which invoices print their columns.
    """
    members = members_of(array)
    if not members:
        return None
    is_named = meaning_of(array) is Concept.LINE_ITEMS
    as_lines = Field("line_items", Type.ARRAY, item=array.field.item)
    concepts = [meaning_of(m if is_named else Wanted(m.path, m.field, (*array.parents, as_lines))) for m in members]
    mute = [at for at, member in enumerate(members) if concepts[at] is None and _is_mute(member.field)]
    is_priced = bool({Concept.ITEM_QUANTITY, Concept.ITEM_PRICE, Concept.ITEM_TOTAL} & set(concepts))
    guesses: dict[int, Concept] = {}
    for types, usual in _USUAL_ORDER.items():
        places = [at for at in mute if members[at].field.type in types]
        missing = [concept for concept in usual if concept not in concepts]
        if len(places) == len(missing):
            guesses |= zip(places, missing, strict=True)
    # One unknown name among known ones is more likely a column of its own, such as `calories`.
    if len(guesses) == len(mute) > 1 and (is_named or (is_priced and _is_mute(array.field))):
        return [guesses.get(at, concept) for at, concept in enumerate(concepts)]
    return concepts if is_named else None


def _is_mute(field: Field) -> bool:
    terms = [term for text in (field.name, field.title) for term in wording_of(text)]
    return not field.description and not any(term.is_known for term in terms)
