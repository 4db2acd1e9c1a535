"""The text and graphics that a page states about itself."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from leanpage.document.content import Graphics, Word
from leanpage.document.geometry import Box
from leanpage.document.model import Widget

if TYPE_CHECKING:
    from leanpage.sources.pdf.graphics import PlacedImage
    from leanpage.sources.pdf.words import LayerWord


@dataclass(slots=True)
class Layer:
    """None of it is trusted yet."""

    visible: list[LayerWord] = field(default_factory=list)
    hidden: list[Word] = field(default_factory=list)
    fields: list[Word] = field(default_factory=list)
    filled: list[Box] = field(default_factory=list)  # the whole of each field that gave words
    widgets: list[Widget] = field(default_factory=list)
    graphics: Graphics = field(default_factory=Graphics)
    images: list[PlacedImage] = field(default_factory=list)
    stamps: list[Box] = field(default_factory=list)
    outlines: list[tuple[Box, int]] = field(default_factory=list)
    descriptions: list[tuple[Box, str]] = field(default_factory=list)  # the alternative texts of figures
