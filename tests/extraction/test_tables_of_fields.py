"""`fields.csv`, `fields.xlsx` and `--rows`."""

import csv
import datetime
import io
from pathlib import Path

import openpyxl
import pytest
from invoicing import invoice
from typer.testing import CliRunner

import leanpage
from leanpage.cli import app
from leanpage.extraction.schema import schema_of_fields
from leanpage.extraction.table import Columns, csv_lines
from leanpage.extraction.workbook import workbook

SCHEMA = schema_of_fields("code,date:date,total:number,paid:boolean,items[].name,items[].price:number")
SAVED = {
    "data": {
        "code": "00421",
        "date": "2025-03-14",
        "total": 1212.5,
        "paid": True,
        "items": [{"name": "=SUM(A1)", "price": 12.5}, {"name": "http://example.org", "price": 1200}],
    },
    "evidence": {"/total": {"text": "1.212,50 €"}, "/items/0/price": {"text": "12.500"}},
    "review": ["date: is unsure", "items[1].price: is unsure"],
}


def sheet_of(saved, array=None):
    columns = Columns(SCHEMA, array)
    data = b"".join(workbook(columns.rows_of("a.pdf", saved), columns))
    names, *rows = openpyxl.load_workbook(io.BytesIO(data)).active.iter_rows()
    return [{name.value: cell for name, cell in zip(names, row, strict=True)} for row in rows]


def marked(row):
    return [name for name, cell in row.items() if cell.fill.fill_type]


def test_cells_have_their_types_and_amounts_their_decimals():
    [row] = sheet_of(SAVED)
    assert [row[name].value for name in ("code", "date", "total", "paid")] == [
        "00421",
        datetime.datetime(2025, 3, 14),
        1212.5,
        True,
    ]
    assert (row["total"].number_format, row["date"].number_format) == ("0.00", "yyyy-mm-dd")
    assert marked(row) == ["date", "items", "review"]


def test_a_row_for_each_item_has_only_its_own_doubts_and_no_formula():
    first, second = sheet_of(SAVED, "items")
    assert (first["items.name"].value, first["items.name"].data_type) == ("=SUM(A1)", "s")
    assert (first["items.price"].number_format, second["items.name"].hyperlink) == ("0.000", None)
    assert (marked(first), marked(second)) == (["date", "review"], ["date", "items.price", "review"])
    assert (first["reasons"].value, second["total"].value) == ("date: is unsure", 1212.5)


@pytest.mark.parametrize(("name", "value"), [("total", 12345678901234567890), ("date", "1871-05-02")])
def test_what_excel_would_change_stays_text(name, value):
    [row] = sheet_of({"data": SAVED["data"] | {name: value}, "review": []})
    assert row[name].value == str(value)


def test_a_file_that_failed_keeps_its_row():
    [row] = sheet_of({"data": None, "review": ["a.pdf: not a document"]}, "items")
    assert (row["items.name"].value, row["review"].value) == (None, "yes")


def test_rows_must_name_an_array():
    with pytest.raises(leanpage.UsageError, match="no array 'total'; it has items"):
        Columns(SCHEMA, "total")


@pytest.mark.slow
def test_the_command_writes_a_workbook_and_knows_it_as_its_own_next_time():
    Path("a.pdf").write_bytes(invoice().data())
    command = "extract a.pdf --fields total:number,items[].name,items[].total:number -o out --to xlsx --rows items"
    for _ in range(2):
        assert CliRunner().invoke(app, command.split()).exit_code == 0
    assert [path.name for path in Path("out").glob("*.xlsx")] == ["fields.xlsx"]
    rows = list(openpyxl.load_workbook("out/fields.xlsx").active.values)
    assert [row[1:4] for row in rows[1:]] == [(238, "Hammer", 50), (238, "Hand saw", 150)]


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        ("=SUM(A1)", "'=SUM(A1)"),
        (" @x", "' @x"),
        ("+49 30 1234", "'+49 30 1234"),
        ("a;=1", "a;'=1"),
        (-12.5, "-12.5"),
        (True, "true"),
        ("00421", "00421\t"),
        ("24312000000012345678", "24312000000012345678\t"),
        ("4711", "4711"),
        ([{"名": 1}], '[{"名": 1}]'),
    ],
)
def test_a_spreadsheet_neither_runs_a_cell_of_csv_nor_rounds_it(value, cell):
    columns = Columns(schema_of_fields("file"))
    text = b"".join(csv_lines(columns.rows_of("=a.pdf", {"data": {"file": value}, "review": []}), columns))
    rows = list(csv.DictReader(io.StringIO(text.decode("utf-8-sig"), newline="")))
    assert rows == [{"_file": "'=a.pdf", "file": cell, "review": "no", "reasons": ""}]
