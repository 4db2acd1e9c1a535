"""Formulas that stand on lines of their own. Distances are in ems."""

import re
from collections.abc import Sequence
from itertools import pairwise

from leanpage.document import latex
from leanpage.document.content import Formula, Word
from leanpage.document.geometry import Box
from leanpage.document.model import Kind
from leanpage.layout.assembly import block_of
from leanpage.layout.draft import Draft
from leanpage.layout.lines import Fragment, runs_of
from leanpage.layout.maths.finding import NUMBER
from leanpage.layout.maths.line import STACKED
from leanpage.layout.patterns import is_caption, is_marker

PARAGRAPH_INDENT = 2.3
_WORDS_IN_A_ROW = re.compile(r"\\text\{[^{}]*\}(?:\\ \\text\{[^{}]*\})+")
ROW_GAP = 0.75  # between the rows of one display; two displays are further apart


def is_display(lines: Sequence[Fragment], at: int, column: Box, leading: float) -> bool:
    line = lines[at]
    formulas = [word for word in line.words if word.formula]
    if not formulas or is_caption(line.text) or (is_marker(line.words[0].text) and not NUMBER.match(line.text)):
        return False
    if any(word.formula and word.formula.number for word in formulas):
        return True
    share = sum(word.box.width for word in formulas) / sum(word.box.width for word in line.words)
    left, right = line.box.left - column.left, column.right - line.box.right
    is_centred = min(left, right) > PARAGRAPH_INDENT * line.size and abs(left - right) < 1.5 * line.size
    opens_with_relation = any(word.text[0] == "=" for word in line.words[1:3])  # as in "margin = ..."
    if share < (0.25 if is_centred or opens_with_relation else 0.75):
        return False
    return is_centred or not any(_shares_paragraph(line, other, leading) for other in lines[max(0, at - 1) : at + 2])


def _shares_paragraph(line: Fragment, other: Fragment, leading: float) -> bool:
    is_text = sum(not word.formula for word in other.words) > 2
    aligned = abs(other.box.left - line.box.left) < PARAGRAPH_INDENT * line.size
    return (
        other is not line and is_text and aligned and abs(other.baseline - line.baseline) < (leading + 0.4) * line.size
    )


def display_drafts(lines: Sequence[Fragment]) -> list[Draft]:
    """Lines that follow closely are the rows of one formula, unless each has its own number."""
    rows = [_row(line) for line in lines]

    def is_break(above: Formula, below: Formula) -> bool:
        em = below.words[0].size
        return (
            bool(above.number)
            # A model reads one row of a scan better than several, and a misread row spoils no other.
            or (below.words[0].is_scanned and bool(above.doubts or below.doubts))
            or below.box.overlap_x(above.box) < -4 * em
            or below.box.top - above.box.bottom > ROW_GAP * em
        )

    return [_draft(run) for run in runs_of(rows, is_break)]


def _row(line: Fragment) -> Formula:
    words, number = list(line.words), None
    for end in (-1, 0):
        if not number and not words[end].formula and NUMBER.fullmatch(words[end].text):
            number = words.pop(end).text
    parts: list[str] = []
    for before, word in zip([None, *words], words, strict=False):
        gap = word.box.left - before.box.right if before else 0.0
        parts += [r"\quad" if gap > 0.85 * word.size else r"\ " if gap else "", _latex_of(word)]
    formulas = [word.formula for word in words if word.formula]
    box = Box.around([*(formula.box for formula in formulas), *(word.box for word in words)])
    doubts = [doubt for formula in formulas for doubt in formula.doubts]
    doubts += [STACKED] if any(a.box.overlap_x(b.box) > 0.3 * a.size for a, b in pairwise(words)) else []
    number = number or next((formula.number for formula in formulas if formula.number), None)
    return Formula(_WORDS_IN_A_ROW.sub(_as_one_text, latex.joined(parts)), box, words, doubts, False, number=number)


def _as_one_text(words: re.Match[str]) -> str:
    return words[0].replace(r"}\ \text{", " ")


def _latex_of(word: Word) -> str:
    formula = word.formula
    parts = [_plain(formula.before), formula.latex, _plain(formula.after)] if formula else [_plain(word.text)]
    return latex.joined(parts)


def _plain(text: str) -> str:
    if all(char in latex.SYMBOLS or char in ".,;:!0123456789" for char in text):
        return latex.joined([latex.SYMBOLS.get(char, char) for char in text])
    return latex.as_text(text)


def _draft(rows: list[Formula]) -> Draft:
    text = rows[0].latex if len(rows) == 1 else r"\begin{aligned}" + r"\\".join(map(_aligned, rows)) + r"\end{aligned}"
    words, box = [word for row in rows for word in row.words], Box.around(row.box for row in rows)
    block = block_of(Kind.FORMULA, text, words, box)
    block.marker = rows[-1].number
    doubts = list(dict.fromkeys(doubt for row in rows for doubt in row.doubts))
    doubts += [STACKED] if any(below.box.top < above.box.bottom for above, below in pairwise(rows)) else []
    return Draft(block, lines=len(rows), words=words, formula=Formula(text, box, words, doubts, is_flat=False))


def _aligned(row: Formula) -> str:
    """With & before its first relation outside any group, or else at its start."""
    depth, tokens, at = 0, latex.tokens_of(row.latex), 0
    for token in tokens:
        at = row.latex.index(token, at)
        depth += (token in ("{", r"\left") or token.startswith(r"\begin")) - (
            token in ("}", r"\right") or token.startswith(r"\end")
        )
        if not depth and token in latex.RELATIONS.values():
            return row.latex[:at] + "&" + row.latex[at:]
        at += len(token)
    return "&" + row.latex
