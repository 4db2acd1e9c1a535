"""Replaces the words of each formula by one word that stands for it. Distances are in ems.

A formula's glyphs follow one another in the file, so only neighbours in that order are compared.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from leanpage.document import latex
from leanpage.document.content import ASCENT, Font, Formula, Glyph, PageContent, Word
from leanpage.document.geometry import Box
from leanpage.document.spatial import BoxIndex
from leanpage.layout.lines import rows_of, usual_size
from leanpage.layout.maths.atoms import stacked, with_signs_at
from leanpage.layout.maths.structures import FIRST_GAP, LIMIT_GAP, Reading
from leanpage.layout.maths.words import SIGN, Look, is_formula, look_of, looks_of, without_text_ends
from leanpage.layout.patterns import is_marker
from leanpage.layout.tables.stacks import ruled_bands

WORD_GAP, SIGN_GAP = 1.05, 1.35  # a quad and a little; the columns of a table are further apart
CELL_GAP = 0.55  # between the rules of a table, whose columns may be set close
MATRIX_GAP = 5.0
MAX_BAR_THICKNESS = 0.13
MAX_GLYPHS = 600  # more make a page of figures, and would take long to compare
RECENT = 8  # how many unfinished parts a word may join
NUMBER = re.compile(r"\((?:[A-Z]{1,2}[.-]?)?\d{1,3}(?:[.-]\d{1,3}){0,3}[a-z]?['′]?\)")

Spell = Callable[[Word], list[Glyph]]


@dataclass(slots=True, eq=False)
class _Part:
    words: list[Word]
    glyphs: list[Glyph]
    bars: set[Box]
    box: Box
    size: float

    def joined(self, other: "_Part") -> "_Part":
        box, size = Box.around([self.box, other.box]), max(self.size, other.size)
        return _Part(self.words + other.words, self.glyphs + other.glyphs, self.bars | other.bars, box, size)


def with_formulas(content: PageContent, spell: Spell) -> PageContent:
    words = content.words
    if not any(_may_be_maths(word) for word in words):
        return content
    em = usual_size(words)
    looks = looks_of(words, em)
    strokes = [rule for rule in content.graphics.rules if rule.height < MAX_BAR_THICKNESS * em < rule.width / 1.5]
    strokes = _standing_alone(strokes, em)
    looks |= dict.fromkeys(_words_of_fractions(words, strokes, em), Look.MATHS)
    bars = BoxIndex(((stroke, stroke) for stroke in strokes), band=2 * em)
    standing: dict[Word, Word | None] = {}
    used: set[Box] = set()
    ruled = BoxIndex(((band, band) for band in ruled_bands(content, em)), band=2 * em)
    order = {word: number for number, word in enumerate(words)}
    parts = [
        part for stretch in _stretches(words, looks, spell, em) for part in _parts(stretch, spell, bars, ruled, em)
    ]
    for part in _with_strays_joined(parts, em):
        part.bars = {bar for bar in part.bars if _is_filled(bar, part)}
        part.words.sort(key=order.__getitem__)
        if word := _as_word(_trimmed(part, looks, spell), looks):
            standing |= {**dict.fromkeys(part.words), part.words[-1]: word}
            used |= part.bars
    if not standing:
        return content
    kept = _with_numbers([new for word in words if (new := standing.get(word, word))])
    rules = [rule for rule in content.graphics.rules if rule not in used]
    return replace(content, words=kept, graphics=replace(content.graphics, rules=rules))


def _standing_alone(strokes: list[Box], em: float) -> list[Box]:
    """A table's rule may be drawn cell by cell."""

    def ends(stroke: Box) -> list[tuple[int, int]]:
        return [(round(10 * x / em), round(10 * stroke.center_y / em)) for x in (stroke.left, stroke.right)]

    starts, stops = ({ends(stroke)[side] for stroke in strokes} for side in (0, 1))
    return [stroke for stroke in strokes if ends(stroke)[0] not in stops and ends(stroke)[1] not in starts]


def _may_be_maths(word: Word) -> bool:
    if word.text.isascii() and not word.has_math_font:
        return "=" in word.text or word.text in ("<", ">") or (word.font.italic and bool(word.scripts))
    return word.has_math_font or look_of(word, word.size, greek_is_prose=False) is Look.MATHS


def _words_of_fractions(words: Sequence[Word], strokes: Sequence[Box], em: float) -> Iterator[Word]:
    """Words above and below a bar that is just as wide as they are, and has a sign beside it."""
    signs = [word for word in words if word.has_math_font or SIGN.search(word.text)] if strokes else []
    beside = BoxIndex(((word.box.grown(0.9 * em, -0.15 * em), word) for word in signs), band=2 * em)
    bars = [stroke for stroke in strokes if signs and beside.touching(stroke)]
    index = BoxIndex(((word.box, word) for word in (words if bars else ())), band=2 * em)
    for bar in bars:
        near = index.touching(bar.grown(-0.1 * em, 0.45 * em))
        sides = [[word for word in near if (word.box.center_y < bar.top) == above] for above in (True, False)]
        boxes = [Box.around(word.box for word in side) for side in sides if side]
        centred = len(boxes) == 2 and all(abs(box.center_x - bar.center_x) < 0.3 * em for box in boxes)
        if centred and abs(max(box.width for box in boxes) - bar.width) < 0.5 * em:
            yield from near


