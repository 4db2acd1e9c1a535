"""Finds tables, and forms, where horizontal and vertical rules meet."""

from leanpage.document.geometry import Box
from leanpage.document.spatial import touching_groups
from leanpage.layout.tables import plausibility
from leanpage.layout.tables.boxed import holds_articles, is_irregular, read_form, regular_parts
from leanpage.layout.tables.grid import Grid
from leanpage.layout.tables.search import CHART_TEXT, SAME_END, TableSearch

JOINT = 0.4  # rules this near each other meet
MAX_OUTER_BAND = 5.0


def find_meshes(search: TableSearch) -> None:
    """Smaller meshes come first, so that a frame around a table does not take its words."""
    boxes, em = search.rules.boxes(), search.em
    groups = touching_groups(boxes, JOINT * em, 2 * em)
    meshes = [[boxes[number] for number in group] for group in groups if len(group) > 2]
    for mesh in sorted(meshes, key=lambda mesh: Box.around(mesh).area):
        box = Box.around(mesh)
        inner = box.grown(-em, -0.5 * em)
        vertical = [rule for rule in mesh if rule.height and inner.left < rule.left < inner.right]
        horizontal = [rule for rule in mesh if rule.width and inner.top < rule.top < inner.bottom]
        if not vertical or any(
            grid.box.clipped(box).area > 0.9 * min(grid.box.area, box.area) for grid in search.grids
        ):
            continue
        is_framed = any(rule.height and rule.left < inner.left for rule in mesh)
        grid = search.read(
            _without_notes(search, box, vertical, horizontal) if is_framed else _to_outer_rules(search, box)
        )
        if grid and holds_articles(grid):
            continue
        if grid and is_irregular(grid, search.rules) and not search.has_artwork(box):
            _split_form(search, box)
        elif grid and _is_table(search, grid, len(horizontal)):
            search.accept(search.grown(grid))
        elif grid and len(grid.ys) == 2 and len(grid.xs) > 3 and _is_table(search, headed := search.grown(grid), 1):
            search.accept(headed)  # one ruled row, under headings that have no rules
        elif len(vertical) + len(horizontal) >= 6 and search.text_share(box) < CHART_TEXT:
            search.charts.append(box)


def _without_notes(search: TableSearch, box: Box, vertical: list[Box], horizontal: list[Box]) -> Box:
    """A frame may hold a caption above the columns and notes below them."""

    def is_outside(band: Box) -> bool:
        return any(plausibility.is_outside_text(row, band.width) for row in search.rows_in(band))

    columns = Box.around(vertical).grown(0, -0.5 * search.em)
    cuts = sorted(rule.top for rule in horizontal if rule.width > 0.8 * box.width)
    for y in cuts:
        if y < columns.top and is_outside(box._replace(bottom=y)):
            box = box._replace(top=y)
    for y in reversed(cuts):
        if y > columns.bottom and is_outside(box._replace(top=y)):
            box = box._replace(bottom=y)
    return box


def _to_outer_rules(search: TableSearch, box: Box) -> Box:
    """In a table that is open at the sides, the vertical rules often stop short of the heading and the last rule."""
    reach = SAME_END * search.em
    alike = [
        rule.at
        for rule in search.rules.horizontal
        if max(abs(rule.start - box.left), abs(rule.end - box.right)) < reach
    ]
    above = [y for y in reversed(alike) if y < box.top]
    below = [y for y in alike if y > box.bottom]
    for places in (above, below):
        for y in places:
            band = box._replace(top=y, bottom=box.top) if y < box.top else box._replace(top=box.bottom, bottom=y)
            is_crossed = bool(search.rules.within(band.grown(-search.em, -0.5 * search.em)).vertical)
            if (band.height > MAX_OUTER_BAND * search.em and not is_crossed) or not search.is_table_band(band):
                break
            if not search.words_in(band) and band.height > search.em:
                break
            box = Box.around([box, band])
    return box


def _is_table(search: TableSearch, grid: Grid, horizontal_rules: int) -> bool:
    if not plausibility.has_rows_and_columns(grid) or plausibility.is_contents(grid):
        return False
    if search.has_artwork(grid.box) or search.is_legend(grid.box):
        return False
    filled = sum(cell.rows * cell.columns for cell in grid.cells if cell.phrases)
    is_sparse = filled < 0.35 * (len(grid.xs) - 1) * (len(grid.ys) - 1) or search.text_share(grid.box) < 0.045
    if is_sparse and len(grid.filled_rows()[0]) < max(2, len(grid.xs) - 2):
        return False
    has_rows = horizontal_rules > 1 or (horizontal_rules == 1 and grid.box.height < 30 * search.em)
    return has_rows or not search.is_column_text(grid)


def _split_form(search: TableSearch, box: Box) -> None:
    rules, top = search.rules.within(box.grown(search.em)), box.top
    tables = [
        grid
        for grid in filter(None, map(search.read, regular_parts(box, rules, search.em)))
        if plausibility.has_rows_and_columns(grid)
        and plausibility.numeric_share(grid) > 0.3
        and not is_irregular(grid, rules)
    ]
    for grid in tables:
        search.accept(grid)
    for end, resume in [*((grid.box.top, grid.box.bottom) for grid in tables), (box.bottom, box.bottom)]:
        if words := [word for word in search.words_in(box._replace(top=top, bottom=end)) if not word.turns]:
            search.forms.append(read_form(words, rules, search.em))
            search.taken.update(words)
        top = resume
