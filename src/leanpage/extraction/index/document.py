"""Everything that is read off a document once, however many fields ask for it."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

import regex

from leanpage.extraction.index import shapes
from leanpage.extraction.index.boxes import box_entries
from leanpage.extraction.index.cells import Cell, cells_of, is_prose
from leanpage.extraction.index.entries import Entry
from leanpage.extraction.index.form_page import FormPage
from leanpage.extraction.index.headings import Column, Headings
from leanpage.extraction.index.labels import Label, labels_in
from leanpage.extraction.index.sections import ROLES, Section, sections_of
from leanpage.extraction.index.sentences import Sentence, sentences_of
from leanpage.extraction.index.ticks import tick_entries
from leanpage.extraction.index.values import Value, dates_at, numbers_at, shaped_in
from leanpage.extraction.index.widgets import text_entries
from leanpage.extraction.meaning.likeness import letters_of
from leanpage.extraction.meaning.terms import Term
from leanpage.extraction.normal import Conventions
from leanpage.extraction.text import PageText

_OF_BILLS = frozenset(("invoice", "receipt", "total", "subtotal", "tax", "due", "cash", "card", "paid", "change"))
_FIGURE = regex.compile(r"\d")


class DocumentIndex:
    def __init__(self, texts: list[PageText], conventions: Conventions, roles: Iterable[str] = ()) -> None:
        self.conventions, self._texts = conventions, texts
        self.pages = [cells for text in texts if (cells := cells_of(text))]
        self.cells = [cell for cells in self.pages for cell in cells]
        self.turned = [cell for text in texts for part in text.turned for cell in cells_of(part)]
        self._roles = ROLES.union(roles)
        self._shaped: dict[regex.Pattern[str], list[Value]] = {}

    @cached_property
    def labels(self) -> dict[str, list[Label]]:
        """By their text."""
        labels: defaultdict[str, list[Label]] = defaultdict(list)
        for label in (label for cell in (*self.cells, *self.turned) for label in labels_in(cell)):
            labels[label.text].append(label)
        return dict(labels)

    @cached_property
    def entries(self) -> list[Entry]:
        """Of widgets, checkboxes and captioned boxes."""
        forms = [FormPage(text) for text in self._texts]
        entries = [entry for form in forms for entry in (*text_entries(form), *tick_entries(form))]
        labels = {entry.label for entry in entries}
        boxed = (entry for form in forms if not self.is_typed_in for entry in box_entries(form))
        return entries + [entry for entry in boxed if entry.value or (entry.is_fixed and entry.label not in labels)]

    @cached_property
    def is_typed_in(self) -> bool:
        return any(widget.value for text in self._texts for widget in text.page.widgets)

    @cached_property
    def sentences(self) -> list[Sentence]:
        return sentences_of(self.pages, list(self._headings.values()))

    @cached_property
    def letters(self) -> str:
        """Of the whole text, to count how often it names something."""
        return "".join(letters_of(cell.text) for cell in self.cells)

    def heading_of(self, cell: Cell) -> Cell | None:
        headings = self._headings.get(cell.page.number)
        return headings.sections.get(cell) if headings else None

    def column_of(self, cell: Cell) -> Column | None:
        """For a cell of figures."""
        headings = self._headings.get(cell.page.number)
        return headings.columns.get(cell) if headings else None

    def em_at(self, cell: Cell) -> float:
        """The usual size of print on its page."""
        headings = self._headings.get(cell.page.number)
        return headings.em if headings else cell.size

    def section_of(self, cell: Cell) -> str:
        """Whom or what it is about."""
        heading = self.heading_of(cell)
        roles = self.roles_of(cell)
        return (
            " ".join(sorted(roles))
            if roles and not (heading and heading.names >= roles)
            else heading.text
            if heading
            else ""
        )

    @cached_property
    def _headings(self) -> dict[int, Headings]:
        return {cells[0].page.number: Headings(cells) for cells in self.pages}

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

    @cached_property
    def vocabulary(self) -> dict[str, list[Cell]]:
        cells: defaultdict[str, list[Cell]] = defaultdict(list)
        for cell in self.cells:
            for name in cell.names:
                cells[name].append(cell)
        return dict(cells)

    @cached_property
    def dates(self) -> list[Value]:
        return [date for cell in self.cells for date in dates_at(cell.whole, self.conventions)]

    @cached_property
    def numbers(self) -> list[Value]:
        return [number for cell in self.cells for number in numbers_at(cell.whole, self.conventions)]

    def shaped(self, shape: regex.Pattern[str]) -> list[Value]:
        if shape not in self._shaped:
            self._shaped[shape] = [one for cell in self.cells for one in shaped_in(cell.whole, shape)]
        return self._shaped[shape]


def known(terms: Iterable[Term]) -> frozenset[str]:
    return frozenset(term.name for term in terms if term.is_known)
