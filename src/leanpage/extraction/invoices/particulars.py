"""The numbers, dates and currency that head a bill or an identity paper."""

from collections import Counter
from collections.abc import Iterator

import regex

from leanpage.extraction.check_digits import is_iban, vat_number_holds
from leanpage.extraction.concepts import Concept
from leanpage.extraction.index import shapes
from leanpage.extraction.index.cells import Span, is_prose
from leanpage.extraction.index.document import DocumentIndex, known
from leanpage.extraction.index.names import address_likeness
from leanpage.extraction.index.nearest import Side
from leanpage.extraction.index.values import Value
from leanpage.extraction.invoices.guesses import LEAST, Guess
from leanpage.extraction.invoices.naming import labelled
from leanpage.extraction.invoices.parties import NOT_SELLERS
from leanpage.extraction.normal import currencies_in

_PAPERS = frozenset(("invoice", "receipt", "bill"))
_MONEY = regex.compile(r"\d+[.,]\d\d")
_NEXT_GROUP = regex.compile(r"(?: ?[-/] ?| )(?:\d[A-Z\d]*(?:[-/][A-Z\d]+)*)(?![\w.,:/])")
_SERIES = regex.compile(r"(?r)(?<=(?:^|[:#.°º] ?|\p{Ll} ))(?!NO|NR|ID)\p{Lu}{1,4} $")
_PLACE_BEFORE = regex.compile(r"\p{Lu}[\p{L} .-]{2,30},(?: (?:den|am|le|el|a|il|lì|op|dnia))? ?")
_OTHER_DATES = frozenset(
    """
    due delivery order birth expiry start end period previous original related arrival departure contract quote
    admission discharge collection print terms until
    """.split()  # noqa: SIM905
)
_LATER_PAGE = 0.9  # what heads a document stands on its first page
_DIALLED = regex.compile(r"(?=(?:\D*\d){9,12}\D*$)(?:\(\d+\)|0\d{1,4}[ ./-]|\d{3}[ .-]\d{3}[ .-]\d{4}$)")
_DECIMAL = regex.compile(r"\d+[.,]\d\d?")
_HEAD_ROWS = 10
_LIMIT = regex.compile(r"(?i)\b(?:by|before|until|bis(?: zum)?|avant le|antes del?|entro il|voor|até):? ?$")
_MADE_ON = regex.compile(
    r"\bThis [^.]*\b(?:made|dated|entered into|executed|signed)(?: effective)?(?: on| as of)?(?: this| the)? $"
)
_LONGEST_OPENING = 150  # characters of a contract's first sentence before its date
_HIGHEST_RATE = 40  # per cent


def number_guesses(index: DocumentIndex, concept: Concept, asked: frozenset[str]) -> Iterator[Guess]:
    """`asked` has the field's own terms: a paper may have both an invoice number and a receipt number."""
    dates = {(date.span.cell, date.span.start) for date in index.dates if not date.span.text.isdecimal()}
    for code in index.shaped(shapes.CODE):
        span, cell = code.span, code.span.cell
        if (cell, span.start) in dates or _DECIMAL.fullmatch(span.text) or span.following.text.startswith((":", "%")):
            continue
        if span.start == 0 and not regex.search("[:：]", cell.text) and address_likeness(cell.whole) > 1:
            continue
        if span.preceding.text.endswith("(") or any(term[1:] == (span.start, span.end, True) for term in span.terms):
            continue
        score = max(labelled(code, concept), 0.0 if _is_numbered(code) else labelled(code, concept, "number"))
        if concept is Concept.CUSTOMER_NUMBER and "buyer" in index.roles_of(cell):
            score = max(score, 0.8 * labelled(code, Concept.DOCUMENT_NUMBER) * _is_bare(code))
        elif concept is Concept.DOCUMENT_NUMBER:
            score *= _as_document_number(code, index, asked & _PAPERS or frozenset(["invoice"]))
        if score and not (len(span.text) < 3 and is_prose(cell)):
            whole = _with_groups(span)
            yield Guess(whole.text, (whole,), score * _by_page(span, index) * (0.75 if len(span.text) < 3 else 1))


def _is_numbered(code: Value) -> bool:
    return all(label.names & {"number", "id", "code", "reference"} for label in code.labels)


def _is_bare(code: Value) -> bool:
    return any(label.names == {"number"} for label in code.labels)


