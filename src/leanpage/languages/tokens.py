"""Estimates the tokens of a text without a tokenizer. The rates were fitted to granite-docling's vocabulary."""

import math
import re
from bisect import bisect_right
from dataclasses import dataclass

_PARTS = re.compile(
    r"(?P<place><loc_\d+>)|(?P<tag></?[a-z][a-z_\d]*+>)|(?P<command>\\[A-Za-z]+)|(?P<word>[A-Za-z]+)"
    r"|(?P<digits> ?[0-9]+)|(?P<signs>[!-/:-@\[-`{-~]{1,2}?(?=[<\\])|[!-/:-@\[-`{-~]{1,2})|(?P<gap>\n+|  +)"
    r"|(?P<other>[^\x00-\x7f])"
)
_PLACE_TOKENS, _HTML_TAG_TOKENS = 4.25, 2.2
_ONE_TOKEN_TAGS = re.compile(r"<(?:[felux]cel|ched|rhed|srow|nl)>")
# Most English words are one token. Other words in Latin letters fall into pieces.
_ENGLISH = frozenset(("the", "of", "and", "to", "is", "that", "for", "with", "are", "by", "this", "be", "from"))
_ENGLISH_SHARE = 0.12  # of these among the words, from which a text counts as all English
_SHORT_WORD, _TOKENS_A_FURTHER_LETTER, _LETTERS_A_TOKEN = 6, 0.1, 3.3
_IDEOGRAPHS = range(0x2E80, 0xA000)
# Tokens for each character, from this code point on.
_SCRIPTS = {
    0x0080: 0.8,  # accented Latin
    0x0100: 1.2,
    0x0370: 1.1,  # Greek
    0x0400: 0.6,  # Cyrillic
    0x0530: 2.15,  # Armenian
    0x0590: 1.2,  # Hebrew
    0x0600: 0.85,  # Arabic
    0x0670: 1.8,  # its further letters, for Persian and Urdu
    0x0700: 2.0,
    0x0900: 1.3,  # Devanagari
    0x0980: 1.6,  # Bengali
    0x0A00: 2.0,
    0x0B80: 1.7,  # Tamil
    0x0C00: 2.0,
    0x0E00: 1.05,  # Thai
    0x0E80: 2.1,  # Lao, Tibetan, Burmese, Georgian
    0x1100: 3.0,
    0x1780: 2.0,  # Khmer
    0x1800: 3.0,
    0x1E00: 1.0,  # Vietnamese
    0x1F00: 2.5,
    0x2000: 1.0,  # punctuation
    0x2070: 2.0,  # signs
    0xA000: 3.0,
    0xAC00: 1.4,  # Hangul
    0xD7B0: 3.0,
    0xFF00: 1.0,  # full-width forms
    0x10000: 3.0,
}
_STARTS, _RATES = list(_SCRIPTS), list(_SCRIPTS.values())


@dataclass(frozen=True, slots=True)
class Vocabulary:
    """Where tokenizers differ most."""

    digits_a_token: int = 3
    tokens_an_ideograph: float = 1.3
    whole_tags: bool = False  # every tag of its answers is one token

    def tokens(self, text: str) -> int:
        total, words = 0.0, []
        for part in _PARTS.finditer(text):
            if part.lastgroup == "word":
                words.append(part[0])
            else:
                total += self._tokens_of(part.lastgroup, part[0])
        return math.ceil(total + _tokens_of_words(words))

    def _tokens_of(self, kind: str | None, part: str) -> float:
        match kind:
            case "place":
                return _PLACE_TOKENS
            case "tag":
                return 1 if self.whole_tags or _ONE_TOKEN_TAGS.fullmatch(part) else _HTML_TAG_TOKENS
            case "command":
                return 1 + math.ceil((len(part) - 1) / 5)
            case "digits":  # a space before them is a token of its own
                return part.startswith(" ") + math.ceil(len(part.lstrip()) / self.digits_a_token)
            case "other" if ord(part) in _IDEOGRAPHS:
                return self.tokens_an_ideograph
            case "other":
                return _RATES[bisect_right(_STARTS, ord(part)) - 1]
        return 1


def _tokens_of_words(words: list[str]) -> float:
    english = min(sum(word.lower() in _ENGLISH for word in words) / (_ENGLISH_SHARE * len(words) or 1), 1)
    as_english = sum(1 + _TOKENS_A_FURTHER_LETTER * max(len(word) - _SHORT_WORD, 0) for word in words)
    as_other = sum(max(len(word) / _LETTERS_A_TOKEN, 1) for word in words)
    return english * as_english + (1 - english) * as_other
