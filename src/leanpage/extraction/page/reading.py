"""Sends each field to the rules for its concept, or to those for any field, and turns the winner into a finding."""

from collections.abc import Iterable
from dataclasses import replace
from decimal import Decimal
from functools import cached_property
from math import prod
from typing import Any

import regex

from leanpage.extraction.concepts import Concept
from leanpage.extraction.fields import Field, Path, Type, Wanted
from leanpage.extraction.findings import Finding, Findings, Problem
from leanpage.extraction.meaning import meaning_of
from leanpage.extraction.meaning.resolving import AMOUNTS, DATES
from leanpage.extraction.normal import Conventions, value_of
from leanpage.extraction.normal.values import json_number
from leanpage.extraction.page import particulars, parties
from leanpage.extraction.page.accents import stray_accents, without_strays
from leanpage.extraction.page.address_parts import PARTS, part_guesses
from leanpage.extraction.page.anything import guesses_for
from leanpage.extraction.page.cells import evidence_of
from leanpage.extraction.page.choosing import LEAST, Guess, choose
from leanpage.extraction.page.index import DocumentIndex
from leanpage.extraction.page.lists import items_for
from leanpage.extraction.page.ocr_errors import is_garbled
from leanpage.extraction.page.pairs import without_namesakes
from leanpage.extraction.page.query import Query, Wording, query_of
from leanpage.extraction.page.sellers import seller_guesses
from leanpage.extraction.page.totals import totals_of
from leanpage.extraction.text import PageText

_AMBIGUOUS = 0.55  # the most confidence for print that can be read in two ways
_NUMBERS = (
    Concept.DOCUMENT_NUMBER,
    Concept.INVOICE_CODE,
    Concept.CHECK_CODE,
    Concept.ORDER_NUMBER,
    Concept.CUSTOMER_NUMBER,
    Concept.PAYMENT_REFERENCE,
    Concept.PERSONAL_NUMBER,
)
# These concepts need no rules of their own, only the terms of their usual label.
_LABELS = {
    Concept.FULL_NAME: "person name",
    Concept.SURNAME: "surname",
    Concept.GIVEN_NAMES: "forename",
    Concept.SEX: "sex",
    Concept.NATIONALITY: "nationality",
    Concept.ISSUING_COUNTRY: "issue country",
}
_SPELLING = 3  # OCR's confidence is a mean over letters, and a name is wrong if any one of them is
_GARBLED = 0.5  # of its confidence is left to a name with a sign among its letters
_LEGIBLE = 0.4  # a scanned name or address with less confidence is more often wrong than right
_PARTIES = (Concept.SELLER_NAME, Concept.SELLER_ADDRESS, Concept.BUYER_NAME, Concept.BUYER_ADDRESS)


def read_page_fields(texts: list[PageText], wanted: list[Wanted], conventions: Conventions) -> Findings:
    """Scalars and arrays of scalars. Booleans and arrays of objects are left to other readers."""
    queries = [(one, query_of(one)) for one in wanted if _is_readable(one.field.item or one.field)]
    index = DocumentIndex(texts, conventions, {name for _, query in queries for name in query.owner})
    reader, findings = _Reader(index), Findings()
    for one, query in queries:
        try:
            if one.field.item:
                items = _fitted(items_for(one.field.item, query, index), one.field.item, conventions)
                for number, guess in enumerate(items):
                    _record(findings, (*one.path, number), guess)
            else:
                _decide(findings, one.path, reader.guesses(one, query))
                if meaning_of(one) in _PARTIES:
                    _drop_if_illegible(findings, one.path)
        except TimeoutError:
            findings.problems.append(Problem(one.path, "invalid", "its pattern takes too long to search for"))
    return findings


def _is_readable(field: Field) -> bool:
    return field.type in (Type.TEXT, Type.NUMBER, Type.INTEGER, Type.DATE)


def _has_any(guesses: list[Guess]) -> bool:
    return any(guess.score >= LEAST for guess in guesses)


