"""What kind of value a text looks like, and whether that is the kind that a field asks for."""

from functools import cache, lru_cache

import numpy as np
import regex

from leanpage.extraction.encoders.running import Encoders, Floats
from leanpage.extraction.index import front, shapes
from leanpage.extraction.index.names import LEGAL_FORM, TRADE, has_postcode, has_street, is_country
from leanpage.extraction.meaning.kinds import Kind
from leanpage.extraction.meaning.likeness import bag_of
from leanpage.extraction.meaning.query import Query
from leanpage.extraction.normal import Conventions, dates_in

_DURATION = regex.compile(r"(?i)[\w() -]{1,24}[ -](?:(?:day|week|month|year)s?|anniversary)")
_AMOUNT = regex.compile(r"[-(]?(?:\p{Sc}|\p{Lu}{3})? ?\d[\d., ']*(?: ?(?:%|\p{Sc}|\p{L}{1,3}))?\)?")
_AKIN = (
    {Kind.NAME, Kind.PERSON}, {Kind.NAME, Kind.ORGANISATION}, {Kind.CODE, Kind.AMOUNT}, {Kind.CODE, Kind.PHONE}
)  # fmt: skip
# For each kind: how a field might ask for it, and, if it is mere words, some made-up values.
_PROTOTYPES = {
    Kind.PERSON: (
        "name of a person; who",
        "Mary Johnson; David K. Miller; Ana Garcia; Wei Chen; J. Smith; Priya Patel",
    ),
    Kind.ORGANISATION: ("name of a company or organisation", "Acme Holdings Inc.; First Union Bank; State University"),
    Kind.PLACE: ("city; state or country; place", "Chicago; Texas; France; New Jersey; Manchester; Ontario; Berlin"),
    Kind.JOB: ("job title or position", "Sales Manager; Senior Engineer; Chief Financial Officer; Nurse; Analyst"),
    Kind.TITLE: ("title or type of the document", "Annual Report; Service Agreement; Application Form; Statement"),
    Kind.SENTENCES: ("description; reason or purpose; comments", "Summary; Details; General Terms; Information; Other"),
    Kind.ADDRESS: ("postal address", ""),
    Kind.CODE: ("reference number or code", ""),
    Kind.DATE: ("date", ""),
    Kind.TIME: ("time of day", ""),
    Kind.DURATION: ("length of time; period", ""),
    Kind.AMOUNT: ("amount of money; quantity; percentage", ""),
    Kind.PHONE: ("telephone number", ""),
    Kind.EMAIL: ("email address", ""),
    Kind.URL: ("website", ""),
}
_WORDY = [kind for kind, (_, values) in _PROTOTYPES.items() if values]
_SHARPNESS = 14.0  # of the softmax over cosines


@lru_cache(maxsize=20_000)
def look_of(text: str) -> Kind | None:
    if text.count(" ") > 14:
        return Kind.SENTENCES
    for kind, shape in (
        (Kind.EMAIL, shapes.EMAIL),
        (Kind.URL, shapes.URL),
        (Kind.TIME, shapes.TIME),
        (Kind.DURATION, _DURATION),
    ):
        if shape.fullmatch(text):
            return kind
    digits = sum(map(str.isdecimal, text))
    if digits and any(2 * (date.end - date.start) > len(text) for date in dates_in(text, Conventions())):
        return Kind.DATE
    if digits > 8 and shapes.PHONE.fullmatch(text) and not text.isdecimal():
        return Kind.PHONE
    if digits and _AMOUNT.fullmatch(text):
        return Kind.AMOUNT
    if digits and " " in text and (has_street(text) or has_postcode(text)):
        return Kind.ADDRESS
    if 4 * digits > len(text):
        return Kind.CODE
    if LEGAL_FORM.search(text) or TRADE.search(text) or front.INSTITUTION.search(text):
        return Kind.ORGANISATION
    if is_country(text):
        return Kind.PLACE
    is_plain = all(word.term == word.stem for word in bag_of(text).words)
    return Kind.PERSON if is_plain and front.PERSON.fullmatch(text) else None


def agreement(asked: Kind | None, look: Kind | None) -> float:
    """2 if they agree, 0 if not, and 1 if either is unknown."""
    if not asked or not look or (look is Kind.PERSON and asked in (Kind.PLACE, Kind.JOB, Kind.TITLE)):
        return 1.0
    return 2.0 * (asked is look or {asked, look} in _AKIN)


class Kinds:
    """The same by meaning, for the many fields and values that no word or pattern gives away."""

    def __init__(self, encoders: Encoders) -> None:
        self._encoders, self._asked = encoders, cache(self._asked_by)

    def agreement(self, query: Query, text: str) -> float:
        """From 0 to 1."""
        asked = self._asked(query)
        if (look := look_of(text)) and look not in _WORDY:
            return sum(asked[kind] for kind in asked if agreement(kind, look) > 1)
        chances = _softmax(self._cosines(text, 1) + np.array([0.1 * (kind is look) for kind in _WORDY], np.float32))
        return float(sum(chance * asked[kind] for kind, chance in zip(_WORDY, chances, strict=True)))

    def _asked_by(self, query: Query) -> dict[Kind, float]:
        if query.kind:
            return {
                kind: float(kind is query.kind or (query.kind is Kind.NAME and kind in _WORDY[:2]))
                for kind in _PROTOTYPES
            }
        return dict(zip(_PROTOTYPES, _softmax(self._cosines(query.fullest, 0)), strict=True))

    def _cosines(self, text: str, part: int) -> Floats:
        [vector] = self._encoders.embed([text])
        return np.asarray(_means(part) @ vector)


@cache
def _means(part: int) -> Floats:
    texts, encoders = [both[part].split("; ") for both in _PROTOTYPES.values() if both[part]], Encoders()
    means = np.stack([encoders.embed(some).mean(axis=0) for some in texts])
    return np.asarray(means / np.linalg.norm(means, axis=1, keepdims=True))


def _softmax(cosines: Floats) -> list[float]:
    weights = np.exp(_SHARPNESS * cosines)
    return list(weights / weights.sum())
