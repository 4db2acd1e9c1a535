"""Which strings are words, for deciding whether two pieces of print are one word or two.

The English words are SCOWL's, through Debian's lists: see `english.txt.copyright` and `training/lexicon.py`.
"""

import gzip
from bisect import bisect_left
from collections.abc import Iterable
from functools import cache, cached_property
from importlib.resources import files

SAMPLE, ENGLISH_SHARE = 60, 0.6  # of longer words in lower case; French and Dutch have under half


def is_english(word: str) -> bool:
    words, key = english_words(), word.lower().encode("utf-8", "replace")
    return (at := bisect_left(words, key)) < len(words) and words[at] == key


@cache
def english_words() -> list[bytes]:
    return gzip.decompress(files(__package__).joinpath("english.txt.gz").read_bytes()).split()


class Vocabulary:
    """The words of a page or a passage. Nothing is worked out until it is asked for."""

    def __init__(self, printed: Iterable[str] = ()) -> None:
        self._printed = list(printed)

    @cached_property
    def _words(self) -> set[str]:
        return {word.strip(".,;:!?()\"'“”").lower() for word in self._printed}

    @cached_property
    def is_english(self) -> bool:
        sample = [word for word in self._printed if len(word) > 3 and word.isalpha() and word.islower()]
        sample = sample[:: len(sample) // SAMPLE + 1]
        return sum(map(is_english, sample)) > ENGLISH_SHARE * len(sample)

    def knows(self, word: str) -> bool:
        return word.lower() in self._words or (self.is_english and is_english(word))

    def is_compound(self, head: str, tail: str) -> bool:
        """Whether a hyphen between the two belongs there, as in "well-known", and does not only break a word."""
        if f"{head}-{tail}".lower() in self._words:
            return True
        if not self.is_english or self.knows(head + tail) or head.lower() in _PREFIXES or tail in _SUFFIXES:
            return False
        # A name may be made of any two words: "Spring-field".
        is_long = min(len(head), len(tail)) > (3 if head[:1].isupper() else 2)
        return is_long and is_english(head) and is_english(tail)


# These are words, but more often parts of one that the list lacks.
_PREFIXES = frozenset(
    [
        "anti",
        "auto",
        "con",
        "dis",
        "hyper",
        "inter",
        "macro",
        "meta",
        "micro",
        "mono",
        "out",
        "over",
        "pro",
        "semi",
        "sub",
        "super",
        "trans",
        "ultra",
        "under",
    ]
)
_SUFFIXES = frozenset(
    ["able", "ability", "ally", "ate", "ion", "ions", "less", "man", "men", "ship", "son", "ted", "ting", "ton", "wise"]
)
