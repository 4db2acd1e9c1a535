"""Words to fragments, the unbroken stretches of a line, and fragments to rows."""

from __future__ import annotations

import math
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Protocol, TypeVar

from leanpage.document.content import Color, Word
from leanpage.document.geometry import Box
from leanpage.document.spatial import BoxIndex
from leanpage.document.text import visual_length
from leanpage.layout.patterns import is_bullet, is_marker

WORD_SPACE = 0.72  # the widest gap that is surely a space
STRETCHED_SPACE = 2.6  # justification can widen one to this
MARKER_GAP = 3.2
WALL_CLEARANCE = 0.45


class Style(NamedTuple):
    size: float
    font: str
    bold: bool
    italic: bool
    monospace: bool
    color: Color
    measured: bool  # estimated from pixels, and so less exact


def style_of(words: Iterable[Word]) -> Style:
    """The size and font of most characters. Bold, italic and monospace need nearly all of them."""
    counts: defaultdict[tuple[float, str, Color], int] = defaultdict(int)
    total = bold = italic = monospace = measured = 0
    all_monospace = True  # a line of code may hold nothing but a brace
    for word in words:
        length, font = len(word.text), word.font
        all_monospace &= font.monospace
        counts[word.size, font.name, word.color] += length
        if font.math or (length == 1 and not word.text.isalnum()):
            continue
        total += length
        bold += length * font.bold
        italic += length * font.italic
        monospace += length * font.monospace
        measured += length * word.is_scanned
    size, name, color = max(counts, key=counts.__getitem__)
    most = 0.85 * total
    return Style(size, name, bold > most, italic > most, monospace > most or all_monospace, color, 2 * measured > total)


def body_style(styles: Counter[Style]) -> Style:
    """The commonest style, unless that is the small print of notes under a fair amount of larger text."""
    if not styles:
        return Style(10.0, "", False, False, False, (0, 0, 0), False)
    counts: Counter[Style] = Counter()
    for style, count in styles.items():
        counts[style._replace(color=(0, 0, 0)) if style.measured else style] += count
    commonest, most = counts.most_common(1)[0]
    if counts.total() < 400:  # a title page or a slide, where the title may have the most letters
        return min((style for style, count in counts.items() if count > 0.25 * most), key=lambda style: style.size)
    larger = [
        style
        for style, count in counts.items()
        if count > max(0.4 * most, 250) and commonest.size < style.size < 1.5 * commonest.size and not style.bold
    ]
    return max(larger, key=counts.__getitem__, default=commonest)


def usual_size(words: Sequence[Word]) -> float:
    """The median size by characters: the em that a page's distances are measured in."""
    counts: Counter[float] = Counter()
    for word in words:
        counts[word.size] += len(word.text)
    remaining = counts.total() / 2
    for size in sorted(counts):
        if (remaining := remaining - counts[size]) <= 0:
            return size
    return 10.0


class Fragment:
    """Words side by side, from left to right."""

    def __init__(self, words: list[Word]) -> None:
        self.words = words
        main = words[0]
        right = main.box.right
        for word in words:  # one plain loop, since a page makes hundreds of these
            if len(word.text) > len(main.text):
                main = word
            if word.box.right > right:
                right = word.box.right
        self.size, self.baseline = main.size, main.baseline
        # Subscripts and tall symbols are left out of the height, so that lines do not overlap.
        self.box = Box(words[0].box.left, main.box.top, right, main.box.bottom)
        if len(words) == 1 and (formula := main.formula) and formula.box.height > 1.8 * main.size:  # a display
            self.box = self.box._replace(top=formula.box.top, bottom=formula.box.bottom)

    @staticmethod
    def joining(lines: Iterable[Fragment]) -> Fragment:
        return Fragment(sorted((word for line in lines for word in line.words), key=lambda word: word.box.left))

    @cached_property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)

    @cached_property
    def style(self) -> Style:
        return style_of(self.words)

    @property
    def length(self) -> int:
        return visual_length(self.text)

    def __repr__(self) -> str:
        return f"Line({self.text!r})"


class Placed(Protocol):
    @property
    def box(self) -> Box: ...


P = TypeVar("P", bound=Placed)
T = TypeVar("T")


def runs_of(items: Sequence[T], is_break: Callable[[T, T], bool]) -> list[list[T]]:
    """Cut a sequence between the neighbours for which `is_break` holds."""
    runs = [[items[0]]] if items else []
    for before, item in pairwise(items):
        if is_break(before, item):
            runs.append([])
        runs[-1].append(item)
    return runs


def rows_of(items: Iterable[P]) -> list[list[P]]:
    """Group what stands on one line, top to bottom, each row from left to right."""
    rows: list[list[P]] = []
    top = bottom = -math.inf
    for item in sorted(items, key=lambda item: item.box.top + item.box.bottom):
        box = item.box
        beside = min(bottom, box.bottom) - max(top, box.top) > 0.52 * min(bottom - top, box.height)
        if beside and bottom - top > 1.25 * box.height:  # large type has room for two small lines beside it
            beside = not any(
                other.box.overlap_y(box) < 0.15 * box.height < other.box.overlap_x(box) - box.height
                for other in rows[-1]
            )
        if beside:
            rows[-1].append(item)
            if 1.15 * (bottom - top) < box.height < 1.8 * (bottom - top):  # the row began with a superscript
                top, bottom = box.top, box.bottom
        else:
            rows.append([item])
            top, bottom = box.top, box.bottom
    for row in rows:
        row.sort(key=lambda item: item.box.left)
    return rows


