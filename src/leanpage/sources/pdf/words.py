"""Characters to words. Distances are in ems."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import median

import numpy as np
from numpy.typing import NDArray

from leanpage.document.content import ASCENT, Word
from leanpage.document.geometry import Affine, Box
from leanpage.document.model import Mark, MarkStyle
from leanpage.document.percentiles import percentile
from leanpage.document.text import SOFT_HYPHEN, UNSPACED
from leanpage.sources.pdf.characters import Characters

WORD_GAP = 0.14  # this wide a gap parts words, with or without a space character
GUESSED_WORD_GAP = 0.09  # enough where PDFium, too, infers a space
F_OVERHANG = 0.07  # the box of an f includes its hook, which reaches into the space after it
IDEOGRAPH_GAP = 0.6  # justified Chinese spreads its characters
SAME_LINE = 0.62
DROP_CAP = 1.9  # a change of size that no word has
SCRIPT_SIZE, RAISED, LOWERED = 0.88, 0.17, 0.08
MAX_TRACKING = 0.65  # the widest gap between the letters of a spaced-out word
LETTER_WIDTH = 0.55
MAX_LONE_ACCENTS = 1000
MAX_TILT = math.radians(12)

_NO_MARKS: tuple[Mark, ...] = ()
_PRESENTATION_FORMS = re.compile("[\ufb00-\ufdff\ufe70-\ufefc\u2e9f\u2ef3\u2f00-\u2fd5]+")
_ACCENTS = dict(
    zip("´`¨ˆ˜ˇ˘˚¸˙˝¯", "\u0301\u0300\u0308\u0302\u0303\u030c\u0306\u030a\u0327\u0307\u030b\u0304", strict=True)
) | {"^": "\u0302", "~": "\u0303"}


@dataclass(slots=True, eq=False)
class LayerWord:
    word: Word
    handle: int  # of its text object
    invisible: bool
    unmapped: bool  # the font names no Unicode character for its first letter
    places: Sequence[int]  # of its characters


@dataclass(slots=True)
class Placed:
    """Each character's place on the upright page, and along and across its own line."""

    boxes: NDArray[np.float64]
    start: NDArray[np.float64]
    end: NDArray[np.float64]
    baseline: NDArray[np.float64]
    size: NDArray[np.float64]
    angle: NDArray[np.float64]


def build_words(
    characters: Characters, placed: Placed, taken: NDArray[np.bool_], cuts: NDArray[np.bool_]
) -> list[LayerWord]:
    """The words of all characters that are not yet `taken`. `cuts` says after which a word must end."""
    starts = _word_starts(characters, placed, cuts | np.diff(taken))
    sizes, baselines, angles = placed.size.tolist(), placed.baseline.tolist(), placed.angle.tolist()
    numbers, texts = characters.run_numbers, _with_late_accents(characters, placed, starts, taken)
    corners = np.hstack(
        [np.minimum.reduceat(placed.boxes[:, :2], starts), np.maximum.reduceat(placed.boxes[:, 2:], starts)]
    )
    uneven = np.minimum.reduceat(placed.size, starts) < SCRIPT_SIZE * np.maximum.reduceat(placed.size, starts)
    mixed = uneven | (np.minimum.reduceat(numbers, starts) != np.maximum.reduceat(numbers, starts))
    maths = np.maximum.reduceat(np.array([run.font.math for run in characters.runs])[numbers], starts)
    words, is_taken, run_of = [], taken.tolist(), numbers.tolist()
    for start, end, corner, is_mixed, is_math in zip(
        starts, [*starts[1:], len(numbers)], corners.tolist(), mixed.tolist(), maths.tolist(), strict=True
    ):
        if is_taken[start]:
            continue
        main, scripts = start, _NO_MARKS
        if is_mixed:
            main = main_character(characters.texts, sizes, start, end)
            scripts = script_marks(characters.texts, sizes, baselines, range(start, end), main)
        text = "".join(texts[start:end])
        if not text.isascii() or "`" in text or "^" in text or "~" in text:
            text = _normalised(texts[start:end], placed.boxes[start:end].tolist())
            if len(text) != end - start:
                scripts = moved_to_end(scripts, end - start, len(text))
        if text:
            run, size, angle = characters.runs[run_of[main]], sizes[main], angles[main]
            box = word_box(corner, size, baselines[main], angle)
            word = Word(text, box, size, run.font, run.color, turns=round(angle / (math.pi / 2)) % 4, scripts=scripts)
            word.has_math_font, word.is_slanted = is_math, MAX_TILT < angle % (math.pi / 2) < math.pi / 2 - MAX_TILT
            words.append(LayerWord(word, run.handle, run.invisible, characters.is_unmapped(start), range(start, end)))
    return words


