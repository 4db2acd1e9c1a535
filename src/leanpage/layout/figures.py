"""Finds figures: pictures and clusters of artwork, with the labels in and around them."""

from collections.abc import Sequence
from dataclasses import dataclass

from leanpage.document.content import Graphics, Origin
from leanpage.document.geometry import Box
from leanpage.document.spatial import BoxIndex, clusters
from leanpage.layout.lines import Fragment
from leanpage.layout.patterns import is_caption, is_numeric, is_source_note, runs_on

MIN_SIDE, MIN_LONG_SIDE = 2.2, 3.5  # anything smaller is an icon or an ornament
CLUSTER_REACH = 1.4
LABEL_REACH = 1.5
MAX_LABEL = 32  # characters
PROSE = 42  # characters


@dataclass(slots=True)
class Figure:
    box: Box
    labels: list[Fragment]


def find_figures(
    graphics: Graphics, charts: Sequence[Box], tables: Sequence[Box], lines: Sequence[Fragment], page: Box, em: float
) -> list[Figure]:
    index = BoxIndex(((line.box, line) for line in lines), band=2 * em)

    def inside(box: Box) -> list[Fragment]:
        return [line for line in index.touching(box) if line.box.share_inside(box) > 0.5]

    def is_backdrop(box: Box) -> bool:
        """Running text is printed on it, or a table."""
        own = [line for line in inside(box) if line.words[0].origin is not Origin.PICTURE]
        covered = sum(line.box.area for line in own) / max(box.area, 1e-6)
        prose = sum(line.length > PROSE for line in own)
        return (
            covered > 0.2
            or (prose > 2 and covered > 0.07)
            or (prose > 0 and box.area > 0.85 * page.area)
            or any(table.clipped(box).area > 0.5 * min(table.area, box.area) for table in tables)
        )

    def is_plain(box: Box) -> bool:
        return max(box.width, box.height) < 2 * em or not is_backdrop(box)

    drawings = [box for box in graphics.drawings if is_plain(box) and box.area < 0.85 * page.area]
    if tables:
        drawings = [box for box in drawings if not any(table.holds_center(box) for table in tables)]
    drawings = [box for box in drawings if not _is_lettering(box, index, em)]
    pieces = [*drawings, *charts, *_bars(graphics, index, tables, em)]
    boxes = [Box.around(pieces[number] for number in group) for group in clusters(pieces, CLUSTER_REACH * em)]
    boxes = [_with_axes(box, graphics.rules, em) for box in boxes if _is_large(box, em)]
    pictures = [part for box in graphics.pictures if _is_large(box, em) for part in _around_prose(box, inside(box), em)]
    boxes = [part for box in boxes for part in _around_prose(box, inside(box), em)]
    figures = []
    taken: set[Fragment] = set()
    for box in _merged([box for box in (*boxes, *pictures) if not is_backdrop(box)]):
        labels = [line for line in inside(box) if line not in taken and not _is_running_text(line, box in pictures, em)]
        figure = Figure(box, labels)
        if box not in pictures:
            _add_outer_labels(figure, index, taken, em)
        taken.update(figure.labels)
        figures.append(figure)
    return figures


def _is_large(box: Box, em: float) -> bool:
    return min(box.width, box.height) > MIN_SIDE * em and max(box.width, box.height) > MIN_LONG_SIDE * em


def _around_prose(box: Box, lines: Sequence[Fragment], em: float) -> list[Box]:
    """Pictures set in an L have a column of text in one corner of their box. Give the two arms instead."""
    prose = [
        line.box
        for line in lines
        if line.length > MAX_LABEL and runs_on(line.text) and line.words[0].origin is not Origin.PICTURE
    ]
    if len(prose) < 4:
        return [box]
    text = Box.around(prose)
    beside = max(
        box._replace(right=text.left - em / 2), box._replace(left=text.right + em / 2), key=lambda arm: arm.width
    )
    column = box._replace(left=text.left, right=text.right)
    over = max(
        column._replace(bottom=text.top - 1.5 * em),
        column._replace(top=text.bottom + 1.5 * em),
        key=lambda arm: arm.height,
    )
    in_corner = box.width - beside.width - text.width < 2 * em and box.height - over.height - text.height < 4 * em
    return [arm for arm in (beside, over) if min(arm.width, arm.height) > 5 * em] if in_corner else [box]


