"""A page's blocks, with the few facts that decisions about the whole document still need."""

from collections import Counter
from dataclasses import dataclass, field

from leanpage.document.content import Formula, Word
from leanpage.document.geometry import Box
from leanpage.document.model import Block, Kind, Page
from leanpage.layout.lines import Style


@dataclass(slots=True, eq=False)
class Draft:
    block: Block
    style: Style | None = None  # None for tables and figures
    lines: int = 1
    space_above: float = 0.0  # white space, in the page's ems
    space_below: float = 0.0
    indented: bool = False  # its first line starts further in than the rest
    runs_to_edge: bool = False  # its last line is full
    opens_column: bool = False
    in_margin: bool = False  # it may be a header or a footer
    is_turned: bool = False  # it runs up or down the page
    from_right: bool = False  # its lines start on the right
    in_form: bool = False
    is_entry: bool = False  # a line of a table of contents
    is_spread: bool = False  # its words stand apart, like the cells of a row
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

    def become(self, kind: Kind) -> None:
        """Take another kind. What passed for a list marker goes back into the text."""
        block, text = self.block, self.printed_text
        block.marks = tuple(mark.shifted(len(text) - len(block.text)) for mark in block.marks)
        block.kind, block.text, block.marker = kind, text, None


@dataclass(slots=True)
class PageDraft:
    page: Page
    drafts: list[Draft] = field(default_factory=list)
    styles: Counter[Style] = field(default_factory=Counter)  # characters of running text in each style
