"""What a paper, a report or a letter prints without a label: its title, its authors and who signed it."""

from collections.abc import Iterator
from itertools import islice
from statistics import median

import regex

from leanpage.extraction.page.cells import Cell, Span
from leanpage.extraction.page.choosing import Guess
from leanpage.extraction.page.index import DocumentIndex
from leanpage.extraction.page.names import LEGAL_FORM

_PERSON = regex.compile(r"\p{Lu}[\p{L}.'’-]*(?: (?:(?:van|von|de|der|da|di|del) )*\p{Lu}[\p{L}.'’-]*){1,3}")
_INSTITUTION = regex.compile(
    r"(?i)univers|institu|depart|school|college|laborator|research|cent(?:er|re)|facult|academy|hospital|\binc\b|abstract"
)
_BETWEEN_NAMES = regex.compile(r"(?i)[\W\d_∗†‡]|\b(?:and|und|et|y|by|[a-z])\b")
_CLOSING = regex.compile(
    r"(?i)(?:yours (?:sincerely|faithfully|truly)|sincerely(?: yours)?|(?:\w+ )?regards|respectfully|cordialement"
    r"|(?:mit )?\w+ grü(?:ß|ss)en?|atentamente|(?:cordiali|distinti) saluti|met vriendelijke groet(?:en)?)[,.]?"
)
_SIGNATURE_HEIGHT = 7  # ems


def signer_guesses(index: DocumentIndex) -> Iterator[Guess]:
    """The person under a letter's closing words."""
    for closing in (cell for cell in index.cells if _CLOSING.fullmatch(cell.text)):
        for lower in islice(closing.downwards(_SIGNATURE_HEIGHT), 2):
            if (people := _people(lower)) and not LEGAL_FORM.search(lower.text):
                yield Guess(people[0].text, (people[0],), 0.75)
                break


def title_guesses(index: DocumentIndex) -> Iterator[Guess]:
    if lines := _title(index):
        usual = median(cell.size for cell in index.pages[0])
        score = 0.85 if lines[0].size > 1.3 * usual else 0.65
        yield Guess(" ".join(cell.text for cell in lines), tuple(cell.whole for cell in lines), score)


def authors(index: DocumentIndex) -> list[Guess]:
    lines = _title(index)
    if not lines:
        return []
    last, found = lines[-1], list[Span]()
    for row in last.rows[last.row_number + 1 : last.row_number + 14]:
        if any("abstract" in cell.names or (cell.text[0].islower() and len(cell.text) > 60) for cell in row):
            break
        for cell in row:
            is_alike = not found or abs(cell.size - found[0].cell.size) < 0.06 * cell.size
            if is_alike and (not found or cell.is_bold == found[0].cell.is_bold):
                found += _people(cell)
    return [Guess(span.text, (span,), 0.7) for span in found]


def _people(cell: Cell) -> list[Span]:
    """Only of a line that holds nothing else."""
    if _INSTITUTION.search(cell.text) or _BETWEEN_NAMES.sub("", _PERSON.sub("", cell.text)):
        return []
    spans = [Span(cell, *match.span()) for match in _PERSON.finditer(cell.text)]
    return [span for span in spans if not all(term.is_known for term in span.terms)]


def _title(index: DocumentIndex) -> list[Cell]:
    cells = index.pages[0] if index.pages else []
    upper = [
        cell
        for cell in cells
        if cell.box.top < cell.page.height / 2
        and sum(map(str.isalpha, cell.text)) > 3
        and cell.box.width > cell.box.height
    ]
    if not upper:
        return []
    largest = max(cell.size for cell in upper)
    first = next(cell for cell in upper if cell.size > 0.93 * largest)
    if largest < 1.1 * median(cell.size for cell in cells) and not first.is_bold:
        return []
    lines = [first]
    for lower in first.downwards(0.9):
        if len(lines) > 3 or abs(lower.size - first.size) > 0.1 * first.size or lower.is_bold != first.is_bold:
            break
        lines.append(lower)
    return lines
