"""Excel 97 workbooks, through xlrd."""

import io
from functools import partial
from typing import Any

import xlrd
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH

from leanpage.errors import InputError
from leanpage.sources.flowing.packages import LOCKED
from leanpage.sources.flowing.sheets.display import Display, format_code
from leanpage.sources.flowing.sheets.grid import Sheet, SheetEntry, Workbook, cell_text

_CELLS_AN_EFFORT = 1_000_000


def open_xls(data: bytes) -> Workbook:
    try:
        book = xlrd.open_workbook(file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO())
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise InputError(LOCKED) from None
        raise
    return Workbook(
        SheetEntry(one.name, bool(one.visibility), partial(_sheet, one), 1 + one.nrows * one.ncols / _CELLS_AN_EFFORT)
        for one in book.sheets()
    )


def _sheet(source: Any) -> Sheet:
    """xlrd counts from 0."""
    sheet, book = Sheet(has_comments=bool(source.cell_note_map)), source.book
    stated = {number: format_.format_str for number, format_ in book.format_map.items()}
    codes = [format_code(style.format_key, stated.get(style.format_key)) for style in book.xf_list]
    display = Display(sheet.rows, MAC_EPOCH if book.datemode else WINDOWS_EPOCH)
    for number, cells in enumerate(source.get_rows(), 1):
        row = sheet.rows[number] = {}
        for column, cell in enumerate(cells, 1):
            if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
                display.add(number, column, cell.value, codes[cell.xf_index])
            elif cell.ctype == xlrd.XL_CELL_BOOLEAN:
                row[column] = str(bool(cell.value)).upper()
            elif cell.ctype == xlrd.XL_CELL_ERROR:
                row[column] = xlrd.error_text_from_code.get(cell.value, "#N/A")
            elif cell.value:
                row[column] = cell_text(cell.value)
    display.finish()
    sheet.rows = {number: row for number, row in sheet.rows.items() if row}
    sheet.hidden_rows = {at + 1 for at, row in source.rowinfo_map.items() if row.hidden}
    sheet.hidden_columns = {at + 1 for at, column in source.colinfo_map.items() if column.hidden}
    sheet.merges = {(top + 1, left + 1): (bottom, right) for top, bottom, left, right in source.merged_cells}
    for link in (link for link in source.hyperlink_list if link.type == "url"):
        sheet.link((link.frowx + 1, link.fcolx + 1), link.url_or_path)
    return sheet
