"""A page's lines and shading, reduced to horizontal and vertical rules."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from leanpage.document.content import Color, Fill, Graphics, Word
from leanpage.document.geometry import Box
from leanpage.document.spatial import BoxIndex
from leanpage.layout.patterns import is_typed_rule

SNAP = 0.22  # rules this close are one rule
BREAK = 0.35  # a rule goes on across a gap this short
PAPER = 250  # a fill this light in every channel is not seen
MAX_RULES = 6000  # more are a drawing
MAX_FILLS = 20_000  # more are a picture made of tiles


class Rule(NamedTuple):
    at: float  # y of a horizontal rule, x of a vertical one
    start: float
    end: float

    def covers(self, start: float, end: float) -> float:
        return max(0.0, min(self.end, end) - max(self.start, start))


@dataclass(frozen=True, slots=True)
class Rules:
    horizontal: list[Rule]  # sorted by position
    vertical: list[Rule]

    def within(self, box: Box) -> "Rules":
        return Rules(
            [rule for rule in self.horizontal if box.top <= rule.at <= box.bottom and rule.covers(box.left, box.right)],
            [rule for rule in self.vertical if box.left <= rule.at <= box.right and rule.covers(box.top, box.bottom)],
        )

    def boxes(self) -> list[Box]:
        horizontal = [Box(start, at, end, at) for at, start, end in self.horizontal]
        return horizontal + [Box(at, start, at, end) for at, start, end in self.vertical]


def rules_of(graphics: Graphics, words: Sequence[Word], em: float) -> Rules:
    horizontal = [Rule(box.center_y, box.left, box.right) for box in graphics.rules if box.width >= box.height]
    vertical = [Rule(box.center_x, box.top, box.bottom) for box in graphics.rules if box.width < box.height]
    horizontal += (Rule(word.box.center_y, word.box.left, word.box.right) for word in words if is_typed_rule(word.text))
    for boxes in _shading(graphics.fills, em).values():
        horizontal += _outer_edges([(box.top, box.bottom, box.left, box.right) for box in boxes], em)
        vertical += _outer_edges([(box.left, box.right, box.top, box.bottom) for box in boxes], em)
    horizontal = [rule for rule in _merged(horizontal, em) if rule.end - rule.start > 0.9 * em]
    vertical = [rule for rule in _merged(vertical, em) if rule.end - rule.start > 0.8 * em]
    if horizontal:
        heights = {round(rule.at / em) + step for rule in horizontal for step in (-1, 0, 1)}
        near = (word for word in words if round(word.box.bottom / em) in heights and not is_typed_rule(word.text))
        index = BoxIndex(((word.box, word) for word in near), band=2 * em)
        horizontal = [rule for rule in horizontal if not _is_underline(rule, index, em)]
    return Rules(horizontal, vertical)


def _shading(fills: list[Fill], em: float) -> dict[Color, list[Box]]:
    """Visible fills by colour. Word processors shade a cell, and then each of its lines again."""
    by_color: defaultdict[Color, list[Box]] = defaultdict(list)
    if len(fills) <= MAX_FILLS:
        larger: BoxIndex[Fill] = BoxIndex((), band=2 * em)
        for fill in sorted(fills, key=lambda fill: -fill.box.area):
            around = [
                other for other in larger.touching(fill.box) if fill.box.share_inside(other.box.grown(0.1 * em)) > 0.98
            ]
            behind = around[-1].color if around else (255, 255, 255)
            if fill.color != behind and min(*fill.color, *behind) < PAPER:
                larger.add(fill.box, fill)
                by_color[fill.color].append(fill.box)
    return by_color


def _outer_edges(boxes: list[tuple[float, float, float, float]], em: float) -> list[Rule]:
    """The two opposite edges of each box, but for those where it meets another of its colour."""
    step = 0.04 * em
    near = [Rule(first, start, end) for first, _, start, end in boxes]
    far = [Rule(second, start, end) for _, second, start, end in boxes]
    edges = []
    for own, others in ((near, far), (far, near)):
        by_place: defaultdict[int, list[Rule]] = defaultdict(list)
        for rule in others:
            by_place[round(rule.at / step)].append(rule)
        for rule in own:
            place = round(rule.at / step)
            met = sum(
                other.covers(rule.start, rule.end) for key in (place - 1, place, place + 1) for other in by_place[key]
            )
            if met < 0.7 * (rule.end - rule.start):
                edges.append(rule)
    return edges


def _merged(rules: Iterable[Rule], em: float) -> list[Rule]:
    lanes: list[list[Rule]] = []
    for rule in sorted(rules):
        if lanes and rule.at - lanes[-1][-1].at < SNAP * em and rule.at - lanes[-1][0].at < 2 * SNAP * em:
            lanes[-1].append(rule)
        else:
            lanes.append([rule])
    merged: list[Rule] = []
    for lane in lanes:
        first = len(merged)
        for rule in sorted(lane, key=lambda rule: rule.start):
            if len(merged) > first and rule.start <= merged[-1].end + BREAK * em:
                merged[-1] = merged[-1]._replace(end=max(merged[-1].end, rule.end))
            else:
                merged.append(rule)
    return sorted(merged)


def _is_underline(rule: Rule, words: BoxIndex[Word], em: float) -> bool:
    """It starts and ends with the words that rest on it, and has no wide gap among them."""
    resting = [
        word.box
        for word in words.touching(Box(rule.start, rule.at - 0.3 * em, rule.end, rule.at))
        if -0.4 * word.size < rule.at - word.baseline < 0.3 * word.size
    ]
    if not resting:
        return False
    text = Box.around(resting)
    fits = text.left - rule.start < 0.25 * em and rule.end - text.right < 0.4 * em
    return fits and all(after.left - before.right < 0.6 * em for before, after in pairwise(sorted(resting)))
