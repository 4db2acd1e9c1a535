"""A line with right-to-left letters, from its clusters as they stand to its words as they are spelt."""

import re
from itertools import groupby, pairwise

from leanpage.document.bidi import CLOSING, OPENING, has_leftward_letters, reading_runs
from leanpage.sources.pdf.clusters import Cluster

_MIRRORED = dict(zip(OPENING + CLOSING, CLOSING + OPENING, strict=True))
_QUOTES = str.maketrans("“”‘’", "”“’‘")  # PDFium mirrors these too, though nothing prints them so
_STOPS = ".,:;!?،؛؟۔…"
_EASTERN_DIGIT = re.compile("[\u0660-\u0669]")
_ARABIC = re.compile("[\u0621-\u06d3\ufb50-\ufefc]")
# These match a line's shape: R a right-to-left letter, L another, 0 a digit, $ a sign that clings to a number.
_NUMBER_AFTER_ARABIC = re.compile(r"\+?0+(?:\.0+)*(?:\$(?!0))?")
_NUMBER = re.compile(r"\+?\$*0+(?:[.+\-]0+)*\$*")
_LATIN_WORD = re.compile(r"(?:0+(?:\.0+)*)?L[L0]*")
_SHAPES = {
    **dict.fromkeys(".,:/،\u066b\u066c", "."), **dict.fromkeys("%‰°#$€£¥₪\u066a", "$"), **dict.fromkeys("+−", "+"),
    "-": "-",
}  # fmt: skip

Token = list[Cluster]


def logical_words(line: list[Cluster], from_right: bool) -> list[list[Cluster]]:
    """A word holds spaces where an island in the other direction clings to its neighbour, as in "(New York)"."""
    unsure = _turn_brackets_as_printed(line)
    tokens = _tokens(_with_lost_spaces(line) if from_right else line)
    texts = ["".join(cluster.text for cluster in token) for token in tokens]
    order: list[int] = []
    for numbers, leftward in reading_runs(texts, from_right):
        order += numbers
        for first in (tokens[number][0] for number in numbers if leftward):
            first.text = first.text if first in unsure else _MIRRORED.get(first.text, first.text.translate(_QUOTES))
    words = [list(run) for gap, run in groupby(order, lambda number: texts[number] == " ") if not gap]
    return [
        [cluster for number in word for cluster in (tokens[number] if number >= 0 else [line[0].as_space()])]
        for word in _with_interlocked_joined(words)
    ]


def has_displaced_sign(printed: str) -> bool:
    """On a right-to-left page, the stop after a number or a Latin word is printed on its left: ".1" or "(a"."""
    is_counter = re.fullmatch(r"[()]\w{1,2}|-[^\W\d]", printed)
    return bool(is_counter or (re.match(rf"[{_STOPS}] ?[\w()]", printed) and printed[-1] not in _STOPS))


def _turn_brackets_as_printed(line: list[Cluster]) -> set[Cluster]:
    """Writers name a mirrored bracket by its meaning or its shape, and PDFium mirrors some again, so go by its place.

    Returns those that nothing on the line settles.
    """
    unsure = set()
    for left, right in zip(OPENING, CLOSING, strict=True):
        places, depth = [at for at, cluster in enumerate(line) if cluster.text in (left, right)], 0
        for at in places:
            before = at > 0 and line[at - 1].text not in " " + _STOPS
            after = at + 1 < len(line) and line[at + 1].text not in " " + _STOPS
            if before == after and not depth and at == places[-1]:
                unsure.add(line[at])
                continue
            opens = after if before != after else not depth
            line[at].text, depth = (left, depth + 1) if opens else (right, max(depth - 1, 0))
    return unsure


def _with_lost_spaces(line: list[Cluster]) -> list[Cluster]:
    """Word prints the space after a Latin word on its right. Arabic has prefixes for such a word, but no endings."""
    spaced = line[:1]
    for left, right in pairwise(line):
        cling = _ARABIC.match(left.text) and _shape(left.text) + _shape(right.text) == "RL"
        spaced += [right.as_space(), right] if cling else [right]
    return spaced


def _shape(text: str) -> str:
    if has_leftward_letters(text):
        return "R"
    return "0" if text[:1].isdecimal() else "L" if text[:1].isalpha() else _SHAPES.get(text, " ")


def _tokens(line: list[Cluster]) -> list[Token]:
    """Numbers and Latin words are kept whole. After an Arabic letter, a hyphen is no part of one."""
    shapes = "".join(_shape(cluster.text) for cluster in line)
    after_arabic, in_arabic = [False] * len(line), any(_ARABIC.match(cluster.text) for cluster in line)
    for at in reversed(range(len(line))):
        in_arabic = bool(_ARABIC.match(line[at].text)) if shapes[at] in "RL" else in_arabic
        after_arabic[at] = in_arabic or bool(_EASTERN_DIGIT.match(line[at].text))
    tokens, at = [], 0
    while at < len(line):
        match = _LATIN_WORD.match(shapes, at) or (_NUMBER_AFTER_ARABIC if after_arabic[at] else _NUMBER).match(
            shapes, at
        )
        end = match.end() if match else at + 1
        tokens.append(line[at:end])
        at = end
    return tokens


def _with_interlocked_joined(words: list[list[int]]) -> list[list[int]]:
    """Layout orders words by their boxes, so no word may lie within another. -1 stands for a space."""
    joined: list[list[int]] = []
    extents: list[tuple[int, int]] = []
    for word in words:
        low, high = min(word), max(word)
        clash = next((at for at, (left, right) in enumerate(extents) if left < high and low < right), len(joined))
        for earlier, (left, right) in zip(joined[clash:][::-1], extents[clash:][::-1], strict=True):
            word, low, high = [*earlier, -1, *word], min(low, left), max(high, right)
        joined[clash:], extents[clash:] = [word], [(low, high)]
    return joined
