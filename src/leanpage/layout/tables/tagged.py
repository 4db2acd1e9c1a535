"""Tables that a PDF's tags describe, where the page bears them out."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence

from leanpage.document.content import TaggedCell, Word
from leanpage.document.geometry import Box
from leanpage.document.model import Kind
from leanpage.document.spatial import BoxIndex
from leanpage.layout.patterns import is_numeric
from leanpage.layout.tables.boxed import holds_articles
from leanpage.layout.tables.grid import MAX_CELLS, Grid, GridCell
from leanpage.layout.tables.phrases import phrase_rows
from leanpage.layout.tables.plausibility import has_rows_and_columns, is_contents, is_list

OVERLAP = 0.4  # by which the text of neighbouring rows or columns may overlap
HEADER_REACH = 2.0

Extent = tuple[int, int, float, float]  # the first row or column, the one after the last, and where the text lies


def tagged_grids(words: Sequence[Word], em: float) -> Iterator[Grid]:
    tables: defaultdict[int, defaultdict[TaggedCell, list[Word]]] = defaultdict(lambda: defaultdict(list))
    for word in words:
        if word.tag and word.tag.cell:
            tables[word.tag.cell.table][word.tag.cell].append(word)
    index = BoxIndex(((word.box, word) for word in (words if tables else ())), band=2 * em)
    for cells in tables.values():
        if (grid := _grid(cells, em)) and _is_whole(grid, index, em) and _is_data(grid):
            yield grid


def _grid(tagged: dict[TaggedCell, list[Word]], em: float) -> Grid | None:
    boxes = {cell: Box.around(word.box for word in words) for cell, words in tagged.items()}
    down = _axis([(cell.row, cell.row + cell.rows, box.top, box.bottom) for cell, box in boxes.items()], em)
    across = _axis([(cell.column, cell.column + cell.columns, box.left, box.right) for cell, box in boxes.items()], em)
    if not down or not across or len(down[0]) * len(across[0]) > MAX_CELLS:
        return None
    (ys, rows), (xs, columns) = down, across
    cells, free = [], {(row, column) for row in range(len(ys) - 1) for column in range(len(xs) - 1)}
    for words, row, column in zip(tagged.values(), rows, columns, strict=True):
        if not (places := {(y, x) for y in row for x in column}) <= free:
            return None
        free -= places
        phrases = [phrase for line in phrase_rows(words) for phrase in line]
        cells.append(GridCell(row.start, column.start, len(row), len(column), phrases))
    body = min((row.start for cell, row in zip(tagged, rows, strict=True) if not cell.is_header), default=1)
    cells += (GridCell(*place) for place in sorted(free))
    return Grid(xs, ys, cells, max(body, 1), [word for words in tagged.values() for word in words])


def _axis(extents: list[Extent], em: float) -> tuple[list[float], list[range]] | None:
    """The borders, and the places of each cell among them. None if the text does not lie in the order of its tags."""
    firsts = sorted({first for first, _, _, _ in extents})  # a row or column in which no text starts is left out
    places = [range(bisect_left(firsts, first), bisect_left(firsts, end)) for first, end, _, _ in extents]
    starts, ends = defaultdict[int, list[float]](list), defaultdict[int, list[float]](list)
    for place, (_, _, low, high) in zip(places, extents, strict=True):
        starts[place.start].append(low)
        ends[place.stop].append(high)
    borders = [min(starts[0])]
    for at in range(1, len(firsts)):
        start = min(starts[at])
        end = max(ends[at], default=start)
        if end > start + OVERLAP * em or start < borders[-1]:
            return None
        borders.append((start + end) / 2)
    return [*borders, max(ends[len(firsts)])], places


def _is_whole(grid: Grid, index: BoxIndex[Word], em: float) -> bool:
    """No other text lies in it. A header that is repeated on a later page is tagged as no part of the table."""
    own, above = set(grid.words), grid.box._replace(top=grid.box.top - HEADER_REACH * em)
    others = (word for word in index.touching(above) if word not in own)
    return not any(grid.box.holds_center(word.box) or (word.tag and word.tag.order < 0) for word in others)


def _is_data(grid: Grid) -> bool:
    """Authors also use tables to arrange a page, and put a column of figures into one cell."""
    has_headings = any(word.tag and word.tag.kind is Kind.HEADING for word in grid.words)
    is_stacked = any(sum(is_numeric(phrase.text) for phrase in cell.phrases) > 2 for cell in grid.cells)
    is_other = has_headings or is_stacked or holds_articles(grid) or is_contents(grid) or is_list(grid)
    return has_rows_and_columns(grid) and not is_other
