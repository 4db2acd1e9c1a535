"""Accents that OCR makes of specks, on a page whose language has none."""

import unicodedata

import regex

from leanpage.extraction.page.index import DocumentIndex

_ACCENTED_WORD = regex.compile(r"\b\p{Latin}*?[\p{Latin}--[A-Za-zºª]]\p{Latin}*", regex.V1)
_ENGLISH = regex.compile(
    r"(?i)\b(?:invoice|receipt|tax|cash|change|amount|price|qty|item|thank|you|please|the|due|number|paid)\b"
)
_LEAST_ENGLISH = 3  # different words
_MOST_STRAYS = 2  # accented words in a document; more are its language's own
# Of countries whose addresses are written without accents.
_CURRENCIES = frozenset("USD GBP AUD INR PKR BDT LKR MYR SGD IDR THB HKD AED SAR ZAR KES NGN".split())  # noqa: SIM905
# A speck looks like one stroke or dot, and not like an umlaut or a tilde. A last "é" is a borrowed word's.
_SPECK = regex.compile(r"(?<=[A-Za-z])[\u0300\u0301\u0304\u0307](?!(?<=[eE]\u0301)\b)")


def stray_accents(index: DocumentIndex) -> dict[str, str]:
    """The words that have one, each with its plain spelling. An accent that was read twice is real."""
    if index.conventions.currency not in {None, *_CURRENCIES}:
        return {}
    text = "\n".join(cell.text for cell in index.cells if cell.is_scanned)
    words = _ACCENTED_WORD.findall(text)
    if len(words) > _MOST_STRAYS or len({word.lower() for word in _ENGLISH.findall(text)}) < _LEAST_ENGLISH:
        return {}
    return {word: _unspecked(word) for word in words if words.count(word) == 1}


def without_strays(text: str, strays: dict[str, str]) -> str:
    return _ACCENTED_WORD.sub(lambda word: strays.get(word[0], word[0]), text)


def _unspecked(word: str) -> str:
    return unicodedata.normalize("NFC", _SPECK.sub("", unicodedata.normalize("NFD", word)))
