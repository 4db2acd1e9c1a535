"""Pieces of a page to the findings of an array's items."""

from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

import regex

from leanpage.document.frames import on_page
from leanpage.document.geometry import Box
from leanpage.extraction.fields import Path, Type, Wanted
from leanpage.extraction.findings import Evidence, Finding, Findings, Problem
from leanpage.extraction.normal import Conventions, value_of
from leanpage.extraction.normal.values import json_number
from leanpage.extraction.tables.rows import Piece, Row

_AMBIGUOUS = 0.55
_ADVICE = "naming the document's language may settle it"
_UNSPACED_BREAK = regex.compile(r"(?<=[\p{Han}\p{Hiragana}\p{Katakana}])\n(?=[\p{Han}\p{Hiragana}\p{Katakana}])")


@dataclass
class Filler:
    """Fills one array, item by item. A member's path is that within its item."""

    path: Path
    conventions: Conventions
    is_own: Callable[[Row], bool]  # whether no title gives the row to another array
    findings: Findings = field(default_factory=Findings)
    _count: int = 0
    _is_started: bool = False

    def next_item(self) -> None:
        self._count += self._is_started
        self._is_started = False

    def read(self, member: Wanted, pieces: list[Piece], confidence: float) -> bool:
        """Whether the pieces held a value of the member's type."""
        if reading := value_of(text_of(pieces), member.field, self.conventions):
            self.put(member, pieces, (reading.value, *reading.alternatives), confidence)
        return reading is not None

    def put_amount(self, member: Wanted, pieces: list[Piece], amounts: tuple[Decimal, ...], confidence: float) -> None:
        if member.field.type is Type.NUMBER:
            self.put(member, pieces, tuple(map(json_number, amounts)), confidence)
        elif member.field.type is not Type.INTEGER:
            self.read(member, pieces, confidence)
        elif whole := tuple(int(amount) for amount in amounts if amount == int(amount)):
            self.put(member, pieces, whole, confidence)
        else:
            self.refuse(member, pieces)

    def refuse(self, member: Wanted, pieces: list[Piece]) -> None:
        message = f"{text_of(pieces)!r} is printed, which is no {member.field.type} that the schema allows"
        self.findings.problems.append(Problem((*self.path, self._count, *member.path), "invalid", message))

    def put(self, member: Wanted, pieces: list[Piece], values: tuple[Any, ...], confidence: float) -> None:
        """`values` has the likeliest first."""
        path = (*self.path, self._count, *member.path)
        if len(values) > 1:
            confidence = min(confidence, _AMBIGUOUS)
            message = f"{text_of(pieces)!r} was read as {values[0]}, but may be {values[1]}; {_ADVICE}"
            self.findings.problems.append(Problem(path, "ambiguous", message))
        self.findings.values[path] = Finding(values[0], _evidence(pieces, confidence))
        self._is_started = True


def text_of(pieces: list[Piece]) -> str:
    text = _UNSPACED_BREAK.sub("", "\n".join(piece.text for piece in pieces))
    return regex.sub(r"(?<=\p{L}-)\n", "", text).replace("\n", " ")


def _evidence(pieces: list[Piece], confidence: float) -> Evidence:
    page = pieces[0].phrase.page
    box = on_page(page, Box.around(piece.box for piece in pieces if piece.phrase.page is page))
    sureness = confidence * min(piece.phrase.line.confidence or 1.0 for piece in pieces)
    return Evidence(page.number, box, text_of(pieces), pieces[0].phrase.line.reader.value, round(sureness, 3))
