"""Truth with a row for each document: a spreadsheet's CSV, JSON Lines, or one JSON file. Raises InputError."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from leanpage.errors import InputError
from leanpage.evaluation.truth import JSON, LINES, json_of

_NAMES_A_FILE = re.compile(r"_*(file|document|doc|image|source|input|path)[ _-]?(name|path|id)?", re.I)
_OF_OUR_TABLE = {"review", "reasons"}  # the last columns of what `leanpage extract` writes
_PAIR_HEADS = re.compile(r"(field|key|name|label)\|value", re.I)
_DELIMITERS = ",;\t|"

Record = dict[str, Any]


def records_in(text: str, ending: str) -> list[Record]:
    if ending in LINES:
        values = [json_of(line, number) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    elif ending in JSON:
        values = json_of(text)
        if isinstance(values, dict) and len(values) == 1 and isinstance(inner := next(iter(values.values())), list):
            values = inner
        elif isinstance(values, dict) and all(isinstance(value, dict | str) for value in values.values()):
            values = [{"file": name, "data": v if isinstance(v, dict) else {"text": v}} for name, v in values.items()]
    else:
        return _csv_records(text)
    return values if isinstance(values, list) and all(isinstance(value, dict) for value in values) else []


def only_record(records: Sequence[Record]) -> Record:
    """Of a file that is named after its document: one row, or a row for each field."""
    if records and _PAIR_HEADS.fullmatch("|".join(records[0])):
        return {str(name): value for name, value in map(dict.values, records) if name}
    if len(records) != 1:
        raise InputError("write a header and one row, the columns field and value, or a column of file names")
    return _without(records[0], next(filter(_NAMES_A_FILE.fullmatch, records[0]), ""))


def by_document(records: Sequence[Record], is_document: Callable[[str], bool]) -> list[tuple[str, Record]]:
    """Each record with its document's name, from the column that names most. Empty if none does."""
    hits = Counter(
        key
        for record in records
        for key, value in record.items()
        if isinstance(value, str | int) and is_document(str(value))
    )
    column = max(hits, key=lambda key: (bool(_NAMES_A_FILE.fullmatch(key)), hits[key]), default=None)
    if column is None:
        return []
    return [(str(record.get(column) or ""), _without(record, column)) for record in records]


def _without(record: Record, column: str) -> Record:
    if isinstance(data := record.get("data"), dict):
        return data
    dropped = {column, *(_OF_OUR_TABLE if record.keys() >= _OF_OUR_TABLE else ())}
    return {key: value for key, value in record.items() if key not in dropped}


def _csv_records(text: str) -> list[Record]:
    """The header is the first row with a name over most columns. Titles above it and empty rows are passed over."""
    declared = re.match(r'"?sep=(.)"?\n', text)
    tables = [
        _rows(text[declared.end() :] if declared else text, mark) for mark in (declared[1] if declared else _DELIMITERS)
    ]
    rows = max(tables, key=_regularity)
    most = max((sum(map(bool, row)) for row in rows), default=0)
    start = next((at for at, row in enumerate(rows) if sum(map(bool, row)) >= max(most - 1, min(most, 2))), None)
    if start is None:
        return []
    heads = [" ".join(head.split()) for head in rows[start]]
    if twin := next((head for head, count in Counter(heads).items() if head and count > 1), None):
        raise InputError(f"two columns are headed {twin!r}")
    body = [row for row in rows[start + 1 :] if row != rows[start]]
    if long := next((row for row in body if any(row[len(heads) :])), None):
        raise InputError(f"the row of {long[0]!r} has more cells than the header; put quotes around its values")
    heads[0] = heads[0] or (
        "file" if "file" not in map(str.lower, heads) and not any(map(_NAMES_A_FILE.fullmatch, heads)) else ""
    )
    return [{head: (row[at:] or [""])[0] or None for at, head in enumerate(heads) if head} for row in body]


def _rows(text: str, delimiter: str) -> list[list[str]]:
    try:
        rows = list(csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"not a table: {error}") from None
    cleaned = ([re.sub(r'^="(.*)"$|^\'', r"\1", cell.strip(" \t\n\xa0\u200b\ufeff")) for cell in row] for row in rows)
    return [row for row in cleaned if any(row)]


def _regularity(rows: Sequence[Sequence[str]]) -> tuple[int, int]:
    """With the right delimiter, most rows have the same number of cells, and more than one."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return widths.total(), max((count * width for width, count in widths.items()), default=0)