def _is_running_text(line: Fragment, on_picture: bool, em: float) -> bool:
    """A caption inside the frame, or a title or text typed over a photograph."""
    if line.words[0].origin is Origin.PICTURE:
        return False
    return is_caption(line.text) or (
        on_picture and (line.size > 1.4 * em or line.length > 1.5 * PROSE) and not is_numeric(line.text)
    )


def _is_lettering(box: Box, lines: BoxIndex[Fragment], em: float) -> bool:
    """Text drawn as outlines, or a bullet or bracket drawn among text."""

    def is_part_of(line: Fragment) -> bool:
        if line.words[0].origin is Origin.OUTLINES:
            return box.share_inside(line.box.grown(0.3 * line.size)) > 0.7
        return line.length > MAX_LABEL and box.share_inside(line.box.grown(em, 0.5 * em)) > 0.7

    return any(map(is_part_of, lines.touching(box)))


def _bars(graphics: Graphics, lines: BoxIndex[Fragment], tables: Sequence[Box], em: float) -> list[Box]:
    """Shaded rectangles of one thickness and several lengths that stand on one line: a bar chart."""
    groups: dict[tuple[bool, int, int], list[Box]] = {}
    for box, color in graphics.fills:
        if min(color) < 245 and not any(table.holds_center(box) for table in tables):
            groups.setdefault((True, round(box.bottom / em * 2), round(box.width / em * 2)), []).append(box)
            groups.setdefault((False, round(box.left / em * 2), round(box.height / em * 2)), []).append(box)
    found = []
    for (upright, _, _), boxes in groups.items():
        lengths = {round((box.height if upright else box.width) / em * 2) for box in boxes}
        if len(lengths) >= 3:
            written = sum(line.box.clipped(box).area for box in boxes for line in lines.touching(box))
            if written < 0.25 * sum(box.area for box in boxes):
                found.append(Box.around(boxes))
    return found


def _with_axes(box: Box, rules: Sequence[Box], em: float) -> Box:
    """Take in the axes, grid lines and frame that touch a drawing and are not far longer than it."""
    for _ in range(2):
        near = [
            rule
            for rule in rules
            if rule.touches(box, 0.8 * em)
            and rule.width < 1.8 * box.width + 4 * em
            and rule.height < 2.5 * box.height + 4 * em
        ]
        box = Box.around([box, *near])
    return box


def _merged(boxes: list[Box]) -> list[Box]:
    merged: list[Box] = []
    for box in sorted(boxes, key=lambda box: -box.area):
        while overlapping := [other for other in merged if other.clipped(box).area > 0.15 * min(other.area, box.area)]:
            merged = [other for other in merged if other not in overlapping]
            box = Box.around([box, *overlapping])
        merged.append(box)
    return merged


def _add_outer_labels(figure: Figure, lines: BoxIndex[Fragment], taken: set[Fragment], em: float) -> None:
    """A chart's ticks, axis titles and legend lie just outside its drawing."""
    limit = figure.box.grown(9 * em, 6 * em)
    for _ in range(4):
        near = [
            line
            for line in lines.touching(figure.box.grown(LABEL_REACH * em))
            if line not in taken
            and line not in figure.labels
            and line.box.share_inside(limit) > 0.95
            and _is_label(line, lines, em)
        ]
        if not near:
            return
        figure.labels += near
        figure.box = Box.around([figure.box, *(line.box for line in near)])


def _is_label(line: Fragment, lines: BoxIndex[Fragment], em: float) -> bool:
    if all(is_numeric(word.text) for word in line.words):
        return line.size < 1.3 * em
    if line.size > 1.08 * em or is_caption(line.text) or is_source_note(line.text):
        return False
    if line.length > (MAX_LABEL if line.size > 0.9 * em else 2 * MAX_LABEL):
        return False
    # The short last line of a paragraph or caption is no label.
    neighbours = (other for other in lines.touching(line.box.grown(0, 0.7 * line.size)) if other is not line)
    return not any(
        is_caption(other.text) or (other.length > 0.8 * MAX_LABEL and abs(other.size - line.size) < 0.1 * em)
        for other in neighbours
    )
