"""Brings fields as people typed them into the shape and types of a schema, which it can also infer from them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

import regex

from leanpage.errors import InputError
from leanpage.evaluation.normalising import normalised
from leanpage.evaluation.truth import json_of
from leanpage.extraction.fields import Field, Path, Type, Wanted, wanted_in
from leanpage.extraction.normal import Conventions, dates_in, value_of
from leanpage.extraction.normal.amounts import marks_shown
from leanpage.extraction.normal.dates import orders_shown
from leanpage.extraction.schema import Schema, schema_of

_TICKS = {"true": True, "yes": True, "checked": True, "selected": True}
_TICKS |= {"false": False, "no": False, "unchecked": False, "unselected": False}
_NOTHING = re.compile(r"|-+|[–—]|#?n/a|null|none|nan", re.I)
_AMOUNT = regex.compile(
    r"[-−(]?(?:\p{Sc}|[A-Z]{3} )? ?[-−]?(?:0|[1-9][\d.,' ]*)(?:[.,]\d+)? ?(?:\p{Sc}|[A-Z]{3})?[-)]?"
)
_HAS_CENTS = regex.compile(r"\d[.,]\d\d?(?![\d.,])|\p{Sc}")
_WITH_EXPONENT = re.compile(r"-?\d[.,]\d+[eE][+-]\d\d?")
# A spreadsheet's date that has lost its format is a count of days.
_SERIAL_DAY, _DAY_ZERO = re.compile(r"[2-6]\d{4}"), date(1899, 12, 30)
_NAMES_A_DATE = re.compile(r"(?<![a-z])date(?![a-z])|datum|fecha|日期", re.I)
_LONGEST_COUNT = 3  # digits; a longer whole number is more often a name, such as an invoice's
_DOT_IN_A_PATH = re.compile(r"(?<=\w)\.(?=[^\W\d])")


@dataclass(frozen=True, slots=True)
class Either:
    """A value that can be read in several ways, such as 01/02/2024."""

    typed: str
    readings: tuple[Any, ...]


def folded(text: str) -> str:
    """Without case, spaces and punctuation, unless there is nothing else."""
    return regex.sub(r"[^\p{L}\p{M}\p{N}]", "", normalised(text).casefold()) or text.strip()


def nested(record: Mapping[str, Any]) -> dict[str, Any]:
    """A spreadsheet has a column `seller.name` for a member, and JSON in a cell for a list."""
    whole: dict[str, Any] = {}
    for name, value in record.items():
        *parents, last = _DOT_IN_A_PATH.split(name)
        place = whole
        for parent in parents:
            place = inner if isinstance(inner := place.setdefault(parent, {}), dict) else place
        is_list = isinstance(value, str) and re.fullmatch(r'\[\s*(?:[{"].*)?\]', value, re.S)
        try:
            place[last] = json_of(value) if is_list else value
        except InputError:
            place[last] = value
    return whole


def inferred_schema(records: Sequence[Mapping[str, Any]]) -> Schema:
    return schema_of(_described(list(map(nested, records))))


def _described(values: Iterable[Any], own_name: str = "") -> dict[str, Any]:
    known = [value for value in values if not _is_nothing(value)]
    if objects := [value for value in known if isinstance(value, dict)]:
        names: dict[str, str] = {}
        members = defaultdict[str, list[Any]](list)
        for name, value in (pair for one in objects for pair in one.items()):
            members[names.setdefault(folded(name), name)].append(value)
        return {"type": "object", "properties": {name: _described(found, name) for name, found in members.items()}}
    if lists := [value for value in known if isinstance(value, list)]:
        return {"type": "array", "items": _described(item for one in lists for item in one)}
    texts = [normalised(value) for value in known if isinstance(value, str)]
    if known and all(str(value).strip().lower() in _TICKS for value in known):
        return {"type": "boolean"}
    # One mistyped value does not change its column's type. It gets a remark instead.
    days = sum(_is_date(text) or bool(_NAMES_A_DATE.search(own_name) and _SERIAL_DAY.fullmatch(text)) for text in texts)
    if 2 * days > len(known):
        return {"type": "string", "format": "date"}
    amounts = [text for text in texts if _AMOUNT.fullmatch(text) or _WITH_EXPONENT.fullmatch(text)]
    are_counts = amounts == texts and all(len(text) <= _LONGEST_COUNT for text in texts)
    has_cents = any(_HAS_CENTS.search(text) or _WITH_EXPONENT.fullmatch(text) for text in amounts)
    if 2 * (len(known) - len(texts) + len(amounts)) > len(known) and (are_counts or has_cents):
        return {"type": "number"}
    return {"type": "string"}


def _is_date(text: str) -> bool:
    day = re.sub(r"[ T]\d\d?:\d\d.*", "", text)
    return not day.isdigit() and [(found.start, found.end) for found in dates_in(day, Conventions())] == [(0, len(day))]


def _is_nothing(value: Any) -> bool:
    return value is None or (isinstance(value, str) and bool(_NOTHING.fullmatch(value.strip())))


def _members(value: Any) -> dict[str, Any]:
    return {folded(name): member for name, member in value.items()} if isinstance(value, dict) else {}


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _texts(member)
    elif isinstance(value, str):
        yield value


class TruthParser:
    """For all of a sample's truth, since one unambiguous date or amount settles how the others are written."""

    def __init__(self, schema: Schema, records: Sequence[Mapping[str, Any]]) -> None:
        self._whole = schema.whole
        texts = [text for record in records for text in _texts(dict(record))]
        orders = {order for text in texts if _is_date(text) for order in orders_shown(text)}
        marks = {mark for text in texts if _AMOUNT.fullmatch(normalised(text)) for mark, _ in marks_shown(text) if mark}
        self._conventions = Conventions(
            orders.pop() if len(orders) == 1 else None, marks.pop() if len(marks) == 1 else None
        )
        self.remarks: list[str] = []  # on the last record

    def expected(self, record: Mapping[str, Any]) -> dict[Path, Any]:
        """A field that the record does not name is not scored. An empty one must come out null."""
        self.remarks = []
        return self._object(nested(record), self._whole)

    def _object(self, record: Any, whole: Field) -> dict[Path, Any]:
        known = {folded(member.name) for member in whole.members}
        strange = [name for name in (record if isinstance(record, dict) else ()) if folded(name) not in known]
        self.remarks += [f"the schema has no field {name!r}, which is not scored" for name in strange]
        return {one.path: self._value(value, one.field) for one in wanted_in(whole) for value in _at(record, one)}

    def _value(self, value: Any, field: Field) -> Any:
        if field.item:
            items = [] if _is_nothing(value) else value if isinstance(value, list) else [value]
            item = field.item
            return [self._object(one, item) if item.members else {(): self._value(one, item)} for one in items]
        if _is_nothing(value) or not isinstance(value, str) or field.type is Type.TEXT:
            return None if _is_nothing(value) else value
        if field.type is Type.BOOLEAN and value.strip().lower() in _TICKS:
            return _TICKS[value.strip().lower()]
        if field.type is Type.DATE and _SERIAL_DAY.fullmatch(value):
            return str(_DAY_ZERO + timedelta(int(value)))
        if field.type is Type.NUMBER and _WITH_EXPONENT.fullmatch(value):
            return float(value.replace(",", "."))
        typed = "" if value.startswith("#DIV") else re.sub(r"(?<=\d)T(?=\d\d:)", " ", value)
        reading = value_of(typed, field, self._conventions)
        if reading is None:
            self.remarks.append(f"{field.name} is {value!r}, which is no {field.type}")
        elif reading.alternatives:
            readings = (reading.value, *reading.alternatives)
            self.remarks.append(
                f"{field.name} is {value!r}, which may be {' or '.join(map(str, readings))}; either counts"
            )
            return Either(value, readings)
        return reading.value if reading else value


def _at(record: Any, wanted: Wanted) -> Iterator[Any]:
    """Its value, if the record has one."""
    for step in wanted.path:
        if record is not None and folded(str(step)) not in _members(record):
            return
        record = _members(record).get(folded(str(step)))
    yield record