def _with_late_accents(
    characters: Characters, placed: Placed, starts: list[int], taken: NDArray[np.bool_]
) -> list[str]:
    """The characters, where each accent that is drawn after its whole word has joined the letter that it stands on."""
    texts = list(characters.texts)
    lone = [at for at, end in pairwise([*starts, len(texts)]) if end - at == 1 and texts[at] in _ACCENTS]
    for at in (at for at in lone[:MAX_LONE_ACCENTS] if not taken[at]):
        middle = (placed.start[at] + placed.end[at]) / 2
        on_line = np.abs(placed.baseline - placed.baseline[at]) < 0.4 * placed.size[at]
        under = np.flatnonzero(on_line & (placed.start < middle) & (middle < placed.end) & ~taken).tolist()
        letters = [
            place for place in under if abs(place - at) > 1 and texts[place].isascii() and texts[place].isalpha()
        ]
        if letters and not any(characters.runs[characters.run_numbers[place]].font.math for place in (at, letters[0])):
            texts[at], texts[letters[0]] = "", texts[letters[0]] + _ACCENTS[texts[at]]
    return texts


def word_box(corners: list[float], size: float, baseline: float, angle: float) -> Box:
    """Horizontal words are one em high: fonts state their own heights too loosely to compare."""
    left, top, right, bottom = corners
    if abs(angle) < MAX_TILT:
        top = baseline - ASCENT * size if abs(angle) < 0.01 else (top + bottom - size) / 2
        bottom = top + size
    return Box(left, top, right, bottom)


def place_characters(characters: Characters, frame: Affine, turns: int) -> Placed:
    boxes, numbers, runs = characters.boxes_in(frame), characters.run_numbers, characters.runs
    angles = (np.array([run.angle for run in runs]) + turns * math.pi / 2 + math.pi) % math.tau - math.pi
    angle, cos, sin = angles[numbers], np.cos(angles)[numbers], np.sin(angles)[numbers]
    width, height = boxes[:, 2] - boxes[:, 0], boxes[:, 3] - boxes[:, 1]
    middle = (boxes[:, 0] + width / 2) * cos + (boxes[:, 1] + height / 2) * sin
    reach = (width * np.abs(cos) + height * np.abs(sin)) / 2
    xs, ys = np.array([run.origin for run in runs])[numbers].T
    baseline = (frame.b * xs + frame.d * ys + frame.f) * cos - (frame.a * xs + frame.c * ys + frame.e) * sin
    size = np.array([run.size for run in runs])[numbers]
    # A Type 3 font may keep its real scale in a matrix of its own, which PDFium does not show.
    drawn = 2 * reach / LETTER_WIDTH
    fonts: dict[str, int] = {}
    names = np.array([fonts.setdefault(run.font.name, len(fonts)) for run in runs])[numbers]
    for name in fonts.values():
        of_font = names == name
        ratio = percentile(drawn[of_font] / np.maximum(size[of_font], 1e-6), 60)
        if ratio > 5 or (0 < ratio < 0.2 and np.count_nonzero(of_font) > 5):
            size[of_font] *= ratio
    # Vertical writing moves down the page within one object, so the object's origin says nothing about a character.
    adrift = (np.abs(angle) < 0.01) & ((baseline < boxes[:, 1] - size) | (baseline > boxes[:, 3] + size))
    baseline[adrift] = (boxes[:, 3] - (1 - ASCENT) * size)[adrift]
    return Placed(boxes, middle - reach, middle + reach, baseline, np.maximum(size, 0.01), angle)


