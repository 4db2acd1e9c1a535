"""Which terms, taken together, name which concept. Fields and printed labels are read by the same rules."""

from collections.abc import Iterable
from typing import NamedTuple

from leanpage.extraction.concepts import Concept

_PAPER = "invoice bill receipt document transaction"
_ANY_PAPER = "invoice|bill|receipt|document"
_SUM = f"total amount price {_PAPER}"
_PARTY = f"company shop name person issue {_PAPER}"
_NUMBER = "number|id|code|reference"


class Sense(NamedTuple):
    concept: Concept
    needed: tuple[frozenset[str], ...]  # one term of each
    allowed: frozenset[str]  # every term that may stand in the wording
    is_vague: bool  # such as "date", which any further word may turn into something else


def _senses(concept: Concept, wordings: str, others: str = "") -> list[Sense]:
    """Wordings are parted by commas, and a vague one ends in a question mark."""
    senses = []
    for wording in wordings.split(", "):
        needed = tuple(frozenset(choice.split("|")) for choice in wording.rstrip("?").split())
        senses.append(Sense(concept, needed, frozenset(others.split()).union(*needed), wording.endswith("?")))
    return senses


# The first that fits wins.
OF_DOCUMENT = (
    *_senses(Concept.INVOICE_CODE, "invoice code", "tax"),
    *_senses(Concept.DOCUMENT_NUMBER, "invoice tax number"),
    *_senses(Concept.CHECK_CODE, "check code", "invoice"),
    *_senses(
        Concept.DOCUMENT_NUMBER, f"{_ANY_PAPER}|passport {_NUMBER}, number?", f"{_PAPER} serial seller issue passport"
    ),
    *_senses(Concept.ORDER_NUMBER, f"order {_NUMBER}, order?", f"buyer your {_PAPER}"),
    *_senses(Concept.CUSTOMER_NUMBER, "buyer number|id|code", "account your reference seller"),
    *_senses(Concept.PAYMENT_REFERENCE, "payment reference", f"number code bank {_PAPER}"),
    *_senses(Concept.DUE_DATE, "due date", f"payment amount previous {_PAPER}"),
    *_senses(Concept.DELIVERY_DATE, "delivery date", "item"),
    *_senses(Concept.BIRTH_DATE, "birth date, birth?", "person holder"),
    *_senses(Concept.EXPIRY_DATE, "expiry date, expiry?", "passport document card"),
    *_senses(
        Concept.ISSUE_DATE,
        f"{_ANY_PAPER}|transaction|issue date, date?, issue?",
        f"{_PAPER} issue time passport letter",
    ),
    *_senses(Concept.TIME, "time?", f"{_PAPER} issue date"),
    *_senses(Concept.CURRENCY, "currency", f"code name payment {_SUM}"),
    *_senses(Concept.BUYER_TAX_ID, "buyer|recipient|your tax number|id|code", f"registration {_PARTY}"),
    *_senses(Concept.SELLER_TAX_ID, "tax number|id|registration", f"seller our code {_PARTY}"),
    *_senses(Concept.TAX_RATE, "tax rate", _PAPER),
    *_senses(Concept.NET_TOTAL, "without tax, net?, subtotal?", f"net subtotal without tax basic item line {_SUM}"),
    *_senses(Concept.GRAND_TOTAL, "with tax total|price|gross|final", f"gross final due paid payment {_SUM}"),
    *_senses(Concept.GRAND_TOTAL, "with tax amount", f"due paid payment {_SUM}"),
    *_senses(Concept.TAX_TOTAL, "tax total|amount, tax?", f"due fee {_SUM}"),
    *_senses(Concept.GRAND_TOTAL, "final total|amount|price", f"gross due paid payment fee buyer {_SUM}"),
    *_senses(Concept.GRAND_TOTAL, "gross total|amount|price, gross?", f"due {_SUM}"),
    *_senses(Concept.AMOUNT_PAID, "paid amount", f"buyer {_PAPER}"),
    *_senses(Concept.AMOUNT_DUE, "due amount|total|balance", f"payment buyer {_SUM}"),
    *_senses(
        Concept.GRAND_TOTAL, f"{_ANY_PAPER}|transaction total|amount, total?, amount?", f"paid payment fee buyer {_SUM}"
    ),
    *_senses(Concept.IBAN, "iban", "bank account number code payment seller company"),
    *_senses(Concept.BIC, "bic", "bank account number code id payment seller company"),
    *_senses(Concept.SELLER_EMAIL, "seller|shop|company email, email?", f"address contact {_PARTY}"),
    *_senses(Concept.SELLER_PHONE, "seller|shop|company phone, phone?", f"number contact {_PARTY}"),
    *_senses(
        Concept.BUYER_ADDRESS, f"buyer address, bill|invoice address, recipient {_ANY_PAPER} address", "company street"
    ),
    *_senses(
        Concept.SELLER_ADDRESS,
        "seller|shop|company address, shop place, address?",
        f"street place registration {_PARTY}",
    ),
    *_senses(Concept.BUYER_NAME, f"buyer name|company, recipient {_ANY_PAPER}, buyer?", f"recipient {_PARTY}"),
    *_senses(
        Concept.SELLER_NAME,
        f"seller|shop name, company name|issue, sender {_ANY_PAPER}, issue {_ANY_PAPER} name, seller|shop|company?",
        f"seller sender registration {_PARTY}",
    ),
    *_senses(Concept.SURNAME, "surname", "person holder name passport"),
    *_senses(Concept.GIVEN_NAMES, "forename", "person holder name passport"),
    *_senses(Concept.FULL_NAME, "person|holder name, name?", "passport card document"),
    *_senses(Concept.SEX, "sex", "person holder"),
    *_senses(Concept.NATIONALITY, "nationality", "person holder code country"),
    *_senses(Concept.ISSUING_COUNTRY, "issue|seller country|region", "code passport document card"),
    *_senses(Concept.PERSONAL_NUMBER, "personal number|id|code", "person holder"),
)
_LINE = f"item line {_PAPER}"
OF_ARRAY = (*_senses(Concept.LINE_ITEMS, "item|line?, job?", f"order table quantity price description fee {_LINE}"),)
OF_ITEM = (
    *_senses(Concept.ITEM_TAX_RATE, "tax rate", _LINE),
    *_senses(Concept.ITEM_PRICE, "unit price|amount|rate", f"net gross with without tax {_LINE}"),
    *_senses(Concept.ITEM_TOTAL, "with|without tax total|amount|subtotal", f"net gross price {_LINE}"),
    *_senses(Concept.ITEM_PRICE, "with|without tax price", _LINE),
    *_senses(Concept.ITEM_TAX, "tax", f"total amount {_LINE}"),
    *_senses(
        Concept.ITEM_TOTAL,
        "total|subtotal, amount|net|gross?, line price",
        f"amount price net gross quantity unit {_LINE}",
    ),
    *_senses(Concept.ITEM_PRICE, "price|rate?", f"net gross hours {_LINE}"),
    *_senses(Concept.ITEM_UNIT, "unit?", "code name quantity"),
    *_senses(Concept.ITEM_QUANTITY, "quantity, number unit, hours?", f"unit number order delivery {_LINE}"),
    *_senses(Concept.ITEM_CODE, "item number|id|code|reference, code|reference?", f"seller {_PAPER}"),
    *_senses(Concept.ITEM_NAME, "name|description|title, item?", _LINE),
)


def sense_of(terms: Iterable[str], senses: Iterable[Sense] = OF_DOCUMENT) -> Sense | None:
    """Every one of the terms must have a place in it."""
    given = frozenset(terms)
    return next(
        (sense for sense in senses if given <= sense.allowed and all(given & choice for choice in sense.needed)), None
    )