def _as_document_number(code: Value, index: DocumentIndex, papers: frozenset[str]) -> float:
    names = frozenset().union(*(label.names for label in code.labels if label.weight > 0.9))
    if not index.is_bill and not names & {"number", "id", "reference"}:
        return 0.0
    if names & (papers | {"passport"}):
        return 1.0
    if names & (_PAPERS | {"document"}):
        return 0.88
    # A bare "No." may be a house's, an item's or a party's.
    rest = code.span.following.text
    if not index.is_bill and (len(code.span.text) < 5 or code.span.cell.row_number > _HEAD_ROWS):
        return 0.0
    if index.roles_of(code.span.cell) or regex.match(r"[,&]| ?\p{L}{2}[^:\d]*$| \p{L}+ \p{L}", rest):
        return 0.3
    if all(label.side is Side.ABOVE or label.weight < 0.9 for label in code.labels):
        return 0.45 if len(code.span.text) < 4 or len(code.span.cell.row) > 3 else 0.7
    upper = code.span.cell.above(3.0)
    return 1.0 if upper and upper.names & _PAPERS else 0.8


def _with_groups(span: Span) -> Span:
    """A number may be printed in groups, or after its series: "FT 2024/17", "1234 5678"."""
    text, start, end = span.cell.text, span.start, span.end
    while (group := _NEXT_GROUP.match(text, end)) and not shapes.TIME.match(text, end + 1):
        if regex.fullmatch(r" \d\d?[/-]\d\d?[/-]\d+", group[0]) or regex.match(
            r" \p{L}{3,9} \d{4}", text[group.end() :]
        ):
            break
        end = group.end()
    if series := _SERIES.search(text, 0, start):
        is_label = any(term.is_known and term.start == series.start() for term in span.cell.terms)
        start = start if is_label else series.start()
    return Span(span.cell, start, end)


def date_guesses(index: DocumentIndex, concept: Concept) -> Iterator[Guess]:
    days = len({date.value for date in index.dates})
    for order, date in enumerate(index.dates):
        score = labelled(date, concept, "date") * (0.5 if date.implied else 1)
        if concept is Concept.ISSUE_DATE:
            score = max(score, _as_issue_date(date, days, index.is_bill)) - 0.01 * min(order, 4)
        elif concept is Concept.DUE_DATE:
            score = max(score, _as_due_date(date))
        elif concept is Concept.EXPIRY_DATE and date.implied == "end":
            score = 1.7 * score
        yield Guess.of(date, score * (_by_page(date.span, index) if concept is Concept.ISSUE_DATE else 1))


def _as_issue_date(date: Value, days: int, is_bill: bool) -> float:
    """For a date that no label calls so."""
    span = date.span
    names = frozenset().union(*(known(label.terms) for label in date.labels if label.weight > 0.9))
    if {"invoice", "date", "delivery"} == names:  # "Date of delivery and invoice"
        return 0.85
    if not is_bill and _MADE_ON.search(span.preceding.text[-_LONGEST_OPENING:]):
        return 0.7
    if names & _OTHER_DATES or date.implied or span.text.isdecimal():
        return 0.0
    before = known(span.preceding.terms)
    if before & _PAPERS and before <= _PAPERS | {"number", "date", "issue"}:  # "Invoice 17 of 1 May 2024"
        return 0.9
    lead = span.preceding.text or (span.cell.before.text if span.cell.before else "")
    if _PLACE_BEFORE.fullmatch(lead) and not span.following.text.strip(" ."):
        return 0.88
    if is_prose(span.cell):
        return 0.45 if days == 1 and is_bill else 0.2
    has_time = any(shapes.TIME.search(cell.text) for cell in span.cell.row)
    return 0.55 + 0.15 * has_time + (0.3 if is_bill else 0.2) * (days == 1)


def _as_due_date(date: Value) -> float:
    """In a sentence: "Payable within 30 days, by …". A date for a discount comes earlier."""
    span = date.span
    lead = span.preceding if span.start or not span.cell.before else span.cell.before.whole
    names, own = known(lead.terms), date.label(Side.BEFORE)
    is_due = own is not None and own.weight > 0.9 and "due" in own.names
    if ("discount" in names and "without" not in names) or not names & {"due", "payment"}:
        return 0.0
    return 0.78 if is_due or _LIMIT.search(lead.text[-20:]) else 0.0


