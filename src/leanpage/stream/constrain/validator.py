"""A JSON Schema validator that fetches nothing, and whose patterns time out."""

import json
import math
from collections.abc import Iterator, Mapping
from datetime import datetime
from fractions import Fraction
from functools import partial
from typing import Any

from jsonschema import Draft3Validator, Draft202012Validator, FormatChecker, SchemaError, ValidationError, validators
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012, specification_with

from leanpage.errors import UsageError
from leanpage.stream.constrain.patterns import compiled
from leanpage.stream.events import pointer

Errors = Iterator[ValidationError]

# A fixed list, since jsonschema checks further formats or not by what else is installed.
_FORMATS = FormatChecker(["date", "email", "ipv4", "ipv6", "uuid"])


@_FORMATS.checks("date-time", raises=ValueError)
def _is_date_time(value: object) -> bool:
    return not isinstance(value, str) or (value[10:11] in ("T", "t") and bool(datetime.fromisoformat(value.upper())))


def build(schema: Mapping[str, Any] | bool, timeout: float) -> tuple[Any, Any]:
    """A validator, and the resolver of the schema's references. Raises UsageError for a faulty schema."""
    try:
        schema = json.loads(json.dumps(schema))  # a copy, which loses its "$schema" below
        dialect = schema.get("$schema") if isinstance(schema, dict) else None
        named = {"$schema": dialect} if isinstance(dialect, str) else {}
        base: Any = validators.validator_for(named, default=Draft202012Validator)
        if base is Draft3Validator:
            raise UsageError("JSON Schema draft 3 is not supported; use draft 4 or later")
        base.check_schema(schema, format_checker=None)
        specification = specification_with(str(dialect), default=DRAFT202012)
        root = specification.create_resource(schema)
        resolver = Registry().resolver_with_root(root)  # with no way to retrieve anything
        seen: set[int] = set()
        targets: list[Any] = []
        keywords = _inspect(root, resolver, seen, targets)
        while targets:  # a reference may lead to a place that no keyword marks as a schema
            if id((target := targets.pop()).contents) not in seen:
                base.check_schema(target.contents, format_checker=None)
                keywords |= _inspect(specification.create_resource(target.contents), target.resolver, seen, targets)
    except SchemaError as error:
        raise UsageError(f"not a JSON Schema: at {pointer(tuple(error.path)) or 'the top'}, {error.message}") from None
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        raise UsageError(f"not a JSON Schema: {error}") from None
    if {"patternProperties", "unevaluatedProperties"} <= keywords:
        raise UsageError("patternProperties cannot be timed beside unevaluatedProperties; use additionalProperties")
    timed = {"pattern": _pattern, "patternProperties": _pattern_properties, "additionalProperties": _additional}
    exact = {"multipleOf": _multiple_of, "uniqueItems": _unique_items}
    extended = validators.extend(base, exact | {name: partial(check, timeout) for name, check in timed.items()})  # type: ignore[no-untyped-call]
    return extended(schema, registry=Registry(), format_checker=_FORMATS), resolver


def _inspect(resource: Any, resolver: Any, seen: set[int], targets: list[Any]) -> set[str]:
    """Try every reference and pattern now, not on the first answer that reaches it. Returns the keywords in use."""
    schema = resource.contents
    if not isinstance(schema, dict):
        return set()
    seen.add(id(schema))
    if not math.isfinite(schema.get("multipleOf", 1)):
        raise UsageError("not a JSON Schema: multipleOf is not a finite number")
    schema.pop("$schema", None)  # on meeting one, jsonschema would go back to its own untimed keywords
    resolver = resolver.in_subresource(resource)
    for reference in (schema[name] for name in ("$ref", "$dynamicRef") if name in schema):
        try:
            targets.append(resolver.lookup(reference))
        except Unresolvable:
            raise UsageError(f"the schema refers to {reference}, which it does not hold; nothing is fetched") from None
    for source in [*schema.get("patternProperties", ()), *([schema["pattern"]] if "pattern" in schema else [])]:
        compiled(source)
    return set(schema).union(*(_inspect(part, resolver, seen, targets) for part in resource.subresources()))


def _pattern(timeout: float, validator: Any, source: str, value: Any, schema: Any) -> Errors:
    try:
        if isinstance(value, str) and not compiled(source).search(value, timeout=timeout):
            yield ValidationError("no match")
    except TimeoutError:
        yield ValidationError("timed out", validator="timeout", validator_value=source)


def _pattern_properties(timeout: float, validator: Any, rules: Any, value: Any, schema: Any) -> Errors:
    for key in value if isinstance(value, dict) else ():
        for source, rule in rules.items():
            try:
                if compiled(source).search(key, timeout=timeout):
                    yield from _member(validator, value, key, rule)
            except TimeoutError:
                yield from _member(validator, value, key, False)


def _additional(timeout: float, validator: Any, rule: Any, value: Any, schema: Any) -> Errors:
    for key in value if isinstance(value, dict) else ():
        try:
            patterns = (compiled(source) for source in schema.get("patternProperties", ()))
            if key not in schema.get("properties", ()) and not any(p.search(key, timeout=timeout) for p in patterns):
                yield from _member(validator, value, key, rule)
        except TimeoutError:
            continue  # patternProperties refuses it


def _member(validator: Any, value: Any, key: str, rule: Any) -> Errors:
    # For `false`, jsonschema leaves the key out of the error's path.
    yield from validator.descend(value[key], {"not": {}} if rule is False else rule, path=key)


def _multiple_of(validator: Any, step: float, value: Any, schema: Any) -> Errors:
    """In decimals, as written: in binary, 19.99 is no multiple of 0.01."""
    if validator.is_type(value, "number") and Fraction(repr(value)) % Fraction(repr(step)):
        yield ValidationError("no multiple")


def _unique_items(validator: Any, wanted: bool, value: Any, schema: Any) -> Errors:
    """By hashing. jsonschema compares every two objects."""
    if wanted and isinstance(value, list) and len(set(map(_hashable, value))) < len(value):
        yield ValidationError("not unique")


def _hashable(value: Any) -> Any:
    if isinstance(value, dict):
        return frozenset(zip(value, map(_hashable, value.values()), strict=True))
    return ("array", *map(_hashable, value)) if isinstance(value, list) else (isinstance(value, bool), value)
