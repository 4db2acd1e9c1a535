"""Finds tables by their rules: first closed grids, then stacks of level rules."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from leanpage.document.content import Graphics, Word
from leanpage.document.geometry import Box
from leanpage.document.spatial import BoxIndex, touching_groups
from leanpage.layout.columns import are_columns
from leanpage.layout.lines import fragments_of, rows_of
from leanpage.layout.patterns import is_caption, is_source_note
from leanpage.layout.tables import plausibility
from leanpage.layout.tables.boxed import Form, holds_articles, is_irregular, read_form, regular_parts
from leanpage.layout.tables.grid import Grid, read_grid
from leanpage.layout.tables.phrases import Row, phrase_rows
from leanpage.layout.tables.rules import Rule, Rules

JOINT = 0.4  # rules this near each other meet
SAME_END = 1.2  # the ends of stacked rules differ by less
OVERHANG = 4.0
MIN_WIDTH = 7.0
MAX_ROW_GAP = 1.7
MAX_RULES = 6000  # more are a drawing


class RuledTables:
    """Takes the words of each table that it finds out of the page's."""

    def __init__(self, words: Sequence[Word], rules: Rules, graphics: Graphics, em: float) -> None:
        self._rules, self._em = rules, em
        self._words = BoxIndex(((word.box, word) for word in (words if len(rules.level) > 1 else ())), band=2 * em)
        self._artwork = BoxIndex(((box, box) for box in (*graphics.drawings, *graphics.pictures)), band=2 * em)
        self.taken: set[Word] = set()
        self.grids: list[Grid] = []
        self.forms: list[Form] = []
        self.charts: list[Box] = []  # meshes of rules that hold no table
        if len(rules.level) + len(rules.plumb) <= MAX_RULES:
            self._find_grids()
            self._find_stacks()

    def _find_grids(self) -> None:
        boxes = self._rules.boxes()
        groups = touching_groups(boxes, JOINT * self._em, 2 * self._em)
        meshes = [[boxes[number] for number in group] for group in groups if len(group) > 2]
        for mesh in sorted(meshes, key=lambda mesh: Box.around(mesh).area):
            box = Box.around(mesh)
            inner = box.grown(-self._em, -0.5 * self._em)
            plumb = [rule for rule in mesh if rule.height and inner.left < rule.left < inner.right]
            level = [rule for rule in mesh if rule.width and inner.top < rule.top < inner.bottom]
            if not plumb or any(grid.box.share_inside(box) > 0.9 for grid in self.grids):
                continue
            grid = self._read(self._without_title_and_notes(box, plumb, level))
            if grid and holds_articles(grid):
                continue
            if grid and is_irregular(grid, self._rules) and not self._has_artwork(box):
                self._split_form(box)
            elif grid and self._is_table(grid, len(level)):
                self._accept(grid)
            elif len(plumb) + len(level) >= 6 and self._text_share(box) < 0.12:
                self.charts.append(box)

    def _split_form(self, box: Box) -> None:
        rules, top = self._rules.within(box.grown(self._em)), box.top
        grids = filter(None, map(self._read, regular_parts(box, rules, self._em)))
        tables = [
            grid
            for grid in grids
            if not is_irregular(grid, rules)
            and plausibility.has_rows_and_columns(grid)
            and plausibility.numeric_share(grid) > 0.3
        ]
        self.grids += tables
        self.taken.update(word for grid in tables for word in grid.words)
        for end, resume in [*((grid.box.top, grid.box.bottom) for grid in tables), (box.bottom, box.bottom)]:
            if words := [word for word in self._inside(box._replace(top=top, bottom=end)) if not word.turns]:
                self.forms.append(read_form(words, rules, self._em))
                self.taken.update(words)
            top = resume

    def _without_title_and_notes(self, box: Box, plumb: list[Box], level: list[Box]) -> Box:
        """A frame may hold a caption above the columns and notes below them."""
        em, columns = self._em, Box.around(plumb)
        cuts = [rule.top for rule in level if rule.width > 0.8 * box.width]
        for y in sorted(y for y in cuts if y < columns.top + 0.5 * em):
            if self._is_outside(box._replace(bottom=y)):
                box = box._replace(top=y)
        for y in sorted((y for y in cuts if y > columns.bottom - 0.5 * em), reverse=True):
            if self._is_outside(box._replace(top=y)):
                box = box._replace(bottom=y)
        return box

    def _is_outside(self, band: Box) -> bool:
        return any(plausibility.is_outside_text(row, band.width) for row in self._rows(band))

    def _is_table(self, grid: Grid, level_rules: int) -> bool:
        if not plausibility.has_rows_and_columns(grid) or self._has_artwork(grid.box):
            return False
        filled = sum(cell.rows * cell.columns for cell in grid.cells if cell.phrases)
        headed = len(grid.filled_rows()[0]) >= max(2, len(grid.xs) - 2)
        share = filled / ((len(grid.xs) - 1) * (len(grid.ys) - 1))
        if not headed and (share < 0.35 or self._text_share(grid.box) < 0.045):
            return False
        if self._is_legend(grid.box):
            return False
        return not plausibility.is_contents(grid) and (
            level_rules > 1 or (level_rules and grid.box.height < 30 * self._em) or not self._is_column_text(grid)
        )

    def _find_stacks(self) -> None:
        for stack in self._stacks():
            run: list[Box] = []
            for above, below in pairwise(stack):
                band = Box(min(above.start, below.start), above.at, max(above.end, below.end), below.at)
                if self._is_table_band(band):
                    run.append(band)
                else:
                    self._try_run(run)
                    run = []
            self._try_run(run)

    def _stacks(self) -> Iterator[list[Rule]]:
        """Level rules with the same two ends, widest first. A rule may be broken between columns."""
        em = self._em
        whole: list[Rule] = []
        for rule in sorted(self._rules.level, key=lambda rule: (round(rule.at / (0.2 * em)), rule.start)):
            if whole and abs(rule.at - whole[-1].at) < 0.2 * em and 0 <= rule.start - whole[-1].end < 0.7 * em:
                whole[-1] = whole[-1]._replace(end=rule.end)
            else:
                whole.append(rule)
        stacks: list[list[Rule]] = []
        for rule in (rule for rule in whole if rule.end - rule.start > MIN_WIDTH * em):
            alike = (s for s in stacks if max(abs(s[-1].start - rule.start), abs(s[-1].end - rule.end)) < SAME_END * em)
            if (stack := next(alike, None)) is None:
                stacks.append(stack := [])
            stack.append(rule)
        yield from sorted(stacks, key=lambda stack: stack[0].start - stack[0].end)

    def _is_table_band(self, band: Box) -> bool:
        if any(grid.box.clipped(band).area > self._em**2 for grid in self.grids) or self._has_artwork(band):
            return False
        if any(chart.clipped(band).area > 0.3 * band.area for chart in self.charts):
            return False
        rows = self._rows(band)
        if not rows:
            return band.height < 2.2 * self._em
        texts = [" ".join(line.text for line in row) for row in rows]
        if any(is_caption(text) or is_source_note(text) for text in texts):
            return False
        edges = [band.top, *(row[0].box.center_y for row in rows), band.bottom]
        if max(below - above for above, below in pairwise(edges)) > 6 * self._em:
            return False
        outside = [plausibility.is_outside_text(row, band.width) for row in rows]
        if len(rows) <= 2:
            return not all(outside)
        if all(row[-1].box.right < band.left + 0.4 * band.width for row in rows):  # labels, with the rest left blank
            return True
        return sum(outside) <= 0.15 * len(rows) and sum(len(row) > 1 for row in rows) >= min(0.25 * len(rows), 4)

    def _try_run(self, bands: list[Box]) -> None:
        while bands and not any(len(row) > 1 for row in self._rows(bands[-1])) and len(self._rows(bands[-1])) < 3:
            bands = bands[:-1]
        while bands and not self._rows(bands[0]):
            bands = bands[1:]
        if not bands or not (grid := self._read(self._widened(Box.around(bands)))):
            return
        grid = self._grown(grid)
        if not plausibility.has_rows_and_columns(grid, 2 if len(bands) > 1 else 3) or plausibility.is_contents(grid):
            return
        if plausibility.is_formula(grid) or (
            len(bands) < 3 and (plausibility.is_list(grid) or self._is_column_text(grid))
        ):
            return
        if holds_articles(grid) or (
            len(grid.ys) > 4 * len(bands) and plausibility.numeric_share(grid) < 0.2 and self._is_column_text(grid)
        ):
            return
        if self._text_share(grid.box) > 0.03 and not self._cuts_lines(grid) and not self._is_legend(grid.box):
            self._accept(grid)

    def _widened(self, box: Box) -> Box:
        """Faint rules are found short. Take in what sticks out at a side, unless it goes on into another column."""
        near, far = OVERHANG * self._em, 2 * OVERHANG * self._em
        for side in (
            box._replace(left=box.left - far, right=box.left),
            box._replace(left=box.right, right=box.right + far),
        ):
            beyond = [word.box for word in self._inside(side) if not word.turns]
            if beyond and all(word.share_inside(box.grown(near, self._em)) > 0.99 for word in beyond):
                box = Box.around([box, *beyond])
        return box

    def _grown(self, grid: Grid) -> Grid:
        """Take in the lines just above and below that keep to the columns: tables often lack an outer rule."""
        box, em = grid.box, self._em
        for upwards in (True, False):
            edge = box.top if upwards else box.bottom
            reach = 4 * em if upwards else 80 * em
            rows = self._rows(
                box._replace(top=edge - reach, bottom=edge) if upwards else box._replace(top=edge, bottom=edge + reach)
            )
            for row in reversed(rows) if upwards else rows:
                line = Box.around(phrase.box for phrase in row)
                if -line.overlap_y(box) > (1.0 if upwards else MAX_ROW_GAP) * em or not self._fits(row, grid):
                    break
                box = Box.around([box, line])
        return grid if box == grid.box else self._read(box) or grid

    def _fits(self, row: Row, grid: Grid) -> bool:
        inset = 0.4 * self._em
        crosses = any(line.box.left + inset < x < line.box.right - inset for line in row for x in grid.xs)
        columns = sum(any(left < line.box.center_x < right for line in row) for left, right in pairwise(grid.xs))
        return (
            not crosses
            and columns >= max(2, 0.5 * (len(grid.xs) - 1))
            and not plausibility.is_outside_text(row, grid.box.width)
        )

    def _accept(self, grid: Grid) -> None:
        grid = self._grown(grid)
        self.grids.append(grid)
        self.taken.update(grid.words)

    def _is_column_text(self, grid: Grid) -> bool:
        """Columns of running text also lie between rules: those of the header and the footer."""
        fragments = fragments_of(grid.words, self._em)
        if len(rows_of(fragments)) < 8:
            return False
        return any(
            are_columns([f for f in fragments if f.box.right < x], [f for f in fragments if f.box.left > x], self._em)
            for x in grid.xs[1:-1]
        )

    def _cuts_lines(self, grid: Grid) -> bool:
        """Rules that end in the middle of the text beside them are something else's."""
        own, em = set(grid.words), self._em
        ends = [word for row in rows_of(grid.words) for word in (row[0], row[-1])]
        beside = (self._words.touching(word.box.grown(0.5 * em, -0.3 * em)) for word in ends)
        return sum(any(other not in own for other in others) for others in beside) > 0.15 * len(ends)

    def _is_legend(self, box: Box) -> bool:
        around = [art for art in self._artwork.touching(box) if art.height > 3 * self._em and art.width > box.width]
        return any(self._text_share(art) < 0.08 for art in around) and len(self._inside(box)) < 30

    def _has_artwork(self, box: Box) -> bool:
        """Ticks and icons may sit in cells; the curves of a chart are larger, or many."""
        inside = [art for art in self._artwork.touching(box) if art.share_inside(box.grown(self._em)) > 0.8]
        large = [art for art in inside if max(art.width, art.height) > 2.5 * self._em and art.area < 0.95 * box.area]
        share = self._text_share(box) if inside else 1.0
        return (len(inside) > 8 and share < 0.04) or (
            bool(large) and share < 0.12 and Box.around(large).area > 0.15 * box.area
        )

    def _inside(self, box: Box) -> list[Word]:
        return [word for word in self._words.touching(box) if box.holds_center(word.box) and word not in self.taken]

    def _text_share(self, box: Box) -> float:
        return sum(word.box.area for word in self._inside(box)) / box.area if box.area else 0.0

    def _rows(self, box: Box) -> list[Row]:
        return phrase_rows(self._inside(box), ())

    def _read(self, box: Box) -> Grid | None:
        return read_grid(self._inside(box), self._rules, box)
