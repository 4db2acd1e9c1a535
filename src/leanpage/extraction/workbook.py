"""The table of fields as an Excel workbook."""

import datetime
import json
from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import cache, partial
from typing import Any

from leanpage.document.spreadsheet import EXACT_DIGITS
from leanpage.extraction.table import Cell, Columns, Row
from leanpage.writers.sheets.workbook import check_fits, set_widths, workbook_parts, write_text

_FIRST_DAY = "1900-03-01"  # that Excel counts right
_DOUBTED = {"bg_color": "#FFE699"}


def workbook(rows: Iterable[Row], columns: Columns) -> Iterator[bytes]:
    """It holds one row in memory. Raises OutputError."""
    return workbook_parts(lambda book: _write(book, rows, columns.names), by_rows=True)


def _write(book: Any, rows: Iterable[Row], names: list[str]) -> None:
    sheet, widths, number = book.add_worksheet("fields"), list(map(len, names)), 0
    style = cache(
        lambda pattern, is_doubted: book.add_format({"num_format": pattern} | (_DOUBTED if is_doubted else {}))
    )
    bold = book.add_format({"bold": True})
    for column, name in enumerate(names):
        sheet.write_string(0, column, name, bold)
    for number, row in enumerate(rows, 1):
        check_fits(number + 1, len(names))
        for column, cell in enumerate(row.cells):
            value, pattern = _typed(cell)
            write = partial(write_text, sheet) if isinstance(value, str) else sheet.write
            write(number, column, value, style(pattern, cell.is_doubted))
            widths[column] = max(widths[column], len(str(cell.value)))
    set_widths(sheet, widths)
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, number, len(names) - 1)


def _typed(cell: Cell) -> tuple[Any, str]:
    """With its number format. What Excel would change stays text."""
    value = cell.value
    if value is None or value == "" or isinstance(value, bool):
        return None if value == "" else value, "General"
    if isinstance(value, Decimal) and len(value.as_tuple().digits) <= EXACT_DIGITS:
        decimals = len(f"{value:f}".partition(".")[2])
        return value, f"0.{'0' * decimals}" if decimals else "0"
    if cell.is_date and isinstance(value, str) and value >= _FIRST_DAY:
        return datetime.datetime.fromisoformat(value[:10]), "yyyy-mm-dd"
    text = json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else str(value)
    return text, "@"
