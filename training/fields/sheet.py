"""Pages that lines are set on, and what scanning does to them."""

import random
import re
import textwrap
import unicodedata
from collections.abc import Iterator
from dataclasses import replace

from leanpage.document.geometry import Box
from leanpage.document.model import Line, Page, Reader, Status, Widget

HEIGHT, MARGIN = 842, 50
_SLIPS = dict(zip("eoilnrtaSOIB:", "coliminoS0l8.", strict=True))


class Sheet:
    def __init__(self, chance: random.Random, is_scan: bool, width: float = 595) -> None:
        self.chance, self.is_scan, self.width = chance, is_scan, width
        self.em, self.pitch = chance.uniform(8, 11), chance.uniform(1.15, 1.45)
        self.left = MARGIN if width > 300 else 10
        self.right, self.y = width - self.left, float(MARGIN)
        self._letter = chance.uniform(0.45, 0.6)
        self.pages = [self._page(1)]

    def measure(self, text: str, scale: float = 1.0) -> float:
        return self._letter * self.em * scale * sum(1 + (unicodedata.east_asian_width(sign) in "WF") for sign in text)

    def wrapped(self, text: str, width: float, scale: float = 1.0) -> list[str]:
        count = max(int(width / self.measure(max(text or "x"), scale)), 8)
        return [line for part in text.split("\n") for line in textwrap.wrap(part, count, break_on_hyphens=False)]

    def put(self, x: float, text: str, scale: float = 1.0, bold: bool = False, down: float = 0.0) -> Box:
        """`down` is in ems from the current row."""
        size, top = self.em * scale, self.y + down * self.em
        box = Box(x, top + self.em - size, x + self.measure(text, scale), top + self.em)
        if text.strip():
            self.pages[-1].lines.append(Line(" ".join(text.split()), box, Reader.TEXT, size, (0.0, 1.0), None, bold))
        return box

    def widget(self, name: str, value: str | bool, box: Box, tooltip: str | None = None) -> None:
        self.pages[-1].widgets.append(Widget(name, value, box, tooltip))

    def line(self, text: str, scale: float = 1.0, bold: bool = False, align: str = "left") -> None:
        self.skip(max(scale - 1, 0))
        room = self.right - self.left - self.measure(text, scale)
        self.put(self.left + max(room, 0) * {"left": 0, "centre": 0.5, "right": 1}[align], text, scale, bold)
        self.skip(self.pitch)

    def paragraph(self, text: str) -> None:
        for line in self.wrapped(text, self.right - self.left):
            self.line(line)

    def skip(self, ems: float) -> None:
        self.y += ems * self.em
        if self.y > HEIGHT - MARGIN:
            self.new_page()

    def new_page(self) -> None:
        self.pages.append(self._page(len(self.pages) + 1))
        self.y = MARGIN

    def finished(self, spared: str) -> list[Page]:
        """OCR misreads no word of `spared`, so that the truth stays exact."""
        for page in self.pages if self.is_scan else ():
            page.lines = [part for line in page.lines for part in self._scanned(line, spared)]
        return [page for page in self.pages if page.lines]

    def _page(self, number: int) -> Page:
        return Page(number, self.width, HEIGHT, Status.OK)

    def _scanned(self, line: Line, spared: str) -> Iterator[Line]:
        chance, text, box = self.chance, line.text, line.box
        cuts = [gap.start() for gap in re.finditer(" ", text) if chance.random() < 0.12]
        for start, end in zip([0, *(cut + 1 for cut in cuts)], [*cuts, len(text)], strict=True):
            words = [
                word if word.lower().strip(",.") in spared else self._misread(word) for word in text[start:end].split()
            ]
            size, y = line.size * chance.uniform(0.85, 1.18), box.center_y + chance.gauss(0, 0.08) * line.size
            left, right = (box.left + box.width * at / len(text) for at in (start, end))
            left += min(chance.expovariate(5) * line.size, (right - left) / 2) * bool(start)
            part = Box(left, y - size / 2, right, y + size / 2)
            yield replace(line, text=" ".join(words), box=part, reader=Reader.OCR, size=size, bold=False)

    def _misread(self, word: str) -> str:
        return "".join(_SLIPS.get(sign, sign) if self.chance.random() < 0.03 else sign for sign in word)