def _word_starts(characters: Characters, placed: Placed, cuts: NDArray[np.bool_]) -> list[int]:
    em = np.maximum(placed.size[1:], placed.size[:-1])
    # Right-to-left text runs backwards, so measure the gap on either side.
    gap = np.maximum(placed.start[1:] - placed.end[:-1], placed.start[:-1] - placed.end[1:]) / em
    apart = (
        (np.abs(np.diff(placed.baseline)) > SAME_LINE * em)
        | (np.abs(np.diff(placed.angle)) > 0.3)
        | (em > DROP_CAP * np.minimum(placed.size[1:], placed.size[:-1])) & (np.diff(placed.baseline) < -0.25 * em)
        | characters.after_space[1:]
        | cuts
        | np.diff(np.array([run.invisible for run in characters.runs])[characters.run_numbers])
    )
    texts = characters.texts
    overhang = F_OVERHANG * (np.array(texts[:-1], object) == "f")
    spaced = gap + overhang > np.where(characters.after_guessed_space[1:], GUESSED_WORD_GAP, WORD_GAP)
    for place in np.flatnonzero(spaced & ~apart & (gap < IDEOGRAPH_GAP)).tolist():
        if not texts[place].isascii() and UNSPACED.match(texts[place]) and UNSPACED.match(texts[place + 1]):
            spaced[place] = False
    # Emphasis needs a word of its own. Layout joins the ideographs again.
    bold = np.array([run.font.bold for run in characters.runs])[characters.run_numbers]
    for place in np.flatnonzero(np.diff(bold)).tolist():
        apart[place] |= bool(UNSPACED.match(texts[place]) and UNSPACED.match(texts[place + 1]))
    _close_tracking(texts, gap, spaced, apart | (gap > MAX_TRACKING))
    return [0, *(np.flatnonzero(apart | spaced) + 1).tolist()]


def _close_tracking(
    texts: list[str], gap: NDArray[np.float64], spaced: NDArray[np.bool_], apart: NDArray[np.bool_]
) -> None:
    """In s p a c e d   o u t text, only the gaps that are clearly wider than the rest part words."""
    count = [0, *np.cumsum(spaced).tolist()]
    for before, last in pairwise([-1, *np.flatnonzero(apart).tolist(), len(gap)]):
        inner = slice(before + 1, last)
        if last - before < 3 or 2 * (count[last] - count[before + 1]) < last - before - 1:
            continue
        letters = "".join(texts[before + 1 : last + 1])
        if sum(char.isalpha() and char < "\u0250" for char in letters) >= 0.7 * len(letters) and (
            len(letters) > 4 or letters.isupper()
        ):
            spaced[inner] = gap[inner] > median(gap[inner].tolist()) + WORD_GAP


def main_character(texts: list[str], sizes: list[float], start: int, end: int) -> int:
    """The character whose font stands for the word: a letter or digit of the largest size."""
    largest = max(sizes[start:end])
    full = [place for place in range(start, end) if sizes[place] > SCRIPT_SIZE * largest]
    return next((place for place in full if texts[place].isalnum()), full[0])


def script_marks(
    texts: list[str], sizes: list[float], baselines: list[float], places: range, main: int
) -> tuple[Mark, ...]:
    def style(place: int) -> MarkStyle | None:
        rise = (baselines[main] - baselines[place]) / sizes[main]
        if sizes[place] > SCRIPT_SIZE * sizes[main] or -LOWERED < rise < RAISED:
            return None
        return MarkStyle.SUPERSCRIPT if rise > 0 else MarkStyle.SUBSCRIPT

    marks, offset = [], 0
    for found, group in groupby(places, style):
        length = sum(len(texts[place]) for place in group)
        if found and length:
            marks.append(Mark(offset, offset + length, found))
        offset += length
    return tuple(marks)


def moved_to_end(scripts: tuple[Mark, ...], old_length: int, new_length: int) -> tuple[Mark, ...]:
    """Normalising changed the length; only a mark at the end of the word can still be placed."""
    shift = new_length - old_length
    return tuple(mark.shifted(shift) for mark in scripts if mark.end == old_length and mark.start + shift >= 0)


def _normalised(texts: list[str], boxes: list[list[float]]) -> str:
    for place, text in enumerate(texts):
        if text in _ACCENTS:  # TeX prints an accent as a character of its own, over its letter
            middle = (boxes[place][0] + boxes[place][2]) / 2
            for other in (place + 1, place - 1):
                if 0 <= other < len(texts) and texts[other].isalpha() and boxes[other][0] < middle < boxes[other][2]:
                    texts[place], texts[other] = "", texts[other].replace("ı", "i") + _ACCENTS[text]
                    break
    return in_plain_letters("".join(texts))


def in_plain_letters(text: str) -> str:
    """Composed, and with the letters that ligatures and other variants stand for."""
    # PDFium gives characters beyond the basic plane as surrogate pairs.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    text = _PRESENTATION_FORMS.sub(lambda match: unicodedata.normalize("NFKC", match[0]).strip(), text)
    return unicodedata.normalize("NFC", text.replace(SOFT_HYPHEN, "-"))
