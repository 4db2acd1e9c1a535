"""A list of fields as a spreadsheet saves it: a row for each, with its name, type and description."""

import csv
import re
from collections.abc import Sequence

from leanpage.errors import UsageError
from leanpage.extraction.schema.field_list import TYPES, bare

_HEADERS = (
    re.compile(r"(?:field|column|property)s?(?:[ _]?names?)?|names?|keys?", re.I),
    re.compile(r"(?:(?:field|data|value)[ _]?)?(?:type|kind)|format", re.I),
    re.compile(r"desc(?:ription)?|notes?|comments?|meaning|hints?", re.I),
)
_SEPARATOR = re.compile(r"sep=(.)\n")  # Excel's hint
_FENCE = re.compile(r"^```\w*$", re.M)
_HEADER_REACH = 8  # rows; a title may stand above it


def entries_of(text: str) -> list[str] | str:
    """The fields as `name:type:description`; or the text, if it is a plain list. Raises UsageError."""
    hint = _SEPARATOR.match(text := _FENCE.sub("", text).strip("\n"))
    text = text[hint.end() :] if hint else text
    delimiter = hint[1] if hint else max(",;\t", key=lambda sign: sum(sign in line for line in text.split("\n")))
    try:
        read = csv.reader(text.splitlines(keepends=True), delimiter=delimiter, skipinitialspace=True)
        rows = [cells for row in read if any(cells := list(map(bare, row)))]
    except csv.Error as error:
        raise UsageError(f"not valid CSV: {error}") from None
    header = next((at for at, row in enumerate(rows[:-1][:_HEADER_REACH]) if _is_header(row)), None)
    if header is not None:
        columns, rows = _columns(rows[header]), rows[header + 1 :]
    elif len(rows) < 2 or any(":" in row[0] for row in rows[:2]):
        return text
    elif all(not any(row[1:]) for row in rows):  # "name" may well be a field
        return [row[0] for row in rows[rows[0][0].casefold().startswith("field") and _names(0, rows[0][0]) :]]
    elif _are_typed(rows[1:]):
        columns, rows = [0, 1, 2], rows if _cell(rows[0], 1).casefold() in TYPES else rows[1:]
    elif len({len(row) for row in rows}) == 1 and all(map(all, rows)):
        raise UsageError("it is unclear which cells are fields; begin with the row name,type,description")
    else:
        return text
    return [":".join(_cell(row, at) for at in columns) for row in rows]


def _columns(row: Sequence[str]) -> list[int | None]:
    return [next((at for at, cell in enumerate(row) if _names(part, cell)), None) for part in range(3)]


def _is_header(row: Sequence[str]) -> bool:
    name, *others = _columns(row)
    return name is not None and others != [None, None]


def _names(part: int, cell: str) -> bool:
    return bool(_HEADERS[part].fullmatch(cell))


def _are_typed(rows: Sequence[Sequence[str]]) -> bool:
    kinds = {_cell(row, 1).casefold() for row in rows}
    return any(kinds) and kinds <= TYPES.keys()


def _cell(row: Sequence[str], at: int | None) -> str:
    return row[at] if at is not None and at < len(row) else ""
