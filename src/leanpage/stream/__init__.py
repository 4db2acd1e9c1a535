"""Clean, structure, constrain and enhance a language model's answer while it arrives.

The names exported here are public. Importing them loads nothing but the standard library.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from leanpage.stream.events import Block, Element, Field, Row, Text
from leanpage.stream.result import Note, Reason, Result, Status
from leanpage.stream.stages import Clean, Constrain, Enhance, Json, Markdown, Stop, Tags

if TYPE_CHECKING:
    from leanpage.stream.pipeline import Pipeline
    from leanpage.stream.reading import Stream
    from leanpage.stream.run import Run

__all__ = [
    "Block",
    "Clean",
    "Constrain",
    "Element",
    "Enhance",
    "Field",
    "Json",
    "Markdown",
    "Note",
    "Pipeline",
    "Reason",
    "Result",
    "Row",
    "Run",
    "Status",
    "Stop",
    "Stream",
    "Tags",
    "Text",
]

# Loaded on first use: a model's profile names only the stages, and most pages never reach the model.
_LAZY = {"Pipeline": "pipeline", "Run": "run", "Stream": "reading"}


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:  # or a type checker would take any misspelt name

    def __getattr__(name: str) -> Any:
        if name not in _LAZY:
            raise AttributeError(f"module 'leanpage.stream' has no attribute {name!r}")
        return getattr(import_module(f"leanpage.stream.{_LAZY[name]}"), name)
