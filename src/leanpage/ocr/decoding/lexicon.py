"""How much a string looks like a word of the page's language. The word lists are pyspellchecker's."""

import gzip
import importlib.util
import json
import math
from bisect import bisect_left
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np

from leanpage.document.lexicon import english_words
from leanpage.languages.detection import language_of

LANGUAGES = ("de", "en", "es", "eu", "fr", "it", "lv", "nl", "pt")
FLATTENING = 0.75  # the counts come from speech, and documents use rare words more
RARE = 50  # the count that the lists give to a word which only a dictionary has
UNLISTED = 0.1  # the share of a page's words that no list has
ON_PAGE = 0.1  # the share that stands elsewhere on the page, read surely
CHOICES = 11.0  # letters among which the recogniser chooses, given what it knows of spelling itself
SHORT_PART = 2  # letters before or after an apostrophe, which the lists do not have as words


class WordList:
    def __init__(self, counts: dict[str, int]) -> None:
        words = sorted(counts)
        self._words = np.array(words, np.dtypes.StringDType())  # smaller than a list of strings
        weights = np.array([0, *map(counts.__getitem__, words)]) ** FLATTENING
        self._shares = np.cumsum(weights) / max(weights.sum(), 1)

    def share(self, letters: str, is_whole: bool) -> float:
        """Of running text: that which is this word, or which starts with these letters."""
        first, last = (bisect_left(self._words, key) for key in (letters, letters + ("\0" if is_whole else "\uffff")))
        return float(self._shares[last] - self._shares[first])


@cache
def word_list(language: str | None) -> WordList:
    return WordList(word_counts(language))


def word_counts(language: str | None) -> dict[str, int]:
    package = importlib.util.find_spec("spellchecker")  # its own loader takes three times as long
    if language not in LANGUAGES or not (package and package.origin):
        return {}
    counts = json.loads(gzip.decompress((Path(package.origin).parent / f"resources/{language}.json.gz").read_bytes()))
    if language == "en":  # its list is American only
        counts = dict.fromkeys(map(bytes.decode, english_words()), RARE) | counts
    return {word: count for word, count in counts.items() if word.isalpha()}


class Lexicon:
    """The words of a language, and those of one page. The list loads when it is first asked."""

    def __init__(self, language: str | None, sure_words: Iterable[str]) -> None:
        self.language = language
        self._own = WordList({word.lower(): 1 for word in sure_words if len(word) > 3})

    @staticmethod
    def of(text: str, named: Iterable[str], sure_words: Iterable[str] = ()) -> "Lexicon":
        """`named` are the languages that the user gave."""
        language = language_of(text, named)
        return Lexicon(language and language.partition("-")[0], sure_words)

    def lists(self, word: str) -> bool:
        return word_list(self.language).share(word.lower(), True) > 0

    def odds(self, letters: str, is_whole: bool, by_apostrophe: bool = False) -> float:
        """The logarithm of how much likelier they are as a word, or the start of one, than as any letters."""
        if by_apostrophe and len(letters) <= SHORT_PART and is_whole:
            return math.log(CHOICES / 2)
        key = letters.lower()
        share = (1 - UNLISTED - ON_PAGE) * word_list(self.language).share(key, is_whole)
        share += ON_PAGE * min(self._own.share(key, is_whole), 0.01)
        return math.log(UNLISTED + share * CHOICES ** min(len(key) + is_whole, 16))
