"""Dates in a text."""

import datetime
import re
from collections.abc import Iterator

import regex

from leanpage.extraction.normal.characters import THIN, plain
from leanpage.extraction.normal.chinese import NUMERAL, whole_number
from leanpage.extraction.normal.locales import month_named
from leanpage.extraction.normal.readings import Conventions, Order, Reading, without_overlaps

_YEARS = range(1850, 2150)
_CENTURY_TURN = 50  # a two-digit year below this is 20xx
_BUDDHIST_YEARS, _BUDDHIST_LEAD = range(2440, 2650), 543
_MINGUO = 1911
# The year before each era's first.
_ERAS = {"令和": 2018, "平成": 1988, "昭和": 1925, "大正": 1911, "民國": _MINGUO, "民国": _MINGUO}
_ERA_LETTERS = {"R": 2018, "H": 1988}
_ROMAN = ["I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII"]
_COMMON_WORDS = ("set", "out", "ago", "gen", "mag", "des", "pro", "led", "lip")  # and months, somewhere

# OCR runs a time of day into the date before it.
_END = r"(?:(?=[0-2]\d:[0-5]\d)|(?=\d:[0-5]\d)(?<=\d{4})|(?![\d:]\d|\d|[.,]\d\d?(?![\d:.])))"
_NUMERIC = re.compile(
    r"(?<!\d)(?<!\d[./-])(?P<a>\d{1,4})(?P<mark> ?[./-] ?)(?P<b>\d\d?)(?P<second> ?[./-] ?)(?P<c>\d{4}|\d\d?)"
    rf"{_END}(?![/-]\d+(?![\d:./]))"
)
_COUNT = rf"(?:\d{{1,4}}|{NUMERAL}{{1,4}})"
_EAST_ASIAN = re.compile(
    rf"(?:(?P<era>{'|'.join(_ERAS)}) ?|(?<!\d))(?P<year>{_COUNT}|元) ?[年년] ?(?P<month>{_COUNT}) ?[月월] ?"
    rf"(?P<day>\d\d?|{NUMERAL}{{1,4}})(?: ?[日일号號]|(?!\d))"
)
_BY_ERA = re.compile(rf"({'|'.join(_ERAS)}) ?(\d{{1,3}})[./-](\d\d?)[./-](\d\d?)|\b([RH])(\d\d?)\.(\d\d?)\.(\d\d?)\b")
_GLOSS = r"(?:\(\w+\) ?)?"  # the English word, on a form in two languages
_VIETNAMESE = re.compile(rf"(?i)(?<!\d)(\d\d?) ?(?:th[aá]ng|thg) ?{_GLOSS}(\d\d?),? ?(?:n[aă]m ?)?{_GLOSS}(\d{{4}})")
_WORD = r"\p{L}[\p{L}\p{M}]{1,14}"
_WORD_START = r"(?:(?<![\p{L}\p{M}])|(?-i:(?<=\p{Ll})(?=\p{Lu})))"
_MONTH = rf"(?P<month>\p{{Thai}}{{1,3}}\.\p{{Thai}}(?=\.)(?<!ศ)|{_WORD}(?: ال\p{{L}}+)?|[IVX])"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|o|°|\.o)??"
_GAP = r"[ ./,'॰׳،-]{0,3}"
_OF = r"(?:(?:day )?of ?|de ?(?![csz])|de |d')?"
_YEAR = rf"(?P<year>\d{{4}}|\d\d){_END}"
_NAMED = [
    regex.compile(pattern, regex.IGNORECASE)
    for pattern in (
        rf"(?<!\d)(?<!\d[.,:]){_DAY}[»\"]?{_GAP}{_OF}{_MONTH}(?: ?/ ?{_WORD})?{_GAP}(?:(?:del?|[พค]\.ศ\.) ?)?{_YEAR}",
        rf"{_WORD_START}(?P<month>{_WORD}){_GAP}{_DAY}(?:, ?'?|[/'-]| '|[ .]{{0,2}}(?=\d{{4}})){_YEAR}",
        rf"(?<!\d)(?P<year>\d{{4}})(?:\. gada| m\.)?{_GAP}(?P<month>{_WORD}){_GAP}(?P<day>\d\d?)(?!\d)",
    )
]
_COMPACT = re.compile(r"(?<![\w./-])((?:19|20)\d\d)(\d\d)(\d\d)(?![\w/-]|[.,]\d)")


def dates_in(text: str, conventions: Conventions) -> list[Reading]:
    """Whole dates only. Eight digits in a row are more often a number, and count only as the whole of a text."""
    text = plain(text).replace(THIN, " ")
    if not re.search(r"\d|年", text):
        return []
    return without_overlaps(
        [*_east_asian(text), *_numeric(text, conventions), *_named(text, conventions), *_compact(text)]
    )