def _stretches(words: Sequence[Word], looks: dict[Word, Look], spell: Spell, em: float) -> Iterator[list[Word]]:
    """Runs of words that hold maths and no prose, but for the prose beside the brace of a list of cases."""
    stretch: list[Word] = []
    braces: list[Box] = []
    for word in words:
        cases = Box.around(braces) if braces else None
        in_cases = cases and word.box.left > cases.left and cases.top < word.box.center_y < cases.bottom
        if looks[word] is not Look.PROSE or in_cases:
            stretch.append(word)
            glyphs = spell(word) if looks[word] is Look.MATHS or "{" in word.text else ()
            braces += (g.box for g in glyphs if g.text in "⎧⎩" or (g.text == "{" and g.box.height > 1.7 * em))
            braces = [] if any(g.text in "}⎭" and g.box.height > 1.2 * em for g in glyphs) else braces[-2:]
        elif stretch:
            if any(looks[member] is Look.MATHS for member in stretch):
                yield stretch
            stretch, braces = [], []
    if any(looks[member] is Look.MATHS for member in stretch):
        yield stretch


def _parts(stretch: list[Word], spell: Spell, bars: BoxIndex[Box], ruled: BoxIndex[Box], em: float) -> list[_Part]:
    parts: list[_Part] = []
    for word in stretch:
        if not (glyphs := with_signs_at(em, spell(word))):
            continue
        box = Box.around(glyph.box for glyph in glyphs)
        near = {bar for bar in bars.touching(box.grown(0.1 * em, FIRST_GAP * em)) if _is_bar_of(bar, glyphs)}
        part = _Part([word], glyphs, near, box, max(glyph.size for glyph in glyphs))
        in_table = bool(ruled.touching(box))
        while other := next((one for one in reversed(parts[-RECENT:]) if _belong_together(one, part, in_table)), None):
            parts.remove(other)
            part = other.joined(part)
        parts.append(part)
    return parts


def _with_strays_joined(parts: list[_Part], em: float) -> list[_Part]:
    """A large sign hangs from an origin so high that PDFium may file it with the line above."""
    strays = [
        part for part in parts if len(part.glyphs) == 1 and part.glyphs[0].baseline < part.box.center_y - 0.2 * em
    ]
    kept = [part for part in parts if part not in strays]
    index = BoxIndex(((part.box, at) for at, part in enumerate(kept if strays else ())), band=2 * em)
    for stray in strays:
        if near := index.touching(stray.box.grown(0.4 * em, -0.3 * em)):
            kept[near[0]] = kept[near[0]].joined(stray)
        else:
            kept.append(stray)
    return kept


def _is_bar_of(bar: Box, glyphs: list[Glyph]) -> bool:
    return any(bar.left < glyph.box.center_x < bar.right for glyph in glyphs)


def _is_filled(bar: Box, part: _Part) -> bool:
    """A table's rule runs on beyond the text, and the bar of a formula in the next line lies outside this one."""
    under = [glyph.box for glyph in part.glyphs if bar.left < glyph.box.center_x < bar.right]
    box = Box.around(under)
    return box.width > bar.width - 0.7 * part.size and part.box.top - 0.5 * part.size < bar.top < part.box.bottom


def _belong_together(first: _Part, second: _Part, in_table: bool) -> bool:
    size = max(first.size, second.size)
    if len(first.glyphs) + len(second.glyphs) > MAX_GLYPHS:
        return False
    across, down = -first.box.overlap_x(second.box) / size, -first.box.overlap_y(second.box) / size
    # A minus or a comma has next to no height of its own.
    on_one_line = any(abs(glyph.baseline - second.glyphs[0].baseline) < 0.3 * size for glyph in first.glyphs[-12:])
    if any(_divides(bar, first, second, size) for bar in first.bars | second.bars):
        return True
    if down < 0 and across < MATRIX_GAP and _has_open_bracket(first):
        return True
    is_next_row = across < -1 and down > -0.4 and min(first.size, second.size) > 0.88 * size
    if is_next_row and not on_one_line and len(first.glyphs) > 1 < len(second.glyphs):
        return False
    if down < 0 or on_one_line:
        by_sign = SIGN.match(first.glyphs[-1].text) or SIGN.match(second.glyphs[0].text)
        return across < (CELL_GAP if in_table else SIGN_GAP if by_sign else WORD_GAP)
    small, large = sorted((first, second), key=lambda part: part.size)
    if small.size > 0.88 * large.size:  # a letter and its accent
        return (
            across < 0
            and down < 0.3
            and any(len(p.glyphs) == 1 and p.glyphs[0].text in latex.ACCENTS for p in (first, second))
        )
    return across < 0.3 and down < LIMIT_GAP


