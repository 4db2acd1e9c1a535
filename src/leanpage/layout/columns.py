"""Reading order: cuts a page at its gutters into zones, each of which is read from top to bottom."""

from bisect import bisect, bisect_left, insort
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from leanpage.document.bidi import reads_from_right
from leanpage.document.geometry import Box
from leanpage.document.text import letter_count, starts_caseless
from leanpage.layout.draft import Draft
from leanpage.layout.lines import Fragment, Placed, rows_of
from leanpage.layout.patterns import is_caption, is_marker, is_numeric, runs_on

MAX_UNTAGGED = 0.05  # of the words
MIN_GUTTER = 0.55
SECTION_GAP = 3.2  # white across all columns, after which they start afresh
UNEVEN_ENDS = 8.0  # by which balanced columns may differ in length
MAX_CANDIDATES = 40  # gutters examined for one cut, tallest first
CROWDED, FEWEST_CANDIDATES = 1000, 3  # among more items than this, fewer gutters are examined

Item = Placed  # a Line, or a table, figure or form that is already settled
Span = tuple[float, float]


@dataclass(slots=True)
class _Strip:
    """Items that no horizontal line can part."""

    items: list[Item]
    top: float
    bottom: float
    gaps: list[Span]  # free stretches, including those before the first item and after the last
    outer_centres: Span = (0.0, 0.0)  # of its leftmost and rightmost items


@dataclass(frozen=True, slots=True)
class _Gutter:
    x: float
    first: int
    last: int


def zones_of(items: Sequence[Item], em: float) -> list[list[Item]]:
    zones: list[list[Item]] = []
    pending = [list(items)]
    while pending:
        if not (region := pending.pop()):
            continue
        parts = _cut(region, em) or _cut_around_floats(region, em)
        if parts:
            pending += reversed(parts)
        else:
            zones.append(region)
    return zones


def in_tagged_order(drafts: list[Draft]) -> list[Draft]:
    """The order of a PDF's tags, if nearly all text has one and it never goes back up a column or along a row."""
    places: dict[Draft, float] = {}
    place, untagged = -1.0, 0
    for draft in drafts:
        if orders := [word.tag.order for word in draft.words if word.tag and word.tag.order >= 0]:
            place = median(orders)
        elif draft.style:
            untagged += len(draft.words)
        places[draft] = place  # what has no tag stays after its neighbour
    if untagged > MAX_UNTAGGED * sum(len(draft.words) for draft in drafts):
        return drafts
    tagged = sorted(drafts, key=places.__getitem__)
    for before, after in pairwise(draft.box for draft in tagged):
        is_above, is_left = after.bottom < before.center_y, after.right < before.left
        if (is_above and after.left < before.right) or (is_left and after.top < before.center_y):
            return drafts
    return tagged


