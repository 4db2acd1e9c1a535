"""Which words a page needs, and where each lies on it. Pure."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from leanpage.document.bidi import has_leftward_letters
from leanpage.document.content import ASCENT, TICKED, UNREAD, UNTICKED
from leanpage.document.frames import level_box, levelling, to_upright
from leanpage.document.geometry import Affine, Box
from leanpage.document.model import Kind, Line, Page, Reader, TextLayer

_MOST_DRIFT = 0.7  # ems by which a word may rise from end to end, and still be set level
_MOST_SHIFT = 0.15  # ems
_RIGHTWARD_RUN = re.compile(r"[0-9A-Za-zÀ-ɏ٠-٩۰-۹](?:[.,:/٫٬-]?[0-9A-Za-zÀ-ɏ٠-٩۰-۹])*|.", re.S)


class PlacedWord(NamedTuple):
    text: str  # from left to right, as PDF stores it
    frame: Affine  # to the upright page, from the square that the word fills; its origin is the baseline's left end


def lines_to_add(page: Page) -> list[Line]:
    """A faulty layer is replaced whole. On a page with typed text, the labels of figures are let be."""
    scanned = [line for line in page.lines if line.reader is Reader.OCR]
    if page.text_layer:
        return page.lines if page.text_layer is TextLayer.FAULTY and scanned else []
    if len(scanned) == len(page.lines) or any(one.reader is not Reader.TEXT and not one.image for one in page.blocks):
        return scanned
    figures = [block.box for block in page.blocks if block.kind is Kind.FIGURE and block.box]
    return [line for line in scanned if not any(figure.holds_center(line.box) for figure in figures)]


def in_reading_order(page: Page, lines: list[Line]) -> list[Line]:
    """By the block that each lies in, so that selecting one column does not select the other."""
    boxes = [block.box for block in page.blocks if block.box]

    def block_of(line: Line) -> int:
        around = (at for at, box in enumerate(boxes) if box.holds_center(line.box))
        return min(around, key=lambda at: boxes[at].area, default=len(boxes))

    return sorted(lines, key=block_of)


def placed_words(page: Page, line: Line) -> Iterator[PlacedWord]:
    """From left to right."""
    words, edges, box = line.text.split(" "), line.edges, level_box(page, line)
    if len(edges) != 2 * len(words):
        words, edges = [line.text], (0.0, 1.0)
    frame, turning = to_upright(page), levelling(line).inverse()
    baseline = box.center_y + (ASCENT - 0.5) * line.size
    for at in sorted(range(len(words)), key=lambda at: edges[2 * at]):
        left, right = (box.left + box.width * side for side in sorted(edges[2 * at : 2 * at + 2]))
        corners = (left, baseline), (right, baseline), (left, baseline - line.size)
        (x, y), end, top = (frame.point(*turning.point(*corner)) for corner in corners)
        text = words[at].replace(UNREAD, "").replace(TICKED, "☒").replace(UNTICKED, "☐")
        if text and math.dist((x, y), end) > 0 and math.dist((x, y), top) > 0:
            yield PlacedWord(_from_left(text), Affine(end[0] - x, end[1] - y, top[0] - x, top[1] - y, x, y))


def levelled(words: list[PlacedWord]) -> Iterator[PlacedWord]:
    """The words of a slightly slanted line are set level, and drawn a little towards one baseline.

    pdftotext cuts a slanted word into pieces, and a line into several where its baseline has moved by half an em.
    """
    middles = [word.frame.point(0.5, 0) for word in words]
    for (text, frame), (x, y) in zip(words, middles, strict=True):
        width, size = math.hypot(frame.a, frame.b), math.hypot(frame.c, frame.d)
        reach, line = _MOST_SHIFT * size, Box(*middles[0], *middles[-1])
        if abs(frame.b) < min(_MOST_DRIFT * size, abs(frame.a)):
            run, y = math.copysign(width, frame.a), min(max(line.center_y, y - reach), y + reach)
            frame = Affine(run, 0, 0, size, x - run / 2, y)
        elif abs(frame.a) < _MOST_DRIFT * size:
            run, x = math.copysign(width, frame.b), min(max(line.center_x, x - reach), x + reach)
            frame = Affine(0, run, size, 0, x, y - run / 2)
        yield PlacedWord(text, frame)


def _from_left(word: str) -> str:
    return "".join(reversed(_RIGHTWARD_RUN.findall(word))) if has_leftward_letters(word) else word
