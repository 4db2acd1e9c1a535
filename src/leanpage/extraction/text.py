"""A document's lines on straightened pages, and the way back from a stretch of one to the page as it lies."""

import math
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from leanpage.document.bidi import has_leftward_letters
from leanpage.document.frames import level_box, levelling, on_page
from leanpage.document.geometry import Box
from leanpage.document.model import DocumentData, Line, Page
from leanpage.extraction.findings import Evidence
from leanpage.layout.lines import rows_of

_LINE_HEIGHT, _LETTER_WIDTH = 1.2, 0.5  # ems; for blocks that have no lines


@dataclass(frozen=True, slots=True, eq=False)
class Phrase:
    """Words side by side with no wide gap between them."""

    text: str
    box: Box  # one em high, on the straightened page, which is turned for a turned line to lie level
    size: float
    page: Page
    line: Line

    def part(self, start: int, end: int) -> Box:
        """Of `text[start:end]`."""
        xs = [self._x(start, False), self._x(end, True)]
        if has_leftward_letters(self.text):  # its words change direction, so the two ends need not be the outermost
            inner = (start + gap.start() for gap in re.finditer(r"(?<=\S) (?=\S)", self.text[start:end]))
            xs += (x for at in inner for x in (self._x(at, True), self._x(at + 1, False)))
        return self.box._replace(left=min(xs), right=max(xs))

    def evidence(self, start: int, end: int, confidence: float) -> Evidence:
        """`confidence` is that of the choice; OCR's own is multiplied in."""
        sureness = round(confidence * (self.line.confidence or 1.0), 3)
        box = on_page(self.page, levelling(self.line).inverse().box(self.part(start, end)))
        return Evidence(self.page.number, box, self.text[start:end], self.line.reader.value, sureness)

    def _x(self, at: int, is_end: bool) -> float:
        spans, edges = _word_spans(self.text), self.line.edges
        if len(edges) != 2 * len(spans):
            spans, edges = ((0, len(self.text)),), (0.0, 1.0)
        number = min(bisect_right(spans, at - is_end, key=lambda span: span[1]), len(spans) - 1)
        (start, end), left, right = spans[number], edges[2 * number], edges[2 * number + 1]
        within = min(max((at - start) / max(end - start, 1), 0.0), 1.0)
        return self.box.left + self.box.width * (left + (right - left) * within)


@dataclass(frozen=True, slots=True, eq=False)
class PageText:
    page: Page
    rows: list[list[Phrase]]  # from the top, each from the left
    turned: tuple["PageText", ...] = ()  # the lines that run in each other direction

    @property
    def phrases(self) -> list[Phrase]:
        return [phrase for row in self.rows for phrase in row]


def texts_of(document: DocumentData) -> list[PageText]:
    """Headers and footers are among them."""
    return [_text_of(page) for page in document.pages]


def _text_of(page: Page) -> PageText:
    by_turns: defaultdict[int | None, list[Phrase]] = defaultdict(list)
    for line in page.lines or _lines_of_blocks(page):
        if line.text:
            by_turns[line.turns].append(Phrase(line.text, level_box(page, line), line.size, page, line))
    level = rows_of(by_turns.pop(None, []))
    return PageText(page, level, tuple(PageText(page, rows_of(phrases)) for phrases in by_turns.values()))


@lru_cache(maxsize=16)
def _word_spans(text: str) -> tuple[tuple[int, int], ...]:
    """Remembered, since each of a long line's values asks for them."""
    return tuple(word.span() for word in re.finditer(r"\S+", text))


def _lines_of_blocks(page: Page) -> Iterator[Line]:
    """A document that was stored without its lines gives its blocks and cells in their place."""
    for block in page.blocks:
        texts = [(cell.text, cell.box) for cell in block.table.cells] if block.table else [(block.text, block.box)]
        for text, box in ((text, box) for text, box in texts if box):
            fills = math.sqrt(box.area / (_LINE_HEIGHT * _LETTER_WIDTH * max(len(text), 1)))
            size = max(min(box.height, fills), 1.0)
            yield Line(" ".join(text.split()), box, block.reader, size, (0.0, 1.0), block.confidence)
