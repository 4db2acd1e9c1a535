"""Whether a repeat is a loop, and where to cut one. Pure policy."""

import re
from collections.abc import Callable

from leanpage.stream.stages import MAX_DEPTH
from leanpage.stream.stopping.repeats import NUMBER, Repeat

# Both leave room for the gap between two checks, so that a loop ends within 200 tokens or five periods.
_LOOP_TOKENS, _LOOP_PERIODS = 180, 4.5
_CHARACTERS_A_TOKEN = 4
# Pages really hold this much of nothing: a leader or rule, a wide row, the blank lines of a form.
_LEADER_CHARACTERS, _EMPTY_CELLS, _EMPTY_ROWS = 600, 120, 60

_TOKEN = re.compile(r" ?[A-Za-z]{1,4}| ?[!-/:-@\[-`{-~]{1,2}|\s+|.", re.S)  # errs towards too many
_MARKUP = re.compile(r"<[^<>]*>|&nbsp;|\bnull\b|\\hline|\\n")
_CONTENT = re.compile(r"[^\W_]")
_CELL = re.compile(r"""[|&\t]|<t[dh]\b|<[elux]cel>|""|\bnull\b""")
_ROW_END = re.compile(r"\n|\\n|</tr>|<nl>|\\\\|\]")
_LEADER = re.compile(r"[\s.·•…．。⋯_＿=*~—–─━═-]+")
_LEADER_RUN = re.compile(r"[._…＿]{4}")
# Where a period is best taken to end, the strongest first.
_ENDINGS = [
    re.compile(ending)
    for ending in (r"</tr>|<nl>", r"\n\n+", r"\n", r"</[^<>]+>", r"[.!?] |[。！？]", r"[,;，、] ?", r"\s")
]


def is_loop(repeat: Repeat, text: str, nests: Callable[[str], bool]) -> bool:
    if repeat.periods < _LOOP_PERIODS or repeat.start < _LOOP_TOKENS or repeat.unit.isspace():
        return False
    if repeat.periods < _allowed_periods(repeat.unit, nests):
        return False
    if repeat.start >= _CHARACTERS_A_TOKEN * _LOOP_TOKENS:
        return True
    return len(_TOKEN.findall(text[-repeat.start :])) >= _LOOP_TOKENS


def _allowed_periods(unit: str, nests: Callable[[str], bool]) -> float:
    # A period can begin in the middle of a tag or word.
    turn = next((at for mark in "<&,\\" if (at := unit.find(mark)) >= 0), 0)
    unit = unit[turn:] + unit[:turn]
    if nests(unit):
        return MAX_DEPTH + 10  # the parser refuses it first, with the better message
    if _CONTENT.search(_MARKUP.sub("", unit)) or unit.count(NUMBER) > 1:
        return 0
    cells, ends_row = len(_CELL.findall(unit)), bool(_ROW_END.search(unit))
    if NUMBER in unit:  # the numbered blank rows of a form
        return _EMPTY_ROWS if ends_row and (cells > 1 or _LEADER_RUN.search(unit)) else 0
    if cells:
        return _EMPTY_ROWS if ends_row and cells > 1 else _EMPTY_CELLS
    if _LEADER.fullmatch(unit):
        return _EMPTY_ROWS if ends_row else _LEADER_CHARACTERS / len(unit)
    return 0


def end_of_first_period(text: str, repeat: Repeat, *, brackets: bool, earliest: int = 0) -> int:
    """Where to cut the text so that one whole row, line or sentence of the loop is left."""
    first, second = max(0, len(text) - repeat.start), len(text) - repeat.second
    ends = _bracket_ends(text, first) if brackets else []
    for ending in _ENDINGS:
        ends = ends or [match.end() for match in ending.finditer(text, first)]
    # The repeat begins wherever the text before it happens to agree, which is seldom the start of a row.
    for end in ends:
        if end >= earliest and (end >= second or not _CONTENT.search(_MARKUP.sub("", text[end:second]))):
            return end
    return max(second, earliest)


def _bracket_ends(text: str, start: int) -> list[int]:
    """The ends of the outermost objects or arrays."""
    depth, closers = 0, []
    for bracket in re.compile(r"[][{}]").finditer(text, start):
        depth += 1 if bracket[0] in "[{" else -1
        if bracket[0] in "]}":
            closers.append((depth, bracket.end()))
    lowest = min(closers, default=(0, 0))[0]
    return [end for depth, end in closers if depth == lowest] or [
        comma.end() for comma in re.compile(",").finditer(text, start)
    ]
