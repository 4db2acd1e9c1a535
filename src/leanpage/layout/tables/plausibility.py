"""Tells a table from other things that line up: lists, contents pages, formulas, columns of prose."""

from itertools import pairwise

from leanpage.document.geometry import Box
from leanpage.layout.patterns import is_caption, is_marker, is_numeric, is_page_number, is_source_note, section_number
from leanpage.layout.tables.grid import Grid
from leanpage.layout.tables.phrases import Row, phrase_rows
from leanpage.layout.tables.rules import Rules

LONG_LINE = 55  # characters


def has_rows_and_columns(grid: Grid, rows: int = 2) -> bool:
    filled = grid.filled_rows()
    crossing = sum(len(row) >= 2 for row in filled)
    # A table left blank, to be filled in, has only its headings and perhaps its labels.
    blank = crossing == 1 and len(filled) > 2 and len(filled[0]) == len(grid.xs) - 1
    return crossing >= rows or (blank and all(row[0].column == 0 for row in filled if row))


def is_contents(grid: Grid) -> bool:
    """Titles, each with a page number that is no smaller than the last."""
    words = [word for word in grid.words if word.text.strip(".·… ")]
    rows = [row for row in phrase_rows(words) if len(row) >= 2] if len(grid.xs) < 6 else []
    if len(rows) < 3 or sum(len(row) > 3 or (len(row) == 3 and len(row[0].text) > 14) for row in rows) > 0.1 * len(
        rows
    ):
        return False
    ends = [row[-1].text.lstrip(".·… ") for row in rows]
    pages = [end for end, row in zip(ends, rows, strict=True) if is_page_number(end) and not is_numeric(row[-2].text)]
    numbers = [int(page) for page in pages if page.isdecimal()]
    rising = sum(a <= b for a, b in pairwise(numbers)) >= 0.9 * (len(numbers) - 1)
    has_header = not is_page_number(ends[0]) and ends[0].lower() not in ("page", "seite", "página")
    return len(pages) >= 0.8 * len(rows) and len(numbers) >= 2 and rising and not has_header


def is_list(grid: Grid) -> bool:
    """Two columns, of which the first only numbers the second."""
    rows = [row for row in grid.filled_rows() if len(row) >= 2]
    if len(grid.xs) != 3:
        return False
    counters = sum(
        is_marker(row[0].text)
        or (row[0].text.isdecimal() and len(row[0].text) < 4)
        or section_number(row[0].text + " A") == row[0].text.rstrip(".")
        for row in rows
    )
    return counters >= 0.7 * len(rows) and 2 * sum(is_numeric(row[1].text) for row in rows) < len(rows)


def is_formula(grid: Grid) -> bool:
    signs = sum(word.font.math or any(sign in word.text for sign in "=∑∫∂√≈") for word in grid.words)
    return signs > 0.17 * len(grid.words) and numeric_share(grid) < 0.5


def numeric_share(grid: Grid) -> float:
    values = [cell for cell in grid.cells if cell.phrases and cell.column and cell.row]
    return sum(is_numeric(cell.text) for cell in values) / len(values) if values else 0.0


def is_title_or_note(row: Row) -> bool:
    """A row of cells may start like one: "Figs", then a count."""
    text = " ".join(line.text for line in row)
    return (is_caption(text) or is_source_note(text)) and not (len(row) > 1 and is_numeric(row[-1].text))


def is_outside_text(row: Row, width: float) -> bool:
    """A line that belongs above or below a table: its caption, a note, or running text."""
    if is_title_or_note(row):
        return True
    widest = max(row, key=lambda line: line.box.width)
    return (
        widest.box.width > 0.72 * width
        and (widest.length > LONG_LINE or len(widest.words) > 6)
        and len(row) < 3
        and not is_numeric(row[-1].text)
    )


def heads_columns(row: Row, table: Box, rules: Rules) -> bool:
    """Each of its phrases has a rule of its own close under it, over some of the table's later columns."""

    def is_ruled(box: Box, em: float) -> bool:
        under = rules.within(box._replace(top=box.center_y, bottom=box.bottom + 0.9 * em)).horizontal
        return any(table.left + 2 * em < rule.start < box.center_x < rule.end < table.right + 3 * em for rule in under)

    return not is_title_or_note(row) and all(is_ruled(line.box, line.size) for line in row)
