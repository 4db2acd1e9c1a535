"""Numbers in a text: money, quantities and rates."""

import re
from collections.abc import Iterator
from decimal import Decimal

import regex

from leanpage.extraction.normal.characters import ARABIC_POINT, THIN, plain
from leanpage.extraction.normal.chinese import MYRIADS, money_in
from leanpage.extraction.normal.dates import dates_in
from leanpage.extraction.normal.locales import decimals_of
from leanpage.extraction.normal.readings import Conventions, Reading, without_overlaps

_MOST_DIGITS = 24
_TIME = re.compile(r"(?<![\d.,])[0-2]?\d:[0-5]\d(?::[0-5]\d)?(?![\d]|[.,]\d)")
_JOINED = rf"\d+(?:[.,'{THIN}{ARABIC_POINT}]\d+)*"
_SPACED = r"[1-9]\d{0,2}(?: \d{3})+(?:[.,]\d+)?(?![.,]?\d)(?! \d{4})"
_TORN = r"\d+(?:[.,]\d{3})*(?:\. | [.,] ?)\d\d(?![\d%]|[.,/:-]\d| ?[^\W\d]{3})"  # OCR's `12. 50`
_NO_ZERO = r"(?<![^\s$(-])\.\d\d(?![.,]?\d)"
_NUMBER = re.compile(f"{_TORN}|{_JOINED}|{_NO_ZERO}")
_NUMBER_OR_SPACED = re.compile(f"(?<!\\d{{4}} ){_SPACED}|{_NUMBER.pattern}")
_MIXED = re.compile(r"(?<![\d.,])(\d{1,4})[万萬](\d{1,4})(?![\d.,])")  # 3万5000
_WHOLE = re.compile(r"\d+|[1-9]\d{0,2}(?P<mark>\D)(?:\d{3}(?P=mark))*\d{3}|[1-9]\d?,(?:\d\d,)+\d{3}")

_SIGN = r"(?:\p{Lu}{0,2}\p{Sc}|\p{Lu}{2,3}|R[ps]\.?|kr\.?)"
_MINUS_BEFORE = regex.compile(rf"(?r)(?:(?<![\w.,%)-])-(?:{_SIGN} ?)?|(?<=^|[:\p{{Sc}}] ?)- (?:{_SIGN} ?)?|[▲△] ?¥?)$")
_BRACKET_BEFORE = regex.compile(rf"(?r)\( ?(?:{_SIGN} ?)?$")
_BRACKET_AFTER = regex.compile(rf"(?: ?{_SIGN})? ?\)")
_MINUS_AFTER = re.compile(r"-(?![\w-]| \d)")
_NO_CENTS = re.compile(r"[.,]-{1,2}(?!\d)")
_SIGN_REACH = 8


def amounts_in(text: str, conventions: Conventions) -> list[Reading]:
    """The figures of dates and times of day are not among them. A reading takes in its minus sign or brackets."""
    text = plain(text)
    readings = [] if text.isascii() else list(money_in(text))
    readings += [Reading(*match.span(), Decimal(match[1] + match[2].zfill(4))) for match in _MIXED.finditer(text)]
    spaced = text.replace(THIN, " ")
    for match in _numbers(text, conventions):
        if values := _values(match[0], conventions):
            readings.append(_signed(spaced, *match.span(), values))
    return without_overlaps(readings)


def marks_shown(text: str) -> Iterator[tuple[str, str]]:
    """The decimal mark and the group mark, or "", of each number that can be read in one way only."""
    for match in _numbers(plain(text), Conventions()):
        marks = re.sub(r"\d", "", match[0])
        if not marks or len(_values(match[0], Conventions())) != 1 or marks[-1] not in ".,":
            continue
        if len(marks) > 1 and len(set(marks)) == 1 and match[0][-4] == marks[0]:
            yield "," if marks[0] == "." else ".", marks[0]
        elif len(marks) > 1 or match[0][-3:-2] == marks:  # `1.5` may be a section
            yield marks[-1], marks[:-1][:1]


def _numbers(text: str, conventions: Conventions) -> Iterator[re.Match[str]]:
    spans = [
        (date.start, date.end) for date in dates_in(text, conventions) if not text[date.start : date.end].isdigit()
    ]
    characters = list(text)
    for start, end in spans:
        characters[start:end] = "#" * (end - start)
    text = _TIME.sub(lambda time: "#" * len(time[0]), "".join(characters))
    return (_NUMBER_OR_SPACED if conventions.groups_by_spaces else _NUMBER).finditer(text)


def _values(written: str, conventions: Conventions) -> list[Decimal]:
    written = re.sub(r" ?([.,]) ?", r"\1", written)
    whole, mark, fraction = re.fullmatch(r"(.*?)(\D?)(\d+)", written).groups()  # type: ignore[union-attr]
    digits = re.sub(r"\D", "", whole)
    if len(digits + fraction) > _MOST_DIGITS:
        return []
    as_whole = [Decimal(digits + fraction)] if mark != ARABIC_POINT and _WHOLE.fullmatch(written) else []
    # One mark in both roles is OCR's slip, and clear when cents follow it: `1.234.56`.
    has_point = mark in (".", ",", ARABIC_POINT) and (mark not in whole or len(fraction) == 2)
    as_fraction = [Decimal(f"0{digits}.{fraction}")] if has_point and _WHOLE.fullmatch(whole or "0") else []
    if not (as_whole and as_fraction):
        return as_whole + as_fraction
    if conventions.decimal_mark:
        return as_fraction if mark == conventions.decimal_mark else as_whole
    decimals = decimals_of(conventions.currency) if conventions.currency else 2
    return as_whole if decimals == 0 else as_fraction if decimals == 3 else as_whole + as_fraction


def _signed(text: str, start: int, end: int, values: list[Decimal]) -> Reading:
    reach, is_plain = max(start - _SIGN_REACH, 0), text[start:end].isdigit()
    factor = 1
    if dash := _NO_CENTS.match(text, end):
        end = dash.end()
    elif text[end : end + 1] in MYRIADS and not text[end + 1 : end + 2].isdigit():
        factor, end = MYRIADS[text[end]], end + 1
    opening, closing = _BRACKET_BEFORE.search(text, reach, start), _BRACKET_AFTER.match(text, end)
    if minus := _MINUS_BEFORE.search(text, reach, start):
        factor, start = -factor, minus.start()
    elif not is_plain and regex.fullmatch(r"\p{L}-", text[max(start - 2, 0) : start]):
        factor, start = -factor, start - 1
    elif not is_plain and not dash and _MINUS_AFTER.match(text, end):
        factor, end = -factor, end + 1
    elif opening and closing and (not is_plain or closing.end() - opening.start() > end - start + 2):
        factor, start, end = -factor, opening.start(), closing.end()
    value, *others = (value * factor if value else value for value in values)
    return Reading(start, end, value, tuple(others))
