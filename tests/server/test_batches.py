"""Many files with one set of settings, one budget, and a person's corrections."""

import csv
import io
import zipfile
from pathlib import Path

import openpyxl
import pytest
from invoicing import invoice
from making import Pdf
from PIL import Image
from scripted_server import Answer, ScriptedServer
from serving import Batch, numbered_pages, refusal, serving, until

from leanpage.options.home import data_folder

pytestmark = pytest.mark.slow

FIELDS = "invoice_number, date:date, total:number, courier, items[].description, items[].amount:number"


def first(count):
    return {f"{at}.pdf": invoice(f"A-{at}", remark=f"Our driver Quill calls {at}").data() for at in range(count)}


def in_german(count):
    """For tests of spending. English would have each worker load the encoders, which takes seconds."""
    remark = "Die Ware wird von unserem Fahrer Quill gebracht, und er ruft Sie vor der Lieferung an."
    return {f"{at}.pdf": Pdf().lines(72, 155, [f"Rechnungsnummer: A-{at}", remark]).data() for at in range(count)}


def table(batch, query=""):
    return list(csv.DictReader(io.StringIO(batch.get(f"/table?to=csv{query}").content.decode("utf-8-sig"))))


def spent_tokens(client):
    usage = client.get("/v1/spending").json()["usage"]
    return usage["input_tokens"], usage["output_tokens"]


def stored_bytes():
    """But for the ledger, which keeps the name of a file that was paid for."""
    return b"".join(one.read_bytes() for one in data_folder().rglob("*") if one.is_file() and "ledger" not in one.name)


def test_corrections_are_checked_kept_when_the_file_is_read_again_and_exported():
    with serving(mode="fast") as client:
        batch = Batch(client, fields=FIELDS)
        one, _, _ = batch.add(first(2) | {"broken.pdf": b"%PDF-1.7 and no more"})
        assert [row["state"] for row in batch.run()] == ["review", "review", "failed"]

        def correct(**correction):
            return batch.send("POST", f"/files/{one}/corrections", **correction)

        for pointer, text, words in (
            ("/total", "plenty", "is not a number"),
            *(("/total", slip, "is not a number") for slip in ("O.50", "l2.50", "23o", "1OOO", "5k")),
            ("/date", "03/04/2025", "is ambiguous"),
            ("/colour", "red", "no value at"),
        ):
            assert refusal(answer := correct(pointer=pointer, text=text)) == (400, "invalid_value")
            assert words in answer.json()["error"]["message"]
        for text in ("RM12.50", "12,50 €", "12.50 EUR", "12.50元"):
            assert correct(pointer="/total", text=text).json()["cells"]["total"][0] == "12.50"
        correct(pointer="/total", text="12.50")
        correct(pointer="/courier", text="=Quill")
        correct(action="remove_item", pointer="/items/0")
        correct(action="add_item", pointer="/items")
        correct(pointer="/items/2/description", text="Nails")
        assert correct(action="add_item", pointer="/items").json()["cells"]["items[]"][0] == "2"

        batch.configure(fields=FIELDS, lang="en")
        assert [row["needs_run"] for row in batch.settled()] == [True] * 3
        assert batch.run()[0]["cells"]["total"] == ["12.50", False]
        total = next(value for value in batch.get(f"/files/{one}").json()["values"] if value["name"] == "total")
        assert (total["first"], total["is_changed"], total["evidence"]["reader"]) == (238, True, "person")

        rows = table(batch)
        assert [(row["file"], row["total"]) for row in rows] == [
            ("0.pdf", "12.50"),
            ("1.pdf", "238.00"),
            ("broken.pdf", ""),
        ]
        assert rows[0]["courier"] == "'=Quill" and "not a document" in " ".join(rows[2].values())
        assert [row["items.description"] for row in table(batch, "&rows=items")] == [
            "Hand saw",
            "Nails",
            "Hammer",
            "Hand saw",
            "",
        ]
        sheet = openpyxl.load_workbook(io.BytesIO(batch.get("/table").content)).worksheets[0]
        cells = {head.value: cell for head, cell in zip(sheet[1], sheet[2], strict=True)}
        assert (cells["total"].value, cells["courier"].data_type) == (12.5, "s")

        correct(action="undo", pointer="/total")
        assert batch.get(f"/files/{one}/fields").json()["data"]["total"] == 238


def test_a_column_that_is_asked_for_later_joins_the_corrected_items():
    with serving(mode="fast") as client:
        batch = Batch(client, fields="courier, items[].description")
        [one] = batch.add(first(1))
        batch.run()
        batch.send("POST", f"/files/{one}/corrections", pointer="/items/0/description", text="Mallet")
        batch.configure(fields="courier, items[].description, items[].amount:number")
        assert batch.run()[0]["state"] == "review"
        items = [(row["items.description"], row["items.amount"]) for row in table(batch, "&rows=items")]
        assert items == [("Mallet", "50.00"), ("Hand saw", "150.00")]
        batch.configure()
        assert batch.run()[0]["state"] == "done"


def test_a_result_stays_until_a_new_one_succeeds_and_pages_are_one_files_own():
    with serving(mode="fast") as client:
        batch = Batch(client)
        [one] = batch.add({"one.pdf": numbered_pages(3)})
        batch.send("PATCH", f"/files/{one}", pages="2")
        batch.add({"other.pdf": numbered_pages(3)})
        assert [row["page_count"] for row in batch.run()] == [1, 3]
        assert refusal(batch.configure(fields="total:nmber")) == (400, "invalid_value")
        batch.send("PATCH", f"/files/{one}", pages="9")
        row, _ = batch.run()
        assert row["state"] == "failed" and "sheet 2" in client.get(f"/v1/jobs/{row['job']}/result?to=md").text


