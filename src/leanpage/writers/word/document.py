"""A Word document with real headings, lists, tables, pictures and footnotes."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import XmlPart
from docx.shared import Pt
from docx.text.paragraph import Paragraph
from PIL import Image

from leanpage.document.bidi import reads_from_right
from leanpage.document.model import Block, Cell, DocumentData, Kind, Page, Table
from leanpage.writers.inline import note_name, note_text, own_label
from leanpage.writers.notes import cited_notes
from leanpage.writers.passages import Gap, passages_of
from leanpage.writers.word.elements import element, paragraph
from leanpage.writers.word.lists import Lists
from leanpage.writers.word.runs import Runs, for_xml
from leanpage.writers.word.template import HEIGHT, PAPER, WIDTH, blank

_STYLES = {Kind.CAPTION: "Caption", Kind.CODE: "Code", Kind.FORMULA: "Formula", Kind.FOOTNOTE: "FootnoteText"}
_STYLES |= {Kind.HEADER: "Header", Kind.FOOTER: "Footer"}
_SCREEN_POINTS = 0.75  # to a pixel
_MOST_COLUMNS = 63  # that Word takes in a table


def write(document: DocumentData, pages: Iterable[Page]) -> Iterator[bytes]:
    """Goes through the pages twice, as a footnote stands where it is first cited."""
    notes = cited_notes(pages, document.include_headers_footers)
    writer = _Writer(document, {name: id_ for id_, name in enumerate(notes, 1)})
    widths = {page.number: page.width for page in pages}
    for passage in passages_of(pages, document.include_headers_footers):
        if isinstance(passage, Gap):
            writer.add_text("Warning", str(passage))
        else:
            writer.add(passage.block, widths[passage.places[0].page])
    yield writer.saved()


class _Writer:
    def __init__(self, document: DocumentData, notes: dict[str, int]) -> None:
        self._file, self._notes = blank(document.metadata), dict(notes)
        self._end, part = self._file.element.body[-1], self._file.part
        self._lists, self._runs = Lists(part.numbering_part.element), Runs(part, notes)
        self._footnotes = XmlPart(
            PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, element("footnotes"), part.package
        )
        self._note_runs = Runs(self._footnotes, {})
        for id_, kind in ((-1, "separator"), (0, "continuationSeparator")):
            self._footnotes.element.append(
                element("footnote", element("p", element("r", element(kind))), type=kind, id=id_)
            )
        if notes:
            part.relate_to(self._footnotes, RELATIONSHIP_TYPE.FOOTNOTES)

    def add(self, block: Block, page_width: float) -> None:
        if block.table:
            self._add_table(block.table)
        elif block.kind is Kind.FIGURE:
            self._add_figure(block, page_width)
        elif (label := own_label(block)) and (id_ := self._notes.pop(note_name(label), None)):
            text = paragraph("FootnoteText")
            text.append(
                element("r", element("rPr", element("rStyle", val="FootnoteReference")), element("footnoteRef"))
            )
            self._note_runs.fill(self._note_runs.fill(text, " "), *note_text(block, label))
            self._footnotes.element.append(element("footnote", text, id=id_))
        elif block.kind is Kind.LIST_ITEM:
            item = paragraph("ListParagraph", self._lists.properties(for_xml(block.marker or "•"), block.level or 1))
            self._end.addprevious(self._runs.fill(item, block.text, block.marks))
        else:
            style = (
                f"Heading{min(max(block.level or 1, 1), 9)}" if block.kind is Kind.HEADING else _STYLES.get(block.kind)
            )
            text = f"{block.text}\t{block.marker}" if block.marker else block.text
            self._end.addprevious(self._runs.fill(paragraph(style), text, block.marks))

    def add_text(self, style: str | None, text: str) -> None:
        self._end.addprevious(self._runs.fill(paragraph(style), text))

    def saved(self) -> bytes:
        """Without the time of day, so that the same document is the same file, and is known as our own."""
        self._file.save(saved := io.BytesIO())
        with zipfile.ZipFile(saved) as source, zipfile.ZipFile(timeless := io.BytesIO(), "w") as copy:
            for name in source.namelist():
                copy.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED)
        return timeless.getvalue()

    def _add_figure(self, block: Block, page_width: float) -> None:
        """It keeps its share of the page's width."""
        with suppress(OSError):  # there is no picture, or a saved document's is damaged
            data = io.BytesIO((block.image and block.image.data) or b"")
            across, down = Image.open(data).size
            width = PAPER[0] * block.box.width / page_width if block.box and page_width else Pt(across * _SCREEN_POINTS)
            self._end.addprevious(holder := paragraph(None))
            width = max(int(min(width, WIDTH, 0.95 * HEIGHT * across / down)), 1)
            picture = (
                Paragraph(holder, self._file).add_run().add_picture(_for_word(data), width, width * down // across)
            )
            picture._inline.docPr.set("descr", for_xml(block.description or ""))
        if block.text:
            self.add_text("FigureText", block.text)

    def _add_table(self, table: Table) -> None:
        """One that is too wide for Word goes on in another."""
        rows, leftward = _rows(table), reads_from_right(cell.text for cell in table.cells[:100])
        for first in range(0, table.columns, _MOST_COLUMNS):
            last = min(first + _MOST_COLUMNS, table.columns)
            look = [
                element("tblStyle", val="TableGrid"),
                *[element("bidiVisual")] * leftward,
                element("tblW", w=5000, type="pct"),
            ]
            grid = (element("gridCol", w=WIDTH // Pt(0.05) // (last - first)) for _ in range(first, last))
            self._end.addprevious(made := element("tbl", element("tblPr", *look), element("tblGrid", *grid)))
            for number, cells in enumerate(rows):
                is_header = number < table.header_rows < table.rows
                made.append(row := element("tr", element("trPr", element("tblHeader"))) if is_header else element("tr"))
                shown = (cell for cell in cells if cell.column < last and cell.column + cell.column_span > first)
                row.extend(self._cell(cell, number, range(first, last), is_header) for cell in shown)
            self.add_text(None, "")  # or Word would join it to a table that follows

    def _cell(self, cell: Cell, row: int, columns: range, is_header: bool) -> Any:
        span = min(cell.column + cell.column_span, columns.stop) - max(cell.column, columns.start)
        spans = [element("gridSpan", val=span)] if span > 1 else []
        spans += [element("vMerge", val="restart" if row == cell.row else "continue")] if cell.row_span > 1 else []
        text = paragraph("TableHeading" if is_header else "TableText")
        if row == cell.row and cell.column in columns:
            self._runs.fill(text, cell.text, cell.marks)
        return element("tc", element("tcPr", *spans), text) if spans else element("tc", text)


def _rows(table: Table) -> list[list[Cell]]:
    """Each with all the cells that reach into it."""
    rows: list[list[Cell]] = [[] for _ in range(table.rows)]
    for cell in table.cells:
        for row in rows[cell.row : cell.row + cell.row_span]:
            row.append(cell)
    return [sorted(row, key=lambda cell: cell.column) for row in rows]


def _for_word(picture: io.BytesIO) -> io.BytesIO:
    """python-docx knows a JPEG only by a JFIF or an Exif header, which not all have."""
    data = picture.getvalue()
    jfif = b"\xff\xe0\x00\x10JFIF\x00\x01\x01\x00\x00\x01\x00\x01\x00\x00"
    is_bare = data.startswith(b"\xff\xd8") and data[6:10] != b"JFIF"
    return io.BytesIO(data[:2] + jfif + data[2:] if is_bare else data)
