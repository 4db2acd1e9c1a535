"""A page's characters with their places and styles, in the order in which PDFium gives them."""

import math
import statistics
from collections import Counter, deque
from dataclasses import dataclass
from itertools import repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leanpage.document.content import Color, Font
from leanpage.document.geometry import Affine
from leanpage.sources.pdf import fonts, native

_INVISIBLE_MODES = (3, 7)  # PDF 32000-1, table 106
_STROKE_MODES, _FILL_AND_STROKE_MODES = (1, 5), (2, 6)
_LINE_END_HYPHEN = 2  # PDFium's code for a hyphen at the end of a line
_SPACES = (9, 10, 13, 32, 160, *range(0x2000, 0x200B), 0x202F, 0x3000)
_SLANT = 0.15  # the shear from which upright letters pass for italics
_MOSTLY = 0.6
_FEW_SPACES = 40


class Run(NamedTuple):
    """The characters of one text object share all this."""

    handle: int
    font: Font
    size: float
    color: Color
    invisible: bool
    angle: float  # radians, clockwise on the unrotated page
    origin: tuple[float, float]  # in the PDF's own frame


@dataclass(slots=True)
class Characters:
    """Printing characters only; the white space before each is kept as a flag."""

    texts: list[str]
    boxes: NDArray[np.float64]  # two opposite corners of each, in the PDF's own frame
    run_numbers: NDArray[np.intp]
    after_space: NDArray[np.bool_]
    after_guessed_space: NDArray[np.bool_]  # PDFium inferred a space or a new line here
    runs: list[Run]
    text_page: int
    indices: list[int]  # PDFium's number for each
    spaces: list[int]  # and for each space that the file itself prints

    def is_unmapped(self, place: int) -> bool:
        return bool(native.char_is_unmapped(self.text_page, self.indices[place]))

    def main_turns(self, shown_turns: int) -> int:
        """The quarter turns that stand most of the text upright. In doubt, the page stays as viewers show it."""
        counts: Counter[int] = Counter()
        for number, count in enumerate(np.bincount(self.run_numbers).tolist()):
            counts[-round(self.runs[number].angle / (math.pi / 2)) % 4] += count
        turns, count = counts.most_common(1)[0] if counts else (shown_turns, 0)
        return turns if count > _MOSTLY * len(self.texts) else shown_turns

    def boxes_in(self, frame: Affine) -> NDArray[np.float64]:
        xs, ys = self.boxes[:, 0::2], self.boxes[:, 1::2]
        xs, ys = frame.a * xs + frame.c * ys + frame.e, frame.b * xs + frame.d * ys + frame.f
        return np.stack([np.minimum(*xs.T), np.minimum(*ys.T), np.maximum(*xs.T), np.maximum(*ys.T)], axis=1)


