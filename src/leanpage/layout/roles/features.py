"""A page's blocks as the classifier sees them: numbers for each, and who its neighbours are. Distances are in ems."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leanpage.document.geometry import Box
from leanpage.document.model import Kind, MarkStyle
from leanpage.document.percentiles import percentile
from leanpage.layout.draft import Draft, Regions
from leanpage.layout.lines import Style, body_style
from leanpage.layout.network import Graph, in_sequence
from leanpage.layout.patterns import is_checkbox, note_label
from leanpage.layout.roles.wording import wording_features

# The classes. HEADER stands for all furniture; FIGURE and TABLE also for text that belongs in one.
ROLES = (
    Kind.PARAGRAPH,
    Kind.HEADING,
    Kind.LIST_ITEM,
    Kind.CAPTION,
    Kind.FOOTNOTE,
    Kind.HEADER,
    Kind.FIGURE,
    Kind.TABLE,
)
MAX_BLOCKS = 300  # all pairs are compared, so a page with more is judged in parts
MAX_RULES = 300  # the longest
FAR = 30.0

Floats = NDArray[np.float64]
Columns = list[Any]  # each has a number or a flag for each block


def graphs_of(regions: Regions) -> Iterator[Graph]:
    body = body_style(regions.styles)
    marked = {label for draft in regions.drafts for label, _ in draft.raised_labels()}
    rules = sorted(
        (box for box in regions.graphics.rules if box.width > max(box.height, 3 * body.size)),
        key=lambda box: -box.width,
    )
    fills = [
        fill.box for fill in regions.graphics.fills if min(fill.color) < 245 and fill.box.area < regions.box.area / 2
    ]
    for start in range(0, len(regions.drafts), MAX_BLOCKS):
        drafts = regions.drafts[start : start + MAX_BLOCKS]
        boxes = np.array([draft.box for draft in drafts], float) / body.size
        sizes = np.array([(draft.style or body).size for draft in drafts]) / body.size
        lengths = np.array([min(len(draft.block.text), 600) + 1 for draft in drafts])
        looks: dict[object, int] = {}
        styles = np.array([looks.setdefault(_look(draft), len(looks)) for draft in drafts])
        sides, nearness = _neighbours(boxes)
        neighbours = np.column_stack([in_sequence(len(drafts)), sides])
        own = [[*_own(draft, body, regions.styles, marked), *wording_features(draft.printed_text)] for draft in drafts]
        columns = [
            *_on_page(boxes, lengths, regions.box.width / body.size, regions.box.height / body.size),
            *nearness,
            *_beside_graphics(boxes, rules[:MAX_RULES], fills[:MAX_RULES], body.size, regions.box.width / body.size),
            *_among_styles(sizes, styles, lengths, neighbours),
        ]
        yield Graph.of(np.column_stack([np.array(own, float), *columns]), neighbours, styles)


def _look(draft: Draft) -> object:
    if not (style := draft.style):
        return draft.block.kind
    size = round(math.log(max(style.size, 0.01)) / (0.12 if style.measured else 0.03))
    return (
        size,
        style.bold,
        style.italic,
        draft.block.text.isupper(),
        None if style.measured else (style.font, style.color),
    )


def _family(font: str) -> str:
    return re.split(r"[-,\d]|PS|MT", font)[0].lower()


def _own(draft: Draft, body: Style, styles: Counter[Style], marked: set[str]) -> list[float]:
    block, style, marker = draft.block, draft.style or body, draft.block.marker
    size, covered = math.log(max(style.size / body.size, 0.01)), dict.fromkeys(MarkStyle, 0.0)
    for mark in block.marks:
        covered[mark.style] += (mark.end - mark.start) / max(len(block.text), 1)
    opening = {mark.style for mark in block.marks if mark.start == 0}
    return [
        *(block.kind is kind for kind in (Kind.TABLE, Kind.FIGURE, Kind.FORMULA, Kind.CODE)),
        marker == "•" or is_checkbox(marker or ""),
        marker is not None,
        3 * size,
        math.tanh(10 * size),
        style.bold,
        style.italic,
        style.monospace and not body.monospace,
        body.bold,
        body.measured,
        not style.measured and _family(style.font) != _family(body.font),
        max(abs(a - b) for a, b in zip(style.color, body.color, strict=True)) > 70,
        min(style.color) > 200,
        math.log1p(styles.total()) / 3,
        *(covered[one] for one in (MarkStyle.BOLD, MarkStyle.ITALIC, MarkStyle.MATH)),
        MarkStyle.BOLD in opening and not style.bold,
        MarkStyle.SUPERSCRIPT in opening,
        note_label(draft.printed_text) in marked,
        math.log(draft.lines),
        draft.lines == 1,
        math.tanh(_first_line_shift(draft) / style.size),
        draft.indented,
        draft.runs_to_edge,
        draft.opens_column,
        draft.in_margin,
        draft.is_turned,
        draft.in_form,
        draft.is_entry,
        draft.is_spread,
    ]


def _first_line_shift(draft: Draft) -> float:
    """Positive for an indent, and negative where the other lines hang."""
    if draft.lines < 2 or not draft.words or not draft.style:
        return 0.0
    first = draft.words[0]
    second = next((word for word in draft.words if word.box.top > first.box.center_y), first)
    return second.box.right - first.box.right if draft.from_right else first.box.left - second.box.left


def _scaled(distance: Floats) -> Floats:
    return np.asarray(np.log(np.clip(distance, 0, FAR) + 0.3))


def _on_page(boxes: Floats, lengths: NDArray[np.int_], width: float, height: float) -> Columns:
    left, top, right, bottom = boxes.T
    middle, ones = (top + bottom) / 2, np.ones(len(boxes))
    above, below = bottom < middle[:, None], top > middle[:, None]  # [block, other]
    areas = (right - left) * (bottom - top)
    # The frame that most of the text keeps to.
    main = lengths >= percentile(lengths, 60)
    start, end = left[main].min(), right[main].max()
    span = max(end - start, 1)
    return [
        *(np.log(np.maximum(share, 0) + 0.015) for share in (top / height, 1 - bottom / height)),
        middle / height,
        np.log(np.maximum(np.minimum(left, width - right), 0) / width + 0.015),
        (right - left) / span,
        _scaled(bottom - top),
        *(np.tanh(offset / 3) for offset in (left - start, end - right, np.abs(left + right - start - end) / 2)),
        (right < start) | (left > end),
        *(np.log1p(side.sum(axis=1)) for side in (above, below)),
        *(np.sqrt(side @ areas / max(areas.sum(), 1e-6)) for side in (above, below)),
        np.log1p((~above & ~below).sum(axis=1)),
        # White space across the whole page.
        _scaled(top - np.where(above, bottom, -np.inf).max(axis=1)),
        _scaled(np.where(below, top, np.inf).min(axis=1) - bottom),
        ones * math.log(width / height),
        ones * math.log(height / 75),
    ]


def _neighbours(boxes: Floats) -> tuple[NDArray[np.intp], Columns]:
    """The nearest block on each side, how far off it is, and how it lines up."""
    found, features = [], []
    for along, across in ((1, 0), (0, 1)):
        start, end, low, high = boxes[:, along], boxes[:, along + 2], boxes[:, across], boxes[:, across + 2]
        faces = np.minimum(high[:, None], high) > np.maximum(low[:, None], low)
        middle = (start + end) / 2
        for gaps, is_there in (
            (start[:, None] - end, end < middle[:, None]),
            (start - end[:, None], start > middle[:, None]),
        ):
            gaps = np.where(faces & is_there, gaps, np.inf)
            nearest, gap = gaps.argmin(axis=1), gaps.min(axis=1)
            exists = np.isfinite(gap)
            found.append(np.where(exists, nearest, -1))
            features += [exists, _scaled(gap)]
            if along:
                shifts = low - low[nearest], high - high[nearest], np.abs(low + high - low[nearest] - high[nearest])
                features += [exists * np.tanh(shift / 2) for shift in shifts]
    return np.column_stack(found), features


def _beside_graphics(boxes: Floats, rules: Sequence[Box], fills: Sequence[Box], em: float, width: float) -> Columns:
    left, top, right, bottom = (edge[:, None] for edge in boxes.T)
    nowhere = Box(-1, -1, -1, -1)
    start, y, end, _ = np.array([*rules, nowhere], float).T / em
    faces = np.minimum(right, end) > np.maximum(left, start)
    features = []
    for gaps in (top - y, y - bottom):
        gaps = np.where(faces & (gaps > -0.4), gaps, np.inf)
        closeness, length = np.exp(-np.maximum(gaps.min(axis=1), 0) / 1.5), (end - start)[gaps.argmin(axis=1)]
        features += [closeness, closeness * length / width, closeness * (np.abs(length - (right - left)[:, 0]) < 1)]
    low, high = np.hsplit(np.array([*fills, nowhere], float) / em, 2)
    centres = (boxes[:, None, :2] + boxes[:, None, 2:]) / 2
    return [*features, np.any(np.all((low < centres) & (centres < high), axis=2), axis=1)]


def _among_styles(
    sizes: Floats, styles: NDArray[np.intp], lengths: NDArray[np.int_], neighbours: NDArray[np.intp]
) -> Columns:
    alike, shares = styles[:, None] == styles, lengths / lengths.sum()
    larger = sizes > 1.05 * sizes[:, None]
    features = [np.sqrt(alike @ shares), np.log(alike.sum(axis=1)), np.sqrt(larger @ shares), larger.any(axis=1)]
    for others in neighbours.T[:4]:
        exists = others >= 0
        features += [exists & (styles[others] == styles), exists * np.tanh(5 * (sizes - sizes[others]))]
    return features
