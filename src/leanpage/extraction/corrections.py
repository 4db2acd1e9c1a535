"""What a person has checked or corrected of an extraction, and the extraction with that applied. Pure.

Corrections are kept apart from the reading, so that they hold when the file is read again.
"""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from leanpage.errors import UsageError
from leanpage.extraction.assembly import column_name, review_line
from leanpage.extraction.fields import Field, Path, Type
from leanpage.extraction.normal import Conventions
from leanpage.extraction.normal.currencies import currencies_in
from leanpage.extraction.normal.values import value_of
from leanpage.extraction.schema import Schema
from leanpage.extraction.table import as_printed, value_at
from leanpage.stream.events import pointer

PERSON = "person"  # as the reader of a corrected value
_MOST_ITEMS = 10_000

Saved = Mapping[str, Any]  # an extraction's JSON


@dataclass(slots=True)
class Corrections:
    """It is stored as JSON. All keys are JSON pointers."""

    values: dict[str, dict[str, Any]] = field(default_factory=dict)  # the value, its evidence and the first reading
    # An array as it was read when its first item was touched, since another reading may count the items otherwise.
    arrays: dict[str, dict[str, Any]] = field(default_factory=dict)
    removed: list[str] = field(default_factory=list)  # items
    accepted: list[str] = field(default_factory=list)  # lines of the review that concern no single value


class Value(NamedTuple):
    path: Path
    field: Field
    value: Any
    evidence: dict[str, Any] | None
    reasons: list[str]  # to review it
    first: Any  # as it was read
    is_checked: bool
    is_removed: bool

    @property
    def holds_its_item(self) -> bool:
        return not self.is_removed and (self.value is not None or bool(self.reasons))

    @property
    def text(self) -> str:
        """An amount keeps the decimals that it is printed with."""
        if type(self.value) in (int, float):
            return f"{as_printed(self.value, (self.evidence or {}).get('text', '')):f}"
        return (
            "" if self.value is None else str(self.value).lower() if isinstance(self.value, bool) else str(self.value)
        )


