"""What the page calls a value: the words before it in its row, and those over its column."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property, lru_cache

import regex

from leanpage.extraction.index.cells import Cell, Span
from leanpage.extraction.meaning.terms import Term
from leanpage.extraction.normal import Conventions, currencies_in

_LABEL_GAP = 2.5  # ems; the words of one label may stand so far apart
_TALLEST_COLUMN = 12  # rows between a value and its column's head
_LONGEST = 200  # characters before a value that are searched for its label
# Figures end a label, except for a rate ("VAT 19%"), a code in brackets and OCR's slips in a word ("T0tal").
_EARLIER_VALUE = regex.compile(
    r"(?r)(?<![\d.,(]|\p{Latin}(?=[015]+\p{Latin})|\b\p{Latin}(?=\d\d?\b(?![.,]\d)))(?>\d+(?:[.,:/-]\d+)*)"
    r"(?![.,]?\d| ?[%％)]|(?<=\b[01]|\p{Latin}[01]+)\p{Latin})"
)
_BREAK = regex.compile(r"(?r)[;|•·●；，。]| [-–] (?=\p{L})|[:：](?=[^:：]*\p{L}{2}[^:：]*[:：])")
_CLOSES = regex.compile(r"[:：#]\s*$")
_WIDEST_ROW = 16  # cells and values between a value and its label
_FAINTEST = 0.1
_OWN_VALUE = regex.compile(r"[:：] ?\p{L}[^:：]*\p{L}$")


class Side(Enum):
    BEFORE = auto()
    ABOVE = auto()


@dataclass(frozen=True)
class Nearest:
    terms: tuple[Term, ...]
    side: Side
    weight: float  # how surely it is this value's

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(term.name for term in self.terms)


def nearest_to(value: Span) -> list[Nearest]:
    before, above = _before(value), _above(value)
    # Across a wide page, what stands to the left may belong to another block.
    if (
        before
        and above
        and before.weight > 0.9
        and (not strangers_in(before.terms) or strangers_in(above.terms) or _is_introduced(value))
    ):
        above = Nearest(above.terms, Side.ABOVE, 0.5 * above.weight)
    return [label for label in (before, above) if label] or _wrapped(value)


def _is_introduced(value: Span) -> bool:
    before = value.cell.before
    return ":" in value.preceding.text or (before is not None and before.text.endswith((":", "：")))


def _wrapped(value: Span) -> list[Nearest]:
    """On a narrow roll, a value at the right may drop to the line under its label."""
    cell = value.cell
    upper = cell.rows[cell.row_number - 1] if cell.row_number else []
    if len(upper) != 1 or regex.search(r"\d", upper[0].text) or cell.box.top - upper[0].box.bottom > cell.size:
        return []
    terms = words_of(upper[0].whole)
    return [Nearest(tuple(terms), Side.ABOVE, 0.91)] if terms and not strangers_in(terms) else []


def words_of(span: Span) -> list[Term]:
    """Without currencies and rates, which any label of an amount may have. Stray letters alone are no label."""
    text = span.cell.text
    terms = [
        term
        for term in span.terms
        if not (text[term.start] in "%％" and text[: term.start].rstrip()[-1:].isdecimal())
        and (term.is_known or not _is_currency(text[term.start : term.end]))
    ]
    return terms if any(term.is_known for term in terms) or strangers_in(terms) else []


def strangers_in(terms: Iterable[Term]) -> int:
    """How many words the glossary lacks, stray letters aside."""
    return sum(not term.is_known and (len(term.name) > 2 or not term.name.isascii()) for term in terms)


@lru_cache(maxsize=10_000)
def _is_currency(word: str) -> bool:
    return bool(currencies_in(word.upper() if len(word) == 2 else word, Conventions()))


def _before(value: Span) -> Nearest | None:
    """Weaker for each value that stands between the two."""
    span, weight = value.preceding, 1.0
    for _ in range(_WIDEST_ROW):
        tail, is_cut = _tail(span)
        if terms := words_of(tail):
            return Nearest(tuple(terms if is_cut else _with_start(span.cell, terms)), Side.BEFORE, weight)
        if is_cut:
            if weight < _FAINTEST:
                break
            weight *= 0.6
            span = Span(span.cell, 0, _value_start(span))
        elif before := span.cell.before:
            span = before.whole
            is_heading = before.size > 1.5 * value.cell.size and -before.box.overlap_x(value.cell.box) > 4 * before.size
            weight *= 0.6 if is_heading or _OWN_VALUE.search(before.text[-_LONGEST:]) else 1
        else:
            break
    return None


def _tail(span: Span) -> tuple[Span, bool]:
    """What follows the last value or break, and whether there was one."""
    text, reach = span.cell.text, max(span.end - _LONGEST, 0)
    cuts = [match.end() for cut in (_EARLIER_VALUE, _BREAK) if (match := cut.search(text, reach, span.end))]
    return Span(span.cell, max(cuts, default=reach), span.end), bool(cuts or reach)


def _value_start(span: Span) -> int:
    text = span.cell.text
    match = _EARLIER_VALUE.search(text, max(span.end - _LONGEST, 0), span.end)
    return match.start() if match else 0


def _with_start(cell: Cell, terms: list[Term]) -> list[Term]:
    """A label may begin in the cells before its last."""
    for _ in range(3):
        before = cell.before
        if not before or -before.box.overlap_x(cell.box) > _LABEL_GAP * cell.size or _CLOSES.search(before.text):
            break
        if not 1 < len(before.text) <= 25 or _EARLIER_VALUE.search(before.text) or ":" in before.text:
            break
        cell, terms = before, words_of(before.whole) + terms
    return terms


def _above(value: Span) -> Nearest | None:
    if words_of(_tail(value.preceding)[0]):
        return None
    cell, box, weight = value.cell, value.box, 0.92
    for _ in range(_TALLEST_COLUMN):
        upper = cell.above(3.2, box)
        if upper is None:
            return None
        if _OWN_VALUE.search(upper.text[-_LONGEST:]):
            return None
        if (terms := words_of(upper.whole)) and not _EARLIER_VALUE.search(upper.text[:_LONGEST]):
            if (top := upper.above(0.6)) and len(top.text) < 25 and not regex.search(r"[\d:]", top.text):
                terms = words_of(top.whole) + terms if upper.before or upper.after else terms
            return Nearest(tuple(terms), Side.ABOVE, weight)
        if regex.search(r"\d", upper.text):
            weight = 0.5
        cell = upper
    return None
