"""How much of one text another says, word by word. Forms abbreviate, OCR misspells, and languages differ."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import regex
from rapidfuzz import fuzz

from leanpage.extraction.meaning.terms import Term, folded, terms_in

_TRANSLATED, _NEARLY = 0.9, 0.75
# Labels often leave these out: "Policy" may stand for "Policy number".
_LIGHT = frozenset(
    "number reference name date amount total quantity person document type method our your".split()  # noqa: SIM905
)
_SAME = {"id": "number", "code": "number", "price": "amount", "fee": "amount"}
_OPPOSITES = (
    ("start", "end"), ("previous", "new"), ("net", "gross"), ("with", "without"), ("seller", "buyer"),
    ("tenant", "landlord"), ("employee", "employer"), ("arrival", "departure"), ("credit", "debit"), ("month", "year"),
    ("sender", "recipient"), ("patient", "doctor"), ("insured", "insurer"), ("phone", "fax"), ("minimum", "limit"),
)  # fmt: skip
_OPPOSITE = {one: other for pair in _OPPOSITES for one, other in (pair, pair[::-1])}
_NEAR = {
    frozenset(pair.split("-"))
    for pair in """
    start-previous end-new end-expiry end-final reference-number contract-policy contract-rent policy-insurance
    payment-paid payment-salary recipient-buyer insured-buyer job-title place-city method-type account-iban
    issue-invoice name-holder amount-total income-salary
    """.split()  # noqa: SIM905
}
_COUNTS = {word: str(count) for count, word in enumerate("two three four five six seven eight nine ten".split(), 2)}  # noqa: SIM905
_ENDINGS = ("ations", "ation", "ings", "ing", "ies", "ed", "es", "ly", "s", "e", "y")
_UNITS = frozenset(("kg", "km", "cm", "mm", "mg", "ml", "dl", "mmol", "lb", "lbs", "kwh", "eur", "usd", "gbp", "chf"))
_SOUNDS = (("ph", "f"), ("th", "t"), ("ch", "c"), ("k", "c"), ("z", "c"), ("y", "i"), ("ae", "e"))
_LONGEST = 600  # characters


class Word(NamedTuple):
    printed: str  # folded
    stem: str
    term: str  # the glossary's, or else the stem
    weight: float


@dataclass(frozen=True, slots=True, eq=False)
class Bag:
    """A text's words, without those that add nothing."""

    words: tuple[Word, ...]
    terms: frozenset[str]
    stems: frozenset[str]
    letters: str
    initials: tuple[str, ...]  # of all its words, and of those that tell

    @property
    def weighty(self) -> list[Word]:
        return [word for word in self.words if word.weight == 1]


@lru_cache(maxsize=50_000)
def bag_of(text: str) -> Bag:
    text, words = text[:_LONGEST], []
    # "EIN" is a name, and no article, if it stands alone.
    for term in terms_in(text) or [Term(folded(text), 0, len(text), False)] * text.isalpha():
        printed = folded(text[term.start : term.end])
        stem = _COUNTS.get(printed) or _stem(printed)
        name = _SAME.get(term.name, term.name) if term.is_known else _COUNTS.get(printed) or _stem(term.name)
        weight = 0.25 if name in _LIGHT or name in _UNITS else 0.5 if len(name) < 2 and name.isascii() else 1.0
        words.append(Word(printed, stem, name, weight))
    initials = ("".join(regex.findall(r"\b\w", folded(text))), "".join(word.printed[:1] for word in words))
    terms, stems = frozenset(word.term for word in words), frozenset(word.stem for word in words)
    return Bag(tuple(words), terms, stems, letters_of(text), initials)


def letters_of(text: str) -> str:
    """What is left to compare when case, accents, spaces and punctuation do not count."""
    return "".join(filter(str.isalnum, text.lower() if text.isascii() else folded(text)))


def share(one: Bag, *others: Bag) -> float:
    """How much of `one` the others say, from 0 to 1."""
    if not one.words:
        return float(bool(one.letters) and any(one.letters == other.letters for other in others))
    said = sum(word.weight * max(found(word, one, other) for other in others) for word in one.words)
    return said / sum(word.weight for word in one.words)


def unsaid(one: Bag, *others: Bag) -> list[Word]:
    return [word for word in one.words if not any(found(word, one, other) for other in others)]


def spelling_likeness(one: Bag, other: Bag) -> float:
    return fuzz.ratio(one.letters, other.letters) / 100


def are_opposed(one: Bag, other: Bag) -> bool:
    return any(_OPPOSITE.get(term) in other.terms - one.terms for term in one.terms - other.terms)


def keys_of(bag: Bag) -> set[str]:
    """Texts that are at all alike share one of these."""
    keys = {key for word in bag.words for key in (f"={word.term}", _sound(word.stem)[:3])}
    keys |= {f"={term}" for pair in _NEAR if pair & bag.terms for term in pair}
    return keys | {bag.letters[:3], *(initials[:3] for initials in bag.initials if len(initials) > 2)}


@lru_cache(maxsize=200_000)
def found(word: Word, own: Bag, other: Bag) -> float:
    """How well the other text has this word of its own."""
    if word.stem in other.stems:
        return 1.0
    if word.term in other.terms or (len(word.stem) > 4 and word.stem in other.letters and len(other.words) < 6):
        return _TRANSLATED
    if len(other.words) > 12:  # a sentence has a word like any other
        return _NEARLY * (len(word.stem) > 4 and any(_are_near(word, its) for its in other.words))
    is_initials = 2 < len(word.printed) < 6 and any(word.printed in initials for initials in other.initials)
    is_spelt_out = any(2 < len(its.printed) < 6 and its.printed in own.initials for its in other.words)
    if is_spelt_out or (is_initials and word.printed in other.initials):
        return _TRANSLATED
    return _NEARLY * (is_initials or any(_are_near(word, its) for its in other.words))


def _are_near(one: Word, other: Word) -> bool:
    if frozenset((one.term, other.term)) in _NEAR:
        return True
    short, long = sorted((_sound(one.stem), _sound(other.stem)), key=len)
    if len(short) < 3 or not short.isalpha() or _OPPOSITE.get(one.term) == other.term:
        return False
    return long.startswith(short) or (len(short) > 4 and fuzz.ratio(short, long) >= 80)


@lru_cache(maxsize=20_000)
def _stem(word: str) -> str:
    return next((word.removesuffix(end) for end in _ENDINGS if word.endswith(end) and len(word) - len(end) > 3), word)


@lru_cache(maxsize=20_000)
def _sound(word: str) -> str:
    """So that "creatinine" and "Kreatinin" compare."""
    for spelling, sound in _SOUNDS:
        word = word.replace(spelling, sound)
    return word
