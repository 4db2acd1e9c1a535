"""A schema that has been checked, with the fields that it asks for. Nothing here opens a file."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from leanpage.errors import UsageError
from leanpage.extraction.fields import Field, Path, Type, Wanted, wanted_in
from leanpage.extraction.schema.field_list import json_schema_of
from leanpage.extraction.schema.walking import whole_of
from leanpage.stream.constrain import schema as constraints
from leanpage.stream.result import ABSENT

PATTERN_SECONDS = 0.05


@dataclass(frozen=True, eq=False)
class Schema:
    json: Mapping[str, Any]
    whole: Field
    model: Any = None  # the Pydantic class, if it came as one
    wanted: list[Wanted] = field(default_factory=list)

    def __getstate__(self) -> dict[str, Any]:
        """For worker processes. The validator's class is made at run time, and the user's may be known only here."""
        return {name: value for name, value in vars(self).items() if name != "checker"} | {"model": None}

    @cached_property
    def checker(self) -> constraints.Schema:
        return constraints.Schema(self.json, PATTERN_SECONDS)

    def objection(self, path: Path, scalar: Any) -> str | None:
        """Why the value may not stand at that place."""
        rules = self.checker.top
        for step in path:
            if (members := rules.container(isinstance(step, str))) is ABSENT:
                return "is not allowed here"
            rules = members.at(step)
        return rules.objection(scalar)


def schema_of(given: Any) -> Schema:
    """From JSON Schema or a Pydantic class. Raises UsageError."""
    model = given if isinstance(given, type) and hasattr(given, "model_json_schema") else None
    try:
        described = model.model_json_schema() if model else _unwrapped(given)
    except (TypeError, RuntimeError) as error:  # Pydantic's own errors derive from one or the other
        raise UsageError(f"{given.__name__} has no JSON Schema: {str(error).splitlines()[0]}") from None
    if not isinstance(described, Mapping):
        raise UsageError('a schema is a JSON object, such as {"type": "object", "properties": {"total": {…}}}')
    checker = constraints.Schema(described, PATTERN_SECONDS)
    whole = whole_of(checker.validator.schema, checker.resolver)
    if not (whole.members or whole.type is Type.ARRAY):
        raise UsageError('the schema names no fields: list them under "properties", each with its "type"')
    schema = Schema(described, whole, model, wanted_in(whole))
    vars(schema)["checker"] = checker
    return schema


def schema_of_fields(fields: str | Iterable[str]) -> Schema:
    """From a list such as "number, date:date, total:number". Raises UsageError."""
    return schema_of(json_schema_of(fields))


def _unwrapped(given: Any) -> Any:
    """People keep the schema that they send to OpenAI, inside its response format."""
    for key in ("json_schema", "schema"):
        if isinstance(given, Mapping) and "properties" not in given and isinstance(given.get(key), Mapping):
            given = given[key]
    return given
