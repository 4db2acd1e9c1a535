"""A table's columns and rules, and its lines of print among them, before the lines are grouped into rows."""

from bisect import bisect, bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate

from leanpage.document.geometry import Box
from leanpage.layout.lines import Fragment
from leanpage.layout.patterns import is_numeric, runs_on
from leanpage.layout.tables.phrases import Row, white_borders
from leanpage.layout.tables.rules import Rule, Rules

MIN_CELL = 0.7  # rules closer than this are a double line
OVERHANG = 0.3  # a phrase may reach this far over a border and still not span it


@dataclass
class Border:
    at: float
    rules: list[Rule] = field(default_factory=list)  # none where only white space parts the cells

    def is_drawn(self, start: float, end: float) -> bool:
        rules, reaches = self._in_order
        near = rules[bisect_left(reaches, start) : bisect_left(rules, end, key=lambda rule: rule.start)]
        return sum(rule.covers(start, end) for rule in near) > 0.5 * (end - start)

    @cached_property
    def _in_order(self) -> tuple[list[Rule], list[float]]:
        """The rules by their starts, and how far they reach up to each. None is added once this has been asked."""
        rules = sorted(self.rules, key=lambda rule: rule.start)
        return rules, list(accumulate((rule.end for rule in rules), max))


@dataclass(slots=True)
class PrintLine:
    """One line of print, with the columns that each of its phrases covers."""

    phrases: list[tuple[Fragment, int, int]]  # first and last column
    box: Box
    cells: dict[int, Fragment]  # by first column
    numeric: set[int]  # columns, but for the first, that hold a figure
    is_section: bool  # a label that heads the rows under it: centred across the table, or in italics

    @staticmethod
    def of(row: Row, borders: Sequence[float], middle: float) -> "PrintLine":
        phrases = []
        for line in row:
            inset = min(OVERHANG * line.size, line.box.width / 2)
            phrases.append((line, bisect(borders, line.box.left + inset), bisect(borders, line.box.right - inset)))
        cells = {first: line for line, first, _ in reversed(phrases)}
        numeric = {first for first, line in cells.items() if first and is_numeric(line.text)}
        only, first, last = phrases[0]
        is_centred = len(row) == 1 and not numeric and abs(only.box.center_x - middle) < 0.6 * only.size
        is_section = is_centred and (last > first or only.style.bold or only.style.italic) and not runs_on(only.text)
        is_section |= len(row) == 1 and first == 0 and only.style.italic and only.text[0].isupper()
        return PrintLine(phrases, Box.around(line.box for line in row), cells, numeric, is_section)


@dataclass(slots=True)
class Skeleton:
    box: Box
    em: float
    lines: list[PrintLine]
    columns: list[Border]  # the inner ones
    rules: list[Border]  # the inner horizontal ones

    @staticmethod
    def of(printed: Sequence[Row], rules: Rules, box: Box, em: float) -> "Skeleton | None":
        """None if there is only one column."""
        middles = [phrase.box.center_x for row in printed for phrase in row]
        ruled = _ruled_borders(rules.vertical, box.left, box.right, middles, 1.5 * em, em)
        white = white_borders(printed, em, [border.at for border in ruled])
        if not (columns := sorted([*ruled, *map(Border, white)], key=lambda border: border.at)):
            return None
        lines = [PrintLine.of(row, [border.at for border in columns], box.center_x) for row in printed]
        middles = [line.box.center_y for line in lines]
        across = _ruled_borders(rules.horizontal, box.top, box.bottom, middles, (1.0 if ruled else 1000) * em, em)
        return Skeleton(box, em, lines, columns, across)

    @property
    def is_grid(self) -> bool:
        return any(border.rules for border in self.columns)

    @property
    def xs(self) -> list[float]:
        return [self.box.left, *(border.at for border in self.columns), self.box.right]

    def bands(self) -> list[int]:
        """For each line, the number of rules above it."""
        places = [border.at for border in self.rules]
        return list(accumulate((bisect(places, line.box.center_y) for line in self.lines), max))


def _ruled_borders(
    rules: Sequence[Rule], start: float, end: float, texts: list[float], min_empty: float, em: float
) -> list[Border]:
    """The inner borders. Rules with no text between them are one border, unless there is room for an empty cell."""
    texts = sorted(texts)

    def one_border(before: float, at: float) -> bool:
        empty = bisect(texts, before) == bisect(texts, at)
        return at - before < (min_empty if empty else 0.5 * MIN_CELL * em)

    borders = [Border(start)]
    for rule in rules:
        if not one_border(borders[-1].rules[-1].at if borders[-1].rules else start, rule.at):
            borders.append(Border(rule.at))
        borders[-1].rules.append(rule)
    if len(borders) > 1 and one_border(borders[-1].rules[-1].at, end):
        borders.pop()
    return borders[1:]
