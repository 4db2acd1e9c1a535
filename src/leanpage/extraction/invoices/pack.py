"""The pack's guesses for a field that is one of its concepts."""

from collections.abc import Iterable
from functools import cached_property

from leanpage.extraction.concepts import Concept
from leanpage.extraction.fields import Field, Type, Wanted
from leanpage.extraction.index.address_parts import PARTS, part_of
from leanpage.extraction.index.document import DocumentIndex
from leanpage.extraction.index.nearest import nearest_to
from leanpage.extraction.index.ocr_errors import corrected
from leanpage.extraction.invoices import particulars, parties
from leanpage.extraction.invoices.guesses import Guess, best_of, ranked
from leanpage.extraction.invoices.sellers import seller_guesses
from leanpage.extraction.invoices.totals import totals_of
from leanpage.extraction.meaning import meaning_of
from leanpage.extraction.meaning.query import Query
from leanpage.extraction.meaning.resolving import AMOUNTS, DATES
from leanpage.extraction.meaning.terms import terms_in

_MOST, _LEAST, _EXACT = 4, 0.2, 0.06
FEW_PAGES = 3  # of a bill that does not call itself one
_OF_PEOPLE = (
    Concept.FULL_NAME,
    Concept.SURNAME,
    Concept.GIVEN_NAMES,
    Concept.SEX,
    Concept.NATIONALITY,
    Concept.ISSUING_COUNTRY,
)
_NUMBERS = (
    Concept.DOCUMENT_NUMBER,
    Concept.INVOICE_CODE,
    Concept.CHECK_CODE,
    Concept.ORDER_NUMBER,
    Concept.CUSTOMER_NUMBER,
    Concept.PAYMENT_REFERENCE,
    Concept.PERSONAL_NUMBER,
)


class Pack:
    def __init__(self, index: DocumentIndex) -> None:
        self._index = index

    def guesses(self, query: Query) -> list[Guess]:
        """One for each value, the best first. An exact label beats a similar one."""
        concept = None if query.is_list else meaning_of(query.wanted)
        found = self._of_concept(concept, query) if concept else self._of_address(query)
        if concept in _NUMBERS or concept in DATES:
            found = [one.scored(one.score + _EXACT * _has_label_of(one, query)) if one.score else one for one in found]
        return [one for one in ranked(found) if one.score > _LEAST and all(span.text for span in one.spans)][:_MOST]

    def is_expert_on(self, query: Query) -> bool:
        """On a bill, its rules and sums know its own concepts better than a label does."""
        concept = None if query.is_list or query.quoted else meaning_of(query.wanted) or _address_of(query)
        return concept is not None and concept not in _OF_PEOPLE and self._is_bill

    @cached_property
    def _is_bill(self) -> bool:
        """A long report has totals too."""
        index = self._index
        titles = (cell for cell in index.cells_with(("invoice", "receipt")) if cell.page is index.cells[0].page)
        if len(index.pages) > FEW_PAGES:
            return index.is_bill and any(len(cell.terms) < 4 for cell in titles)
        return index.is_bill or any(guess.score > 1 for guess in self._totals[Concept.GRAND_TOTAL])  # it adds up

    def _of_address(self, query: Query) -> Iterable[Guess]:
        concept = _address_of(query)
        for address in self._of_concept(concept, query) if concept else ():
            if spans := part_of(address.spans, min(PARTS & query.bags[0].terms)):
                yield Guess(", ".join(map(corrected, spans)), spans, address.score)

    def _of_concept(self, concept: Concept, query: Query) -> Iterable[Guess]:
        index = self._index
        if concept in AMOUNTS:
            return self._totals[concept]
        if concept in DATES:
            return particulars.date_guesses(index, concept)
        if concept in _NUMBERS:
            return particulars.number_guesses(index, concept, frozenset().union(*(bag.terms for bag in query.bags)))
        match concept:
            case Concept.CURRENCY:
                return particulars.currency_guesses(index, best_of(self._totals[Concept.GRAND_TOTAL]))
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
                return parties.address_guesses(index, self._sellers, parties.SELLERS)
            case Concept.BUYER_ADDRESS:
                return parties.address_guesses(index, self._buyers, parties.BUYERS)
        return ()

    @cached_property
    def _totals(self) -> dict[Concept, list[Guess]]:
        return totals_of(self._index)

    @cached_property
    def _sellers(self) -> list[Guess]:
        return seller_guesses(self._index)

    @cached_property
    def _buyers(self) -> list[Guess]:
        return parties.buyer_guesses(self._index, best_of(self._sellers))


def _has_label_of(guess: Guess, query: Query) -> bool:
    asked = [{term.name for term in terms_in(wording)} for wording in query.wordings]
    return any(label.names in asked and len(label.names) > 1 for label in nearest_to(guess.spans[0]))


def _address_of(query: Query) -> Concept | None:
    """The address that a field such as `seller.address.city` is a part of."""
    terms = query.bags[0].terms if query.bags else frozenset()
    if len(parts := PARTS & terms) != 1 or query.field.type is not Type.TEXT or query.is_list:
        return None
    name = " ".join(sorted((terms | set(query.owner.split()) | {"address"}) - parts - {"name", "number", "line"}))
    return meaning_of(Wanted(query.wanted.path, Field(name, Type.TEXT), query.wanted.parents[:1]))
