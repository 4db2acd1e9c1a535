"""Clean, structure, constrain and enhance a language model's answer while it arrives.

The names exported here are public. Importing them loads nothing but the standard library.
"""

from leanpage.stream.events import Block, Element, Field, Row, Text
from leanpage.stream.pipeline import Pipeline
from leanpage.stream.reading import Stream
from leanpage.stream.result import Note, Reason, Result, Status
from leanpage.stream.run import Run
from leanpage.stream.stages import Clean, Constrain, Enhance, Json, Markdown, Stop, Tags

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
