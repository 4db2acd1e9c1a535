"""Reads the rows, columns and spanning cells of a region that is taken to be a table."""

from bisect import bisect, bisect_left
from dataclasses import dataclass, field
from itertools import pairwise

from leanpage.document.content import Word
from leanpage.document.geometry import Box
from leanpage.document.text import starts_caseless
from leanpage.layout.lines import Fragment, usual_size
from leanpage.layout.patterns import is_numeric, runs_on
from leanpage.layout.tables.gaps import cell_rows
from leanpage.layout.tables.phrases import word_rows
from leanpage.layout.tables.rows import rows_of_table
from leanpage.layout.tables.rules import Rules
from leanpage.layout.tables.skeleton import Border, PrintLine, Skeleton

MAX_CELLS = 100_000


@dataclass(slots=True, eq=False)
class GridCell:
    row: int
    column: int
    rows: int = 1
    columns: int = 1
    phrases: list[Fragment] = field(default_factory=list)

    @property
    def text(self) -> str:
        return " ".join(phrase.text for phrase in self.phrases)


@dataclass(slots=True)
class Grid:
    xs: list[float]  # the edges of the columns, outer ones too
    ys: list[float]
    cells: list[GridCell]
    header_rows: int
    words: list[Word]
    unsure_lines: int = 0  # that might as well start a row as not

    @property
    def box(self) -> Box:
        return Box(self.xs[0], self.ys[0], self.xs[-1], self.ys[-1])

    def box_of(self, cell: GridCell) -> Box:
        return Box(
            self.xs[cell.column], self.ys[cell.row], self.xs[cell.column + cell.columns], self.ys[cell.row + cell.rows]
        )

    def filled_rows(self) -> list[list[GridCell]]:
        """The cells with text that start in each row."""
        rows: list[list[GridCell]] = [[] for _ in self.ys[1:]]
        for cell in self.cells:
            if cell.phrases:
                rows[cell.row].append(cell)
        return rows


def read_grid(words: list[Word], rules: Rules, box: Box) -> Grid | None:
    if not words:
        return None
    em = usual_size(words)
    box = Box.around([box, *(word.box for word in words)])
    rules = rules.within(box.grown(0.3 * em))
    printed = cell_rows(word_rows(words), rules.vertical, em)
    if not printed or not (table := Skeleton.of(printed, rules, box, em)):
        return None
    if len(table.lines) * len(xs := table.xs) > MAX_CELLS or len(table.rules) * len(xs) > MAX_CELLS:
        return None
    rows = rows_of_table(table)
    ys = [box.top, *(border.at for border in rows.borders), box.bottom]
    by_row = [_cells_of_row(number, row, table.columns, ys) for number, row in enumerate(rows.lines)]
    for number, under in enumerate(rows.borders[: max(rows.in_header - 1, 0)]):
        if not under.rules:
            _share_out_evenly(by_row[number], by_row[number + 1], xs)
        _widen_group_headings(by_row[number], by_row[number + 1], under, xs, em)
    cells = _joined_downwards(by_row, rows.borders, xs, rows.in_header, table.is_grid)
    # A row into which every cell only reaches down is none.
    tops = sorted({cell.row for cell in cells})
    for cell in cells if len(tops) < len(by_row) else ():
        first = bisect_left(tops, cell.row)
        cell.row, cell.rows = first, bisect_left(tops, cell.row + cell.rows) - first
    header = max(bisect_left(tops, rows.in_header), 1)
    return Grid(xs, [*(ys[top] for top in tops), ys[-1]], cells, header, words, rows.unsure)


def _cells_of_row(number: int, lines: list[PrintLine], columns: list[Border], ys: list[float]) -> list[GridCell]:
    top, bottom = ys[number], ys[number + 1]
    entries = [entry for line in lines for entry in line.phrases]
    if number and len(lines) == 1 and lines[0].is_section and not any(one.is_drawn(top, bottom) for one in columns):
        return [GridCell(number, 0, 1, len(columns) + 1, [entries[0][0]])]
    drawn = [border.is_drawn(top, bottom) for border in columns]
    joined = [False] * len(columns)
    for _, first, last in entries:
        for border in range(first, last):
            joined[border] = not drawn[border]
    # Where a rule that the table mostly draws is left out, the cells are one, if they hold one text.
    mostly_ruled = 2 * sum(bool(border.rules) for border in columns) > len(columns)
    missing = [mostly_ruled and not drawn[at] and border.is_drawn(ys[0], ys[-1]) for at, border in enumerate(columns)]
    for first, last in _runs([gone or crossed for gone, crossed in zip(missing, joined, strict=True)]):
        if max((sum(first <= column <= last for column in line.cells) for line in lines), default=0) == 1:
            joined[first:last] = [True] * (last - first)
    cells = [GridCell(number, first, 1, last - first + 1) for first, last in _runs(joined)]
    starts, places = [cell.column for cell in cells], [border.at for border in columns]
    for phrase, _, _ in entries:
        cells[bisect(starts, bisect(places, phrase.box.center_x)) - 1].phrases.append(phrase)
    return cells


