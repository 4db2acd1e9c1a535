"""How much a word looks like maths, and which glyphs at a formula's ends are the sentence's."""

import re
import unicodedata
from collections.abc import Sequence
from enum import IntEnum

from leanpage.document import latex
from leanpage.document.content import Glyph, Origin, Word

_SIGNS = {*latex.RELATIONS, *latex.LARGE_OPERATORS, *"+−±∓×÷⋅∘∩∪∧∨⊕⊗√∞∂∇∀∃"}
SIGN = re.compile(f"[{re.escape(''.join(sorted(_SIGNS)))}]")
_GREEK = re.compile(f"[{''.join(latex.GREEK)}]")
_MATH_LETTER = re.compile("[\U0001d400-\U0001d7ffℂℍℎℕℙℚℝℤ]")
_LETTERS = re.compile(r"[^\W\d_]+")
_UNIT = re.compile(r"[µμ](?:[a-zA-Z]{1,3})\b|\d\s*[kM]?[\u2126\u03a9]")
_GREEK_WORD = re.compile("[α-ωά-ώ]{4}")
_LONG_WORD = re.compile(r"[^\W\d_][a-zß-ÿ]{3,}[.,;:]?")
_QUANTITY = re.compile(r"[A-Z][A-Za-z]{1,2}")  # such as "Re" or "BMI"
_PRODUCT = re.compile(r"(?:(?P<call>[A-Za-z]\([A-Za-z\d,]{1,6})|\(?[A-Za-z]{2,3})[).,;]*")
_FULL_WIDTH_SIGN = re.compile("[（）＜＞＝％]")  # typed with Chinese text, and never by a formula editor
_CONTEXT = 8  # words
_NOTED_WORD = re.compile(r"[^\W\d_]{3,}[.,]?[\d∗⋆†‡§¶♦♣♠,]+")  # an author with a star
_ABBREVIATION = re.compile(r"\(?(?:[a-z]\.){2},?")
_MEASURE = re.compile(r"\(?[\d.,–-]*[µμ]+(?:[LlgmsMAVF]|mol)\b\S*")
_RAISED_DIGITS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_BRACKETS = {"(": ")", "[": "]"}
_SENTENCE_MARKS = frozenset('.,;:?"“”‘’-–—，。；：、')


class Look(IntEnum):
    PROSE = 0
    NEUTRAL = 1  # part of a formula if it stands in one: a number, a bracket, "sin"
    MATHS = 2


def looks_of(words: Sequence[Word], em: float) -> dict[Word, Look]:
    greek_is_prose = sum(bool(_GREEK_WORD.search(word.text)) for word in words) > 0.05 * len(words)
    looks = {word: look_of(word, em, greek_is_prose) for word in words}
    for at, word in enumerate(words):
        if looks[word] is Look.MATHS or word.origin is not Origin.TEXT_LAYER or word.turns:
            continue
        following = words[at + 1] if at + 1 < len(words) else None
        if following and (_names_a_quantity(word, following) or _names_an_operator(word, following)):
            looks[word] = Look.NEUTRAL
        # Many fonts lend their italics to maths. Then "dt" is no word, unless the text around it is italic too.
        elif word.font.italic and (product := _PRODUCT.fullmatch(word.text)):
            around = words[max(0, at - _CONTEXT) : at + _CONTEXT]
            if not any(other.font.italic and _LONG_WORD.fullmatch(other.text) for other in around):
                looks[word] = Look.MATHS if product["call"] else Look.NEUTRAL
    return looks


def _names_a_quantity(word: Word, following: Word) -> bool:
    return following.text[0] == "=" and bool(_QUANTITY.fullmatch(word.text))


def _names_an_operator(word: Word, following: Word) -> bool:
    """Such as "supp" or "diam": TeX sets a thin space after it, narrower than any between words."""
    gap = (following.box.left - word.box.right) / word.size
    is_name = word.text.isalpha() and word.text.isascii() and 1 < len(word.text) < 7 and not word.font.italic
    return is_name and following.has_math_font and 0.14 < gap < 0.18 and word.text[-1] != "f"


def look_of(word: Word, em: float, greek_is_prose: bool) -> Look:
    text, font = word.text, word.font
    if word.origin is not Origin.TEXT_LAYER or word.turns or font.monospace:
        return Look.PROSE
    if not word.has_math_font and _FULL_WIDTH_SIGN.search(text):
        return Look.PROSE
    base = _without_scripts(word)
    is_noted = _NOTED_WORD.fullmatch(text) and base.strip() not in latex.FUNCTIONS
    if not font.math and (is_noted or _ABBREVIATION.fullmatch(text) or _MEASURE.fullmatch(text)):
        return Look.PROSE
    if word.has_math_font or _MATH_LETTER.search(text):
        return Look.MATHS
    names = [name for name in _LETTERS.findall(_GREEK.sub(" ", base)) if name not in latex.FUNCTIONS and name != "mod"]
    longest = max(map(len, names), default=0)
    if _GREEK.search(text):
        return Look.PROSE if greek_is_prose or longest > 2 or _UNIT.search(text) else Look.MATHS
    if longest > (3 if font.italic else 2) or (longest and not "".join(names).isascii()):
        return Look.NEUTRAL if word.size < 0.8 * em and text.isascii() else Look.PROSE
    if SIGN.search(text) or (font.italic and longest == 1 and word.scripts and word.scripts[0].start):
        return Look.MATHS
    is_word = longest > 1 and not word.scripts and not (font.italic and re.search(r"[()/\d]", text))
    return Look.PROSE if is_word and word.size > 0.8 * em else Look.NEUTRAL


