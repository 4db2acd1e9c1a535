"""The stretches of print that may name a value."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile
from statistics import median

import regex

from leanpage.extraction.index.cells import Cell, Span, is_prose, runs_on
from leanpage.extraction.meaning.terms import is_unspaced

COLON = regex.compile(r"(?<!\d(?=:\d))[:：](?!//)|\?(?= |$)|\.{4,}|_{3,}|…{2,}")
_MOST_WORDS = 16
_NUMBERING = regex.compile(r"(?:§ ?)?\d{1,2}[a-z]?[.)]? ")
_NUMBERED = regex.compile(r"(\d{1,2})[a-z]?[.)]? \p{Lu}")
_LEAST_NUMBERED = 3
_BEFORE_FIGURES = regex.compile(r"\p{L}\D*?(?=[ #.$€£¥(]+(?:\p{Lu}{1,4}[-/ ]?)?\d)")
_RUN_IN = regex.compile(r"\p{Lu}\p{L}+(?: \p{L}+){0,2}(?=\s?[—–]\s?\p{Lu}|\. \p{Lu})")  # Abstract—We show
_PARTING = regex.compile(r"(?r)[,;|·•，；] ?| [-–] |\d\S* (?=\p{L})|(?<=\p{Ll}{4})\. ")
_NOUNS = frozenset(
    ("number", "id", "code", "date", "name", "amount", "address", "method", "terms", "reference", "phone")
)


@dataclass(frozen=True, slots=True)
class Label:
    span: Span
    text: str
    other_line: Cell | None = None  # of a label that wraps

    @staticmethod
    def of(span: Span) -> "Label":
        return Label(span, span.text)

    @property
    def has_colon(self) -> bool:
        cell = self.span.cell
        return bool(COLON.match((self.span.following.text or (cell.after.text if cell.after else "")).lstrip(" .")))


def labels_in(cell: Cell) -> Iterator[Label]:
    if before_colons := colon_labels(cell):
        yield from map(Label.of, before_colons)
        yield from _wrapped(before_colons[0])
    elif _may_be_label(cell.text) and not runs_on(cell):
        yield Label.of(cell.whole.trimmed())
        yield from _wrapped(cell.whole.trimmed())
        if not is_prose(cell) and (match := _BEFORE_FIGURES.match(cell.text)):
            yield Label.of(Span(cell, *match.span()))
        if not is_prose(cell) and (known := list(takewhile(lambda term: term.is_known, cell.terms))):
            lead = Span(cell, 0, known[-1].end)
            if known != cell.terms and regex.match(r" [\p{Lu}\p{Han}]", lead.following.text):
                yield Label.of(lead)
    if len(cell.text) > 40 and (match := _RUN_IN.match(cell.text)) and not runs_on(cell):
        yield Label.of(Span(cell, *match.span()))


def colon_labels(cell: Cell) -> list[Span]:
    colons = [colon for colon in COLON.finditer(cell.text) if colon.start()]
    starts = [0] + [_label_start(cell, one.end(), other.start()) for one, other in pairwise(colons)]
    labels = (Span(cell, start, colon.start()).trimmed() for colon, start in zip(colons, starts, strict=False))
    return [label for label in labels if _may_be_label(label.text)]


def numbered_captions(cells: Sequence[Cell]) -> set[Cell]:
    """Those of a page whose numbers count up in one size of print, as a tax form's do."""
    numbers = {cell: int(match[1]) for cell in cells if (match := _NUMBERED.match(cell.text))}
    size = median(cell.size for cell in numbers) if numbers else 0
    numbers = {cell: number for cell, number in numbers.items() if cell.size < 1.2 * size}
    printed = set(numbers.values())
    is_counted = sum(number + 1 in printed for number in printed) >= _LEAST_NUMBERED
    return {cell for cell in numbers if is_counted and not colon_labels(cell)}


def is_label(cell: Cell) -> bool:
    """Whether it surely is one."""
    text = cell.text.lstrip(":： ")
    colon = COLON.search(text)
    if colon and 0 < colon.start() < 30 and not regex.search(r"\d", text[: colon.start()]):
        return True
    if cell.after and cell.after.text[0] in ":：":
        return True
    numbering = _NUMBERING.match(text)
    if regex.search(r"\d", text[numbering.end() if numbering else 0 :]):
        return False
    known = [term.name for term in cell.terms if term.is_known]
    return len(cell.terms) < 6 and bool(_NOUNS.intersection(known)) and len(known) >= len(cell.terms) - 1


def _may_be_label(text: str) -> bool:
    letters = sum(map(str.isalpha, text))
    return 0 < letters >= sum(map(str.isdecimal, text)) and text.count(" ") < _MOST_WORDS and len(text) < 140


def _wrapped(lower: Span) -> Iterator[Label]:
    """Its value may stand beside either line."""
    cell = lower.cell
    upper = None if lower.start else cell.above(0.7)
    if not upper or abs(upper.box.left - cell.box.left) > 3 * cell.size or abs(upper.size / cell.size - 1) > 0.25:
        return
    runs_into = cell.text[0].islower() or cell.text[0] == "("
    first = next(iter(colon_labels(upper)), upper.whole)
    is_open = first == upper.whole and not (upper.after and cell.after and not cell.is_scanned)
    if (runs_into or is_open) and _may_be_label(text := f"{first.text} {lower.text}") and not is_prose(upper):
        yield Label(lower, text, upper)
        yield Label(first, text, cell)


def _label_start(cell: Cell, start: int, end: int) -> int:
    """Between two colons stand a value and the next label."""
    between = Span(cell, start, end)
    if parting := _PARTING.search(between.text):
        start += parting.end()
    if phrases := [at for at in cell.starts if start + 1 < at < end - 1]:
        return phrases[-1]
    if parting:
        return start
    words = list(regex.finditer(r"\S+", between.text))
    at = len(words) - 1
    while at > 1 and len(words) - at < 4 and not is_unspaced(words[at][0][-1]):
        if not (words[at][0].islower() or _is_label_word(between.part(*words[at - 1].span()))):
            break
        at -= 1
    return start + words[at].start() if words else end


def _is_label_word(word: Span) -> bool:
    touching = [term for term in word.cell.terms if term.start < word.end and word.start < term.end]
    return not regex.search(r"\d", word.text) and all(term.is_known for term in touching)
