"""Finds tables between horizontal rules that have the same two ends."""

from itertools import groupby, pairwise

from leanpage.document.content import Graphics, PageContent
from leanpage.document.geometry import Box
from leanpage.layout.tables import plausibility
from leanpage.layout.tables.boxed import holds_articles
from leanpage.layout.tables.grid import Grid
from leanpage.layout.tables.rules import MAX_RULES, Rule, rules_of
from leanpage.layout.tables.search import SAME_END, TableSearch

MIN_WIDTH = 7.0
OVERHANG = 4.0


def find_stacks(search: TableSearch) -> None:
    for stack in _stacks(search.rules.horizontal, search.em):
        bands = [Box(min(a.start, b.start), a.at, max(a.end, b.end), b.at) for a, b in pairwise(stack)]
        for is_tabular, run in groupby(bands, search.is_table_band):
            if is_tabular:
                _try_bands(search, list(run))


def ruled_bands(content: PageContent, em: float) -> list[Box]:
    """Where a table may lie, as far as the rules alone can tell."""
    if not 1 < len(content.graphics.rules) <= MAX_RULES:
        return []
    stacks = _stacks(rules_of(Graphics(content.graphics.rules), (), em).horizontal, em)
    bands = (Box(a.start, a.at, a.end, b.at) for stack in stacks if len(stack) > 2 for a, b in pairwise(stack))
    return [band for band in bands if band.height < content.height / 2]


def _stacks(horizontal: list[Rule], em: float) -> list[list[Rule]]:
    """Widest first. A rule may be broken between columns."""
    whole: list[Rule] = []
    for rule in sorted(horizontal, key=lambda rule: (round(rule.at / (0.2 * em)), rule.start)):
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
    return sorted(stacks, key=lambda stack: stack[0].start - stack[0].end)


def _try_bands(search: TableSearch, bands: list[Box]) -> None:
    while bands and len(rows := search.rows_in(bands[-1])) < 3 and all(len(row) == 1 for row in rows):
        bands.pop()
    while bands and not search.rows_in(bands[0]):
        bands.pop(0)
    if bands and (grid := search.read(_widened(search, Box.around(bands)))):
        grid = search.grown(grid)
        if _is_table(search, grid, len(bands)):
            search.accept(grid)


def _widened(search: TableSearch, box: Box) -> Box:
    """Faint rules are found short. Take in what sticks out at a side, unless it goes on into another column."""
    near, far = box.grown(OVERHANG * search.em, search.em), box.grown(2 * OVERHANG * search.em, 0)
    for side in (far._replace(right=box.left), far._replace(left=box.right)):
        beyond = [word.box for word in search.words_in(side) if not word.turns]
        if all(word.share_inside(near) > 0.99 for word in beyond):
            box = Box.around([box, *beyond])
    return box


def _is_table(search: TableSearch, grid: Grid, bands: int) -> bool:
    if not plausibility.has_rows_and_columns(grid, 2 if bands > 1 else 3) or search.text_share(grid.box) < 0.03:
        return False
    is_headed = bands > 1 and sum(len(row) > 1 for row in grid.filled_rows()[: grid.header_rows]) > 0
    if plausibility.is_contents(grid) or (not is_headed and plausibility.is_formula(grid)):
        return False
    if bands < 3 and plausibility.is_list(grid):
        return False
    few_rules = bands < 3 or (len(grid.ys) > 4 * bands and plausibility.numeric_share(grid) < 0.2)
    if holds_articles(grid) or (few_rules and search.is_column_text(grid)):
        return False
    return not (search.cuts_lines(grid) or search.is_legend(grid.box))
