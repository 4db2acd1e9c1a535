"""One form for each digit, space and sign, with every character keeping its place."""

import unicodedata
from functools import lru_cache

THIN = "\u202f"  # stands for every space that does not part two words
ARABIC_POINT = "\u066b"

_SIGNS = (
    dict.fromkeys("\u00a0\u2007\u2008\u2009\u200a\u202f\u066c", THIN)
    | dict.fromkeys("\u200b\u200e\u200f\u061c\u202a\u202b\u202c\u2066\u2067\u2068\u2069\ufeff", " ")
    | dict.fromkeys("−‐‑‒–—﹣", "-")
    | dict.fromkeys("’‘ʼ´`′", "'")
    | {"٪": "%", "⁄": "/", "º": "o", "ª": "a"}
)
_FULL_WIDTH = ("<wide>", "<small>")


def plain(text: str) -> str:
    return text if text.isascii() else "".join(map(_plain, text))


def bare(word: str) -> str:
    """For looking a word up: no case, accents or dots. Its length may change."""
    letters = unicodedata.normalize("NFKD", word.casefold().replace("ı", "i").replace("ł", "l"))
    return "".join(c for c in letters if not "\u0300" <= c <= "\u036f" and c not in ".'׳॰").strip()


@lru_cache(maxsize=8192)
def _plain(character: str) -> str:
    if character in _SIGNS:
        return _SIGNS[character]
    if character.isdecimal():
        return str(unicodedata.decimal(character))
    if unicodedata.decomposition(character).startswith(_FULL_WIDTH):
        narrow = unicodedata.normalize("NFKC", character)
        return narrow if len(narrow) == 1 else character
    return character