def fragments_of(
    words: Sequence[Word], em: float, vertical: Sequence[tuple[float, float, float]] = ()
) -> list[Fragment]:
    """No fragment crosses one of the `vertical` rules, each given by its x, top and bottom."""
    walls = BoxIndex(((Box(x, top, x, bottom), x) for x, top, bottom in vertical), band=2 * em)

    def is_walled(before: Box, after: Box) -> bool:
        between = Box(before.right - 0.2 * em, after.center_y, after.left + 0.2 * em, after.center_y)
        return bool(walls.touching(between))

    fragments: list[Fragment] = []
    for chain in _chains(words, em):
        crosses = vertical and walls.touching(Box.around([chain[0].box, chain[-1].box]))
        fragments += map(Fragment, runs_of(chain, lambda a, b: is_walled(a.box, b.box)) if crosses else [chain])
    index = BoxIndex(((fragment.box, fragment) for fragment in fragments), band=2 * em)
    joined: list[Fragment] = []
    taken: set[Fragment] = set()
    for fragment in fragments:
        if fragment in taken:
            continue
        parts = [fragment]
        while (
            (following := _continuation(parts, index, em))
            and following not in taken
            and not is_walled(parts[-1].box, following.box)
        ):
            parts.append(following)
            taken.add(following)
        joined.append(Fragment.joining(parts) if len(parts) > 1 else fragment)
    for line in joined if vertical else ():
        # Columns may crowd the rule between them. Keeping clear of it leaves a gutter to be found.
        for x in walls.touching(line.box.grown(WALL_CLEARANCE * em, 0)):
            if line.box.width > 2 * em and not line.box.left + em < x < line.box.right - em:
                side = (
                    {"left": x + WALL_CLEARANCE * em} if x < line.box.center_x else {"right": x - WALL_CLEARANCE * em}
                )
                line.box = line.box._replace(**side)
    return joined


def _chains(words: Sequence[Word], em: float) -> list[list[Word]]:
    """Sweep from the left, adding each word to a chain that ends just before it."""
    chains: list[list[Word]] = []
    ends: list[Box] = []  # each chain's right edge, at the height of its last full-sized word
    by_height: defaultdict[int, deque[int]] = defaultdict(lambda: deque(maxlen=6))  # the newest chains
    for word in sorted(words, key=lambda word: word.box.left):
        left, top, right, bottom = word.box
        size, best, best_share = bottom - top, None, 0.5
        farthest = left - WORD_SPACE * size
        bands = range(int(top // em), int(bottom // em) + 1)
        for band in bands:
            for number in by_height[band]:
                _, end_top, end_right, end_bottom = ends[number]
                if end_right < farthest or end_bottom < top or end_top > bottom:
                    continue
                other = end_bottom - end_top
                smaller, larger = (size, other) if size < other else (other, size)
                if left - end_right <= WORD_SPACE * smaller and larger < 2.3 * smaller:
                    share = (min(bottom, end_bottom) - max(top, end_top)) / smaller
                    if share > best_share:
                        best, best_share = number, share
        if best is None:
            best = len(chains)
            chains.append([])
            ends.append(word.box)
        _, end_top, end_right, end_bottom = end = ends[best]
        chains[best].append(word)
        full_sized = size > 0.85 * (end_bottom - end_top) and right >= end_right
        ends[best] = word.box if full_sized else end._replace(right=max(right, end_right))
        for band in bands:
            if best not in by_height[band]:
                by_height[band].append(best)
    return chains


def _continuation(parts: list[Fragment], index: BoxIndex[Fragment], em: float) -> Fragment | None:
    """The next fragment, if only a list marker's tab or a stretched space lies before it."""
    last = parts[-1]
    box, size = last.box, last.size
    beyond = Box(box.right, box.center_y - 0.2 * size, box.right + MARKER_GAP * size, box.center_y + 0.2 * size)
    ahead = [other for other in index.touching(beyond) if other.box.left > box.right]
    if not ahead:
        return None
    following = min(ahead, key=lambda other: other.box.left)
    numbers_a_note = (
        last.text.isdecimal() and len(last.text) < 4 and following.length > 30 and following.size < 0.95 * em
    )
    if len(parts) == len(last.words) == 1 and (is_marker(last.text) or numbers_a_note):
        has_words = sum(map(str.isalpha, following.text)) > 1 and not is_marker(following.text)
        return (
            following if has_words and (last.text not in "-–*" or following.box.left - box.right < 2 * size) else None
        )
    gap = Box(box.right, box.top, following.box.left, box.bottom)
    if gap.width > STRETCHED_SPACE * size or abs(following.baseline - last.baseline) > 0.2 * size:
        return None
    if is_bullet(following.words[0].text):
        return None

    def is_bridged(direction: int) -> bool:
        y = box.center_y + direction * 1.3 * size
        near = index.touching(Box(gap.left, y - 0.3 * size, gap.right, y + 0.3 * size))
        return any(other.box.overlap_x(gap) > gap.width - 0.5 * size for other in near)

    # A gap between columns stays open in the line above or the line below.
    return following if is_bridged(-1) and is_bridged(1) else None