def currency_guesses(index: DocumentIndex, total: Guess | None) -> Iterator[Guess]:
    found = [
        Value(Span(cell, one.start, one.end), one.value, one.alternatives)
        for cell in index.cells
        for one in currencies_in(cell.text, index.conventions)
    ]
    counts = Counter(one.value for one in found)
    for one in found:
        cell = one.span.cell
        score = 0.4 + 0.45 * counts[one.value] / len(found)
        if total and cell.place[:2] == total.spans[0].cell.place[:2]:
            score = max(score, 0.8) + 0.1
        elif counts[one.value] == 1 and not any(regex.search(r"\d", other.text) for other in cell.row):
            score -= 0.1
        if not index.is_bill and not regex.search(r"\d", cell.text[max(one.span.start - 2, 0) : one.span.end + 2]):
            score = 0.0
        yield Guess.of(one, max(score, 1.15 * labelled(one, Concept.CURRENCY)))


def rate_guesses(index: DocumentIndex) -> list[Guess]:
    guesses = []
    for number in index.numbers:
        if not 0 <= number.value <= _HIGHEST_RATE:
            continue
        score = labelled(number, Concept.TAX_RATE, "rate" if number.is_percentage else None)
        near = number.span.cell.names
        if number.is_percentage and "tax" in near and not near & {"discount", "fee", "interest"}:
            score = max(score, 0.85)
        guesses.append(Guess.of(number, score * (1 if number.value else 0.7)))
    has_several = len({guess.value for guess in guesses if guess.value and guess.score >= LEAST}) > 1
    return [guess.scored(0.6 * guess.score) for guess in guesses] if has_several else guesses


def time_guesses(index: DocumentIndex) -> Iterator[Guess]:
    dated = {date.span.cell.place[:2] for date in index.dates}
    for order, time in enumerate(index.shaped(shapes.TIME)):
        is_range = len(shapes.TIME.findall(time.span.cell.text)) > 1
        unlabelled = 0.85 if time.span.cell.place[:2] in dated else 0.3 if is_range else 0.55
        yield Guess.of(time, max(labelled(time, Concept.TIME), unlabelled) - 0.01 * min(order, 4))


def iban_guesses(index: DocumentIndex) -> Iterator[Guess]:
    for order, iban in enumerate(index.shaped(shapes.IBAN)):
        spans, lower = (iban.span,), iban.span.cell.below(0.9)
        if not is_iban(iban.value) and lower and is_iban(iban.value + lower.text):
            yield Guess((iban.value + lower.text).replace(" ", ""), (*spans, lower.whole), 0.95)
            continue
        score = 0.97 if is_iban(iban.value) else 0.7 * labelled(iban, Concept.IBAN)
        is_buyers = "buyer" in index.roles_of(iban.span.cell)
        yield Guess(iban.value.replace(" ", ""), spans, score - 0.3 * is_buyers - 0.01 * min(order, 4))


def bic_guesses(index: DocumentIndex) -> Iterator[Guess]:
    for bic in index.shaped(shapes.BIC):
        if not any(term.is_known for term in bic.span.terms):
            yield Guess(bic.value.replace(" ", ""), (bic.span,), labelled(bic, Concept.BIC))


def tax_id_guesses(index: DocumentIndex, concept: Concept) -> Iterator[Guess]:
    for order, code in enumerate(index.shaped(shapes.TAX_ID)):
        if _MONEY.fullmatch(code.value[-5:]) and not code.value[0].isalpha():
            continue
        anyones = labelled(code, Concept.SELLER_TAX_ID, "id")
        holds = vat_number_holds(code.value)
        anyones = max(anyones, 0.7 if holds else 0.0)
        buyers = labelled(code, Concept.BUYER_TAX_ID, "id")
        if index.roles_of(code.span.cell) & {"buyer", "recipient", "delivery"}:
            anyones, buyers = 0.0, max(anyones, buyers)
        score = buyers if concept is Concept.BUYER_TAX_ID else 0.0 if buyers else anyones
        # A VAT number goes before a national tax number.
        yield Guess.of(code, score and score + (0.0 if holds is None else 0.1) - 0.01 * min(order, 4))


def contact_guesses(index: DocumentIndex, concept: Concept) -> Iterator[Guess]:
    is_email = concept is Concept.SELLER_EMAIL
    for order, one in enumerate(index.shaped(shapes.EMAIL if is_email else shapes.PHONE)):
        if index.roles_of(one.span.cell) & NOT_SELLERS:
            continue
        is_alone = one.span == one.span.cell.whole and not one.label(Side.BEFORE) and _DIALLED.match(one.value)
        is_international = one.value.startswith("+") and not any("fax" in label.names for label in one.labels)
        score = max(labelled(one, concept), 0.8 if is_email or is_international else 0.65 if is_alone else 0.0)
        yield Guess.of(one, score - 0.01 * min(order, 4))


def _by_page(span: Span, index: DocumentIndex) -> float:
    return 1.0 if span.cell.page is index.cells[0].page else _LATER_PAGE