def _cut(items: list[Item], em: float) -> list[list[Item]] | None:
    """What lies above the tallest true gutter, on each side of it, and below."""
    strips = _strips(items, em)
    gutters = sorted(_gutters(strips, em), key=lambda gutter: strips[gutter.first].top - strips[gutter.last].bottom)
    for gutter in gutters[: max(FEWEST_CANDIDATES, MAX_CANDIDATES * CROWDED**2 // max(len(items), CROWDED) ** 2)]:
        beside = [item for strip in strips[gutter.first : gutter.last + 1] for item in strip.items]
        left = [item for item in beside if item.box.center_x < gutter.x]
        right = [item for item in beside if item.box.center_x >= gutter.x]
        if are_columns(left, right, em):
            above = [item for strip in strips[: gutter.first] for item in strip.items]
            below = [item for strip in strips[gutter.last + 1 :] for item in strip.items]
            lines = [item for item in beside if isinstance(item, Fragment)]
            mirrored = any(line.words[0].mirrored for line in lines)
            contrary = reads_from_right((line.text for line in lines), mirrored) != mirrored
            columns = [left, right]
            if len(items) > CROWDED:  # to take off one column at a time would take the square of the time
                alike = (other.x for other in gutters if (other.first, other.last) == (gutter.first, gutter.last))
                columns = [left, *_prose_columns(right, sorted(x for x in alike if x > gutter.x))]
            return [above, *(columns[::-1] if contrary else columns), below]
    return None


def _prose_columns(items: list[Item], gutters: list[float]) -> list[list[Item]]:
    """Parted at each gutter that has prose on both sides. The others are left for a closer look."""
    parts: list[list[Item]] = [[] for _ in range(len(gutters) + 1)]
    for item in items:
        parts[bisect(gutters, item.box.center_x)].append(item)
    lines = ([item for item in part if isinstance(item, Fragment)] for part in parts)
    columns = parts[:1]
    for part, prose in zip(parts[1:], pairwise(len(part) > 1 and is_prose(part) for part in lines), strict=True):
        if all(prose):
            columns.append(part)
        else:
            columns[-1] += part
    return columns


def _cut_around_floats(items: list[Item], em: float) -> list[list[Item]] | None:
    """A picture that text flows around can hide the gutters beside it. It is read after them."""
    mixed = (strip.items for strip in _strips(items, em) if any(isinstance(item, Fragment) for item in strip.items))
    floats = [item for members in mixed for item in members if not isinstance(item, Fragment)]
    parts = _cut([item for item in items if item not in floats], em) if floats else None
    return parts and [*parts[:-1], parts[-1] + floats]


def _strips(items: list[Item], em: float) -> list[_Strip]:
    strips: list[_Strip] = []
    for item in sorted(items, key=lambda item: item.box.top):
        if strips and item.box.top < strips[-1].bottom - 0.15 * em:
            strips[-1].items.append(item)
            strips[-1].bottom = max(strips[-1].bottom, item.box.bottom)
        else:
            strips.append(_Strip([item], item.box.top, item.box.bottom, []))
    whole = Box.around(item.box for item in items).grown(2 * em)
    for strip in strips:
        reached = whole.left
        for box in sorted(item.box for item in strip.items):
            if box.left - reached >= MIN_GUTTER * em:
                strip.gaps.append((reached, box.left))
            reached = max(reached, box.right)
        strip.gaps.append((reached, whole.right))
        centres = [item.box.center_x for item in strip.items]
        strip.outer_centres = min(centres), max(centres)
    return strips


def _gutters(strips: list[_Strip], em: float) -> Iterator[_Gutter]:
    """Follow each gap between two items up and down for as long as it stays open."""
    followed: list[list[float]] = [[] for _ in strips]
    for seed, strip in enumerate(strips):
        for span in strip.gaps[1:-1]:
            if (at := bisect_left(followed[seed], span[0])) < len(followed[seed]) and followed[seed][at] <= span[1]:
                continue
            last, span = _follow(strips, seed, 1, span, em)
            first, span = _follow(strips, seed, -1, span, em)
            x = (span[0] + span[1]) / 2
            for number in range(first, last + 1):
                insort(followed[number], x)
            yield _trimmed(strips, _Gutter(x, first, last), em)


def _follow(strips: list[_Strip], at: int, step: int, span: Span, em: float) -> tuple[int, Span]:
    while 0 <= at + step < len(strips):
        upper, lower = strips[min(at, at + step)], strips[max(at, at + step)]
        gaps = strips[at + step].gaps
        near = gaps[max(bisect_left(gaps, (span[0],)) - 1, 0) : bisect_left(gaps, (span[1],)) + 1]
        pieces = ((max(span[0], start), min(span[1], end)) for start, end in near)
        widest = max(pieces, key=lambda piece: piece[1] - piece[0])
        if widest[1] - widest[0] < MIN_GUTTER * em:
            break
        if lower.top - upper.bottom > SECTION_GAP * em and _shifts(upper, lower, widest, em):
            break
        at, span = at + step, widest
    return at, span


def _shifts(upper: _Strip, lower: _Strip, span: Span, em: float) -> bool:
    """Whether columns start afresh after a band of white: they do unless both go on at the same edges."""

    def starts(strip: _Strip) -> list[float]:
        return [end for _, end in strip.gaps[:-1]]

    kept = sum(any(abs(x - other) < 1.6 * em for other in starts(upper)) for x in starts(lower))
    return kept < 2 or lower.top - upper.bottom > 2 * SECTION_GAP * em or span[1] - span[0] > 12 * em


def _trimmed(strips: list[_Strip], gutter: _Gutter, em: float) -> _Gutter:
    """Leave out one-sided strips at the ends that belong to the text above or below."""

    def sides(number: int) -> set[bool]:
        return {x < gutter.x for x in strips[number].outer_centres}

    both = [number for number in range(gutter.first, gutter.last + 1) if len(sides(number)) == 2]
    if not both:
        return gutter
    first, last = both[0], both[-1]
    while (
        first > gutter.first and sides(first - 1) == {False} and strips[first].top - strips[first - 1].bottom < 2 * em
    ):
        first -= 1
    for number in range(last + 1, gutter.last + 1):
        # A lone line at the end, after white space, heads the full-width text that follows.
        is_tail = number >= gutter.last - 1 and gutter.last + 1 < len(strips)
        # So does a larger line that stands where both columns have ended.
        is_larger = all(isinstance(item, Fragment) and item.size > 1.15 * em for item in strips[number].items)
        is_tail |= (
            is_larger
            and strips[number].top - strips[both[-1]].bottom < UNEVEN_ENDS * em
            and gutter.last + 1 < len(strips)
        )
        if is_tail and sides(number) == {True} and strips[number].top - strips[number - 1].bottom > 0.9 * em:
            break
        last = number
    return _Gutter(gutter.x, first, last)


def are_columns(left: Sequence[Item], right: Sequence[Item], em: float) -> bool:
    """Whether two sides are read one after the other. If not, they are read across, like a table."""
    if not left or not right:
        return False
    height = Box.around(item.box for item in (*left, *right)).height
    for side in (left, right):
        if sum(item.box.height for item in side if not isinstance(item, Fragment)) > 0.35 * height:
            return True
    left_rows, right_rows = (rows_of(item for item in side if isinstance(item, Fragment)) for side in (left, right))
    if min(len(left_rows), len(right_rows)) < 2:
        return False
    if _are_two_tables(left_rows, right_rows):
        return True
    before, after = [row[-1] for row in left_rows], [row[0] for row in right_rows]
    gap = min(line.box.left for line in after) - max(line.box.right for line in before)
    if gap < 1.5 * em and max(len(before), len(after)) < (3 if gap > 1.1 * em else 5):  # a river in justified text
        return False
    if max(len(before), len(after)) < 4 and _are_spread_words(left_rows + right_rows):
        return False
    pairs = _aligned_pairs(before, after)
    aligned_share = len(pairs) / min(len(before), len(after))
    prose = is_prose(before), is_prose(after)
    if all(prose):
        return not _start_together(before, after, em)
    if all(
        sum(is_marker(line.words[0].text) and len(line.words) > 1 for line in side) > 0.4 * len(side)
        for side in (before, after)
    ):
        return True
    if not any(prose):
        single = len(left_rows) + len(right_rows) > 0.8 * (len(left) + len(right))
        wordy = all(2 * sum(is_numeric(line.text) for line in side) < len(side) for side in (before, after))
        if (
            wordy
            and len(left_rows) + len(right_rows) > 0.55 * (len(left) + len(right))
            and _are_panels(before, after, len(pairs))
            and gap > 3 * em
        ):
            return True
        return (
            single
            and wordy
            and (aligned_share < 0.5 or (min(len(before), len(after)) > 12 and _are_lists(before, after)))
        )
    text, paired = (before, {i for i, _ in pairs}) if prose[0] else (after, {j for _, j in pairs})
    # Beside a table's cell, the entries of other columns stand where a sentence starts or ends.
    amid = sum(runs_on(text[at].text) and runs_on(text[at + 1].text) for at in paired if at + 1 < len(text))
    return (aligned_share < 0.45 and not _centred_on_paragraphs(text, after if prose[0] else before, em)) or (
        amid >= 2 and amid > 0.42 * len(paired)
    )


def _are_two_tables(*sides: list[list[Fragment]]) -> bool:
    """Each has its own caption; or its own column of labels, and a title or a length of its own."""
    if all(is_caption(rows[0][0].text) and any(len(row) > 1 for row in rows[1:]) for rows in sides):
        return True

    def is_table(rows: list[list[Fragment]]) -> bool:
        records = sum(len(row) > 1 and not is_numeric(row[0].text) and is_numeric(row[-1].text) for row in rows)
        return records >= max(3, len(rows) - 2)

    are_titled = all(len(rows[0]) == 1 and len(rows[1]) > 1 and not is_numeric(rows[0][0].text) for rows in sides)
    left, right = ([row[0].baseline for row in rows] for rows in sides)
    ends_early = abs(left[0] - right[0]) < 1 and abs(len(left) - len(right)) > 1
    return (are_titled or ends_early) and all(map(is_table, sides))


def _are_spread_words(rows: list[list[Fragment]]) -> bool:
    """Justified lines of a few long words, as Tamil has, fall apart at every space."""
    lone = all(len(line.words) == 1 and starts_caseless(line.text) for row in rows for line in row)
    return lone and any(len(row) > 1 for row in rows)


def is_prose(lines: Sequence[Fragment]) -> bool:
    """Long lines of words, most of which fill their column."""
    if len(lines) < 2:
        return False
    lengths = sorted(line.length for line in lines)
    long = lengths[(2 * len(lengths)) // 3]
    text = "".join(line.text for line in lines[:60])
    if long < 17 or letter_count(text) < 0.55 * len(text):
        return False
    widths = sorted(line.box.width for line in lines)
    full = sum(width > 0.72 * widths[(9 * len(widths)) // 10] for width in widths) / len(widths)
    flowing = sum(runs_on(line.text) or not (line.text[0].isupper() or line.text[0].isdigit()) for line in lines)
    return (full >= 0.4 and flowing >= 0.3 * len(lines)) or (long >= 38 and full >= 0.62 and len(lines) > 5)


def _aligned_pairs(before: list[Fragment], after: list[Fragment]) -> list[tuple[int, int]]:
    pairs, j = [], 0
    for i, line in enumerate(before):
        while j < len(after) and after[j].baseline < line.baseline - 0.25 * line.size:
            j += 1
        if j < len(after) and after[j].baseline < line.baseline + 0.25 * line.size:
            pairs.append((i, j))
    return pairs


def _paragraphs(lines: list[Fragment], em: float) -> list[Span]:
    leading = min((b.baseline - a.baseline for a, b in pairwise(lines)), default=em)
    spans = [(lines[0].box.top, lines[0].box.bottom)]
    for above, line in pairwise(lines):
        if line.baseline - above.baseline > min(leading, 1.5 * em) + 0.35 * em:
            spans.append((line.box.top, line.box.bottom))
        else:
            spans[-1] = (spans[-1][0], line.box.bottom)
    return spans


def _start_together(before: list[Fragment], after: list[Fragment], em: float) -> bool:
    """Wrapped cells share their tops or their centres, row after row; the paragraphs of columns do not."""
    sides = [_paragraphs(side, em) for side in (before, after)]
    if min(map(len, sides)) < 3 or any(
        len(spans) > 0.85 * len(side) for spans, side in zip(sides, (before, after), strict=True)
    ):
        return False
    shared = sum(any(min(abs(a[0] - b[0]), abs(sum(a) - sum(b)) / 2) < 0.3 * em for b in sides[1]) for a in sides[0])
    return shared >= 3 and shared > 0.85 * max(map(len, sides))


def _centred_on_paragraphs(text: list[Fragment], labels: list[Fragment], em: float) -> bool:
    middles = [(top + bottom) / 2 for top, bottom in _paragraphs(text, em)]
    spans = _paragraphs(labels, em)
    centred = sum(any(abs((top + bottom) / 2 - middle) < 0.3 * em for middle in middles) for top, bottom in spans)
    return centred >= 2 and centred > 0.7 * len(spans)


def _are_panels(before: list[Fragment], after: list[Fragment], aligned_pairs: int) -> bool:
    """Addresses or captions far apart, which share too few rows, or too many sizes of type, to be a table."""
    sizes = [line.size for line in before]
    uneven = max(sizes) > 1.25 * min(sizes) or (aligned_pairs < 3 and len(before) != len(after))
    return uneven and aligned_pairs < 5 and not any(line.text.endswith(":") for line in before)


def _are_lists(before: list[Fragment], after: list[Fragment]) -> bool:
    """Two columns of an index: both run through the alphabet, and the second starts where the first ends."""
    initials = [line.text[0].casefold() for line in (*before, *after)]
    ordered = sum(a <= b for a, b in pairwise(initials)) > 0.8 * len(initials)
    return ordered and median(map(ord, initials[: len(before)])) < median(map(ord, initials[len(before) :]))
