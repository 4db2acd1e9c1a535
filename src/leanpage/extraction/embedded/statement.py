"""What one piece of data in a file states, whatever schema is asked for."""

import re
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal

from leanpage.document.geometry import Box
from leanpage.extraction.concepts import Concept

CERTAIN = 0.99

Value = str | Decimal | date


@dataclass(frozen=True, slots=True)
class Fact:
    value: Value
    text: str  # as the data has it, or as printed
    confidence: float = CERTAIN
    page: int | None = None
    box: Box | None = None


Facts = dict[Concept, Fact]


@dataclass(slots=True)
class Statement:
    reader: str
    name: str  # for a message, such as "the QR code"
    facts: Facts = field(default_factory=dict)
    items: list[Facts] = field(default_factory=list)
    faults: list[tuple[Concept, str, str]] = field(default_factory=list)  # with a problem's kind and message
    absent: frozenset[Concept] = frozenset()  # what a paper of this kind never has
    must_be_printed: frozenset[Concept] = frozenset()  # if one of these is not, data and page disagree
    debited: frozenset[str] = frozenset()  # the buyer's IBANs, under direct debit
    is_credit_note: bool = False


def text_fact(text: str | None, confidence: float = CERTAIN) -> Fact | None:
    text = " ".join((text or "").split())
    return Fact(text, text, confidence) if text else None


def number_fact(text: str | None, confidence: float = CERTAIN) -> Fact | None:
    text = (text or "").strip()
    is_number = re.fullmatch(r"[+-]?(?:[0-9]{1,18}(?:\.[0-9]{0,18})?|\.[0-9]{1,18})", text)
    return Fact(Decimal(text), text, confidence) if is_number else None


def date_fact(text: str | None) -> Fact | None:
    """From YYYYMMDD or YYYY-MM-DD, with or without a time after it."""
    text = (text or "").strip()
    if not (match := re.match(r"([0-9]{4})-?([0-9]{2})-?([0-9]{2})", text)):
        return None
    try:
        return Fact(date(*map(int, match.groups())), text)
    except ValueError:
        return None


def known(facts: dict[Concept, Fact | None]) -> Facts:
    return {concept: fact for concept, fact in facts.items() if fact}
