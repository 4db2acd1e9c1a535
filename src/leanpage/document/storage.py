"""The document's JSON form."""

import base64
import json
from collections.abc import Iterable, Iterator
from dataclasses import fields, is_dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from leanpage.document.model import DocumentData, Image, Page, Table
from leanpage.errors import InputError

if TYPE_CHECKING:
    from pydantic import TypeAdapter

SCHEMA_VERSION = 1
_ALWAYS_WRITTEN = frozenset({"box", "confidence", "blocks", "pages", "cells", "value"})


def dump(document: DocumentData) -> str:
    return "".join(json_parts(document, document.pages))


def json_parts(document: DocumentData, pages: Iterable[Page]) -> Iterator[str]:
    """With `pages` in place of the document's own, one at a time."""
    encode = json.JSONEncoder(ensure_ascii=False, default=_plain).encode
    yield f'{{"schema_version": {SCHEMA_VERSION}'
    for name, value in _plain(document).items():
        yield f", {encode(name)}: "
        if name == "pages":
            yield "["
            yield from (", " * bool(number) + encode(page) for number, page in enumerate(pages))
            yield "]"
        else:
            yield encode(value)
    yield "}\n"


def _plain(value: Any) -> Any:
    if isinstance(value, bytes):
        return base64.b64encode(value).decode("ascii")
    if not is_dataclass(value):
        raise TypeError(f"{type(value).__name__} has no JSON form")
    items = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, Image) and value.path:
        del items["data"]
    items.pop("rendering", None)
    return {name: item for name, item in items.items() if name in _ALWAYS_WRITTEN or not _is_unset(item)}


def _is_unset(value: Any) -> bool:
    return value is None or value is False or value in ((), [])


def parse(text: str | bytes) -> DocumentData:
    """Fields that this version does not know are passed over, so that adding one needs no new version."""
    from pydantic import ValidationError

    try:
        stored = json.loads(text.removeprefix("\ufeff") if isinstance(text, str) else text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid JSON: {error}") from error
    version = stored.get("schema_version") if isinstance(stored, dict) else None
    if not isinstance(version, int | float):
        raise InputError("not a leanpage document: it has no schema_version that is a number")
    if version != SCHEMA_VERSION:
        raise InputError(
            f"the document has schema_version {version}, and this leanpage reads {SCHEMA_VERSION}; upgrade it"
        )
    stored.pop("rendering", None)
    try:
        document = _adapter().validate_python(stored)
        for block in (block for page in document.pages for block in page.blocks):
            if block.image and block.image.data:
                block.image.data = base64.b64decode(block.image.data, validate=True)
            if block.table:
                _check_grid(block.table)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"not a leanpage document: {'.'.join(map(str, first['loc']))}: {first['msg']}") from error
    except ValueError as error:
        raise InputError(f"not a leanpage document: {error}") from error
    return document


def _check_grid(table: Table) -> None:
    inside = all(
        0 <= cell.row < cell.row + cell.row_span <= table.rows
        and 0 <= cell.column < cell.column + cell.column_span <= table.columns
        for cell in table.cells
    )
    if not (
        table.cells
        and inside
        and (len(table.sheet_rows), len(table.sheet_columns)) in ((0, 0), (table.rows, table.columns))
        and sum(cell.row_span * cell.column_span for cell in table.cells) == table.rows * table.columns
    ):
        raise ValueError("a table's cells do not fill its rows and columns")


@cache
def _adapter() -> "TypeAdapter[DocumentData]":
    from pydantic import TypeAdapter

    return TypeAdapter(DocumentData)
