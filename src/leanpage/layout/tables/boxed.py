"""Meshes of rules that are no table: the boxes of a form, which are read one after another."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from leanpage.document.content import Word
from leanpage.document.geometry import Box
from leanpage.layout.lines import Fragment, fragments_of, rows_of
from leanpage.layout.tables.grid import Grid
from leanpage.layout.tables.rules import Rule, Rules

MIN_FORM_COLUMNS = 6
MAX_CELL_LINES = 30


@dataclass(slots=True, eq=False)
class Form:
    box: Box
    boxes: list[list[Fragment]]  # the lines in each box, in reading order


def is_irregular(grid: Grid, rules: Rules) -> bool:
    """In a table most cells keep to one column. A form's boxes end wherever they please."""
    box = grid.box
    inner = [rule for rule in rules.within(box).vertical if grid.xs[0] < rule.at < grid.xs[-1] and rule.at in grid.xs]
    heights = {
        x: sum(rule.covers(box.top, box.bottom) for rule in inner if rule.at == x) for x in {rule.at for rule in inner}
    }
    short = [rule for rule in inner if heights[rule.at] < 0.4 * box.height]
    if len({rule.at for rule in short if rule.start > box.top + 0.2 * box.height}) >= max(4, 0.5 * len(heights)):
        return True
    filled = [cell for cell in grid.cells if cell.phrases]
    spanning = sum(len(cell.text) for cell in filled if cell.columns > 1)
    shapes = {(cell.column, cell.columns) for cell in filled if cell.columns > 1}
    return (
        len(grid.xs) > MIN_FORM_COLUMNS and len(shapes) >= 5 and 2 * spanning > sum(len(cell.text) for cell in filled)
    )


def holds_articles(grid: Grid) -> bool:
    """The rules between a newspaper's columns, or a frame around a page."""
    long = [cell for cell in grid.cells if len(cell.phrases) > MAX_CELL_LINES]
    return 3 * sum(len(phrase.words) for cell in long for phrase in cell.phrases) > len(grid.words)


def regular_parts(box: Box, rules: Rules, em: float) -> list[Box]:
    """Stretches of a mesh in which the same vertical rules run on, such as an invoice's items inside its frame."""
    cuts = sorted(
        {box.top, box.bottom, *(rule.at for rule in rules.horizontal if rule.end - rule.start > 0.9 * box.width)}
    )

    def columns(band: tuple[float, float]) -> tuple[int, ...]:
        inner = (rule for rule in rules.vertical if box.left + em < rule.at < box.right - em)
        return tuple(round(rule.at / em) for rule in inner if rule.covers(*band) > 0.8 * (band[1] - band[0]))

    runs = [(key, list(run)) for key, run in groupby(pairwise(cuts), columns)]
    return [box._replace(top=run[0][0], bottom=run[-1][1]) for key, run in runs if len(key) >= 2 and len(run) >= 2]


def read_form(words: Sequence[Word], rules: Rules, em: float) -> Form:
    horizontal = [rule for rule in rules.horizontal if rule.end - rule.start > 3 * em]
    vertical = [rule for rule in rules.vertical if rule.end - rule.start > 1.5 * em]
    by_corner: defaultdict[tuple[float, float], list[Fragment]] = defaultdict(list)
    for line in fragments_of(words, em, vertical):
        x, y = line.box.center_x, line.box.center_y
        left = _last_before(vertical, x, y)
        # The line that a value is written on does not close a box: only one that starts at its side does.
        closing = [rule for rule in horizontal if rule.start < max(left, line.box.left - 6 * em) + em or left < 0]
        by_corner[round(_last_before(closing, y, x) / em), left].append(line)
    boxes: list[list[Fragment]] = []
    last_top = None
    for (top, _), lines in sorted(by_corner.items()):
        # A number written one digit to a box stays together.
        if top == last_top and all(len(word.text) == 1 for line in (*lines, *boxes[-1]) for word in line.words):
            boxes[-1] += lines
        else:
            boxes.append(lines)
        last_top = top
    return Form(
        Box.around(word.box for word in words), [[Fragment.joining(row) for row in rows_of(box)] for box in boxes]
    )


def _last_before(rules: Sequence[Rule], place: float, along: float) -> float:
    earlier = rules[: bisect(rules, place, key=lambda rule: rule.at)]
    return next((rule.at for rule in reversed(earlier) if rule.start <= along <= rule.end), -1.0)
