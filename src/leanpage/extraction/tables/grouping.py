"""Which printed rows make one entry. Each entry has one anchor row, which holds its main figure."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

from leanpage.document.model import Reader
from leanpage.extraction.tables.cells import Cell, Cells

_LINE_PITCH = 1.55  # ems; lines of one cell are no further apart
_ROW_PITCH = 2.6  # nor are two rows of one entry
_INTERLEAVED_PITCH = 0.9  # of figures that are centred beside two lines
_CLEARLY_LESS = 0.85
_SMALL_PRINT = 0.9
_FAR = float("inf")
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
    first, last = anchors[0], anchors[-1]
    lead = _pitch(rows, first) if is_named(rows[first - 1]) else _FAR
    trail = _pitch(rows, last + 1) if is_named(rows[(last + 1) % len(rows)]) else _FAR
    # Some tills print the name under its figures, and most above them.
    names_follow = not is_named(rows[first]) and trail <= _ROW_PITCH and trail < _CLEARLY_LESS * lead
    is_centred = any(_is_between_lines(rows, at, is_named) for at in anchors)
    starts: list[int] = []
    for previous, anchor in pairwise([-1, *anchors]):
        low = max(previous + 1, anchor - _MOST_ROWS)
        before = rows[previous] if previous >= 0 else None
        if is_centred:
            mirrored = _after_mirror(rows, starts[-1], previous, anchor) if before else low
            starts.append(_start(rows, max(low, mirrored), anchor, False, _FAR))
            continue
        sure = next((at for at in range(low, anchor) if opens(rows[at], before, rows[anchor])), anchor)
        lacks_name = not names_follow and not any(map(is_named, rows[sure : anchor + 1]))
        # Nothing stands above the first entry, so the gap below it shows how far apart entries are.
        around = range(max(low, 1), sure + 1) if before else range(anchor + 1, [*anchors[:2], anchor][1] + 1)
        widest = 0.0 if names_follow else max((_pitch(rows, at) for at in around), default=0.0)
        start = _start(rows, low, sure, lacks_name, _FAR if lacks_name and not before else widest)
        starts.append(start if names_follow else _sentence_start(rows, low, start))
    return [
        Entry(rows[anchor], rows[start : _end(rows, anchor, limit)])
        for start, anchor, limit in zip(starts, anchors, [*starts[1:], len(rows)], strict=True)
    ]


def _is_between_lines(rows: list[Cells], at: int, is_named: Callable[[Cells], bool]) -> bool:
    is_interleaved = max(_pitch(rows, at), _pitch(rows, at + 1)) <= _INTERLEAVED_PITCH
    return is_interleaved and is_named(rows[at - 1]) and is_named(rows[at + 1]) and not is_named(rows[at])


def _after_mirror(rows: list[Cells], start: int, anchor: int, limit: int) -> int:
    """A centred entry reaches as far below its figures as above them. This is the first row after it."""
    middle = rows[anchor].row
    bottom = 2 * middle.y - rows[start].row.y + _INTERLEAVED_PITCH * middle.size * _CLEARLY_LESS
    return next((at for at in range(anchor + 1, limit) if rows[at].row.y > bottom), limit)


def _sentence_start(rows: list[Cells], low: int, start: int) -> int:
    """Figures may stand beside the last line of a name, which then begins in the middle of its sentence."""
    at = start
    while at > low and _goes_on(rows[at], rows[start]) and _pitch(rows, at) <= _LINE_PITCH:
        at -= 1
    return start if _goes_on(rows[at], rows[start]) or not _longest_text(rows[at]) else at


def _goes_on(row: Cells, anchor: Cells) -> bool:
    """In lower case, or in the small print that follows a name."""
    sizes = [
        cell.piece.phrase.size for cell in row.cells if cell.is_name and cell.piece.phrase.line.reader is not Reader.OCR
    ]
    figures = min((cell.piece.phrase.size for cell in anchor.cells if cell.is_figures), default=0.0)
    return _longest_text(row)[:1].islower() or max(sizes, default=_FAR) < _SMALL_PRINT * figures


def _longest_text(row: Cells) -> str:
    return max((cell.piece.text for cell in row.cells if cell.is_name), key=len, default="")


def _pitch(rows: list[Cells], at: int) -> float:
    """From the row above."""
    return rows[at - 1].row.pitch_to(rows[at].row) if 0 < at < len(rows) else _FAR


def _start(rows: list[Cells], low: int, anchor: int, lacks_name: bool, widest: float) -> int:
    """Rows from `low` on may belong to the anchor: those that stand closer to it than entries do to each other."""
    start = anchor - (lacks_name and low < anchor and _pitch(rows, anchor) <= _ROW_PITCH)
    while start > low:
        row, pitch = rows[start - 1].row, _pitch(rows, start)
        is_title = row.is_bold and len(row.phrases) == 1 and not rows[start].row.phrases[0].line.bold
        if pitch > _INTERLEAVED_PITCH and (is_title or pitch > min(_LINE_PITCH, _CLEARLY_LESS * widest)):
            break
        start -= 1
    return start


def _end(rows: list[Cells], anchor: int, limit: int) -> int:
    end = anchor + 1
    while end < min(limit, anchor + _MOST_ROWS) and rows[end - 1].row.pitch_to(rows[end].row) <= _ROW_PITCH:
        end += 1
    return end
