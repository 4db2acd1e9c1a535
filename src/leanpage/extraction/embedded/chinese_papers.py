"""Two papers whose layout the state prescribes, and whose print checks itself: the ID card and the VAT invoice."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

from leanpage.document.frames import on_page
from leanpage.document.geometry import Box
from leanpage.extraction.check_digits import is_resident_id
from leanpage.extraction.concepts import Concept
from leanpage.extraction.embedded.statement import CERTAIN, Fact, Statement, date_fact
from leanpage.extraction.text import PageText, Phrase

MAX_CARD_ROWS = 30  # a longer page only mentions the number, as a contract does
UNCHECKED, FAILED = 0.95, 0.4
_ON_CARD = {
    Concept.FULL_NAME: re.compile(r"姓名:?([^\d\n]+)"),
    Concept.SEX: re.compile(r"别:?([男女])"),
    Concept.ETHNICITY: re.compile(r"民族:?([^\d\n]{1,5})$", re.M),
    Concept.HOME_ADDRESS: re.compile(r"住址:?((?:[^\n]+\n){1,4}?)(?=(?:[0-9X]{18}\n)?公民身)"),
}
_CARD_LABEL = re.compile("公民身[份分]号码")
_CARD_NUMBER = re.compile(r"(?<![0-9])([0-9]{17}[0-9Xx])(?![0-9])")
_VALIDITY = re.compile(r"有效期限:?([0-9]{4}\.[0-9]{2}\.[0-9]{2})[-—–一]+([0-9]{4}\.[0-9]{2}\.[0-9]{2})?")
_DIGITAL_NUMBER = re.compile(r"发票号码:?[0-9]{20}(?![0-9])")
_YUAN = r"[¥Y](-?[0-9]{1,12}\.[0-9]{2})"
_SUMS = re.compile(rf"{_YUAN}\n?{_YUAN}\n(?:[^\n]*\n){{0,2}}?[^\n¥]*{_YUAN}")
_TOTALS = (Concept.NET_TOTAL, Concept.TAX_TOTAL, Concept.GRAND_TOTAL)
_OF_PARTIES = {
    (Concept.BUYER_NAME, Concept.SELLER_NAME): re.compile(r"称:(?=([^\n:]{2,})?)"),
    (Concept.BUYER_TAX_ID, Concept.SELLER_TAX_ID): re.compile(r"识别号:(?=([0-9A-Z]{15,})?)"),
}
CONCEPTS = frozenset({*_TOTALS, *(concept for pair in _OF_PARTIES for concept in pair), Concept.INVOICE_CODE})


class _Print(NamedTuple):
    """A page's rows without their spaces, since labels are spaced out, and where each sign stands."""

    text: str
    places: list[tuple[Phrase, int]]

    def fact(self, match: re.Match[str], group: int = 1, confidence: float = CERTAIN) -> Fact:
        return self._fact(*match.span(group), confidence)

    def first_phrase(self, match: re.Match[str]) -> Fact:
        """Of a match that runs on into the next column."""
        start, end = match.span(1)
        end = next((at for at in range(start, end) if self.places[at][0] is not self.places[start][0]), end)
        return self._fact(start, end, UNCHECKED)

    def _fact(self, start: int, end: int, confidence: float) -> Fact:
        places = self.places[start:end]
        page, text = places[0][0].page, self.text[start:end].replace("\n", "")
        box = on_page(page, Box.around(phrase.part(at, at + 1) for phrase, at in places))
        if confidence < CERTAIN:
            confidence *= min(phrase.line.confidence or 1.0 for phrase, _ in places)
        return Fact(text, text, round(confidence, 3), page.number, box)


def read_chinese_papers(texts: list[PageText]) -> Iterator[Statement]:
    for text in texts:
        if any(re.search("[票份分限]", phrase.text) for phrase in text.phrases):
            page, reader = _print_of(text), text.phrases[0].line.reader.value
            if "价税合计" in page.text:
                yield _invoice(page, Statement(reader, "the invoice"))
            elif len(text.rows) <= MAX_CARD_ROWS:
                yield _card(page, Statement(reader, "the ID card"))


def _print_of(text: PageText) -> _Print:
    signs, places = [], []
    for row in text.rows:
        for phrase in row:
            for at, sign in enumerate(phrase.text):
                if not sign.isspace():
                    signs.append(unicodedata.normalize("NFKC", sign)[0])
                    places.append((phrase, at))
        signs.append("\n")
        places.append((row[-1], len(row[-1].text) - 1))
    return _Print("".join(signs), places)


def _invoice(page: _Print, statement: Statement) -> Statement:
    """One row has the net sum and the tax, with no label of their own, and the next has what they add up to."""
    if _DIGITAL_NUMBER.search(page.text):
        statement.absent = frozenset({Concept.INVOICE_CODE})
    for match in _SUMS.finditer(page.text):
        net, tax, gross = amounts = [Decimal(amount) for amount in match.groups()]
        if net + tax == gross:
            for group, concept in enumerate(_TOTALS, 1):
                statement.facts[concept] = replace(page.fact(match, group), value=amounts[group - 1])
    return replace(statement, facts=statement.facts | dict(_parties(page)))


def _parties(page: _Print) -> Iterator[tuple[Concept, Fact]]:
    """The buyer stands left of the seller, or above. Their headings run downwards, and OCR often loses them."""
    for concepts, pattern in _OF_PARTIES.items():
        if len(matches := list(pattern.finditer(page.text))) == 2:
            first, second = (page.places[match.start()][0] for match in matches)
            if second.box.top - first.box.top < 2 * first.size and second.box.left < first.box.left:
                matches.reverse()
            for concept, match in zip(concepts, matches, strict=True):
                if match[1] and len((fact := page.first_phrase(match)).text) > 1:
                    yield concept, fact


def _card(page: _Print, statement: Statement) -> Statement:
    facts = statement.facts
    if validity := _VALIDITY.search(page.text):  # on the back; a card for life has no last day
        for group, concept in enumerate((Concept.ISSUE_DATE, Concept.EXPIRY_DATE), 1):
            if day := date_fact((validity[group] or "").replace(".", "")):
                facts[concept] = replace(page.fact(validity, group, UNCHECKED), value=day.value)
    if not (_CARD_LABEL.search(page.text) and (match := _CARD_NUMBER.search(page.text))):
        return statement
    for concept, pattern in _ON_CARD.items():
        if printed := pattern.search(page.text):
            facts[concept] = page.fact(printed, 1, UNCHECKED)
    number = replace(page.fact(match), value=match[1].upper())
    if is_resident_id(number.text):  # it holds the date of birth, and its 17th digit is odd for a man
        facts.setdefault(Concept.SEX, replace(number, value="女男"[int(number.text[16]) % 2]))
        if birth := date_fact(number.text[6:14]):
            facts[Concept.BIRTH_DATE] = replace(number, value=birth.value)
    else:
        number, message = replace(number, confidence=FAILED), f"{number.text} fails its check digit"
        statement.faults += [
            (one, "check_digit", message) for one in (Concept.DOCUMENT_NUMBER, Concept.PERSONAL_NUMBER)
        ]
    facts[Concept.DOCUMENT_NUMBER] = facts[Concept.PERSONAL_NUMBER] = number
    return statement
