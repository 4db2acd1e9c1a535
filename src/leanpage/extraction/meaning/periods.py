"""The period that a column's heading names, and the one that a field asks for."""

from functools import lru_cache
from typing import NamedTuple

import regex

from leanpage.extraction.normal import Conventions, dates_in

_YEAR = regex.compile(r"(?<![\d.,])(?:19|20)\d\d(?![.,]?\d)")
_COUNTS = {"three": 3, "six": 6, "nine": 9, "twelve": 12}
_MONTHS = regex.compile(r"(?i)\b(\d\d?|\L<counts>)[- ]months?\b", counts=list(_COUNTS))
_NAMED = ((regex.compile(r"(?i)\bquarter\b|\bQ[1-4]\b"), 3), (regex.compile(r"(?i)\bhalf[- ]year\b|\bH[12]\b"), 6))
_INSTANT = regex.compile(r"(?i)\b(?:at (?:the )?(?:end|close)|as (?:of|at)|(?:year|quarter|period)[- ]end)\b")
_EARLIER = regex.compile(r"(?i)\b(?:previous|prior|comparative|earlier|preceding|last year)\b")


class Period(NamedTuple):
    end: str  # a date or a year, which sort alike; "" if none is named
    months: int | None  # 0 for an instant
    is_earlier: bool  # than the latest


@lru_cache(maxsize=2_000)
def period_in(text: str, conventions: Conventions) -> Period:
    end = max((date.value for date in dates_in(text, conventions)), default="") or max(_YEAR.findall(text), default="")
    months = next((length for name, length in _NAMED if name.search(text)), None)
    if counted := _MONTHS.search(text):
        months = _COUNTS.get(counted[1].lower()) or int(counted[1])
    return Period(end, 0 if _INSTANT.search(text) else months, bool(_EARLIER.search(text)))


def agreement(asked: Period, own: Period, row: list[Period]) -> float | None:
    """2 if the column is of the asked length, and 1 if that is open.

    None if it is surely another than that asked for, which is the latest in its `row` unless the field says.
    """
    ends = sorted({one.end for one in row if one.end}, reverse=True)
    if own.end and not own.end.startswith(asked.end or ends[min(asked.is_earlier, len(ends) - 1)]):
        return None
    if asked.months is not None and own.months:
        return 2.0 if asked.months == own.months else None
    return 1.0
