"""A table as pieces, each under its caption and its header."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from leanpage.document.locators import part_locator
from leanpage.document.model import Table
from leanpage.writers.chunks.pieces import Group, Piece, meaningful, measured, note_pieces
from leanpage.writers.chunks.sizes import Size, cut, most_that_fit
from leanpage.writers.markdown import line_markdown, table_markdown
from leanpage.writers.notes import Notes, cited_by
from leanpage.writers.passages import Place, Text, around


def table_groups(passage: Text, table: Table, caption: Group, notes: Notes, room: int, size: Size) -> Iterator[Group]:
    """It is cut between rows. A row that is too long by itself is written as "header: value", and cut as text is."""
    if measured(caption, size) > room // 2:  # too long to repeat
        yield caption
        caption = []
    room, rows = room - measured(caption, size), _Rows(passage, table)
    cuts, at, step = rows.cuts(), 0, 1

    def group(end: int) -> Group:
        start, stop = cuts[at], cuts[min(at + end, len(cuts) - 1)]
        cited = note_pieces(rows.cited(start, stop), notes, room, size)
        return [Piece(rows.markdown(start, stop), passage.block, rows.places(start, stop)), *cited]

    while True:
        most = max(len(cuts) - 1 - at, 1)
        step = most_that_fit(most, lambda end: measured(group(end), size) - size.measure("\n\n") <= room, step)
        first, *cited = group(step := max(step, 1))
        if size.measure(first.text) <= room:
            yield [*caption, first, *cited]
        else:
            texts = cut(rows.as_text(cuts[at], cuts[min(at + 1, len(cuts) - 1)]), room, size.measure)
            yield from ([*caption, replace(first, text=text)] for text in texts)
            yield from [cited] * bool(cited)
        if (at := at + step) >= len(cuts) - 1:
            return


class _Rows:
    def __init__(self, passage: Text, table: Table) -> None:
        self._passage, self._table, self._rows = passage, table, table.by_row()
        self._header = self.cuts()[0]

    def cuts(self) -> list[int]:
        """Under the header, and wherever below it no cell spans the border between two rows."""
        cuts, reach = [], 0
        for number, row in enumerate(self._rows, 1):
            reach = max([reach, *(cell.row + cell.row_span for cell in row)])
            if reach <= number and number >= min(self._table.header_rows, self._table.rows):
                cuts.append(number)
        return cuts

    def markdown(self, start: int, stop: int) -> str:
        header, shift = self._rows[: self._header], self._header - start
        cells = [replace(cell, marks=meaningful(cell.marks)) for row in header for cell in row]
        cells += (
            replace(cell, row=cell.row + shift, marks=meaningful(cell.marks))
            for row in self._rows[start:stop]
            for cell in row
        )
        return table_markdown(Table(stop + shift, self._table.columns, cells, self._table.header_rows))

    def as_text(self, start: int, stop: int) -> str:
        """A line for each cell. The first row also lists the names of its empty columns, so that none is lost."""
        names: list[list[str]] = [[] for _ in range(self._table.columns)]
        for cell in (cell for row in self._rows[: self._header] for cell in row if cell.text):
            for column in range(cell.column, cell.column + cell.column_span):
                names[column].append(line_markdown(cell.text, meaningful(cell.marks)))
        cells = [cell for row in self._rows[start:stop] for cell in row if cell.text]
        lines = [
            ": ".join(filter(None, (" ".join(names[cell.column]), line_markdown(cell.text, meaningful(cell.marks)))))
            for cell in cells
        ]
        filled = {cell.column for cell in cells}
        unused = (" ".join(name) for at, name in enumerate(names) if start == self._header and at not in filled)
        return "\n".join([*dict.fromkeys(filter(None, unused)), *lines])

    def cited(self, start: int, stop: int) -> list[str]:
        rows = (*self._rows[: self._header], *self._rows[start:stop])
        return cited_by(mark for row in rows for cell in row for mark in cell.marks)

    def places(self, start: int, stop: int) -> list[Place]:
        shown = range(start if start > self._header else 0, stop)
        on_pages = groupby(self._passage.row_places[shown.start : stop], lambda place: place.page)
        locator = part_locator(self._passage.block, shown)
        return [Place(page, around(place.box for place in run), locator) for page, run in on_pages]