def _runs(joined: list[bool]) -> list[tuple[int, int]]:
    """The first and last column of each group, given which inner borders are open."""
    ends = [at for at, is_open in enumerate([*joined, False]) if not is_open]
    return [(before + 1, last) for before, last in pairwise([-1, *ends])]


def _share_out_evenly(cells: list[GridCell], below: list[GridCell], xs: list[float]) -> None:
    """Where the same few headings come again and again, each heading above them has one round."""
    texts = [cell.text for cell in below]
    for stub in (1, 2, 0) if len(below) == len(xs) - 1 else ():
        headings = [cell for cell in cells if cell.phrases and cell.column >= stub]
        width, rest = divmod(len(texts) - stub, len(headings) or 1)
        if (
            rest
            or min(width, len(headings)) < 2
            or not all(texts[stub:])
            or texts[stub:-width] != texts[stub + width :]
        ):
            continue
        starts = range(stub, len(texts), width)
        kept = [cell for cell in cells if cell.column < stub]
        pairs = list(zip(headings, starts, strict=True))
        if sum(cell.columns for cell in kept) == stub and all(at <= cell.column < at + width for cell, at in pairs):
            cells[:] = [*kept, *(GridCell(cell.row, at, 1, width, cell.phrases) for cell, at in pairs)]
            return


def _widen_group_headings(
    cells: list[GridCell], below: list[GridCell], under: Border, xs: list[float], em: float
) -> None:
    """A heading covers the columns of the short rule under it, or else those on which it is centred."""
    for cell in [cell for cell in cells if cell.phrases and (cell.column or cell.columns > 1)]:
        at = first = last = cells.index(cell)
        while first > 0 and not cells[first - 1].phrases and cells[first - 1].column:
            first -= 1
        while last + 1 < len(cells) and not cells[last + 1].phrases:
            last += 1
        text = Box.around(phrase.box for phrase in cell.phrases)
        rule = next((rule for rule in under.rules if rule.start < text.center_x < rule.end), None)

        def extent(start: int, end: int) -> tuple[float, float]:
            low, high = cells[start].column, cells[end].column + cells[end].columns
            boxes = [phrase.box for other in below if low <= other.column < high for phrase in other.phrases]
            return (min(box.left for box in boxes), max(box.right for box in boxes)) if boxes else (xs[low], xs[high])

        choices = [(start, end) for start in range(first, at + 1) for end in range(at, last + 1)]
        sharing = [
            other for other in cells if rule and other.phrases and rule.start < other.phrases[0].box.center_x < rule.end
        ]
        extents = {choice: extent(*choice) for choice in choices}
        if rule and len(sharing) == 1 and rule.start > xs[0] + em:
            fitting = [
                choice for choice, (left, right) in extents.items() if rule.start - em < left and right < rule.end + em
            ]
        elif rule or not under.rules:
            fitting = [
                choice
                for choice, (left, right) in extents.items()
                if abs((left + right) / 2 - text.center_x) < 1.2 * em
            ]
        else:
            fitting = []
        start, end = max(fitting, key=lambda choice: choice[1] - choice[0], default=(at, at))
        cell.column, cell.columns = cells[start].column, cells[end].column + cells[end].columns - cells[start].column
        cells[start : end + 1] = [cell]


def _joined_downwards(
    by_row: list[list[GridCell]], borders: list[Border], xs: list[float], header: int, is_grid: bool
) -> list[GridCell]:
    cells = list(by_row[0])
    open_cells = {(cell.column, cell.columns): cell for cell in cells}
    for number, (border, row) in enumerate(zip(borders, by_row[1:], strict=True), 1):
        above, open_cells = open_cells, {}
        for cell in row:
            place, upper = (cell.column, cell.columns), above.get((cell.column, cell.columns))
            left_out = (number < header or (is_grid and bool(border.rules))) and not border.is_drawn(
                xs[cell.column], xs[sum(place)]
            )
            if upper and left_out and (number < header or _is_same_cell(upper, cell)):
                upper.rows += 1
                upper.phrases += cell.phrases
                open_cells[place] = upper
            else:
                cells.append(cell)
                open_cells[place] = cell
    return cells


def _is_same_cell(upper: GridCell, lower: GridCell) -> bool:
    if not upper.phrases or not lower.phrases:
        return True
    above, below = upper.phrases[-1], lower.phrases[0]
    if is_numeric(above.text) and is_numeric(below.text):
        return False
    gap = (below.box.top - above.box.bottom) / below.size
    return runs_on(below.text) or gap < (
        0.65 if starts_caseless(below.text) else 0.4
    )  # those scripts take more leading
