"""The seller's name, which most bills print with no label."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

import regex

from leanpage.extraction.index import shapes
from leanpage.extraction.index.cells import Cell, Span, is_prose
from leanpage.extraction.index.document import DocumentIndex
from leanpage.extraction.index.labels import is_label
from leanpage.extraction.index.names import (
    LEGAL_FORM,
    REGISTRATION,
    TRADE,
    address_likeness,
    has_postcode,
    is_country,
)
from leanpage.extraction.index.ocr_errors import corrected
from leanpage.extraction.invoices.guesses import Guess
from leanpage.extraction.invoices.parties import (
    BUYERS,
    HEAD_ROWS,
    HONOURED,
    NOT_SELLERS,
    SELLERS,
    as_name,
    has_sellers_mark,
    heads_address,
    is_sentence,
    label_of,
    name_key,
    named_as,
    value_after,
)
from leanpage.extraction.meaning.terms import is_unspaced
from leanpage.extraction.normal import dates_in

_NOT_THE_SELLER = regex.compile(r"(?i)\b(?:c/o|attn)\b|©|\(c\)")
_GREETING = regex.compile(
    r"(?i)\b(?:thanks?|welcome|willkommen|danke|merci|bienven\w+|gracias|grazie|copy|logo)\b|欢迎"
)
_CODE = regex.compile(r"#|\p{L}\d{3}")  # such a line is a reference, or names a branch or a clerk
_LETTER_WIDTH = 45  # ems; a till roll is narrower
_LIKELY = 0.5


def seller_guesses(index: DocumentIndex) -> list[Guess]:
    guesses = [guess for guess in named_as(index, SELLERS) if _is_no_reference(guess)]
    if not index.cells:
        return guesses
    buyers = {name_key(guess.value) for guess in named_as(index, BUYERS)}
    ends = [*index.pages[0], *(index.pages[-1] if len(index.pages) > 1 else ())]
    names = [name for cell in ends if not index.roles_of(cell) & NOT_SELLERS and (name := _name_in(cell))]
    guesses = guesses or [guess for guess in _by_label(ends, index) if _is_no_reference(guess)]
    counts, domains = Counter(name_key(name.text) for name in names), _domains(index)
    ceiling = 0.65 if guesses else 1.5
    is_first = True
    for name in names:
        key = name_key(name.text)
        if key in buyers or not (score := _as_seller(name, index)):
            continue
        if not (index.is_bill or _is_letterhead(name)):
            continue
        has_domain = any(domain in key or (len(key) > 4 and key in domain) for domain in domains)
        score += 0.08 * min(counts[key] - 1, 2) + 0.15 * has_domain
        if not (buyers or has_domain) and counts[key] == 1 and _is_in_window(name):
            score -= 0.22
        elif is_first and score > 0.4:
            is_first, score = False, score + 0.08
        score += 0.5 * max(score - _LIKELY, 0)  # cues that agree are worth more than their sum
        guesses.append(Guess(corrected(name), (name,), min(score, ceiling)))
    return guesses


def _is_no_reference(guess: Guess) -> bool:
    return not _CODE.search(guess.value.split(" ")[0]) or bool(LEGAL_FORM.search(guess.value))


def _domains(index: DocumentIndex) -> list[str]:
    """Of the web and email addresses, without their endings."""
    found = [one for shape in (shapes.EMAIL, shapes.URL) for one in index.shaped(shape)[:10]]
    own = [one.value for one in found if not index.roles_of(one.span.cell) & NOT_SELLERS]
    keys = [name_key(regex.sub(r"(?i)^(?:.*@|https?://)?(?:www\.)?|\..*", "", address)) for address in own]
    return [key for key in keys if len(key) > 3]


def _by_label(cells: list[Cell], index: DocumentIndex) -> Iterator[Guess]:
    """After "Shop name:"."""
    for cell in cells:
        is_named = label_of(cell) == {"shop", "name"} and not index.roles_of(cell) & NOT_SELLERS
        if is_named and (value := value_after(cell)):
            yield from filter(None, [as_name(value, 0.88)])


def _name_in(cell: Cell) -> Span | None:
    span = cell.whole
    if lead := regex.match(r"[^:：]{2,20}[:：]", cell.text):
        span = Span(cell, lead.end(), len(cell.text))
        if not LEGAL_FORM.search(span.text):
            return None
    if (upper := cell.above(0.9)) and _is_only_form(cell.text):
        span = Cell([*upper.phrases, *cell.phrases], cell.rows, cell.row_number, cell.column).whole
    guess = as_name(span.trimmed(), 1.0)
    if not guess or len(guess.value) > 70 or _NOT_THE_SELLER.search(cell.text) or HONOURED.search(cell.text):
        return None
    if cell.after and HONOURED.match(cell.after.text):
        return None
    return guess.spans[0]


def _is_only_form(text: str) -> bool:
    """The second line of a name, such as "& Co. Ltd"."""
    rest, count = LEGAL_FORM.subn("", "- " + REGISTRATION.sub("", text))
    return count > 0 and sum(map(str.isalpha, rest)) < 2


def _as_seller(name: Span, index: DocumentIndex) -> float:
    cell, text = name.cell, name.text
    has_form = bool(LEGAL_FORM.search(text))
    is_at_head = cell.page is index.cells[0].page and cell.row_number < HEAD_ROWS
    if not has_form and not (is_at_head and _may_be_bare_name(name, index)):
        return 0.0
    score = 0.55 if has_form else 0.34 if TRADE.search(text) else 0.28
    score += 0.12 - 0.008 * cell.row_number if is_at_head else 0.0
    score += _by_neighbours(name)
    words = [word for word in text.split() if word[0].isalpha()]
    if not has_form and sum(map(str.isalpha, text)) < (2 if is_unspaced(text[0]) else 4):
        score -= 0.2
    if words and 2 * sum(word[0].islower() for word in words) > len(words) + has_form:
        score -= 0.15
    if "bank" in cell.names or regex.search(r"(?i)bank\b", text):
        score -= 0.05 if is_at_head else 0.3
    return score


def _may_be_bare_name(name: Span, index: DocumentIndex) -> bool:
    cell, text = name.cell, name.text
    if (
        _GREETING.search(text)
        or (is_prose(cell) and name == cell.whole)
        or dates_in(cell.text, index.conventions)
        or is_label(cell)
    ):
        return False
    if _CODE.search(text) or any(shapes.MONEY.search(one.text) for one in cell.row) or is_country(text):
        return False
    upper = cell.above(0.9)
    if has_postcode(cell.text.rpartition(",")[2]) and upper and address_likeness(upper.whole):  # a town's line
        return False
    return address_likeness(name) <= (0 if regex.search(r"[\d,]", text) else 1)


def _by_neighbours(name: Span) -> float:
    """A seller's name is followed by its address, its registration and ways to reach it."""
    lower = list(islice(name.cell.downwards(), 7))
    steps = next((n for n, one in enumerate(lower[:4]) if address_likeness(one.whole)), None)
    score = 0.0
    if address_likeness(name.following):
        score += 0.26
    elif steps is not None:
        score += 0.16 - 0.04 * sum(_name_in(one) is not None for one in lower[:steps])
    if any(REGISTRATION.match(one.strip()) for one in (name.following.text, *(one.text for one in lower[:1]))):
        score += 0.06
    if any(map(has_sellers_mark, lower)):
        score += 0.07
    return score


def _is_in_window(name: Span) -> bool:
    """A bare name and address, below the head of a letter, is the addressee's."""
    cell = name.cell
    if cell.page.width < _LETTER_WIDTH * cell.size or cell.row_number == 0 or not heads_address(cell):
        return False
    return not any(has_sellers_mark(one) for one in islice(cell.downwards(1.4), 7))


def _is_letterhead(name: Span) -> bool:
    lines = [name.following, *(cell.whole for cell in islice(name.cell.downwards(1.4), 4))]
    has_address = any(has_postcode(one.text) and address_likeness(one) and not is_sentence(one.text) for one in lines)
    return name.cell.row_number < HEAD_ROWS and has_address
