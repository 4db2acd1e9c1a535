"""A result replaces only what the same command made from the same input."""

import json
import shutil
from pathlib import Path

import pytest
from batches import numbered, outputs, put, run
from invoicing import invoice

pytestmark = pytest.mark.slow

FAST = "-o", "out", "--mode", "fast"


def test_a_file_that_the_user_wrote_is_kept_however_often_the_command_runs():
    put("a.pdf", numbered(1)), put("out/a.md", b"My notes")
    for more in ((), (), ("--force",)):
        ran = run("a.pdf", *FAST, *more)
        assert ran.status == 0 and "a.pdf.*" in ran.messages
        assert outputs() == {"a.md": b"My notes", "a.pdf.md": b"Sheet 1 holds this sentence.\n"}


def test_the_result_of_another_input_is_kept():
    for word in ("North", "South", "West", "North", "South"):
        run(put(f"{word}/a.pdf", numbered(1, word)), *FAST)
    assert {name: data.split()[0] for name, data in outputs().items()} == {
        "a.md": b"North",
        "a.pdf.md": b"South",
        "a.pdf-2.md": b"West",
    }


def test_a_changed_or_moved_input_replaces_its_own_result():
    for word in ("First", "Second"):
        assert run(put("in/a.pdf", numbered(1, word)), *FAST).messages.count("kept") == 0
    Path("in").rename("moved")
    assert "kept" not in run("moved/a.pdf", *FAST, "--force").messages
    assert outputs() == {"a.md": b"Second 1 holds this sentence.\n"}


def test_an_edited_result_is_kept_beside_the_new_one():
    run(put("a.pdf", numbered(1)), *FAST)
    put("out/a.md", b"Corrected")
    assert "a.edited.md" in run("a.pdf", *FAST, "--force").messages
    assert outputs() == {"a.md": b"Sheet 1 holds this sentence.\n", "a.edited.md": b"Corrected"}


def test_without_the_manifest_a_result_that_is_the_same_is_not_doubled():
    run(put("a.pdf", numbered(1)), *FAST)
    shutil.rmtree("out/.leanpage")
    assert run("a.pdf", *FAST).status == 0 and list(outputs()) == ["a.md"]


@pytest.mark.parametrize("order", [1, -1])
def test_convert_and_extract_share_a_folder(order):
    put("a.pdf", invoice().data())
    steps = [(("--to", "json"), "convert"), (("--fields", "total:number"), "extract")][::order]
    for more, command in steps * 2:
        assert run("a.pdf", *FAST, *more, command=command).status == 0
    kinds = {name: "pages" in json.loads(data) for name, data in outputs().items() if name.endswith(".json")}
    assert kinds == ({"a.json": True, "a.fields.json": False} if order == 1 else {"a.json": False, "a.pdf.json": True})


def test_a_table_of_the_users_is_kept_and_a_table_of_fields_is_renewed():
    put("in/a.pdf", invoice().data()), put("out/fields.csv", b"mine")
    arguments = "in", *FAST, "--fields", "invoice_number", "--to", "csv"
    run(*arguments, command="extract")
    put("in/b.pdf", invoice("B-12").data())
    run(*arguments, command="extract")
    tables = {name: data for name, data in outputs().items() if name.endswith(".csv")}
    assert tables.keys() == {"fields.csv", "fields-2.csv"} and tables["fields.csv"] == b"mine"
    assert b"A-4711" in tables["fields-2.csv"] and b"B-12" in tables["fields-2.csv"]
