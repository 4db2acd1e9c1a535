"""Where one document of a file ends and the next begins. Pure."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import regex

from leanpage.document.model import DocumentData
from leanpage.extraction.concepts import Concept
from leanpage.extraction.embedded import invoices_in
from leanpage.extraction.index.document import DocumentIndex
from leanpage.extraction.index.labels import colon_labels
from leanpage.extraction.invoices.guesses import Guess, best_of
from leanpage.extraction.invoices.particulars import date_guesses, number_guesses
from leanpage.extraction.invoices.totals import totals_of
from leanpage.extraction.meaning.likeness import letters_of
from leanpage.extraction.normal import Conventions, conventions_of
from leanpage.extraction.text import PageText

_PAGE_NUMBER = regex.compile(
    r"(?i)\b(?:page|seite|blatt|p[aá]gina|pag|strona|sida)\.?:? ?(\d{1,3})"
    r"(?: ?(?:of|von|de|di|sur|van|z|av|/) ?(\d{1,3}))?\b|第 ?(\d{1,3}) ?页"
)
_HEAD_ROWS, _FOOT_ROWS = 24, 3
_SURE = 0.8  # of the pack's scores
_SHARED_LABELS, _LEAST_CHANGES = 0.75, 2


@dataclass(frozen=True, slots=True)
class _Head:
    """What a page says of the document that it belongs to."""

    page: int | None  # as printed
    is_last: bool  # by its printed number
    number: str | None
    date: str | None
    has_total: bool
    opening: str
    entries: dict[str, str]  # the text beside each label


def documents_in(
    document: DocumentData, texts: list[PageText], languages: tuple[str, ...], may_start: Container[int] | None = None
) -> list[DocumentData]:
    """One at least. An electronic invoice goes with the pages that print its number, or else with the first.

    `may_start` has the numbers of the pages on which one can begin, if not all can.
    """
    chosen = [at for at, page in enumerate(document.pages) if may_start is None or page.number in may_start]
    if len(chosen) < 2:
        return [document]
    starts = [chosen[at] for at in _starts([texts[at] for at in chosen], conventions_of(texts, languages))]
    if len(starts) == 1:
        return [document]
    bounds = list(pairwise([*starts, len(document.pages)]))
    parts = [replace(document, pages=document.pages[start:end], attachments=[]) for start, end in bounds]
    printed = [
        letters_of("".join(one.text for text in texts[start:end] for one in text.phrases)) for start, end in bounds
    ]
    for attachment in document.attachments:
        facts = (
            invoice.facts.get(Concept.DOCUMENT_NUMBER)
            for invoice in invoices_in(replace(document, attachments=[attachment]))
        )
        number = next((letters_of(str(fact.value)) for fact in facts if fact), "")
        parts[next((at for at, text in enumerate(printed) if number in text), 0)].attachments.append(attachment)
    return parts


def page_range(numbers: Sequence[int]) -> str:
    return "-".join(map(str, dict.fromkeys([*numbers[:1], *numbers[-1:]])))


def _starts(texts: list[PageText], conventions: Conventions) -> list[int]:
    starts, heads = [0], list[_Head]()  # of the current document's pages
    for at, text in enumerate(texts):
        if text.rows:
            head = _head_of(text, conventions)
            if heads and _begins(head, heads[0], heads[-1]):
                starts.append(at)
                heads.clear()
            heads.append(head)
    return starts


def _begins(head: _Head, first: _Head, last: _Head) -> bool:
    if head.page is not None and head.page > 1:
        return False
    if head.number and first.number:  # the same number heads a copy, or a further page
        return head.number != first.number
    if head.page == 1 and last.is_last:
        return True
    if head.has_total and last.has_total and head.date and first.date and head.date != first.date:
        return True
    shared = head.entries.keys() & first.entries.keys()
    is_same_form = head.opening == first.opening and len(shared) >= _SHARED_LABELS * len(head.entries | first.entries)
    return is_same_form and sum(head.entries[label] != first.entries[label] for label in shared) >= _LEAST_CHANGES


def _head_of(text: PageText, conventions: Conventions) -> _Head:
    top = DocumentIndex([replace(text, rows=text.rows[:_HEAD_ROWS], turned=())], conventions)
    margins = " ".join(
        one.text for row in (*text.rows[:_HEAD_ROWS], *text.rows[-_FOOT_ROWS:]) for one in row if len(one.text) < 40
    )
    counted = _PAGE_NUMBER.search(margins)
    number = date = total = None
    if top.cells_with(("invoice", "receipt", "bill", "total")) and top.is_bill:
        number = _sure(best_of(number_guesses(top, Concept.DOCUMENT_NUMBER, frozenset())))
        date = _sure(best_of(date_guesses(top, Concept.ISSUE_DATE)))
        total = date and _sure(best_of(totals_of(DocumentIndex([text], conventions))[Concept.GRAND_TOTAL]))
    entries = {
        letters_of(label.text): letters_of(label.following.text) or letters_of(cell.after.text if cell.after else "")
        for cell in top.cells
        for label in colon_labels(cell)[:1]
    }
    page = int(counted[1] or counted[3]) if counted else None
    opening = letters_of(regex.sub(r"\d", "", text.rows[0][0].text))
    return _Head(
        page, bool(counted and counted[1] and counted[1] == counted[2]), number, date, bool(total), opening, entries
    )


def _sure(guess: Guess | None) -> str | None:
    return letters_of(str(guess.value)) if guess and guess.score >= _SURE else None
