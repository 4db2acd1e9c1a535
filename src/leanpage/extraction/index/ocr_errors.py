"""OCR's commonest slips in names and addresses: a digit in a word, or a letter in a number."""

from collections.abc import Sequence
from math import prod

import regex

from leanpage.extraction.index.cells import Span

_WORD_LENGTH = 6
_GARBLED = 0.5  # the chance that a sign among the letters was printed
_ZERO_IN_WORD = regex.compile(r"(?<=\b\p{L}+)0(?=\p{L}{2,}\b)|(?<=\b\p{L}{2,})0(?=\p{L}+\b)|\b0(?=\p{L}{4,}\b)")
_ONE_IN_WORD = regex.compile(r"(?<=\b\p{L}+)1{1,2}(?=\p{Ll}+\b)|(?<=\b\p{Lu}{2,})1(?=\p{Lu}{2,}\b)")
_LETTER_IN_NUMBER = regex.compile(r"(?<=\b\d+)[OoIl](?=\d{2,}\b)|(?<=\b\d{2,})[OoIl](?=\d+\b)")
_CAPITAL_IN_WORD = regex.compile(r"(?<=\b\p{Lu}|\p{Ll}{2})I(?=\p{Ll}+\b)")
_SMALL_IN_CAPITALS = regex.compile(r"(?<=\b\p{Lu}{2,})l(?=\p{Lu}*\b)|(?<=\b\p{Lu}?)l(?=\p{Lu}{3,}\b)")
_SIGN_IN_WORD = regex.compile(r"(?<!\b(?i:no|nr|lot|unit))(?<=\p{Latin})[:;!?_\[\]{}](?=\p{Latin}{2})")


def chance_of_reading(spans: Sequence[Span]) -> float:
    """That every sign was read right. OCR's confidence is the mean over the signs of a line's worst word."""
    chance = 1.0
    for span in (span for span in spans if span.cell.is_scanned):
        chance *= prod(part.confidence ** min(len(part.text), _WORD_LENGTH) for part in span.evidence(1.0))
        chance *= _GARBLED if _SIGN_IN_WORD.search(span.text) else 1
    return chance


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
