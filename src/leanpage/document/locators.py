"""Where a cell stands in a file that has no boxes."""

import re

from leanpage.document.model import Block, Table


def sheet_prefix(name: str) -> str:
    """As a formula would write it, so that a locator can be pasted into a spreadsheet's name box."""
    return f"{name}!" if re.fullmatch(r"[^\W\d]\w*", name) else "'{}'!".format(name.replace("'", "''"))


def cell_range(table: Table, rows: range, columns: range) -> str:
    """Such as B2:F9, for these rows and columns of a table that came from a sheet."""
    corners = (f"{_letters(table.sheet_columns[columns[end]])}{table.sheet_rows[rows[end]]}" for end in (0, -1))
    return ":".join(dict.fromkeys(corners))


def part_locator(block: Block, rows: range, column: int | None = None) -> str | None:
    """Of some rows of a table, or of one of their cells. Both count from 0."""
    if not (block.table and block.locator and rows):
        return block.locator
    if block.table.sheet_rows:
        columns = range(block.table.columns) if column is None else range(column, column + 1)
        return "".join(block.locator.rpartition("!")[:2]) + cell_range(block.table, rows, columns)
    numbers = f"row {rows.stop}" if len(rows) == 1 else f"rows {rows.start + 1}-{rows.stop}"
    return f"{block.locator}, {numbers}" + ("" if column is None else f", column {column + 1}")


def _letters(column: int) -> str:
    return _letters((column - 1) // 26) + chr(ord("A") + (column - 1) % 26) if column else ""
