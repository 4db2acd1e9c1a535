"""What a pipeline hands on while the answer is still arriving."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

Path = tuple[str | int, ...]


@dataclass(slots=True)
class Text:
    """The next piece of an answer that has no structure stage."""

    text: str


@dataclass(slots=True)
class Field:
    """A complete JSON value. Members come before their object or array, and the top-level value has the path ()."""

    path: Path
    value: Any


@dataclass(slots=True)
class Element:
    """A tag with what it encloses."""

    tag: str
    attributes: dict[str, str] = field(default_factory=dict)
    children: list["Element | str"] = field(default_factory=list)
    complete: bool = True  # False if the answer ended inside it

    @property
    def text(self) -> str:
        return "".join(self._texts())

    def _texts(self) -> Iterator[str]:
        for child in self.children:
            yield from (child,) if isinstance(child, str) else child._texts()


@dataclass(slots=True)
class Row:
    """A row of a Markdown table. The header has the index 0."""

    index: int
    cells: list[str]


@dataclass(slots=True)
class Block:
    """A Markdown block: heading, paragraph, list_item, quote, code, formula, table, html or rule."""

    kind: str
    text: str
    level: int = 0  # of a heading, from 1; of a list item, how deep it is nested, from 0
    marker: str = ""  # a list item's bullet or number; a code block's language
    rows: list[list[str]] = field(default_factory=list)
    complete: bool = True  # False if the answer was cut off inside it


Event = Text | Field | Element | Row | Block


def pointer(path: Path) -> str:
    """The path as a JSON pointer (RFC 6901)."""
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in path)
