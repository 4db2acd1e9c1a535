"""Which of an entry's figures are its quantity and its unit price: by their headings, and by what multiplies out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import product
from typing import NamedTuple

import regex

from leanpage.extraction.invoices.arithmetic import CENT, multiplies, step_of
from leanpage.extraction.tables.cells import Cell, Cells
from leanpage.extraction.tables.headers import Column
from leanpage.extraction.tables.rows import Figure, is_wordy
from leanpage.extraction.tables.words import Role

# What each sign is worth. Of two figures that are alike in all else, the quantity is the one on the left.
_MULTIPLIES, _HEADED, _MARKED, _USUAL_FORM, _ON_ANCHOR_ROW, _LATER = 5.0, 3.0, 1.0, 0.7, 0.3, 1e-6
_MOST_FIGURES, _MOST_RATES = 14, 3
_NEVER = (Role.POSITION, Role.CODE, Role.DISCOUNT, Role.TAX, Role.TAX_RATE, Role.DATE)
_TIMES_AFTER = regex.compile(r" ?(?:\p{L}{1,5}\.? ?)?(?:[×*@à]|[xX](?!\p{L}{2}))| ?[個点개]")
_TIMES_BEFORE = regex.compile(r"(?r)(?:[×*@]|(?<!\p{L})[xXà]|単) ?\p{Lu}{0,3}\p{Sc}? ?$")
_THOUSAND = 1000
_MOST_COUNTED = 99  # a larger number before a name is its code


@dataclass(frozen=True)
class Layout:
    """The columns that the figures are taken from. All are None where there is no header."""

    quantity: Column | None = None
    price: Column | None = None
    total: Column | None = None
    name: Column | None = None

    @property
    def key(self) -> Column | None:
        """The one that every entry has a figure in."""
        return self.total or self.price or self.quantity


@dataclass(frozen=True)
class Priced:
    quantity: Figure | None
    price: Figure | None
    total: Figure | None
    multiplies: bool = False


class _Option(NamedTuple):
    figure: Figure | None
    weight: float
    stands_alone: bool  # is taken even if nothing multiplies out


def priced(rows: list[Cells], anchor: Cells, key: Figure, layout: Layout) -> Priced:
    total = key if layout.key is layout.total else None
    free = [
        (figure, cell, row is anchor)
        for row in sorted(rows, key=lambda row: abs(row.row.y - anchor.row.y))
        for cell in row.cells
        for figure in cell.figures
        if figure is not total and not figure.is_rate and cell.role not in _NEVER
    ][:_MOST_FIGURES]
    rates = [f for cell in anchor.cells for f in cell.figures if f.is_rate or cell.role is Role.DISCOUNT][:_MOST_RATES]
    shares = [
        Decimal(1),
        *(1 - abs(rate.value) / 100 for rate in rates if 0 < abs(rate.value) < 100),
    ]  # after a discount
    nothing = _Option(None, 0.0, True)
    quantities = [nothing, *(option for one in free for option in _as_quantity(*one, anchor, layout))]
    prices = [nothing, *(option for one in free for option in _as_price(*one, layout))]
    best, most = Priced(None, None, total), 0.0
    for quantity, price in product(quantities, prices):
        if quantity.figure is price.figure:
            continue
        plain = Priced(quantity.figure, price.figure, total)
        settled = _multiplied_out(plain, shares)
        weight = quantity.weight + price.weight + (_MULTIPLIES if settled else 0.0)
        if weight > most and (settled or (quantity.stands_alone and price.stands_alone)):
            best, most = settled or plain, weight
    return best


def _as_quantity(figure: Figure, cell: Cell, on_anchor: bool, anchor: Cells, layout: Layout) -> Iterator[_Option]:
    if figure.has_currency:
        return
    weight = _ON_ANCHOR_ROW * on_anchor + _USUAL_FORM * (not _is_like_money(figure)) - _LATER * figure.piece.box.left
    is_first = figure is cell.figures[0]
    if layout.quantity and cell.column is layout.quantity:
        if (is_first and cell.piece.start == figure.piece.start) or cell.is_figures:
            yield _Option(figure, weight + _HEADED + 0.1 * is_first, on_anchor or cell.is_figures)
        return
    opens_cell = cell.piece.start == figure.piece.start
    is_count = not figure.has_decimals and 0 < figure.value <= _MOST_COUNTED
    if _TIMES_AFTER.match(figure.after) or (is_count and _TIMES_BEFORE.search(figure.before)):
        yield _Option(figure, weight + _MARKED, is_count and not layout.quantity and (opens_cell or not figure.after))
    elif cell.is_figures or opens_cell:
        opens_row = is_count and cell is anchor.cells[0] and opens_cell and figure.after[:1] in ("", " ")
        # Of two equal figures in a row, the first is its number in the list.
        yield _Option(
            figure, weight - _ON_ANCHOR_ROW / 2 * opens_row, opens_row and not layout.key and len(anchor.cells) <= 3
        )


def _as_price(figure: Figure, cell: Cell, on_anchor: bool, layout: Layout) -> Iterator[_Option]:
    weight = _ON_ANCHOR_ROW * on_anchor + _USUAL_FORM * _is_like_money(figure)
    if layout.price and cell.column is layout.price and cell.is_figures:
        yield _Option(figure, weight + _HEADED, on_anchor or not is_wordy(cell.piece.text) or figure.has_currency)
    elif _TIMES_BEFORE.search(figure.before):
        yield _Option(figure, weight + _MARKED, figure.has_decimals and "@" in figure.before and not layout.price)
    elif cell.is_figures or (figure.has_decimals and not is_wordy(figure.after)):
        # Under a heading of its own, the price is the one printed there, even if a discount spoils the product.
        yield _Option(figure, weight - (_MULTIPLIES - _HEADED + 1 if layout.price and cell.role else 0.0), False)


def _is_like_money(figure: Figure) -> bool:
    return figure.has_currency or step_of(figure.value) <= CENT or abs(figure.value) >= _THOUSAND


def _multiplied_out(one: Priced, shares: list[Decimal]) -> Priced | None:
    """With the readings of `1.000` and its like that make it so."""
    if not (one.quantity and one.price and one.total):
        return None
    figures = (one.quantity, one.price, one.total)
    for values in product(*(figure.values for figure in figures)):
        if any(multiplies(values[0] * share, *values[1:]) for share in shares):
            quantity, price, total = (replace(f, values=(v,)) for f, v in zip(figures, values, strict=True))
            return Priced(quantity, price, total, True)
    return None
