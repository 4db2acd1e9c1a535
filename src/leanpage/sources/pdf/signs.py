"""Publishers' fonts of signs often claim that "±" is "6" and "=" is "¼". Such a glyph is told by its shape."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from leanpage.document.geometry import Affine, Box
from leanpage.document.percentiles import percentile
from leanpage.document.pixels import Pixels
from leanpage.sources.pdf import native
from leanpage.sources.pdf.characters import Characters
from leanpage.sources.pdf.words import Placed

MAX_GLYPHS = 16  # different ones in a font of signs, on one page
MIN_WIDTH, MAX_WIDTH, MIN_ASPECT, DASH_ASPECT = 0.35, 0.95, 0.75, 5.0  # of a sign's ink, in ems
SIDE = 32  # pixels
MAX_DISTANCE = 0.085  # of the side, between the ink and the nearest stroke, and the reverse
_TRUSTED = frozenset("=+−±×<>≤≥⩽⩾-–—_~≈≠∼→←↔⇒*∗•●○■□◆▲▼►✓✔✗✘☐☑☒⊕⊗†‡÷∓≡≃≅≪≫∈⊂⊃")
# From one end of each stroke to the other, in shares of the ink's box.
_STROKES: list[tuple[str, list[tuple[float, ...]]]] = [
    ("=", [(0, 0.1, 1, 0.1), (0, 0.9, 1, 0.9)]),
    ("+", [(0, 0.5, 1, 0.5), (0.5, 0, 0.5, 1)]),
    ("±", [(0, 0.42, 1, 0.42), (0.5, 0, 0.5, 0.9), (0, 0.96, 1, 0.96)]),
    ("±", [(0, 0.32, 1, 0.32), (0.5, 0, 0.5, 0.64), (0, 0.96, 1, 0.96)]),
    ("×", [(0, 0, 1, 1), (0, 1, 1, 0)]),
    ("<", [(1, 0, 0, 0.5), (0, 0.5, 1, 1)]),
    (">", [(0, 0, 1, 0.5), (1, 0.5, 0, 1)]),
    ("≤", [(1, 0, 0, 0.38), (0, 0.38, 1, 0.76), (0, 0.96, 1, 0.96)]),
    ("≥", [(0, 0, 1, 0.38), (1, 0.38, 0, 0.76), (0, 0.96, 1, 0.96)]),
    ("⩽", [(1, 0, 0, 0.36), (0, 0.36, 1, 0.72), (0, 0.62, 1, 1)]),
    ("⩾", [(0, 0, 1, 0.36), (1, 0.36, 0, 0.72), (1, 0.62, 0, 1)]),
]
SIGNS = frozenset("−±×≤≥⩽⩾")  # no code that a font leaves unmapped is taken for one of these

Render = Callable[[Box, float], Pixels]


def correct_signs(characters: Characters, placed: Placed, frame: Affine, render: Render) -> None:
    """Changes the `texts` of the characters."""
    texts, numbers = characters.texts, characters.run_numbers
    fonts, of_run = np.unique([run.font.name for run in characters.runs], return_inverse=True)
    of_character = of_run[numbers]
    for font in range(len(fonts)):
        places = np.flatnonzero(of_character == font)
        run = characters.runs[numbers[places[0]]]
        if run.invisible or (run.font.math and not run.font.name.startswith(("Adv", "Mathematical"))):
            continue  # TeX's fonts are known by their encodings
        if np.count_nonzero(np.diff(places) == 1) > len(places) / 2:  # it sets words
            continue
        glyphs: defaultdict[tuple[str, int], list[int]] = defaultdict(list)
        for place in places.tolist():
            glyphs[texts[place], native.char_code(characters.text_page, characters.indices[place])].append(place)
        for (text, _), (first, *others) in glyphs.items() if len(glyphs) <= MAX_GLYPHS else ():
            is_letter = text.isalpha() and (run.font.italic or text in "xX" or text > "\u036f")
            if text and text not in _TRUSTED and not is_letter and abs(placed.angle[first]) < 0.01:
                ink = frame.box(native.ink(characters.text_page, characters.indices[first]))
                sign = _sign_in(ink, float(placed.size[first]), float(placed.baseline[first]), render)
                for place in (first, *others) if sign else ():
                    texts[place] = sign or ""


def _sign_in(ink: Box, em: float, baseline: float, render: Render) -> str | None:
    is_on_axis = 0.15 * em < baseline - ink.center_y < 0.42 * em
    if not (is_on_axis and MIN_WIDTH * em < ink.width < MAX_WIDTH * em and ink.width > MIN_ASPECT * ink.height > 0):
        return None
    if ink.width > DASH_ASPECT * ink.height:
        return "−"
    import cv2

    dark = render(ink, 2 * SIDE / ink.width).mean(axis=2) < 128
    if not 0 < dark.mean() < 0.6:
        return None
    shape = cv2.resize(dark.astype(np.float32), (SIDE, SIDE), interpolation=cv2.INTER_AREA) > 0.4
    points = (np.argwhere(shape)[:, ::-1] + 0.5) / SIDE

    def distance(strokes: list[tuple[float, ...]]) -> float:
        drawn = np.concatenate([np.linspace(stroke[:2], stroke[2:], SIDE) for stroke in strokes])
        apart = np.linalg.norm((points[:, None] - drawn) * (1, ink.height / ink.width), axis=2)
        return max(percentile(apart.min(axis=axis), 90) for axis in (0, 1))

    nearest, sign = min((distance(strokes), sign) for sign, strokes in _STROKES) if len(points) else (1, None)
    return sign if nearest < MAX_DISTANCE else None
