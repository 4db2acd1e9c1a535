"""Fits the network's boxes to the words of a first reading, which it often cuts through. Pure. Sizes are in ems."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from leanpage.document import latex
from leanpage.document.content import Word
from leanpage.document.geometry import Box
from leanpage.document.lexicon import is_english
from leanpage.document.spatial import BoxIndex

REACH, WORD_GAP = 12.0, 0.8  # how far a formula may go on beyond its box, and across what gap
_FUNCTION = "|".join(latex.FUNCTIONS)
_SIGN = "[-−+=<>≤≥≠±×÷·]"
_GOES_ON, _CARRIES_ON = re.compile(f"(?:{_SIGN}|[(\\[{{]|{_FUNCTION})$"), re.compile(f"{_SIGN}|[)\\]}}]|{_FUNCTION}")
_LETTERS = re.compile(r"\W?([A-Za-zß-ÿ]{2,})\W*")
_RUN = re.compile(r"[A-Za-z]{4,}|[\u3040-\u9fff]{2}")
_LABEL = re.compile(r"\(?\d+[.)](?!\d+$)")
_SHORT_WORDS = re.compile("(?i)if|of|or|by|is|to|be|in|as|at|on|so|we")
_TERMS = re.compile(rf"(?:{_SIGN}\d*[A-Za-z](?![A-Za-z]{{2}})[^-−+=]*){{2}}|{_SIGN}\d+[a-z]|[a-z]{_SIGN}\d")
MIN_MARKED = 5  # formulas on a page, from which words that look like algebra need no mark


def fitted(boxes: Sequence[Box], words: Sequence[Word], em: float) -> list[Box]:
    index = BoxIndex(((word.box, word) for word in words), band=2 * em)
    found: list[Box] = []
    marked = BoxIndex(((box, box) for box in boxes), band=2 * em)
    algebra = (word.box for word in words if len(boxes) >= MIN_MARKED and _TERMS.search(word.text))
    unmarked = [box for box in algebra if not any(one.holds_center(box) for one in marked.touching(box))]
    for box in sorted(part for rough in (*boxes, *unmarked) for part in _fitted(rough, index, em)):
        met = [one for one in found if one.right > box.left and one.overlap_y(box) > 0.6 * min(one.height, box.height)]
        found = [*(one for one in found if one not in met), Box.around([box, *met])]
    return found


def has_prose(text: str) -> bool:
    return any(map(_is_prose, _RUN.findall(text)))


def _is_prose(letters: str) -> bool:
    if len(letters) == 2 and letters.isascii():
        return bool(_SHORT_WORDS.fullmatch(letters))
    return letters not in latex.FUNCTIONS and (len(letters) > 6 or not letters.isascii() or is_english(letters))


def _fitted(box: Box, index: BoxIndex[Word], em: float) -> Iterator[Box]:
    """Without the prose that it takes in, and with the rest of the formula."""
    near = index.touching(box.grown(REACH * em, 0))
    row = sorted((word for word in near if box.top < word.box.center_y < box.bottom), key=lambda word: word.box.left)
    prose = {word for at, word in enumerate(row) if _is_word(word, row[at - 1 : at], row[at + 1 : at + 2])}
    left = box.left
    for is_text, run in groupby((word for word in row if word.box.overlap_x(box) > 0), prose.__contains__):
        span = Box.around(word.box for word in run)
        if is_text:
            yield from _completed(box._replace(left=left, right=span.left - 0.1 * em), row, prose, em)
            left = span.right + 0.1 * em
    yield from _completed(box._replace(left=left), row, prose, em)


def _is_word(word: Word, before: Sequence[Word], after: Sequence[Word]) -> bool:
    """Between signs, "by" is a product."""
    if not (found := _LETTERS.fullmatch(word.text)) or found[1].isupper() or not _is_prose(found[1]):
        return False
    is_joined = any(_GOES_ON.search(one.text) for one in before) or any(_CARRIES_ON.match(one.text) for one in after)
    return len(found[1]) > 3 or not is_joined


def _completed(box: Box, row: Sequence[Word], prose: set[Word], em: float) -> Iterator[Box]:
    def is_in(word: Word) -> bool:
        return word not in prose and word.box.overlap_x(box) > min(0.3 * word.size, word.box.width / 2)

    def follow(word: Word, other: Word) -> bool:
        is_open = _GOES_ON.search(word.text) or (_CARRIES_ON.match(other.text) and word.text[-1] not in ".,;:")
        return bool(is_open) and other.box.left - word.box.right < WORD_GAP * em and not {word, other} & prose

    if box.width < 0.5 * em:
        return
    if own := [at for at, word in enumerate(row) if is_in(word)]:
        first, last = own[0], own[-1]
        while first and follow(row[first - 1], row[first]):
            first -= 1
        while last + 1 < len(row) and follow(row[last], row[last + 1]):
            last += 1
        # OCR may have dropped the space after a word or an exercise's number.
        if not has_prose(row[first].text) and not _LABEL.match(row[first].text):
            box = box._replace(left=min(box.left, row[first].box.left))
        if not has_prose(row[last].text):
            box = box._replace(right=max(box.right, row[last].box.right))
    yield box
