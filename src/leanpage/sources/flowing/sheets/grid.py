"""From a sheet's cells to its tables."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from leanpage.document.locators import cell_range, sheet_prefix
from leanpage.document.model import Block, Cell, Image, Kind, Mark, MarkStyle, Metadata, Page, Status
from leanpage.sources.flowing.blocks import stated, stated_page
from leanpage.sources.flowing.limits import check_cells
from leanpage.sources.flowing.packages import explaining_damage
from leanpage.sources.flowing.runs import left_out, printable
from leanpage.sources.flowing.tables import filled_table
from leanpage.sources.protocol import FlowingFile

Rows = dict[int, dict[int, str]]  # the text by row and column, both from 1
Place = tuple[int, int]


@dataclass(slots=True)
class Sheet:
    rows: Rows = field(default_factory=dict)
    merges: dict[Place, Place] = field(default_factory=dict)  # the last cell of each, by its first
    marks: dict[Place, tuple[Mark, ...]] = field(default_factory=dict)
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    extras: list[Block] = field(default_factory=list)  # pictures and text boxes, which float above the cells
    has_comments: bool = False
    problem: str | None = None  # it makes the page degraded

    def link(self, place: Place, url: str) -> None:
        if text := self.rows.get(place[0], {}).get(place[1]):
            self.marks[place] = (Mark(0, len(text), MarkStyle.LINK, url),)


class SheetEntry(NamedTuple):
    name: str
    is_hidden: bool
    read: Callable[[], Sheet]
    effort: float = 1.0


class Workbook(FlowingFile):
    """A sheet is a page. A hidden one keeps its number, and is not read."""

    def __init__(self, sheets: Iterable[SheetEntry], metadata: Metadata | None = None) -> None:
        self._sheets, self._metadata = list(sheets), metadata
        self.page_count = len(self._sheets)
        self.notes = tuple(left_out({"hidden sheets" for sheet in self._sheets if sheet.is_hidden}))

    def numbers(self) -> list[int]:
        return [number for number, sheet in enumerate(self._sheets, 1) if not sheet.is_hidden]

    def page(self, number: int) -> Page:
        entry = self._sheets[number - 1]
        with explaining_damage():
            sheet = entry.read()
        return _page(sheet, printable(entry.name), number)

    def effort(self, number: int) -> float:
        return self._sheets[number - 1].effort

    def metadata(self) -> Metadata | None:
        return self._metadata


def cell_text(text: str) -> str:
    return text.strip() if text.isprintable() else printable(text).replace("\r\n", "\n").replace("\t", " ").strip()


def table_block(rows: Rows, sheet: Sheet, prefix: str) -> Block:
    """Raises InputError."""
    down, across = sorted(rows), sorted(set[int]().union(*rows.values()))
    check_cells(len(down) * len(across))
    columns, cells = {column: at for at, column in enumerate(across)}, []
    for at, row in enumerate(down):
        for column, text in sorted(rows[row].items()):
            cells.append(cell := Cell(at, columns[column], text, None, 1, 1, sheet.marks.get((row, column), ())))
            if last := sheet.merges.get((row, column)):
                cell.row_span = bisect_left(down, last[0] + 1) - at
                cell.column_span = bisect_left(across, last[1] + 1) - cell.column
    table = replace(filled_table(cells), sheet_rows=tuple(down), sheet_columns=tuple(across))
    if len(table.cells) == 1:
        locator = prefix + cell_range(table, range(1), range(1))
        return replace(stated(Kind.PARAGRAPH, cells[0].text, locator), marks=cells[0].marks)
    locator = prefix + cell_range(table, range(table.rows), range(table.columns))
    return replace(stated(Kind.TABLE, table.text(), locator), table=table)


def figure(data: bytes, description: str | None) -> Block:
    return replace(stated(Kind.FIGURE, ""), image=Image("image/*", data), description=description or None)


def _page(sheet: Sheet, name: str, number: int) -> Page:
    rows, prefix = _shown(sheet), sheet_prefix(name)
    hidden = sorted(sheet.hidden_rows), sorted(sheet.hidden_columns)
    blocks = [table_block(region, sheet, prefix) for region in _regions(rows, *hidden)]
    blocks += (replace(one, locator=f"{prefix[:-1]}, drawing {at}") for at, one in enumerate(sheet.extras, 1))
    heading = replace(stated(Kind.HEADING, name, prefix[:-1]), level=1)
    page = stated_page(number, [heading, *blocks] if blocks else [])
    absent = {
        "hidden rows": not sheet.hidden_rows.isdisjoint(sheet.rows),
        "hidden columns": any(not sheet.hidden_columns.isdisjoint(row) for row in sheet.rows.values()),
        "comments": sheet.has_comments,
    }
    page.label, page.notes = name, left_out(what for what, is_so in absent.items() if is_so)
    return replace(page, status=Status.DEGRADED, reason=sheet.problem) if sheet.problem else page


def _shown(sheet: Sheet) -> Rows:
    """The cells that have text. Those under a merged one are there too, empty, so that no table ends inside it."""
    rows = {number: {at: text for at, text in row.items() if text} for number, row in sheet.rows.items()}
    last_row, covered = max((number for number, row in rows.items() if row), default=0), 0
    last_column = max((max(row) for row in rows.values() if row), default=0)
    for (top, left), (bottom, right) in sheet.merges.items():
        if text := rows.get(top, {}).get(left):
            down, across = range(top, min(bottom, last_row) + 1), range(left, min(right, last_column) + 1)
            check_cells(covered := covered + len(down) * len(across))
            for row in down:
                rows.setdefault(row, {}).update(dict.fromkeys(across, ""))
            # If its first cell is hidden, the next one shows the text.
            top = next((row for row in down if row not in sheet.hidden_rows), top)
            left = next((column for column in across if column not in sheet.hidden_columns), left)
            rows[top][left] = text
    for cells in rows.values() if sheet.hidden_columns else ():
        for column in sheet.hidden_columns.intersection(cells):
            del cells[column]
    return {number: row for number, row in rows.items() if row and number not in sheet.hidden_rows}


def _regions(rows: Rows, hidden_rows: list[int], hidden_columns: list[int]) -> Iterator[Rows]:
    """In reading order. An empty row or column parts two tables."""
    left = [rows] if rows else []
    while left:
        region = left.pop()
        if len(bands := _groups(region, hidden_rows)) > 1:
            left += ({number: region[number] for number in band} for band in reversed(bands))
        elif len(strips := _groups(set[int]().union(*region.values()), hidden_columns)) > 1:
            left += reversed(_cut(region, {column: at for at, strip in enumerate(strips) for column in strip}))
        else:
            yield region


def _cut(region: Rows, strip_of: Mapping[int, int]) -> list[Rows]:
    parts: list[Rows] = [{} for _ in set(strip_of.values())]
    for number, row in region.items():
        for column, text in row.items():
            parts[strip_of[column]].setdefault(number, {})[column] = text
    return parts


def _groups(numbers: Iterable[int], hidden: list[int]) -> list[list[int]]:
    """Runs of rows or columns that are shown next to each other."""
    groups: list[list[int]] = []
    last = -1
    for number in sorted(numbers):
        shown_at = number - bisect_left(hidden, number)
        if shown_at > last + 1:
            groups.append([])
        groups[-1].append(number)
        last = shown_at
    return groups
