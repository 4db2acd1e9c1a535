"""What the text of a QR code states: a Chinese VAT invoice's, a Swiss QR-bill's or an EPC credit transfer's."""

import re
from contextlib import suppress
from datetime import date, timedelta

from leanpage.extraction.concepts import Concept
from leanpage.extraction.embedded.statement import Fact, Facts, Statement, date_fact, known, number_fact, text_fact

# A payment code names whom to pay and how much. That is seldom, but sometimes, another than the seller and the total.
LIKELY = 0.85
CONCEPTS = frozenset(
    {
        *(Concept.DOCUMENT_NUMBER, Concept.INVOICE_CODE, Concept.CHECK_CODE, Concept.ISSUE_DATE, Concept.DUE_DATE),
        *(Concept.NET_TOTAL, Concept.GRAND_TOTAL, Concept.AMOUNT_DUE, Concept.CURRENCY),
        *(Concept.IBAN, Concept.BIC, Concept.PAYMENT_REFERENCE),
        *(Concept.SELLER_NAME, Concept.SELLER_ADDRESS, Concept.BUYER_NAME, Concept.BUYER_ADDRESS),
    }
)
_CHINESE = re.compile(r"01,\d\d,(\d{10,12}|),(\d{8}|\d{20}),(-?[\d.]*),(\d{8}|\d{4}-\d\d-\d\d)[^,]*(?:,([^,]*))?", re.A)
_DIGITAL_NUMBER_LENGTH = 20
_SWISS_LINES, _EPC_LINES = 32, 11
_NAME = "the QR code"
_EPC_HEAD = re.compile(rb"BCD\r?\n\d{3}\r?\n([1-8])\r?\n")
_EPC_ENCODINGS = ("utf-8", *(f"iso8859-{part}" for part in (1, 2, 4, 5, 7, 10, 15)))  # by that digit


def stated_text(data: bytes) -> str | None:
    """If the code names its own character set, which a decoder can only guess."""
    with suppress(UnicodeError):
        return data.decode(_EPC_ENCODINGS[int(head[1]) - 1]) if (head := _EPC_HEAD.match(data)) else None
    return None


def read_payload(text: str) -> Statement | None:
    lines = [line.strip() for line in re.split(r"\r\n|\r|\n", text.lstrip("\ufeff \r\n"))]
    if match := _CHINESE.match(lines[0].replace(" ", "")):
        facts = _chinese(*match.groups(""))
        printed = frozenset(facts) - {Concept.CURRENCY, Concept.CHECK_CODE}
        return Statement("qr", _NAME, facts, must_be_printed=printed)
    if lines[0] == "SPC":
        facts = _swiss(lines + [""] * _SWISS_LINES)
    elif lines[0] == "BCD" and lines[3:4] in (["SCT"], ["INST"]):
        facts = _epc(lines + [""] * _EPC_LINES)
    else:
        return None
    return Statement("qr", _NAME, facts, must_be_printed=frozenset({Concept.IBAN, Concept.AMOUNT_DUE}))


def _chinese(code: str, number: str, amount: str, day: str, check_code: str) -> Facts:
    """A fully digital invoice (数电票) has no code, and states its sum with tax. The older kinds state it without."""
    total = Concept.GRAND_TOTAL if len(number) == _DIGITAL_NUMBER_LENGTH else Concept.NET_TOTAL
    return known(
        {
            Concept.INVOICE_CODE: text_fact(code),
            Concept.DOCUMENT_NUMBER: text_fact(number),
            total: number_fact(amount),
            Concept.ISSUE_DATE: date_fact(day),
            Concept.CHECK_CODE: text_fact(check_code),
            Concept.CURRENCY: text_fact("CNY"),
        }
    )


def _swiss(lines: list[str]) -> Facts:
    return _swiss_billing(lines[31]) | known(
        {
            Concept.IBAN: text_fact(lines[3]),
            Concept.SELLER_NAME: text_fact(lines[5], LIKELY),
            Concept.SELLER_ADDRESS: _swiss_address(*lines[6:11]),
            Concept.AMOUNT_DUE: number_fact(lines[18]),
            Concept.GRAND_TOTAL: number_fact(lines[18], LIKELY),
            Concept.CURRENCY: text_fact(lines[19]),
            Concept.BUYER_NAME: text_fact(lines[21], LIKELY),
            Concept.BUYER_ADDRESS: _swiss_address(*lines[22:27]),
            Concept.PAYMENT_REFERENCE: text_fact(lines[28]),
        }
    )


def _swiss_address(street: str, house: str, postcode: str, town: str, country: str) -> Fact | None:
    """Without a town, the first two are whole lines."""
    lines = (f"{street} {house}".strip(), f"{postcode} {town}".strip()) if town else (street, house)
    return text_fact(", ".join(filter(None, (*lines, country))), LIKELY) if any(lines) else None


def _swiss_billing(text: str) -> Facts:
    """Swico's syntax S1: numbered tags between slashes, and a backslash before a slash that is part of a value."""
    if not text.startswith("//S1/"):
        return {}
    parts = [part.replace("\\/", "/") for part in re.split(r"(?<!\\)/", text.removeprefix("//S1/"))]
    tags = dict(zip(parts[::2], parts[1::2], strict=False))
    issued, due = date_fact("20" + tags.get("11", "")), None
    term = re.search(r"(?:^|;)0:([0-9]{1,3})(?:;|$)", tags.get("40", ""))  # days to pay, with no discount
    if issued and term and isinstance(issued.value, date):
        due = Fact(issued.value + timedelta(int(term[1])), tags["40"], LIKELY)
    return known(
        {Concept.DOCUMENT_NUMBER: text_fact(tags.get("10")), Concept.ISSUE_DATE: issued, Concept.DUE_DATE: due}
    )


def _epc(lines: list[str]) -> Facts:
    currency, amount = (lines[7][:3], lines[7][3:]) if lines[7][:3].isalpha() else ("", lines[7])
    return known(
        {
            Concept.BIC: text_fact(lines[4]),
            Concept.SELLER_NAME: text_fact(lines[5], LIKELY),
            Concept.IBAN: text_fact(lines[6].replace(" ", "")),
            Concept.CURRENCY: text_fact(currency),
            Concept.AMOUNT_DUE: number_fact(amount),
            Concept.GRAND_TOTAL: number_fact(amount, LIKELY),
            Concept.PAYMENT_REFERENCE: text_fact(lines[9]) or text_fact(lines[10], LIKELY),
        }
    )
