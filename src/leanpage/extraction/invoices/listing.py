"""The rows of a list of things sold: which are its entries, and where it ends."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal

import regex

from leanpage.document.geometry import Box
from leanpage.extraction.invoices.pricing import Layout, Priced, priced
from leanpage.extraction.normal import Conventions
from leanpage.extraction.tables.cells import Cells, cells_of
from leanpage.extraction.tables.grouping import Entry, entries_of
from leanpage.extraction.tables.headers import Column, Section
from leanpage.extraction.tables.rows import Figure, Row, is_wordy
from leanpage.extraction.tables.words import Role, includes_tax, is_carry_over, is_summary, role_of, terms_of

_WIDEST_GAP = 7.0  # ems of empty page within a list
_SAMPLED = 4  # rows
_NEXT_ROW = 2.0  # ems
_OF_FIGURES = (Role.TOTAL, Role.TAX, Role.TAX_RATE, Role.DISCOUNT, Role.DATE)
_RAGGED_EDGE = 3.0  # ems by which a till's amounts may miss the right edge
_LONGEST_AMOUNT = 10  # digits; more are a bar code
_TAX_CODE = regex.compile(r"\W*(?:\p{L}{1,3}\W*){0,2}$|\s\d$")
_OF_PARTICULARS = frozenset(("number", "phone", "fax", "date", "id", "iban", "page", "cashier", "table", "points"))


@dataclass(frozen=True, eq=False)
class Item:
    entry: Entry
    priced: Priced
    layout: Layout
    columns: list[Column]
    discounts: tuple[Figure, ...] = ()  # printed under it, in the column of totals

    @property
    def amount(self) -> Decimal:
        return sum((figure.value for figure in (self.priced.total, *self.discounts) if figure), Decimal(0))


def heads_items(columns: list[Column]) -> bool:
    roles = Counter(column.role for column in columns)
    if roles[Role.QUANTITY] and (roles[Role.PRICE] or roles[Role.TOTAL]):
        return not any(column.heading.endswith(":") for column in columns[:1]) or len(columns) > 3
    has_figures = roles[Role.TOTAL] or roles[Role.PRICE] or roles[Role.QUANTITY]
    return bool((roles[Role.NAME] and has_figures) or (roles[Role.PRICE] and roles[Role.TOTAL] and not roles[Role.TAX]))


def headed_items(section: Section, taxed: tuple[bool | None, bool | None], conventions: Conventions) -> list[Item]:
    """`taxed` tells whether the price and the total are wanted with tax, for tables that have both kinds."""
    columns = _with_names(section)
    layout = _layout(columns, *taxed)
    rows = [cells_of(row, columns, conventions) for row in section.rows]
    last = columns[-1]
    if not layout.total and (last.role is Role.TAX or not terms_of(last.heading)[0]):  # misread, or two run together
        amounts = [key for row in rows[:_SAMPLED] if (key := _key_under(row, Layout(total=last)))]
        layout = replace(layout, total=last) if any(key.has_decimals for key in amounts) else layout
    keys = {row: key for row in rows if (key := _key_under(row, layout))}
    return [item for run in _runs(rows, keys, layout) for item in _items(run, keys, layout, columns)]


def unheaded_items(printed: list[Row], conventions: Conventions) -> list[Item]:
    """As a till prints them, or a table whose headings are unknown: each entry's amount ends its row."""
    rows = [cells_of(row, [], conventions) for row in printed]
    keys = {row: key for row in rows if (key := _last_figure(row))}
    if sum(key.has_decimals for key in keys.values()) >= 2:
        keys = {row: key for row, key in keys.items() if key.has_decimals or key.has_currency}
    if not keys:
        return []
    edges = sorted(key.piece.box.right for key in keys.values())
    edge = edges[len(edges) * 2 // 3]
    keys = {row: key for row, key in keys.items() if key.piece.box.right > edge - _RAGGED_EDGE * row.row.size}
    first = rows.index(next(iter(keys)))
    rows = rows[max(first - 2, 0) :]
    return [item for run in _runs(rows, keys, Layout()) for item in _items(run, keys, Layout(), [])]


def _with_names(section: Section) -> list[Column]:
    """The names at the left often have no heading."""
    first, sample = section.columns[0], section.rows[:_SAMPLED]
    texts = [p.box for row in sample for p in row.phrases if is_wordy(p.text) and p.box.right < first.box.left]
    if not texts or first.role is None or any(column.role is Role.NAME for column in section.columns):
        return section.columns
    return [Column("description", Box.around(texts)), *section.columns]


def _layout(columns: list[Column], price_taxed: bool | None, total_taxed: bool | None) -> Layout:
    quantities, prices, totals, names, units = (
        [column for column in columns if column.role is role]
        for role in (Role.QUANTITY, Role.PRICE, Role.TOTAL, Role.NAME, Role.UNIT)
    )
    if not totals and prices and (len(prices) > 1 or "unit" not in terms_of(prices[0].heading)[0]):
        totals = [prices.pop()]  # "Price" over the last column
    # "Amount" before the prices is a quantity. So are "Units".
    early = [total for total in totals[:-1] if prices and total.box.left < prices[0].box.left]
    quantities = (
        quantities or early or [unit for unit in units if regex.search("(?i)units|einheiten|unités", unit.heading)]
    )
    totals = [total for total in totals if total not in early]
    delivered = [column for column in quantities if "order" not in terms_of(column.heading)[0]] or quantities
    described = [column for column in names if "description" in terms_of(column.heading)[0]] or names
    return Layout(
        next(iter(delivered), None),
        _preferred(prices, price_taxed, columns),
        _preferred(totals, total_taxed, columns),
        next(iter(described), None),
    )


def _preferred(options: list[Column], taxed: bool | None, columns: list[Column]) -> Column | None:
    """Where headings do not say, what stands after the tax includes it."""
    tax = min((column.box.left for column in columns if column.role is Role.TAX), default=float("inf"))

    def fit(column: Column) -> float:
        said = includes_tax(column.heading)
        return 2 * (said == bool(taxed)) if said is not None else 0.5 + ((column.box.left > tax) == bool(taxed))

    return max(options if options and options[0].role is Role.PRICE else reversed(options), key=fit, default=None)


def _key_under(row: Cells, layout: Layout) -> Figure | None:
    cells = row.under(layout.key) if layout.key else []
    figures = [figure for cell in cells if cell.is_figures for figure in cell.figures if _may_be_amount(figure)]
    return max(reversed(figures), key=lambda figure: figure.has_decimals, default=None)


def _last_figure(row: Cells) -> Figure | None:
    figures = [figure for cell in row.cells for figure in cell.figures]
    cents = [
        figure for figure in figures[-2:] if figure.has_decimals and len(figures[-1].piece.text) == 1
    ]  # a tax code
    if not figures or not _may_be_amount(key := (cents or figures)[-1]):
        return None
    rest = " ".join([key.after, *(p.text for p in row.row.phrases if p.box.left > key.piece.phrase.box.left)])
    stands_apart = key.has_decimals or key.has_currency or not is_wordy(key.before)
    is_particular = not key.has_decimals and bool(terms_of(row.label)[0] & _OF_PARTICULARS)
    return key if stands_apart and not is_particular and _TAX_CODE.match(regex.sub(r"\s+", " ", rest)) else None


def _may_be_amount(figure: Figure) -> bool:
    return not figure.is_rate and not regex.match(rf"0\d|\d{{{_LONGEST_AMOUNT + 1}}}", figure.piece.text)


def _runs(rows: list[Cells], keys: dict[Cells, Figure], layout: Layout) -> Iterator[list[Cells]]:
    """Stretches of entries. After a sum or a gap, only a row that is an entry beyond doubt opens the next one."""
    run: list[Cells] = []
    is_open, was_summed, running = True, False, Decimal(0)
    for above, row in zip([None, *rows], rows, strict=False):
        key = keys.get(row)
        alone = priced([row], row, key, layout) if key else Priced(None, None, None)
        is_whole = _is_whole(row, alone, layout)
        is_carried = is_carry_over(row.label) and (key is None or not running or key.value == running)
        is_sum = not alone.multiplies and is_summary(row.label) and bool(key or _has_money(row))
        if above and above.row.pitch_to(row.row) > _WIDEST_GAP and (layout.key or running):
            yield run
            run, is_open = [], False
        if is_carried and not alone.multiplies and (running or "transport" not in row.label.lower()):
            yield run
            run, is_open = [], not was_summed
        elif (is_sum and not (is_whole and not row.row.is_bold)) or (running and _heads_another(row)):
            yield run
            run = []
            if running or (not layout.key and key and terms_of(row.label)[0] & {"total", "subtotal"}):
                is_open, was_summed = False, True
        elif key is None:
            run += [] if row.row.is_furniture else [row]
        elif (
            is_open
            or (is_whole and (not was_summed or (alone.multiplies and not is_summary(row.label))))
            or (not was_summed and _fits(row, key))
        ):
            run.append(row)
            is_open, running = True, running + key.value
        else:
            yield run
            run = []
    yield run


def _is_whole(row: Cells, alone: Priced, layout: Layout) -> bool:
    if alone.multiplies:
        return bool(layout.key or row.label)
    wanted = [(layout.quantity, alone.quantity), (layout.price, alone.price)]
    return bool(layout.quantity and layout.price and all(figure for _, figure in wanted))


def _fits(row: Cells, key: Figure) -> bool:
    """For lists of names and amounts only, which nothing multiplies out in."""
    is_named = any(cell.role is Role.NAME and is_wordy(cell.piece.text) for cell in row.cells)
    return is_named and key.has_decimals and not row.label.endswith(":") and not row.row.is_furniture


def _has_money(row: Cells) -> bool:
    last = row.cells[-1].figures[-1:] if row.cells else []
    return any((figure.has_decimals or figure.has_currency) and not figure.is_rate for figure in last) and bool(
        terms_of(row.label)[0] & {"total", "subtotal", "due", "net"} and "price" not in terms_of(row.label)[0]
    )


def _heads_another(row: Cells) -> bool:
    roles = [role_of(cell.piece.text) for cell in row.cells if not cell.figures]
    return len(roles) == len(row.cells) > 2 and sum(role in _OF_FIGURES for role in roles) > 1


def _items(run: list[Cells], keys: dict[Cells, Figure], layout: Layout, columns: list[Column]) -> Iterator[Item]:
    def is_named(row: Cells) -> bool:
        return any(cell.is_name for cell in row.cells if not layout.name or cell.role in (Role.NAME, Role.CODE))

    def completes(row: Cells, anchor: Cells) -> bool:
        key = keys[anchor]
        return priced([row, anchor], anchor, key, layout).multiplies > priced([anchor], anchor, key, layout).multiplies

    def opens(row: Cells, previous: Cells | None, anchor: Cells) -> bool:
        if (pitch := row.row.pitch_to(anchor.row)) > _WIDEST_GAP:
            return False
        if columns and row.shares_cell_with(anchor, previous) and len(anchor.row.cells) > 2:
            return True
        if any(cell.role is Role.POSITION and cell.is_figures for cell in row.cells):
            return not any(cell.role is Role.POSITION for cell in anchor.cells) and not is_named(anchor)
        return pitch < _NEXT_ROW and completes(row, anchor) and not (previous and completes(row, previous))

    for entry in entries_of(run, [at for at, row in enumerate(run) if row in keys], is_named, opens):
        yield Item(entry, priced(entry.rows, entry.anchor, keys[entry.anchor], layout), layout, columns)
