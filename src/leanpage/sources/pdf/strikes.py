"""Characters with a line drawn through them. Distances are in ems."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from leanpage.document.geometry import Box
from leanpage.sources.pdf.words import Placed

LOWEST, HIGHEST = 0.15, 0.5  # above the baseline
MAX_THICKNESS = 0.22  # PDFium counts the width of a stroke twice
OVERHANG, LONE_OVERHANG = 0.7, 0.15  # beyond the text, which may end in a space; beyond a single character
MAX_GAP = 1.5


def struck_characters(
    placed: Placed, rules: Sequence[Box], annotated: Sequence[Box]
) -> tuple[NDArray[np.bool_], set[Box]]:
    """Whether each character is struck, and the rules that strike any.

    Such a rule starts and ends with its text. The line of a grid or a chart runs on.
    """
    struck, used = np.zeros(len(placed.size), bool), set()
    middles = (placed.boxes[:, 0] + placed.boxes[:, 2]) / 2
    heights = placed.baseline - (LOWEST + HIGHEST) / 2 * placed.size
    upright = np.flatnonzero(np.abs(placed.angle) < 0.01)
    upright = upright[np.argsort(heights[upright])]
    ordered, reach = heights[upright], (HIGHEST - LOWEST) / 2 * float(placed.size.max())

    def crossed(line: Box, reach: float) -> NDArray[np.intp]:
        near = upright[slice(*ordered.searchsorted((line.center_y - reach, line.center_y + reach)))]
        return near[(line.left < middles[near]) & (middles[near] < line.right)] if len(near) else near

    for box in annotated:
        struck[crossed(box, box.height / 2)] = True
    for rule in rules:
        if rule.width > 3 * rule.height and len(places := crossed(rule, reach)):
            places = places[np.abs(heights[places] - rule.center_y) < (HIGHEST - LOWEST) / 2 * placed.size[places]]
            if len(places) and _fits(rule, placed.boxes[places], float(placed.size[places].max())):
                struck[places] = True
                used.add(rule)
    return struck, used


def _fits(rule: Box, boxes: NDArray[np.float64], em: float) -> bool:
    boxes = boxes[np.argsort(boxes[:, 0])]
    overhang = max(abs(boxes[0, 0] - rule.left), abs(rule.right - boxes[-1, 2]))
    is_unbroken = bool((boxes[1:, 0] - boxes[:-1, 2] < MAX_GAP * em).all())
    allowed = OVERHANG if len(boxes) > 1 else LONE_OVERHANG
    return rule.height < MAX_THICKNESS * em and overhang < allowed * em and is_unbroken
