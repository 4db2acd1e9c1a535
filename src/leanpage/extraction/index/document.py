"""Everything that is read off a document once, however many fields ask for it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import regex

from leanpage.extraction.check_digits import is_iban
from leanpage.extraction.meaning.terms import Term, is_unspaced
from leanpage.extraction.normal import Conventions, amounts_in, dates_in
from leanpage.extraction.index import shapes
from leanpage.extraction.index.cells import Cell, Span, cells_of
from leanpage.extraction.index.nearest import Label, Side, labels_of
from leanpage.extraction.page.query import kin_of
from leanpage.extraction.index.sections import ROLES, Section, sections_of
from leanpage.extraction.text import PageText

_DIGIT = regex.compile(r"[\d零〇一二三四五六七八九十壹贰叁肆伍陆柒捌玖拾]")
_RANGE = regex.compile(
    r"(?i) ?(?:[-–—~～至到]|to|until|through|thru|bis(?: zum)?|au|al?|hasta(?: el)?|até|t/m|tot|から|起?至) ?"
)
_GLUED_BEFORE = regex.compile(r"(?r)(?:(?<!\p{Latin})(?:\p{Latin}|\p{Latin}{4,})|[\p{Latin}\d][/_]|\d-|#)$")
_GLUED_AFTER = regex.compile(r"[-/_]\d|\p{Latin}+\d")
_PROSE_WIDTH = 22  # ems; shorter lines are not wrapped text
_LONGEST_PASSAGE = 40  # lines
_PATTERN_SECONDS = 1.0
_SUBJECTS = frozenset(
    """
    account statement contract policy insurance loan report booking vehicle quote order claim invoice receipt
    """.split()  # noqa: SIM905
)
_HEAD_ROWS = 3
_OF_BILLS = frozenset(("invoice", "receipt", "total", "subtotal", "tax", "due", "cash", "card", "paid", "change"))
_FIGURE = regex.compile(r"\d")


@dataclass(eq=False)
class Value:
    span: Span
    value: Any
    alternatives: tuple[Any, ...] = ()
    implied: str | None = None  # a term that its place gives it: the first date of a range is a "start"

    @cached_property
    def labels(self) -> list[Label]:
        return labels_of(self.span)

    def label(self, side: Side) -> Label | None:
        return next((label for label in self.labels if label.side is side), None)

    @property
    def implied_terms(self) -> list[Term]:
        name = self.implied or ("rate" if self.is_percentage else None)
        return [Term(name, 0, 0, True)] if name else []

    @property
    def is_percentage(self) -> bool:
        return bool(shapes.PERCENT_AFTER.match(self.span.cell.text, self.span.end))


class DocumentIndex:
    def __init__(self, texts: list[PageText], conventions: Conventions, roles: Iterable[str] = ()) -> None:
        self.conventions = conventions
        self.pages = [cells for text in texts if (cells := cells_of(text))]
        self.cells = [cell for cells in self.pages for cell in cells]
        self._roles = ROLES.union(roles)
        self._kin: dict[str, list[str]] = {}
        self._shaped: dict[regex.Pattern[str], list[Value]] = {}

    @cached_property
    def sections(self) -> list[Section]:
        return [section for cells in self.pages for section in sections_of(cells, self._roles)]

    def roles_of(self, cell: Cell) -> frozenset[str]:
        return self._roles_by_cell.get(cell, frozenset())

    @cached_property
    def _roles_by_cell(self) -> dict[Cell, frozenset[str]]:
        roles = {cell: section.roles for section in self.sections for cell in section.cells}
        return roles | {section.heading.cell: section.roles for section in self.sections if section.heading}

    @cached_property
    def subjects(self) -> frozenset[str]:
        """What its head says that the document is about. Labels need not repeat that."""
        head = [cell for cell in self.pages[0] if cell.row_number < _HEAD_ROWS] if self.pages else []
        return _SUBJECTS & {name for cell in head if len(cell.terms) < 6 for name in cell.names}

    @cached_property
    def is_bill(self) -> bool:
        """Only on a bill may the first name be taken for the seller's, or a bare number for its own."""
        labels = [cell for cell in self.cells_with(_OF_BILLS) if len(cell.terms) < 7 and not is_prose(cell)]
        figured = [cell for cell in labels if any(_FIGURE.search(one.text) for one in cell.row)]
        return (
            any(
                cell.names & {"invoice", "receipt"} and len(known(cell.terms)) >= len(cell.terms) - 2 for cell in labels
            )
            or any(shapes.MONEY.search(one.text) for cell in figured for one in cell.row)
            or len({name for cell in figured for name in cell.names & _OF_BILLS}) > 2
        )

    def cells_with(self, names: Iterable[str]) -> list[Cell]:
        """Those that have any of these terms, in reading order."""
        return sorted({cell for name in names for cell in self.vocabulary.get(name, ())}, key=lambda cell: cell.place)

    def kin(self, names: frozenset[str]) -> frozenset[str]:
        """The document's own terms that may stand for any of these."""
        for name in names - self._kin.keys():
            self._kin[name] = kin_of(name, self.vocabulary)
        return frozenset(word for name in names for word in self._kin[name])

    @cached_property
    def vocabulary(self) -> dict[str, list[Cell]]:
        cells: defaultdict[str, list[Cell]] = defaultdict(list)
        for cell in self.cells:
            for name in cell.names:
                cells[name].append(cell)
        return dict(cells)

    @cached_property
    def dates(self) -> list[Value]:
        return [date for cell in self.cells for date in self.dates_in(cell)]

    @cached_property
    def numbers(self) -> list[Value]:
        return [number for cell in self.cells for number in self.numbers_in(cell)]

    @cached_property
    def passages(self) -> list[Cell]:
        """Running text, with its wrapped lines joined."""
        passages, taken = [], set()
        for cell in self.cells:
            if cell in taken or not is_prose(cell):
                continue
            lines = [cell]
            while len(lines) < _LONGEST_PASSAGE and is_prose(lines[-1]) and (lower := lines[-1].below(0.9)):
                if lower in taken or abs(lower.size - cell.size) > 0.25 * cell.size:
                    break
                lines.append(lower)
            taken.update(lines)
            phrases = [phrase for line in lines for phrase in line.phrases]
            passages.append(Cell(phrases, cell.rows, cell.row_number, cell.column))
        return passages

    def dates_in(self, cell: Cell) -> list[Value]:
        if not _DIGIT.search(cell.text):
            return []
        dates = [
            Value(Span(cell, one.start, one.end), one.value, one.alternatives)
            for one in dates_in(cell.text, self.conventions)
        ]
        for first, last in pairwise(dates):
            if _RANGE.fullmatch(cell.text, first.span.end, last.span.start):
                first.implied, last.implied = "start", "end"
                last.labels = first.labels
        return dates

    def numbers_in(self, cell: Cell) -> list[Value]:
        """Without those that are part of a code."""
        text = cell.text
        return [
            Value(Span(cell, one.start, one.end), one.value, one.alternatives)
            for one in (amounts_in(text, self.conventions) if _DIGIT.search(text) else ())
            if not text[one.start : one.end].isdecimal()
            or not (_GLUED_BEFORE.search(text, max(one.start - 8, 0), one.start) or _GLUED_AFTER.match(text, one.end))
        ]

    def shaped(self, shape: regex.Pattern[str]) -> list[Value]:
        if shape not in self._shaped:
            self._shaped[shape] = [one for cell in self.cells for one in shaped_in(cell.whole, shape)]
        return self._shaped[shape]


