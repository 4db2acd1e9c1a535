"""Runs of capitalised words, and the short names that a text gives to what it has just stated."""

from collections.abc import Iterator
from typing import NamedTuple

import regex

from leanpage.extraction.index.cells import Span
from leanpage.extraction.index.names import LEGAL_FORM, is_country
from leanpage.extraction.meaning.terms import terms_in

_WORD = r"(?:\d|\p{Ll}(?=\p{Lu}))?\p{Lu}(?:[\p{L}\d&]|['’](?!s\b)|[-./](?=[\p{L}\d]))*(?:(?<=\b\p{L}{1,4})\.)?"
_LINK = r" (?:and|&|of(?: the)?|de|del|van|von|der|la|du|for)(?= \p{Lu})"
_FORM = r",(?= (?:Inc|INC|LLC|L\.L\.C|Ltd|LTD|L\.?L?\.?P|N\.A|S\.A|Jr|Sr|PLC|Co)\b)"
_RUN = regex.compile(rf"(?<![\w-]){_WORD}(?:(?:{_LINK}|{_FORM})? {_WORD}){{0,40}}(?: plc\b)?")
_PARTING = regex.compile(r"(?: (?i:and|of|the|for|by|in|with|without|to|as|that|shall|will))+ ")
_MOST_PARTS = 3
_ADDRESSED = regex.compile(r"(?:Mrs?|Ms|Dear)\.? ")
_SENTENCE_STOP = regex.compile(r"(?<=\p{Ll}{3})(?<!\b(?:Corp|Bros|Prof|Ltda))\.$")
_QUOTED = r"[\"“„«‘] ?([^\"“”»’()]{2,40}?)[,.]? ?[\"”“»’]"
_AFTER = regex.compile(
    rf"[(（][^()（）\"“„«]{{0,60}}{_QUOTED}[^()]{{0,60}}[)）]"
    r"|\((?:the |der |die |le |la |el )?(\p{Lu}[\p{L} ]{2,24})\)"
    rf"|(?:hereinafter|nachfolgend|im Folgenden|ci-après|en adelante)[\p{{Ll}} ,]{{0,25}}{_QUOTED}"
    r"|, as (?:the )?(\p{L}+(?: (?!and\b)\p{L}+){0,2})(?=[,.;]| and\b|$)"
)
_BEFORE = regex.compile(rf"{_QUOTED}:? (?:shall )?(?:means?|is|refers to)\b")


class Definition(NamedTuple):
    """As in: Acme Ltd (the "Supplier"). Or, with the name first: "Term" means two years."""

    span: Span
    name: str
    leads: bool


def names_in(span: Span) -> Iterator[tuple[Span, bool]]:
    """Each run, and then each stretch of it between two small words, which is no whole run."""
    for match in _RUN.finditer(span.text):
        run = _without_lead(span.part(*match.span()))
        cuts = list(_PARTING.finditer(run.text))
        starts, ends = (0, *(cut.end() for cut in cuts)), (*(cut.start() for cut in cuts), len(run.text))
        for at, start in enumerate(starts):
            if any(is_country(run.text[earlier : ends[at]]) for earlier in starts[max(at - 1, 0) : at]):
                continue  # the last word of "United States of America"
            for end in (end for end in ends[at : at + _MOST_PARTS] if end - start > 1):
                yield _without_stop(run.part(start, end)), end - start == len(run.text)


def definitions_in(span: Span) -> list[Definition]:
    return [
        Definition(span.part(*match.span()), match[match.lastindex or 0], pattern is _BEFORE)
        for pattern in (_AFTER, _BEFORE)
        for match in pattern.finditer(span.text)
    ]


def _without_lead(run: Span) -> Span:
    """A sentence's first word has its capital for that reason alone."""
    first = run.text.partition(" ")[0]
    opens = run.preceding.text.rstrip()[-1:] in ("", ".", ":")
    if _ADDRESSED.match(run.text) or (opens and len(first) > 1 and "." not in first and not terms_in(f"{first} 0")[1:]):
        return run.part(min(len(first) + 1, len(run.text)), len(run.text))
    return run


def _without_stop(name: Span) -> Span:
    is_stop = _SENTENCE_STOP.search(name.text) and not LEGAL_FORM.search(name.text)
    return name.part(0, len(name.text) - 1) if is_stop else name
