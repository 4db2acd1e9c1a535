"""Weighs what a field's name, title, description, type and place each say."""

from collections.abc import Sequence

from leanpage.extraction.concepts import Concept
from leanpage.extraction.fields import Field, Type, Wanted
from leanpage.extraction.meaning.senses import OF_ARRAY, OF_DOCUMENT, OF_ITEM, Sense, sense_of
from leanpage.extraction.meaning.terms import Term
from leanpage.extraction.meaning.wordings import wording_of

DATES = frozenset(
    (Concept.ISSUE_DATE, Concept.DUE_DATE, Concept.DELIVERY_DATE, Concept.BIRTH_DATE, Concept.EXPIRY_DATE)
)
AMOUNTS = frozenset(
    (Concept.NET_TOTAL, Concept.TAX_TOTAL, Concept.GRAND_TOTAL, Concept.AMOUNT_DUE, Concept.AMOUNT_PAID)
)
_OF_LINES = frozenset(
    (Concept.ITEM_QUANTITY, Concept.ITEM_PRICE, Concept.ITEM_TAX_RATE, Concept.ITEM_TAX, Concept.ITEM_TOTAL)
)
_NUMBERS = AMOUNTS | _OF_LINES | {Concept.TAX_RATE}
_INTEGERS = _NUMBERS | {
    Concept.DOCUMENT_NUMBER,
    Concept.ORDER_NUMBER,
    Concept.CUSTOMER_NUMBER,
    Concept.INVOICE_CODE,
    Concept.PERSONAL_NUMBER,
}
_OF_TYPE = {Type.DATE: DATES, Type.NUMBER: _INTEGERS, Type.INTEGER: _INTEGERS}
_IMPLIED = {Type.DATE: "date", Type.NUMBER: "amount"}
_ANYONES = frozenset((Concept.SELLER_ADDRESS, Concept.SELLER_PHONE, Concept.SELLER_EMAIL))
_OF_TRADE = frozenset(("invoice", "receipt", "bill", "seller", "shop", "company", "total"))
_MERE_GROUPS = frozenset(("total", "amount", "date", "abstract", "payment", "bank", "reference", "final", "contact"))
_MANY_MEMBERS = 60  # only so many of a field's neighbours are read, to keep huge schemas linear


def meaning_of(wanted: Wanted) -> Concept | None:
    """None if the field is none of the concepts, or only resembles one."""
    field = wanted.field
    if field.type in (Type.BOOLEAN, Type.OBJECT):
        return None
    arrays = [parent for parent in wanted.parents if parent.type is Type.ARRAY]
    if arrays:
        return _of_member(field) if len(arrays) == 1 and _are_line_items(arrays[0]) else None
    if field.type is Type.ARRAY:
        return Concept.LINE_ITEMS if _are_line_items(field) else None
    groups = [owner_of(parent) for parent in wanted.parents[1:]]
    sense = _sense(field, [term for group in groups for term in group], OF_DOCUMENT)
    if sense is None or _is_part_of_address(wanted):
        return None
    if sense.is_vague and sense.concept in _ANYONES and not _is_about_trade(wanted):
        return None
    if sense.is_vague and sense.concept is Concept.FULL_NAME and _is_about_trade(wanted):
        return Concept.SELLER_NAME
    return sense.concept


def owner_of(group: Field) -> list[Term]:
    """Whose members an object holds: the seller's, say. One that merely groups them has no terms."""
    named, told = wording_of(group.name), wording_of(group.title) or wording_of(group.description)
    terms = named if any(term.is_known for term in named) or not told else told
    return [term for term in terms if term.name not in _MERE_GROUPS]


def _sense(field: Field, owner: list[Term], senses: Sequence[Sense]) -> Sense | None:
    if fitting := _OF_TYPE.get(field.type):
        senses = [sense for sense in senses if sense.concept in fitting]
    wordings = [terms for text in (field.description, field.title, field.name) if (terms := wording_of(text))]
    readings = [(terms, _read(terms, owner, field.type, senses)) for terms in wordings]
    found = [(terms, sense) for terms, sense in readings if sense]
    if not found:
        return None
    terms, sense = min(found, key=lambda reading: reading[1].is_vague)
    # "Date" is no longer the date of issue when another wording says "date of admission".
    names = {term.name for term in terms}
    narrower = (other for other, its in readings if its is None and names < {term.name for term in other})
    if sense.is_vague:
        return None if any(narrower) else sense
    return None if any(sum(term.is_known for term in other) == len(other) <= 4 for other in narrower) else sense


def _read(terms: list[Term], owner: list[Term], type_: Type, senses: Sequence[Sense]) -> Sense | None:
    known = {term.name for term in (*owner, *terms) if term.is_known}
    sense = sense_of(known, senses)
    if sense is None and known and type_ in _IMPLIED:
        sense = sense_of({*known, _IMPLIED[type_]}, senses)
    if sense is None or any(not term.is_known for term in owner):
        return None
    if all(term.is_known for term in terms):
        return sense._replace(is_vague=sense.is_vague and not (owner and len(known) > 1))
    # A sentence has room for words that change nothing. In a short name, every word counts.
    is_sentence = terms[-1].end - terms[0].start > 28 and len(terms) > 3
    return sense if is_sentence and not sense.is_vague else None


def _of_member(field: Field) -> Concept | None:
    sense = _sense(field, [], OF_ITEM)
    return sense.concept if sense else None


def _terms(field: Field) -> frozenset[str]:
    return frozenset(term.name for text in (field.name, field.title, field.description) for term in wording_of(text))


def _are_line_items(array: Field) -> bool:
    if array.item is None or array.item.type is not Type.OBJECT:
        return False
    members = {_of_member(member) for member in array.item.members[:_MANY_MEMBERS]}
    if _sense(array, [], OF_ARRAY) and not {"transaction", "job"} >= _terms(array):
        return True
    return len(members & {Concept.ITEM_QUANTITY, Concept.ITEM_PRICE, Concept.ITEM_TOTAL}) > 1


def _is_about_trade(wanted: Wanted) -> bool:
    around = [*wanted.parents, *(wanted.parents[-1].members[:_MANY_MEMBERS] if wanted.parents else ())]
    return any(_terms(field) & _OF_TRADE for field in around)


def _is_part_of_address(wanted: Wanted) -> bool:
    """`address.street` is, and so is a "street address" beside a field for the town."""
    own = {term.name for term in wording_of(wanted.field.name)}
    if "street" not in own:
        return False
    siblings = wanted.parents[-1].members[:_MANY_MEMBERS] if wanted.parents else ()
    return "address" not in own or any(_terms(sibling) & {"city", "postcode"} for sibling in siblings)
