"""Many files' fields as one table: CSV for a spreadsheet, or JSON Lines."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from leanpage.document.spreadsheet import BYTE_ORDER_MARK, csv_line
from leanpage.extraction.assembly import column_name
from leanpage.extraction.fields import Path
from leanpage.extraction.result import SCHEMA_VERSION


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
    names = [column_name(path) or "items" for path in paths]

    def own(name: str) -> str:
        return own(f"_{name}") if name in names else name

    yield BYTE_ORDER_MARK + csv_line([own("file"), *names, own("review"), own("reasons")])
    for row in rows:
        values = [_at(row.data, path) for path in paths]
        yield csv_line([row.file, *values, "yes" if row.reasons else "no", "; ".join(row.reasons)])


def _at(data: Any, path: Path) -> Any:
    for step in path:
        data = data.get(step) if isinstance(data, Mapping) else None
    return data
