"""Which lines of print make one row of a table."""

import re
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from leanpage.document.geometry import Box
from leanpage.layout.lines import Fragment
from leanpage.layout.patterns import BULLETS, is_numeric, runs_on
from leanpage.layout.tables.phrases import Row

OVERHANG = 0.3  # a phrase may reach this far over a border and still not span it
MAX_HEADER_LINES = 8
_JOINING_WORDS = frozenset({"and", "or", "of", "the", "for", "in", "to", "with", "by", "&"})


@dataclass(slots=True)
class PrintLine:
    """One line of print, with the columns that each of its phrases covers."""

    phrases: list[tuple[Fragment, int, int]]  # first and last column
    box: Box
    cells: dict[int, Fragment]  # by first column
    numeric: set[int]  # columns, but for the first, that hold a figure
    is_section: bool  # a label centred across the table

    @staticmethod
    def of(row: Row, borders: Sequence[float], middle: float) -> "PrintLine":
        phrases = []
        for line in row:
            inset = min(OVERHANG * line.size, line.box.width / 2)
            phrases.append((line, bisect(borders, line.box.left + inset), bisect(borders, line.box.right - inset)))
        cells = {first: line for line, first, _ in reversed(phrases)}
        numeric = {first for first, line in cells.items() if first and is_numeric(line.text)}
        only, first, last = phrases[0]
        is_centred = len(row) == 1 and not numeric and abs(only.box.center_x - middle) < 0.6 * only.size
        is_section = is_centred and (last > first or only.style.bold or only.style.italic) and not runs_on(only.text)
        return PrintLine(phrases, Box.around(line.box for line in row), cells, numeric, is_section)

    @property
    def is_record(self) -> bool:
        return 0 in self.cells and bool(self.numeric)

    @property
    def spans(self) -> set[tuple[int, int]]:
        return {(first, last) for _, first, last in self.phrases if last > first}


def unruled_header_length(lines: Sequence[PrintLine]) -> int:
    """With no rule to end it, the header is what stands above the first label with figures."""
    first = next((number for number, line in enumerate(lines[: MAX_HEADER_LINES + 1]) if line.is_record), 0)
    while first and set(lines[first - 1].cells) == {0}:
        first -= 1
    has_labels = sum(0 in line.cells for line in lines[:first]) > 2
    # Figures centred beside a wrapped label share no line with it, but they are no heading.
    staggered = any(
        line.numeric and line.box.overlap_y(after.box) > 0.25 * line.box.height
        for line, after in pairwise(lines[:first])
    )
    return 0 if has_labels or staggered else first


def header_rows(lines: Sequence[PrintLine], columns: int) -> list[list[PrintLine]]:
    """Headings wrap freely. A new row starts only under a heading that spans columns."""
    rows = [[lines[0]]]
    for at, (above, line) in enumerate(pairwise(lines), 1):
        splits_a_span = any(
            sum(first <= column <= last for column in line.cells) > 1
            for earlier in rows[-1]
            for first, last in earlier.spans
        )
        groups_columns = len(rows[-1]) == 1 and len(above.cells) * 2 <= len(line.cells) and _is_apart(above, line)
        if splits_a_span or groups_columns or (len(rows[-1]) == 1 and _heads_groups(above, lines[at:], columns)):
            rows.append([])
        rows[-1].append(line)
    return rows


def _heads_groups(line: PrintLine, below: Sequence[PrintLine], columns: int) -> bool:
    """The first line of a wrapped heading lines up with its second. A group's heading lines up with nothing."""
    headings = [phrase for phrase, first, _ in line.phrases if first]
    others = [phrase.box for later in below for phrase, _, _ in later.phrases]

    def lines_up(phrase: Fragment) -> bool:
        left, right, middle = phrase.box.left, phrase.box.right, phrase.box.center_x
        return any(
            min(abs(box.left - left), abs(box.right - right), abs(box.center_x - middle)) < 0.3 * phrase.size
            for box in others
        )

    is_above = line.box.overlap_y(below[0].box) < 0.25 * line.box.height
    return is_above and 0 < 2 * len(headings) < columns and not any(map(lines_up, headings))


def _is_apart(above: PrintLine, line: PrintLine) -> bool:
    return line.box.top - above.box.bottom > 0.6 * line.box.height


def holds_records(lines: Sequence[PrintLine], is_grid: bool) -> bool:
    """Whether the lines between two rules are rows of their own, in a table that rules most of its rows."""
    records = [line for line in lines if line.is_record and not runs_on(line.cells[0].text)]
    if len(records) >= 2 and records[0].numeric & records[1].numeric and records[1].cells[0].text[0] != "(":
        return True
    fresh = sum(_starts_afresh(above, line) for above, line in pairwise(lines))
    if fresh >= max(4 if is_grid else 2, 0.75 * (len(lines) - 1)):
        return True
    return sum(len(line.numeric) >= 2 for line in lines) >= 3