def shaped_in(span: Span, shape: regex.Pattern[str]) -> Iterator[Value]:
    """Raises TimeoutError for a schema's pattern that takes too long."""
    for match in shape.finditer(span.text, timeout=_PATTERN_SECONDS * (1 + len(span.text) / 1000)):
        found = span.part(*match.span())
        if shape is shapes.IBAN:
            found = _iban_in(found)
        if found.text.strip():
            yield Value(found, shapes.time_of(found.text) if shape is shapes.TIME else found.text)


def _iban_in(span: Span) -> Span:
    """The pattern runs on into a capitalised word that follows."""
    text = span.text
    return span.part(0, next((end for end in range(len(text), 14, -1) if is_iban(text[:end])), len(text))).trimmed()


def is_prose(cell: Cell) -> bool:
    has_words = cell.text.count(" ") >= 6 or sum(map(is_unspaced, cell.text)) > 14
    return has_words and cell.box.width > _PROSE_WIDTH * cell.size * (0.6 if cell.is_scanned else 0.8)


def runs_on(cell: Cell) -> bool:
    """Whether it carries on a sentence from the line above."""
    upper = cell.above(0.9)
    if (
        upper is None
        or not is_prose(upper)
        or upper.text.endswith((".", ":", "。", "："))
        or (upper.after and not is_prose(upper.after))
    ):
        return False
    return cell.text[0].islower() or (is_prose(cell) and abs(upper.box.left - cell.box.left) < cell.size)


def known(terms: Iterable[Term]) -> frozenset[str]:
    return frozenset(term.name for term in terms if term.is_known)
