"""Many files' fields as one table: CSV for a spreadsheet, or JSON Lines."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from leanpage.extraction.assembly import column_name
from leanpage.extraction.fields import Path
from leanpage.extraction.result import SCHEMA_VERSION

LONGEST_CELL = 32_000  # Excel takes 32,767 characters
_STARTS_A_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
# Excel drops leading zeros and the digits past the fifteenth, and takes 12E3 for 12000.
_WOULD_LOSE_DIGITS = re.compile(r"0\d+|\d{16,}|\d+[eE]\d+")


@dataclass(frozen=True, slots=True)
class Row:
    file: str
    data: Any  # None if the file could not be read
    reasons: Sequence[str]  # to review it


def json_lines(rows: Iterable[Row]) -> Iterator[bytes]:
    for row in rows:
        line = {"schema_version": SCHEMA_VERSION, "file": row.file, "review": bool(row.reasons)}
        yield (json.dumps(line | {"data": row.data, "reasons": row.reasons}, ensure_ascii=False) + "\n").encode()


def csv_lines(rows: Iterable[Row], paths: Sequence[Path]) -> Iterator[bytes]:
    """With a byte order mark, without which Excel does not take it for UTF-8."""
    names = [column_name(path) or "items" for path in paths]

    def own(name: str) -> str:
        return own(f"_{name}") if name in names else name

    yield "\ufeff".encode() + _line([own("file"), *names, own("review"), own("reasons")])
    for row in rows:
        values = [_at(row.data, path) for path in paths]
        yield _line([row.file, *values, "yes" if row.reasons else "no", "; ".join(row.reasons)])


def _at(data: Any, path: Path) -> Any:
    for step in path:
        data = data.get(step) if isinstance(data, Mapping) else None
    return data


def _line(values: Iterable[Any]) -> bytes:
    text = io.StringIO()
    # Where Excel splits at semicolons, only quotes keep the part after one from being read as a formula.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerow(map(_cell, values))
    return text.getvalue().encode(errors="replace")


def _cell(value: Any) -> str | Decimal:
    if value is None:
        return ""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return Decimal(str(value))
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    if len(text) > LONGEST_CELL:
        text = text[:LONGEST_CELL] + "… (the file's JSON has the rest)"
    text = re.sub(r";(?=\s*[=+\-@])", ";'", text)
    return "'" + text if _STARTS_A_FORMULA.match(text) else text + "\t" * bool(_WOULD_LOSE_DIGITS.fullmatch(text))
