"""Which printed rows make one entry. Each entry has one anchor row, which holds its main figure."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

from leanpage.extraction.items.cells import Cell, Cells

_LINE_PITCH = 1.55  # ems; lines of one cell are no further apart
_ROW_PITCH = 2.6  # nor are two rows of one entry
_CLEARLY_LESS = 0.85
_MOST_ROWS = 12  # on each side of an anchor


@dataclass(frozen=True, eq=False)
class Entry:
    anchor: Cells
    rows: list[Cells]  # from the top, the anchor among them

    @property
    def cells(self) -> list[Cell]:
        return [cell for row in self.rows for cell in row.cells]


def entries_of(
    rows: list[Cells],
    anchors: list[int],
    is_named: Callable[[Cells], bool],
    opens: Callable[[Cells, Cells | None, Cells], bool],
) -> list[Entry]:
    """`opens(row, previous, anchor)` tells that a row between two anchors surely belongs to the second."""
    if not anchors:
        return []
    # Some tills print the name under its figures, and most above them.
    first, last = anchors[0], anchors[-1]
    leads = first > 0 and is_named(rows[first - 1]) and rows[first - 1].row.pitch_to(rows[first].row) <= _ROW_PITCH
    trails = last + 1 < len(rows) and is_named(rows[last + 1])
    names_follow = not is_named(rows[first]) and not leads and trails
    starts: list[int] = []
    for previous, anchor in pairwise([-1, *anchors]):
        low = max(previous + 1, anchor - _MOST_ROWS)
        before = rows[previous] if previous >= 0 else None
        sure = next((at for at in range(low, anchor) if opens(rows[at], before, rows[anchor])), anchor)
        lacks_name = not names_follow and not any(map(is_named, rows[sure : anchor + 1]))
        starts.append(_start(rows, low, sure, lacks_name, before is not None))
    ends = [*starts[1:], len(rows)]
    return [
        Entry(rows[anchor], rows[start : _end(rows, anchor, end)])
        for start, anchor, end in zip(starts, anchors, ends, strict=True)
    ]


def _start(rows: list[Cells], low: int, anchor: int, lacks_name: bool, has_previous: bool) -> int:
    """Rows from `low` on may belong to the anchor: those that stand closer to it than to what is above."""
    pitches = {at: rows[at - 1].row.pitch_to(rows[at].row) for at in range(max(low, 1), anchor + 1)}
    start = anchor
    if lacks_name and low < anchor and pitches[anchor] <= _ROW_PITCH:
        start -= 1
    widest = max((pitch for at, pitch in pitches.items() if at <= start), default=0.0)
    while start > low:
        row, pitch = rows[start - 1].row, pitches[start]
        is_title = row.is_bold and len(row.phrases) == 1 and not rows[start].row.phrases[0].line.bold
        is_close = pitch <= _LINE_PITCH and pitch < _CLEARLY_LESS * widest and (has_previous or lacks_name)
        is_close |= pitch <= _LINE_PITCH and low == 0 and not is_title
        if not is_close:
            break
        start -= 1
    return start


def _end(rows: list[Cells], anchor: int, limit: int) -> int:
    end = anchor + 1
    while end < min(limit, anchor + _MOST_ROWS) and rows[end - 1].row.pitch_to(rows[end].row) <= _ROW_PITCH:
        end += 1
    return end
