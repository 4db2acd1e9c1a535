"""Which script a text is written in. Scripts go by their ISO 15924 codes."""

import re
from bisect import bisect_right
from collections import Counter
from functools import cache

LATIN, HAN, KANA, HANGUL = "Latn", "Hani", "Hrkt", "Hang"
MARKED_LATIN = "Viet"  # no ISO code: Latin with two accents on a letter or a dot below, as in Vietnamese and Yoruba
# The script of the letters from each code point on.
_BLOCKS = {
    0x0000: LATIN, 0x02B0: None, 0x0370: "Grek", 0x0400: "Cyrl", 0x0530: "Armn", 0x0590: "Hebr", 0x0600: "Arab",
    0x0700: "Syrc", 0x0750: "Arab", 0x0780: "Thaa", 0x07C0: None, 0x0870: "Arab", 0x0900: "Deva", 0x0980: "Beng",
    0x0A00: "Guru", 0x0A80: "Gujr", 0x0B00: "Orya", 0x0B80: "Taml", 0x0C00: "Telu", 0x0C80: "Knda", 0x0D00: "Mlym",
    0x0D80: "Sinh", 0x0E00: "Thai", 0x0E80: "Laoo", 0x0F00: "Tibt", 0x1000: "Mymr", 0x10A0: "Geor", 0x1100: HANGUL,
    0x1200: "Ethi", 0x13A0: "Cher", 0x1400: "Cans", 0x1680: None, 0x1780: "Khmr", 0x1800: None, 0x1C90: "Geor",
    0x1CC0: None, 0x1E00: LATIN, 0x1F00: "Grek", 0x2000: None, 0x2E80: HAN, 0x3040: KANA, 0x3100: HAN, 0x3130: HANGUL,
    0x3190: HAN, 0xA000: None, 0xAC00: HANGUL, 0xD800: None, 0xF900: HAN, 0xFB00: LATIN, 0xFB13: "Armn", 0xFB1D: "Hebr",
    0xFB50: "Arab", 0xFF00: LATIN, 0xFF66: KANA, 0xFFA0: None, 0x20000: HAN, 0x40000: None,
}  # fmt: skip
_STARTS, _SCRIPTS = list(_BLOCKS), list(_BLOCKS.values())
_ASCII_LETTER = re.compile("[A-Za-z]")
# What a language's tag may say, to the script of most of its letters.
_AS_LETTERS = {"Hans": HAN, "Hant": HAN, "Jpan": HAN, "Kore": HANGUL, "Aran": "Arab", "Latf": LATIN}


def script_of_letter(char: str) -> str | None:
    """None for digits, signs and marks."""
    return _SCRIPTS[bisect_right(_STARTS, ord(char)) - 1] if char.isalpha() else None


def letters_by_script(text: str) -> Counter[str]:
    if text.isascii():
        return +Counter({LATIN: len(_ASCII_LETTER.findall(text))})
    letters = Counter[str]()
    for char, count in Counter(text).items():
        if script := script_of_letter(char):
            letters[script] += count
    return letters


def script_of(text: str) -> str | None:
    """That of most of its letters. Kana counts as Han."""
    letters = letters_by_script(text)
    letters[HAN] += letters.pop(KANA, 0)
    # A syllable says as much as several letters, and text in any script quotes names and units in Latin.
    weights = {HAN: 3.0, HANGUL: 2.5, LATIN: 0.7, "Grek": 0.7}
    return max(+letters, key=lambda script: letters[script] * weights.get(script, 1), default=None)


@cache
def script_of_language(tag: str) -> str | None:
    """The script that the BCP 47 tag names, or else the one in which its language is mostly written."""
    from babel.core import get_global

    language, *rest = tag.split("-")
    likely = get_global("likely_subtags")
    usual = likely.get("_".join((language, *rest))) or likely.get(language, "")
    script = next((part for part in (*rest, *usual.split("_")[1:]) if len(part) == 4), None)
    return _AS_LETTERS.get(script, script) if script else None


def script_name(script: str) -> str:
    from babel import Locale

    return "Vietnamese" if script == MARKED_LATIN else str(Locale("en").scripts.get(script, script))


def known_scripts() -> list[str]:
    return sorted({MARKED_LATIN, *filter(None, _SCRIPTS)} - {KANA})


def some_letter_of(script: str) -> str:
    start = next((start for start, found in _BLOCKS.items() if found == script), 0)
    # Hangul and Han begin with parts of letters.
    return {HANGUL: "한", HAN: "字"}.get(script) or next(
        filter(str.isalpha, map(chr, range(start + 0x28, start + 0x100)))
    )