def _starts_afresh(above: PrintLine, line: PrintLine) -> bool:
    """Several short cells, none of which reads as the rest of the one above."""
    cut = (phrase.text[-1] in "-,/" or phrase.words[-1].text in _JOINING_WORDS for phrase in above.cells.values())
    new = (phrase.text[0] not in "(" + BULLETS and not runs_on(phrase.text) for phrase in line.cells.values())
    is_short = all(len(phrase.words) < 6 for phrase in line.cells.values())
    return len(line.cells) > 1 and is_short and all(new) and not any(cut)


def _qualifies(above: PrintLine, line: PrintLine) -> bool:
    """Figures in brackets under figures without: standard errors or shares, which belong to the same cells."""
    cells = {column: phrase.text for column, phrase in line.cells.items() if column}
    if not line.numeric or (0 in line.cells and not runs_on(line.cells[0].text.lstrip("("))):
        return False
    figures = [above.cells[column].text for column in cells if column in above.cells]
    is_bare = len(figures) == len(cells) and all(re.match(r"[^\w(\[]{0,2}\d", text) for text in figures)
    return is_bare and all(text[0] in "([" for text in cells.values())


def spaced_rows(lines: Sequence[PrintLine]) -> list[list[PrintLine]]:
    """Between two rules, a new row starts only where every column starts afresh after a blank line."""
    columns = {column for line in lines for column in line.cells}
    rows = [[lines[0]]]
    for above, line in pairwise(lines):
        if (
            _is_apart(above, line)
            and len(columns) > 1
            and set(line.cells) == columns
            and not runs_on(line.phrases[0][0].text)
        ):
            rows.append([])
        rows[-1].append(line)
    return rows


def body_rows(lines: Sequence[PrintLine], widths: Sequence[float]) -> list[list[PrintLine]]:
    """`widths` holds the width of the widest phrase in each column."""
    gaps = [line.box.top - above.box.bottom for above, line in pairwise(lines)]
    height = min(line.box.height for line in lines)
    tight = min((gap for gap in gaps if gap > -0.25 * height), default=0.0) + 0.28 * height
    loose = sum(gap > tight for gap in gaps)
    # Where rows are set further apart than the lines in a cell, the spacing tells them apart.
    spaced = loose >= 2 and tight < 0.9 * height and loose >= 0.2 * len(gaps)
    rows = [[lines[0]]]
    for line, gap in zip(lines[1:], gaps, strict=True):
        row = rows[-1]
        clashes = any(line.numeric & earlier.numeric for earlier in row)
        if line.is_section or row[-1].is_section:
            continues = False
        elif gap < 0.9 * height and _qualifies(row[-1], line):
            continues = True
        elif gap < -0.25 * height and len(line.cells.keys() & row[-1].cells.keys()) < 2:
            continues = not clashes  # cells centred on their row stand half a line apart
        elif clashes or gap > max(tight, 0.9 * height) or (spaced and gap > tight):
            continues = False
        else:
            continues = _continues(row, line, widths, spaced)
        if not continues:
            rows.append([])
        rows[-1].append(line)
    return rows


def _continues(row: list[PrintLine], line: PrintLine, widths: Sequence[float], spaced: bool) -> bool:
    last = {column: phrase for earlier in row for column, phrase in earlier.cells.items()}
    wraps = {
        column: _wraps(last[column], phrase, widths[column]) for column, phrase in line.cells.items() if column in last
    }
    if 0 not in line.cells:
        if not wraps:
            return True
        complete = len(line.cells) >= max(2, len(widths) - 1)
        return spaced or any(wraps.values()) or not (complete or line.numeric)
    if 0 not in last:
        return not wraps or (spaced and len(last) == 1) or all(wraps.values())
    if set(last) == {0} or set(line.cells) == {0}:
        return wraps[0] or (
            spaced and set(line.cells) == {0} and last[0].style.bold == line.cells[0].style.bold and len(last) > 1
        )
    return not line.numeric and all(wraps.values()) and any(len(last[column].words) > 1 for column in wraps)


def _wraps(above: Fragment, phrase: Fragment, width: float) -> bool:
    if above.text.endswith(":") or above.style.bold != phrase.style.bold or is_numeric(above.text):
        return False
    if (above.text[-1] in "-,/" and len(above.text) > 1) or above.words[-1].text in _JOINING_WORDS:
        return True
    no_room = above.box.width + phrase.words[0].box.width > 0.8 * width
    return (
        no_room
        and (runs_on(phrase.text) or phrase.text[0] in "(" + BULLETS)
        and (len(above.words) > 1 or not runs_on(above.text))
    )
