"""Makes a word of each formula on a scan, as `layout.maths` does for a text layer. Sizes are in ems."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from statistics import median
from string import ascii_letters, digits

import cv2
import numpy as np
from numpy.typing import NDArray

from leanpage.document import latex
from leanpage.document.content import ASCENT, Font, Formula, Origin, Word
from leanpage.document.geometry import Box
from leanpage.document.pixels import Pixels
from leanpage.document.spatial import BoxIndex
from leanpage.ocr.decoding.frames import SIGN_LOOKALIKES, Alphabet
from leanpage.ocr.decoding.search import best_path
from leanpage.ocr.maths.extents import fitted, has_prose
from leanpage.ocr.maths.marking import formula_boxes
from leanpage.ocr.maths.typesetting import AXIS, LEVELS, Shape, as_read, row_gaps, shapes_of, typeset
from leanpage.ocr.networks import RecogniserNetwork
from leanpage.ocr.recognition import LineReader
from leanpage.ocr.text_line import TextLine

MIN_SPOT, MARGIN, STOP_REACH = 0.07, 0.25, 0.55
STRETCH = 1.25  # narrow signs and scripts need frames of their own
MIN_WORKED = 3  # formulas, from which a page's short ones such as "n = 12" count as maths too
MIN_HINTS, MAX_FORMULAS = 6, 400
SURE_DIGIT = 0.98
MIN_DENSITY = 0.45  # spots to the square em, beside a large one; a drawing with labels has fewer
_LETTERS = f" {ascii_letters}{digits}+−=<>()[]{{}}|/.,;:!'′°±×÷·≤≥≠≡≈→∞∠∂∑∫√∈²³¹⁴⁵⁶⁷⁸⁹ⁿ₀₁₂₃₄{''.join(latex.GREEK)}"
_LOOKALIKES = SIGN_LOOKALIKES | dict.fromkeys("-–—－", "−") | {"’": "'", "µ": "μ"}
_HINT = re.compile(r"[=+≤≥≠∑∫√∂α-ω]")
_EQUATION = re.compile(r"[=≤≥≠](?! ?[\d.,]+%?[),;.]*(?: [A-Za-z]{3}| ?$|[),;]))")  # not "n = 12" within a sentence
_VARIABLE = re.compile(r"[A-Za-zα-ωΔ]")
_RELATION = re.compile(r"[=<>≤≥≠≡≈→∈]")
_WORKED = re.compile(r"[\^_]|[A-Za-z)}][-+/(]|[-+]\d*[A-Za-z]")


@dataclass(frozen=True, slots=True)
class _Ink:
    spots: list[tuple[Box, bool]]  # each with whether it is a flat stroke
    shapes: list[Shape]
    window: tuple[slice, slice]
    mask: NDArray[np.uint8]  # within the window: the formula's own ink
    stop: str  # the sentence's, after it
    stop_mask: NDArray[np.uint8]

    @property
    def box(self) -> Box:
        return Box.around(shape.box for shape in self.shapes)


def may_hold_maths(words: Sequence[Word]) -> bool:
    text = " ".join(word.text for word in words if not word.recognition)
    return bool(_EQUATION.search(text)) or len(_HINT.findall(text)) >= MIN_HINTS


def with_formulas_lifted(page: Pixels, words: Sequence[Word], network: RecogniserNetwork) -> tuple[list[Word], Pixels]:
    """The formulas of a straight page, and the page without them. `words` are from a first reading of it."""
    gray: NDArray[np.uint8] = np.asarray(cv2.cvtColor(page, cv2.COLOR_RGB2GRAY))
    em = median(word.size for word in words)
    index = BoxIndex(((word.box, word) for word in words), band=2 * em)
    boxes = fitted(formula_boxes(gray, em)[:MAX_FORMULAS], words, em)
    inks = [ink for box in boxes for ink in _rows_in(gray, box, em)]
    found = [(word, ink) for ink in inks if (word := _as_word(gray, ink, index, em, network))]
    worked = [(word, ink) for word, ink in found if word.formula and _is_worked(word.text, word.formula)]
    if not (found := found if len(worked) >= MIN_WORKED else worked):
        return [], page
    page = page.copy()
    for _, ink in found:
        covered = cv2.dilate(ink.mask | ink.stop_mask, np.ones((round(0.2 * em) | 1,) * 2, np.uint8)) > 0
        page[ink.window][covered] = np.percentile(page[ink.window][::2, ::2], 65, axis=(0, 1))
    return [word for word, _ in found], page


def _is_worked(text: str, formula: Formula) -> bool:
    """More than a statistic or a range, which OCR's words give as well."""
    steps = len(_WORKED.findall(formula.latex)) + (LEVELS in formula.doubts)
    return bool(_VARIABLE.search(text)) and steps >= (1 if _RELATION.search(text[1:]) else 4)


def _rows_in(gray: NDArray[np.uint8], box: Box, em: float) -> Iterator[_Ink]:
    """The network may mark rows that are set close as one."""
    whole = _ink_in(gray, box, em)
    cuts = row_gaps(whole.spots, em) if whole else []
    for top, bottom in pairwise([box.top, *cuts, box.bottom]):
        if ink := _ink_in(gray, box._replace(top=top, bottom=bottom), em) if cuts else whole:
            yield ink


