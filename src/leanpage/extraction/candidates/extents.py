"""The stretches of print around a label that may be its value: beside it, under it or over it, short or long."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import islice, pairwise
from typing import NamedTuple

import regex

from leanpage.document.geometry import Box
from leanpage.extraction.candidates.candidate import Cues
from leanpage.extraction.index.cells import Cell, Span, is_prose
from leanpage.extraction.index.labels import Label, colon_labels, is_label

_FAR = 60.0  # ems; stands for no neighbour too
_BELOW, _ABOVE, _NEXT_LINE, _OFF_LINE = 4.0, 2.0, 1.7, 1.2  # ems
_MOST_PIECES, _MOST_LINES, _MOST_STACKED = 24, 60, 16
_MOST_SAMPLED = 40  # labels
_SIDES = ("right", "below", "above")
_SHORT = 3  # pieces or lines, up to which every length is proposed
_HAS_VALUE = regex.compile(r"[\p{L}\d✓✔]")
_DIGIT = regex.compile(r"\d")
_FILLING = ".…#,;，；?"


class Extent(NamedTuple):
    lines: tuple[tuple[Span, ...], ...]
    cues: Cues
    is_longest: bool  # of those on one line

    @property
    def spans(self) -> tuple[Span, ...]:
        return tuple(span for line in self.lines for span in line)


class _Line(NamedTuple):
    pieces: list[Span]
    right: float  # where the next label begins


class Surroundings:
    def __init__(self, named: Mapping[Cell, Sequence[Span]]) -> None:
        """`named` has the labels that the schema names."""
        self._named = named
        self.of, self._labels, self._starts = cache(self._of), cache(self._labels_in), cache(self._starts_of)

    def _of(self, label: Label) -> tuple[list[Extent], Cues]:
        """Its extents, and what holds for them all."""
        span, starts = label.span, self._starts(label)
        shared = _about_label(label) | self._habits | {f"{side}_gap": _FAR for side in _SIDES}
        for side, line in reversed(starts):
            shared |= {f"{side}_{name}": cue for name, cue in self._about_start(line.pieces[0], span, side).items()}
        return [extent for side, line in starts for extent in self._extents(span, side, line)], shared

    @cached_property
    def _habits(self) -> Cues:
        """On which side of its other labels the document has figures, or larger print."""
        labels = [Label.of(spans[-1]) for spans in islice(self._named.values(), _MOST_SAMPLED) if spans]
        sides = Counter(
            side
            for label in labels
            for side in {side for side, line in self._starts(label) if _is_filled_in(line.pieces[0], label.span, side)}
        )
        return {f"habit_{side}": (sides[side] + 0.3) / (len(labels) + 1) for side in _SIDES}

    def _starts_of(self, label: Label) -> list[tuple[str, _Line]]:
        """The first line on each side."""
        span, cell, box = label.span, label.span.cell, label.span.box
        beside = self._line(span.following)
        starts = [("right", beside), *(("right", self._line(one.whole)) for one in _off_line(span, beside))]
        below, above = cell.below(_BELOW, box), cell.above(_ABOVE, box)
        if not below or below.box.top - box.bottom > cell.size:  # in a box, a value may be set in, or to the right
            right = min(beside.right, beside.pieces[0].box.left if beside.pieces else box.right + 10 * cell.size)
            below = cell.below(_BELOW, box._replace(right=max(right - cell.size, box.right))) or below
        for side, other in (("below", below), ("below", _under_caption(cell, below)), ("above", above)):
            if other and other is not label.other_line:
                starts.append((side, self._line(_first_under(other, box).whole, beside.right)))
        before = span.preceding.trimmed(",(") if span.start else cell.before and cell.before.whole.trimmed(",")
        if before and _HAS_VALUE.search(before.text) and not label.has_colon and not beside.pieces:
            starts.append(("left", _Line([before], box.left)))
        return [(side, line) for side, line in starts if line.pieces]

    def _extents(self, label: Span, side: str, line: _Line) -> Iterator[Extent]:
        pieces, first, em = line.pieces, line.pieces[0], label.cell.size
        cues = self._about_start(first, label, side) | _about_place(first, label) | {f"is_{side}": 1.0}
        cues["has_label_before"] = float(side != "right" and self._is_label(first.cell.before))
        cues["has_label_above"] = float(side != "below" and self._is_label(first.cell.above(2.0, first.box)))
        cues["has_label_below"] = float(side != "above" and self._is_label(first.cell.below(1.2, first.box)))
        gaps = [(right.box.left - left.box.right) / em for left, right in pairwise(pieces)]
        for count in sorted({*range(1, min(len(pieces), _SHORT) + 1), len(pieces)}):
            own = cues | {"pieces": count, "inner_gap": max(0, 0, *gaps[: count - 1]), "next_gap": _FAR}
            if count < len(pieces):
                own |= {
                    f"next_{name}": cue
                    for name, cue in self._about_start(pieces[count], pieces[count - 1], "right").items()
                }
                own["next_has_more"] = float(count + 1 < len(pieces))
            right = pieces[count].box.left if count < len(pieces) else line.right
            is_grown = side in ("right", "below") and count in (1, len(pieces))
            lines = [pieces[:count], *(self._lines_under(pieces[:count], right) if is_grown else ())]
            steps = [_about_step(upper, lower, first, label) for upper, lower in pairwise(lines)]
            for length in _lengths(steps):
                taken = (
                    {f"lines_{name}": max(step[name] for step in steps[: length - 1]) for name in steps[0]}
                    if length > 1
                    else {}
                )
                left = (
                    {f"next_line_{name}": cue for name, cue in steps[length - 1].items()} if length < len(lines) else {}
                )
                whole = tuple(map(tuple, lines[:length]))
                yield Extent(whole, own | taken | left | {"lines": length}, length == 1 and count == len(pieces))

    def _line(self, start: Span, right: float = float("inf")) -> _Line:
        """Rightwards as far as the next label."""
        pieces: list[Span] = []
        span: Span | None = start
        while span and len(pieces) < _MOST_PIECES and (not pieces or span.cell.box.left < right):
            stop = next((one for one in self._labels(span.cell) if one.start >= span.start), None)
            piece = Span(span.cell, span.start, stop.start if stop else span.end).trimmed(",;，；")
            piece = piece.part(len(piece.text) - len(piece.text.lstrip(_FILLING + "—– ")), len(piece.text))
            if _HAS_VALUE.search(piece.text):
                pieces.append(piece)
            if stop:
                return _Line(pieces, min(stop.box.left, right))
            span = span.cell.after.whole if span.cell.after else None
        return _Line(pieces, right)

    def _lines_under(self, first: list[Span], right: float) -> Iterator[list[Span]]:
        cell, area = first[-1].cell, Box.around(piece.box for piece in first)
        for _ in range(_MOST_LINES):
            if not (lower := cell.below(_NEXT_LINE, area)):
                return
            cell = _first_under(lower, area)
            if not (pieces := self._line(cell.whole, right).pieces) or self._is_label(cell.before, area):
                return
            yield pieces

    def _labels_in(self, cell: Cell) -> list[Span]:
        named = list(self._named.get(cell, ()))
        marked = [cell.whole] if cell.after and cell.after.text[0] in ":：" else colon_labels(cell)
        others = [one for one in marked if not one.start or all(its.end != one.end for its in named)]
        return sorted((*named, *others), key=lambda span: span.start)

    def _is_label(self, cell: Cell | None, near: Box | None = None) -> bool:
        """Whether it ends in one, which `near` follows closely enough to be its value."""
        if not cell or (near and near.left - cell.box.right > 20 * cell.size):
            return False
        return any(not one.following.trimmed(_FILLING).text for one in self._labels(cell))

    def _about_start(self, piece: Span, label: Span, side: str) -> Cues:
        box, other, cell = piece.box, label.box, piece.cell
        gap = -box.overlap_x(other) if side in ("right", "left") else -box.overlap_y(other)
        return {
            "gap": min(max(gap / label.cell.size, 0), _FAR),
            "size": cell.size / label.cell.size,
            "boldness": 1 + cell.is_bold - label.cell.is_bold,
            "has_digit": bool(_DIGIT.search(piece.text)),
            "wording": _wording(piece),
        }


def _off_line(label: Span, beside: _Line) -> Iterator[Cell]:
    """What was typed or written into a form is seldom level with its label."""
    cell, box = label.cell, label.box
    right = min(beside.right, beside.pieces[0].box.left if beside.pieces else float("inf"))
    for row in cell.rows[max(cell.row_number - 2, 0) : cell.row_number + 3]:
        first = next((one for one in row if box.right - cell.size < one.box.left < right), None)
        if (
            first
            and row is not cell.row
            and abs(first.box.center_y - box.center_y) < _OFF_LINE * max(cell.size, first.size)
        ):
            yield first


def _is_filled_in(piece: Span, label: Span, side: str) -> bool:
    is_in_line = side != "right" or piece.cell.row is label.cell.row
    return is_in_line and (piece.cell.size > 1.2 * label.cell.size or bool(_DIGIT.search(piece.text)))


def _under_caption(caption: Cell, below: Cell | None) -> Cell | None:
    """The first line after those that carry the caption on."""
    last = caption
    while below and regex.match(r"[(\p{Ll}]\p{L}", below.text) and below.box.top - last.box.bottom < 0.7 * caption.size:
        last, below = below, below.below(_BELOW, caption.box)
    return below if last is not caption else None


def _first_under(cell: Cell, area: Box) -> Cell:
    while cell.before and cell.before.box.overlap_x(area) > 0:
        cell = cell.before
    return cell


def _lengths(steps: list[Cues]) -> list[int]:
    """The short ones, the longest, and those after which the lines change."""
    changes = [
        count
        for count, (one, other) in enumerate(pairwise(steps), 2)
        if other["gap"] > one["gap"] + 0.3 or any(other[name] > one[name] + 0.1 for name in ("restyled", "has_before"))
    ]
    return sorted({*range(1, min(len(steps) + 1, _SHORT) + 1), *changes[:3], len(steps) + 1})


def _wording(span: Span) -> float:
    """How much it reads like a label."""
    terms = span.terms
    return sum(term.is_known for term in terms) / max(len(terms), 1) + (span.start == 0 and is_label(span.cell))


def _cells_above(cell: Cell) -> int:
    """In a stack of labels and values, it tells whether the first is a label."""
    count, upper = 0, cell.above(_ABOVE)
    while upper and count < _MOST_STACKED and not is_prose(upper):
        count, upper = count + 1, upper.above(_ABOVE)
    return count


def _about_label(label: Label) -> Cues:
    span, cell = label.span, label.span.cell
    after = span.following.text
    return {
        "label_colon": label.has_colon,
        "label_lead": len(span.preceding.trimmed().text),
        "label_opens_phrase": span.start in cell.starts,
        "label_closes_phrase": not after.strip(" :：._") or span.end + 1 in cell.starts,
        "label_runs_on": bool(regex.match(r" ?\p{Ll}", after)),
        "label_before_colon": ":" in after[2:30],
        "label_numbered": cell.text[0].isdecimal(),
        "label_wraps": label.other_line is not None,
        "label_bold": cell.is_bold,
        "label_parity": _cells_above(cell) % 2,
        "label_row_cells": len(cell.row),
        "label_row_digits": sum(bool(_DIGIT.search(one.text)) for one in cell.row) / len(cell.row),
    }


def _about_place(piece: Span, label: Span) -> Cues:
    box, other, cell, em = piece.box, label.box, piece.cell, label.cell.size
    offsets = (box.left - other.left, box.center_x - other.center_x, box.right - other.right)
    return {
        "is_inline": cell is label.cell,
        "x_offset": min(map(abs, offsets)) / em,
        "y_offset": abs(box.center_y - other.center_y) / em,
        "is_level": cell.row is label.cell.row,
        "row_cells": len(cell.row),
        "same_columns": len(cell.row) == len(label.cell.row),
        "gap_before": min(max(-box.overlap_x(cell.before.box), 0) / em, _FAR) if cell.before else _FAR,
    }


def _about_step(upper: list[Span], lower: list[Span], first: Span, label: Span) -> Cues:
    """From one line to the next. Each cue grows as it seems less likely that the value goes on."""
    above, box, cell = Box.around(piece.box for piece in upper), lower[0].box, lower[0].cell
    em, before = first.cell.size, cell.before
    return {
        "gap": max(box.top - above.bottom, 0) / em,
        "indent": min(abs(box.left - first.box.left), abs(box.center_x - first.box.center_x)) / em,
        "restyled": abs(cell.size / em - 1) + (cell.is_bold != first.cell.is_bold),
        "has_before": before is not None and before.box.overlap_x(label.box) > 0 and label.box.right < first.box.right,
        "pieces": len(lower),
        "room": max(box.right - above.right, 0) / em,
        "shortness": max(_FAR - above.width / em, 0),
        "capital": not lower[0].text[0].islower(),
        "after_stop": upper[-1].text.endswith((".", "。")),
        "wording": _wording(lower[0]),
    }
