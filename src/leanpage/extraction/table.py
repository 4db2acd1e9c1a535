"""Many files' fields as one table, with a row for each document or for each of its items."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple

from leanpage.document.spreadsheet import BYTE_ORDER_MARK, csv_line
from leanpage.errors import UsageError
from leanpage.extraction.assembly import column_name
from leanpage.extraction.fields import Path, Type, wanted_in
from leanpage.extraction.result import SCHEMA_VERSION
from leanpage.extraction.schema import Schema
from leanpage.extraction.splitting import page_range
from leanpage.stream.events import pointer

_MOST_DECIMALS = 8


class Cell(NamedTuple):
    value: Any  # an amount is a Decimal, with the decimals that it is printed with
    is_date: bool = False
    is_doubted: bool = False


@dataclass(frozen=True, slots=True)
class Row:
    file: str
    data: Any  # None if the file could not be read
    reasons: Sequence[str]  # to review it
    cells: list[Cell]
    place: Mapping[str, Any] = field(default_factory=dict)  # in its file: its document's pages, and its item's number


class Columns:
    def __init__(self, schema: Schema, array: str | None = None, has_pages: bool = False) -> None:
        """With the name of an `array`, each of its items gets a row. Raises UsageError."""
        arrays = {column_name(one.path) or "items": one for one in schema.wanted if one.field.item}
        self._array, self.has_pages = arrays.get((array or "").removesuffix("[]")), has_pages
        if array is not None and not self._array:
            raise UsageError(f"--rows: the schema has no array {array!r}; it has {', '.join(arrays) or 'none'}")
        self._fields: list[tuple[Path, Path | None, Type]] = []  # with the path within an item, for its members
        for one in schema.wanted:
            members = wanted_in(one.field.item) if one is self._array and one.field.item else []
            self._fields += [(one.path, its.path, its.field.type) for its in members] or [
                (one.path, None, one.field.type)
            ]
        names = [column_name((*path, *(inner or ()))) or "items" for path, inner, _ in self._fields]

        def own(name: str) -> str:
            return own(f"_{name}") if name in names else name

        self.names = [own("file"), *[own("pages")] * has_pages, *names, own("review"), own("reasons")]

    def rows_of(self, file: str, saved: Mapping[str, Any]) -> Iterator[Row]:
        """`saved` is an extraction's JSON. One with no items still has a row."""
        array = self._array.path if self._array else None
        items, by_item = None if array is None else value_at(saved["data"], array), dict[int | None, list[str]]()
        of_item = re.compile(rf"{re.escape(column_name(array or ()))}\[(\d+)\]")
        for reason in saved["review"] or ():
            match = of_item.match(reason) if items else None
            by_item.setdefault(int(match[1]) if match else None, []).append(reason)
        place = {"pages": saved["part"]["pages"]} if "part" in saved else {}
        pages = page_range(place.get("pages", []))
        for number, item in enumerate(items or [None]):
            reasons = by_item.get(None, []) + by_item.get(number, [])
            paths = (path if inner is None else (*path, number, *inner) for path, inner, _ in self._fields)
            cells = [_cell(saved, path, one[2], reasons) for path, one in zip(paths, self._fields, strict=True)]
            cells = [Cell(file), *[Cell(pages)] * self.has_pages, *cells]
            cells += [Cell("yes" if reasons else "no", is_doubted=bool(reasons)), Cell("; ".join(reasons))]
            data = saved["data"] if array is None or not items else _with(saved["data"], array, item)
            yield Row(file, data, reasons, cells, place | ({"item": number} if items else {}))


def json_lines(rows: Iterable[Row]) -> Iterator[bytes]:
    for row in rows:
        line = {"schema_version": SCHEMA_VERSION, "file": row.file, **row.place, "review": bool(row.reasons)}
        yield (json.dumps(line | {"data": row.data, "reasons": row.reasons}, ensure_ascii=False) + "\n").encode()


def csv_lines(rows: Iterable[Row], columns: Columns) -> Iterator[bytes]:
    yield BYTE_ORDER_MARK + csv_line(columns.names)
    yield from (csv_line(cell.value for cell in row.cells) for row in rows)


def _cell(saved: Mapping[str, Any], path: Path, type_: Type, reasons: Sequence[str]) -> Cell:
    value, names = value_at(saved["data"], path), [column_name(path[:length]) for length in range(1, len(path) + 1)]
    starts = (*(f"{name}:" for name in names), f"{column_name(path)}[")
    if type(value) in (int, float):
        value = as_printed(value, saved.get("evidence", {}).get(pointer(path), {}).get("text", ""))
    return Cell(value, type_ is Type.DATE, any(reason.startswith(starts) for reason in reasons))


def as_printed(number: float, text: str) -> Decimal:
    """JSON has lost the last zero of 12.50."""
    amount, digits = Decimal(str(number)), "".join(str(int(sign)) for sign in text if sign.isdecimal()).lstrip("0")
    forms = (Decimal(f"{amount:.{decimals}f}") for decimals in range(_MOST_DECIMALS))
    return next(
        (one for one in forms if one == amount and digits == re.sub(r"\D", "", f"{one:f}").lstrip("0") != ""), amount
    )


def value_at(data: Any, path: Path) -> Any:
    """None if the data has no such place, as when it was read with another schema."""
    try:
        for step in path:
            data = None if isinstance(data, str) else data[step]
    except (LookupError, TypeError):
        return None
    return data


def _with(data: Any, path: Path, value: Any) -> Any:
    return {**data, path[0]: _with(data[path[0]], path[1:], value)} if path else value
