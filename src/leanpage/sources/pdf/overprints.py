"""Text that is printed twice, for a shadow or to imitate bold."""

from bisect import bisect_left, insort
from math import inf

import numpy as np
from numpy.typing import NDArray

from leanpage.document.geometry import Box
from leanpage.sources.pdf.characters import Characters
from leanpage.sources.pdf.words import LayerWord, Placed

OVERPRINT_BAND = 4.0  # points
HAIR = 0.06  # ems
MAX_REPEAT = 120  # characters


def repeats_in_line(characters: Characters, placed: Placed) -> NDArray[np.bool_]:
    """Characters that go over the last ones again, in the same colour. They may be only part of a word."""
    texts, repeats = characters.texts, np.zeros(len(characters.texts), bool)
    hair = HAIR * placed.size
    goes_back = (np.diff(placed.start) < -4 * hair[1:]) & (np.abs(np.diff(placed.baseline)) < hair[1:])

    def is_twin(place: int, other: int) -> bool:
        if place >= len(texts) or texts[place] != texts[other]:
            return False
        run, other_run = (characters.runs[characters.run_numbers[at]] for at in (place, other))
        close = np.abs(placed.boxes[place] - placed.boxes[other]).max() < hair[place]
        return bool(close) and (run.color, run.invisible) == (other_run.color, other_run.invisible)

    for first in (np.flatnonzero(goes_back) + 1).tolist():
        twin = next((at for at in range(max(first - MAX_REPEAT, 0), first) if is_twin(first, at)), first)
        for offset in range(first - twin):
            if not is_twin(first + offset, twin + offset):
                break
            repeats[first + offset] = True
    return repeats


def without_overprints(words: list[LayerWord]) -> list[LayerWord]:
    """Shadows and imitation bold print a word twice, a hair apart. The later one lies on top."""
    seen: dict[tuple[str, bool], dict[int, list[Box]]] = {}  # by word and row, from the left
    kept = []
    for entry in reversed(words):
        box, rows = entry.word.box, seen.setdefault((entry.word.text, entry.invisible), {})
        row = int(box.top // OVERPRINT_BAND)
        if not rows.keys() & (row - 1, row, row + 1):
            rows[row] = [box]
            kept.append(entry)
            continue
        near = min(0.15 * entry.word.size, 0.4 * box.width, OVERPRINT_BAND)
        twins = (
            twin
            for boxes in filter(None, map(rows.get, (row - 1, row, row + 1)))
            for twin in boxes[bisect_left(boxes, (box.left - near,)) : bisect_left(boxes, (box.left + near, inf))]
        )
        if not any(abs(twin.top - box.top) <= near for twin in twins):
            insort(rows.setdefault(row, []), box)
            kept.append(entry)
    return kept[::-1]
