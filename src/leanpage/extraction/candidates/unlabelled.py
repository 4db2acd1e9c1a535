"""Values that no label names: those at a document's head, under its closing words, or known by their look."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice

from leanpage.extraction.candidates.candidate import Candidate, Cues, text_of
from leanpage.extraction.candidates.labelled import of_address, segments_of
from leanpage.extraction.candidates.typed import about_value, choices_of, shape_of, values_in
from leanpage.extraction.fields import Type
from leanpage.extraction.index import front, shapes
from leanpage.extraction.index.addresses import Address, address_from
from leanpage.extraction.index.cells import Cell, Span, is_prose, runs_on
from leanpage.extraction.index.document import DocumentIndex
from leanpage.extraction.index.labels import COLON
from leanpage.extraction.index.names import LEGAL_FORM, address_likeness
from leanpage.extraction.meaning.kinds import FREE_FORM, Kind
from leanpage.extraction.meaning.query import Query
from leanpage.extraction.meaning.terms import terms_in

_HEAD_CELLS, _MOST = 14, 6


class Unlabelled:
    def __init__(self, index: DocumentIndex) -> None:
        self._index = index
        self._first = index.pages[0] if index.pages else []
        self._title = front.title_of(self._first)
        self._signatures = list(islice(front.signatures_in(index.cells), _MOST))

    def candidates(self, query: Query) -> Iterator[Candidate]:
        found = [*self._by_type(query), *self._choices(query)]
        if query.field.type is Type.TEXT and not query.field.choices and query.wordings:
            found += (one for address in self._addresses for one in of_address(address, query))
            found += self._lines(query) if query.kind in FREE_FORM else ()
        for one in found:
            cell = one.spans[0].cell
            one.cues |= self._about(cell)
            one.label = one.label or _lead(one.spans[0]) or self._implied(cell, query.kind)
            one.section = self._index.section_of(cell)
            yield one

    def _by_type(self, query: Query) -> Iterator[Candidate]:
        index, shape = self._index, shape_of(query)
        if not shape and query.kind not in (Kind.DATE, Kind.CODE, Kind.AMOUNT):
            return
        places = index.shaped(shape) if shape else index.dates if query.kind is Kind.DATE else None
        if places is None:  # codes and amounts are everywhere, and only those that head a document stand out
            cells = [cell for cell in self._first[:_HEAD_CELLS] if cell.text.count(" ") < 3]
        else:
            cells = list(dict.fromkeys(one.span.cell for one in places))
        few = dict.fromkeys((*cells[:_MOST], *cells[-2:]))
        values = [
            one for cell in (cells if query.is_list else few) for one in values_in(cell.whole, query, index.conventions)
        ]
        count = len({one.value for one in places or values})
        items = [
            Candidate(
                one.value,
                (one.span,),
                about_value(one) | {"order": order, "others": count - 1},
                "",
                one.implied or "",
                alternatives=one.alternatives,
            )
            for order, one in enumerate(values)
        ]
        if query.is_list and items:
            yield Candidate([], items[0].spans, {"typed": 1}, items=tuple({one.key: one for one in items}.values()))
        elif not query.is_list:
            yield from items

    def _choices(self, query: Query) -> Iterator[Candidate]:
        printed = []
        for choice, bag in choices_of(query.field):
            names = {term.name for term in terms_in(str(choice))}
            for cell in self._index.cells_with(sorted(names)[:1]) if len(bag.letters) > 2 else ():
                if names <= cell.names and not shapes.TICK.search(cell.text):
                    terms = [term for term in cell.terms if term.name in names]
                    printed.append((choice, Span(cell, terms[0].start, terms[len(names) - 1].end)))
        others = len({choice for choice, _ in printed}) - 1
        for choice, span in sorted(printed, key=lambda one: one[1].cell.place)[: 2 * _MOST]:
            rest = len(span.cell.text) - len(span.text)
            yield Candidate(choice, (span,), {"printed_choice": 1, "others": others, "letters_after": rest})

    def _lines(self, query: Query) -> Iterator[Candidate]:
        is_authors = query.is_list and "author" in query.everything.terms
        if self._title and is_authors and (people := front.people_under(self._title[-1])):
            yield Candidate(
                [], tuple(people), {}, "authors", items=tuple(Candidate(one.text, (one,), {}) for one in people)
            )
        if len(self._title) > 1 and not query.is_list:
            spans = tuple(cell.whole for cell in self._title)
            yield Candidate(text_of(spans), spans, {"lines": len(spans)})
        for cell in self._free_cells:
            parts = segments_of(cell.whole)
            for span in dict.fromkeys((cell.whole.trimmed(",;"), *parts[:4])):
                if any(map(str.isalpha, span.text)):
                    cues: Cues = {"segment": parts.index(span), "segments": len(parts)} if span in parts else {}
                    yield Candidate(span.text, (span,), cues | {"lines": 1})

    @cached_property
    def _free_cells(self) -> list[Cell]:
        cells = self._index.cells
        head = (cell for cell in self._first if not COLON.search(cell.text) and not runs_on(cell))
        firms = (cell for cell in cells if len(cell.text) < 70 and not is_prose(cell) and LEGAL_FORM.search(cell.text))
        named = {cell.text: cell for cell in reversed(list(islice(firms, 10 * _MOST))) if ":" not in cell.text}
        found = (*islice(head, _HEAD_CELLS), *self._title, *self._signatures, *list(named.values())[-_MOST:])
        return list(dict.fromkeys(found))

    @cached_property
    def _addresses(self) -> list[Address]:
        found: list[Address] = []
        for cell in self._index.cells[:600]:
            parts = segments_of(cell.whole) if "|" in cell.text or "·" in cell.text else [cell.whole]
            start = next((part for part in parts if address_likeness(part)), None)
            is_taken = found and any(line.cell is cell for line in found[-1].lines)
            if start and not is_taken and (address := address_from(Span(cell, start.start, len(cell.text)))):
                found.append(address)
        return found[:_MOST]

    @cached_property
    def _blocks(self) -> dict[Cell, int]:
        """The lines of each address on the first page, with the names over it. By the address's number."""
        blocks: dict[Cell, int] = {}
        for number, address in enumerate(self._addresses):
            cell, names = address.lines[0].cell, list[Cell]()
            while len(names) < 3 and (upper := (names or [cell])[-1].above(1.0)) and upper not in blocks:
                names.append(upper)
            if cell.page is self._first[0].page:
                blocks |= dict.fromkeys((*names, *(line.cell for line in address.lines)), number)
        return blocks

    def _implied(self, cell: Cell, kind: Kind | None) -> str:
        """What its place calls it."""
        if kind is Kind.DATE:
            return "date" if cell in self._first[: 2 * _HEAD_CELLS] and not is_prose(cell) else ""
        if cell in self._signatures:
            return "signed by"
        if cell in self._blocks and not self._index.roles_of(cell):
            return "recipient" if self._blocks[cell] or cell.row_number > 6 else "sender"
        return "title" if cell in self._title else ""

    def _about(self, cell: Cell) -> Cues:
        upper = cell.above(1.0)
        return {
            "unlabelled": 1,
            "is_title": cell in self._title,
            "is_signature": self._signatures.index(cell) + 1 if cell in self._signatures else 0,
            "block": self._blocks.get(cell, -1) + 1,
            "opens_block": upper is None,
            "is_centred": abs(cell.box.center_x / cell.page.width - 0.5) < 0.05,
            "is_bold": cell.is_bold,
            "row_cells": len(cell.row),
            "has_lead": bool(_lead(cell.whole) or ":" in cell.text),
            "label_in_prose": is_prose(cell) + runs_on(cell),
        }


def _lead(span: Span) -> str:
    """The words before it, which may call it something else."""
    before: Sequence[Cell] = [span.cell.before] if span.cell.before and not span.start else []
    text = span.preceding.text or "".join(
        cell.text for cell in before if span.cell.box.left - cell.box.right < 25 * cell.size
    )
    is_label = (
        any(map(str.isalpha, text))
        and (span.start or text.endswith(":"))
        and not text.rstrip().endswith(("|", "·", ","))
    )
    return " ".join(text.split()[-5:]).strip(" :") if is_label else ""
