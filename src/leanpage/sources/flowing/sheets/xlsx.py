"""Excel workbooks, through openpyxl's streaming parser. Its public reader drops merged cells and hidden rows."""

import warnings
import zipfile
from collections.abc import Iterator
from functools import partial
from typing import Any

from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import range_boundaries
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from leanpage.document.model import Block, Kind
from leanpage.sources.flowing.blocks import stated
from leanpage.sources.flowing.limits import check_cells
from leanpage.sources.flowing.sheets.display import Display, format_code
from leanpage.sources.flowing.sheets.grid import Sheet, SheetEntry, Workbook, cell_text, figure
from leanpage.sources.flowing.xml_parts import attribute, metadata_of, parsed, related

_BYTES_AN_EFFORT = 30_000_000  # of a sheet's XML
_LAST_COLUMN, _TRUE = 16_384, ("1", "true")
_UNCALCULATED = "its formulas were saved without their results; open it in a spreadsheet program, and save it again"

warnings.filterwarnings("ignore", module="openpyxl")  # they are about what would be lost if it saved the file


def open_xlsx(archive: zipfile.ZipFile) -> Workbook:
    reader = ExcelReader(archive.fp, read_only=True, data_only=True, keep_links=False)
    reader.archive = archive
    reader.read_manifest()
    reader.read_strings()
    reader.read_workbook()
    read = partial(_sheet, archive, reader.shared_strings, _format_codes(archive), reader.wb.epoch)
    pictures, entries = sum("media/" in name for name in archive.namelist()), []
    for sheet, relation in reader.parser.find_sheets():
        effort = 1 + pictures + archive.getinfo(relation.target).file_size / _BYTES_AN_EFFORT
        entries.append(
            SheetEntry(sheet.name, sheet.state in ("hidden", "veryHidden"), partial(read, relation.target), effort)
        )
    return Workbook(entries, metadata_of(archive))


def _format_codes(archive: zipfile.ZipFile) -> dict[int, str]:
    """By the number of a cell's style."""
    if "xl/styles.xml" not in archive.NameToInfo:
        return {}
    styles = parsed(archive, "xl/styles.xml")
    codes = {one.get("numFmtId"): one.get("formatCode") for one in styles.iterfind("{*}numFmts/*")}
    numbers = (one.get("numFmtId", "0") for one in styles.iterfind("{*}cellXfs/*"))
    return {at: format_code(int(number), codes.get(number)) for at, number in enumerate(numbers)}


class _Parser(WorkSheetParser):  # type: ignore[misc]
    def parse_cell(self, element: Any) -> dict[str, Any]:
        """A formula that was saved without its result is given as it is written."""
        cell: dict[str, Any] = super().parse_cell(element)
        if cell["value"] is None and element.get("t") != "str" and (formula := element.find(FORMULA_TAG)) is not None:
            cell.update(value=f"={formula.text or ''}", data_type="f")
        return cell


def _sheet(archive: zipfile.ZipFile, strings: list[str], codes: dict[int, str], epoch: Any, name: str) -> Sheet:
    sheet, count, relations = Sheet(), 0, list(related(archive, name))
    display = Display(sheet.rows, epoch)
    with archive.open(name) as stream:
        parser = _Parser(stream, strings, data_only=True)
        for number, cells in parser.parse():
            if parser.row_dimensions.pop(str(number), {}).get("hidden") in _TRUE:
                sheet.hidden_rows.add(number)
            for cell in (cell for cell in cells if cell["value"] is not None):
                row, value, count = sheet.rows.setdefault(number, {}), cell["value"], count + 1
                if cell["data_type"] == "n":
                    display.add(number, cell["column"], value, codes.get(cell["style_id"] or 0, "General"))
                else:
                    row[cell["column"]] = (
                        str(value).upper() if isinstance(value, bool) else cell_text(unescape(str(value)))
                    )
                    sheet.problem = _UNCALCULATED if cell["data_type"] == "f" else sheet.problem
            check_cells(count)
    display.finish()
    for columns in (one for one in parser.column_dimensions.values() if one.get("hidden") in _TRUE):
        sheet.hidden_columns.update(range(int(columns["min"]), min(int(columns["max"]), _LAST_COLUMN) + 1))
    for merge in parser.merged_cells.mergeCell if parser.merged_cells else ():
        sheet.merges[merge.min_row, merge.min_col] = merge.max_row, merge.max_col
    targets = {id_: target for id_, _, target in relations}
    for link in (link for link in parser.hyperlinks.hyperlink if link.id in targets):
        sheet.link(range_boundaries(link.ref)[1::-1], targets[link.id])
    sheet.has_comments = any(kind == "comments" for _, kind, _ in relations)
    sheet.extras = [block for _, kind, part in relations if kind == "drawing" for block in _drawings(archive, part)]
    return sheet


def _drawings(archive: zipfile.ZipFile, name: str) -> Iterator[Block]:
    targets = {id_: target for id_, _, target in related(archive, name) if target in archive.NameToInfo}
    for shape in parsed(archive, name).iter("{*}pic", "{*}sp"):
        lines = ("".join(text.text or "" for text in line.iter("{*}t")) for line in shape.iter("{*}p"))
        if target := targets.get(attribute(shape.find(".//{*}blip"), "embed") or ""):
            yield figure(archive.read(target), attribute(shape.find(".//{*}cNvPr"), "descr"))
        elif text := "\n".join(filter(None, map(cell_text, lines))):
            yield stated(Kind.PARAGRAPH, text)