def _ink_in(gray: NDArray[np.uint8], box: Box, em: float) -> _Ink | None:
    left, top, right, bottom = (max(round(edge), 0) for edge in box.grown(em, 0.6 * em))
    if not (part := gray[(window := (slice(top, bottom), slice(left, right)))]).size:
        return None
    level, dark = cv2.threshold(part, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)
    dark = (part < level + 0.25 * (np.median(part) - level)).astype(np.uint8)  # hairlines are paler than stems
    _, labels, stats, _ = cv2.connectedComponentsWithStats(dark)
    spots = {
        number: (Box(left + x, top + y, left + x + width, top + y + height), _is_bar(width, height, area, em))
        for number, (x, y, width, height, area) in enumerate(stats.tolist())
        if number and area > (MIN_SPOT * em) ** 2
    }
    own = {number: spot for number, spot in spots.items() if spot[0].share_inside(box.grown(0.05 * em)) > 0.5}
    while own and _is_stop((last := max(own, key=lambda number: own[number][0].right)), own, em):
        del own[last]
    if len(shapes := shapes_of(list(own.values()))) < 2 and not any(one.box.height > 1.2 * em for one in shapes):
        return None
    inner = Box.around(shape.box for shape in shapes)
    has_curve = any(min(box.width, box.height) > 2 * em for box, _ in own.values())
    if has_curve and len(own) < MIN_DENSITY * inner.area / em**2:
        return None
    after = Box(inner.right - 0.15 * em, inner.top, inner.right + STOP_REACH * em, inner.bottom + 0.3 * em)
    near = {number: box for number, (box, _) in spots.items() if number not in own and after.holds_center(box)}
    stops = {number: box for number, box in near.items() if box.height < 0.42 * em and box.width < 0.25 * em}
    has_tail = any(box.height > 1.45 * box.width for box in stops.values())
    stop = "" if not stops or len(stops) < len(near) else (".,", ":;")[len(stops) > 1][has_tail]
    masks = [np.isin(labels, list(numbers)).astype(np.uint8) for numbers in (own, stops if stop else ())]
    return _Ink(list(own.values()), shapes, window, masks[0], stop, masks[1])


def _is_bar(width: int, height: int, area: int, em: float) -> bool:
    return width > max(2.5 * height, 0.25 * em) and height < 0.2 * em and area > 0.4 * width * height


def _is_stop(number: int, spots: dict[int, tuple[Box, bool]], em: float) -> bool:
    """The network may take the sentence's stop in with the formula."""
    box, whole = spots[number][0], Box.around(box for box, _ in spots.values())
    return box.height < 0.42 * em and box.width < 0.22 * em and box.center_y > whole.center_y


@cache
def _alphabet(network: RecogniserNetwork) -> Alphabet:
    return Alphabet(network, _LETTERS, _LOOKALIKES)


def _as_word(
    gray: NDArray[np.uint8], ink: _Ink, index: BoxIndex[Word], em: float, network: RecogniserNetwork
) -> Word | None:
    box, part = ink.box, gray[ink.window]
    seen = [word for word in index.touching(box) if box.holds_center(word.box)]
    within = [word for word in seen if word.box.overlap_x(box) > word.box.width - em]
    if any(word.recognition for word in seen) or any(has_prose(word.text) for word in within):
        return None
    alone = np.where(cv2.dilate(ink.mask, np.ones((3, 3), np.uint8)), part, int(np.percentile(part, 65)))
    x, y = box.center_x - ink.window[1].start, box.center_y - ink.window[0].start
    line = TextLine(x, y, box.width + 2 * MARGIN * em, max(box.height, 0.8 * em) + 2 * MARGIN * em, 0.0)
    reading = LineReader(network, np.dstack([alone] * 3)).closely(line, STRETCH)
    assert reading.features is not None
    characters = best_path(_alphabet(network).probabilities(reading.features), _alphabet(network).letters)
    size = median(word.size for word in seen) if seen else em
    size = min(max(size, 0.8 * em), 1.1 * em)
    source, doubts = typeset(characters, ink.shapes, size)
    text = "".join(one.text for one in characters).strip()
    if LEVELS in doubts and sum(len(word.text) for word in seen) > len(text):  # each level was read as a line
        text = " ".join(word.text for word in sorted(seen, key=lambda word: word.box.left))
        source = as_read("".join(char for char in map(_LOOKALIKES.get, text, text) if char in _LETTERS).rstrip(".,;: "))
    if not source or not (doubts or re.search(r"[-+=<>^_(/\\]", source)):  # a name, such as AB
        return None
    confidence = min((one.probability for one in characters if one.text != " "), default=0.0)
    confidence = min(confidence, 0.5) if doubts else confidence
    signs = [shape.box.center_y for shape in ink.shapes if shape.bars or shape.box.height > 0.9 * size]
    feet = [shape.box.bottom for shape in ink.shapes]
    baseline = median(signs) + AXIS * size if signs and LEVELS in doubts else median(feet)
    place = Box(box.left, baseline - ASCENT * size, box.right, baseline + (1 - ASCENT) * size)
    plain = Word(text + ink.stop, place, size, origin=Origin.SCAN, confidence=confidence, is_scanned=True)
    formula = Formula(source, box, [plain], doubts, False, after=ink.stop, spots=len(ink.spots))
    sure = "".join(one.text if one.probability > SURE_DIGIT else " " for one in characters)
    formula.figures = () if LEVELS in doubts else tuple(re.findall(r"[1-9][0-9]+", sure))
    return Word(
        text,
        place,
        size,
        Font(math=True),
        (0, 0, 0),
        Origin.SCAN,
        confidence,
        formula=formula,
        is_scanned=True,
        quality=confidence,
    )
