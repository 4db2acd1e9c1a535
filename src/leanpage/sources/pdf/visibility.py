"""Which words of the text layer a person would see.

Geometry clears most words at no cost. For the rest, the page is drawn with them and without them.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from leanpage.document.content import Color
from leanpage.document.geometry import Box
from leanpage.document.pixels import Pixels
from leanpage.document.spatial import BoxIndex
from leanpage.sources.pdf import native
from leanpage.sources.pdf.characters import Characters
from leanpage.sources.pdf.graphics import Cover, PageArtwork
from leanpage.sources.pdf.words import LayerWord, Placed

MIN_SIZE = 1.2  # points; smaller print cannot be read
MIN_CONTRAST = 14  # of 255, in any one channel
CLEAR_CONTRAST = 40
WHITE = (255, 255, 255)
CLIP_SLACK = 0.5  # points
TEST_SCALE = 1.0  # pixels per point


def clipped_characters(characters: Characters, placed: Placed, clips: dict[int, Box]) -> NDArray[np.bool_]:
    """Those that lie to the left or right of what their object may paint on."""
    anywhere = Box(-math.inf, 0, math.inf, 0)
    limits = np.array([clips.get(run.handle, anywhere) for run in characters.runs])[characters.run_numbers]
    middles = (placed.boxes[:, 0] + placed.boxes[:, 2]) / 2
    return np.asarray((middles < limits[:, 0] - CLIP_SLACK) | (middles > limits[:, 2] + CLIP_SLACK))


def hidden_words(
    words: list[LayerWord], painting: PageArtwork, render: Callable[[Box, float], Pixels]
) -> set[LayerWord]:
    hidden = {entry for entry in words if entry.invisible or entry.word.size < MIN_SIZE}
    covers = BoxIndex(((cover.box, cover) for cover in painting.covers), band=24) if painting.covers else None
    doubtful = [entry for entry in words if entry not in hidden and _is_doubtful(entry, painting, covers)]
    if not doubtful:
        return hidden
    area = Box.around(entry.word.box for entry in doubtful).grown(2)
    scale = min(TEST_SCALE, 2000 / max(area.width, area.height))
    with_words = render(area, scale)
    handles = {entry.handle for entry in doubtful}
    try:
        for handle in handles:
            native.set_active(handle, False)
        without_words = render(area, scale)
    finally:
        for handle in handles:
            native.set_active(handle, True)
    for entry in doubtful:
        left, top, right, bottom = entry.word.box
        rows = slice(int((top - area.top) * scale), int((bottom - area.top) * scale) + 1)
        columns = slice(int((left - area.left) * scale), int((right - area.left) * scale) + 1)
        change = np.abs(with_words[rows, columns].astype(np.int16) - without_words[rows, columns])
        if change.max(initial=0) < MIN_CONTRAST:
            hidden.add(entry)
    return hidden


def _is_doubtful(entry: LayerWord, painting: PageArtwork, covers: BoxIndex[Cover] | None) -> bool:
    word = entry.word
    clip = painting.text_clips.get(entry.handle)
    if clip and not clip.holds_center(word.box):
        return True
    behind: Color | None = WHITE
    order = painting.text_order.get(entry.handle, 0)
    for cover in covers.touching(word.box) if covers else ():
        if cover.box.holds_center(word.box):
            if cover.order > order:
                return True
            behind = cover.color
    if behind is None:  # a picture or artwork: dark text on it is meant to be read
        return min(word.color) > 255 - CLEAR_CONTRAST
    return math.dist(word.color, behind) < CLEAR_CONTRAST
