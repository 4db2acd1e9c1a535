"""Finds tables that have nothing but the alignment of their text."""

import math
from collections.abc import Sequence
from statistics import median

from leanpage.document.bidi import reads_from_right
from leanpage.document.geometry import Box
from leanpage.layout.lines import Fragment
from leanpage.layout.patterns import is_caption, is_numeric, runs_on
from leanpage.layout.tables import plausibility
from leanpage.layout.tables.boxed import holds_articles
from leanpage.layout.tables.grid import Grid
from leanpage.layout.tables.phrases import Row
from leanpage.layout.tables.rules import Rules
from leanpage.layout.tables.spans import read_table

MIN_CHANNEL = 0.5
MAX_ROW_GAP = 2.4
MAX_HEADING_LINES = 6
MAX_LONE_LINES = 6  # in a row, inside a table: wrapped text or section labels

Span = tuple[float, float]


def split_at_tables(rows: Sequence[Row], rules: Rules, em: float) -> list[Row | Grid]:
    """The rows of a zone, with each run that makes a table replaced by it."""
    found: list[Row | Grid] = []
    at = free_from = 0
    while at < len(rows):
        end, channels = _extent(rows, at, em) if len(rows[at]) > 1 else (at + 1, [])
        start = _with_headings(rows, at, free_from, channels, rules, em) if end - at > 1 else at
        grid = _table(rows[start:end], rules, em) if end - at > 1 else None
        if grid:
            found[len(found) - (at - start) :] = [grid]
            at = free_from = end
        else:
            # A run may fail for its first rows alone, but trying every start of a long one would take its square.
            step = 1 if end - at < 12 else end - at
            found += rows[at : at + step]
            at += step
    return found


def _box(row: Row) -> Box:
    return Box.around(line.box for line in row)


def _gaps(row: Row) -> list[Span]:
    return [(row[at].box.right, row[at + 1].box.left) for at in range(len(row) - 1)]


def _narrowed(channels: list[Span], row: Row, em: float) -> list[list[Span]]:
    """What a row leaves open of each channel. A phrase in the middle of one makes two."""
    free = [(-math.inf, row[0].box.left), *_gaps(row), (row[-1].box.right, math.inf)]
    pieces = ([(max(left, start), min(right, end)) for start, end in free] for left, right in channels)
    return [[(left, right) for left, right in found if right - left >= MIN_CHANNEL * em] for found in pieces]


def _extent(rows: Sequence[Row], start: int, em: float) -> tuple[int, list[Span]]:
    """Follow the gaps of a row downwards, to the last row that they part."""
    channels, end, box = _gaps(rows[start]), start + 1, _box(rows[start])
    for at in range(start + 1, len(rows)):
        row, line = rows[at], _box(rows[at])
        gap = line.top - _box(rows[at - 1]).bottom
        left_open = _narrowed(channels, row, em)
        still_open = sum(map(bool, left_open))
        if gap > MAX_ROW_GAP * em or at - end >= MAX_LONE_LINES or is_caption(row[0].text):
            break
        is_text = still_open < len(channels) and plausibility.is_outside_text(row, max(box.width, line.width))
        if is_text or 2 * still_open < max(len(channels), 2):
            break
        if len(row) > 1:
            channels = [piece for pieces in left_open for piece in pieces]
            new = [span for span in _gaps(row) if not _meets(span, channels)]
            if at - start < 3:  # the rows under a group's heading have more columns than it had
                channels += new
            elif len(new) == len(row) - 1:
                break
            end, box = at + 1, Box.around([box, line])
        elif end == at and gap < 0.45 * em and all(left_open) and not is_numeric(row[0].text):
            end += line.left > min(channels)[0] or runs_on(row[0].text)  # the last row's text wraps
    return end, channels


def _meets(span: Span, channels: list[Span]) -> bool:
    return any(span[0] < right and left < span[1] for left, right in channels)


def _with_headings(rows: Sequence[Row], start: int, limit: int, channels: list[Span], rules: Rules, em: float) -> int:
    """Headings above the first full row stand clear of the first column, or keep to the columns of its figures."""
    first_column_end = min(channels)[0] if channels else math.inf
    headless = sum(is_numeric(line.text) for line in rows[start][1:]) >= 0.5 * (len(rows[start]) - 1)
    found = start
    for at in range(start - 1, max(limit, start - MAX_HEADING_LINES) - 1, -1):
        row, above = rows[at], _box(rows[at])
        gap = _box(rows[at + 1]).top - above.bottom
        if found == at + 1 and gap < MAX_ROW_GAP * em and plausibility.heads_columns(row, _box(rows[start]), rules):
            found = at
            continue
        if gap > (MAX_ROW_GAP if headless and at == start - 1 else 1.1) * em or is_caption(row[0].text):
            break
        keeps_to_columns = 2 * sum(map(bool, _narrowed(channels, row, em))) > len(channels)
        stands_clear = found == at + 1 and (gap < -0.2 * em or (above.left >= first_column_end and gap <= 1.1 * em))
        if stands_clear or (headless and keeps_to_columns and len(row) > 1):
            found = at
        elif not (headless and keeps_to_columns):
            break
    return found


def _table(rows: Sequence[Row], rules: Rules, em: float) -> Grid | None:
    lines: list[Fragment] = [line for row in rows for line in row]
    if sum(len(row) > 1 for row in rows) < 2:
        return None
    grid = read_table([word for line in lines for word in line.words], rules, Box.around(line.box for line in lines))
    if not grid or plausibility.is_contents(grid) or plausibility.is_list(grid) or plausibility.is_formula(grid):
        return None
    filled = grid.filled_rows()
    columns, numeric = len(grid.xs) - 1, plausibility.numeric_share(grid)
    full = sum(len(row) >= max(2, 0.6 * columns) for row in filled)
    if full < (0.25 if numeric > 0.5 else 0.4) * len(filled) or holds_articles(grid) or _is_justified_text(rows, em):
        return None
    if columns == 2:
        return grid if full >= (3 if numeric > 0.6 else 4) else None
    return grid if full >= 3 or (full == 2 and numeric > 0.5 and len(filled[0]) >= columns - 1) else None


def _is_justified_text(rows: Sequence[Row], em: float) -> bool:
    """Stretched spaces can line up by chance, but their words run on and no edge is shared."""
    later = [line for row in rows for line in row[1:]][:200]
    contrary = reads_from_right(line.text for line in later) != later[0].words[0].mirrored

    def in_line(a: Box, b: Box) -> bool:
        return min(abs(a.right - b.right if contrary else a.left - b.left), abs(a.center_x - b.center_x)) < 0.15 * em

    shared = sum(any(other is not line and in_line(line.box, other.box) for other in later) for line in later)
    narrow = median(right - left for row in rows for left, right in _gaps(row)) < 1.8 * em
    wordy = 2 * sum(line.text[0].isalpha() for line in later) > len(later)
    return wordy and shared < (0.85 if narrow else 0.6) * len(later)
