"""Excel workbooks, as bytes."""

import datetime
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import xlsxwriter

from leanpage.document.spreadsheet import fitting_cell
from leanpage.errors import OutputError, writing_temporary

_MOST_ROWS, _MOST_COLUMNS = 1_048_576, 16_384  # Excel's
_NARROWEST, _WIDEST = 11, 50  # characters
_CREATED = datetime.datetime(2000, 1, 1)  # so that the same table is the same file, and is known as our own
_BLOCK_BYTES = 1 << 20


def workbook_parts(fill: Callable[[Any], None], *, by_rows: bool) -> Iterator[bytes]:
    """`by_rows` holds one row in memory, but needs an open file for each sheet. Raises OutputError."""
    with writing_temporary(), tempfile.TemporaryFile() as file:
        with xlsxwriter.Workbook(file, {"constant_memory": by_rows}) as book:
            book.set_properties({"created": _CREATED})
            fill(book)
        file.seek(0)
        yield from iter(partial(file.read, _BLOCK_BYTES), b"")


def check_fits(rows: int, columns: int) -> None:
    if rows > _MOST_ROWS or columns > _MOST_COLUMNS:
        raise OutputError(
            f"a sheet takes {_MOST_ROWS:,} rows of {_MOST_COLUMNS:,} cells, and there are more; use --to csv"
        )


def set_widths(sheet: Any, lengths: list[int]) -> None:
    for column, length in enumerate(lengths):
        sheet.set_column(column, column, min(max(length + 2, _NARROWEST), _WIDEST))


def write_text(sheet: Any, row: int, column: int, text: str, format_: Any) -> None:
    """It stays text, though it look like a formula, or like the library's own markup for styled text."""
    text = fitting_cell(text).encode(errors="replace").decode()
    sheet.write_string(row, column, text + " " * (text.startswith("<r>") and text.endswith("</r>")), format_)
