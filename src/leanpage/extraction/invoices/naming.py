"""How well a printed label names a concept."""

from collections.abc import Sequence
from functools import lru_cache

from leanpage.extraction.concepts import Concept
from leanpage.extraction.index.document import known
from leanpage.extraction.index.nearest import strangers_in
from leanpage.extraction.index.values import Value
from leanpage.extraction.meaning.senses import Sense, sense_of
from leanpage.extraction.meaning.terms import Term

_PLAIN, _VAGUE = 0.95, 0.85
_STRANGER, _STRANGER_IF_VAGUE = 0.85, 0.5  # for each word that the glossary lacks
_IN_SENTENCE = 0.62
_KINDS_OF_INVOICE = frozenset(("rent", "item", "final", "fee", "cash", "deposit", "month", "year", "credit"))


@lru_cache(maxsize=4_000)
def cached_sense(names: frozenset[str]) -> Sense | None:
    return sense_of(names)


def fit(terms: Sequence[Term], concept: Concept, implied: str | None = None) -> float:
    """`implied` is what the value's own look says: that it is a date, for one."""
    names = known(terms)
    if "invoice" in names:
        names -= _KINDS_OF_INVOICE
    sense = cached_sense(names | {implied} if implied else names) if names else None
    if sense:
        strangers = strangers_in(terms)
        if sense.concept is not concept:
            return 0.0
        if sense.is_vague:
            return _VAGUE * _STRANGER_IF_VAGUE**strangers
        if implied and implied not in names:
            return 0.9 * _PLAIN * _STRANGER ** (2 * strangers)
        return _PLAIN * _STRANGER ** min(strangers, 3)
    for length in (3, 2) if len(terms) > 4 else ():  # the end of a sentence: "… quoting your customer number"
        last = terms[-length:]
        sense = cached_sense(known(last))
        if sense and not sense.is_vague and all(term.is_known for term in last):
            return _IN_SENTENCE if sense.concept is concept else 0.0
    return 0.0


def labelled(candidate: Value, concept: Concept, implied: str | None = None) -> float:
    return max((label.weight * fit(label.terms, concept, implied) for label in candidate.labels), default=0.0)
