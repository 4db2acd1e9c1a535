"""From the order in which a line's parts stand to the order in which they are read.

This undoes Unicode's bidirectional algorithm as far as a printed line allows: shown again, the result looks the same.
"""

import re
from collections.abc import Iterable, Sequence
from enum import Enum
from itertools import pairwise

_LEFTWARD = re.compile(
    "[\u05d0-\u05f4\u0621-\u063f\u0641-\u064a\u066e\u066f\u0671-\u06d3\u06d5\u06fa-\u07b1\u07ca-\u07ea\u0800-\u08c9"
    "\ufb1d-\ufd3d\ufd50-\ufdfc\ufe70-\ufefc]"
)
_LETTER = re.compile(r"[^\W\d_\u0640]")
_UNIT = re.compile(r"[kmcµdn]?[gml]|[kMG]?(?:W|Wh|Hz|B|V)")
LONG_WORD = 20  # letters that count as one more word, since a line of Chinese has no spaces
OPENING, CLOSING = "([{«‹", ")]}»›"
EVEN, LEANING = 0.5, 0.25  # the share of words from which text is read from the right


class _Kind(Enum):
    LEFTWARD = "Arabic, Hebrew"
    RIGHTWARD = "any other letters"
    NUMBER = "digits"
    NEUTRAL = "signs and spaces"


def has_leftward_letters(text: str) -> bool:
    return not text.isascii() and bool(_LEFTWARD.search(text))


def reads_from_right(texts: Iterable[str], page_does: bool | None = None) -> bool:
    """A line without letters goes the way of its page. A mixed one leans the way of its two ends, or else its page."""
    text = " ".join(texts)
    if not has_leftward_letters(text):
        return bool(page_does) and not _LETTER.search(text)
    words = [(has_leftward_letters(word), 1 + len(word) // LONG_WORD) for word in text.split() if _LETTER.search(word)]
    share = sum(weight for leftward, weight in words if leftward) / max(sum(weight for _, weight in words), 1)
    if page_does is None:
        return share >= EVEN
    ends = {leftward for leftward, _ in words[:1] + words[-1:]}
    return share >= (LEANING if ends == {True} or (page_does and ends != {False}) else EVEN)


def reading_runs(parts: Sequence[str], from_right: bool) -> list[tuple[list[int], bool]]:
    """`parts` are words, or finer, from left to right. Gives their numbers as they are read, in runs.

    Each run says whether it lies in right-to-left text, where a bracket is printed as its mirror image.
    """
    kinds = [_kind(part) for part in parts]
    if from_right:
        return _from_right(parts, kinds, range(len(parts)))
    runs: list[tuple[list[int], bool]] = []
    done = 0
    for span in _islands(parts, kinds, range(len(parts)), _Kind.LEFTWARD):
        runs += [(list(range(done, span.start)), False), *_from_right(parts, kinds, span)]
        done = span.stop
    return [*runs, (list(range(done, len(parts))), False)]


def _kind(text: str) -> _Kind:
    if has_leftward_letters(text):
        return _Kind.LEFTWARD
    return _Kind.RIGHTWARD if _LETTER.search(text) else _Kind.NUMBER if any(map(str.isdigit, text)) else _Kind.NEUTRAL


def _from_right(parts: Sequence[str], kinds: list[_Kind], line: range) -> list[tuple[list[int], bool]]:
    runs: list[tuple[list[int], bool]] = []
    done = line.stop
    for span in reversed(_islands(parts, kinds, line, _Kind.RIGHTWARD)):
        runs += [(list(range(done - 1, span.stop - 1, -1)), True), (list(span), False)]
        done = span.start
    return [*runs, (list(range(done - 1, line.start - 1, -1)), True)]


def _islands(parts: Sequence[str], kinds: list[_Kind], line: range, own: _Kind) -> list[range]:
    """The stretches that run against the line: letters of the `own` kind, and whatever lies between them."""
    other = _Kind.LEFTWARD if own is _Kind.RIGHTWARD else _Kind.RIGHTWARD
    walls = [line.start - 1, *(at for at in line if kinds[at] is other), line.stop]
    islands = []
    for before, after in pairwise(walls):
        room = range(before + 1, after)
        if not (members := [at for at in room if kinds[at] is own]):
            continue
        first, last = members[0], members[-1]
        # "ISO 9001" and "50 kg" are both printed with the number on the right.
        if own is _Kind.RIGHTWARD and not (first == last and _UNIT.fullmatch(parts[first].strip(".,:;،"))):
            last = max((at for at in range(last, after) if kinds[at] is _Kind.NUMBER), default=last)
        islands.append(_with_brackets_closed(parts, range(first, last + 1), room))
    return islands


def _with_brackets_closed(parts: Sequence[str], span: range, room: range) -> range:
    text = "".join(parts[at] for at in span)
    depth = sum(map(text.count, OPENING)) - sum(map(text.count, CLOSING))
    start, stop = span.start, span.stop
    while depth > 0 and stop < room.stop and parts[stop] in CLOSING:
        depth, stop = depth - 1, stop + 1
    while depth < 0 and start > room.start and parts[start - 1] in OPENING:
        depth, start = depth + 1, start - 1
    return range(start, stop)