def without_year(text: str, known: list[str], conventions: Conventions) -> Reading | None:
    """A day and month alone, as statements print them, in the year that brings them nearest a known date."""
    if not known:
        return None
    days = [datetime.date.fromisoformat(day) for day in known]
    middle = sorted(days)[len(days) // 2]
    bare = plain(text).strip().rstrip(".")
    mark = figures[1] if (figures := re.fullmatch(r"\d\d?([./-])\d\d?", bare)) else " "
    readings = []
    for year in (middle.year - 1, middle.year, middle.year + 1):
        is_year_first = "月" in bare or "월" in bare or (figures and conventions.date_order == "YMD")
        whole = f"{year}{mark if figures else '年'}{bare}" if is_year_first else f"{bare}{mark}{year}"
        readings += dates_in(whole, conventions)[:1]
    nearest = min(readings, key=lambda one: abs(datetime.date.fromisoformat(one.value) - middle), default=None)
    if nearest is None:
        return None
    values = (nearest.value, *nearest.alternatives)
    value, *others = [day for day in values if min(known) <= day <= max(known)] or values  # the statement's period
    return Reading(0, len(text), value, tuple(others))


def orders_shown(text: str) -> Iterator[Order]:
    """Of the dates in figures that have one reading only. ISO dates are written everywhere, and show nothing."""
    for match in _NUMERIC.finditer(plain(text)):
        days = _by_order(match, None) if len(match["a"]) <= 2 and _is_even(match) else {}
        days.pop("YMD", None)
        if len(days) == 1:
            yield from days


def _numeric(text: str, conventions: Conventions) -> Iterator[Reading]:
    for match in _NUMERIC.finditer(text):
        if not _is_even(match) or not (days := _by_order(match, conventions)):
            continue
        if conventions.date_order in days:
            yield Reading(*match.span(), days[conventions.date_order])
            continue
        if len(days) > 1:
            days.pop("YMD", None)
        value, *others = dict.fromkeys(days.values())
        # Where the month comes first, dots are hardly ever used.
        yield Reading(*match.span(), value, () if "." in match["mark"] else tuple(others))


def _is_even(match: re.Match[str]) -> bool:
    """`3.50 - 12` is no date."""
    return match["mark"].strip() == match["second"].strip()


def _by_order(match: re.Match[str], conventions: Conventions | None) -> dict[Order, str]:
    a, b, c = match.group("a", "b", "c")
    currency = conventions.currency if conventions else None
    days: dict[Order, str | None] = {}
    if len(a) <= 2 <= len(c):
        year = _year(c, is_thai=currency == "THB")
        days = {"DMY": _iso(year, int(b), int(a)), "MDY": _iso(year, int(a), int(b))}
    may_be_short = len(b) == len(c) == 2 or (conventions is not None and conventions.date_order == "YMD")
    if len(c) <= 2 and (len(a) == 4 or (len(a) == 2 and may_be_short)):
        days["YMD"] = _iso(_year(a), int(b), int(c))
    if len(a) == 3 and len(c) <= 2 and currency == "TWD":
        days["YMD"] = _iso(_MINGUO + int(a), int(b), int(c))
    return {order: day for order, day in days.items() if day}


def _east_asian(text: str) -> Iterator[Reading]:
    if not text.isascii():
        for match in _EAST_ASIAN.finditer(text):
            year, month, day = (_count(match[part]) for part in ("year", "month", "day"))
            lead = _ERAS.get(match["era"], _MINGUO if 100 <= year < 200 else 0)
            yield from _reading(match.span(), lead + year if lead else _year(str(year)), month, day)
    for match in _BY_ERA.finditer(text):
        era, *counts = filter(None, match.groups())
        year, month, day = map(int, counts)
        yield from _reading(match.span(), (_ERAS | _ERA_LETTERS)[era] + year, month, day)
    for match in _VIETNAMESE.finditer(text):
        yield from _reading(match.span(), int(match[3]), int(match[2]), int(match[1]))


def _named(text: str, conventions: Conventions) -> Iterator[Reading]:
    matches = [match for pattern in _NAMED for match in pattern.finditer(text, overlapped=True)]
    for match in sorted(matches, key=lambda match: -len(match["year"])):
        word = match["month"]
        year = _year(match["year"], is_thai="\u0e00" <= word[0] <= "\u0e7f")
        if not _iso(year, 1, int(match["day"])):  # first, since it spares loading the month names
            continue
        is_short = len(match["year"]) == 2
        if is_short and word.lower() in _COMMON_WORDS and f" {word} " in match[0] and not conventions.languages:
            continue
        if word in _ROMAN:
            month = None if is_short or (word == "X" and " " in match[0]) else _ROMAN.index(word) + 1
        else:
            month = month_named(word, conventions.languages)
        if month:
            yield from _reading(match.span(), year, month, int(match["day"]))


def _compact(text: str) -> Iterator[Reading]:
    if (match := _COMPACT.search(text)) and match[0] == text.strip():
        yield from _reading(match.span(), *map(int, match.groups()))


def _count(written: str) -> int:
    return int(written) if written.isdecimal() else 1 if written == "元" else whole_number(written)


def _year(written: str, is_thai: bool = False) -> int:
    year = int(written)
    if len(written) > 2:
        return year - _BUDDHIST_LEAD if year in _BUDDHIST_YEARS else year
    if year < _CENTURY_TURN:
        return 2000 + year
    return 2500 + year - _BUDDHIST_LEAD if is_thai else 1900 + year


def _reading(span: tuple[int, int], year: int, month: int, day: int) -> Iterator[Reading]:
    if value := _iso(year, month, day):
        yield Reading(*span, value)


def _iso(year: int, month: int, day: int) -> str | None:
    try:
        return datetime.date(year, month, day).isoformat() if year in _YEARS else None
    except ValueError:
        return None
