"""Values that stand under their captions, as in the boxes of a tax form.

A document keeps no rules, so a box is known by its print: a small or numbered caption, and what is under it.
"""

import re
from dataclasses import replace
from itertools import pairwise
from statistics import median

from leanpage.document.frames import on_page
from leanpage.document.geometry import Box
from leanpage.document.model import Reader
from leanpage.extraction.index.entries import Caption, Entry
from leanpage.extraction.index.form_page import TICK, FormPage, Piece

LARGER, LARGER_BY_OCR = 1.14, 1.3  # a value's print, against its caption's; OCR only guesses sizes
SAME_PRINT = 0.12
# In ems of the captions:
MAX_DEPTH, MAX_WIDTH, MIN_WIDTH = 5.0, 80.0, 11.0  # of a box
CLOSE_UNDER = 0.9  # words in the caption's own print that stand further down are the next caption
MIN_BOXES = 4  # filled or numbered, for a page to be a form
MIN_SHARE_FILLED = 0.2  # of numbered boxes
MAX_PRINT = 250  # letters of small print for each filled box; in prose, a heading too is larger than the line above
_NUMBER = re.compile(r"(\d{1,2})[a-z]?[.)]?(?: +(?=[^\W\d])|$)")
_SECTION = re.compile(r"(?:Part|Section|Teil|Abschnitt|Partie|Parte) ?(?:[IVX]+|\d+|[A-H])\b")
_PRICE = re.compile(r"\d[.,]\d\d\b")

Row = list[Piece]


def box_entries(form: FormPage) -> list[Entry]:
    starts = [one for one in form.pieces if one.has_words and one is one.paragraph[0] and not _PRICE.search(one.text)]
    numbered = _numbered(starts, form)
    is_scan = any(piece.phrase.line.reader is Reader.OCR for piece in starts[:1])
    larger = LARGER_BY_OCR if is_scan and not numbered else LARGER
    models = list(numbered) or [piece for piece in starts if _is_over_larger(piece, larger, form)]
    if len(models) < MIN_BOXES:
        return []
    entries = _Boxes(form, starts, numbered, median(map(_size, models)), larger).entries()
    filled = sum(bool(entry.value) for entry in entries)
    if numbered:  # so is a list in running text
        labels = {piece.caption for piece in numbered}
        is_form = sum(bool(entry.value) for entry in entries if entry.label in labels) >= MIN_SHARE_FILLED * len(labels)
    else:
        is_form = filled >= MIN_BOXES and sum(len(entry.label) for entry in entries) <= MAX_PRINT * filled
    return entries if is_form else []


def _numbered(starts: list[Piece], form: FormPage) -> dict[Piece, Piece]:
    """Captions with the pieces that hold their numbers, if these count up and are not those of priced items."""
    found = {}
    for piece in starts:
        before = form.index.touching(
            piece.box._replace(left=piece.box.left - 2.5 * piece.size).grown(0, -piece.size / 3)
        )
        holder = next((one for one in before if _NUMBER.match(one.text) and (one is piece or not one.has_words)), None)
        after = form.index.touching(piece.box._replace(right=form.page.width).grown(0, -piece.size / 3))
        if holder and not any(_PRICE.search(one.text) and one.size < LARGER * piece.size for one in after):
            found[piece] = holder
    em = median(map(_size, found)) if found else 0
    found = {piece: holder for piece, holder in found.items() if _size(piece) < LARGER * em}  # not "4 Quay Street"
    numbers = sorted({int(match[1]) for holder in found.values() if (match := _NUMBER.match(holder.text))})
    return found if sum(second == first + 1 for first, second in pairwise(numbers)) >= MIN_BOXES - 1 else {}


def _size(caption: Piece) -> float:
    return min(piece.size for piece in caption.paragraph)


def _head(caption: Piece) -> Box:
    return Box.around(piece.box for piece in caption.paragraph)


def _is_over_larger(caption: Piece, larger: float, form: FormPage) -> bool:
    box, size = _head(caption), _size(caption)
    under = form.index.touching(box._replace(top=box.bottom, bottom=box.bottom + MAX_DEPTH * size))
    first = min((one for one in under if one.box.center_y > box.bottom), key=lambda one: one.box.top, default=None)
    return bool(first and first.size > larger * size)


