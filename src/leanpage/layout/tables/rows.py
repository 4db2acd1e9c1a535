"""Which lines of print make one row of a table, and which rows its header. A network decides, between the rules."""

import math
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean, median

import numpy as np

from leanpage.document.text import ends_sentence, starts_caseless
from leanpage.layout.lines import Fragment
from leanpage.layout.network import Graph, in_sequence, network
from leanpage.layout.patterns import BULLETS, is_numeric, runs_on
from leanpage.layout.tables.skeleton import Border, PrintLine, Skeleton

LINE_ROLES = [
    (True, False),
    (False, False),
    (True, True),
    (False, True),
]  # whether it starts a row, and is in the header
MAX_HEADER_ROWS = 5
UNSURE = 0.25  # a probability within this much of a half
NEXT_LINE = 1.7  # ems from a phrase to one that may be the rest of it
_JOINING_WORDS = frozenset({"and", "or", "of", "the", "for", "in", "to", "with", "by", "&"})
_PAIR_FEATURES = 14


@dataclass(slots=True)
class Rows:
    lines: list[list[PrintLine]]  # of each row
    borders: list[Border]  # between each two
    in_header: int
    unsure: int  # lines that might as well start a row as not


def rows_of_table(table: Skeleton) -> Rows:
    probabilities = network("rows")(line_graph(table))
    starts, heads = (probabilities[:, [0, 2]].sum(axis=1)).tolist(), (probabilities[:, 2:].sum(axis=1)).tolist()
    rows, passed = Rows([[]], [], 0, 0), 0
    for line, band, start, head in zip(table.lines, table.bands(), starts, heads, strict=True):
        if band > passed:
            rows.borders += table.rules[passed:band]
            rows.lines += ([] for _ in range(band - passed))
            passed = band
        elif last := rows.lines[-1]:
            rows.unsure += abs(start - 0.5) < UNSURE
            if start > 0.5:
                rows.borders.append(Border((last[-1].box.center_y + line.box.center_y) / 2))
                rows.lines.append([])
        rows.lines[-1].append(line)
        if head > 0.5 and not any(rows.lines[rows.in_header : -1]) and len(rows.lines) <= MAX_HEADER_ROWS:
            rows.in_header = len(rows.lines)
    rows.lines += ([] for _ in table.rules[passed:])
    rows.borders += table.rules[passed:]
    rows.in_header = min(rows.in_header, len(rows.lines) - 1)
    return rows


def line_graph(table: Skeleton) -> Graph:
    lines, em, bands, xs = table.lines, table.em, table.bands(), table.xs
    columns, sizes = len(xs) - 1, Counter(bands)
    widths, words = [1e-6] * columns, [len(phrase.words) for line in lines for phrase in line.cells.values()]
    for phrase, first, last in (entry for line in lines for entry in line.phrases):
        widths[first] = max(widths[first], phrase.box.width * (first == last))
    steps = [(b.box.center_y - a.box.center_y) / em for a, b in pairwise(lines)]
    whole_steps = sorted(step for step in steps if step > 0.85) or [1.2]
    units = (1, whole_steps[len(whole_steps) // 10], median(whole_steps), whole_steps[-1 - len(whole_steps) // 10])
    in_common = [
        table.is_grid,
        math.log(columns),
        math.log(len(lines)),
        math.log1p(len(table.rules)),
        len(table.rules) / len(lines),
        math.log(fmean(words)),
        fmean(0 in line.cells for line in lines),
        fmean(bool(line.numeric) for line in lines),
    ]
    features, latest, figures_so_far = [], dict[int, Fragment](), 0
    for at, (line, step) in enumerate(zip(lines, [2.0, *steps], strict=True)):
        above = lines[at - 1] if at else None
        rule = table.rules[bands[at] - 1] if bands[at] > (bands[at - 1] if at else 0) else None
        drawn = [rule is not None and rule.is_drawn(left, right) for left, right in pairwise(xs)]
        latest = {} if all(drawn) else latest
        shared = line.cells.keys() & above.cells.keys() if above else set()
        features.append(
            [
                *in_common,
                *(math.tanh(3 * math.log(max(step, 0.1) / unit)) for unit in units),
                min(step, 4),
                rule is not None,
                fmean(drawn),
                math.log(sizes[bands[at]]),
                min(bands[at], 3),
                at == 0,
                math.log1p(min(at, 12)),
                math.log1p(min(figures_so_far, 4)),
                len(shared) / len(line.cells),
                len(shared) / len(above.cells) if above else 0,
                min(len(line.numeric & above.numeric), 3) if above else 0,
                above is not None and _splits_a_span(above, line),
                *_own(line, columns),
                *_after(line, latest, widths, em),
            ]
        )
        latest |= line.cells
        figures_so_far += bool(line.numeric) and 0 in line.cells
    return Graph.of(np.array(features, float), in_sequence(len(lines)), np.array(bands))


def _splits_a_span(above: PrintLine, line: PrintLine) -> bool:
    spans = ((first, last) for _, first, last in above.phrases if last > first)
    return any(sum(column in line.cells for column in range(first, last + 1)) > 1 for first, last in spans)


def _own(line: PrintLine, columns: int) -> list[float]:
    cells = list(line.cells.values())
    return [
        len(cells) / columns,
        len(cells) == 1,
        0 in line.cells,
        1 in line.cells,
        columns - 1 in line.cells,
        len(line.numeric) / len(cells),
        bool(line.numeric),
        fmean(len(cell.text) == 4 and cell.text[:2] in ("19", "20") for cell in cells),
        is_numeric(cells[-1].text),
        fmean(cell.style.bold for cell in cells),
        fmean(cell.style.italic for cell in cells),
        any(last > first for _, first, last in line.phrases),
        line.is_section,
    ]


def _after(line: PrintLine, latest: dict[int, Fragment], widths: list[float], em: float) -> list[float]:
    """How its phrases follow on from those right above them: in the first column, and in the others."""
    pairs = {
        column: _pair(latest[column], phrase, widths[column])
        for column, phrase in line.cells.items()
        if column in latest and phrase.baseline - latest[column].baseline < NEXT_LINE * em
    }
    none = [0.0] * _PAIR_FEATURES
    first, others = pairs.pop(0, none), list(zip(*(pairs.values() or [none]), strict=True))
    return [*first, len(pairs) / len(line.cells), *map(fmean, others), *map(max, others)]


def _pair(above: Fragment, phrase: Fragment, width: float) -> list[float]:
    text = phrase.text
    return [
        1,
        runs_on(text),
        runs_on(above.text),
        starts_caseless(text),
        text[0] in "([" and above.text[0] not in "([",
        text[0] in BULLETS,
        is_numeric(text) and is_numeric(above.text),
        (above.text[-1] in "-,/" and len(above.text) > 1) or above.words[-1].text in _JOINING_WORDS,
        ends_sentence(above.text),
        above.box.width / max(width, above.box.width, 1e-6),
        above.box.width + phrase.words[0].box.width + 0.25 * phrase.size > width,
        math.log(len(above.words)),
        math.tanh((phrase.box.left - above.box.left) / phrase.size),
        (above.style.bold, above.style.italic) != (phrase.style.bold, phrase.style.italic),
    ]
