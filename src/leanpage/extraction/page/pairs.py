"""Text that stands after or under its label."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import regex

from leanpage.extraction.meaning.terms import Term, is_unspaced
from leanpage.extraction.page.cells import Cell, Span
from leanpage.extraction.page.choosing import Guess
from leanpage.extraction.page.index import DocumentIndex, is_prose, runs_on
from leanpage.extraction.page.labels import strangers_in
from leanpage.extraction.page.names import address_likeness
from leanpage.extraction.page.query import Query

_COLON = regex.compile(r"(?<!\d(?=:\d))[:：](?!//)|\.{4,}|_{3,}|…{2,}")
_BRACKETS = regex.compile(r"\([^()]{0,80}\)|（[^（）]{0,40}）")
_NUMBERING = regex.compile(r"(?:§ ?)?\d{1,2}[a-z]?[.)]? ")
_WORD_AND_FIGURE = regex.compile(r"\p{L}+ \d+")  # "Room 12" beside "Floor 3" is not its label
_BLANK = regex.compile(r"(?i)[\W_]*(?:n/a)?[\W_]*")
_NOUNS = frozenset(
    ("number", "id", "code", "date", "name", "amount", "address", "method", "terms", "reference", "phone")
)
_LONGEST_LABEL = 12  # terms
_MOST_LINES = 30
_SAME_LABEL = 0.9


@dataclass(frozen=True, slots=True)
class Pair:
    label: Span
    value: Span
    score: float


def pairs_for(query: Query, index: DocumentIndex) -> Iterator[Pair]:
    for cell in index.cells_with(index.kin(query.names)):
        for label, rest, weight in _labels_in(cell):
            if (fit := weight * _fit(query, label, index)) < 0.3:
                continue
            if rest.text:
                values = [(rest, 1.0)]
            else:
                values = _beside(label) if rest.end == len(cell.text) or not rest.following.trimmed().text else []
            yield from (Pair(label, value, fit * its) for value, its in values if not _BLANK.fullmatch(value.text))


def without_namesakes(guesses: Iterable[Guess], query: Query, index: DocumentIndex) -> Iterator[Guess]:
    """Where the field's label is left blank, the same label further on is someone else's."""
    blanks: dict[str, Cell] = {}
    for cell in index.cells_with(index.kin(query.names)):
        label = cell.whole.trimmed()
        is_bare = label.following.text.strip(" _") in (":", "：")
        if is_bare and _fit(query, label, index) > _SAME_LABEL and not _beside(label):
            blanks.setdefault(label.text, cell)
    for guess in guesses:
        first = guess.spans[0]
        lead = first.preceding if first.start or not first.cell.before else first.cell.before.whole
        blank = blanks.get(lead.trimmed().text)
        is_asked_for = bool(index.roles_of(first.cell) & query.names)
        if not blank or first.cell.place < blank.place or is_asked_for:
            yield guess


def _fit(query: Query, label: Span, index: DocumentIndex) -> float:
    """A label may be printed in two languages, or with an explanation in brackets."""
    asides = [label.part(*match.span()) for match in _BRACKETS.finditer(label.text)]
    terms = label.terms
    readings = [terms, [term for term in terms if not any(one.start <= term.start < one.end for one in asides)]]
    readings += [label.part(*match.span()).terms for match in regex.finditer(r"[^/]+", label.text) if "/" in label.text]
    roles = index.roles_of(label.cell) | index.subjects
    return max(
        query.fit(one, roles) * (1 if one is terms else 0.93) if len(one) <= _LONGEST_LABEL else 0.0 for one in readings
    )


def _labels_in(cell: Cell) -> Iterator[tuple[Span, Span, float]]:
    """Each possible label with the rest of the cell that belongs to it."""
    text = cell.text
    colons = [colon for colon in _COLON.finditer(text) if colon.start()]
    starts = [0] + [_label_start(cell, one.end(), other.start()) for one, other in pairwise(colons)]
    for colon, start, end in zip(colons, starts, [*starts[1:], len(text)], strict=False):
        yield Span(cell, start, colon.start()), Span(cell, colon.end(), end).trimmed(",;，；"), 0.97
    if not colons and not runs_on(cell) and not _is_street(cell):
        are_pairs = all(one and _WORD_AND_FIGURE.fullmatch(one.text) for one in (cell, cell.after))
        yield cell.whole, Span(cell, len(text), len(text)), 0.7 if are_pairs and "address" not in cell.names else 0.93
        yield from _labels_without_colon(cell)


def _is_street(cell: Cell) -> bool:
    """ "412 Dock Street" is no label for a street."""
    has_own_words = bool(strangers_in(cell.terms) and regex.search(r"\d", cell.text))
    return "street" in cell.names and has_own_words and address_likeness(cell.whole) > 0


def _labels_without_colon(cell: Cell) -> Iterator[tuple[Span, Span, float]]:
    """As in "Policy no. AB-123", "Abstract—We show" or "姓名 张三"."""
    text = cell.text
    for term in cell.terms[:5]:
        label, rest = Span(cell, 0, term.end), Span(cell, term.end, len(text)).trimmed(".-–—#°")
        if not rest.text or (text[term.end].isalnum() and not is_unspaced(text[term.end])):
            continue
        parting = text[term.end : rest.start]
        is_parted = parting.strip() in ("—", "–", ".") and len(rest.text) > 20 and rest.text[0].isupper()
        if " " not in parting and not is_parted and parting not in (".", "#", ""):
            continue
        if is_parted or regex.match(r"(?:\p{Lu}{1,3} )?[!-~]*\d", rest.text):
            yield label, Span(cell, rest.start, len(text)), 0.88
        elif is_unspaced(rest.text[0]) and term.is_known and term.end > 1 and not is_prose(cell):
            yield label, rest, 0.88 if text[term.end] == " " else 0.6
        elif rest.text[0].isupper() and not is_prose(cell) and not any(one.is_known for one in rest.terms[:1]):
            yield label, rest, 0.6


def _label_start(cell: Cell, start: int, end: int) -> int:
    """Between two colons stand a value and the next label."""
    between = Span(cell, start, end)
    if parting := regex.search(r"(?r)[,;|·•，；] ?| [-–] ", between.text):
        return start + parting.end()
    words = list(regex.finditer(r"\S+", between.text))
    if len(words) > 1 and is_unspaced(words[-1][0][-1]):
        return start + words[-1].start()
    at = len(words) - 1
    while at > 1 and len(words) - at < 4 and _is_label_word(between.part(*words[at - 1].span())):
        at -= 1
    return start + words[at].start() if words else end


def _is_label_word(word: Span) -> bool:
    touching = [term for term in word.cell.terms if term.start < word.end and word.start < term.end]
    return not regex.search(r"\d", word.text) and all(term.is_known for term in touching)


def _beside(label: Span) -> list[tuple[Span, float]]:
    cell = label.cell
    after, below = cell.after, cell.below(1.9)
    has_colon = label.end < len(cell.text) or bool(after and after.text[0] in ":：")
    right = 0.0 if after is None or is_label(after) or runs_on(after) else 1.0
    down = 0.0 if below is None or is_label(below) or below.text[0] in ":：" else 0.9
    if below and down and below.before and below.before.text.endswith(":"):
        down *= 0.4 if 0 < cell.box.left - below.before.box.right < 6 * cell.size else 1
    if after and below and right and down:
        is_far = after.box.left - cell.box.right > 0.33 * cell.page.width and below.after is None
        right, down = (0.3, down) if is_far or (not has_colon and _is_head_row(cell, after, below)) else (right, 0.3)
    elif below and down and has_colon and below.after and not is_label(below.after) and not after:
        down = 0.4  # the label's own value is left blank, and another row follows
    return [(one.whole.trimmed(), weight) for one, weight in ((after, right), (below, down)) if one and weight]


def _is_head_row(cell: Cell, after: Cell, below: Cell) -> bool:
    """Whether the cell after a label is another label, rather than the cell below it."""
    if after.is_bold != cell.is_bold and not cell.is_scanned:
        return False
    if not cell.is_scanned and (below.is_bold != cell.is_bold or abs(below.size - cell.size) > 0.08 * cell.size):
        return abs(after.size - cell.size) < 0.08 * cell.size
    if any(regex.search(r"\d", one.text) for one in cell.row):
        return False
    if len(cell.row) == len(below.row) and all(regex.search(r"\d", one.text) for one in below.row):
        return True
    wordings = sum(bool(one.terms) and all(term.is_known for term in one.terms) for one in cell.row)
    is_below_a_word = not regex.search(r"\d", below.text) and all(term.is_known for term in below.terms)
    is_like_next = len(cell.row) == len(below.row) > 2 and len(cell.row) % 2 == 1
    return (2 * wordings > len(cell.row) or is_like_next) and not is_below_a_word


def is_label(cell: Cell) -> bool:
    text = cell.text.lstrip(":： ")
    colon = _COLON.search(text)
    if colon and 0 < colon.start() < 30 and not regex.search(r"\d", text[: colon.start()]):
        return True
    if cell.after and cell.after.text[0] in ":：":
        return True
    numbering = _NUMBERING.match(text)
    if regex.search(r"\d", text[numbering.end() if numbering else 0 :]):
        return False
    return len(cell.terms) < 6 and _is_wording(cell.terms)


def _is_wording(terms: list[Term]) -> bool:
    known = [term.name for term in terms if term.is_known]
    return bool(_NOUNS.intersection(known)) and len(known) >= len(terms) - 1


def lines_of(pair: Pair) -> list[Span]:
    """The value with the lines that it wraps onto."""
    lines, first = [pair.value], pair.value
    cell = first.cell
    if first.following.trimmed(",;").text:
        return lines
    left = first.box.left
    for lower in cell.downwards(0.75):
        is_hanging = abs(lower.box.left - left) < 0.6 * cell.size and left > pair.label.box.right
        is_wrapped = is_prose(lines[-1].cell) and not is_label(lower) and lower.box.left < left + cell.size
        has_label = lower.before is not None and lower.before.box.overlap_x(pair.label.box) > 0 and is_hanging
        is_alike = abs(lower.size - cell.size) < 0.2 * cell.size
        if (
            len(lines) >= _MOST_LINES
            or has_label
            or not is_alike
            or not (is_wrapped or (is_hanging and not is_label(lower)))
        ):
            break
        if not is_hanging and (lower.after or lower.box.right > lines[-1].cell.box.right + 4 * cell.size):
            break
        lines.append(lower.whole)
    return lines
