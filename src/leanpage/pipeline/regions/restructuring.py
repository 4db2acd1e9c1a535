"""A model's grid, filled with the page's own words: it gives the structure, and never a character. Pure."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from leanpage.document.content import Word
from leanpage.document.geometry import Box
from leanpage.document.model import Cell, Table
from leanpage.document.text import folded, similarity
from leanpage.layout.assembly import Assembler
from leanpage.layout.lines import rows_of

MIN_LIKENESS = 0.9  # between what the model put in the cells and what stands there
NEAR = 1.5  # ems by which a word may lie outside the cell that the model named it in

Extent = tuple[float, float]


def filled(grid: Table, words: Sequence[Word], box: Box) -> Table | None:
    """None if the grid cannot be laid over the words."""
    naming: defaultdict[str, list[Cell]] = defaultdict(list)
    for cell in grid.cells:
        for key in filter(None, map(folded, cell.text.split())):
            naming[key].append(cell)
    counts = Counter(folded(word.text) for word in words)
    # A word that occurs once, in the table and in the answer, pins its row and its column.
    pins = [(naming[key][0], word.box) for word in words if counts[key := folded(word.text)] == 1 == len(naming[key])]
    xs = _edges([(c.column, b.left, b.right) for c, b in pins if c.column_span == 1], grid.columns, box.left, box.right)
    ys = _edges([(c.row, b.top, b.bottom) for c, b in pins if c.row_span == 1], grid.rows, box.top, box.bottom)
    if xs is None or ys is None:
        return None
    boxes = {
        id(c): Box(xs[c.column], ys[c.row], xs[c.column + c.column_span], ys[c.row + c.row_span]) for c in grid.cells
    }
    members: defaultdict[int, list[Word]] = defaultdict(list)
    for word in words:
        named = [cell for cell in naming[folded(word.text)] if _distance(boxes[id(cell)], word) < NEAR * word.size]
        members[id(min(named or grid.cells, key=lambda cell: _distance(boxes[id(cell)], word)))].append(word)
    cells = []
    for cell in grid.cells:
        text, marks = Assembler().text(rows_of(members[id(cell)]), unfold=lambda formula: formula.is_flat)
        cells.append(replace(cell, text=text, marks=marks, box=boxes[id(cell)]))
    return replace(grid, cells=cells) if _likeness(grid.cells, cells) >= MIN_LIKENESS else None


def _edges(pins: list[tuple[int, float, float]], count: int, start: float, end: float) -> list[float] | None:
    """The borders of the rows or columns. Those without a pin share the room between their neighbours."""
    extents: dict[int, Extent] = {-1: (start, start), count: (end, end)}
    for number, low, high in pins:
        known = extents.get(number, (low, high))
        extents[number] = (min(known[0], low), max(known[1], high))
    edges = []
    for before, after in pairwise(sorted(extents)):
        (first_low, low), (high, last_high) = extents[before], extents[after]
        if first_low + low > high + last_high or (
            before >= 0 and after < count and (first_low >= high or low >= last_high)
        ):
            return None
        steps = after - before
        edges += [(low + high) / 2] if steps == 1 else [low + (high - low) * at / (steps - 1) for at in range(steps)]
    return [start, *sorted(edges[1:-1]), end]


def _distance(cell: Box, word: Word) -> float:
    x, y = word.box.center_x, word.box.center_y
    return max(cell.left - x, x - cell.right, 0) + max(cell.top - y, y - cell.bottom, 0)


def _likeness(said: Sequence[Cell], found: Sequence[Cell]) -> float:
    pairs = [(folded(a.text), folded(b.text)) for a, b in zip(said, found, strict=True)]
    alike = sum(len(a + b) * similarity(a, b) for a, b in pairs)
    return alike / max(sum(len(a + b) for a, b in pairs), 1)
