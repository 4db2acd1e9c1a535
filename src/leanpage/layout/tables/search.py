"""What the searches for ruled tables share: questions about a part of the page, and the findings so far."""

from collections.abc import Sequence
from itertools import pairwise

from leanpage.document.content import Graphics, Word
from leanpage.document.geometry import Box
from leanpage.document.spatial import BoxIndex
from leanpage.layout.columns import are_columns
from leanpage.layout.lines import fragments_of, rows_of
from leanpage.layout.tables.boxed import Form
from leanpage.layout.tables.grid import Grid
from leanpage.layout.tables.phrases import Row, phrase_rows
from leanpage.layout.tables.plausibility import heads_columns, is_outside_text, is_title_or_note
from leanpage.layout.tables.rules import Rules
from leanpage.layout.tables.spans import read_table

SAME_END = 1.2  # the ends of one table's rules differ by less
MAX_HEADING_GAP, MAX_ROW_GAP = 1.0, 1.7
MAX_BLANK = 6.0  # between the lines of a table
CHART_TEXT = 0.12  # text covers less than this share of a chart


class TableSearch:
    def __init__(self, words: Sequence[Word], rules: Rules, graphics: Graphics, em: float) -> None:
        self.rules, self.em = rules, em
        self._words = BoxIndex(((word.box, word) for word in (words if len(rules.horizontal) > 1 else ())), band=2 * em)
        self._artwork = BoxIndex(((box, box) for box in (*graphics.drawings, *graphics.pictures)), band=2 * em)
        self.taken: set[Word] = set()  # the words of the tables and forms
        self.grids: list[Grid] = []
        self.forms: list[Form] = []
        self.charts: list[Box] = []  # meshes of rules that hold no table

    def accept(self, grid: Grid) -> None:
        self.grids.append(grid)
        self.taken.update(grid.words)

    def words_in(self, box: Box) -> list[Word]:
        return [word for word in self._words.touching(box) if box.holds_center(word.box) and word not in self.taken]

    def rows_in(self, box: Box) -> list[Row]:
        return phrase_rows(self.words_in(box))

    def read(self, box: Box) -> Grid | None:
        return read_table(self.words_in(box), self.rules, box)

    def text_share(self, box: Box) -> float:
        return sum(word.box.area for word in self.words_in(box)) / box.area if box.area else 0.0

    def has_artwork(self, box: Box) -> bool:
        """Ticks and icons may sit in cells; the curves of a chart are larger, or many."""
        inside = [art for art in self._artwork.touching(box) if art.share_inside(box.grown(self.em)) > 0.8]
        if not inside or (share := self.text_share(box)) >= CHART_TEXT:
            return False
        large = [art for art in inside if max(art.width, art.height) > 2.5 * self.em and art.area < 0.95 * box.area]
        return (len(inside) > 8 and share < 0.04) or (bool(large) and Box.around(large).area > 0.15 * box.area)

    def is_legend(self, box: Box) -> bool:
        around = [art for art in self._artwork.touching(box) if art.height > 3 * self.em and art.width > box.width]
        return any(self.text_share(art) < 0.08 for art in around) and len(self.words_in(box)) < 30

    def is_column_text(self, grid: Grid) -> bool:
        """Columns of running text also lie between rules: those of the header and the footer."""
        lines = fragments_of(grid.words, self.em)
        sides = (([a for a in lines if a.box.right < x], [b for b in lines if b.box.left > x]) for x in grid.xs[1:-1])
        return len(rows_of(lines)) >= 8 and any(are_columns(left, right, self.em) for left, right in sides)

    def cuts_lines(self, grid: Grid) -> bool:
        """Rules that end in the middle of the text beside them are something else's."""
        own = set(grid.words)
        ends = [word for row in rows_of(grid.words) for word in (row[0], row[-1])]
        beside = (self._words.touching(word.box.grown(0.5 * self.em, -0.3 * self.em)) for word in ends)
        return sum(any(other not in own for other in others) for others in beside) > 0.15 * len(ends)

    def is_table_band(self, band: Box) -> bool:
        """Whether what lies between two horizontal rules could be rows of a table."""
        if any(grid.box.clipped(band).area > self.em**2 for grid in self.grids) or self.has_artwork(band):
            return False
        if any(chart.clipped(band).area > 0.3 * band.area for chart in self.charts):
            return False
        if not (rows := self.rows_in(band)):
            return band.height < 2.2 * self.em
        edges = [band.top, *(row[0].box.center_y for row in rows), band.bottom]
        steps = [below - above for above, below in pairwise(edges)]
        if max(steps) > MAX_BLANK * self.em or any(
            self._interrupts(row, min(steps[at : at + 2]), band) for at, row in enumerate(rows)
        ):
            return False
        outside = sum(is_outside_text(row, band.width) for row in rows)
        if outside and all(len(row) == 1 for row in rows) and is_outside_text(rows[0], band.width):
            return False  # a paragraph between two tables
        if len(rows) <= 2:
            return outside < len(rows)
        only_labels = all(row[-1].box.right < band.left + 0.4 * band.width for row in rows[len(rows[0]) > 1 :])
        return only_labels or (
            outside <= 0.15 * len(rows) and sum(len(row) > 1 for row in rows) >= min(0.25 * len(rows), 4)
        )

    def _interrupts(self, row: Row, clearance: float, band: Box) -> bool:
        """A caption, a heading or a sentence that stands on its own between two tables."""
        text, line = " ".join(line.text for line in row), row[0]
        if is_title_or_note(row):
            return True
        alone = len(row) == 1 and clearance > 1.2 * self.em and line.box.left < band.left + self.em
        is_sentence = len(line.words) > 2 and text[0].isupper() and text.endswith(".")
        return alone and (is_sentence or line.size > 1.25 * self.em)

    def grown(self, grid: Grid) -> Grid:
        """Take in the lines just above and below that keep to the columns: tables often lack an outer rule."""
        box, em = grid.box, self.em
        above = self.rows_in(box._replace(top=box.top - 4 * em, bottom=box.top))[::-1]
        below = self.rows_in(box._replace(top=box.bottom, bottom=box.bottom + 80 * em))
        is_open = not self.rules.within(box.grown(em, 0)).vertical
        for rows, reach in ((above, MAX_HEADING_GAP), (below, MAX_ROW_GAP)):
            for row in rows:
                line = Box.around(phrase.box for phrase in row)
                gap = -line.overlap_y(box) / em
                heads = rows is above and is_open and gap < MAX_ROW_GAP and heads_columns(row, box, self.rules)
                if not heads and (gap > reach or not self._fits(row, grid)):
                    break
                box = Box.around([box, line])
        return grid if box == grid.box else self.read(box) or grid

    def _fits(self, row: Row, grid: Grid) -> bool:
        inset = 0.4 * self.em
        if any(line.box.left + inset < x < line.box.right - inset for line in row for x in grid.xs):
            return False
        columns = sum(any(left < line.box.center_x < right for line in row) for left, right in pairwise(grid.xs))
        return columns >= max(2, 0.5 * (len(grid.xs) - 1)) and not is_outside_text(row, grid.box.width)
