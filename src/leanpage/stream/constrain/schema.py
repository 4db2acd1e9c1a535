"""JSON Schema: each scalar is checked as it ends, and the whole value at the end."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from leanpage.errors import UsageError
from leanpage.stream.constrain.faults import Fault
from leanpage.stream.constrain.validator import build
from leanpage.stream.result import ABSENT

_MESSAGES = {
    "type": "is not of type {}",
    "enum": "is not one of {}",
    "const": "is not {}",
    "minimum": "is below {}",
    "maximum": "is above {}",
    "exclusiveMinimum": "is not above {}",
    "exclusiveMaximum": "is not below {}",
    "multipleOf": "is no multiple of {}",
    "minLength": "is shorter than {} characters",
    "maxLength": "is longer than {} characters",
    "minItems": "has fewer than {} items",
    "maxItems": "has more than {} items",
    "uniqueItems": "has equal items",
    "pattern": "does not match {}",
    "timeout": "took too long to match with {}",
    "format": "is not in the format {}",
    "anyOf": "fits none of its alternatives",
    "oneOf": "does not fit exactly one of its alternatives",
    "not": "is not allowed here",
    None: "is not allowed here",
}
_LONGEST_RULE = 80  # characters of a rule quoted in a message


class Schema:
    def __init__(self, schema: Mapping[str, Any] | bool, timeout: float) -> None:
        self.validator, self.resolver = build(schema, timeout)
        # Below an "$id", references mean something else. Such a schema is checked at the end alone.
        inner = json.dumps(list(schema.values())) if isinstance(schema, Mapping) else ""
        simple = not any(keyword in inner for keyword in ('"$id":', '"$dynamicRef":', '"$recursiveRef":'))
        self.top = Rules(self, [self.validator.schema] if simple else [])
        try:
            self.validator.is_valid(None)
        except RecursionError:
            raise UsageError("the schema refers to itself in a circle") from None

    def faults(self, value: Any) -> list[Fault]:
        try:
            return [fault for error in self.validator.iter_errors(value) for fault in _faults(error)]
        except RecursionError:
            return [Fault((), "cannot be checked, as it or the schema nests too deeply", fatal=True)]


class Rules:
    """The subschemas that surely apply at one place. What is unsure, such as if and else, waits for the end."""

    def __init__(self, schema: Schema, parts: list[Any]) -> None:
        self._schema, self._parts = schema, parts
        self._validators = [schema.validator.evolve(schema=part) for part in parts]
        self._containers: dict[bool, Any] = {}

    def objection(self, scalar: Any) -> str | None:
        try:
            for validator in self._validators:
                for error in validator.iter_errors(scalar):
                    return next(_faults(error)).message
        except RecursionError:
            return "cannot be checked, as the schema refers to itself in a circle"
        return None

    def container(self, is_object: bool) -> Any:
        """The rules for the members of an object or array here, or ABSENT if there may be none."""
        if is_object not in self._containers:
            kind = "object" if is_object else "array"
            parts = self._expanded(self._parts, kind, set())
            self._containers[is_object] = Members(self._schema, parts) if _admit(parts, kind) else ABSENT
        return self._containers[is_object]

    def _expanded(self, parts: list[Any], kind: str, seen: set[int]) -> list[Any]:
        found: list[Any] = []
        for part in parts:
            if not isinstance(part, dict) or id(part) in seen:
                found += [False] if part is False else []
                continue
            within = seen | {id(part)}
            if "$ref" in part:
                found += self._expanded([self._schema.resolver.lookup(part["$ref"]).contents], kind, within)
                if "unevaluatedItems" not in self._schema.validator.VALIDATORS:
                    continue  # up to draft 7, whatever stands beside "$ref" is ignored
            found += [part, *self._expanded(part.get("allOf", []), kind, within)]
            for alternatives in (part[name] for name in ("anyOf", "oneOf") if name in part):
                each = [self._expanded([alternative], kind, within) for alternative in alternatives]
                possible = [branch for branch in each if _admit(branch, kind)]
                found += possible[0] if len(possible) == 1 else [] if possible else [False]
        return found


class Members:
    def __init__(self, schema: Schema, parts: list[dict[str, Any]]) -> None:
        self._schema, self._parts = schema, parts
        self._named = {name for part in parts for name in part.get("properties", ())}
        self._listed = max((len(_tuple_of(part)) for part in parts), default=0)
        self._known: dict[str | int | None, Rules] = {}

    def at(self, step: str | int) -> Rules:
        # Steps that the schema does not name share one entry, so that answers cannot make this grow.
        place = min(step, self._listed) if isinstance(step, int) else step if step in self._named else None
        if place not in self._known:
            self._known[place] = Rules(self._schema, [_member(part, place) for part in self._parts])
        return self._known[place]


def _tuple_of(part: dict[str, Any]) -> list[Any]:
    items = part.get("items")
    return items if isinstance(items, list) else list(part.get("prefixItems", ()))


def _member(part: dict[str, Any], place: str | int | None) -> Any:
    if isinstance(place, int):
        listed, rest = _tuple_of(part), "additionalItems" if isinstance(part.get("items"), list) else "items"
        return listed[place] if place < len(listed) else part.get(rest, True)
    others = True if "patternProperties" in part else part.get("additionalProperties", True)
    return part.get("properties", {}).get(place, others)


def _admit(parts: list[Any], kind: str) -> bool:
    return all(part is not False and kind in part.get("type", kind) for part in parts)


def _faults(error: Any) -> Iterator[Fault]:
    """Our own words, since jsonschema's quote the value, which may be long."""
    path, keyword, rule = tuple(error.absolute_path), error.validator, error.validator_value
    if keyword in ("anyOf", "oneOf") and error.context:
        # An optional object is an alternative to null. Its faults are those of its members.
        misfits = {inner.relative_schema_path[0] for inner in error.context if _is_misfit(inner)}
        others = [inner for inner in error.context if inner.relative_schema_path[0] not in misfits]
        if len({inner.relative_schema_path[0] for inner in others}) == 1:
            for inner in others:
                yield from _faults(inner)
            return
    if keyword == "required":
        yield from (Fault((*path, key), "is missing", fatal=False) for key in rule if key not in error.instance)
        return
    quoted = rule if isinstance(rule, str) else json.dumps(rule, ensure_ascii=False)
    quoted = quoted if len(quoted) <= _LONGEST_RULE else quoted[:_LONGEST_RULE] + "…"
    fatal = not isinstance(error.instance, dict | list) or keyword in ("type", "enum", "const", "not", "anyOf")
    yield Fault(path, _MESSAGES.get(keyword, f"breaks the rule {keyword}").format(quoted), fatal)


def _is_misfit(error: Any) -> bool:
    return error.validator == "type" and not error.relative_path