class _Boxes:
    def __init__(
        self, form: FormPage, starts: list[Piece], numbered: dict[Piece, Piece], em: float, larger: float
    ) -> None:
        self._form, self._numbered, self._em, self._large = form, numbered, em, larger * em
        self._captions = [piece for piece in starts if abs(_size(piece) / em - 1) < SAME_PRINT]
        self._small = set(self._captions)
        self._taken = {*numbered, *numbered.values()}
        self._values: set[Piece] = set()

    def entries(self) -> list[Entry]:
        """From the top, so that a value in the captions' print is known before it could pass for a caption."""
        return [self._entry(caption) for caption in self._captions if caption not in self._values]

    def _entry(self, caption: Piece) -> Entry:
        head = Box.around((_head(caption), self._numbered.get(caption, caption).box))
        area = self._area(head)
        inside = [
            piece
            for piece in self._form.index.touching(area)
            if area.holds_center(piece.box) and piece.box.left > area.left and piece not in self._values
        ]
        lines = self._lines([self._attached(row, head) for row in _rows(inside)], head, self._is_in_grid(caption))
        pieces = [piece for line in lines for piece in line]
        self._values.update(pieces)
        value = "\n".join(map(_text, lines))
        box = Box.around(piece.box for piece in pieces) if pieces else head
        faintest = min(pieces or [caption], key=lambda piece: piece.phrase.line.confidence or 1.0)
        evidence = faintest.phrase.evidence(0, 1, 1.0)
        evidence = replace(evidence, box=on_page(self._form.page, box), text=value.replace("\n", " "))
        entry = Entry(
            self._form, head._replace(bottom=box.bottom), [Caption(caption.caption)], value, evidence, is_boxed=True
        )
        # One box without a number among numbered ones is as sure, but other small print that is empty is no box.
        is_empty = caption in self._numbered and self._holds_only(caption, area._replace(top=head.top))
        entry.is_fixed = bool(self._numbered) and (bool(value) or is_empty)
        return entry

    def _holds_only(self, caption: Piece, area: Box) -> bool:
        own = {*caption.paragraph, self._numbered[caption]}
        others = (one for one in self._form.index.touching(area) if one not in own and area.holds_center(one.box))
        has_inline_value = re.search(r"[:：]\s*\w|\d$", caption.caption)
        return not has_inline_value and not any(re.search(r"\w", one.text) for one in others)

    def _is_in_grid(self, caption: Piece) -> bool:
        """Numbered, or on the row under a filled box of a numbered form."""
        above = Box(0, caption.box.top - 1.5 * self._em, caption.box.right, caption.box.top)
        follows = any(piece in self._values for piece in self._form.index.touching(above))
        return caption in self._numbered or (bool(self._numbered) and follows)

    def _area(self, head: Box) -> Box:
        """It ends where the next caption on the right begins, and the next numbered one below."""
        em = self._em
        area = Box(head.left - 4 * em, head.bottom, head.left + MAX_WIDTH * em, head.bottom + 3 * MAX_DEPTH * em)
        around = self._form.index.touching(area._replace(top=head.top - MAX_DEPTH * em, bottom=head.bottom + 2 * em))
        others = (one.box for one in around if one in self._small and one not in self._values)
        beside = [box.left - em for box in others if box.left > head.right - em and box.top < head.bottom]
        area = area._replace(right=min([area.right, *beside]))
        under = (one.box for one in self._form.index.touching(area) if one in self._numbered)
        tops = [box.top for box in under if box.center_y > head.bottom and box.overlap_x(head) > em]
        return area._replace(bottom=min([area.bottom, *tops]))

    def _attached(self, row: Row, head: Box) -> Row:
        """What starts under the caption or near it, and what follows that closely. Figures may stand anywhere."""
        kept: Row = []
        reach = max(head.right - self._em, head.left + MIN_WIDTH * self._em)
        for piece in (piece for piece in row if piece.box.right > head.left):
            if piece.box.left > reach and (kept or piece.has_words):
                break
            kept.append(piece)
            reach = piece.box.right + piece.size * (4 if len(piece.text) == 1 else 1.5)
        return kept

    def _lines(self, rows: list[Row], head: Box, is_in_grid: bool) -> list[Row]:
        lines: list[Row] = []
        for row in filter(None, rows):
            box, text, size = Box.around(piece.box for piece in row), _text(row), max(piece.size for piece in row)
            if not re.search(r"\w", text) or _SECTION.match(text) or TICK.search(row[0].phrase.text):
                break  # a currency sign that was printed for a second amount, a heading, or a checkbox's label
            if any(piece.paragraph[0] in self._taken for piece in row):
                break
            if lines:
                last = Box.around(piece.box for piece in lines[-1])
                is_alike = size > self._large and 0.7 < size / lines[0][0].size < 1.4 and row[0] not in self._small
                fits = is_alike and box.top - last.bottom < size and abs(box.left - last.left) < 2 * size
            elif size > self._large or not any(piece.has_words for piece in row):
                fits = box.top - head.bottom < MAX_DEPTH * self._em and (size > self._large or bool(self._numbered))
            else:
                fits = is_in_grid and box.top - head.bottom < CLOSE_UNDER * self._em and not _is_sentence(row[0])
            if not fits:
                break
            lines.append(row)
            if _is_comb(row):
                break
        return lines


def _rows(pieces: list[Piece]) -> list[Row]:
    rows: list[Row] = []
    for piece in sorted(pieces, key=lambda piece: piece.box.center_y):
        if rows and rows[-1][0].box.overlap_y(piece.box) > 0.5 * min(piece.size, rows[-1][0].size):
            rows[-1].append(piece)
        else:
            rows.append([piece])
    return [sorted(row, key=lambda piece: piece.box.left) for row in rows]


def _is_sentence(piece: Piece) -> bool:
    return len(piece.paragraph) > 1 or (piece.text.count(" ") > 3 and piece.text.endswith((".", ":", ";", ",")))


def _is_comb(row: Row) -> bool:
    """It has a cell for each sign."""
    return len(row) > 2 and all(len(piece.text) == 1 for piece in row)


def _text(row: Row) -> str:
    if _is_comb(row):
        return "".join(piece.text for piece in row).replace("–", "-")
    return " ".join(piece.text for piece in row)
