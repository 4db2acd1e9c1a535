"""The result of a conversion. These classes are also the stored format: see docs/output.md."""

from dataclasses import dataclass, field
from decimal import Decimal
from enum import StrEnum

from leanpage.document.geometry import Box
from leanpage.document.mesh import Mesh


class Reader(StrEnum):
    TEXT = "text"
    OCR = "ocr"
    MODEL = "model"


class Kind(StrEnum):
    HEADING = "heading"
    PARAGRAPH = "paragraph"
    LIST_ITEM = "list_item"
    TABLE = "table"
    FIGURE = "figure"
    CAPTION = "caption"
    FOOTNOTE = "footnote"
    CODE = "code"
    FORMULA = "formula"  # displayed; its text is LaTeX
    HEADER = "header"
    FOOTER = "footer"


class Status(StrEnum):
    OK = "ok"
    BLANK = "blank"
    DEGRADED = "degraded"
    FAILED = "failed"


class TextLayer(StrEnum):
    SOUND = "sound"  # hidden text that agrees with the scan
    FAULTY = "faulty"  # a garbled font, or hidden text that does not agree


class MarkStyle(StrEnum):
    STRUCK = "struck"
    FOOTNOTE = "footnote"  # the label of a footnote, in the text and at the start of the note
    LINK = "link"
    BOLD = "bold"
    ITALIC = "italic"
    SUPERSCRIPT = "superscript"
    SUBSCRIPT = "subscript"
    MATH = "math"  # the text under it is LaTeX


@dataclass(frozen=True, slots=True)
class Mark:
    """A style on `text[start:end]`."""

    start: int
    end: int
    style: MarkStyle
    url: str | None = None  # for a footnote, "#" and a name that no other note of the document has

    def shifted(self, offset: int) -> "Mark":
        return Mark(self.start + offset, self.end + offset, self.style, self.url)


class _Boxed:
    __slots__ = ()
    box: Box | None

    @property
    def page_box(self) -> Box:
        """For code that works on paged files, in which everything has a box."""
        assert self.box is not None
        return self.box


@dataclass(slots=True)
class Cell(_Boxed):
    row: int  # from 0
    column: int  # from 0
    text: str
    box: Box | None
    row_span: int = 1
    column_span: int = 1
    marks: tuple[Mark, ...] = ()

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """A sheet has millions, and this is pickled several times as fast as slots are."""
        return Cell, (self.row, self.column, self.text, self.box, self.row_span, self.column_span, self.marks)


@dataclass(slots=True)
class Table:
    """Cells in row order. They cover the grid exactly once."""

    rows: int
    columns: int
    cells: list[Cell]
    header_rows: int = 1
    continues_row: bool = False  # its first row, after a repeated header, is the rest of one that a page break cut
    # In a sheet, the number there of each row and column, from 1. Hidden ones leave gaps.
    sheet_rows: tuple[int, ...] = ()
    sheet_columns: tuple[int, ...] = ()

    def by_row(self) -> list[list[Cell]]:
        """The cells that start in each row."""
        rows: list[list[Cell]] = [[] for _ in range(self.rows)]
        for cell in self.cells:
            rows[cell.row].append(cell)
        return rows

    def text(self) -> str:
        return "\n".join("\t".join(cell.text for cell in row) for row in self.by_row())

    def repeated_rows(self, before: "Table") -> int:
        """How many of its rows only repeat the header of the table that it carries on."""
        header = [cell for cell in self.cells if cell.row < self.header_rows]
        repeated = [cell.text for cell in header] == [cell.text for cell in before.cells[: len(header)]]
        return self.header_rows * (repeated and all(cell.row + cell.row_span <= self.header_rows for cell in header))

    def header_texts(self) -> list[str]:
        return [cell.text for cell in self.cells if cell.row < self.header_rows]


@dataclass(slots=True)
class Image:
    """A figure's pixels: in memory, in a file beside the saved document, or both."""

    media_type: str
    data: bytes | None = field(default=None, repr=False)
    path: str | None = None


@dataclass(slots=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0
    currency: str | None = None  # None unless a price was set
    cached_tokens: int | None = None  # of answers that came from the cache, and were not paid for again

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            float(Decimal(str(self.cost)) + Decimal(str(other.cost))) or 0,  # as decimals, in which 0.1 + 0.2 is 0.3
            self.currency or other.currency,
            (self.cached_tokens or 0) + (other.cached_tokens or 0) or None,
        )


