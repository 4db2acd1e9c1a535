"""Sequences of letters that their script does not allow. A text layer with many of them maps its glyphs wrongly."""

import re
import unicodedata
from collections.abc import Sequence

MIN_FAULTS, MAX_FAULT_SHARE = 2, 0.012  # of the letters; careless typing stays below

_SHAPED_LETTER = re.compile("[\u05d0-\u05ea\u0621-\u06d3\u0900-\u109f\u1780-\u17ff]")


def _signs(*names: str) -> str:
    """The marks of Indic and Southeast Asian scripts whose Unicode names hold one of these."""
    marks = (chr(code) for code in (*range(0x900, 0x10A0), *range(0x1780, 0x1800)))
    return "".join(
        mark
        for mark in marks
        if unicodedata.category(mark)[0] == "M" and any(name in unicodedata.name(mark) for name in names)
    )


_ANY_SIGN, _VOWEL, _VIRAMA = _signs(""), _signs("VOWEL SIGN"), _signs("VIRAMA", "COENG")
_INDIC_VOWEL = "".join(sign for sign in _VOWEL if sign < "\u0e00")  # Burmese and Khmer stack several
_FAULT = re.compile(
    "\ufffd"
    f"|(?<![^\\W\\d])(?<![{_ANY_SIGN}\u200c\u200d\ufffd])[{_ANY_SIGN}]"  # a sign without its letter
    f"|[{_INDIC_VOWEL}][{_INDIC_VOWEL}{_VIRAMA}]|[{_VIRAMA}][{_VOWEL}{_VIRAMA}]|([{_ANY_SIGN}])\\1"
    "|(?<!\\S)[ךםןףץةى][א-תء-ي]"  # letters that only end words
)


def is_misspelt(words: Sequence[str]) -> bool:
    """Judges Arabic, Hebrew, and Indic and Southeast Asian scripts."""
    text = " ".join(word for word in words if not word.isascii() and _SHAPED_LETTER.search(word))
    faults = sum(1 for _ in _FAULT.finditer(text))
    return faults >= max(MIN_FAULTS, MAX_FAULT_SHARE * len(text))


def has_hole(word: str) -> bool:
    return "\ufffd" in word and bool(_SHAPED_LETTER.search(word))
