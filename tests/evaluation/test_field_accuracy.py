"""Fields against their truth."""

from pathlib import Path

import pytest
from making import Pdf
from test_eval_command import measured, run, sample

from leanpage.evaluation.field_scores import field_scores
from leanpage.evaluation.field_truth import TruthParser, inferred_schema
from leanpage.extraction.schema import schema_of_fields


def missed(fields, record, data, others=()):
    expected = TruthParser(schema_of_fields(fields), [record, *others]).expected(record)
    return [change.before.strip(": \n") for change in field_scores(expected, data)[1].changes]


@pytest.mark.parametrize(
    ("kind", "typed", "got", "is_right"),
    [
        ("number", "1.234,50 €", 1234.5, True),
        ("number", 9, 9.0, True),
        ("number", "1.23450E+03", 1234.5, True),
        ("date", "43459", "2018-12-25", True),
        ("number", "9.00", 900, False),
        ("number", "#DIV/0!", 0, False),
        ("number", -9, 9, False),
        ("number", 1234567.89, 1234567.88, False),
        ("date", "25 Dec 2018", "2018-12-25", True),
        ("date", "2018-12-25T00:00:00", "2018-12-25", True),
        ("date", "2018-12-25", "2018-12-26", False),
        ("text", "Mill & Sons, Ltd.", "MILL SONS LTD", True),
        ("text", "Müller", "Muller", False),
        ("text", "किताब", "कताब", False),
        ("text", 4711, "4711", True),
        ("boolean", "No", False, True),
        ("boolean", True, None, False),
        ("text", "n/a", None, True),
        ("text", None, "invented", False),
    ],
)
def test_one_value(kind, typed, got, is_right):
    assert missed(f"value:{kind}", {"Value": typed}, {"value": got}) == ([] if is_right else ["value"])


def test_an_ambiguous_date_is_settled_by_the_others_or_named():
    record, as_american = {"day": "01/02/2024"}, {"day": "2024-01-02"}
    assert missed("day:date", record, as_american, [{"day": "25/12/2024"}]) == ["day"]
    truth_parser = TruthParser(schema_of_fields("day:date"), [record])
    assert field_scores(truth_parser.expected(record), as_american)[0].fields.value == 1
    assert "either counts" in truth_parser.remarks[0]


def test_members_and_lists():
    fields, items = "seller.name, items[].total:number, items[].name, notes", [{"total": 1, "name": "a"}, {"total": 2}]
    record = {"seller.name": "Mill", "items": '[{"total": "1.00"}, {"total": 2}]'}
    assert missed(fields, record, {"seller": {"name": "Mill"}, "items": items, "notes": "not labelled"}) == []
    assert missed(fields, record, {"seller": None, "items": items[:1]}) == ["seller.name", "items"]


def test_types_are_inferred_from_all_records():
    records = [
        {"number": "004711", "day": "3 May 2024", "total": "9", "paid": "yes", "items": [{"count": 1}]},
        {"Number": "4712", "day": None, "total": "1,204.50", "paid": "no", "shop": {"name": "Mill"}},
        {"total": "#DIV/0!"},
    ]
    assert {one.path: one.field.type for one in inferred_schema(records).wanted} == {
        ("number",): "text",
        ("day",): "date",
        ("total",): "number",
        ("paid",): "boolean",
        ("items",): "array",
        ("shop", "name"): "text",
    }


@pytest.mark.slow
def test_field_accuracy_from_a_spreadsheet():
    for name, total in (("a", "12.50"), ("b", "99.00")):
        sample(name, Pdf().lines(72, 100, ["Invoice number: R-17", "Date: 2024-12-25", f"Total: {total}"]))
    sample("c", b"no document")
    rows = ["file;Invoice number;date;total;iban", "a;R-17;25.12.2024;12,50;", "b;R-17;25.12.2024;98,00;DE1", "c;;;;"]
    Path("truth/fields.csv").write_text("\n".join(rows))
    trial = measured("--html", "report.html")[2]["auto"]
    assert [(file["field_accuracy"], file["wrong_fields"]) for file in trial["files"]] == [(1, 0), (0.5, 0.25), (0, 0)]
    assert "total: <del>98.0</del><ins>99.0</ins>" in Path("report.html").read_text()
    assert measured("--fields", "total:number")[2]["auto"]["field_accuracy"] == pytest.approx(1 / 3, abs=1e-6)
    assert "the schema has no field 'iban'" in run("--fields", "total:number")[2]
    assert run("--fields", "colour")[0] == 1