def _has_open_bracket(part: _Part) -> bool:
    """A tall one, after which the wide gaps are those of a matrix or of cases."""
    signs = [glyph.text for glyph in stacked(part.glyphs) if glyph.box.height > 1.7 * glyph.size]
    opened = sum((sign in latex.OPENERS) - (sign in latex.CLOSERS) for sign in signs)
    return opened > 0 or sum(sign in latex.BARS for sign in signs) % 2 == 1


def _divides(bar: Box, first: _Part, second: _Part, size: float) -> bool:
    """Whether it is the bar of a fraction, with its numerator in one of the two and its denominator in the other."""
    reach = bar.grown(0, FIRST_GAP * size)
    near = [
        [g.box for g in part.glyphs if g.box.touches(reach) and bar.left < g.box.center_x < bar.right]
        for part in (first, second)
    ]
    if not all(near):
        return False
    one, other = map(Box.around, near)
    fills = Box.around([one, other]).width > bar.width - 0.7 * size
    is_centred = min(abs(box.center_x - bar.center_x) for box in (one, other)) < max(size, 0.15 * bar.width)
    return fills and is_centred and (min(one.top, other.top) < bar.top < max(one.bottom, other.bottom))


def _trimmed(part: _Part, looks: dict[Word, Look], spell: Spell) -> _Part:
    """Without a list's marker, and without the numbers and one-letter words of the sentence at either end."""
    words = part.words
    for end, inner in ((0, 1), (-1, -2)):
        while len(words) > 1 and _stands_apart(words[end], words[inner], looks, leads=end == 0):
            words.pop(end)
    part.glyphs = [glyph for word in words for glyph in spell(word)]
    return part


def _stands_apart(word: Word, neighbour: Word, looks: dict[Word, Look], leads: bool) -> bool:
    gap = -word.box.overlap_x(neighbour.box) / word.size
    if abs(word.baseline - neighbour.baseline) > 0.1 * word.size or word.size < 0.88 * neighbour.size or gap < 0.2:
        return False
    left, right = (word.text, neighbour.text) if leads else (neighbour.text, word.text)
    if leads and word.text in "•◦∗⋆·" and gap > 0.35:
        return True
    if (
        looks[word] is not Look.NEUTRAL
        or SIGN.match(left[-1])
        or SIGN.match(right[0])
        or left[-1] in "·/:([{"
        or right[0] in "·/:"
    ):
        return False
    is_own_word = word.text.strip(".,;") in ("a", "A", "I", "y", "e", "o") and not word.font.italic
    is_own_word |= leads and word.text.replace(",", "").isdecimal() and right[0] == "("  # as in "2006 (n = 50)"
    in_brackets = word.text.count("(") != word.text.count(")")
    is_note = bool(re.fullmatch(r"\[[\d, –-]+\][.,;]?", word.text) or NUMBER.match(word.text))
    return (
        is_own_word
        or is_note
        or (leads and is_marker(word.text))
        or (left[-1] in ".;" and left != "." and not in_brackets)
    )


def _as_word(part: _Part, looks: dict[Word, Look]) -> Word | None:
    if not any(looks[word] is Look.MATHS for word in part.words):
        return None
    size = max((glyph.size for glyph in part.glyphs if glyph.text.isalnum()), default=part.size)
    before, glyphs, after = without_text_ends(with_signs_at(max(size, part.size), part.glyphs))
    if not is_formula(
        part.words, glyphs, is_flat=not part.bars and all(g.box.height < 1.3 * g.size for g in stacked(glyphs))
    ):
        return None
    reading = Reading(glyphs, list(part.bars))
    whole, first = reading.whole, part.words[0]
    size = max(whole.size, size)
    left, _, right, _ = Box.around([*(glyph.box for glyph in part.glyphs), *part.bars])
    line = Box(left, whole.baseline - ASCENT * size, right, whole.baseline + (1 - ASCENT) * size)
    doubts = list(dict.fromkeys(reading.doubts))
    formula = Formula(whole.latex, whole.box, part.words, doubts, reading.is_flat and not doubts, before, after)
    text = " ".join(word.text for word in part.words)
    return Word(text, line, size, Font(first.font.name, math=True), first.color, has_math_font=True, formula=formula)


def with_scanned_numbers(content: PageContent) -> PageContent:
    """OCR finds a scan's formulas itself, but gives its words in no order."""
    if not any(word.formula and word.is_scanned for word in content.words):
        return content
    kept = {word for row in rows_of(content.words) for word in _with_numbers(row)}
    return replace(content, words=[word for word in content.words if word in kept])


def _with_numbers(words: list[Word]) -> list[Word]:
    """An equation's number joins it, lest the two be taken for columns."""
    kept: list[Word] = []
    for word, following in zip(words, [*words[1:], None], strict=True):
        last = kept[-1] if kept else None
        if last and last.formula and not last.formula.number and NUMBER.fullmatch(word.text):
            ends_line = not following or following.box.left < word.box.left or following.box.overlap_y(word.box) < 0
            is_beside = word.box.overlap_y(last.formula.box.grown(0, 0.7 * word.size)) > 0
            if ends_line and is_beside and word.box.left - last.box.right > 0.9 * word.size:
                last.formula.number = word.text
                continue
        kept.append(word)
    return kept
