"""A workbook with a sheet for each table."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

from leanpage.document.bidi import reads_from_right
from leanpage.document.model import DocumentData, Page, Table
from leanpage.document.text import visual_length
from leanpage.writers.sheets.values import NO_TABLES, Number, tables_of, values_of
from leanpage.writers.sheets.workbook import check_fits, set_widths, workbook_parts, write_text

_SAMPLE = 2000  # characters, by which a table's direction is told
_WRAPPED_FROM = 48  # characters


def write(document: DocumentData, pages: Iterable[Page]) -> Iterator[bytes]:
    def fill(book: Any) -> None:
        @cache
        def style(pattern: str, is_header: bool, wraps: bool) -> Any:
            return book.add_format({"num_format": pattern, "bold": is_header, "text_wrap": wraps, "valign": "top"})

        for number, (block, table) in enumerate(tables_of(document, pages), 1):
            check_fits(table.rows, table.columns)
            _write_table(sheet := book.add_worksheet(f"Table {number}"), table, style)
            if reads_from_right([block.text[:_SAMPLE]]):
                sheet.right_to_left()
        document.notes += [NO_TABLES] * (not book.worksheets() and NO_TABLES not in document.notes)

    return workbook_parts(fill, by_rows=False)


def _write_table(sheet: Any, table: Table, style: Callable[[str, bool, bool], Any]) -> None:
    lengths = [0] * table.columns
    for row, (cells, values) in enumerate(zip(table.by_row(), values_of(table), strict=True)):
        for cell in cells:
            value, length, is_header = (
                values[cell.column],
                visual_length(cell.text),
                row < table.header_rows < table.rows,
            )
            pattern = value.pattern if isinstance(value, Number) else "@" if value else "General"
            format_ = style(pattern, is_header, length > _WRAPPED_FROM or "\n" in cell.text)
            if cell.row_span > 1 or cell.column_span > 1:
                sheet.merge_range(
                    row, cell.column, row + cell.row_span - 1, cell.column + cell.column_span - 1, "", format_
                )
            if isinstance(value, Number):
                sheet.write_number(row, cell.column, value.value, format_)
            elif value:
                write_text(sheet, row, cell.column, value, format_)
            lengths[cell.column] = max(lengths[cell.column], length // cell.column_span)
    set_widths(sheet, lengths)
    if table.header_rows < table.rows:
        sheet.freeze_panes(table.header_rows, 0)
