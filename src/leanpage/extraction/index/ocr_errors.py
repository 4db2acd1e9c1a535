"""OCR's commonest slips in names and addresses: a digit in a word, or a letter in a number."""

import unicodedata
from collections.abc import Sequence
from math import prod

import regex

from leanpage.document.model import Reader
from leanpage.extraction.findings import Evidence
from leanpage.extraction.index.cells import Span

_WORD_LENGTH = 6
_GARBLED = 0.5  # the chance that a sign among the letters was printed
_MANY_LETTERS = 200
# A speck looks like one stroke or dot, and not like an umlaut or a tilde. A last "é" is a borrowed word's.
_SPECK = regex.compile(r"(?<=[A-Za-z])[\u0300\u0301\u0304\u0307](?!(?<=[eE]\u0301)\b)")
_ZERO_IN_WORD = regex.compile(r"(?<=\b\p{L}+)0(?=\p{L}{2,}\b)|(?<=\b\p{L}{2,})0(?=\p{L}+\b)|\b0(?=\p{L}{4,}\b)")
_ONE_IN_WORD = regex.compile(r"(?<=\b\p{L}+)1{1,2}(?=\p{Ll}+\b)|(?<=\b\p{Lu}{2,})1(?=\p{Lu}{2,}\b)")
_LETTER_IN_NUMBER = regex.compile(r"(?<=\b\d+)[OoIl](?=\d{2,}\b)|(?<=\b\d{2,})[OoIl](?=\d+\b)")
_CAPITAL_IN_WORD = regex.compile(r"(?<=\b\p{Lu}|\p{Ll}{2})I(?=\p{Ll}+\b)")
_SMALL_IN_CAPITALS = regex.compile(r"(?<=\b\p{Lu}{2,})l(?=\p{Lu}*\b)|(?<=\b\p{Lu}?)l(?=\p{Lu}{3,}\b)")
_SIGN_IN_WORD = regex.compile(r"(?<!\b(?i:no|nr|lot|unit))(?<=\p{Latin})[:;!?_\[\]{}](?=\p{Latin}{2})")


def chance_of(evidence: Evidence) -> float:
    """That each of its signs was read right. OCR's confidence is the mean over the signs of a line's worst word."""
    if evidence.reader != Reader.OCR:
        return 1.0
    is_garbled = _SIGN_IN_WORD.search(evidence.text)
    return evidence.confidence ** min(len(evidence.text), _WORD_LENGTH) * (_GARBLED if is_garbled else 1)


def chance_of_reading(spans: Sequence[Span]) -> float:
    return prod(chance_of(part) for span in spans for part in span.evidence(1.0))


def without_speck(text: str, line: Span) -> str:
    """OCR makes an accent of a speck. So the only one on a whole scanned page is hardly ever printed."""
    letters = unicodedata.normalize("NFD", text)
    if not line.cell.is_scanned or not _SPECK.search(letters):
        return text
    page = unicodedata.normalize("NFD", "".join(cell.text for row in line.cell.rows for cell in row))
    is_alone = len(regex.findall(r"\p{M}", page)) == 1 and sum(map(str.isalpha, page)) > _MANY_LETTERS
    return unicodedata.normalize("NFC", _SPECK.sub("", letters)) if is_alone else text


def corrected(span: Span) -> str:
    text = span.text
    if not span.cell.is_scanned:
        return text

    def is_small(match: regex.Match[str]) -> bool:
        return match.start() > 0 and text[match.start() - 1].isalpha() and text[match.end()].islower()

    text = " ".join(text.replace("_", " ").split())
    text = _CAPITAL_IN_WORD.sub("l", _SMALL_IN_CAPITALS.sub("I", text))
    text = _ZERO_IN_WORD.sub(lambda match: "o" if is_small(match) else "O", text)
    text = _ONE_IN_WORD.sub(lambda match: ("l" if is_small(match) else "I") * len(match[0]), text)
    return _LETTER_IN_NUMBER.sub(lambda match: "0" if match[0] in "Oo" else "1", text)
