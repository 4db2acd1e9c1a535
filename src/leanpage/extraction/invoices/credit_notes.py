"""Tells a credit note from an invoice, and makes its amounts negative where the paper says which way they go. Pure."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from leanpage.extraction.concepts import Concept
from leanpage.extraction.debits import side_of
from leanpage.extraction.fields import Path, Wanted, wanted_in
from leanpage.extraction.findings import Finding, Findings, Problem
from leanpage.extraction.meaning import meaning_of
from leanpage.extraction.text import PageText

KIND = "credit_note"
TITLE_REACH = 0.6  # of the first page, from its top
_TOTALS = (Concept.GRAND_TOTAL, Concept.AMOUNT_DUE, Concept.NET_TOTAL, Concept.TAX_TOTAL, Concept.AMOUNT_PAID)
_TITLE = re.compile(
    r"(?:(?:tax |vat |gst )?credit[ -]?(?:note|memo(?:randum)?|invoice)|(?:kaufmännische )?gutschrift|stornorechnung"
    r"|rechnungskorrektur|korrekturrechnung|(?:facture d['’])?avoir|note de crédit|nota d[ei] cr[eé]dito|abono"
    r"|factura rectificativa|credit(?:nota|factuur)|kredit(?:nota|faktura)|hyvityslasku|faktura korygująca|dobropis"
    r"|红字(?:发票)?|貸方票|返還請求書|кредит-нота|πιστωτικό τιμολόγιο)"
    r"(?:[ -]*(?:number|num[eé]ro|nummer|n[or°º]?\.?|#))?[ :#]*(?:\S*\d.*)?",
    re.IGNORECASE,
)


def with_credit_signs(
    findings: Findings, wanted: Sequence[Wanted], texts: Sequence[PageText], is_stated: bool
) -> tuple[Findings, list[Problem]]:
    """And the problem that says so. `is_stated` is whether the file's XML calls it a credit note.

    A title alone changes no sign, since a "Gutschrift" may be an invoice that the buyer writes.
    """
    values = dict(findings.values)
    concepts = {one.path: meaning_of(one) for one in wanted if one.path in values}
    totals = [path for concept in _TOTALS for path in concepts if concepts[path] is concept]
    is_titled, is_marked = _has_title(texts), any(side_of(values[path], texts) == "CR" for path in totals[:1])
    if not (is_stated or is_titled or is_marked):
        return findings, []
    if is_stated or (is_titled and is_marked):
        values |= {path: _signed(values[path], is_negative=True) for path in totals}
        for column in _columns_of_lines(values, wanted):
            values |= _as_credits({path: values[path] for path in column}, texts)
    said = "this is a credit note" if is_stated or is_titled else "it is marked CR, so it may be a credit"
    if totals and _is_negative(values[totals[0]]):
        said += ", so its amounts are negative"
    elif totals:
        said += "; its amounts have no sign, and must not be added to invoices'"
    return replace(findings, values=values), [Problem(totals[0] if totals else (), KIND, said)]


def _has_title(texts: Sequence[PageText]) -> bool:
    top = (one for text in texts[:1] for one in text.phrases if one.box.top < TITLE_REACH * text.page.height)
    return any(_TITLE.fullmatch(phrase.text.strip()) for phrase in top)


def _columns_of_lines(values: dict[Path, Finding], wanted: Sequence[Wanted]) -> Iterator[list[Path]]:
    """The paths of the items' totals, and those of their taxes."""
    for array in (one for one in wanted if one.field.item):
        assert array.field.item
        depth = len(array.path)
        for member in wanted_in(array.field.item, (), (*array.parents, array.field)):
            if meaning_of(member) in (Concept.ITEM_TOTAL, Concept.ITEM_TAX):
                yield [path for path in values if path[:depth] == array.path and path[depth + 1 :] == member.path]


def _as_credits(column: dict[Path, Finding], texts: Sequence[PageText]) -> dict[Path, Finding]:
    """A charge among the credits keeps the other sign."""
    sides = {path: side_of(finding, texts) for path, finding in column.items()}
    if any(sides.values()):
        marks_credits = "CR" in sides.values()
        negative = {path: side == "CR" if side else not marks_credits for path, side in sides.items()}
    else:
        amounts = [one.value for one in column.values() if not isinstance(one.value, str)]
        flips = sum(amounts) > 0 if amounts else not any(map(_is_negative, column.values()))
        negative = {path: _is_negative(finding) != flips for path, finding in column.items()}
    return {path: _signed(finding, negative[path]) for path, finding in column.items()}


def _is_negative(finding: Finding) -> bool:
    value = finding.value
    return bool(re.search(r"[-−(]\D{0,4}\d|\d-$", value)) if isinstance(value, str) else value < 0


def _signed(finding: Finding, is_negative: bool) -> Finding:
    """A field of text has its amount as text."""
    value = finding.value
    if is_negative == _is_negative(finding):
        return finding
    if isinstance(value, str):
        return replace(finding, value=f"-{value}" if is_negative else re.sub(r"[-−()]", "", value))
    return replace(finding, value=-value or value)
