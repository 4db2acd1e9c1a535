"""One printed value, such as a cell, a widget's value or a model's answer, to a field's type."""

import re
from dataclasses import replace
from decimal import Decimal
from typing import Any

from leanpage.extraction.fields import Field, Type
from leanpage.extraction.normal.amounts import amounts_in
from leanpage.extraction.normal.characters import bare, plain
from leanpage.extraction.normal.currencies import currencies_in
from leanpage.extraction.normal.dates import dates_in
from leanpage.extraction.normal.readings import Conventions, Reading

_YES = "true yes y on 1 x checked ja oui si sim tak ano evet да так ναι نعم כן 是 有 はい 예 ✓ ✔ ☑ ☒ ✗ ✘ [x]"
_NO = "false no n off 0 unchecked nein non nao nee nej nei nie ne hayir нет ні οχι لا לא 否 无 いいえ 아니요 ☐ []"
_NOT = "not no non nicht kein pas sans sin nao niet without"
_TRUTHS = {bare(word): words is _YES for words in (_YES, _NO) for word in words.split()}


def value_of(text: str, field: Field, conventions: Conventions) -> Reading | None:
    """As JSON has it. None if the text holds no such value, or several that differ."""
    start, end = len(text) - len(text.lstrip()), len(text.rstrip())
    if start >= end:
        return None
    whole = Reading(start, end, " ".join(text.split()))
    if field.type is Type.TEXT:
        return _choice(whole, field.choices, conventions) if field.choices else whole
    reading = None
    if field.type is Type.BOOLEAN:
        truth = _TRUTHS.get(bare(whole.value).replace(" ", ""))
        reading = None if truth is None else replace(whole, value=truth)
    elif field.type is Type.DATE:
        reading = _only(dates_in(text, conventions))
    elif field.type in (Type.NUMBER, Type.INTEGER):
        reading = _number(text, field.type is Type.INTEGER, conventions)
    return reading if reading and (not field.choices or reading.value in field.choices) else None


def json_number(amount: Decimal) -> int | float:
    """`2` stays whole, and `2.00` does not."""
    return int(amount) if amount.as_tuple().exponent == 0 else float(amount)


def _number(text: str, is_integer: bool, conventions: Conventions) -> Reading | None:
    readings = amounts_in(text, conventions)
    # The 2 of `m2` is no number, and `19% 38.00` states one amount.
    readings = [one for one in readings if not text[: one.start].endswith("m")] or readings
    readings = [one for one in readings if not plain(text[one.end :]).lstrip().startswith("%")] or readings
    if not (reading := _only(readings)):
        return None
    if plain(text[: reading.start]).rstrip().endswith(("<", ">", "≤", "≥", "<=", ">=")):
        return None  # a bound, such as a laboratory's limit of detection
    amounts = (reading.value, *reading.alternatives)
    values = [int(a) for a in amounts if a == int(a)] if is_integer else [json_number(a) for a in amounts]
    return replace(reading, value=values[0], alternatives=tuple(values[1:])) if values else None


def _choice(whole: Reading, choices: tuple[Any, ...], conventions: Conventions) -> Reading | None:
    if whole.value in choices:
        return whole
    printed = _words(whole.value)
    named = [(choice, _words(str(choice))) for choice in choices if choice is not None]
    is_affirmed = not set(printed.split()) & set(_NOT.split())
    codes = [(r.value, *r.alternatives) for r in currencies_in(whole.value, conventions)]
    for fitting in (
        [choice for choice, words in named if words == printed],
        [code for some in codes for code in some if code in choices],
        [choice for choice, words in named if len(words) > 1 and is_affirmed and f" {words} " in f" {printed} "],
        [choice for choice, words in named if printed and _is_initial(printed, words)],
    ):
        if len(set(map(str, fitting))) == 1:
            return replace(whole, value=fitting[0])
    return None


def _is_initial(one: str, other: str) -> bool:
    """As `F` is of `female`."""
    short, long = sorted((one, other), key=len)
    return len(short) == 1 and short.isalpha() and long.isalpha() and long.startswith(short)


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+|[+-](?!\w)", bare(text)))


def _only(readings: list[Reading]) -> Reading | None:
    return readings[0] if len({reading.value for reading in readings}) == 1 else None