def test_the_zip_has_every_document_with_its_figures_and_stays_in_its_folder():
    pictured = Pdf().prose(72, 100).picture(Image.radial_gradient("L").convert("RGB"), 72, 400, 272, 600).data()
    with serving(mode="fast") as client:
        batch = Batch(client)
        batch.add({"2031/a.pdf": pictured, "../../b.pdf": numbered_pages(1), "b.pdf": numbered_pages(2), "c.pdf": b""})
        batch.run()
        archive = zipfile.ZipFile(io.BytesIO(batch.get("/zip?to=md").content))
    figure, *texts, notes = names = archive.namelist()
    assert len(set(texts)) == 3 and not any(".." in name for name in names) and b"c.pdf" in archive.read(notes)
    assert f"]({figure.removeprefix('2031/')})" in archive.read("2031/a.md").decode()


def test_cancel_ends_all_spending_and_the_report_equals_the_bill():
    with (
        ScriptedServer(script=['{"courier": "Quill"}', Answer('{"courier": "Qu', fault="stall")]) as upstream,
        serving({"jobs_at_once": 3}, endpoint=upstream.url) as client,
    ):
        batch = Batch(client, fields="invoice_number, courier")
        batch.add(in_german(10))
        assert all(row["estimate"]["calls"] == 1 for row in batch.settled()) and upstream.requests == []
        batch.send("POST", "/run")
        until(lambda: len(upstream.requests) == 4 and all(seen.output_tokens for seen in upstream.requests))
        batch.send("POST", "/cancel")
        states = [row["state"] for row in batch.settled()]
        assert states.count("done") == 1 and set(states) == {"done", "cancelled", "ready"}
        assert spent_tokens(client) == upstream.billed and len(upstream.requests) == 4
        assert batch.get().json()["spending"]["tokens"] == sum(upstream.billed)


def test_one_budget_holds_over_runs_and_a_restart_and_can_be_raised():
    settings = {"fields": "invoice_number, courier"}
    with ScriptedServer(script=['{"courier": "Quill"}']) as upstream:
        with serving({"jobs_at_once": 1}, endpoint=upstream.url) as client:
            batch = Batch(client, **settings)
            batch.add(in_german(4))
            worst = batch.settled()[0]["estimate"]["worst"]
            batch.configure(**settings, budget_tokens=str(budget := worst["input_tokens"] + worst["output_tokens"] + 5))
            assert [row["unanswered"] for row in batch.run()][-1] == "budget"
            batch.run()
        asked = len(upstream.requests)
        with serving(endpoint=upstream.url) as batch.client:
            batch.run()
            assert 0 < asked == len(upstream.requests) < 4
            assert batch.get().json()["spending"]["tokens_left"] == budget - sum(upstream.billed)
            batch.configure(**settings, budget_tokens="1m")
            assert [row["state"] for row in batch.run()] == ["done"] * 4 and len(upstream.requests) == 4


def test_a_model_that_is_down_is_not_a_value_that_is_missing():
    with ScriptedServer(script=[Answer("no", status=400)]) as upstream, serving(endpoint=upstream.url) as client:
        batch = Batch(client, fields="invoice_number, courier")
        batch.add(in_german(1))
        [row] = batch.run()
        assert (row["state"], row["unanswered"], row["needs_run"]) == ("review", "model", True)


@pytest.mark.parametrize("way", ["batch", "job"])
def test_removal_leaves_nothing_but_the_answers_that_another_file_uses(way):
    data = Pdf().text(72, 200, "Zebrawood ledger").data()
    with ScriptedServer(script=["Zebrawood ledger"]) as upstream, serving(endpoint=upstream.url, mode="full") as client:
        if way == "batch":
            batch = Batch(client)
            batch.add({"Zebrawood.pdf": data, "copy.pdf": data})
            one, other = batch.run()
            paths = [f"/v1/files/{one['id']}", f"/v1/jobs/{other['job']}"]
        else:
            paths = [client.submit(data, name=name) for name in ("Zebrawood.pdf", "copy.pdf")]
            assert [client.ended(job)["status"] for job in paths] == ["done"] * 2
        client.delete(paths[0])
        last = client.submit(data)
        assert client.ended(last)["usage"]["input_tokens"] == 0
        assert b"Zebrawood" in stored_bytes()
        for path in (paths[1], last):
            assert client.delete(path).status_code == 200
        assert client.get("/v1/jobs").json()["data"] == client.get("/v1/files").json()["data"] == []
        assert b"Zebrawood" not in stored_bytes() and data not in stored_bytes()
        assert client.ended(client.submit(data))["usage"]["input_tokens"] > 0


def test_a_batch_is_its_keys_alone(monkeypatch):
    monkeypatch.setenv("ONE", "the-first-long-key")
    monkeypatch.setenv("OTHER", "the-second-long-key")
    Path("leanpage.toml").write_text("[serve.keys]\none.key_env = 'ONE'\nother.key_env = 'OTHER'")
    with serving(mode="fast") as client:
        client.headers["Authorization"] = "Bearer the-first-long-key"
        [one] = (batch := Batch(client)).add(first(1))
        client.headers["Authorization"] = "Bearer the-second-long-key"
        for answer in (
            batch.get(),
            batch.get("/zip"),
            Batch(client).get(f"/files/{one}"),
            client.delete(f"/v1/files/{one}"),
        ):
            assert refusal(answer) == (404, "not_found")
