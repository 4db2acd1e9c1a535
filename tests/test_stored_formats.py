"""What version 1 stored still opens whole. The ledger's and the cache's samples are opened by their own tests."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from batches import outputs, run
from invoicing import FIELDS
from paying import READ, hunyuan
from serving import serving

import leanpage
from leanpage.batch.resume.manifest import Manifest
from leanpage.executors.packing import unpack_stored
from leanpage.options.home import data_folder
from leanpage.vlm.cost.totals import SqliteTotals

DATA = Path(__file__).parent / "data"
VALUES = {"invoice_number": "A-4711", "date": "2025-03-14", "total": 238.0}


def restored(name, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript((DATA / name).read_text("utf-8"))
    return path


def holds(new, old):
    """Fields may be added."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    return len(new) == len(old) and all(map(holds, new, old)) if isinstance(old, list) else new == old


def test_a_document_with_lines_and_widgets_loses_nothing_and_gives_the_same_extraction():
    path, extraction = DATA / "document-v1-lines.json", json.loads((DATA / "extraction-v1.json").read_bytes())
    assert holds(json.loads(leanpage.Document.load(path).to_json()), json.loads(path.read_bytes()))
    assert leanpage.extract(path, ["colour"]).data == {"colour": "Blue"}
    for evidence in extraction["evidence"].values():
        del evidence["confidence"]  # which may be tuned
    assert holds(leanpage.extract(path, FIELDS).to_dict(), extraction)


def test_a_manifest():
    with closing(Manifest(restored("manifest-v1.sql", Path("manifest.sqlite")))) as manifest:
        [record] = manifest.records("convert", "invoice")
    assert (record.status, record.pages, list(record.outputs)) == ("done", 1, ["invoice.md"])


@pytest.mark.slow
def test_a_run_that_was_killed_halfway_goes_on():
    """Two of its four pages had been paid for and saved."""
    restored("manifest-v1-unfinished.sql", path := Path("out/.leanpage/manifest.sqlite"))
    shutil.copy(DATA / "manifest-v1-unfinished.pdf", "matrices.pdf")
    with closing(sqlite3.connect(path)) as manifest:
        replies = [unpack_stored(data) for (data,) in manifest.execute("SELECT data FROM replies")]
    assert [reply.pieces[0].text for reply in replies] == [READ] * 2
    with hunyuan() as server:
        options = "--to", "md,json", "--model", "hunyuan-ocr", "--endpoint", server.url, "--no-cache"
        ran = run("matrices.pdf", "-o", "out", *options)
        assert (ran.status, [page for _, page in ran.read], len(server.requests)) == (0, [1, 3], 2)
        run("matrices.pdf", "-o", "unbroken", *options)
    new, old = (json.loads(outputs(folder)["matrices.json"]) for folder in ("unbroken", "out"))
    assert [page["status"] for page in old["pages"]] == ["ok"] * 4 and old["usage"] == new["usage"]


def test_a_budgets_totals():
    with closing(SqliteTotals(restored("budget-v1.sql", Path("budget.sqlite")))) as totals:
        assert totals.used(["tokens"]) == [1350]


@pytest.mark.slow
def test_a_servers_jobs():
    folder = restored("jobs-v1.sql", data_folder() / "server/1/jobs.sqlite").parent
    shutil.copytree(DATA / "jobs-v1", folder / "data")
    with serving(mode="fast") as client:
        jobs = {job["task"]: f"/v1/jobs/{job['id']}" for job in client.get("/v1/jobs").json()["data"]}
        assert "| Hand saw | 3 |" in client.get(f"{jobs['convert']}/result?to=md").text
        assert client.get(f"{jobs['extract']}/result").json()["data"] == VALUES
        assert [name for name, _ in client.events(jobs["convert"])].count("page") == 1
        assert client.get(f"{jobs['convert']}/pages/1/picture").is_success
