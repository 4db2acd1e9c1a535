"""The Extraction that users hold. Its JSON form is a stored format: see docs/extract.md."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

from leanpage.document.model import Usage

SCHEMA_VERSION = 1


@dataclass(frozen=True, slots=True)
class Extraction:
    source: str
    data: Any  # in the shape of the schema, with None for what is absent
    evidence: dict[str, dict[str, Any]]  # by JSON pointer: page, box, text, reader and confidence
    problems: list[dict[str, str]]  # path, kind and message
    usage: Usage
    review: list[str] = field(default_factory=list)  # why a person should look at it; empty if there is no reason
    is_partial: bool = False  # a page could not be read well, or the model that was to be asked did not answer
    model: Any = None  # an instance of the Pydantic class, if one was given and the values satisfy it
    part: dict[str, Any] | None = None  # of a file that was split: its number, the count of them, and its pages

    def to_dict(self) -> dict[str, Any]:
        usage = {name: value for name, value in asdict(self.usage).items() if value is not None}
        parts = {name: getattr(self, name) for name in ("source", "data", "evidence", "problems", "review")}
        return {"schema_version": SCHEMA_VERSION, **parts, "usage": usage} | ({"part": self.part} if self.part else {})

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), ensure_ascii=False, indent=2) + "\n"