@dataclass(slots=True)
class Block(_Boxed):
    """A heading, a paragraph, a table or another piece of a page, with its place and its reader."""

    kind: Kind
    text: str
    box: Box | None  # None if it has no place on a page
    reader: Reader
    confidence: float | None = None  # None where the reader gives none
    reason: str | None = None  # why this reader
    level: int | None = None  # of a heading, or the depth of a list item; from 1
    marker: str | None = None  # a list item's bullet, number or checkbox; a formula's number
    continues: bool = False  # carries on the last paragraph or table, from an earlier column or page
    marks: tuple[Mark, ...] = ()
    table: Table | None = None
    image: Image | None = None
    usage: Usage | None = None  # what a model was paid for it, also if its answer was not taken
    notes: list[str] = field(default_factory=list)  # what checking that answer found, and doubts about a table
    language: str | None = None  # a BCP 47 tag
    locator: str | None = None  # where it stands in a file that has no boxes, such as "Sheet1!B2:F9"
    kind_confidence: float | None = None  # the probability of its kind, where the classifier chose it
    description: str | None = None  # a figure's alternative text, as its author gave it

    @property
    def is_furniture(self) -> bool:
        return self.kind in (Kind.HEADER, Kind.FOOTER)


@dataclass(slots=True)
class Line:
    """Words that stand side by side with no wide gap, as they were printed. Extraction works on these."""

    text: str  # its words, with one space between each two
    box: Box
    reader: Reader
    size: float  # the em
    edges: tuple[float, ...]  # where each word starts and ends as it is read, as shares of the box's width
    confidence: float | None = None
    bold: bool = False
    turns: int | None = None  # clockwise quarter turns, if it does not run from left to right


@dataclass(slots=True)
class Widget:
    """A form field that a PDF declares."""

    name: str
    value: str | bool  # a checkbox's or a radio button's is whether it is ticked
    box: Box
    label: str | None = None  # its tooltip
    option: str | None = None  # what a checkbox or radio button stands for


@dataclass(slots=True)
class Attachment:
    """An electronic invoice's XML."""

    name: str
    text: str


@dataclass(slots=True, repr=False)
class Page:
    """A page, a slide or a sheet, with its blocks in reading order."""

    number: int  # from 1
    width: float
    height: float
    status: Status
    blocks: list[Block] = field(default_factory=list)
    reason: str | None = None  # why it is degraded or failed
    unit: str = "pt"
    rotation: int = 0  # degrees clockwise by which the page, as a viewer shows it, was turned to stand upright
    notes: list[str] = field(default_factory=list)
    skew: float | None = None  # degrees clockwise by which the upright page would have to turn to lie straight
    lines: list[Line] = field(default_factory=list)
    widgets: list[Widget] = field(default_factory=list)
    label: str | None = None  # what the file calls it, such as "iv", if that is not its number
    quality: float | None = None  # the expected share of its words that are right; None if it was not read
    mesh: Mesh | None = None  # from the flattened page to the upright one, if it was flattened; it then has no skew
    attachment: str | None = None  # in a mail, the name of the attached file that it belongs to
    text_layer: TextLayer | None = None  # what a PDF had already for the words that OCR read

    def __repr__(self) -> str:
        return f"<Page {self.number}: {self.status}, {len(self.blocks)} block{'s' * (len(self.blocks) != 1)}>"


@dataclass(slots=True)
class Metadata:
    """What a file says of itself. It is not checked against the pages."""

    title: str | None = None
    author: str | None = None
    date: str | None = None  # of its making, as 2031-03-14


@dataclass(frozen=True, slots=True)
class Rendering:
    """How the user asked for Markdown and chunks. It is not stored with the document."""

    page_markers: bool = False
    chunk_tokens: int | None = None  # without it, chunks are sized in characters
    chunk_overlap: int = 0
    tokenizer: str | None = None  # the path of its file


@dataclass
class DocumentData:
    """A document without its ways of rendering, which live a layer above."""

    source: str
    pages: list[Page]
    usage: Usage = field(default_factory=Usage)
    include_headers_footers: bool = False  # whether renderings show them unless told otherwise
    notes: list[str] = field(default_factory=list)
    attachments: list[Attachment] = field(default_factory=list)
    metadata: Metadata | None = None
    rendering: Rendering = field(default=Rendering(), compare=False)