class _Reader:
    def __init__(self, index: DocumentIndex) -> None:
        self.index = index

    def guesses(self, wanted: Wanted, query: Query) -> list[Guess]:
        field, index, concept = wanted.field, self.index, meaning_of(wanted)
        if concept in _LABELS:
            usual = Wording(frozenset(_LABELS[concept].split()), True)
            query = replace(query, wordings=(*query.wordings, usual))
        by_concept = self._of_concept(concept, query) if concept and concept not in _LABELS else None
        if by_concept is None:
            labelled = without_namesakes(guesses_for(field, query, index), query, index)
            guesses = _fitted(labelled, field, index.conventions)
            return guesses if _has_any(guesses) else _fitted(self._of_address(wanted, query), field, index.conventions)
        guesses = _fitted(by_concept, field, index.conventions)
        if _has_any(guesses) or concept in (
            Concept.CURRENCY,
            Concept.INVOICE_CODE,
            *AMOUNTS,
        ):
            return guesses
        # The schema may use the very words of a label that the concept's rules do not know.
        own = _fitted(guesses_for(field, query, index), field, index.conventions)
        return [guess.scored(0.8 * guess.score) for guess in own if guess.score > 0.75 and self._may_be(guess, concept)]

    def _of_address(self, wanted: Wanted, query: Query) -> Iterable[Guess]:
        """For a field such as `seller.address.city`."""
        parts = PARTS & query.head
        if len(parts) != 1 or wanted.field.type is not Type.TEXT:
            return ()
        whose = (query.head | query.owner) - parts - {"name", "number", "line"}
        whole = Wanted(wanted.path, Field(" ".join(sorted(whose | {"address"})), Type.TEXT), wanted.parents[:1])
        address, _ = choose(self.guesses(whole, query_of(whole)))
        return self._unspecked(part_guesses(address, min(parts))) if address else ()

    def _may_be(self, guess: Guess, concept: Concept | None) -> bool:
        roles = self.index.roles_of(guess.spans[0].cell)
        return not (str(concept).startswith("seller") and roles & parties.NOT_SELLERS)

    def _of_concept(self, concept: Concept, query: Query) -> Iterable[Guess] | None:
        index = self.index
        if concept in AMOUNTS:
            return self._totals[concept]
        if concept in DATES:
            return particulars.date_guesses(index, concept)
        if concept in _NUMBERS:
            return particulars.number_guesses(index, concept, query.names)
        match concept:
            case Concept.CURRENCY:
                return particulars.currency_guesses(index, choose(self._totals[Concept.GRAND_TOTAL])[0])
            case Concept.TAX_RATE:
                return particulars.rate_guesses(index)
            case Concept.TIME:
                return particulars.time_guesses(index)
            case Concept.IBAN:
                return particulars.iban_guesses(index)
            case Concept.BIC:
                return particulars.bic_guesses(index)
            case Concept.SELLER_TAX_ID | Concept.BUYER_TAX_ID:
                return particulars.tax_id_guesses(index, concept)
            case Concept.SELLER_EMAIL | Concept.SELLER_PHONE:
                return particulars.contact_guesses(index, concept)
            case Concept.SELLER_NAME:
                return self._sellers
            case Concept.BUYER_NAME:
                return self._buyers
            case Concept.SELLER_ADDRESS:
                return self._unspecked(parties.address_guesses(index, self._sellers, parties.SELLERS))
            case Concept.BUYER_ADDRESS:
                return self._unspecked(parties.address_guesses(index, self._buyers, parties.BUYERS))
        return None

    def _unspecked(self, addresses: Iterable[Guess]) -> list[Guess]:
        """Not for names, which have accents in any country."""
        return [replace(one, value=without_strays(one.value, self._strays)) for one in addresses]

    @cached_property
    def _strays(self) -> dict[str, str]:
        return stray_accents(self.index)

    @cached_property
    def _totals(self) -> dict[Concept, list[Guess]]:
        return totals_of(self.index)

    @cached_property
    def _sellers(self) -> list[Guess]:
        return seller_guesses(self.index)

    @cached_property
    def _buyers(self) -> list[Guess]:
        return parties.buyer_guesses(self.index, choose(self._sellers)[0])


def _fitted(guesses: Iterable[Guess], field: Field, conventions: Conventions) -> list[Guess]:
    """With their values in the field's type. Those that the schema would refuse are dropped."""
    fitted = []
    for guess in guesses:
        if guess.score > 0.1 and any(span.text for span in guess.spans):
            values = [_as_field(value, field, conventions) for value in (guess.value, *guess.alternatives)]
            if kept := [value for value in values if value is not None]:
                fitted.append(replace(guess, value=kept[0], alternatives=tuple(kept[1:])))
    return fitted


def _as_field(value: Any, field: Field, conventions: Conventions) -> Any:
    if isinstance(value, Decimal):
        if field.type is Type.INTEGER and value != int(value):
            return None
        value = (
            f"{value:f}"
            if field.type is Type.TEXT
            else int(value)
            if field.type is Type.INTEGER
            else json_number(value)
        )
    elif field.type in (Type.NUMBER, Type.INTEGER):
        value = int(value) if str(value).isdecimal() and len(str(value)) < 30 else None
    if field.choices and value is not None and value not in field.choices:
        reading = value_of(str(value), field, conventions)
        return reading.value if reading else None
    if field.pattern and isinstance(value, str):
        return next(
            (one for one in (value, value.replace(" ", "")) if regex.search(field.pattern, one, timeout=1)), None
        )
    return value


def _decide(findings: Findings, path: Path, guesses: list[Guess]) -> None:
    winner, ties = choose(guesses)
    if winner:
        _record(findings, path, winner)
    elif ties:
        some = ", ".join(repr(guess.value) for guess in ties[:3])
        findings.problems.append(Problem(path, "ambiguous", f"{len(ties)} values fit equally well, such as {some}"))


def _drop_if_illegible(findings: Findings, path: Path) -> None:
    found = findings.values.get(path)
    if found and found.evidence.reader == "ocr":
        confidence = found.evidence.confidence * (_GARBLED if is_garbled(found.evidence.text) else 1)
        findings.values[path] = replace(found, evidence=replace(found.evidence, confidence=confidence))
        if confidence < _LEGIBLE:
            del findings.values[path]
            findings.problems.append(Problem(path, "unsure", f"{found.value!r} was read, but is probably wrong"))


def _record(findings: Findings, path: Path, guess: Guess) -> None:
    confidence = min(guess.score, _AMBIGUOUS if guess.alternatives else 1.0)
    if isinstance(guess.value, str) and sum(map(str.isalpha, guess.value)) > 5:
        confidence *= prod(
            (phrase.line.confidence or 1.0) ** _SPELLING for span in guess.spans for phrase in span.cell.phrases[:3]
        )
    evidence = evidence_of(guess.spans, confidence)
    findings.values[path] = Finding(guess.value, evidence)
    if guess.alternatives:
        others = " or ".join(map(str, guess.alternatives[:3]))
        message = f"{evidence.text!r} was read as {guess.value}, but may be {others}"
        findings.problems.append(Problem(path, "ambiguous", message))
