"""A field as the terms that its label is likely to have, whether or not it is one of the concepts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import regex

from leanpage.extraction.fields import Type, Wanted
from leanpage.extraction.meaning.resolving import owner_of
from leanpage.extraction.meaning.terms import Term, is_term
from leanpage.extraction.meaning.wordings import wording_of

# Labels often leave these out: "Policy" may stand for "Policy number".
_LIGHT = frozenset(
    """
    number reference name date amount total quantity person document type period method our your
    """.split()  # noqa: SIM905
)
_SAME = {"id": "number", "code": "number", "price": "amount", "fee": "amount"}
_HEADS = (
    frozenset(("number", "reference")),
    frozenset(("name", "holder")),
    frozenset(("date",)),
    frozenset(("amount", "total")),
)
_OPPOSITES = (
    ("start", "end"), ("previous", "new"), ("net", "gross"), ("with", "without"), ("seller", "buyer"),
    ("tenant", "landlord"), ("employee", "employer"), ("arrival", "departure"), ("credit", "debit"), ("month", "year"),
    ("sender", "recipient"), ("patient", "doctor"), ("insured", "insurer"), ("phone", "fax"),
)  # fmt: skip
_OPPOSITE = {one: other for pair in _OPPOSITES for one, other in (pair, pair[::-1])}
# A label may use the second for the first.
_NEAR = {
    name: frozenset(others.split())
    for name, others in {
        "start": "previous", "previous": "start", "end": "new expiry final", "new": "end", "expiry": "end",
        "reference": "number", "number": "reference", "contract": "policy rent", "policy": "contract insurance",
        "payment": "paid salary", "salary": "payment", "paid": "payment", "recipient": "buyer", "buyer": "recipient",
        "insured": "buyer", "job": "title", "place": "city", "city": "place", "method": "type", "account": "iban",
        "issue": "invoice",
    }.items()
}  # fmt: skip
_ENDINGS = ("ation", "ing", "ed", "es", "s", "e")
_UNITS = frozenset(("kg", "km", "cm", "mm", "mg", "ml", "dl", "mmol", "lb", "lbs", "kwh", "eur", "usd", "gbp", "chf"))
_SHORTER = {
    frozenset(("payment", "terms")): frozenset(["terms"]),
    frozenset(("job", "title")): frozenset(["job"]),
    frozenset(("email", "address")): frozenset(["email"]),
}
_YEAR = regex.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")


@dataclass(frozen=True, slots=True)
class Wording:
    names: frozenset[str]
    is_exact: bool  # a name or a title, of which every weighty term must be printed


@dataclass(frozen=True)
class Query:
    wordings: tuple[Wording, ...]
    owner: frozenset[str]  # of the object that the field is a member of
    implied: frozenset[str]  # by the field's type
    year: str | None  # as in `revenue_2023`, which picks a table's column

    @cached_property
    def names(self) -> frozenset[str]:
        return self.owner.union(*(wording.names for wording in self.wordings))

    @cached_property
    def head(self) -> frozenset[str]:
        """The terms of the shortest wording that says anything: a name may be mere noise."""
        telling = [wording for wording in self.wordings if any(map(is_term, wording.names))] or self.wordings
        return min((wording.names for wording in telling), key=len, default=frozenset())

    @property
    def weighty(self) -> frozenset[str]:
        return self.names - _LIGHT

    def fit(self, label: Sequence[Term], around: Iterable[str] = (), is_sentence: bool = False) -> float:
        """From 0 to 1. `around` is what a heading or a column's head adds, and need not be accounted for."""
        printed = names_of(label)
        context = frozenset(map(_stem, around)) | self.implied
        if not printed:
            return 0.0
        return max((self._fit(wording, printed, context, is_sentence) for wording in self.wordings), default=0.0)

    def _fit(self, wording: Wording, printed: frozenset[str], context: frozenset[str], is_sentence: bool) -> float:
        names, given = wording.names, printed | context
        if any(_OPPOSITE.get(name) in given - names and name not in given for name in names | self.owner):
            return 0.0
        found = {name: _likeness(name, printed) for name in names}
        weighty = names - _LIGHT
        is_headed = bool(weighty or self.owner) and (weighty | self.owner) <= context
        if not (any(found[name] for name in weighty) or (names & printed and (is_headed or not weighty))):
            return 0.0
        found = {name: max(found[name], name in self.implied, 0.9 * _likeness(name, context)) for name in names}
        recall = sum(_weight(name) * found[name] for name in names) / sum(map(_weight, names))
        if not all(found[name] for name in weighty):
            recall *= 0.55 if wording.is_exact else 0.9
        if self.owner and not any(_likeness(name, given) for name in self.owner):
            recall *= 0.8 if weighty else 0.55
        if is_sentence:
            return recall
        heads = [head for head in _HEADS if head & (names | self.implied)]
        if heads and not any(head & printed for head in heads) and any(head & printed for head in _HEADS):
            return 0.0  # the order's date is not the order's number
        allowed = self.names | self.implied
        extra = sum(_weight(name) for name in printed if not _is_among(name, allowed))
        return recall * (0.68 if weighty else 0.4) ** extra


