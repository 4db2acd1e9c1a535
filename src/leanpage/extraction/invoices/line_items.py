"""Of the lists that a document seems to hold, the one that is its line items."""

from collections import Counter
from dataclasses import dataclass, replace
from decimal import Decimal

from leanpage.extraction.invoices.listing import Item, headed_items, heads_items, unheaded_items
from leanpage.extraction.normal import Conventions
from leanpage.extraction.tables.headers import sections_of
from leanpage.extraction.tables.rows import Piece, Row, figures_in
from leanpage.extraction.tables.words import Role, is_discount

_MOST = 0.75
_MOST_STRAYS = 6  # rows at either end of a list that may be no part of it


@dataclass(frozen=True)
class Listing:
    items: list[Item]
    adds_up: bool  # to an amount that is printed outside it

    @property
    def weight(self) -> tuple[bool, int, int]:
        sure = sum(item.priced.multiplies for item in self.items)
        return self.adds_up and (len(self.items) > 1 or sure > 0), sure, self.adds_up + len(self.items)


def line_items(rows: list[Row], taxed: tuple[bool | None, bool | None], conventions: Conventions) -> Listing:
    figures = (figure for row in rows for phrase in row.phrases for figure in figures_in(Piece.of(phrase), conventions))
    printed = Counter(abs(figure.value) for figure in figures if not figure.is_rate)
    lists = _without_copies([headed_items(section, taxed, conventions) for section in sections_of(rows, heads_items)])
    kinds: dict[tuple[Role | None, ...], list[Item]] = {}
    for items in lists:
        kinds.setdefault(tuple(column.role for column in items[0].columns), []).extend(items)
    # Labour and parts may each have a table. So may an annex that only explains one line.
    together = [item for items in lists for item in items]
    joined = _trimmed(together, printed)
    options = [_trimmed(items, printed) for items in kinds.values()]
    if joined.adds_up or all(any(item.priced.multiplies for item in items) for items in kinds.values()):
        options.insert(0, joined)
    headed = max(options, key=lambda listing: listing.weight)
    if headed.adds_up or (headed.items and (headed.weight[1] or not headed.items[0].layout.total)):
        return _with_discounts(headed)
    unheaded = _trimmed(unheaded_items(rows, conventions), printed)
    if unheaded.weight[0] or (not headed.items and _is_credible(unheaded)):
        return unheaded
    return _with_discounts(headed)


def _without_copies(lists: list[list[Item]]) -> list[list[Item]]:
    """An original and its duplicate often come in one file."""
    distinct: dict[tuple[str, ...], list[Item]] = {}
    for items in filter(None, lists):
        distinct.setdefault(tuple(item.entry.anchor.row.text for item in items), items)
    return list(distinct.values())


def _trimmed(items: list[Item], printed: Counter[Decimal]) -> Listing:
    """Without the doubtful rows that keep it from adding up, such as a sum in unknown words."""
    if not items or not items[0].priced.total:
        return Listing(items, False)
    items = _without_running_sums(items, printed)
    sure = [at for at, item in enumerate(items) if item.priced.multiplies]
    starts = range(1 if items[0].columns else min(sure[0] + 1 if sure else len(items), _MOST_STRAYS + 1))
    ends = range(len(items), max(sure[-1] if sure else 1, len(items) - _MOST_STRAYS - 1), -1) or [len(items)]
    stretches = sorted(((start, end) for start in starts for end in ends if start < end), key=lambda s: s[0] - s[1])
    options = [items[start:end] for start, end in stretches if end - start > 1 or sure or len(items) == 1]
    options.insert(1, [item for item in items if item.priced.quantity or item.priced.price])
    return next((Listing(option, True) for option in options if _adds_up(option, printed)), Listing(items, False))


def _without_running_sums(items: list[Item], printed: Counter[Decimal]) -> list[Item]:
    """A bare amount that is the sum of all before it ends the list, or, if entries follow, carries it over."""
    if _adds_up(items, printed) and all(item.priced.quantity for item in items[-1:]):
        return items
    kept: list[Item] = []
    running = Decimal(0)
    last_sure = max((at for at, item in enumerate(items) if item.priced.multiplies), default=-1)
    for at, item in enumerate(items):
        is_bare = not (item.priced.quantity or item.priced.price)
        if not (is_bare and item.amount == running and (len(kept) > 1 or (kept and kept[0].priced.multiplies))):
            kept.append(item)
            running += item.amount
        elif at > last_sure:
            # Two things at 1.00 and one at 2.00 are no sum, if the whole list adds up.
            return items if last_sure < 0 and _adds_up(items, printed) else kept
    return kept


def _adds_up(items: list[Item], printed: Counter[Decimal]) -> bool:
    total = abs(sum((item.amount for item in items), Decimal(0)))
    own = sum(abs(f.value) == total for item in items for cell in item.entry.anchor.cells for f in cell.figures)
    return bool(total) and printed[total] > own


def _is_credible(listing: Listing) -> bool:
    items = listing.items
    sure = sum(item.priced.multiplies for item in items)
    is_named = sum(any(row.label for row in item.entry.rows) for item in items) >= _MOST * len(items)
    has_cents = all(item.priced.total and item.priced.total.has_decimals for item in items)
    is_till = all(item.entry.anchor.row.phrases[0].page.width < 60 * item.entry.anchor.row.size for item in items)
    return bool(items) and (2 * sure >= len(items) or (is_named and (listing.adds_up or (has_cents and is_till))))


def _with_discounts(listing: Listing) -> Listing:
    """A discount between two entries belongs to the one above it. Under the last, it is the whole invoice's."""
    items: list[Item] = []
    last = max((at for at, item in enumerate(listing.items) if _is_entry(item)), default=len(listing.items))
    is_numbered = all(_has_number(item) for item in listing.items[: last + 1] if _is_entry(item))
    for at, item in enumerate(listing.items):
        total = item.priced.total
        is_rebate = total and total.value < 0 and not _is_entry(item) and is_discount(item.entry.anchor.label)
        if at > last and (is_rebate or is_numbered):
            continue
        if total and is_rebate and items and items[-1].priced.multiplies:
            items[-1] = replace(items[-1], discounts=(*items[-1].discounts, total))
        else:
            items.append(item)
    return replace(listing, items=items)


def _is_entry(item: Item) -> bool:
    return bool(item.priced.quantity or item.priced.price or _has_number(item))


def _has_number(item: Item) -> bool:
    return any(cell.role is Role.POSITION and cell.figures for cell in item.entry.cells)
