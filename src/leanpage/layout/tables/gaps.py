"""Which gaps between a table's words part two cells. A network decides, where no rule is drawn."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from leanpage.document.content import Word
from leanpage.document.percentiles import percentile
from leanpage.document.text import starts_caseless
from leanpage.layout.lines import Fragment
from leanpage.layout.network import Graph, in_sequence, network
from leanpage.layout.patterns import is_checkbox, is_marker, is_numeric
from leanpage.layout.tables.phrases import Row
from leanpage.layout.tables.rules import Rule

BINS_AN_EM, MAX_BINS = 8, 2000
PROBES = 7  # places in a gap at which the other lines are looked at
_SIGN = re.compile("[±×=<>≤≥~/&+–−-]")


def cell_rows(lines: Sequence[Sequence[Word]], vertical: Sequence[Rule], em: float) -> list[Row]:
    if not any(len(line) > 1 for line in lines):
        return [[Fragment(list(line))] for line in lines]
    graph = gap_graph(lines, vertical, em)
    parted = iter(((network("gaps")(graph)[:, 1] > 0.5) | (graph.features[:, 0] > 0)).tolist())
    rows = []
    for line in lines:
        phrases = [[line[0]]]
        for word in line[1:]:
            phrases += [[]] * next(parted)
            phrases[-1].append(word)
        rows.append(list(map(Fragment, phrases)))
    return rows


def gap_graph(lines: Sequence[Sequence[Word]], vertical: Sequence[Rule], em: float) -> Graph:
    """A node for each gap, in reading order. Its first feature says whether a rule runs through it."""
    words = [word for line in lines for word in line]
    numbers = np.repeat(np.arange(len(lines)), [len(line) for line in lines])
    before = np.flatnonzero(np.diff(numbers) == 0)  # the word before each gap
    line, after = numbers[before], before + 1
    left, _, right, bottom = np.array([word.box for word in words], float).T / em
    gaps = left[after] - right[before]
    space = max(percentile(gaps[gaps < 0.7], 40), 0.15) if np.any(gaps < 0.7) else 0.3
    narrowest, widest = np.full(len(lines), np.inf), np.zeros(len(lines))
    np.minimum.at(narrowest, line, gaps)
    np.maximum.at(widest, line, gaps)
    shapes = np.array([_shape(word.text) for word in words], float)
    faces = np.array([(w.font.bold, w.font.italic, w.font.monospace, w.is_scanned, w.size / em) for w in words], float)
    neighbours, places = in_sequence(len(gaps)), [rule.at for rule in vertical]
    neighbours[line[neighbours] != line[:, None]] = -1
    features = [
        np.array([_walls(a, b, vertical, places) for row in lines for a, b in pairwise(row)], float),
        np.full(len(gaps), bool(vertical)),
        *(
            np.log(np.clip(gaps / unit, 0.05, 30))
            for unit in (1, space, narrowest[line].clip(0.1), widest[line].clip(0.1))
        ),
        np.tanh(4 * (gaps - 0.55)),
        np.tanh(8 * (gaps - space - 0.1)),
        *_among_lines(left, right, numbers, before),
        np.log1p(line),
        np.full(len(gaps), np.log(len(lines))),
        neighbours < 0,
        shapes[before],
        shapes[after],
        faces[after],
        faces[before] != faces[after],
        np.abs(bottom[before] - bottom[after]) > 0.2,
    ]
    return Graph.of(np.column_stack(features), neighbours, line)


def _walls(before: Word, word: Word, vertical: Sequence[Rule], places: list[float]) -> tuple[bool, bool]:
    """Whether a rule parts the two, and whether one parts other lines there."""
    slack = 0.5 * word.size
    start, end = max(before.box.center_x, before.box.right - slack), min(word.box.center_x, word.box.left + slack)
    between = vertical[bisect_left(places, start) : bisect_right(places, end)]
    return any(rule.start <= word.box.center_y <= rule.end for rule in between), bool(between)


def _among_lines(
    left: NDArray[np.float64], right: NDArray[np.float64], numbers: NDArray[np.intp], before: NDArray[np.intp]
) -> list[NDArray[np.float64]]:
    """How far the other lines leave each gap open, and share the edges of the words beside it."""
    scale = min(BINS_AN_EM, MAX_BINS / max(right.max() - left.min(), 1))
    starts, ends = (((edge - left.min()) * scale).round().astype(int).clip(0) for edge in (left, right))
    count, bins, line, after = numbers[-1] + 1, max(starts.max(), ends.max()) + 2, numbers[before], before + 1
    steps = np.zeros((count + 4, bins), np.int8)  # with two blank lines above and below
    np.add.at(steps, (numbers + 2, starts), 1)
    np.add.at(steps, (numbers + 2, ends), -1)
    inked = steps.cumsum(axis=1, dtype=np.int8) > 0
    between = (
        ~inked & np.logical_or.accumulate(inked, axis=1) & np.logical_or.accumulate(inked[:, ::-1], axis=1)[:, ::-1]
    )
    crossing, parting, others = inked.sum(axis=0), between.sum(axis=0), max(count - 1, 1)
    low, high = ends[before], np.maximum(starts[after] - 1, ends[before])
    probes = np.linspace(low, high, PROBES).round().astype(int)
    best = probes[crossing[probes].argmin(axis=0), np.arange(len(before))]
    features = [
        np.sqrt(crossing[best] / others),
        np.log1p(crossing[best]),
        parting[best] / count,
        np.log1p(parting[best]),
    ]
    for share in (0, 0.15):
        is_open = np.concatenate([[0], np.cumsum(crossing <= share * others)])
        features += [np.log1p((is_open[high + 1] - is_open[low]) * 4 / scale)]
        run = np.cumsum(crossing > share * others)  # numbers the open stretches
        features += [np.log1p(np.bincount(run)[run[best]] * 4 / scale) * (crossing[best] <= share * others)]
    features += [kind[line + 2 + step, best] for step in (-2, -1, 1, 2) for kind in (inked, between)]
    for edges in (starts, ends, (starts + ends) // 2):
        shared = np.convolve(np.bincount(edges, minlength=bins + 2), np.ones(3), "same")[edges] - 1
        features += [np.sqrt(shared[word] / others) for word in (before, after)]
    return features


@lru_cache(4096)
def _shape(text: str) -> tuple[float, ...]:
    first, last = text[0], text[-1]
    return (
        is_numeric(text),
        text.isdecimal() and len(text) == 3,
        first.isdigit(),
        first.isupper(),
        first.islower(),
        starts_caseless(text),
        first in "([",
        last in ")]",
        first in "([" and last not in ")]",
        last in ",;",
        last in ".:",
        bool(_SIGN.fullmatch(text)),
        text in "$€£¥",
        text in ("%", "*", "**", "↑", "↓"),
        is_marker(text) or is_checkbox(text),
        min(len(text), 12) / 6,
    )