class Corrected:
    def __init__(self, saved: Saved, schema: Schema, corrections: Corrections) -> None:
        self._schema, self._corrections, self._saved = schema, corrections, dict(deepcopy(saved))
        self.arrays = {pointer(one.path): one for one in schema.wanted if one.field.item}
        for place, pinned in corrections.arrays.items():
            if place in self.arrays:
                self._restore(self.arrays[place].path, self._with_new_columns(place, pinned))

    def values(self) -> list[Value]:
        """Every value that the schema has a place for, also those of removed items."""
        by_name: dict[str, list[str]] = {}
        for line in self._saved["review"]:
            by_name.setdefault(line.partition(": ")[0], []).append(line)
        values = []
        for path, own in self._leaves(self._schema.whole, ()):
            read, place = value_at(self._saved["data"], path), pointer(path)
            is_removed = any(place == item or place.startswith(f"{item}/") for item in self._corrections.removed)
            made = self._corrections.values.get(place)
            if made and (made["value"] is None or not self._schema.objection(path, made["value"])):
                values.append(Value(path, own, made["value"], made["evidence"], [], made["first"], True, is_removed))
            else:
                reasons = [] if is_removed else by_name.get(column_name(path), [])
                values.append(
                    Value(path, own, read, self._saved["evidence"].get(place), reasons, read, False, is_removed)
                )
        return values

    def remarks(self) -> list[str]:
        """The lines of the review that are no value's, and that nobody has accepted."""
        names = {column_name(path) for path, _ in self._leaves(self._schema.whole, ())}
        lines = (line for line in self._saved["review"] if line.partition(": ")[0] not in names)
        return [line for line in lines if line not in self._corrections.accepted]

    def problem_kinds(self) -> dict[str, str]:
        """By the line of the review."""
        paths = {pointer(path): path for path, _ in self._leaves(self._schema.whole, ())}
        paths |= {place: one.path for place, one in self.arrays.items()}
        return {review_line(paths.get(one["path"], ()), one["message"]): one["kind"] for one in self._saved["problems"]}

    def extraction(self) -> dict[str, Any]:
        """As its JSON, with the arrays closed up over the items that were removed or left empty."""
        values = {one.path: one for one in self.values()}
        held = {one.path[:end] for one in values.values() if one.holds_its_item for end in range(len(one.path) + 1)}
        evidence, review = dict[str, Any](), self.remarks()

        def built(own: Field, old: Path, new: Path) -> Any:
            if own.type is Type.OBJECT:
                return {one.name: built(one, (*old, one.name), (*new, one.name)) for one in own.members}
            if own.item:
                kept = (at for at in range(self._length(old)) if (*old, at) in held)
                return [built(own.item, (*old, at), (*new, to)) for to, at in enumerate(kept)] or None
            evidence.update({pointer(new): values[old].evidence} if values[old].evidence else {})
            review.extend(f"{column_name(new)}: {line.partition(': ')[2]}" for line in values[old].reasons)
            return values[old].value

        data, open_ = built(self._schema.whole, (), ()), {pointer(one.path) for one in values.values() if one.reasons}
        problems = [one for one in self._saved["problems"] if one["path"] in open_ or one["message"] in review]
        return self._saved | {"data": data, "evidence": evidence, "review": review, "problems": problems}

    def correct(self, place: str, text: str | None, page: int | None = None, box: list[float] | None = None) -> None:
        """With no `text`, the value is accepted as it stands. Empty text says that there is none. Raises UsageError."""
        known = self._value(place)
        value, evidence = known.value, known.evidence
        if text is not None and (text.strip() != known.text or box):
            value, old = self._parsed(text.strip(), known), known.evidence or {}
            where = {"page": page, "box": box} if box else {key: old.get(key) for key in ("page", "box")}
            evidence = old | where | {"text": text.strip(), "reader": PERSON}
        self._pin(known.path)
        evidence = None if value is None else (evidence or {}) | {"confidence": 1.0}
        self._corrections.values[place] = {"value": value, "evidence": evidence, "first": known.first}

    def undo(self, place: str) -> None:
        self._corrections.values.pop(place, None)
        self._corrections.removed = [item for item in self._corrections.removed if item != place]

    def add_item(self, place: str) -> None:
        """At the end of an array. Raises UsageError."""
        if place not in self.arrays or self._length(path := self.arrays[place].path) >= _MOST_ITEMS:
            raise UsageError(f"{place!r} is no array that can take another item")
        self._pin((*path, 0))
        self._corrections.arrays[place]["items"].append(None)

    def remove_item(self, place: str) -> None:
        """Raises UsageError."""
        array, _, number = place.rpartition("/")
        if array not in self.arrays or number not in map(str, range(self._length(self.arrays[array].path))):
            raise UsageError(f"{place!r} is no item")
        self._pin((*self.arrays[array].path, 0))
        self._corrections.removed.append(place)

    def _value(self, place: str) -> Value:
        if not (known := next((one for one in self.values() if pointer(one.path) == place), None)):
            raise UsageError(f"the fields have no value at {place!r}")
        return known

    def _parsed(self, text: str, known: Value) -> Any:
        if not text:
            return None
        name, reading = column_name(known.path), value_of(text, known.field, Conventions())
        if not reading or (known.field.type in (Type.NUMBER, Type.INTEGER) and _has_stray_letters(text)):
            wanted = (
                f"one of {', '.join(map(str, known.field.choices))}" if known.field.choices else f"a {known.field.type}"
            )
            raise UsageError(f"{name}: {text!r} is not {wanted}")
        if reading.alternatives:
            raise UsageError(f"{name}: {text!r} is ambiguous; it may be {reading.value} or {reading.alternatives[0]}")
        if objection := self._schema.objection(known.path, reading.value):
            raise UsageError(f"{name}: {text!r} {objection}")
        return reading.value

    def _leaves(self, own: Field, path: Path) -> Iterator[tuple[Path, Field]]:
        if own.item:
            yield from (leaf for at in range(self._length(path)) for leaf in self._leaves(own.item, (*path, at)))
        elif own.type is Type.OBJECT:
            yield from (leaf for member in own.members for leaf in self._leaves(member, (*path, member.name)))
        else:
            yield path, own

    def _length(self, path: Path) -> int:
        return len(items) if isinstance(items := value_at(self._saved["data"], path), list) else 0

    def _pin(self, path: Path) -> None:
        array = next((path[:at] for at, step in enumerate(path) if isinstance(step, int)), None)
        if array is not None and pointer(array) not in self._corrections.arrays:
            place, name, saved = f"{pointer(array)}/", f"{column_name(array)}[", self._saved
            self._corrections.arrays[pointer(array)] = {
                "items": list(value_at(saved["data"], array) or ()),
                "count": self._length(array),
                "columns": self._columns(pointer(array)),
                "evidence": {at: one for at, one in saved["evidence"].items() if at.startswith(place)},
                "review": [line for line in saved["review"] if line.startswith(name)],
            }

    def _columns(self, place: str) -> list[str]:
        item = self.arrays[place].field.item if place in self.arrays else None
        return [member.name for member in item.members] if item else []

    def _with_new_columns(self, place: str, pinned: dict[str, Any]) -> dict[str, Any]:
        """Those that were asked for later come from the new reading, if it has as many items. Else they are missing."""
        array, pinned, saved = self.arrays[place].path, deepcopy(pinned), self._saved
        is_aligned = self._length(array) == pinned["count"]
        for column in (one for one in self._columns(place) if one not in pinned["columns"]):
            for at, item in enumerate(pinned["items"]):
                name = column_name(path := (*array, at, column))
                if not is_aligned or at >= pinned["count"]:
                    pinned["review"].append(f"{name}: is missing")
                    continue
                pinned["items"][at] = (item or {}) | {column: value_at(saved["data"], path)}
                pinned["evidence"] |= {key: one for key, one in saved["evidence"].items() if key == pointer(path)}
                pinned["review"] += (line for line in saved["review"] if line.startswith(f"{name}: "))
        return pinned

    def _restore(self, array: Path, pinned: Mapping[str, Any]) -> None:
        place, name, saved = f"{pointer(array)}/", column_name(array), self._saved
        parent, key = saved, "data"
        for step in map(str, array):
            parent[key] = parent[key] or {}
            parent, key = parent[key], step
        parent[key] = pinned["items"]
        others = {at: one for at, one in saved["evidence"].items() if not at.startswith(place)}
        lines = [line for line in saved["review"] if not line.startswith((f"{name}[", f"{name}: is missing"))]
        saved["evidence"], saved["review"] = others | pinned["evidence"], lines + pinned["review"]


def _has_stray_letters(amount: str) -> bool:
    """A page's reader passes over them, but from a person `l2.50` is a slip, and not 2.50."""
    currencies = currencies_in(amount, Conventions())
    return any(
        sign.isalpha() and not any(one.start <= at < one.end for one in currencies) for at, sign in enumerate(amount)
    )
