"""The values of a field's type in a stretch of print, and a value as the field wants it."""

from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from typing import Any

import regex

from leanpage.extraction.candidates.candidate import Cues
from leanpage.extraction.fields import Field, Type
from leanpage.extraction.index import shapes
from leanpage.extraction.index.cells import Span
from leanpage.extraction.index.names import has_postcode, has_street
from leanpage.extraction.index.quantities import durations_in, with_words
from leanpage.extraction.index.values import Value, dates_at, numbers_at, shaped_in
from leanpage.extraction.meaning.kinds import Kind
from leanpage.extraction.meaning.likeness import Bag, bag_of, share
from leanpage.extraction.meaning.query import Query
from leanpage.extraction.normal import Conventions, value_of
from leanpage.extraction.normal.values import json_number

_CURRENCY = regex.compile(r"\p{Sc}|\b(?:EUR|USD|GBP|CHF)\b")
_BY_KIND = {Kind.EMAIL: shapes.EMAIL, Kind.URL: shapes.URL, Kind.PHONE: shapes.PHONE, Kind.TIME: shapes.TIME}
_ADDRESS = regex.compile(r"\b\d{1,5}\w? \p{Lu}[\w.'’-]*(?:,? (?:[\p{Lu}\d#][\w'’-]*(?:(?<=\b\w{1,3})\.)?|of)){2,14}")
_GROUPED_CODE = regex.compile(rf"(?:\b\p{{Lu}}{{1,4}} )?{shapes.CODE.pattern}(?: (?:\d[\w/-]*|\p{{Lu}}{{1,3}}\b))*")


def values_in(span: Span, query: Query, conventions: Conventions) -> list[Value]:
    """For a field of text, those of the kind that it asks for, as they are printed."""
    kind, is_text = query.kind, query.field.type is Type.TEXT
    if shape := shape_of(query):
        values = list(shaped_in(span, shape))
    elif kind is Kind.DATE:
        ends = {"start", "end"} & bag_of(query.fullest).terms or {"start", "end"}
        values = [one for one in dates_at(span, conventions) if one.implied in (None, *ends)]
    elif kind is Kind.CODE:
        values = list(
            {one.span: one for code in (shapes.CODE, _GROUPED_CODE) for one in shaped_in(span, code)}.values()
        )
    elif kind in (Kind.AMOUNT, Kind.DURATION, None) and not (is_text and query.field.choices):
        numbers = with_words(span, numbers_at(span, conventions))
        values = numbers if kind is Kind.AMOUNT else list(durations_in(span, numbers))
        if kind is None:
            marked = [one for one in numbers if any(map(about_value(one).get, ("percent", "currency")))]
            values += [Value(one.span, one.span.text) for one in (*marked, *dates_at(span, conventions))]
    elif kind is Kind.ADDRESS:
        values = [one for one in shaped_in(span, _ADDRESS) if has_postcode(one.value) and has_street(one.value)]
    else:
        return []
    in_digits = kind in (Kind.DURATION, None) and any(example[0].isdecimal() for example in query.examples)
    if not is_text or in_digits or query.field.format == "time":
        return values
    return [Value(one.span, one.span.text, implied=one.implied) for one in values]


def about_value(value: Value) -> Cues:
    span = value.span
    around = span.cell.text[max(span.start - 4, 0) : span.end + 4]
    return {
        "typed": 1,
        "percent": value.is_percentage,
        "currency": bool(_CURRENCY.search(around)),
        "in_range": bool(value.implied),
    }


def shape_of(query: Query) -> regex.Pattern[str] | None:
    field = query.field
    if field.type is not Type.TEXT:
        return None
    if field.pattern and (shape := _unanchored(field.pattern)):
        return shape
    by_term = (shapes.BY_TERM.get(word.term) for bag in query.bags for word in bag.words[-1:])
    return (
        shapes.BY_FORMAT.get(field.format or "")
        or (query.kind and _BY_KIND.get(query.kind))
        or next(filter(None, by_term), None)
    )


def as_field(value: Any, field: Field, conventions: Conventions) -> Any:
    """None if the schema would refuse it. Raises TimeoutError."""
    if isinstance(value, Decimal):
        if field.type is Type.INTEGER and value != int(value):
            return None
        value = (
            f"{value:f}"
            if field.type is Type.TEXT
            else int(value)
            if field.type is Type.INTEGER
            else json_number(value)
        )
    elif field.type in (Type.NUMBER, Type.INTEGER) and isinstance(value, str):
        value = int(value) if value.isdecimal() and len(value) < 30 else None
    if field.choices and value is not None and value not in field.choices:
        return choice_in(str(value), field, conventions)
    if field.pattern and isinstance(value, str):
        return next(
            (one for one in (value, value.replace(" ", "")) if regex.search(field.pattern, one, timeout=1)), None
        )
    return value


def choice_in(text: str, field: Field, conventions: Conventions) -> Any:
    """The one that the text states, in any language."""
    if reading := value_of(text, field, conventions):
        return reading.value
    printed = bag_of(text)
    fitting = [(choice, bag) for choice, bag in choices_of(field) if share(bag, printed) > 0.7]
    if not fitting and printed.words:  # it may say less than the choice does
        fitting = [(choice, bag) for choice, bag in choices_of(field) if printed.weighty and share(printed, bag) > 0.7]
    return fitting[0][0] if len(fitting) == 1 and not regex.search(r"(?i)\bno[tn]?\b", text) else None


def choices_of(field: Field) -> Iterator[tuple[Any, Bag]]:
    return ((choice, bag_of(str(choice))) for choice in field.choices if choice is not None)


@lru_cache(maxsize=256)
def _unanchored(pattern: str) -> regex.Pattern[str] | None:
    """A schema's anchors bound the value, and not the line that it is printed in."""
    inner = regex.sub(r"^(\(\?[a-z]+\))?(?:\^|\\A)", r"\1", regex.sub(r"(?<!\\)\$$|\\[Zz]$", "", pattern))
    try:
        shape = regex.compile(rf"(?<![\p{{Latin}}\d])(?:{inner})(?![\p{{Latin}}\d])")
    except regex.error:
        return None
    # One that is not anchored, or takes any words, only checks a value and cannot find it.
    takes_words = any(shape.fullmatch(words, timeout=1) for words in ("Some words", "Words", "words"))
    return None if pattern in (inner, f"^{inner}") or takes_words else shape
