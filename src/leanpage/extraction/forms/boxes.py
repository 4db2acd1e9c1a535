"""Values that stand under a caption in smaller print, as in the boxes of a tax form."""

import re
from dataclasses import replace
from statistics import median

from leanpage.document.geometry import Box
from leanpage.extraction.forms.entries import Caption, Entry
from leanpage.extraction.forms.sheet import Piece, Sheet
from leanpage.extraction.text import on_page

LARGER = 1.15  # a value's print, against its caption's
MAX_DEPTH, MAX_WIDTH = 5.0, 80.0  # of a box under its caption, in the caption's ems
SHORT_CAPTION = 11.0  # ems; a box is at least about this wide
MIN_FILLED = 4  # boxes, for a page to be a form
SAME_PRINT = 0.12


def box_entries(sheet: Sheet) -> list[Entry]:
    if sheet.page.widgets:  # its answers are in them
        return []
    starts = [piece for piece in sheet.pieces if piece.has_words and piece is piece.paragraph[0]]
    sizes = [_size(piece) for piece in starts if _first_value(piece, sheet)]
    if len(sizes) < MIN_FILLED:
        return []
    size = median(sizes)
    captions = {piece for piece in starts if abs(_size(piece) / size - 1) < SAME_PRINT}
    entries = [_entry(piece, captions, size, sheet) for piece in starts if piece in captions]
    filled = sum(bool(entry.value) for entry in entries)
    return entries if filled >= MIN_FILLED else []


def _size(caption: Piece) -> float:
    return min(piece.size for piece in caption.paragraph)


def _first_value(caption: Piece, sheet: Sheet) -> bool:
    box, size = Box.around(piece.box for piece in caption.paragraph), _size(caption)
    under = sheet.index.touching(box._replace(top=box.bottom, bottom=box.bottom + MAX_DEPTH * size))
    first = min((one for one in under if one.box.center_y > box.bottom), key=lambda one: one.box.top, default=None)
    return bool(first and first.size > LARGER * size)


def _entry(caption: Piece, captions: set[Piece], size: float, sheet: Sheet) -> Entry:
    head = Box.around(piece.box for piece in caption.paragraph)
    area = _area(head, captions, size, sheet)
    inside = [
        piece
        for piece in sheet.index.touching(area)
        if area.holds_center(piece.box) and piece.paragraph[0] not in captions and piece.box.left > area.left - size
    ]
    lines = _lines(inside, head, size)
    pieces = [piece for line in lines for piece in line]
    value = "\n".join(" ".join(piece.text for piece in line) for line in lines)
    shown = min(pieces or [caption], key=lambda piece: piece.phrase.line.confidence or 1.0)
    box = Box.around(piece.box for piece in pieces) if pieces else area
    evidence = replace(shown.phrase.evidence(0, 1, 1.0), box=on_page(sheet.page, box), text=value.replace("\n", " "))
    return Entry(sheet, head._replace(bottom=box.bottom), [Caption(caption.caption)], value, evidence)


def _area(head: Box, captions: set[Piece], size: float, sheet: Sheet) -> Box:
    """The rules are not kept, so a box is taken to end where the next captions begin."""
    area = Box(head.left - size, head.bottom, head.left + MAX_WIDTH * size, head.bottom + 3 * MAX_DEPTH * size)
    around = sheet.index.touching(area._replace(top=head.top - MAX_DEPTH * size))
    others = [piece.box for piece in around if piece in captions]
    beside = [box.left for box in others if box.left > head.right - size and box.top < head.bottom + 2 * size]
    area = area._replace(right=min([area.right, *beside]) - size)
    under = [box.top for box in others if box.center_y > head.bottom and box.overlap_x(area) > size]
    return area._replace(bottom=min([area.bottom, *under]))


def _lines(pieces: list[Piece], head: Box, size: float) -> list[list[Piece]]:
    """Down to the first gap, small print or row that holds only a printed currency sign."""
    rows: list[list[Piece]] = []
    for piece in sorted(pieces, key=lambda piece: piece.box.center_y):
        if rows and rows[-1][0].box.overlap_y(piece.box) > 0.5 * min(piece.size, rows[-1][0].size):
            rows[-1].append(piece)
        else:
            rows.append([piece])
    lines: list[list[Piece]] = []
    for row in filter(None, (_attached(row, head, size) for row in rows)):
        box = Box.around(piece.box for piece in row)
        gap = box.top - (lines[-1][0].box.bottom if lines else head.bottom)
        is_filled_in = max(piece.size for piece in row) > LARGER * size
        if not is_filled_in or gap > (box.height if lines else MAX_DEPTH * size):
            break
        if not re.search(r"\w", "".join(piece.text for piece in row)):
            break
        lines.append(row)
    return lines


def _attached(row: list[Piece], head: Box, size: float) -> list[Piece]:
    """What starts under the caption or near it, and what follows that closely."""
    kept: list[Piece] = []
    reach = max(head.right + size, head.left + SHORT_CAPTION * size)
    for piece in sorted(row, key=lambda piece: piece.box.left):
        if piece.box.left > reach:
            break
        kept.append(piece)
        reach = max(reach, piece.box.right + piece.size)
    return kept
