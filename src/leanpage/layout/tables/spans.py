"""Labels in a table's first column that are centred beside several rows."""

from dataclasses import replace

from leanpage.document.content import Word
from leanpage.document.geometry import Box
from leanpage.layout.lines import Fragment, runs_of, usual_size
from leanpage.layout.patterns import is_numeric, runs_on
from leanpage.layout.tables.grid import Grid, GridCell, read_grid
from leanpage.layout.tables.phrases import phrase_rows
from leanpage.layout.tables.rules import Rule, Rules

MAX_LABELLED = 0.7  # of the lines of print
OFF_CENTRE = 0.6
SHORT_CELL = 25  # characters

Label = list[Fragment]


def read_table(words: list[Word], rules: Rules, box: Box) -> Grid | None:
    """Such labels upset the rows of print, so the rest of the table is read again without them."""
    grid = read_grid(words, rules, box)
    if (
        not grid
        or len(grid.xs) < 4
        or any(cell.phrases and cell.column == 0 and cell.columns > 1 for cell in grid.cells)
    ):
        return grid
    x, em = grid.xs[1], usual_size(words)
    left, right = ([word for word in words if (word.box.center_x < x) == side] for side in (True, False))
    lines = [Fragment.joining(row) for row in phrase_rows(left)]
    if not 0 < len(lines) <= MAX_LABELLED * len(phrase_rows(right)):
        return grid
    rest = read_table(right, rules, grid.box._replace(left=x))
    if not rest or len(rest.xs) != len(grid.xs) - 1:
        return grid
    crossing = rules.within(grid.box._replace(right=x).grown(-0.5 * em, 0)).horizontal
    return _with_labels(rest, lines, crossing, grid, em) or grid


def _with_labels(rest: Grid, lines: list[Fragment], crossing: list[Rule], whole: Grid, em: float) -> Grid | None:
    filled = rest.filled_rows()
    if not all(filled[rest.header_rows :]):
        return None
    rows = {
        at: Box.around(phrase.box for cell in [c for c in row if c.rows == 1] or row for phrase in cell.phrases)
        for at, row in enumerate(filled)
        if at >= rest.header_rows
    }
    top = rest.ys[rest.header_rows]
    cells = [GridCell(0, 0, rest.header_rows, 1, [line for line in lines if line.box.center_y < top])]

    def is_ruled(above: float, below: float) -> bool:
        return any(above < rule.at < below for rule in crossing)

    for band in runs_of(list(rows), lambda a, b: is_ruled(rows[a].center_y, rows[b].center_y)):
        inside = [line for line in lines if rest.ys[band[0]] <= line.box.center_y < rest.ys[band[-1] + 1]]
        labels = runs_of(inside, lambda a, b: b.box.top - a.box.bottom > 0.5 * em)
        labels = [[line] for line in inside] if len(inside) == len(band) else labels
        if (placed := _placed(labels, band, rows, em)) is None:
            return None
        cells += placed
    spanned = [filled[at] for cell in cells[1:] if cell.rows > 1 for at in range(cell.row, cell.row + cell.rows)]
    starts = {runs_on(row[0].text) for row in spanned if not any(is_numeric(cell.text) for cell in row)}
    if len(starts) > 1:  # some of those rows only finish the one above
        return None
    if not spanned or not all(map(_is_record, spanned)) or sum(len(cell.phrases) for cell in cells) != len(lines):
        return None
    cells += (replace(cell, column=cell.column + 1) for cell in rest.cells)
    return Grid([whole.xs[0], *rest.xs], rest.ys, cells, rest.header_rows, whole.words, rest.unsure_lines)


def _placed(labels: list[Label], band: list[int], rows: dict[int, Box], em: float) -> list[GridCell] | None:
    """The labels must share out the rows between two rules, each with as many above it as below."""
    cells, start = [], band[0]
    for label in labels:
        if start > band[-1]:
            return None
        middle = Box.around(line.box for line in label).center_y
        offsets = {end: abs((rows[start].top + rows[end].bottom) / 2 - middle) for end in range(start, band[-1] + 1)}
        end = min(offsets, key=offsets.__getitem__)
        if len(labels) == 1 and offsets[band[-1]] < 0.2 * (rows[band[-1]].bottom - rows[start].top):
            end = band[-1]
        elif offsets[end] > OFF_CENTRE * em:
            return None
        cells.append(GridCell(start, 0, end - start + 1, 1, label))
        start = end + 1
    if start <= band[-1] and any(cell.rows > 1 for cell in cells):
        return None
    return [*cells, *(GridCell(at, 0) for at in range(start, band[-1] + 1))]


def _is_record(row: list[GridCell]) -> bool:
    """And no mere line of cells whose text wraps."""
    is_short = len(row) > 1 and all(len(cell.text) < SHORT_CELL for cell in row)
    return is_short or (len(row) > 1 and any(is_numeric(cell.text) for cell in row))
