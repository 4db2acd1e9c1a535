"""OpenDocument spreadsheets. They store each cell's text as it is displayed, so lxml alone reads them, row by row."""

import zipfile
from functools import partial

from lxml import etree

from leanpage.sources.flowing.limits import check_cells
from leanpage.sources.flowing.markup import Element, whole_number
from leanpage.sources.flowing.sheets.grid import Sheet, SheetEntry, Workbook, cell_text, figure
from leanpage.sources.flowing.xml_parts import attribute, metadata_of

_TABLE, _TEXT, _OFFICE = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("table", "text", "office")
)
_BLANKS = {f"{_TEXT}s": " ", f"{_TEXT}tab": " ", f"{_TEXT}line-break": "\n"}
_LAST_ROW, _LAST_COLUMN, _CELLS_AN_EFFORT = 1_048_576, 16_384, 1_000_000


def open_ods(archive: zipfile.ZipFile) -> Workbook:
    entries, hidden_styles, reader = [], set[str | None](), _SheetReader(archive)
    tags = ("{*}style", "{*}frame", *(_TABLE + name for name in ("table", "table-column", "table-row")))
    with archive.open("content.xml") as stream:
        for _, element in etree.iterparse(stream, tag=tags, resolve_entities=False, huge_tree=True):
            match etree.QName(element).localname:
                case "style" if attribute(element.find("{*}table-properties"), "display") == "false":
                    hidden_styles.add(attribute(element, "name"))
                case "frame":
                    reader.frame(element)
                case "table-column":
                    reader.column(element)
                case "table-row":
                    reader.row(element)
                    element.clear()
                case "table":
                    is_hidden, sheet = attribute(element, "style-name") in hidden_styles, reader.sheet
                    effort = 1 + len(sheet.extras) + reader.cells / _CELLS_AN_EFFORT
                    read = partial(lambda sheet: sheet, sheet)
                    entries.append(SheetEntry(attribute(element, "name") or "", is_hidden, read, effort))
                    reader = _SheetReader(archive)
    return Workbook(entries, metadata_of(archive))


class _SheetReader:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.sheet, self.cells, self._archive, self._row, self._column = Sheet(), 0, archive, 1, 1

    def frame(self, frame: Element) -> None:
        name = attribute(frame.find("{*}image"), "href")
        if name in self._archive.NameToInfo:
            self.sheet.extras.append(figure(self._archive.read(name), frame.findtext("{*}desc")))

    def column(self, column: Element) -> None:
        end = self._column + whole_number(column, f"{_TABLE}number-columns-repeated", 1)
        if _is_hidden(column):
            self.sheet.hidden_columns.update(range(self._column, min(end, _LAST_COLUMN + 1)))
        self._column = end

    def row(self, row: Element) -> None:
        sheet, texts, column = self.sheet, dict[int, str](), 1
        numbers = range(self._row, self._row + whole_number(row, f"{_TABLE}number-rows-repeated", 1))
        sheet.rows[self._row] = texts
        for cell in row:
            repeats = whole_number(cell, f"{_TABLE}number-columns-repeated", 1)
            if len(cell) and cell.tag == f"{_TABLE}table-cell":
                check_cells(self.cells + repeats * len(numbers))
                self._cell(cell, texts, range(column, column + repeats))
            column += repeats
        self.cells += len(texts) * len(numbers)
        if texts:
            sheet.rows.update(dict.fromkeys(numbers, texts))
        else:
            del sheet.rows[self._row]
        if _is_hidden(row):
            sheet.hidden_rows.update(numbers[: max(_LAST_ROW + 1 - numbers.start, 0)])
        self._row = numbers.stop

    def _cell(self, cell: Element, texts: dict[int, str], columns: range) -> None:
        place, lines = (self._row, columns.start), list(cell.iterchildren(f"{_TEXT}p"))
        self.sheet.has_comments |= cell[0].tag == f"{_OFFICE}annotation"
        if text := cell_text("\n".join(map(_text, lines))):
            texts.update(dict.fromkeys(columns, text))
        down, across = (whole_number(cell, f"{_TABLE}number-{name}-spanned", 1) for name in ("rows", "columns"))
        if down > 1 or across > 1:
            self.sheet.merges[place] = place[0] + down - 1, place[1] + across - 1
        for link in (link for line in lines for link in line.iterchildren(f"{_TEXT}a")):
            self.sheet.link(place, attribute(link, "href") or "")


def _is_hidden(element: Element) -> bool:
    return element.get(f"{_TABLE}visibility") in ("collapse", "filter")


def _text(element: Element) -> str:
    inner = (_BLANKS.get(str(child.tag), "") + _text(child) + (child.tail or "") for child in element)
    return (element.text or "") + "".join(inner)
