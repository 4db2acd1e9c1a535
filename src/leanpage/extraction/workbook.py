"""The table of fields as an Excel workbook."""

import datetime
import json
import tempfile
from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import cache, partial
from typing import Any

import xlsxwriter

from leanpage.document.spreadsheet import fitting_cell
from leanpage.errors import OutputError, writing_temporary
from leanpage.extraction.table import Cell, Columns, Row

_MOST_ROWS, _EXACT_DIGITS, _FIRST_DAY = 1_048_576, 15, "1900-03-01"  # Excel's
_DOUBTED = {"bg_color": "#FFE699"}
_NARROWEST, _WIDEST = 11, 50  # characters
_CREATED = datetime.datetime(2000, 1, 1)  # so that the same table is the same file, and is known as our own
_BLOCK_BYTES = 1 << 20


def workbook(rows: Iterable[Row], columns: Columns) -> Iterator[bytes]:
    """It holds one row in memory. Raises OutputError."""
    with writing_temporary(), tempfile.TemporaryFile() as file:
        with xlsxwriter.Workbook(file, {"constant_memory": True}) as book:
            book.set_properties({"created": _CREATED})
            _write(book, rows, columns.names)
        file.seek(0)
        yield from iter(partial(file.read, _BLOCK_BYTES), b"")


def _write(book: Any, rows: Iterable[Row], names: list[str]) -> None:
    sheet, widths, number = book.add_worksheet("fields"), [len(name) + 2 for name in names], 0
    style = cache(
        lambda pattern, is_doubted: book.add_format({"num_format": pattern} | (_DOUBTED if is_doubted else {}))
    )
    bold = book.add_format({"bold": True})
    for column, name in enumerate(names):
        sheet.write_string(0, column, name, bold)
    for number, row in enumerate(rows, 1):
        if number >= _MOST_ROWS:
            raise OutputError(f"a sheet takes {_MOST_ROWS:,} rows, and there are more; use --to csv")
        for column, cell in enumerate(row.cells):
            value, pattern = _typed(cell)
            write = sheet.write_string if isinstance(value, str) else sheet.write  # which would take = for a formula
            write(number, column, value, style(pattern, cell.is_doubted))
            widths[column] = max(widths[column], len(str(cell.value)) + 2)
    for column, width in enumerate(widths):
        sheet.set_column(column, column, min(max(width, _NARROWEST), _WIDEST))
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, number, len(names) - 1)


def _typed(cell: Cell) -> tuple[Any, str]:
    """With its number format. What Excel would change stays text."""
    value = cell.value
    if value is None or value == "" or isinstance(value, bool):
        return None if value == "" else value, "General"
    if isinstance(value, Decimal) and len(value.as_tuple().digits) <= _EXACT_DIGITS:
        decimals = len(f"{value:f}".partition(".")[2])
        return value, f"0.{'0' * decimals}" if decimals else "0"
    if cell.is_date and isinstance(value, str) and value >= _FIRST_DAY:
        return datetime.datetime.fromisoformat(value[:10]), "yyyy-mm-dd"
    text = json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else str(value)
    return fitting_cell(text).encode(errors="replace").decode(), "@"
