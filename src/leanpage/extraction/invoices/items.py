"""An invoice's line items, as the members of an array."""

from leanpage.extraction.concepts import Concept
from leanpage.extraction.fields import Field, Wanted
from leanpage.extraction.invoices.item_names import code_of, lines_of, name_length, unit_of
from leanpage.extraction.invoices.line_items import line_items
from leanpage.extraction.invoices.listing import Item
from leanpage.extraction.meaning import meaning_of
from leanpage.extraction.tables.filling import Filler
from leanpage.extraction.tables.headers import Column
from leanpage.extraction.tables.matching import matched
from leanpage.extraction.tables.rows import Figure, Row
from leanpage.extraction.tables.words import Role, includes_tax, terms_of

_PROVEN, _ADDS_UP, _HEADED, _UNPROVEN = 0.95, 0.9, 0.82, 0.6
_HIGHEST_TAX_RATE = 30
_ROLES: dict[Concept | None, Role] = {Concept.ITEM_PRICE: Role.PRICE, Concept.ITEM_TOTAL: Role.TOTAL}


def fill_line_items(rows: list[Row], members: list[Wanted], concepts: list[Concept | None], filler: Filler) -> None:
    fields = {concept: member.field for concept, member in reversed(list(zip(concepts, members, strict=True)))}
    taxed = (_is_taxed(fields.get(Concept.ITEM_PRICE)), _is_taxed(fields.get(Concept.ITEM_TOTAL)))
    listing = line_items(rows, taxed, filler.conventions)
    named = [member for member, concept in zip(members, concepts, strict=True) if concept is Concept.ITEM_NAME]
    # A second price or total is told from the first by its heading, like any member that is no concept.
    others = [
        member
        for member, concept in zip(members, concepts, strict=True)
        if member not in named and (concept is None or fields[concept] is not member.field)
    ]
    for item in (item for item in listing.items if filler.is_own(item.entry.anchor.row)):
        confidence = _confidence(item, listing.adds_up)
        taken = _fill_others(item, others, confidence, filler)
        _fill_names(item, named, taken, confidence, filler)
        for member, concept in zip(members, concepts, strict=True):
            if concept and member not in named and member not in others:
                _fill_concept(item, member, concept, confidence, filler)
        filler.next_item()


def _is_taxed(field: Field | None) -> bool | None:
    said = [includes_tax(text) for text in (field.description, field.title, field.name)] if field else []
    return next((one for one in said if one is not None), None)


def _confidence(item: Item, adds_up: bool) -> float:
    if adds_up:
        return _PROVEN if item.priced.multiplies else _ADDS_UP
    return _HEADED if item.priced.multiplies or (item.columns and not item.priced.total) else _UNPROVEN


def _fill_names(item: Item, members: list[Wanted], taken: list[Column], confidence: float, filler: Filler) -> None:
    """Alone, a description takes all lines, and a name those that it wraps to. Together, they share the lines."""
    if not members or not (lines := lines_of(item, taken)):
        return
    length = name_length(lines, item)
    described = [m for m in members if _is_description(m.field)]
    for member in members:
        share = lines[:length] if member not in described else lines if described == members else lines[length:]
        if share:
            filler.read(member, [piece for line in share for piece in line], min(confidence, _ADDS_UP))


def _is_description(field: Field) -> bool:
    terms = terms_of(f"{field.name} {field.title} {field.description}")[0]
    return "description" in terms and "name" not in terms


def _fill_concept(item: Item, member: Wanted, concept: Concept, confidence: float, filler: Filler) -> None:
    priced = item.priced
    if concept in (Concept.ITEM_UNIT, Concept.ITEM_CODE):
        if pieces := unit_of(item) if concept is Concept.ITEM_UNIT else code_of(item):
            filler.read(member, pieces, min(confidence, _HEADED))
    elif concept is Concept.ITEM_TOTAL and priced.total and item.discounts:
        pieces = [figure.piece for figure in (priced.total, *item.discounts)]
        filler.put_amount(member, pieces, (item.amount,), min(confidence, _HEADED))
    else:
        rate, tax = _taxes(item)
        figures = {
            Concept.ITEM_QUANTITY: priced.quantity,
            Concept.ITEM_PRICE: priced.price,
            Concept.ITEM_TOTAL: priced.total,
            Concept.ITEM_TAX_RATE: rate,
            Concept.ITEM_TAX: tax,
        }
        if figure := figures.get(concept):
            filler.put_amount(member, [figure.piece], figure.values, confidence)


def _taxes(item: Item) -> tuple[Figure | None, Figure | None]:
    """The rate and the amount. "VAT" may head either."""
    rate = tax = None
    for cell in item.entry.cells:
        for figure in cell.figures if cell.column and cell.role in (Role.TAX, Role.TAX_RATE) else ():
            is_amount = figure.has_currency or (cell.column and "amount" in terms_of(cell.column.heading)[0])
            is_small = 0 <= figure.value <= _HIGHEST_TAX_RATE and figure.value.as_tuple().exponent != -2
            if figure.is_rate or cell.role is Role.TAX_RATE or (is_small and not is_amount):
                rate = rate or figure
            else:
                tax = tax or figure
    return rate, tax


def _fill_others(item: Item, members: list[Wanted], confidence: float, filler: Filler) -> list[Column]:
    """Returns the columns that their headings matched."""
    layout = item.layout
    free = [c for c in item.columns if c not in (layout.quantity, layout.price, layout.total, layout.name)]
    places = {at: column for at, (column, _) in matched(members, free).items()}
    for at, member in enumerate(members):
        column = places.get(at)
        if role := _ROLES.get(meaning_of(member)):  # the net one beside the gross, or the other way round
            fitting = (c for c in free if c.role is role and includes_tax(c.heading) in (None, _is_taxed(member.field)))
            column = next(fitting, None)
        cells = item.entry.anchor.under(column) if column else []
        if cells := cells or [cell for cell in item.entry.cells if column and cell.column is column]:
            filler.read(member, [cell.piece for cell in cells], min(confidence, _HEADED))
    return list(places.values())
