"""Several documents in one file."""

import csv
import json
from pathlib import Path

import pytest
from typed_papers import document_of
from typer.testing import CliRunner

import leanpage
from leanpage.cli import app
from leanpage.extraction.splitting import documents_in, page_range
from leanpage.extraction.text import texts_of

TERMS = "Terms of sale\nGoods remain ours until they are paid for in full, and the total is due in thirty days."


def bill(number, total="120.00", seller="Acme Tools Ltd", foot=""):
    return f"^{seller}\n\nInvoice\nInvoice number: {number}\nDate: 14 March 2025\n\nTotal    {total}\n{foot}"


def till(day):
    return f"^Corner Grocer\nReceipt\n{day} May 2025 10:42\n\nTotal    {day}.50\nCash    50.00"


def form(name, town):
    return f"^Request for leave\nName: {name}\nTown: {town}\nDepartment: Packing"


@pytest.mark.parametrize(
    ("pages", "ranges"),
    [
        ([bill("A-1001"), bill("A-1002"), bill("R/77310", seller="Other Shop Ltd")], ["1", "2", "3"]),
        ([bill("A-1001"), TERMS, "", bill("A-1002"), TERMS], ["1-3", "4-5"]),
        ([bill("A-1001"), bill("A-1001", foot="Copy")], ["1-2"]),
        ([bill("A-1001"), bill("A-0950", foot="Page 2 of 2")], ["1-2"]),
        ([till(17), till(18)], ["1", "2"]),
        ([form("First Person", "Leeds"), form("Second Person", "York")], ["1", "2"]),
        ([form("First Person", "Leeds")] * 2, ["1-2"]),
        (["A letter\nPage 1 of 2", "Its end\nPage 2 of 2", "Another\nPage 1 of 1"], ["1-2", "3"]),
        ([TERMS] * 3, ["1-3"]),
    ],
)
def test_where_documents_begin(pages, ranges):
    document = document_of("\f".join(pages))
    parts = documents_in(document, texts_of(document), ())
    assert [page_range([page.number for page in part.pages]) for part in parts] == ranges


def test_the_first_is_read_alone_and_the_others_are_named():
    extraction = leanpage.extract(
        document_of(f"{bill('A-1001')}\f{bill('A-1002', '990.00')}"), ["invoice_number", "total:number"]
    )
    assert extraction.data == {"invoice_number": "A-1001", "total": 120}
    [problem] = extraction.problems
    assert problem["kind"] == "several_documents" and "2 documents, on pages 1, 2" in extraction.review[0]


@pytest.mark.slow
def test_split_gives_a_result_and_a_row_for_each():
    def rows(*pages):
        Path("pile.json").write_text(document_of("\f".join(pages)).to_json(), "utf-8")
        command = "extract pile.json --fields invoice_number,total:number -o out --split"
        assert CliRunner().invoke(app, command.split()).exit_code == 0
        with Path("out/fields.csv").open(encoding="utf-8-sig") as table:
            return [(row["pages"], row["invoice_number"], row["total"], row["review"]) for row in csv.DictReader(table)]

    assert rows(bill("A-1001"), TERMS, bill("A-1002", "990.00")) == [
        ("1-2", "A-1001", "120.00", "no"),
        ("3", "A-1002", "990.00", "no"),
    ]
    second = json.loads(Path("out/pile-2.json").read_bytes())
    assert (second["part"], second["evidence"]["/total"]["page"]) == ({"number": 2, "count": 2, "pages": [3]}, 3)
    assert rows(bill("A-1003")) == [("1", "A-1003", "120.00", "no")]
