"""How well a caption fits a field's wording. Forms abbreviate, and OCR misspells."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from os.path import commonprefix
from typing import NamedTuple

import regex

from leanpage.document.text import similarity
from leanpage.extraction.forms.entries import Caption, Entry
from leanpage.extraction.meaning.terms import folded, terms_in

NEARLY = 0.88  # for a translation, an abbreviation or a misspelling
FROM_CONTEXT = 0.8  # for a word that stands only in the print above
FILLER = 0.15  # the weight of a word such as "of"
COMMON = 40  # entries; a word that more have leads to them only if no other word leads anywhere
MAX_SIGNS = 300
_WORD = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}]|\p{Lu}+(?=\p{Lu}\p{Ll}{2})|\p{Lu}\p{Ll}+|\p{Lu}+(?!\p{Ll})|[\p{L}\p{M}]+|\d+"
)
_NOISE = re.compile(r"['’][sS]\b|\(s\)|(?<=\d),(?=\d{3})")
_CLAUSE_END = re.compile(r"[(（）):：;；,，。?？]|(?<=\w{3})\. |/")
_ITEM_NUMBER = re.compile(r"^\W*\d{1,2}[a-z]?[.)]? +")


class Word(NamedTuple):
    text: str
    terms: frozenset[str]  # what the glossary takes it for
    is_filler: bool


@lru_cache(maxsize=20_000)
def words_of(text: str) -> tuple[Word, ...]:
    text = _NOISE.sub("", text[:MAX_SIGNS])
    spaced = " ".join(_WORD.findall(text))
    spaced = regex.sub(r"(?<=[\p{Han}\p{Hiragana}\p{Katakana}]) (?=[\p{Han}\p{Hiragana}\p{Katakana}])", "", spaced)
    terms, words = terms_in(spaced), []
    for match in _WORD.finditer(spaced):
        over = [term for term in terms if term.start < match.end() and term.end > match.start()]
        is_abbreviation = spaced == match[0] or (match[0].isupper() and not spaced.isupper())
        is_filler = not over and not is_abbreviation
        words.append(Word(folded(match[0]), frozenset(term.name for term in over if term.is_known), is_filler))
    return tuple(words)


@lru_cache(maxsize=100_000)
def _alike(one: Word, other: Word) -> float:
    if one.text == other.text:
        return 1.0
    if one.terms and one.terms <= other.terms:
        return NEARLY
    short, long = sorted((_as_ocr_sees(one.text), _as_ocr_sees(other.text)), key=len)
    if len(short) > 2 and long == f"{short}s":
        return NEARLY
    if len(short) < 4 or not short.isalpha() or short[:2] != long[:2] or (one.terms and other.terms):
        return 0.0
    shared = len(commonprefix([short, long]))  # noqa: RUF071 - these are words
    is_stem = shared == len(short) or (shared > 5 and shared > len(short) - 2)
    is_misspelt = len(short) > 5 and len(long) - len(short) < 3 and similarity(short, long) > 0.8
    return NEARLY if is_stem or is_misspelt else 0.0


@lru_cache(maxsize=100_000)
def _found(word: Word, text: str) -> tuple[float, frozenset[str]]:
    """How well the text has the word, and by which of its own."""
    words = words_of(text)
    likeness = {other.text: alike for other in words if (alike := _alike(word, other))}
    if not likeness and 3 <= len(word.text) <= 5 and not word.is_filler:
        for run in _runs(words):
            if (at := "".join(other.text[0] for other in run).find(word.text)) >= 0 and (not word.terms or not at):
                return NEARLY, frozenset(other.text for other in run[at : at + len(word.text)])
    return max(likeness.values(), default=0.0), frozenset(likeness)


def _keys(word: Word) -> list[str]:
    """Words that are alike share one of these."""
    return [_as_ocr_sees(word.text)[:2], *(f"={term}" for term in sorted(word.terms))]


def _keys_of_text(text: str) -> set[str]:
    words = words_of(text)
    keys = {key for word in words for key in _keys(word)}
    for initials in ("".join(word.text[0] for word in run) for run in _runs(words)):
        keys.update(initials[at : at + 3] for at in range(len(initials) - 2))
    return keys


def _runs(words: Sequence[Word]) -> tuple[Sequence[Word], Sequence[Word]]:
    """Initials are taken with words such as "of", or without."""
    return words, [word for word in words if not word.is_filler]


def _as_ocr_sees(text: str) -> str:
    return text.replace("rn", "m").replace("l", "i")


class Matcher:
    """A word counts for more the fewer of the form's entries have it."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self._count = len(entries)
        self._by_caption: defaultdict[str, list[Entry]] = defaultdict(list)
        self._by_name: defaultdict[str, list[Entry]] = defaultdict(list)
        for entry in entries:
            for caption in entry.captions:
                self._by_caption[caption.text].append(entry)
            for name in set(filter(None, entry.names)):
                self._by_name[name].append(entry)
        self._by_key: defaultdict[str, dict[str, None]] = defaultdict(dict)  # dicts keep the form's order
        for text in self._by_caption:
            for key in _keys_of_text(text):
                self._by_key[key][text] = None
        self._having: dict[Word, list[Entry]] = {}
        self._contexts: dict[Entry, list[Caption]] = {}

    def named(self, name: str) -> list[Entry]:
        return self._by_name.get(name, [])

    def scores(self, wording: str) -> dict[Entry, float]:
        """From 0 to 1, for the entries whose captions share a word with it."""
        words = words_of(wording)
        weights = {word: self._weight(word) for word in words}
        telling = [word for word in words if not word.is_filler] or words
        having = [some for word in telling if (some := self._entries_with(word))]
        entries = dict.fromkeys(chain(*([some for some in having if len(some) <= COMMON] or having)))
        return {entry: max(self._score(weights, entry, caption) for caption in entry.captions) for entry in entries}

    def best_scores(self, wordings: Sequence[str]) -> dict[Entry, float]:
        """Wordings that agree on an entry outrank one that is alone."""
        best: dict[Entry, float] = {}
        for entry, score in (pair for wording in wordings for pair in self.scores(wording).items()):
            low, high = sorted((best.get(entry, 0.0), score))
            best[entry] = high + 0.1 * low * (1 - high)
        return best

    def _entries_with(self, word: Word) -> list[Entry]:
        if word not in self._having:
            texts = dict.fromkeys(text for key in (*_keys(word), word.text[:3]) for text in self._by_key.get(key, ()))
            found = (entry for text in texts if _found(word, text)[0] for entry in self._by_caption[text])
            self._having[word] = list(dict.fromkeys(found))
        return self._having[word]

    def _weight(self, word: Word) -> float:
        return FILLER if word.is_filler else 1 + math.log(1 + self._count / max(len(self._entries_with(word)), 1)) / 2

    def _score(self, weights: dict[Word, float], entry: Entry, caption: Caption) -> float:
        own = {word: _found(word, caption.text) for word in weights}
        covered = _share_covered(caption.text, frozenset().union(*(words for _, words in own.values())))
        if covered is None:
            return 0.0
        total = sum(weights.values())
        direct = sum(weights[word] * likeness for word, (likeness, _) in own.items()) / total
        lacking = [word for word, (likeness, _) in own.items() if not likeness]
        around = sum(weights[word] * self._in_context(word, entry) for word in lacking) / total
        if covered < 0.5 and all(likeness < 1 for likeness, _ in own.values()):
            direct *= NEARLY**2  # one loose synonym in a long caption
        return caption.weight * (direct + FROM_CONTEXT * around) * (0.7 + 0.3 * covered)

    def _in_context(self, word: Word, entry: Entry) -> float:
        if entry not in self._contexts:
            self._contexts[entry] = [*entry.captions, *entry.context()]
        return max(weight * _found(word, text)[0] for text, weight in self._contexts[entry])


def _share_covered(caption: str, matched: frozenset[str]) -> float | None:
    """Of the caption's first clause, which names the entry. None if nothing that tells is matched."""
    clauses = [words for clause in _CLAUSE_END.split(_ITEM_NUMBER.sub("", caption)) if (words := words_of(clause))]
    shares = []
    for number, clause in enumerate(clauses):
        telling = [word for word in clause if not word.is_filler] or clause
        if count := sum(word.text in matched for word in telling):
            share = 0.8 * count / len(telling) + 0.2 * (telling[0].text in matched)
            leads_in = number == len(clauses) - 1 and clause[-1].text in matched and caption[-1].isalpha()
            shares.append(share if number == 0 else max(share / 3, 0.5 * leads_in))
    return max(shares, default=None)
