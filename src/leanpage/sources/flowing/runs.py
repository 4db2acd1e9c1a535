"""Gathers runs of styled text into one text with its marks."""

import re
from collections.abc import Iterable

from leanpage.document.model import Mark, MarkStyle

Style = tuple[MarkStyle, str | None]  # with a link's address
_SPACES = re.compile(r"[ \t\r\n\f\xa0]+")
_UNPRINTED = re.compile("[\x00-\x08\x0b\x0e-\x1f\x7f\xad\u200b\ufeff\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    return _UNPRINTED.sub("", text)


def left_out(kinds: Iterable[str]) -> list[str]:
    """A note for the user, if there is anything to tell."""
    return [f"left out, as they would not print: {listed}"] if (listed := ", ".join(sorted(kinds))) else []


class Runs:
    """White space collapses, as in a browser."""

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._spans: list[tuple[Style, list[int]]] = []
        self._latest: dict[Style, list[int]] = {}
        self._length, self.gap = 0, ""  # the gap is written only if more text follows

    def __bool__(self) -> bool:
        return bool(self._length)

    def add(self, text: str, styles: tuple[Style, ...] = ()) -> None:
        text = _SPACES.sub(" ", printable(text))
        if text.startswith(" "):
            self.gap = self.gap or " "
        if core := text.strip(" "):
            self.add_verbatim(core, styles)
            self.gap = " " * text.endswith(" ")

    def add_verbatim(self, text: str, styles: tuple[Style, ...] = ()) -> None:
        gap = self.gap if self else ""
        before, start = self._length, self._length + len(gap)
        self._parts += (gap, text)
        self._length, self.gap = start + len(text), ""
        for style in dict.fromkeys(styles):
            span = self._latest.get(style)
            if span and span[1] == before and style[0] is not MarkStyle.MATH:
                span[1] = self._length
            else:
                self._latest[style] = span = [start, self._length]
                self._spans.append((style, span))

    def add_marked(self, text: str, marks: tuple[Mark, ...]) -> None:
        self.add_verbatim(text)
        start = self._length - len(text)
        self._spans += (((mark.style, mark.url), [start + mark.start, start + mark.end]) for mark in marks)

    def text(self) -> str:
        return "".join(self._parts)

    def marks(self) -> tuple[Mark, ...]:
        return tuple(Mark(start, end, style, url) for (style, url), (start, end) in self._spans)
