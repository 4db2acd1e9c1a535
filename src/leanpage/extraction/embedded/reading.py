"""Asks each kind of data for the fields that are still open, the cheapest and surest first."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from leanpage.document.model import DocumentData
from leanpage.errors import InputError
from leanpage.extraction.check_digits import is_iban
from leanpage.extraction.concepts import Concept
from leanpage.extraction.embedded import chinese_papers, identity, qr_payloads
from leanpage.extraction.embedded.filling import finding_of, item_findings
from leanpage.extraction.embedded.mrz import CORRECTED
from leanpage.extraction.embedded.printed import Print
from leanpage.extraction.embedded.qr import PagePixels, read_codes
from leanpage.extraction.embedded.statement import CERTAIN, Fact, Statement
from leanpage.extraction.embedded.xml_invoice import read_invoice
from leanpage.extraction.fields import Path, Wanted
from leanpage.extraction.findings import SURE, Finding, Findings, Problem
from leanpage.extraction.meaning import meaning_of
from leanpage.extraction.normal import Conventions
from leanpage.extraction.text import PageText

DOUBTFUL = 0.4
_IBAN = re.compile(r"\b[A-Z]{2}[0-9]{2}(?: ?[A-Z0-9]){11,32}")


def read_file_data(
    document: DocumentData, texts: list[PageText], wanted: list[Wanted], conventions: Conventions, pixels: PagePixels
) -> Findings:
    """`pixels` gives an upright page by its number, or None if only the document's figures are at hand."""
    meant = [(one, concept) for one in wanted if (concept := identity.meaning_on_card(one))]
    form = _Form(meant, Print(texts, conventions))
    for attachment in document.attachments if form.open_concepts else ():
        try:
            form.fill(read_invoice(attachment))
        except InputError as error:
            form.found.problems.append(Problem((), "source", f"the embedded {attachment.name} was not used: {error}"))
    has_xml = bool(form.found.values)
    if form.open_concepts & identity.CONCEPTS:
        for statement in identity.read_zones(texts):
            form.fill(statement)
    if form.open_concepts & qr_payloads.CONCEPTS and not has_xml:
        for statement in read_codes(document, pixels):
            form.fill(statement)
    if form.open_concepts & (identity.CONCEPTS | chinese_papers.CONCEPTS) and not has_xml:
        for statement in chinese_papers.read_chinese_papers(texts):
            form.fill(statement)
    return form.found


def invoices_in(document: DocumentData) -> Iterator[Statement]:
    """Those that can be read."""
    for attachment in document.attachments:
        with suppress(InputError):
            yield read_invoice(attachment)


def without_debited(findings: Findings, wanted: list[Wanted], invoices: Iterable[Statement]) -> Findings:
    """Under direct debit a page prints the buyer's IBAN, where it would else print the seller's."""
    debited = {account for invoice in invoices for account in invoice.debited}
    values, problems = dict(findings.values), list(findings.problems)
    for one in wanted if debited else ():
        found = values.get(one.path)
        if found and str(found.value).replace(" ", "").upper() in debited and meaning_of(one) is Concept.IBAN:
            del values[one.path]
            problems.append(Problem(one.path, "source", f"{found.value} is the buyer's account, which is debited"))
    return Findings(values, problems, findings.settled)


class _Form:
    """The first statement to give a field keeps it."""

    def __init__(self, meant: list[tuple[Wanted, Concept]], print_: Print) -> None:
        self._meant, self._print = meant, print_
        self.found = Findings()
        self.filled: set[Path] = set()

    @property
    def open_concepts(self) -> set[Concept]:
        return {concept for one, concept in self._meant if one.path not in self.filled}

    def fill(self, statement: Statement) -> None:
        for one, concept in self._meant:
            values: dict[Path, Finding] = {}
            self.found.problems += (Problem(one.path, *fault[1:]) for fault in statement.faults if fault[0] is concept)
            if one.path in self.filled:
                self._compare(one, statement, concept)
            elif concept in statement.absent:
                self.found.settled.add(one.path)
            elif concept is Concept.LINE_ITEMS:
                values = item_findings(one, self._print.placed_items(statement.items), statement.reader)
            elif concept in statement.facts:
                finding = finding_of(self._placed(one.path, statement, concept), one.field, statement.reader)
                values = {one.path: finding} if finding else {}
            if values:
                self.found.values |= values
                self.filled.add(one.path)
            if any(finding.evidence.confidence >= SURE for finding in values.values()):
                self.found.settled.add(one.path)

    def _placed(self, path: Path, statement: Statement, concept: Concept) -> Fact:
        fact = statement.facts[concept]
        if statement.reader == "mrz" and fact.confidence == CORRECTED and self._print.placed(concept, fact):
            return replace(fact, confidence=CERTAIN)  # the card prints it a second time
        if statement.reader not in ("xml", "qr"):  # it was read from the page
            return fact
        if fact.confidence < CERTAIN and self._print.labels_another(concept, fact):  # part of it is paid already
            return replace(fact, confidence=DOUBTFUL)
        if printed := self._print.placed(concept, fact):
            return printed
        if concept in statement.must_be_printed and fact.value and self._would_show(concept):
            message = f"{statement.name} gives {fact.value}, which the page does not show"
            self.found.problems.append(Problem(path, "mismatch", message))
        return fact

    def _would_show(self, concept: Concept) -> bool:
        """An invoice need not print its IBAN. To print another one is the usual fraud."""
        if concept is Concept.IBAN:
            stretches = (match.replace(" ", "") for match in _IBAN.findall(self._print.text))
            return any(is_iban(stretch[:length]) for stretch in stretches for length in range(15, len(stretch) + 1))
        return not self._print.is_empty

    def _compare(self, one: Wanted, statement: Statement, concept: Concept) -> None:
        """A file may hold two invoices, or two people's cards."""
        first, fact = self.found.values.get(one.path), statement.facts.get(concept)
        second = fact and finding_of(fact, one.field, statement.reader)
        if first and second and first.value != second.value:
            message = f"the file also states {second.value}, in {statement.name}"
            self.found.problems.append(Problem(one.path, "ambiguous", message))
