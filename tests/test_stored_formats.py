"""What version 1 stored still opens whole. The ledger's and the cache's samples are opened by their own tests."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from invoicing import FIELDS
from serving import serving

import leanpage
from leanpage.batch.resume.manifest import Manifest
from leanpage.cost.totals import SqliteTotals
from leanpage.home import data_folder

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
        record = manifest.record("convert", "invoice")
    assert (record.status, record.pages, list(record.outputs)) == ("done", 1, ["invoice.md"])


def test_a_budgets_totals():
    with closing(SqliteTotals(restored("budget-v1.sql", Path("budget.sqlite")))) as totals:
        assert totals.used(["tokens"]) == [1350]


def test_a_servers_jobs():
    folder = restored("jobs-v1.sql", data_folder() / "server/1/jobs.sqlite").parent
    shutil.copytree(DATA / "jobs-v1", folder / "data")
    with serving(mode="fast") as client:
        jobs = {job["task"]: f"/v1/jobs/{job['id']}" for job in client.get("/v1/jobs").json()["data"]}
        assert "| Hand saw | 3 |" in client.get(f"{jobs['convert']}/result?to=md").text
        assert client.get(f"{jobs['extract']}/result").json()["data"] == VALUES
        assert [name for name, _ in client.events(jobs["convert"])].count("page") == 1
        assert client.get(f"{jobs['convert']}/pages/1/picture").is_success
