"""`leanpage.extract` and `leanpage extract`, with no endpoint."""

import csv
import datetime
import io
import json
import subprocess
import sys
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path

import pydantic
import pytest
from invoicing import FIELDS, invoice
from making import encoded
from PIL import Image

import leanpage
from leanpage.extraction.encoders import running
from leanpage.extraction.encoders.models import EMBEDDER
from leanpage.vlm.engines import hub

GOOD = invoice().data()
DATA = {"invoice_number": "A-4711", "date": "2025-03-14", "total": 238.0}


def run(*arguments, stdin=b""):
    done = subprocess.run([sys.executable, "-m", "leanpage", "extract", *arguments], input=stdin, capture_output=True)
    return done.returncode, done.stdout.decode(), done.stderr.decode()


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"), newline="")))


def test_each_value_has_its_evidence_and_costs_nothing():
    stored = json.loads(leanpage.extract(io.BytesIO(GOOD), FIELDS).to_json())
    assert (stored["schema_version"], stored["data"], stored["problems"], stored["review"]) == (1, DATA, [], [])
    assert stored["usage"] == {"input_tokens": 0, "output_tokens": 0, "cost": 0}
    total = stored["evidence"]["/total"]
    assert (total["page"], total["text"], total["reader"]) == (1, "238.00", "text")
    assert total["box"] == pytest.approx([485, 313, 515, 325], abs=4)


@pytest.mark.slow
def test_a_scan_that_lies_on_its_side():
    extraction = leanpage.extract(encoded(invoice().image(130).rotate(90, expand=True)), FIELDS)
    assert (extraction.data, extraction.evidence["/total"]["reader"]) == (DATA, "ocr")
    assert extraction.evidence["/total"]["box"][2] == pytest.approx(515 * 130 / 72, abs=15)


def test_what_is_absent_is_null_and_marks_the_row_unless_the_schema_can_do_without():
    extraction = leanpage.extract(GOOD, [*FIELDS, "iban"])
    assert (extraction.data["iban"], extraction.problems, extraction.review) == (None, [], ["iban: is missing"])
    schema = {"properties": {"total": {"type": "number"}, "iban": {"type": "string"}}}
    assert leanpage.extract(GOOD, schema | {"required": ["total"]}).review == []
    [problem] = leanpage.extract(GOOD, schema | {"required": ["iban"]}).problems
    assert (problem["path"], problem["kind"]) == ("/iban", "missing")


def test_a_value_that_the_schema_refuses_is_null_with_a_problem():
    extraction = leanpage.extract(GOOD, {"properties": {"total": {"type": "number", "maximum": 100}}})
    assert (extraction.data, extraction.evidence) == ({"total": None}, {})
    assert "is above 100" in extraction.problems[0]["message"]


def test_a_pydantic_model_is_filled_only_if_it_holds():
    class Item(pydantic.BaseModel):
        description: str
        quantity: int

    class Invoice(pydantic.BaseModel):
        invoice_number: str
        date: datetime.date
        total: Decimal
        iban: str | None
        bic: str = "none given"
        items: list[Item]

    class Strict(Invoice):
        iban: str

    extraction = leanpage.extract(GOOD, Invoice)
    assert (extraction.model.date, extraction.model.total) == (datetime.date(2025, 3, 14), 238)
    assert (extraction.model.items[1].quantity, extraction.data["bic"], extraction.problems) == (3, None, [])
    assert extraction.evidence["/items/1/description"]["text"] == "Hand saw"
    refused = leanpage.extract(GOOD, Strict)
    assert (refused.model, [problem["path"] for problem in refused.problems]) == (None, ["/iban"])


