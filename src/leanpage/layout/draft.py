"""A page's blocks, with the few facts that decisions about the whole document still need."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from leanpage.document.content import Formula, Graphics, Word
from leanpage.document.geometry import Box
from leanpage.document.model import Block, Kind, Mark, MarkStyle, Page
from leanpage.document.text import LOWERED
from leanpage.layout.lines import Style

Roles = dict[Kind, float]  # the probability of each
_LABEL = re.compile(r"\d{1,3}|[*∗†‡§]{1,3}")


@dataclass(slots=True, eq=False)
class Draft:
    block: Block
    style: Style | None = None  # None for tables and figures
    lines: int = 1
    indented: bool = False  # its first line starts further in than the rest
    runs_to_edge: bool = False  # its last line is full
    opens_column: bool = False
    in_margin: bool = False  # it may be a header or a footer
    is_turned: bool = False  # it runs up or down the page
    from_right: bool = False  # its lines start on the right
    in_form: bool = False
    is_entry: bool = False  # a line of a table of contents
    is_spread: bool = False  # its words stand apart, like the cells of a row
    is_aside: bool = False  # a watermark, or the numbers of the lines
    roles: Roles | None = None  # None if a model wrote it, or an earlier release saved it
    stated_level: int | None = None  # of a heading, by its tag
    # Unused. Pages that 0.1.0 saved have these, and load only while they are here.
    space_above: float = 0.0
    space_below: float = 0.0
    is_math: bool = False
    # For routing to a model. They are let go when the page is done.
    words: list[Word] = field(default_factory=list)
    formula: Formula | None = None

    @property
    def box(self) -> Box:
        return self.block.page_box

    @property
    def printed_text(self) -> str:
        return f"{self.block.marker} {self.block.text}" if self.block.marker else self.block.text

    def raised_labels(self) -> Iterator[tuple[str, Mark]]:
        """What may be the mark of a footnote, after the start of the text."""
        for mark in self.block.marks:
            if mark.style is MarkStyle.SUPERSCRIPT and mark.start:
                for found in _LABEL.finditer(self.block.text.translate(LOWERED), mark.start, mark.end):
                    yield found[0].replace("∗", "*"), Mark(found.start(), found.end(), MarkStyle.FOOTNOTE)

    def become(self, kind: Kind) -> None:
        """Take another kind. What passed for a list marker goes back into the text."""
        block, text = self.block, self.printed_text
        block.marks = tuple(mark.shifted(len(text) - len(block.text)) for mark in block.marks)
        block.kind, block.text, block.marker = kind, text, None


@dataclass(slots=True)
class Regions:
    """A page's blocks in reading order, before they have their roles."""

    box: Box
    drafts: list[Draft]
    styles: Counter[Style]  # characters of running text in each style
    graphics: Graphics = field(default_factory=Graphics)
    asides: list[Draft] = field(default_factory=list)  # their roles are known


@dataclass(slots=True)
class PageDraft:
    page: Page
    drafts: list[Draft] = field(default_factory=list)
    styles: Counter[Style] = field(default_factory=Counter)  # characters of running text in each style
