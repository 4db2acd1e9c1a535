"""The characters of a word one by one, for reading maths. They are measured only when asked for."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cached_property

from leanpage.document.content import Font, Glyph, Word
from leanpage.document.geometry import Affine, Box
from leanpage.sources.pdf import native
from leanpage.sources.pdf.characters import Characters
from leanpage.sources.pdf.signs import SIGNS
from leanpage.sources.pdf.words import LayerWord, Placed

UNKNOWN = "\ufffd"
_EXTENSION_FONT = re.compile(r"(cm|eu|[tp]x|mt2?|m-|math)ex(?!a)", re.I)
_SYMBOL_FONT = re.compile(r"(cm|[tp]x|mt|m-)b?sy(?![a-z])|mathsymbols", re.I)
_ITALIC_FONT = re.compile(r"(cm|[tp]x|mt)b?mi|m-italic|mathitalic|^eur[mb]", re.I)
# TeX's fonts of large symbols name their glyphs in ways that have no Unicode meaning, but share one encoding (OMX).
_EXTENSIONS = (
    "()[]⌊⌋⌈⌉{}⟨⟩|‖/\\"
    "()()[]⌊⌋⌈⌉{}⟨⟩/\\"
    "()[]⌊⌋⌈⌉{}⟨⟩/\\/\\"
    "⎛⎞⎡⎤⎣⎦⎢⎥⎧⎫⎩⎭⎨⎬⎪\ufffd"
    "⎝⎠⎜⎟⟨⟩⨆⨆∮∮⨀⨀⨁⨁⨂⨂"
    "∑∏∫⋃⋂⨄⋀⋁∑∏∫⋃⋂⨄⋀⋁"
    "∐∐ˆˆˆ˜˜˜[]⌊⌋⌈⌉{}"
    "√√√√√√√"
)
_UNNAMED_SYMBOLS = {0x00: "−", 0x30: "′", 0x36: "\u0338", 0x37: "↦", 0x6B: "‖"}  # the last is the foot of that arrow
_UNNAMED_ITALICS = {0x0F: "ϵ", 0x60: "ℓ", 0x7B: "ı", 0x7C: "ȷ", 0x7E: "\u20d7"}
# Adobe's private codes for the pieces of tall brackets.
_PIECES = dict(zip(map(chr, range(0xF8EB, 0xF8FF)), "⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪⎮⎞⎟⎠⎤⎥⎦⎫⎬⎭", strict=True))


class GlyphReader:
    """Valid while its page is open."""

    def __init__(self, characters: Characters, placed: Placed, frame: Affine, words: Sequence[LayerWord]) -> None:
        self._characters, self._placed, self._frame, self._words = characters, placed, frame, words

    @cached_property
    def _places(self) -> dict[Word, Sequence[int]]:
        return {entry.word: entry.places for entry in self._words}

    def glyphs(self, word: Word) -> list[Glyph]:
        glyphs: list[Glyph] = []
        with native.LOCK:
            for glyph in map(self._glyph, self._places.get(word, ())):
                if glyphs and "\udc00" <= glyph.text <= "\udfff":  # the second half of a surrogate pair
                    whole = (glyphs[-1].text + glyph.text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
                    glyphs[-1] = glyphs[-1]._replace(text=whole)
                elif glyph.text and not "\ufe00" <= glyph.text <= "\ufe0f":  # these only name a size
                    glyphs.append(glyph)
        return glyphs

    def _glyph(self, place: int) -> Glyph:
        characters, placed = self._characters, self._placed
        index, font = characters.indices[place], characters.runs[characters.run_numbers[place]].font
        text, code = characters.texts[place], native.char_code(characters.text_page, index)
        if font.math and (not code or characters.is_unmapped(place)) and text not in SIGNS:
            text = _by_encoding(font, code)
        box, size = self._frame.box(native.ink(characters.text_page, index)), float(placed.size[place])
        is_accent = len(text) == 1 and unicodedata.category(text) in ("Mn", "Sk", "Lm")
        if not is_accent and text != "√":  # their ink says what they belong to
            box = Box(float(placed.start[place]), box.top, float(placed.end[place]), box.bottom)
        return Glyph(_PIECES.get(text, text), box, float(placed.baseline[place]), size, font)


def _by_encoding(font: Font, code: int) -> str:
    if _EXTENSION_FONT.search(font.name):
        return _EXTENSIONS[code] if code < len(_EXTENSIONS) else UNKNOWN
    known = (
        _UNNAMED_SYMBOLS
        if _SYMBOL_FONT.search(font.name)
        else _UNNAMED_ITALICS
        if _ITALIC_FONT.search(font.name)
        else {}
    )
    return known.get(code, UNKNOWN)
