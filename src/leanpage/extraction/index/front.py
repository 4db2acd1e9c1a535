"""What a document prints with no label, since its place says what it is: title, sender, addressee and signer."""

from collections.abc import Iterator, Sequence
from itertools import islice
from statistics import median

import regex

from leanpage.extraction.index.cells import Cell, Span
from leanpage.extraction.index.names import LEGAL_FORM

PERSON = regex.compile(r"\p{Lu}[\p{L}.'’-]*(?: (?:(?:van|von|de|der|da|di|del) )*\p{Lu}[\p{L}.'’-]*){1,3}")
INSTITUTION = regex.compile(
    r"(?i)univers|institu|depart|school|college|laborator|research|cent(?:er|re)\b|facult|academy|hospital|\bban[kqc]"
    r"|trust|foundation|associa|society|council|insurance|agency|clinic|\bfund\b"
)
_BETWEEN_NAMES = regex.compile(r"(?i)[\W\d_∗†‡]|\b(?:and|und|et|y|by|[a-z])\b")
_CLOSING = regex.compile(
    r"(?i)(?:(?:very truly )?yours(?: sincerely| faithfully| truly)?|sincerely(?: yours)?|(?:\w+ )?regards|respectfully"
    r"|cordialement|(?:mit )?\w+ grü(?:ß|ss)en?|atentamente|(?:cordiali|distinti) saluti"
    r"|met vriendelijke groet(?:en)?)[,.]?"
)
_SIGNATURE_HEIGHT = 7  # ems


def signatures_in(cells: Sequence[Cell]) -> Iterator[Cell]:
    """The lines under a letter's closing words."""
    for closing in (cell for cell in cells if _CLOSING.fullmatch(cell.text)):
        yield from islice(closing.downwards(_SIGNATURE_HEIGHT), 3)


def title_of(cells: Sequence[Cell]) -> list[Cell]:
    """The lines of the largest print in the upper half of a page."""
    upper = [cell for cell in cells if cell.box.top < cell.page.height / 2 and sum(map(str.isalpha, cell.text)) > 3]
    if not upper:
        return []
    largest = max(cell.size for cell in upper)
    lines = [first := next(cell for cell in upper if cell.size > 0.93 * largest)]
    if largest < 1.1 * median(cell.size for cell in cells) and not first.is_bold:
        return []
    for lower in islice(first.downwards(0.9), 3):
        if abs(lower.size - first.size) > 0.1 * first.size or lower.is_bold != first.is_bold:
            break
        lines.append(lower)
    return lines


def people_under(title: Cell) -> list[Span]:
    found: list[Span] = []
    for row in title.rows[title.row_number + 1 : title.row_number + 14]:
        if any("abstract" in cell.names or (cell.text[0].islower() and len(cell.text) > 60) for cell in row):
            break
        for cell in row:
            first = found[0].cell if found else cell
            if abs(cell.size - first.size) < 0.06 * cell.size and cell.is_bold == first.is_bold:
                found += people_in(cell)
    return found


def people_in(cell: Cell) -> list[Span]:
    """Only of a line that holds nothing else."""
    text = cell.text
    if INSTITUTION.search(text) or LEGAL_FORM.search(text) or _BETWEEN_NAMES.sub("", PERSON.sub("", text)):
        return []
    spans = [Span(cell, *match.span()) for match in PERSON.finditer(text)]
    return [span for span in spans if not all(term.is_known for term in span.terms)]
