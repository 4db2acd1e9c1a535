"""A table's words as lines of phrases, and the column borders that their gaps imply."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np

from leanpage.document.content import Word
from leanpage.document.text import visual_length
from leanpage.layout.lines import Fragment, rows_of
from leanpage.layout.patterns import BULLETS, LEADER, is_checkbox, is_marker, is_numeric

PHRASE_GAP, NUMBER_GAP = 0.68, 0.42
_PREFIXES = frozenset(["$", "€", "£", "¥", "(", "<", ">", *BULLETS])
_SUFFIXES = frozenset(["%", ")", "%)", "*", "**", "***", "€"])

Row = list[Fragment]  # the phrases on one line of print


def word_rows(words: Sequence[Word]) -> list[list[Word]]:
    """The lines of print, without their leaders."""
    rows = (_without_spaced_leaders(row) for row in rows_of(filter(None, map(_without_leader, words))))
    return list(filter(None, rows))


def phrase_rows(words: Sequence[Word]) -> list[Row]:
    """By the width of the gaps alone. That is enough to ask whether they may be a table: `gaps` then looks closer."""

    def parted(before: Word, word: Word, alone: bool) -> bool:
        gap = (word.box.left - before.box.right) / max(word.size, before.size)
        if gap < NUMBER_GAP or (word.text in _SUFFIXES and gap < 1.5 and before.text[-1].isdigit()):
            return False
        if alone and before.text in _PREFIXES:
            return not (is_numeric(word.text) if before.text not in BULLETS else gap < 2.5 and len(word.text) > 1)
        if is_checkbox(before.text) and gap < 1.2 and (alone or not is_checkbox(word.text)):
            return False
        return gap > PHRASE_GAP or (is_numeric(before.text) and is_numeric(word.text))

    rows = []
    for row in word_rows(words):
        phrases = [[row[0]]]
        for before, word in pairwise(row):
            if parted(before, word, len(phrases[-1]) == 1):
                phrases.append([])
            phrases[-1].append(word)
        rows.append(list(map(Fragment, phrases)))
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


def _without_spaced_leaders(words: list[Word]) -> list[Word]:
    runs = ((is_dot, list(run)) for is_dot, run in groupby(words, lambda word: word.text == "."))
    return [word for is_dot, run in runs if not is_dot or len(run) < 3 for word in run]


def white_borders(rows: Sequence[Row], em: float, ruled: Sequence[float] = ()) -> list[float]:
    """Borders between columns where no rule is drawn.

    Each round takes the place that parts the most neighbouring phrases that nothing parts yet,
    and cuts through the fewest.
    """
    gaps = [
        (a.box.right, b.box.left, number == 0 or len(rows) < 3 or len(row) > 3)
        for number, row in enumerate(rows)
        for a, b in pairwise(row)
        if a.box.right < b.box.left and not any(a.box.right - em / 2 < x < b.box.left + em / 2 for x in ruled)
    ]
    if not gaps:
        return []
    starts, ends, is_telling = np.array(gaps).T  # one gap is enough in a heading, or in a row of many cells
    # A line with one phrase may be a title or a section's label, which crosses columns freely.
    spans = np.array([(a.box.left, a.box.right, 1 if len(row) > 1 or ruled else 0.4) for row in rows for a in row])
    edges = np.array(sorted(set(spans[:, :2].ravel().tolist())))
    places, widths = (edges[1:] + edges[:-1]) / 2, np.diff(edges)
    cuts = _coverage(places, *spans.T)
    borders: list[float] = []
    while len(starts):
        parts = _coverage(places, starts, ends, np.ones(len(starts)))
        merit = np.where(parts > 0, parts - 1.6 * cuts + 0.01 * np.minimum(widths / em, 10), -np.inf)
        best = int(merit.argmax())
        if merit[best] < 0.5:
            break
        x = float(places[best])
        parted = (starts < x) & (x < ends)
        if ruled:
            accepted = parts[best] >= _parts_needed(rows, ruled, x, cuts[best])
        else:
            is_clear = is_telling[parted][0] or (not cuts[best] and _has_text_on_both_sides(spans, borders, x))
            accepted = parts[best] >= 2 or (is_clear and (ends - starts)[parted][0] > 0.8 * em)
        if accepted:
            borders.append(x)
        starts, ends, is_telling = starts[~parted], ends[~parted], is_telling[~parted]
    return sorted(borders)


def _has_text_on_both_sides(spans: np.ndarray, borders: Sequence[float], x: float) -> bool:
    """Labels that are centred on several rows share no line with the next column."""
    left, right = (
        max((at for at in borders if at < x), default=-np.inf),
        min((at for at in borders if at > x), default=np.inf),
    )
    middles = spans[:, :2].mean(axis=1)
    return bool(min(np.sum((left < middles) & (middles < x)), np.sum((x < middles) & (middles < right))) >= 3)


def _parts_needed(rows: Sequence[Row], ruled: Sequence[float], x: float, cuts: float) -> float:
    """Where rules already part the columns, white space must make a strong case for splitting one."""
    left = max((at for at in ruled if at < x), default=-np.inf)
    right = min((at for at in ruled if at > x), default=np.inf)
    column = [inside for row in rows if (inside := [line for line in row if left < line.box.center_x < right])]
    labels = [line for row in column for line in row if line.box.center_x < x]
    beyond = sum(map(len, column)) - len(labels)
    if cuts <= 1 and min(len(labels), beyond) > 3 and not any(is_marker(line.text) for line in labels):
        return 2
    return max(3, 0.5 * len(column))


def _coverage(places: np.ndarray, starts: np.ndarray, ends: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The total weight of the stretches over each of the sorted places."""
    size = len(places) + 1
    opened = np.bincount(np.searchsorted(places, starts), weights, size)
    closed = np.bincount(np.searchsorted(places, ends), weights, size)
    return np.cumsum(opened - closed)[:-1]
