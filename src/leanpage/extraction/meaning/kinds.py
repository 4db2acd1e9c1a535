"""The kind of value that a field of text asks for, by its words."""

from enum import StrEnum, auto

import regex

from leanpage.extraction.meaning.likeness import bag_of


class Kind(StrEnum):
    PERSON = auto()
    ORGANISATION = auto()
    NAME = auto()  # of either
    PLACE = auto()
    ADDRESS = auto()
    CODE = auto()
    DATE = auto()
    TIME = auto()
    DURATION = auto()
    AMOUNT = auto()
    PHONE = auto()
    EMAIL = auto()
    URL = auto()
    JOB = auto()
    TITLE = auto()
    SENTENCES = auto()


# Their values are names or titles, which have no fixed form. None is a field whose kind is not known.
FREE_FORM = (None, Kind.PERSON, Kind.ORGANISATION, Kind.NAME, Kind.PLACE, Kind.JOB, Kind.TITLE)
_WORDS = {
    Kind.PERSON: "person surname forename employee patient doctor author student manager guest passenger applicant "
    "cashier candidate signer signatory",
    Kind.ORGANISATION: "company bank employer insurer hospital laboratory shop university school institution hotel "
    "airline charity carrier manufacturer agency",
    Kind.NAME: "name who seller buyer tenant landlord owner sender recipient insured holder party parties",
    Kind.PLACE: "city country region place nationality destination",
    Kind.ADDRESS: "address street",
    Kind.CODE: "number reference iban bic postcode plate version",
    Kind.DATE: "date birth",
    Kind.TIME: "time",
    Kind.DURATION: "duration length term",
    Kind.AMOUNT: "amount total balance rate quantity salary weight",
    Kind.PHONE: "phone fax",
    Kind.EMAIL: "email",
    Kind.URL: "website",
    Kind.JOB: "job",
    Kind.TITLE: "title",
    Kind.SENTENCES: "description abstract note reason clause",
}
_BY_WORD = {word: kind for kind, words in _WORDS.items() for word in words.split()}
_BY_FORMAT = {"email": Kind.EMAIL, "idn-email": Kind.EMAIL, "uri": Kind.URL, "url": Kind.URL, "time": Kind.TIME}
_NOUN_PHRASE_END = regex.compile(r"(?i) (?:of|for|that|which|whose|who|on|in|at|to|by|from|where|when|the)\b")
# These say what the word before them is: an "email address" is an email, and a "bank name" names a bank.
_YIELDING = {
    Kind.NAME: (Kind.PERSON, Kind.ORGANISATION, Kind.PLACE, Kind.JOB),
    Kind.ADDRESS: (Kind.EMAIL, Kind.URL),
    Kind.CODE: (Kind.PHONE,),
    Kind.TITLE: (Kind.JOB,),
}


def kind_of(wordings: tuple[str, ...], format_: str | None) -> Kind | None:
    """By the head of each wording's first noun phrase. None if no wording says."""
    kinds = [kind for wording in wordings if (kind := _kind_named(wording))]
    told = next((kind for kind in kinds if kind in _YIELDING.get(kinds[0], ())), None)
    return _BY_FORMAT.get(format_ or "") or told or next(iter(kinds), None)


def _kind_named(wording: str) -> Kind | None:
    if regex.match(r"(?i)who\b", wording) or regex.search(r"(?i) by$", wording):
        return Kind.NAME
    if regex.match(r"(?i)how long\b", wording):
        return Kind.DURATION
    end = _NOUN_PHRASE_END.search(wording)
    head, every = (
        [_BY_WORD.get(word.printed) or _BY_WORD.get(word.term) for word in bag_of(text).words]
        for text in (wording[: end.start()] if end else wording, wording)
    )
    if not head or not (kind := head[-1]) or wording.lower().startswith("when"):
        return None
    is_plain_name = kind is not Kind.NAME or "name" in bag_of(wording).terms
    return next((one for one in every if is_plain_name and one in _YIELDING.get(kind, ())), kind)
