"""The LaTeX of a formula on one line, from the characters that were read and the ink's shapes. Pure. Sizes are in ems.

Every shape must be accounted for by one character. If not, the formula is in doubt, and a model is asked.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from leanpage.document import latex
from leanpage.document.geometry import Box
from leanpage.ocr.decoding.search import Character

LEVELS, UNSURE = "it has several levels", "OCR is unsure of its signs"
SURE = 0.8  # of each character
TALLEST = 1.3  # of a shape on one line
AXIS, DESCENT = 0.25, 0.21  # of a minus above the baseline, and of a tail below it
ROW_GAP = 0.4  # the most between a bar and its numerator
RAISED, LOWERED = 0.22, 0.1
_DESCENDS = frozenset("fgjpqyQ,;βγζημξρφχψ")
_CENTRED = frozenset("+−=<>±×÷·≤≥≠≡≈→/|()[]{}")
_IN_PARTS = frozenset("ij=:;!?≤≥±÷≡≈%")
_HAS_FORMS = re.compile(r"\||\\(?:surd|int|varphi)")  # the letters do not say which, or how far it reaches
_FUNCTION = re.compile("|".join(sorted(latex.FUNCTIONS, key=len, reverse=True)) + "|.")


@dataclass(frozen=True, slots=True)
class Shape:
    """Spots of ink that stand above one another."""

    box: Box
    spots: int
    bars: int  # how many of them are flat strokes

    @property
    def sign(self) -> str | None:
        """The recogniser often drops these, and their shapes leave no doubt."""
        return {1: "−", 2: "="}.get(self.bars) if self.bars == self.spots else None


def shapes_of(spots: Sequence[tuple[Box, bool]]) -> list[Shape]:
    """From the left. Each spot comes with whether it is a flat stroke."""
    shapes: list[Shape] = []
    for box, is_bar in sorted(spots):
        last = shapes[-1] if shapes else None
        if last and last.box.overlap_x(box) > 0.6 * min(box.width, last.box.width):
            shapes[-1] = Shape(Box.around([last.box, box]), last.spots + 1, last.bars + is_bar)
        else:
            shapes.append(Shape(box, 1, is_bar))
    return shapes


def row_gaps(spots: Sequence[tuple[Box, bool]], em: float) -> list[float]:
    """Where white runs between two rows. A fraction's parts and a sum's limits are no rows."""
    bands: list[Box] = []
    for box, is_bar in sorted(spots, key=lambda spot: spot[0].top - ROW_GAP * em * spot[1]):
        box = box.grown(0, (ROW_GAP if is_bar else -0.03) * em)
        bands += [Box.around([bands.pop(), box]) if bands and box.top < bands[-1].bottom else box]
    rows = [band.width > 2.5 * em and 0.4 * em < band.height < TALLEST * em for band in bands]
    return [(bands[at - 1].bottom + bands[at].top) / 2 for at in range(1, len(bands)) if rows[at - 1] and rows[at]]


def typeset(characters: Sequence[Character], shapes: Sequence[Shape], em: float) -> tuple[str, list[str]]:
    """The LaTeX, and the doubts about it."""
    if any(shape.box.height > TALLEST * em for shape in shapes):
        return as_read("".join(one.text for one in characters)), [LEVELS]
    others = [one for one in characters if one.text not in " −="]
    if len(others) != sum(not shape.sign for shape in shapes):
        return as_read("".join(one.text for one in characters)), [UNSURE]
    rest = iter(unicodedata.normalize("NFKC", one.text)[0] for one in others)
    placed = [(shape.sign or next(rest), shape) for shape in shapes]
    levels = _levels(placed, em)
    runs = groupby(zip(levels, placed, strict=True), lambda pair: pair[0])
    parts = [(level, as_read("".join(char for _, (char, _) in run))) for level, run in runs]
    text = latex.joined([f"{level}{{{part}}}" if level else part for level, part in parts])
    is_plain = all(shape.spots == 1 or char in _IN_PARTS for char, shape in placed)
    is_sure = all(one.probability > SURE for one in others) and not levels[0] and _is_well_formed(text)
    return text, [] if is_plain and is_sure else [UNSURE]


def as_read(text: str) -> str:
    def script(found: re.Match[str]) -> str:
        return ("^" if found[1] else "_") + f"\0{unicodedata.normalize('NFKC', found[0])}\1"

    text = re.sub("([²³¹⁰-ⁿ]+)|[₀-₎]+", script, text.replace(" ", ""))
    names = {"\0": "{", "\1": "}", "√": r"\surd", "_": "_"} | {name: f"\\{name}" for name in latex.FUNCTIONS}
    return latex.joined([names.get(token) or latex.SYMBOLS.get(token, token) for token in _FUNCTION.findall(text)])


def _levels(placed: Sequence[tuple[str, Shape]], em: float) -> list[str]:
    """For each character "^", "_" or nothing. The baseline is followed along, since a scan's lines drift."""
    levels, baseline, before = list[str](), None, ""
    for char, (_, top, _, bottom) in ((char, shape.box) for char, shape in placed):
        own = (top + bottom) / 2 + AXIS * em if char in _CENTRED else bottom - DESCENT * em * (char in _DESCENDS)
        rise = (baseline - own) / em if baseline is not None and char not in ".,;:'′°·" else 0.0
        # Old figures hang below the line, so only a letter takes a subscript.
        may_sink = (before.isalpha() or levels[-1:] == ["_"]) and bottom - top < 0.62 * em and char.isalnum()
        levels.append("^" if rise > RAISED else "_" if rise < -LOWERED and may_sink else "")
        if not levels[-1] and (baseline is None or (abs(rise) < LOWERED and char not in ".,;:'′°·")):
            baseline = own if baseline is None else (baseline + own) / 2
        before = char
    return levels


def _is_well_formed(text: str) -> bool:
    """A stroke that was misread mostly leaves a bracket open."""
    pairs = (("(", ")"), ("[", "]"), (r"\{", r"\}"))
    return all(text.count(one) == text.count(other) for one, other in pairs) and not _HAS_FORMS.search(text)
