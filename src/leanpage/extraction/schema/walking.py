"""From a valid JSON Schema to the tree of its fields."""

from typing import Any

from leanpage.errors import UsageError
from leanpage.extraction.fields import Field, Type

MAX_FIELDS = 2000  # references can make a short schema stand for millions
MAX_DEPTH = 20
# Where a value may be of several types, the one that says most. Pydantic's Decimal is a number or a string.
_TYPES = {
    "object": Type.OBJECT,
    "array": Type.ARRAY,
    "number": Type.NUMBER,
    "integer": Type.INTEGER,
    "boolean": Type.BOOLEAN,
    "string": Type.TEXT,
}
_OF_VALUES = {bool: "boolean", int: "integer", float: "number", str: "string"}
DATE_FORMATS = ("date", "date-time")


def whole_of(schema: Any, resolver: Any) -> Field:
    return _Walk(resolver).field("", [schema], False, frozenset(), 0) or Field("", Type.OBJECT)


class _Walk:
    def __init__(self, resolver: Any) -> None:
        self._resolver, self._steps, self._fields = resolver, 0, 0

    def field(self, name: str, schemas: list[Any], required: bool, above: frozenset[int], depth: int) -> Field | None:
        """None where nothing may stand, and where a schema would go on to hold itself."""
        self._fields += bool(name)  # the whole and an array's item are no fields
        if self._fields > MAX_FIELDS or depth > MAX_DEPTH:
            raise UsageError(f"the schema has more than {MAX_FIELDS} fields or {MAX_DEPTH} levels, at {name!r}")
        parts = [part for schema in schemas for part in self._parts(schema, frozenset())]
        containers = {id(part) for part in parts if "properties" in part or "items" in part}
        if False in schemas or containers & above:
            return None

        def first(key: str) -> Any:
            return next((part[key] for part in parts if key in part), None)

        kind, above = _type_of(parts), above | containers
        members: list[Field | None] = []
        item = None
        if kind is Type.OBJECT:
            needed = {key for part in parts for key in part.get("required", ())}
            for key in dict.fromkeys(key for part in parts for key in part.get("properties", ())):
                said = [part["properties"][key] for part in parts if key in part.get("properties", ())]
                members.append(self.field(key, said, key in needed, above, depth + 1))
        elif kind is Type.ARRAY:
            items = first("prefixItems") or first("items") or {}
            item = self.field("", items[:1] if isinstance(items, list) else [items], False, above, depth + 1)
            if item is None:
                return None
        return Field(
            name,
            Type.DATE if kind is Type.TEXT and first("format") in DATE_FORMATS else kind,
            first("title") or "",
            first("description") or "",
            _choices(parts),
            first("pattern") if kind is Type.TEXT else None,
            first("format"),
            required,
            tuple(filter(None, members)),
            item,
        )

    def _parts(self, schema: Any, within: frozenset[int]) -> list[dict[str, Any]]:
        """All that is said of one place. Alternatives are pooled, so that each of their fields is looked for."""
        self._steps += 1
        if self._steps > 50 * MAX_FIELDS:
            raise UsageError(f"the schema's references stand for more than {MAX_FIELDS} fields")
        if not isinstance(schema, dict) or id(schema) in within:
            return []
        inner = [part for key in ("allOf", "anyOf", "oneOf") for part in schema.get(key, ())]
        if "$ref" in schema:
            inner.append(self._target(schema["$ref"]))
        return [schema, *(part for one in inner for part in self._parts(one, within | {id(schema)}))]

    def _target(self, reference: str) -> Any:
        from referencing.exceptions import Unresolvable

        try:
            return self._resolver.lookup(reference).contents
        except Unresolvable:
            raise UsageError(f'{reference} lies below an "$id" of its own; write it from the top') from None


def _type_of(parts: list[dict[str, Any]]) -> Type:
    named = {name for part in parts for name in _listed(part.get("type", []))}
    if not named - {"null"}:
        named = {_OF_VALUES.get(type(choice), "") for choice in _choices(parts)}
        named |= {name for key, name in (("properties", "object"), ("items", "array")) for p in parts if key in p}
    return next((kind for name, kind in _TYPES.items() if name in named), Type.TEXT)


def _choices(parts: list[dict[str, Any]]) -> tuple[Any, ...]:
    values = [value for part in parts for value in part.get("enum", [part["const"]] if "const" in part else [])]
    return tuple(dict.fromkeys(value for value in values if type(value) in _OF_VALUES))


def _listed(names: str | list[str]) -> list[str]:
    return [names] if isinstance(names, str) else names
