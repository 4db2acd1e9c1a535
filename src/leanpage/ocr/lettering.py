"""Measures a line's ink for what the recogniser does not give: word edges, baseline, size and weight."""

import math
import re
from dataclasses import dataclass
from itertools import pairwise, takewhile
from statistics import median

import cv2
import numpy as np
from numpy.typing import NDArray

from leanpage.document.content import ASCENT, Font, Origin, Word
from leanpage.document.geometry import Affine, Box
from leanpage.document.model import Mark, MarkStyle
from leanpage.document.pixels import Pixels
from leanpage.document.spatial import BoxIndex
from leanpage.document.text import UNSPACED
from leanpage.ocr.foreign import ForeignLine
from leanpage.ocr.networks import STRIP_HEIGHT
from leanpage.ocr.recognition import Reading
from leanpage.ocr.strips import clean_strip

CAPITAL_HEIGHT, SMALL_HEIGHT, IDEOGRAPH_HEIGHT = 0.72, 0.49, 0.92  # ems, in a typical face
MISSED_SPACE = 0.62  # ems of white that part words even where no space was read
AFTER_COMMA = 0.2  # and that do so between a comma and a letter
SIDE_BEARING = 0.04  # the white that a text layer counts to each end of a word
INK = 0.45
BOLD = 1.27  # strokes this much heavier than the page's usual ones
SAME_SIZE, SAME_FOREIGN_SIZE = 0.07, 0.16
# Few scripts have an x-height. This is the height, in ems, of the band that holds four fifths of a line's ink.
USUAL_BAND = 0.53
BANDS = {"Hang": 0.68, "Mymr": 0.85, "Ethi": 0.57} | dict.fromkeys(("Cyrl", "Grek", "Armn", "Viet"), 0.47)
CAPITALS_BAND = 1.35  # of that of small letters

RAISED, SCRIPT = 0.24, 0.62  # ems: the foot of a raised digit above the baseline, and its height
_MAY_END_RAISED = re.compile(r"([0-9]+)[.,;:)]?$")
_TALL = frozenset("bdfhkl()[]/?!%&#$£€")
_WIDTHS = {
    **dict.fromkeys("iljI.,:;'’|! ", 0.27), **dict.fromkeys("ftr()[]-/", 0.35), **dict.fromkeys("mwMW%@—", 0.82),
    **dict.fromkeys("ABCDEFGHKLNOPQRSTUVXYZ&", 0.68), **dict.fromkeys("acesz", 0.46),
}  # fmt: skip


@dataclass(slots=True)
class MeasuredLine:
    words: list[Word]
    strokes: list[float]  # the stroke width of each word, in page units
    contrast: float  # grey levels between ink and paper


def measure(reading: Reading, to_page: Affine, origin: Origin) -> MeasuredLine:
    line, (ink, paper, full) = reading.line, _ink(reading.strip)
    along, across = line.length / ink.shape[1], line.height / STRIP_HEIGHT
    top, small_top, baseline = _heights(ink)
    size = _size_from_height(reading.text, baseline - top, baseline - small_top) * across
    # Handwriting has small letters, but the wide spaces of large ones.
    size = min(
        max(size, (0.5 if reading.confidence > 0.94 or len(reading.text) < 6 else 0.85) * line.height),
        1.15 * line.height,
    )
    band = ink[int(top) : min(STRIP_HEIGHT, math.ceil(baseline) + 2)]
    pieces = _pieces(reading, band.max(axis=0) > INK, size / along)
    monospace = _is_monospace(reading)
    if len(pieces) > 1 and not monospace:
        size = _refined_by_width(size, reading.text, pieces, along)
    frame = line.frame.then(to_page)
    turns = round(math.atan2(frame.b, frame.a) / (math.pi / 2)) % 4
    word_top = baseline * across - line.height / 2 - ASCENT * size
    # Words of one line share its middle, so that what slope remains cannot pull them apart.
    is_horizontal = turns == 0 and abs(frame.b / frame.a) * line.length < 0.6 * size
    middle = frame.point(0, word_top + size / 2)[1]
    measured, em = MeasuredLine([], [], abs(paper - full)), size * frame.scale
    for start, end, left, right in pieces:
        box = frame.box(Box(left * along - line.length / 2, word_top, right * along - line.length / 2, word_top + size))
        if turns == 0:
            y = middle if is_horizontal else box.center_y
            box = Box(box.left - SIDE_BEARING * em, y - em / 2, box.right + SIDE_BEARING * em, y + em / 2)
        confidence = sum(reading.probabilities[start:end]) / (end - start)
        font, color = Font(monospace=monospace), (full, full, full)
        measured.words.append(
            Word(
                reading.text[start:end].replace(" ", ""),
                box,
                em,
                font,
                color,
                origin,
                confidence,
                turns,
                _raised_end(reading.text[start:end].replace(" ", ""), ink[:, left:right], baseline, size / across),
                is_scanned=True,
            )
        )
        measured.strokes.append(_stroke(ink[int(small_top) : math.ceil(baseline), left:right]) * along * frame.scale)
    return measured


