"""What an identity document's printed codes state: its machine-readable zone, or a Chinese ID card's number."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from leanpage.document.geometry import Box
from leanpage.extraction.check_digits import compact, is_resident_id
from leanpage.extraction.concepts import Concept
from leanpage.extraction.embedded.mrz import read_zone, zone_line
from leanpage.extraction.embedded.statement import Statement, date_fact, known, text_fact
from leanpage.extraction.text import PageText, Phrase, on_page

CONCEPTS = frozenset(
    {
        *(Concept.DOCUMENT_NUMBER, Concept.PERSONAL_NUMBER, Concept.FULL_NAME, Concept.SURNAME, Concept.GIVEN_NAMES),
        *(Concept.BIRTH_DATE, Concept.EXPIRY_DATE, Concept.SEX, Concept.NATIONALITY, Concept.ISSUING_COUNTRY),
    }
)
MAX_CARD_ROWS = 30  # a longer page only mentions the number, as a contract does
_CARD_LABEL = re.compile("公民身[份分]号码")
_CARD_NUMBER = re.compile(r"(?<![0-9])[0-9]{17}[0-9X](?![0-9])")


def read_identities(texts: list[PageText]) -> list[Statement]:
    return [statement for text in texts for statement in (*_zones(text), *_chinese_cards(text))]


def _zones(text: PageText) -> Iterator[Statement]:
    if not any("<" in phrase.text for phrase in text.phrases):
        return
    rows = [(line, row) for row in text.rows if (line := zone_line("".join(phrase.text for phrase in row)))]
    for first in range(len(rows) - 1):
        if zone := read_zone([line for line, _ in rows[first : first + 3]], date.today()):
            statement, lines = zone
            for concept, line in lines.items():
                fact = statement.facts[concept]
                statement.facts[concept] = replace(fact, page=text.page.number, box=_box(rows[first + line][1]))
            yield statement


def _chinese_cards(text: PageText) -> Iterator[Statement]:
    """The number holds the date of birth, and its 17th digit is odd for a man."""
    rows = [(compact("".join(phrase.text for phrase in row)), row) for row in text.rows[: MAX_CARD_ROWS + 1]]
    if len(rows) > MAX_CARD_ROWS or not any(_CARD_LABEL.search(line) for line, _ in rows):
        return
    for number, row in ((number, row) for line, row in rows for number in _CARD_NUMBER.findall(line)):
        statement = Statement(row[-1].line.reader.value, "the ID card")
        if is_resident_id(number):
            facts = {
                Concept.DOCUMENT_NUMBER: text_fact(number),
                Concept.PERSONAL_NUMBER: text_fact(number),
                Concept.BIRTH_DATE: date_fact(number[6:14]),
                Concept.SEX: text_fact("FM"[int(number[16]) % 2]),
                Concept.ISSUING_COUNTRY: text_fact("CHN"),
                Concept.NATIONALITY: text_fact("CHN"),
            }
            box = _box([phrase for phrase in row if re.search(r"\d", phrase.text)])
            for concept, fact in known(facts).items():
                statement.facts[concept] = replace(fact, text=number, page=text.page.number, box=box)
            yield statement


def _box(row: list[Phrase]) -> Box:
    return on_page(row[0].page, Box.around(phrase.box for phrase in row))