def _without_scripts(word: Word) -> str:
    text = word.text
    for mark in word.scripts:
        text = text[: mark.start] + " " * (mark.end - mark.start) + text[mark.end :]
    return text


def is_formula(words: Sequence[Word], glyphs: Sequence[Glyph], is_flat: bool) -> bool:
    """Signs alone make none: "5 × 3 cm", "± 2" and a footnote's dagger read better as text."""
    has_sign = any(SIGN.match(glyph.text) for glyph in glyphs)
    if any(glyph.font.math and _is_variable(glyph) and glyph.text not in "µμ" for glyph in glyphs):
        return True
    if any(_MATH_LETTER.match(glyph.text) or _GREEK.match(glyph.text) for glyph in glyphs):
        return len(glyphs) == 1 or has_sign or not _UNIT.search("".join(word.text for word in words))
    has_scripts = any(word.scripts and word.scripts[0].start for word in words)
    has_relation = any(glyph.text in latex.RELATIONS for glyph in glyphs[1:-1])
    uses_math_font = any(glyph.font.math for glyph in glyphs)
    if any(glyph.font.italic and _is_variable(glyph) for glyph in glyphs):
        is_applied = len(glyphs) > 3 and glyphs[1].text == "(" and glyphs[0].font.italic
        return has_scripts or uses_math_font or has_relation or is_applied or not is_flat
    if has_scripts and uses_math_font and glyphs[0].text in latex.OPENERS:  # as in "(·)ᵀ"
        return True
    if has_relation or any(glyph.font.math and glyph.text in latex.OPERATORS for glyph in glyphs[1:-1]):
        is_bold = any(glyph.font.bold and _is_variable(glyph) for glyph in glyphs)
        return has_scripts or not is_flat or (uses_math_font and (has_relation or is_bold))
    return not is_flat and len(glyphs) > 1


def _is_variable(glyph: Glyph) -> bool:
    return glyph.text.isalpha() and unicodedata.category(glyph.text[0]) != "Lm"


def without_text_ends(glyphs: list[Glyph]) -> tuple[str, list[Glyph], str]:
    """The text that clings to the front, the formula's own glyphs, and the text at its back."""
    glyphs = sorted(glyphs, key=lambda glyph: glyph.box.left)
    size = max(glyph.size for glyph in glyphs)
    start, end = 0, len(glyphs)
    # A footnote's number follows the sentence's punctuation.
    note = next(at for at, glyph in enumerate(glyphs[::-1]) if not glyph.text.isdigit() or glyph.size > 0.88 * size)
    if note and end - note > 1 and glyphs[-note - 1].text in ".,:;" and glyphs[-note - 1].size > 0.88 * size:
        glyphs[-note:] = [glyph._replace(text=glyph.text.translate(_RAISED_DIGITS)) for glyph in glyphs[-note:]]
        end -= note
    while end - start > 1:
        core = glyphs[start:end]
        front, back = _clinging(core, size), _clinging(core[::-1], size)
        if not front and not back:
            break
        start, end = (start, end - back) if back else (start + front, end)
    before, after = ("".join(glyph.text for glyph in part) for part in (glyphs[:start], glyphs[end:]))
    return before, glyphs[start:end], unicodedata.normalize("NFKC", after) if after.isalpha() else after


def _clinging(glyphs: list[Glyph], size: float) -> int:
    """How many of the first glyphs are text. They may be given backwards."""
    first, backwards = glyphs[0], glyphs[0].box.left > glyphs[-1].box.left
    if first.size < 0.88 * size or first.box.height > 1.15 * size:
        return 0
    if first.text in _SENTENCE_MARKS and (backwards or first.text in '“‘"，。；：、—'):
        return int(not (first.text == "." and [glyph.text for glyph in glyphs[1:3]] == [".", "."]))
    opened = sum((glyph.text in "([⎛⎡") - (glyph.text in ")]⎞⎤") for glyph in glyphs)
    if (first.text in _BRACKETS and opened > 0 and not backwards) or (first.text in ")]" and opened < 0 and backwards):
        return 1
    # "x-axis", "non-n", "nth", and Chinese, which sets no spaces around a formula
    count = next((at for at, glyph in enumerate(glyphs) if not _is_text_letter(glyph, size)), 0)
    hyphened = count and glyphs[count].text in "-–’" and not glyphs[count].font.math
    word = "".join(glyph.text for glyph in glyphs[:count])
    return count if hyphened or not word.isascii() or (backwards and word in ("ht", "s")) else 0


def _is_text_letter(glyph: Glyph, size: float) -> bool:
    plain = not glyph.font.math and not _GREEK.match(glyph.text) and not _MATH_LETTER.match(glyph.text)
    return plain and _is_variable(glyph) and glyph.size > 0.88 * size and not glyph.font.italic
