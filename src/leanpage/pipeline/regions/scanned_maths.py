"""Maths among OCR's words, which have no fonts to tell it by. Pure policy. Distances are in ems."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from leanpage.document import latex
from leanpage.document.content import Word
from leanpage.document.geometry import Box
from leanpage.document.model import Kind, Reader
from leanpage.layout.draft import Draft
from leanpage.layout.lines import rows_of, usual_size
from leanpage.layout.maths.finding import NUMBER
from leanpage.layout.patterns import is_caption

MAX_PROSE = 0.3  # the share of a displayed formula's characters that may be in words
MAX_HEIGHT = 9.0
ROW_GAP = 0.75
REACH_ACROSS, REACH_DOWN = 3.0, 0.9  # OCR passes over large signs and small limits at a formula's edges

_SIGNS = "".join((*latex.RELATIONS, *latex.LARGE_OPERATORS, "√∞∂∇⊕⊗∩∪")).translate(
    dict.fromkeys(map(ord, "↑↓↗↘"))
)  # these mark trends
_SIGN = re.compile(f"[{re.escape(_SIGNS)}]")
_NOT_ON_KEYBOARD = re.compile(f"[{''.join(sign for sign in (*_SIGNS, *latex.GREEK) if not sign.isascii())}]")
_PROSE = re.compile(r"[^\W\d_][a-zß-ÿ]{3,}|[A-Z]{4,}|\b(?:and|for|the|[Ll]et|und|für)\b|[\u3040-\u9fff]+")
_VARIABLE = re.compile(r"(?<![A-Za-z])[A-Za-z]{1,2}(?![A-Za-z])|[α-ω]")
_APPLIED = re.compile(
    r"[A-Za-zα-ω][²³⁰-⁹₀-₉(]|[A-Za-zα-ω)]\d?\s*[+−*/^·-]\s*[(A-Za-zα-ω]|\d[A-Za-z]\s*[+−=-]|\b[a-z]\d"
)
_SHORT_WORD = re.compile(r"\(?[A-Za-z][a-z]{1,2}[.,;:)]*|[aAI]")


@dataclass(frozen=True, slots=True)
class Group:
    drafts: list[Draft]
    words: list[Word]
    box: Box
    number: str | None


@dataclass(frozen=True, slots=True)
class Run:
    words: list[Word]
    box: Box
    span: tuple[int, int]


def displayed_groups(drafts: Sequence[Draft], page: Box) -> Iterator[Group]:
    """Layout leaves a scanned formula in scraps: a numerator, a main line, a limit. They are gathered here."""
    groups: list[list[Draft]] = []
    for draft in filter(_is_scrap, drafts):
        reach = draft.box.grown(2 * usual_size(draft.words), ROW_GAP * usual_size(draft.words))
        near = [group for group in groups[-4:] if any(other.box.touches(reach) for other in group)]
        groups = [group for group in groups if group not in near] + [[*(d for group in near for d in group), draft]]
    for group in groups:
        words = [word for draft in group for word in draft.words]
        last = max(words, key=lambda word: word.box.right)
        number = last.text if NUMBER.fullmatch(last.text) and len(words) > 1 else None
        words = [word for word in words if word is not last or not number]
        box, em = Box.around(word.box for word in words), usual_size(words)
        if box.height < MAX_HEIGHT * em and _is_formula(words):
            walls = [draft.box for draft in drafts if draft not in group] + ([last.box] if number else [])
            yield Group(group, words, _grown_up_to(box, walls, em).clipped(page), number)


def _is_scrap(draft: Draft) -> bool:
    block = draft.block
    if (
        block.reader is not Reader.OCR
        or not draft.words
        or draft.in_margin
        or draft.in_form
        or any(word.recognition for word in draft.words)
        or is_caption(block.text)
    ):
        return False
    if block.kind is Kind.FIGURE and draft.box.height > MAX_HEIGHT * usual_size(draft.words):
        return False
    prose = sum(len(word) for word in _PROSE.findall(block.text) if word not in latex.FUNCTIONS)
    return prose <= MAX_PROSE * len(block.text) and not (block.table and len(block.table.cells) > 12)


def _is_formula(words: Sequence[Word]) -> bool:
    """OCR reads "n = 12" or "10 x 45 = 450" well enough, and a model would add nothing."""
    text = " ".join(word.text for word in words)
    if not _VARIABLE.search(text):
        return False
    applied = len(_APPLIED.findall(text))
    if _SIGN.search(text[1:]):
        return bool(applied or _NOT_ON_KEYBOARD.search(text) or 1 < len(rows_of(words)) <= 3 > text.count("=") > 0)
    return applied > 1 and bool(_NOT_ON_KEYBOARD.search(text) or "+" in text)


def _grown_up_to(box: Box, walls: Sequence[Box], em: float) -> Box:
    left, top, right, bottom = grown = box.grown(REACH_ACROSS * em, REACH_DOWN * em)
    for wall in (wall.grown(0.2 * em) for wall in walls if wall.touches(grown)):
        if wall.overlap_y(box) > 0.5 * em:
            left, right = (
                (max(left, wall.right), right) if wall.center_x < box.center_x else (left, min(right, wall.left))
            )
        else:
            top, bottom = (
                (max(top, wall.bottom), bottom) if wall.center_y < box.center_y else (top, min(bottom, wall.top))
            )
    return Box.around([box, Box(left, top, right, bottom)])


def inline_runs(draft: Draft) -> Iterator[Run]:
    """Stretches of a line that hold a relation, and more than a keyboard's worth of maths."""
    text, at = draft.block.text, 0
    if draft.block.reader is not Reader.OCR or not _SIGN.search(text):
        return
    for row in rows_of(draft.words):
        for is_maths, members in groupby(row, _may_be_maths):
            words = list(members)
            said = " ".join(word.text for word in words).rstrip(".,;:")
            if is_maths and _SIGN.search(said[1:-1]) and _APPLIED.search(said) and (start := text.find(said, at)) >= 0:
                at = start + len(said)
                yield Run(words, Box.around(word.box for word in words).grown(0.1 * words[0].size), (start, at))


def _may_be_maths(word: Word) -> bool:
    prose = [found for found in _PROSE.findall(word.text) if found not in latex.FUNCTIONS]
    is_short_word = _SHORT_WORD.fullmatch(word.text) and word.text not in latex.FUNCTIONS
    return word.is_scanned and not word.recognition and not prose and not is_short_word