def measure_foreign(found: ForeignLine, pixels: Pixels, to_page: Affine, origin: Origin) -> MeasuredLine:
    """For a line whose words, with their edges, came from another recogniser."""
    line, (ink, paper, full) = found.first.line, _ink(found.first.strip)
    frame, along = line.frame.then(to_page), line.length / ink.shape[1]
    top, bottom = (edge * line.height for edge in clean_strip(pixels, line).band)
    is_capitals = "".join(token.text for token in found.tokens).isupper()
    band = BANDS.get(found.recognition.script, USUAL_BAND) * (CAPITALS_BAND if is_capitals else 1)
    size, middle = max((bottom - top) / band, 0.3 * line.height), (top + bottom) / 2
    turns = round(math.atan2(frame.b, frame.a) / (math.pi / 2)) % 4
    is_horizontal = turns == 0 and abs(frame.b / frame.a) * line.length < 0.6 * size
    measured, em = MeasuredLine([], [], abs(paper - full)), size * frame.scale
    for word in found.words(ink.max(axis=0) > INK):
        left, right = (word.start - 0.5) * line.length, (word.end - 0.5) * line.length
        box = frame.box(Box(left, middle - size / 2, right, middle + size / 2))
        if turns == 0:
            y = frame.point(0, middle)[1] if is_horizontal else box.center_y
            box = Box(box.left, y - em / 2, box.right, y + em / 2)
        measured.words.append(
            Word(
                word.text,
                box,
                em,
                Font(),
                (full,) * 3,
                origin,
                word.confidence,
                turns,
                recognition=found.recognition,
                is_scanned=True,
            )
        )
        columns = slice(int(word.start * ink.shape[1]), math.ceil(word.end * ink.shape[1]))
        measured.strokes.append(_stroke(ink[STRIP_HEIGHT // 4 : -STRIP_HEIGHT // 4, columns]) * along * frame.scale)
    return measured


def settle_styles(lines: list[MeasuredLine], same_size: float = SAME_SIZE) -> list[Word]:
    """Measurements are noisy, and layout compares them. Snap sizes to the page's usual ones, and decide on bold."""
    words = [word for line in lines for word in line.words]
    if not words:
        return []
    usual_size = median(word.size for word in words)
    usual_stroke = median(stroke for line in lines for stroke in line.strokes) or 1.0
    usual_contrast = median(line.contrast for line in lines for _ in line.words) or 1.0
    long = (line.words for line in lines if sum(len(word.text) for word in line.words) > 7)
    index = BoxIndex(((Box.around(word.box for word in words), words[0].size) for words in long), band=2 * usual_size)
    for line in lines:
        size = line.words[0].size if line.words else usual_size
        length = sum(len(word.text) for word in line.words)
        tolerance = same_size + SAME_SIZE * (0 if length > 7 else 1 if length > 3 else 4)
        # A few letters say little of their size. In a table, that of the longer lines around them says more.
        near = index.touching(line.words[0].box.grown(20 * size, 3 * size)) if 0 < length <= 7 else []
        sizes = [usual_size, median(near)] if len(near) > 1 and median(near) < 0.9 * usual_size else [usual_size]
        settled = min(sizes, key=lambda one: abs(size / one - 1))
        # Blur widens thin strokes and fades them. So small print differs little in width, and bold is also darker.
        ratio = size / usual_size
        expected = usual_stroke * min(ratio, 1.25) ** 0.4 * max(ratio / 1.25, 1)
        darkness = min(max(line.contrast / usual_contrast, 0.95), 1.25)
        weights = [darkness * stroke / expected for stroke in line.strokes]
        for word, bold in zip(line.words, _bold_words(line.words, weights), strict=True):
            word.font = word.font._replace(bold=bold)
            if word.turns == 0 and abs(size / settled - 1) < tolerance:
                top = word.baseline - ASCENT * settled
                word.size, word.box = settled, Box(word.box.left, top, word.box.right, top + settled)
    return words


def _bold_words(words: list[Word], weights: list[float]) -> list[bool]:
    """A line is bold as a whole, up to a point (a run-in heading), or not at all."""
    best, best_count, total = 0.0, 0, 0.0
    for count, (word, weight) in enumerate(zip(words, weights, strict=True), 1):
        total += len(word.text) * min(max(weight - BOLD, -0.2), 0.2)
        if total > best:
            best, best_count = total, count
    if best > 0 and total > best - 0.45:
        best_count = len(words)
    return [place < best_count and (best > 0.5 or best_count == len(words)) for place in range(len(words))]


def _ink(strip: NDArray[np.uint8]) -> tuple[NDArray[np.float32], int, int]:
    """Each pixel from 0 for paper to 1 for ink, whichever of the two is darker; and their grey levels."""
    gray = cv2.cvtColor(strip, cv2.COLOR_RGB2GRAY)
    inner = gray[STRIP_HEIGHT // 6 : -STRIP_HEIGHT // 6]  # a rule above or below may be darker than the text
    shares = np.cumsum(np.bincount(inner.ravel(), minlength=256)) / inner.size
    paper_is_light = _is_dark_on_light(np.asarray(gray))
    darkest, dark, light, lightest = np.searchsorted(shares, (0.03, 0.25, 0.75, 0.97)).tolist()
    paper, full = (light, darkest) if paper_is_light else (dark, lightest)
    ink = np.clip((gray.astype(np.float32) - paper) / ((full - paper) or 1), 0, 1)
    ink[(ink > INK).mean(axis=1) > 0.92] = 0  # an underline or a rule
    ink[:, (ink > INK).mean(axis=0) > 0.95] = 0
    return ink, paper, full


def _is_dark_on_light(gray: NDArray[np.uint8]) -> bool:
    shares = np.cumsum(np.bincount(gray.ravel(), minlength=256)) / gray.size
    darkest, usual, lightest = np.searchsorted(shares, (0.02, 0.5, 0.98)).tolist()
    return bool(usual - darkest >= lightest - usual)


def _heights(ink: NDArray[np.float32]) -> tuple[float, float, float]:
    """The rows of the tops of tall letters, the tops of small ones, and the baseline."""
    profile = np.maximum(ink - 0.3, 0).sum(axis=1)
    middle = STRIP_HEIGHT // 2
    body = float(np.median(profile[middle - 5 : middle + 6]))
    if body <= 0:
        return 0.2 * STRIP_HEIGHT, 0.35 * STRIP_HEIGHT, 0.8 * STRIP_HEIGHT

    def reach(step: int, level: float) -> float:
        row = middle
        while 0 < row < STRIP_HEIGHT - 1 and (profile[row + step] > level or abs(row - middle) < 4):
            row += step
        inside, outside = profile[row], profile[min(max(row + step, 0), STRIP_HEIGHT - 1)]
        return row + 0.5 + step * min(max(float((inside - level) / max(inside - outside, 1e-6)), 0), 1)

    small_top = reach(-1, 0.55 * body)
    # Descenders of the line above may reach into the strip: tall letters end where the ink is thinnest.
    floor = float(profile[: int(small_top) + 1].min())
    return min(reach(-1, floor + 0.04 * body), small_top), small_top, reach(1, 0.5 * body)


def _size_from_height(text: str, tall: float, small: float) -> float:
    if 2 * len(UNSPACED.findall(text)) > len(text):
        return tall / IDEOGRAPH_HEIGHT
    tall_letters = sum(char in _TALL or char.isupper() or char.isdigit() for char in text)
    return tall / CAPITAL_HEIGHT if tall_letters else small / SMALL_HEIGHT


def _refined_by_width(size: float, text: str, pieces: list[tuple[int, int, int, int]], along: float) -> float:
    """Heights are measured to a pixel or so; the widths of many letters average out better."""
    letters = "".join(text[start:end] for start, end, _, _ in pieces)
    if len(letters) < 8 or sum(map(str.isalnum, letters)) < 0.7 * len(letters) or UNSPACED.search(letters):
        return size
    ems = sum(_WIDTHS.get(char, 0.52) for char in letters) - 0.06 * len(pieces)
    by_width = along * sum(right - left for _, _, left, right in pieces) / ems
    return math.sqrt(size * min(max(by_width, size / 1.3), size * 1.3))


def _pieces(reading: Reading, inked: NDArray[np.bool_], em: float) -> list[tuple[int, int, int, int]]:
    """Each word's start and end in the text, and its left and right in the strip."""
    text, places, width = reading.text, reading.places, len(inked)
    printed = [index for index, char in enumerate(text) if char != " "]
    if not printed:
        return []
    edges = np.flatnonzero(np.diff(inked, prepend=True, append=True))
    gap_starts, gap_ends = edges[0::2], edges[1::2]
    gap_widths = (gap_ends - gap_starts).tolist()
    after = np.searchsorted((gap_starts + gap_ends) / 2, places).tolist()
    first = int(gap_ends[0]) if len(edges) and gap_starts[0] == 0 else 0
    last = int(gap_starts[-1]) if len(edges) and gap_ends[-1] == width else width
    pieces, start, left = [], printed[0], max(first, int(places[printed[0]] - 0.8 * em))
    for before, index in pairwise(printed):
        widest = max(range(after[before], after[index]), key=gap_widths.__getitem__, default=None)
        spaced = index > before + 1
        pair = text[before] + text[index]
        # The white around a narrow 1 passes for a space.
        if (
            spaced
            and pair.isdigit()
            and widest is not None
            and gap_widths[widest] < (0.16 + 0.1 * pair.count("1")) * em
        ):
            continue
        if not spaced:
            ideographs = UNSPACED.match(text[before]) or UNSPACED.match(text[index])
            wide = 1.1 if ideographs else MISSED_SPACE if pair.isalpha() else 0.85
            wide = AFTER_COMMA if pair[0] in ",;" and pair[1].isalpha() and not ideographs else wide
            if widest is None or gap_widths[widest] < wide * em:
                continue
        middle = (places[before] + places[index]) / 2
        end, begin = (middle - 1, middle + 1) if widest is None else (gap_starts[widest], gap_ends[widest])
        pieces.append((start, before + 1, left, int(min(end, places[before] + em))))
        start, left = index, int(max(begin, places[index] - em))
    pieces.append((start, printed[-1] + 1, left, min(last, int(places[printed[-1]] + 0.8 * em))))
    return [(start, end, min(left, width - 1), max(right, left + 1)) for start, end, left, right in pieces]


def _raised_end(text: str, ink: NDArray[np.float32], baseline: float, em: float) -> tuple[Mark, ...]:
    """A footnote's mark, or a power, at the end of a word. The recogniser reads it as one more digit."""
    if not (found := _MAY_END_RAISED.search(text)):
        return ()
    inked = ink[max(round(baseline - 1.05 * em), 0) : round(baseline + 0.1 * em)] > INK
    edges = np.flatnonzero(np.diff(inked.any(axis=0), prepend=False, append=False)).reshape(-1, 2)
    rows = [np.flatnonzero(inked[:, left:right].any(axis=1)) for left, right in edges]
    marks = [(own[0] / em, (own[-1] + 1) / em) for own in rows if len(own) > 0.3 * em]  # without the stops
    # The word's own letters give the baseline, which a bent or slanted line moves.
    foot = median(bottom for _, bottom in marks[: -min(len(found[1]), 2)][-3:] or marks or [(0, 0)])
    foot = min(foot, len(inked) / em)
    raised = len([*takewhile(lambda mark: foot - mark[1] > RAISED and mark[1] - mark[0] < SCRIPT, marks[::-1])])
    if not 0 < raised < len(marks) or raised > min(len(found[1]), found.end(1) - 1, 3):
        return ()
    # Two raised digits may touch, but after a letter all of them are raised.
    is_after_word = found.start(1) > 0 and text[found.start(1) - 1].isalpha() and len(found[1]) < 3
    return (Mark(found.start(1) if is_after_word else found.end(1) - raised, found.end(1), MarkStyle.SUPERSCRIPT),)


def _is_monospace(reading: Reading) -> bool:
    """In a typewriter face, narrow letters are as far apart as wide ones."""
    text, places = reading.text, reading.places
    steps = [(text[at : at + 2], places[at + 1] - places[at]) for at in range(len(text) - 1)]
    if len(steps) < 12 or UNSPACED.search(text):
        return False
    widths = np.array([sum(_WIDTHS.get(char, 0.52) for char in pair) for pair, _ in steps if " " not in pair])
    distances = np.array([step for pair, step in steps if " " not in pair])
    if len(widths) < 14 or widths.std() < 0.13:
        return False
    slope = float(np.cov(widths, distances)[0, 1] / widths.var(ddof=1))
    return bool(slope * widths.mean() / distances.mean() < 0.12 and distances.std() < 0.3 * distances.mean())


def _stroke(ink: NDArray[np.float32]) -> float:
    """The mean width of the strokes that a horizontal line through a word crosses."""
    ink = ink[len(ink) // 5 : len(ink) - len(ink) // 5]
    crossings = float(np.abs(np.diff(ink, axis=1, prepend=0, append=0)).sum()) / 2 if ink.size else 0.0
    return float(ink.sum()) / crossings if crossings else 0.0
