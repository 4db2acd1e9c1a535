"""Chinese, Japanese and Korean that run down the page with upright letters. Distances are in ems."""

import math
import re
import unicodedata

import numpy as np
from numpy.typing import NDArray

from leanpage.document.text import SQUARE
from leanpage.sources.pdf.characters import Characters
from leanpage.sources.pdf.words import Placed

MIN_RUN = 4  # characters under one another, on a page that is otherwise horizontal
MIN_STEP, MAX_STEP, MAX_DRIFT = 0.4, 1.45, 0.35
_VERTICAL_FORM = re.compile("[\ufe10-\ufe19\ufe30-\ufe48]")
_FULL_WIDTH = 0xFEE0  # from an ASCII sign to its wide form

Flags = NDArray[np.bool_]
Values = NDArray[np.float64]


def stand_columns_up(characters: Characters, placed: Placed) -> None:
    """Measures such characters down the page, so that they make words as text turned clockwise does."""
    texts = characters.texts
    if len(texts) < 2 or not SQUARE.search("".join(texts)):
        return
    xs, ys = (placed.boxes[:, 0] + placed.boxes[:, 2]) / 2, (placed.boxes[:, 1] + placed.boxes[:, 3]) / 2
    em = np.maximum(placed.size[1:], placed.size[:-1])
    across, down = np.diff(xs) / em, np.diff(ys) / em
    below = (np.abs(across) < MAX_DRIFT) & (down > MIN_STEP) & (down < MAX_STEP)
    beside = (np.abs(down) < MAX_DRIFT) & (np.abs(across) < MAX_STEP)
    upright, square = np.abs(placed.angle) < 0.01, np.array([bool(SQUARE.match(text)) for text in texts])
    in_row = np.r_[beside, False] | np.r_[False, beside]
    runs = np.cumsum(np.r_[True, ~below])
    vertical = upright & (np.bincount(runs, square & ~in_row)[runs] >= MIN_RUN)
    if 2 * np.count_nonzero(vertical) > np.count_nonzero(upright & square):  # then short lines are vertical too
        vertical |= upright & ~in_row & (square | (np.bincount(runs)[runs] > 1))
        vertical |= _set_across(vertical, upright & in_row, xs, ys, placed)
    half = placed.size / 2
    for row, values in ((placed.start, ys - half), (placed.end, ys + half), (placed.baseline, -xs)):
        row[vertical] = values[vertical]
    placed.boxes[vertical] = np.stack([xs - half, ys - half, xs + half, ys + half], axis=1)[vertical]
    placed.angle[vertical] = math.pi / 2
    for place in np.flatnonzero(vertical).tolist():
        texts[place] = _VERTICAL_FORM.sub(_horizontal_form, texts[place])


def _set_across(vertical: Flags, in_row: Flags, xs: Values, ys: Values, placed: Placed) -> Flags:
    """A short number may stand horizontal within a column."""
    found = np.zeros(len(vertical), bool)
    edges = np.flatnonzero(np.diff(np.r_[False, in_row & ~vertical, False]))
    for start, end in edges.reshape(-1, 2).tolist():
        x, y, size = xs[start:end].mean(), ys[start], placed.size[start]
        neighbours = (at for at in (start - 1, end) if 0 <= at < len(vertical) and vertical[at])
        if end - start <= 4 and any(
            abs(xs[at] - x) < MAX_DRIFT * size < abs(ys[at] - y) < 2 * size for at in neighbours
        ):
            found[start:end], xs[start:end] = True, x
    return found


def _horizontal_form(match: re.Match[str]) -> str:
    sign = unicodedata.normalize("NFKC", match[0])
    return "…" if sign == "..." else chr(ord(sign) + _FULL_WIDTH) if len(sign) == 1 and sign.isascii() else sign
