"""Tells handwriting from print, and gives it the even lines that layout expects of type.

A page is handwritten if its usual line is unsure and two copies of a letter differ in shape, which worn print's seldom
do. Its words get one size and even spaces, so that layout finds no gutters or headings in them.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median

import cv2
import numpy as np

from leanpage.document.content import Origin, Word
from leanpage.document.geometry import Affine, Box
from leanpage.ocr.recognition import FLAWLESS_LINE, SURE_LINE, Reading

# Two copies of a letter correlate by 0.6 to 0.72 in a hand, by 0.7 to 0.9 in worn print, and by 0.97 in good print.
NEAT_HAND_LIKENESS, HAND_LIKENESS, PRINT_LIKENESS = 0.66, 0.76, 0.85
MIN_PAGE_PAIRS, MIN_LINE_PAIRS, ENOUGH_PAIRS = 20, 3, 400
SLACK_ALONG, SLACK_ACROSS = 8, 4  # strip pixels by which a letter may be off its place

EM = 0.65  # of a detected line's height
SAME_HEIGHT = 1.5  # loops and tails alone make one line this much taller than another
SPACE = 0.25  # ems
MISSED_SPACE = 2.6  # usual steps between two letters, which part words even where no space was read
MAX_REACH = 1.3  # ems from its outer letters, by which a word is widened towards its neighbour
MAX_DRIFT = 1.0  # ems that a line may rise or fall and still be set horizontal

MIN_DIVIDER = 3.0  # ems
MIN_SIDE = 0.15  # of the words along a rule; fewer on one side are notes in a margin
MAX_CROSSED = 0.1  # of a rule's length, through the middle of words


def is_handwritten(readings: Sequence[Reading]) -> bool:
    """Whether most of the text is. Poor print is unsure too, but it repeats the shapes of its letters."""
    confidences = [confidence for reading in readings for confidence in [reading.confidence] * len(reading.text)]
    if not confidences or (usual := median(confidences)) >= FLAWLESS_LINE:
        return False
    likenesses: list[float] = []
    for reading in sorted(readings, key=lambda reading: abs(reading.confidence - usual)):
        likenesses += _likenesses(reading)
        if len(likenesses) >= ENOUGH_PAIRS:
            break
    limit = HAND_LIKENESS if usual < SURE_LINE else NEAT_HAND_LIKENESS
    return len(likenesses) >= MIN_PAGE_PAIRS and median(likenesses) < limit


def is_printed(reading: Reading) -> bool:
    """For a line on a handwritten page, such as its letterhead."""
    likenesses = list(_likenesses(reading)) if reading.confidence >= SURE_LINE else []
    return len(likenesses) >= MIN_LINE_PAIRS and median(likenesses) > PRINT_LIKENESS


def _likenesses(reading: Reading) -> Iterator[float]:
    """How closely each letter matches the last one of its kind in the line."""
    if len(reading.places) < 2:
        return
    gray = cv2.cvtColor(reading.strip, cv2.COLOR_RGB2GRAY)
    half = max(4, round(0.45 * float(np.median(np.diff(reading.places)))))
    reach, latest = half + SLACK_ALONG, dict[str, int]()
    for char, x in zip(reading.text, map(round, reading.places), strict=True):
        if not char.isalnum() or not reach <= x <= gray.shape[1] - reach:
            continue
        if char in latest:
            letter = gray[2 * SLACK_ACROSS : -2 * SLACK_ACROSS, latest[char] - half : latest[char] + half]
            around = gray[SLACK_ACROSS:-SLACK_ACROSS, x - reach : x + reach]
            yield float(cv2.matchTemplate(around, letter, cv2.TM_CCOEFF_NORMED).max())
        latest[char] = x


def written_words(readings: Sequence[Reading], to_page: Affine, origin: Origin) -> list[Word]:
    """Measured from the ink, a hand's sizes would pass for headings and its spaces for gutters."""
    if not readings:
        return []
    usual = median(reading.line.height for reading in readings for _ in reading.text)
    longest = max(reading.line.length for reading in readings)
    words: list[Word] = []
    for reading in readings:
        line = reading.line
        # A full line is tall because it curves, or takes in a word written above it.
        is_usual = 1 / SAME_HEIGHT < line.height / usual < SAME_HEIGHT or line.length > 0.8 * longest
        words += _words_of(reading, EM * (usual if is_usual else line.height), to_page, origin)
    return words


def _words_of(reading: Reading, size: float, to_page: Affine, origin: Origin) -> Iterator[Word]:
    line, frame = reading.line, reading.line.frame.then(to_page)
    places = [(place / reading.strip.shape[1] - 0.5) * line.length for place in reading.places]
    turns = round(math.atan2(frame.b, frame.a) / (math.pi / 2)) % 4
    is_horizontal = turns == 0 and abs(frame.b / frame.a) * line.length < MAX_DRIFT * size
    em = size * frame.scale
    spans = _word_spans(reading.text, places)
    for number, (start, end) in enumerate(spans):
        first, last = places[start], places[end - 1]
        before = first - places[spans[number - 1][1] - 1] if number else size
        after = places[spans[number + 1][0]] - last if number + 1 < len(spans) else size
        left, right = (min(max((gap - SPACE * size) / 2, 0.5), MAX_REACH * size) for gap in (before, after))
        box = frame.box(Box(first - left, -size / 2, last + right, size / 2))
        if turns == 0:
            y = frame.point(0, 0)[1] if is_horizontal else box.center_y
            box = Box(box.left, y - em / 2, box.right, y + em / 2)
        confidence = sum(reading.probabilities[start:end]) / (end - start)
        yield Word(reading.text[start:end], box, em, origin=origin, confidence=confidence, turns=turns, is_scanned=True)


def _word_spans(text: str, places: list[float]) -> list[tuple[int, int]]:
    letters = [index for index, char in enumerate(text) if not char.isspace()]
    steps = [places[after] - places[before] for before, after in pairwise(letters)]
    wide = MISSED_SPACE * median(steps) if steps else math.inf
    spans = [(index, index + 1) for index in letters[:1]]
    for index, step in zip(letters[1:], steps, strict=True):
        start, end = spans[-1]
        if index > end or (step > wide and text[index].isalnum()):
            spans.append((index, index + 1))
        else:
            spans[-1] = (start, index + 1)
    return spans


def is_paper_ruling(rules: Sequence[Box], words: Sequence[Word]) -> bool:
    """A table's vertical rules stand between its words. Lined paper has none there, and squares are written across."""
    clear = crossed = 0.0
    em = median(word.size for word in words) if words else math.inf
    for rule in (rule for rule in rules if rule.height > MIN_DIVIDER * em):
        beside = [word.box for word in words if rule.top < word.box.center_y < rule.bottom]
        before = sum(box.center_x < rule.center_x for box in beside)
        if min(before, len(beside) - before) <= MIN_SIDE * len(beside):
            continue
        across = sum(abs(box.center_x - rule.center_x) < box.width / 4 for box in beside)
        if across * em > MAX_CROSSED * rule.height:
            crossed += rule.height
        else:
            clear += rule.height
    return crossed >= clear
