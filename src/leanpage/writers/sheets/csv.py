"""A CSV file for each table."""

from collections.abc import Iterable, Iterator

from leanpage.document.model import DocumentData, Page, Table
from leanpage.document.spreadsheet import BYTE_ORDER_MARK, csv_line
from leanpage.writers.figures import table_name
from leanpage.writers.sheets.values import NO_TABLES, Number, tables_of, values_of
from leanpage.writers.text import grid_of


def files(document: DocumentData, pages: Iterable[Page]) -> Iterator[tuple[str, Iterable[bytes]]]:
    number = 0
    for number, (_, table) in enumerate(tables_of(document, pages), 1):
        yield table_name(number), _lines(table)
    document.notes += [NO_TABLES] * (not number and NO_TABLES not in document.notes)


def write(document: DocumentData, pages: Iterable[Page]) -> Iterator[bytes]:
    """For a stream: the tables one after another, with an empty line between them."""
    for number, (_, parts) in enumerate(files(document, pages)):
        yield from (b"\r\n" if number and part == BYTE_ORDER_MARK else part for part in parts)


def _lines(table: Table) -> Iterator[bytes]:
    """CSV has no number formats, so an amount with a currency or a per cent sign stays as it was printed."""
    yield BYTE_ORDER_MARK
    for values, texts in zip(values_of(table), grid_of(table), strict=True):
        pairs = zip(values, texts, strict=True)
        yield csv_line(one.value if isinstance(one, Number) and not one.has_unit else text for one, text in pairs)
