"""Finds the machine-readable zones of a document, and the fields that an identity document can give."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from leanpage.document.frames import on_page
from leanpage.document.geometry import Box
from leanpage.extraction.concepts import Concept
from leanpage.extraction.embedded.mrz import UNCHECKED, read_zone, zone_line
from leanpage.extraction.embedded.statement import Statement
from leanpage.extraction.fields import Wanted
from leanpage.extraction.meaning import meaning_of
from leanpage.extraction.meaning.wordings import wording_of
from leanpage.extraction.text import PageText

CONCEPTS = frozenset(
    {
        *(Concept.DOCUMENT_NUMBER, Concept.PERSONAL_NUMBER, Concept.FULL_NAME, Concept.SURNAME, Concept.GIVEN_NAMES),
        *(Concept.BIRTH_DATE, Concept.EXPIRY_DATE, Concept.SEX, Concept.NATIONALITY, Concept.ISSUING_COUNTRY),
        *(Concept.ETHNICITY, Concept.HOME_ADDRESS),
    }
)
_ETHNICITY = re.compile("ethnic|民族", re.I)
_CARD_NUMBER = re.compile(r"(?i)身份证?号|^(?:id|identity|citizen|resident)[ _]?(?:card|id)?[ _]?(?:number|no|num)\b")
_HOME = {"address", "person", "home", "residence", "residential", "registered", "holder", "card"}


def meaning_on_card(wanted: Wanted) -> Concept | None:
    """As `meaning_of`, and with what only a card states."""
    field = wanted.field
    texts = (field.name, field.title, field.description)
    if any(map(_ETHNICITY.search, texts)):
        return Concept.ETHNICITY
    if concept := meaning_of(wanted):
        return concept
    if any(map(_CARD_NUMBER.search, texts)):
        return Concept.PERSONAL_NUMBER
    wordings = ({term.name for term in wording_of(text)} for text in texts)
    return Concept.HOME_ADDRESS if any("address" in terms and terms <= _HOME for terms in wordings) else None


def read_zones(texts: list[PageText]) -> Iterator[Statement]:
    for text in (text for text in texts if any("<" in phrase.text for phrase in text.phrases)):
        rows = [(line, row) for row in text.rows if (line := zone_line("".join(phrase.text for phrase in row)))]
        for first in range(len(rows) - 1):
            if zone := read_zone([line for line, _ in rows[first : first + 3]], date.today()):
                statement, lines = zone
                for concept, offset in lines.items():
                    fact, row = statement.facts[concept], rows[first + offset][1]
                    if fact.confidence == UNCHECKED:
                        legible = min(phrase.line.confidence or 1.0 for phrase in row)
                        fact = replace(fact, confidence=round(UNCHECKED * legible, 3))
                    box = on_page(text.page, Box.around(phrase.box for phrase in row))
                    statement.facts[concept] = replace(fact, page=text.page.number, box=box)
                yield statement