def read_characters(text_page: int, count: int) -> Characters:
    codes = np.fromiter(map(native.char_code, repeat(text_page), range(count)), np.int64, count)
    blank = np.isin(codes, _SPACES)
    for index in np.flatnonzero(blank & (codes != 32)).tolist():  # a font without a map uses these codes for letters
        blank[index] = not native.char_is_unmapped(text_page, index)
    guessed = np.zeros(count, bool)
    guessed[blank] = list(map(native.char_is_generated, repeat(text_page), np.flatnonzero(blank).tolist()))
    # TeX prints no spaces, but the code of one is a tall bracket in its font of large symbols.
    if len(typed := np.flatnonzero((codes == 32) & ~guessed)) < _FEW_SPACES:
        blank[typed] = [not _is_math_glyph(text_page, index) for index in typed.tolist()]
    printed = np.flatnonzero(~blank)
    handles = np.array(
        [handle or 0 for handle in map(native.char_object, repeat(text_page), printed.tolist())], np.uint64
    )
    printed, handles = printed[handles > 0], handles[handles > 0]
    objects, firsts, run_numbers = np.unique(handles, return_index=True, return_inverse=True)
    known_fonts: dict[int, Font] = {}
    runs = [
        _describe_run(text_page, index, handle, known_fonts)
        for handle, index in zip(objects.tolist(), printed[firsts].tolist(), strict=True)
    ]
    texts = list(codes[printed].clip(0, 127).astype(np.uint8).tobytes().decode("ascii"))
    misnamed = np.array([fonts.misnames_ascii(run.font) for run in runs], bool)
    for place in np.flatnonzero((codes[printed] <= 32) | (codes[printed] > 126) | misnamed[run_numbers]).tolist():
        texts[place] = _decode(int(codes[printed[place]]), runs[run_numbers[place]].font)
    if " " in texts:  # a symbol font's own space
        spaces = np.array(texts) == " "
        blank[printed[spaces]] = True
        printed, run_numbers, texts = printed[~spaces], run_numbers[~spaces], [text for text in texts if text != " "]
    boxes = np.zeros((len(printed), 4), np.float32)
    places = range(boxes.ctypes.data, boxes.ctypes.data + boxes.nbytes, 16)
    deque(map(native.char_loose_box, repeat(text_page), printed.tolist(), places), maxlen=0)

    def follows(flags: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return np.diff(np.cumsum(flags)[printed], prepend=0) > 0

    corners = np.nan_to_num(boxes.astype(np.float64), posinf=0, neginf=0)
    spaces = blank & ~guessed
    numbering = (text_page, printed.tolist(), np.flatnonzero(spaces).tolist())
    found = Characters(texts, corners, run_numbers, follows(spaces), follows(guessed), runs, *numbering)
    _embolden_by_weight(found, known_fonts)
    return found


def _is_math_glyph(text_page: int, index: int) -> bool:
    handle = native.char_object(text_page, index) if native.char_is_unmapped(text_page, index) else None
    return bool(handle) and fonts.describe(native.text_font(handle)).math


def _embolden_by_weight(found: Characters, known_fonts: dict[int, Font]) -> None:
    """A font named like "F2" is bold if it claims to be clearly heavier than the page's main one."""
    weights = {font.name: fonts.stated_weight(handle, font) for handle, font in known_fonts.items()}
    if len(weights) > 1 and fonts.is_heavier(max(weights.values()), 0):
        usual = weights[
            statistics.mode(found.runs[number].font.name for number in found.run_numbers[::5].tolist() or [0])
        ]
        for number, run in enumerate(found.runs):
            if fonts.is_heavier(weights[run.font.name], usual):
                found.runs[number] = run._replace(font=run.font._replace(bold=True))


def _decode(code: int, font: Font) -> str:
    if code == _LINE_END_HYPHEN:
        return "-"
    if symbol := fonts.symbol(font, code):
        return symbol
    if code in (0x200B, 0xFEFF):
        return ""
    return "\ufffd" if code <= 32 or 0x7F <= code < 0xA0 or code in (0xFFFE, 0xFFFF) or code > 0x10FFFF else chr(code)


def _describe_run(text_page: int, index: int, handle: int, known_fonts: dict[int, Font]) -> Run:
    font_handle = native.text_font(handle)
    font = known_fonts.get(font_handle) or known_fonts.setdefault(font_handle, fonts.describe(font_handle))
    a, b, c, d, x, y = native.placement(text_page, index)
    nominal = native.char_font_size(text_page, index)
    if nominal < 0:
        a, b = -a, -b
    along = math.hypot(a, b) or 1.0
    across = abs(a * d - b * c) / along
    mode = native.text_render_mode(handle)
    color, opacity = native.paint(handle, stroke=mode in _STROKE_MODES)
    if mode in _FILL_AND_STROKE_MODES:  # how word processors embolden a font that has no bold
        font, opacity = font._replace(bold=True), max(opacity, native.paint(handle, stroke=True)[1])
    if abs(a * c + b * d) > _SLANT * along * across:
        font = font._replace(italic=True)
    invisible = mode in _INVISIBLE_MODES or opacity == 0
    if invisible and a < 0 < d:  # Tesseract lays right-to-left words over a scan in mirror writing
        a, b = -a, -b
    return Run(handle, font, abs(nominal) * across, color, invisible, math.atan2(-b, a), (x, y))
