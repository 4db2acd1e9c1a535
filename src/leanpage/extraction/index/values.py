"""The dates, numbers and shaped texts in a stretch of print."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import pairwise
from typing import Any

import regex

from leanpage.extraction.check_digits import is_iban
from leanpage.extraction.index import shapes
from leanpage.extraction.index.cells import Span
from leanpage.extraction.index.nearest import Nearest, Side, nearest_to
from leanpage.extraction.normal import Conventions, amounts_in, dates_in

_DIGIT = regex.compile(r"[\d零〇一二三四五六七八九十壹贰叁肆伍陆柒捌玖拾]")
_RANGE = regex.compile(
    r"(?i) ?(?:[-–—~～至到]|to|until|through|thru|bis(?: zum)?|au|al?|hasta(?: el)?|até|t/m|tot|から|起?至) ?"
)
_GLUED_BEFORE = regex.compile(r"(?r)(?:(?<!\p{Latin})(?:\p{Latin}|\p{Latin}{4,})|[\p{Latin}\d][/_]|\d-|#)$")
_GLUED_AFTER = regex.compile(r"[-/_]\d|\p{Latin}+\d")
_IN_BRACKETS = regex.compile(r"(?:\p{Sc} ?)?\(([0-9]{1,3})\)")
_PATTERN_SECONDS = 1.0


@dataclass(eq=False)
class Value:
    span: Span
    value: Any
    alternatives: tuple[Any, ...] = ()
    implied: str | None = None  # a term that its place gives it: the first date of a range is a "start"

    @cached_property
    def labels(self) -> list[Nearest]:
        return nearest_to(self.span)

    def label(self, side: Side) -> Nearest | None:
        return next((label for label in self.labels if label.side is side), None)

    @property
    def is_percentage(self) -> bool:
        return bool(shapes.PERCENT_AFTER.match(self.span.cell.text, self.span.end))


def dates_at(span: Span, conventions: Conventions) -> list[Value]:
    found = dates_in(span.text, conventions) if _DIGIT.search(span.text) else ()
    dates = [Value(span.part(one.start, one.end), one.value, one.alternatives) for one in found]
    for first, last in pairwise(dates):
        if _RANGE.fullmatch(span.cell.text, first.span.end, last.span.start):
            first.implied, last.implied = "start", "end"
            last.labels = first.labels
    return dates


def numbers_at(span: Span, conventions: Conventions) -> list[Value]:
    """Without those that are part of a code."""
    text = span.text
    if span.cell.before and (loss := _IN_BRACKETS.fullmatch(span.cell.text)) and text == loss[0]:
        return [Value(span, -Decimal(loss[1]))]  # in a table's cell it is no footnote's mark
    return [
        Value(span.part(one.start, one.end), one.value, one.alternatives)
        for one in (amounts_in(text, conventions) if _DIGIT.search(text) else ())
        if not text[one.start : one.end].isdecimal()
        or not (_GLUED_BEFORE.search(text, max(one.start - 8, 0), one.start) or _GLUED_AFTER.match(text, one.end))
    ]


def shaped_in(span: Span, shape: regex.Pattern[str]) -> Iterator[Value]:
    """Raises TimeoutError for a schema's pattern that takes too long."""
    for match in shape.finditer(span.text, timeout=_PATTERN_SECONDS * (1 + len(span.text) / 1000)):
        found = span.part(*match.span())
        if shape is shapes.IBAN:
            found = _iban_in(found)
        if found.text.strip():
            yield Value(found, shapes.time_of(found.text) if shape is shapes.TIME else found.text)


def _iban_in(span: Span) -> Span:
    """The pattern runs on into a capitalised word that follows."""
    text = span.text
    return span.part(0, next((end for end in range(len(text), 14, -1) if is_iban(text[:end])), len(text))).trimmed()
