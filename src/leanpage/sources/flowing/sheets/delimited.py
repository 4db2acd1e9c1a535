"""CSV, and its kin with semicolons, tabs or bars."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from typing import BinaryIO

from leanpage.errors import InputError
from leanpage.sources.flowing.blocks import stated_page
from leanpage.sources.flowing.limits import MAX_TEXT_BYTES, check_cells, whole
from leanpage.sources.flowing.sheets.grid import Rows, Sheet, cell_text, table_block
from leanpage.sources.protocol import OpenOptions, StatedFile
from leanpage.textfiles import document_text

_SAMPLE, _SAMPLE_ROWS = 100_000, 100
_DELIMITERS = "\t;,|"  # the first wins a tie, since a comma may be a decimal one


def open_csv(stream: BinaryIO, options: OpenOptions) -> StatedFile:
    text, count = document_text(whole(stream, MAX_TEXT_BYTES), options.encoding), 0
    stated = re.match(r"sep=(.)\n", text)  # as Excel takes it
    csv.field_size_limit(max(csv.field_size_limit(), MAX_TEXT_BYTES))
    delimiter = stated[1] if stated else max(_DELIMITERS, key=lambda sign: _evenness(text[:_SAMPLE], sign))
    reader = csv.reader(
        io.StringIO(text[stated.end() if stated else 0 :]), delimiter=delimiter, strict=_has_odd_quote(text)
    )
    rows: Rows = {}
    try:
        for number, cells in enumerate(reader, 1):
            check_cells(count := count + len(cells))
            if row := {column: shown for column, cell in enumerate(cells, 1) if (shown := cell_text(cell))}:
                rows[number] = row
    except csv.Error:
        raise InputError(f"a quotation mark in row {max(rows, default=0) + 1} is not closed") from None
    # Exports often start with a title or a remark, which is no header.
    header = next((number for number, row in rows.items() if row.keys() != {1}), 0)
    parts = [{number: rows.pop(number)} for number in list(rows) if number < header]
    return StatedFile([stated_page(1, [table_block(part, Sheet(), "") for part in (*parts, rows) if part])])


def _has_odd_quote(text: str) -> bool:
    """If a mark has no partner, a lenient reader might take the rest of the file for one cell."""
    return text.count('"') % 2 == 1


def _evenness(sample: str, delimiter: str) -> int:
    """How many rows it cuts into the same number of cells."""
    rows = islice(csv.reader(io.StringIO(sample), delimiter=delimiter), _SAMPLE_ROWS)
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
