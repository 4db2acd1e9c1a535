"""What a reader finds on a page. The text layer and OCR both yield this, so one layout analysis serves both."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from enum import Enum
from typing import NamedTuple

from leanpage.document.geometry import Affine, Box
from leanpage.document.model import Kind, Mark, Reader

ASCENT = 0.8  # a word's box reaches this share of its font size above the baseline, and the rest below
TICKED, UNTICKED = "[x]", "[ ]"
UNREAD = "\ufffd"  # stands for a letter that no recogniser could read

Color = tuple[int, int, int]


class Origin(Enum):
    """Which reader gave a word, and why that one."""

    TEXT_LAYER = (Reader.TEXT, "text layer")
    FORM_FIELD = (Reader.TEXT, "form field")
    HIDDEN_LAYER = (Reader.TEXT, "hidden text that agrees with the scan")
    UNCHECKED_LAYER = (Reader.TEXT, "hidden text in a script that OCR cannot check")
    SCAN = (Reader.OCR, "scanned page")
    PICTURE = (Reader.OCR, "text inside a picture")
    GARBLED = (Reader.OCR, "garbled font")
    OUTLINES = (Reader.OCR, "text drawn as outlines")

    def __init__(self, reader: Reader, reason: str) -> None:
        self.reader = reader
        self.reason = reason


class Font(NamedTuple):
    name: str = ""
    bold: bool = False
    italic: bool = False
    monospace: bool = False
    math: bool = False


class Recognition(NamedTuple):
    """How a scanned word was read, in a script that the bundled recogniser lacks."""

    script: str
    name: str | None  # of the recogniser; None if there is none for the script
    trouble: str | None = None  # why the text is missing or in doubt, and what would help


class TaggedCell(NamedTuple):
    table: int  # tells the page's tables apart
    row: int
    column: int
    rows: int
    columns: int
    is_header: bool


class Tag(NamedTuple):
    """What a PDF's structure tree says of a word."""

    order: int  # in which it is read
    kind: Kind
    level: int | None = None  # of a heading
    cell: TaggedCell | None = None


# Tags for what the tree leaves out: anything that is no part of the text, and what is said to be a header or a footer.
ARTIFACT, PAGINATION = Tag(-1, Kind.HEADER), Tag(-2, Kind.HEADER)


class Glyph(NamedTuple):
    """One printed character."""

    text: str  # U+FFFD if the font does not say what it is
    box: Box  # as wide as its advance, and as high as its ink
    baseline: float
    size: float
    font: Font


@dataclass(slots=True, eq=False)
class Formula:
    latex: str
    box: Box
    words: list[Word]  # as they were before they were taken for maths
    doubts: list[str]  # why the text layer does not settle it
    is_flat: bool  # its words, with their raised and lowered parts, say as much as the LaTeX
    before: str = ""  # punctuation or text that clings to it
    after: str = ""
    number: str | None = None  # as printed in the margin
    spots: int = 0  # of ink, on a scan: it has no more signs than that
    figures: tuple[str, ...] = ()  # on a scan: runs of digits that were read surely, though the rest is in doubt

    def moved(self, frame: Affine) -> Formula:
        return replace(self, box=frame.box(self.box), words=[word.moved(frame) for word in self.words])


@dataclass(slots=True, eq=False)
class Word:
    text: str
    box: Box
    size: float  # the em, in page units
    font: Font = Font()  # noqa: RUF009 - immutable
    color: Color = (0, 0, 0)
    origin: Origin = Origin.TEXT_LAYER
    confidence: float | None = None
    turns: int = 0  # quarter turns clockwise from upright
    scripts: tuple[Mark, ...] = ()  # raised or lowered stretches of `text`
    link: str | None = None
    line_end: str | None = None  # what joins it to the next line, where the file tells
    mirrored: bool = False  # layout has flipped its box, to read the page from the right
    has_math_font: bool = False  # in any of its characters
    formula: Formula | None = None  # it stands for a whole formula, and its box for that formula's main line
    recognition: Recognition | None = None
    is_scanned: bool = False  # OCR read it, so its size, weight and edges are measured and not stated
    is_struck: bool = False
    is_slanted: bool = False  # it runs at an angle that no quarter turn sets right
    tag: Tag | None = None
    quality: float | None = None  # the probability that OCR read it right

    @property
    def baseline(self) -> float:
        return self.box.top + ASCENT * self.size

    def moved(self, frame: Affine) -> Word:
        formula = self.formula and self.formula.moved(frame)
        return replace(self, box=frame.box(self.box), size=self.size * frame.scale, formula=formula)


class Fill(NamedTuple):
    box: Box
    color: Color


@dataclass(slots=True)
class Graphics:
    rules: list[Box] = field(default_factory=list)  # horizontal or vertical lines
    fills: list[Fill] = field(default_factory=list)  # shaded rectangles
    drawings: list[Box] = field(default_factory=list)  # curves, slopes and other artwork
    pictures: list[Box] = field(default_factory=list)

    def add(self, other: Graphics, frame: Affine) -> None:
        self.rules += map(frame.box, other.rules)
        self.fills += (Fill(frame.box(fill.box), fill.color) for fill in other.fills)
        self.drawings += map(frame.box, other.drawings)
        self.pictures += map(frame.box, other.pictures)


@dataclass(slots=True)
class PageContent:
    """An upright, straightened page."""

    width: float
    height: float
    words: list[Word] = field(default_factory=list)
    graphics: Graphics = field(default_factory=Graphics)
    fold: float | None = None  # where two facing pages meet

    @property
    def box(self) -> Box:
        return Box(0, 0, self.width, self.height)


class OutlineEntry(NamedTuple):
    """A bookmark of a PDF."""

    title: str
    level: int  # from 1
    page: int | None  # from 1
