"""Converts workbooks of growing length, to show that time and memory grow in line with them.

python benchmarks/workbooks.py [FORMATS]
"""

import datetime
import sys
import tempfile
from pathlib import Path

import xlsxwriter
from timing import timed

LENGTHS = (25_000, 50_000, 100_000, 200_000)


def write_workbook(path: Path, rows: int) -> None:
    """Ten columns: text that differs in each row, dates, formatted amounts and plain numbers."""
    with xlsxwriter.Workbook(path) as book:
        sheet, first = book.add_worksheet(), datetime.date(2031, 1, 1)
        money, day = (book.add_format({"num_format": code}) for code in ("#,##0.00", "dd.mm.yyyy"))
        sheet.write_row(0, 0, [f"Column {number}" for number in range(10)])
        for row in range(1, rows + 1):
            sheet.write_row(row, 0, [f"Order {row}", f"Mill {row % 97}", "Oak planks", row, row % 13, row / 8, 7])
            sheet.write_datetime(row, 7, first + datetime.timedelta(row % 900), day)
            sheet.write_row(row, 8, [row * 1.37, row % 500 * 2.5], money)


def main(formats: str = "md") -> None:
    print("| Rows | Seconds | Peak MiB |\n|---|---|---|")
    for rows in LENGTHS:
        with tempfile.TemporaryDirectory() as scratch:
            write_workbook(path := Path(scratch, "orders.xlsx"), rows)
            run = timed(
                [sys.executable, "-m", "leanpage", "convert", path, "-o", Path(scratch, "out"), "--to", formats]
            )
        print(f"| {rows:,} | {run.seconds:.1f} | {run.peak_bytes / 2**20:,.0f} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
