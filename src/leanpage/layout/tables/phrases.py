"""A table's words as lines of phrases, and the column borders that their gaps imply."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from leanpage.document.content import Word
from leanpage.document.text import visual_length
from leanpage.layout.lines import Line, rows_of
from leanpage.layout.patterns import BULLETS, LEADER, is_checkbox, is_marker, is_numeric
from leanpage.layout.tables.rules import Rule

PHRASE_GAP, NUMBER_GAP = 0.68, 0.42
_PREFIXES = frozenset(["$", "€", "£", "¥", "(", "<", ">", *BULLETS])
_SUFFIXES = frozenset(["%", ")", "%)", "*", "**", "***", "€"])

Row = list[Line]  # the phrases on one line of print


def phrase_rows(words: Sequence[Word], plumb: Sequence[Rule]) -> list[Row]:
    places = [rule.at for rule in plumb]

    def parted(before: Word, word: Word, alone: bool) -> bool:
        between = plumb[bisect_left(places, before.box.center_x) : bisect_right(places, word.box.center_x)]
        slack = 0.5 * word.size
        for at, start, end in between:
            if start <= word.box.center_y <= end and before.box.right - slack < at < word.box.left + slack:
                return True
        gap = (word.box.left - before.box.right) / max(word.size, before.size)
        if gap < NUMBER_GAP or (word.text in _SUFFIXES and gap < 1.5 and before.text[-1].isdigit()):
            return False
        if alone and before.text in _PREFIXES:
            return not (is_numeric(word.text) if before.text not in BULLETS else gap < 2.5 and len(word.text) > 1)
        if alone and is_checkbox(before.text) and gap < 1.2:
            return False
        return gap > PHRASE_GAP or (is_numeric(before.text) and is_numeric(word.text))

    rows = []
    for row in rows_of(filter(None, map(_without_leader, words))):
        phrases = [[row[0]]]
        for before, word in pairwise(row):
            if parted(before, word, len(phrases[-1]) == 1):
                phrases.append([])
            phrases[-1].append(word)
        phrases = [kept for phrase in phrases if (kept := _without_spaced_leader(phrase))]
        if phrases:
            rows.append([Line(phrase) for phrase in phrases])
    return rows


def _without_leader(word: Word) -> Word | None:
    """Dots that lead the eye to the next column are ruling, not text."""
    match = LEADER.search(word.text) if len(word.text) > 1 else None
    if not match or match.end() < len(word.text):
        return word
    if not (text := word.text[: match.start()]):
        return None
    right = min(word.box.right, word.box.left + 0.55 * word.size * visual_length(text))
    return replace(word, text=text, box=word.box._replace(right=right))


def _without_spaced_leader(words: list[Word]) -> list[Word]:
    kept = len(words)
    while kept and words[kept - 1].text == ".":
        kept -= 1
    return words[:kept] if len(words) - kept > 2 else words


def cut_at_borders(row: Row, borders: Sequence[float]) -> Row:
    """Crowded headings can stand closer than a phrase's gap. A wide space near a border still parts them."""
    cut = []
    for phrase in row:
        start, size = 0, phrase.size
        if bisect_left(borders, phrase.box.left + size) < bisect_left(borders, phrase.box.right - size):
            for at, (before, word) in enumerate(pairwise(phrase.words), 1):
                near = bisect_left(borders, before.box.right - 1.2 * size) < bisect_left(
                    borders, word.box.left + 1.2 * size
                )
                if near and word.box.left - before.box.right > NUMBER_GAP * size and not word.font.monospace:
                    cut.append(Line(phrase.words[start:at]))
                    start = at
        cut.append(Line(phrase.words[start:]) if start else phrase)
    return cut


def white_borders(rows: Sequence[Row], em: float, ruled: Sequence[float] = ()) -> list[float]:
    """Borders between columns where no rule is drawn.

    Each round takes the place that parts the most neighbouring phrases that nothing parts yet,
    and cuts through the fewest.
    """
    gaps = [(a.box.right, b.box.left, number) for number, row in enumerate(rows) for a, b in pairwise(row)]
    gaps = [
        gap for gap in gaps if gap[0] < gap[1] and not any(gap[0] - 0.5 * em < x < gap[1] + 0.5 * em for x in ruled)
    ]
    if not gaps:
        return []
    starts, ends, numbers = np.array(gaps).T
    # A line with one phrase may be a title or a section's label, which crosses columns freely.
    spans = np.array(
        [(line.box.left, line.box.right, 1 if len(row) > 1 or ruled else 0.4) for row in rows for line in row]
    )
    edges = np.unique(spans[:, :2])
    places, widths = (edges[1:] + edges[:-1]) / 2, np.diff(edges)
    cuts = _coverage(places, spans[:, 0], spans[:, 1], spans[:, 2])
    borders: list[float] = []
    while len(starts):
        parts = _coverage(places, starts, ends, np.ones(len(starts)))
        merit = np.where(parts > 0, parts - 1.6 * cuts + 0.01 * np.minimum(widths / em, 10), -np.inf)
        best = int(merit.argmax())
        x = float(places[best])
        if merit[best] < 0.5:
            break
        parted = (starts < x) & (x < ends)
        if ruled:  # rules already part the columns, so white space must make a strong case
            left, right = (
                max((at for at in ruled if at < x), default=-np.inf),
                min((at for at in ruled if at > x), default=np.inf),
            )
            in_column = sum(any(left < line.box.center_x < right for line in row) for row in rows)
            labels = [line for row in rows for line in row if left < line.box.center_x < x]
            unbroken = cuts[best] <= 1 and len(labels) > 3 and not any(is_marker(line.text) for line in labels)
            accepted = parts[best] >= (2 if unbroken else max(3, 0.5 * in_column))
        else:
            wide = (ends - starts)[parted].min() > 0.8 * em
            accepted = parts[best] >= 2 or (
                wide and (numbers[parted][0] == 0 or len(rows) < 3 or len(rows[int(numbers[parted][0])]) > 3)
            )
        if accepted:
            borders.append(x)
        starts, ends, numbers = starts[~parted], ends[~parted], numbers[~parted]
    return sorted(borders)


def _coverage(places: np.ndarray, starts: np.ndarray, ends: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The total weight of the stretches over each of the sorted places."""
    size = len(places) + 1
    opened = np.bincount(np.searchsorted(places, starts), weights, size)
    closed = np.bincount(np.searchsorted(places, ends), weights, size)
    return np.cumsum(opened - closed)[:-1]