def test_an_ambiguous_date_is_reported_until_the_language_settles_it():
    document = invoice(date="03/04/2025").convert(mode="fast")
    assert [(p["path"], p["kind"]) for p in leanpage.extract(document, FIELDS).problems] == [("/date", "ambiguous")]
    for lang, date in (("en-US", "2025-03-04"), ("en-GB", "2025-04-03")):
        extraction = leanpage.extract(document, FIELDS, lang=lang)
        assert (extraction.data["date"], extraction.problems) == (date, [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_saved_document_gives_what_its_file_gave(encoding):
    Path("saved.json").write_text(leanpage.convert(GOOD, mode="fast").to_json(), encoding)
    assert leanpage.extract("saved.json", "invoice") == leanpage.extract(GOOD, "invoice")


def test_a_model_needs_a_server():
    with pytest.raises(leanpage.UsageError, match="--endpoint"):
        leanpage.extract(GOOD, FIELDS, mode="full")


@pytest.mark.slow
def test_one_input_goes_to_standard_output():
    status, output, errors = run("-", "--fields", ",".join(FIELDS), stdin=GOOD)
    assert (status, json.loads(output)["data"], errors) == (0, DATA, "")
    status, output, errors = run("-", stdin=GOOD)
    assert (status, output) == (2, "") and "--schema" in errors


@pytest.mark.slow
def test_a_folder_gets_one_table_with_a_row_for_every_file():
    Path("in").mkdir()
    Path("in/发票.pdf").write_bytes(GOOD)
    Path("in/broken.pdf").write_bytes(b"not a document")
    Path("in/saved.json").write_text(invoice(date="03/04/2025").convert(mode="fast").to_json(), "utf-8")
    Path("in/other.json").write_text('{"title": "no document"}')
    status, _, errors = run("in", "--fields", ",".join(FIELDS), "-o", "out", "--to", "csv,jsonl", "--overlay")
    assert status == 3 and "2 of 3 rows to review" in errors
    table = Path("out/fields.csv").read_bytes().decode()
    broken, saved, good = rows_of(table)
    assert table.startswith("\ufeff") and Path(good["file"]).name == "发票.pdf"
    assert (good["total"], good["date"], good["review"]) == ("238.00", "2025-03-14", "no")
    assert (broken["total"], broken["review"], saved["review"]) == ("", "yes", "yes")
    assert "not a document" in broken["reasons"] and saved["reasons"].startswith("date: ")
    lines = list(map(json.loads, Path("out/fields.jsonl").read_text("utf-8").splitlines()))
    assert [(line["review"], line["data"]) for line in lines[::2]] == [(True, None), (False, DATA)]
    overlay = Image.open("out/发票_files/page-1-overlay.png").convert("RGB")
    assert (20, 135, 50) in {color for _, color in overlay.getcolors(2**24)}


def test_a_saved_document_is_not_replaced_by_its_fields():
    Path("a.json").write_text(saved := leanpage.convert(GOOD, mode="fast").to_json(), "utf-8")
    status, _, errors = run("a.json", "--schema", "invoice", "-o", ".")
    assert (status, Path("a.json").read_text("utf-8")) == (0, saved) and "a.fields.*" in errors
    assert json.loads(Path("a.fields.json").read_bytes())["data"]


def test_the_threshold_says_what_is_listed():
    confidence = leanpage.extract(GOOD, ["date:date"]).evidence["/date"]["confidence"]
    reviews = [leanpage.extract(GOOD, ["date:date"], review_below=least).review for least in (confidence, 1)]
    assert reviews == [[], ["date: is unsure"]]


def test_without_the_encoders_words_alone_are_matched_and_that_is_said(monkeypatch):
    def fail(model, waiting):
        raise leanpage.ModelError("the hub cannot be reached")

    monkeypatch.setattr("leanpage.extraction.encoders.running._network", fail)
    fast, auto = (leanpage.extract(GOOD, FIELDS, mode=mode) for mode in ("fast", "auto"))
    assert (fast.data, fast.problems, auto.data) == (DATA, [], DATA)
    assert auto.review == ["fields were matched by their words alone: the hub cannot be reached"]


def test_no_time_out_runs_while_an_encoder_is_fetched(monkeypatch):
    folder, steps = hub.local_folder(EMBEDDER.hub) or running.pull(EMBEDDER.hub), []

    @contextmanager
    def waiting():
        steps.append("stopped")
        yield
        steps.append("running")

    monkeypatch.setattr(running, "_networks", {})
    monkeypatch.setattr(hub, "local_folder", lambda model: None)
    monkeypatch.setattr(running, "pull", lambda model: steps.append("fetched") or folder)
    for text in ("one", "two"):
        running.Encoders(waiting).embed([text])
    assert steps == ["stopped", "fetched", "running"]


def test_a_label_that_runs_up_the_margin():
    pdf = invoice()
    pdf.canvas.saveState()
    pdf.canvas.rotate(90)
    pdf.canvas.drawString(300, -40, "Batch number: LT-7714")
    pdf.canvas.restoreState()
    extraction = leanpage.extract(leanpage.Document.from_json(pdf.convert(mode="fast").to_json()), ["batch_number"])
    left, top, right, bottom = extraction.evidence["/batch_number"]["box"]
    assert extraction.data == {"batch_number": "LT-7714"}
    assert 25 < left < right < 45 and 30 < bottom - top < 60 and bottom < pdf.height - 350
