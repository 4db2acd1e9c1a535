"""What is wanted, whether it came as JSON Schema, a Pydantic model or a list of names."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

Path = tuple[str | int, ...]


class Type(StrEnum):
    TEXT = "text"
    NUMBER = "number"
    INTEGER = "integer"
    DATE = "date"
    BOOLEAN = "boolean"
    OBJECT = "object"
    ARRAY = "array"


@dataclass(frozen=True, slots=True)
class Field:
    name: str  # "" for the whole, and for an array's item
    type: Type
    title: str = ""
    description: str = ""
    choices: tuple[Any, ...] = ()
    pattern: str | None = None  # for the `regex` package; search with a time-out
    format: str | None = None  # JSON Schema's, such as "email"
    required: bool = False
    members: tuple["Field", ...] = ()  # of an object
    item: "Field | None" = None  # of an array


@dataclass(frozen=True, slots=True)
class Wanted:
    """A scalar or an array, in its place among the objects."""

    path: Path
    field: Field
    parents: tuple[Field, ...]  # outermost first, from the whole


def wanted_in(whole: Field, path: Path = (), parents: tuple[Field, ...] = ()) -> list[Wanted]:
    if whole.type is not Type.OBJECT:
        return [Wanted(path, whole, parents)]
    return [one for member in whole.members for one in wanted_in(member, (*path, member.name), (*parents, whole))]
