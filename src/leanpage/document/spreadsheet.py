"""Rows of CSV that a spreadsheet opens safely: no text becomes a formula, and no code loses its digits."""

import csv
import io
import json
import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

LONGEST_CELL = 32_000  # Excel takes 32,767 characters
EXACT_DIGITS = 15  # that Excel keeps of a number
_STARTS_A_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
# Excel drops leading zeros and the digits past the fifteenth, and takes 12E3 for 12000.
_WOULD_LOSE_DIGITS = re.compile(r"0\d+|\d{16,}|\d+[eE]\d+")
BYTE_ORDER_MARK = "\ufeff".encode()  # without it, Excel does not take a file for UTF-8


def csv_line(values: Iterable[Any]) -> bytes:
    text = io.StringIO()
    # Where Excel splits at semicolons, only quotes keep the part after one from being read as a formula.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerow(map(_cell, values))
    return text.getvalue().encode(errors="replace")


def fitting_cell(text: str) -> str:
    return text[:LONGEST_CELL] + "… (the file's JSON has the rest)" if len(text) > LONGEST_CELL else text


def _cell(value: Any) -> str | Decimal:
    if value is None:
        return ""
    if isinstance(value, int | float | Decimal) and not isinstance(value, bool):
        return Decimal(str(value))
    text = fitting_cell(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
    text = re.sub(r";(?=\s*[=+\-@])", ";'", text)
    return "'" + text if _STARTS_A_FORMULA.match(text) else text + "\t" * bool(_WOULD_LOSE_DIGITS.fullmatch(text))