def query_of(wanted: Wanted) -> Query:
    field = wanted.field
    kind = field.item.type if field.item else field.type
    wordings = []
    for text, is_exact in ((field.name, True), (field.title, True), (field.description, False)):
        if names := names_of(wording_of(text)):
            wordings.append(Wording(names, is_exact or len(names - _LIGHT) < 2))
    # "Date" alone would match any date, when the description says which.
    fuller = [one for one in wordings if one.names - _LIGHT or not any(one.names < other.names for other in wordings)]
    owner = names_of(term for parent in wanted.parents[1:] for term in owner_of(parent))
    implied = {Type.DATE: ["date"], Type.NUMBER: ["amount"], Type.INTEGER: ["quantity", "number"]}.get(kind, [])
    fuller += [Wording(_SHORTER[one.names], True) for one in fuller if one.names in _SHORTER]
    year = _YEAR.search(f"{field.name} {field.title}")
    return Query(tuple(dict.fromkeys(fuller)), owner, frozenset(implied), year[0] if year else None)


def names_of(terms: Iterable[Term]) -> frozenset[str]:
    """Without units, which the page prints after the value."""
    return frozenset(_SAME.get(term.name, term.name) if term.is_known else _stem(term.name) for term in terms) - _UNITS


@lru_cache(maxsize=20_000)
def _stem(word: str) -> str:
    """Of a word that the glossary lacks."""
    if is_term(word):
        return _SAME.get(word, word)
    return next((word.removesuffix(end) for end in _ENDINGS if word.endswith(end) and len(word) - len(end) > 3), word)


def _weight(name: str) -> float:
    return 0.2 if name in _LIGHT else 0.5 if len(name) < 3 else 1.0


def _is_among(name: str, names: frozenset[str]) -> bool:
    return name in names or any(name in _NEAR.get(other, ()) or _are_cognate(name, other) for other in names)


def _likeness(name: str, printed: frozenset[str]) -> float:
    if name in printed:
        return 1.0
    is_near = any(other in _NEAR.get(name, ()) or _are_cognate(name, other) for other in printed)
    return 0.85 if is_near else 0.0


def kin_of(name: str, words: Iterable[str]) -> list[str]:
    """Those of a document's words that may stand for the term."""
    return [word for word in words if _likeness(name, frozenset([_stem(word)]))]


def _are_cognate(one: str, other: str) -> bool:
    """As "creatinine" and "Kreatinin" are."""
    if min(len(one), len(other)) < 5 or abs(len(one) - len(other)) > 3 or _OPPOSITE.get(one) == other:
        return False
    one, other = _sound(one), _sound(other)
    shared = max(len(one) - 2, len(other) - 2, 5)
    return one[:shared] == other[:shared]


@lru_cache(maxsize=20_000)
def _sound(word: str) -> str:
    for spelling, sound in (("ph", "f"), ("th", "t"), ("ch", "c"), ("k", "c"), ("z", "c"), ("y", "i"), ("ae", "e")):
        word = word.replace(spelling, sound)
    return "".join(letter for at, letter in enumerate(word) if letter != word[at - 1 : at])
