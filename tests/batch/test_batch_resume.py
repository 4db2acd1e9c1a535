"""The same command goes on where it stopped, and does nothing twice."""

import csv
import json
import os
import pickle
import signal
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest
import sample
from batches import events_of, finish, long_report, numbered, outputs, put, run, start
from making import Pdf
from paying import READ, hunyuan, pages_of_matrices
from redis_server import eventually
from reportlab.lib.pdfencrypt import StandardEncryption

from leanpage.batch.destination import opened_destination
from leanpage.batch.outputs import Convert
from leanpage.batch.resume.identity import output_options
from leanpage.batch.resume.inputs import ALWAYS_HASHED_BYTES, Mark, digest_of, is_unchanged, stamp_of
from leanpage.executors import packing
from leanpage.options import resolve_options

pytestmark = pytest.mark.slow

MANIFEST = "out/.leanpage/manifest.sqlite"


def rows(query):
    with closing(sqlite3.connect(MANIFEST)) as manifest, manifest:
        return manifest.execute(query).fetchall()


def test_only_what_changed_is_done_again():
    for name in ("same", "changed", "touched", "deleted", "edited", "copied back"):
        put(f"in/{name}.pdf", numbered(1))
    sample.write_report(Path("in/report.pdf"))
    assert run("in", "-o", "out").status == 0
    first, date = outputs(), Path("in/copied back.pdf").stat().st_mtime_ns
    assert "report_files/page-1-figure-1.png" in first and rows("SELECT * FROM pages") == []
    for name in ("changed", "copied back", "report"):
        put(f"in/{name}.pdf", numbered(1, "Paper"))
    os.utime("in/copied back.pdf", ns=(date, date))
    Path("in/touched.pdf").touch()
    Path("out/deleted.md").unlink()
    put("out/edited.md", first["edited.md"].upper())
    ran = run("in", "-o", "out")
    assert ran.files_read == ["changed.pdf", "copied back.pdf", "deleted.pdf", "edited.pdf", "report.pdf"]
    del first["report_files/page-1-figure-1.png"]
    new = dict.fromkeys(("changed.md", "copied back.md", "report.md"), b"Paper 1 holds this sentence.\n")
    assert outputs() == first | new | {"edited.edited.md": first["edited.md"].upper()}
    assert (run("in", "-o", "out", "--workers", "1").read, len(run("in", "-o", "out", "--force").read)) == ([], 7)
    assert len(run("in", "-o", "out", "--include-headers-footers").read) == 7


def test_a_large_file_that_is_replaced_under_its_old_date_is_noticed():
    path = Path(put("a.pdf", data := b"a" * (ALWAYS_HASHED_BYTES + 1)))
    mark, status = Mark(digest_of([data]), stamp_of(path)), path.stat()
    assert mark.stamp and is_unchanged(path, mark)
    eventually(lambda: put("a.pdf", data.upper()) and path.stat().st_ctime_ns != status.st_ctime_ns)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert not is_unchanged(path, mark)


def test_which_options_a_result_depends_on():
    def of(**options):
        return output_options(resolve_options(**options), Convert(("md",)))

    here, there = "http://127.0.0.1:1/v1", "http://127.0.0.1:2/v1"
    assert of() == of(workers=3, budget_tokens=9, no_cache=True, password="p", tag="t", ray="auto", page_timeout=1)
    assert of(model="olmocr", endpoint=here) == of(model="olmocr", endpoint=[here, there], price_input=1)
    changed = [of(), of(mode="fast"), of(pages="2"), of(lang="de"), of(endpoint=here), of(endpoint=there)]
    assert len(set(map(str, changed))) == len(changed)


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_after_a_kill_nothing_is_paid_twice_and_the_outputs_are_those_of_an_unbroken_run(ending):
    put("in/a.pdf", pages_of_matrices(8))
    put("in/b.pdf", numbered(2))
    is_over = threading.Event()

    def script(seen):
        if server.requests.index(seen) >= 5:
            is_over.wait(30)
        return f"$${READ}$$"

    with hunyuan() as server:
        server.script = script
        options = "--to", "md,json", "--endpoint", server.url, "--no-cache", "--price-input", "1"
        process, saved = start("in", "-o", "out", *options), 0
        for event in events_of(process):
            if (saved := saved + (event["event"] == "page")) == 5 + 2:
                break
        eventually(lambda: len(server.requests) == 8)
        process.send_signal(ending)
        finish(process)
        is_over.set()
        resumed = run("in", "-o", "out", *options)
        assert (resumed.status, len(resumed.read), len(server.requests)) == (0, 3, 8 + 3)
        run("in", "-o", "unbroken", *options)
    assert outputs() == outputs("unbroken") and json.loads(outputs()["a.json"])["usage"]["cost"] > 0


def test_degraded_and_damaged_pages_are_read_again_and_saved_answers_are_not_paid_again():
    with hunyuan() as server:
        arguments = put("a.pdf", pages_of_matrices(12)), "-o", "out", "--endpoint", server.url, "--no-cache"
        assert run(*arguments, "--budget-tokens", "3000").status == 3
        good = [number for (number,) in rows("SELECT number FROM pages WHERE status = 'ok'")]
        rows(f"UPDATE pages SET data = substr(data, 1, 99) WHERE number = {good[0]}")
        again = run(*arguments)
    assert (again.status, len(again.read), len(server.requests)) == (0, 12 - len(good) + 1, 12)


def test_a_full_disk_ends_the_run_and_the_next_goes_on():
    import resource

    def nearly_full():
        resource.setrlimit(resource.RLIMIT_FSIZE, (250_000, 250_000))

    arguments = put("a.pdf", numbered(60)), "-o", "out", "--mode", "fast"
    full = run(*arguments, preexec_fn=nearly_full)
    assert (full.status, outputs()) == (1, {}) and "the manifest cannot be written: the disk" in full.messages
    assert 0 < len(full.read) == 60 - len(run(*arguments).read)
    assert outputs()["a.md"].decode() == "\n".join(f"Sheet {n} holds this sentence.\n" for n in range(1, 61))


def test_a_second_run_waits_for_the_first():
    for number in range(6):
        put(f"in/{number}.pdf", numbered(3))
    with opened_destination("out", print, print):
        processes = [start("in", "-o", "out") for _ in range(2)]
        assert all("another run is writing to out" in next(events_of(process))["text"] for process in processes)
    runs = list(map(finish, processes))
    assert sorted((ran.status, len(ran.read)) for ran in runs) == [(0, 0), (0, 18)] and len(outputs()) == 6


def test_a_damaged_manifest_is_replaced_and_a_newer_one_is_kept():
    put(MANIFEST, b"not a database, though long enough to be taken for one" * 9)
    ran = run(put("a.pdf", numbered(1)), "-o", "out")
    assert (ran.status, rows("SELECT status FROM files")) == (0, [("done",)]) and "is damaged" in ran.messages
    rows("PRAGMA user_version = 99")
    ran = run("a.pdf", "-o", "out")
    assert ran.status == 1 and "upgrade leanpage" in ran.messages


def test_no_secret_reaches_the_output_folder():
    put("a.pdf", Pdf(encrypt=StandardEncryption("sesame")).text(72, 300, "Open words.").data())
    with hunyuan() as server:
        url = server.url.replace("//", "//me:sesame@") + "?key=sesame"
        options = "--password", "sesame", "--endpoint", url
        assert run("a.pdf", "-o", "out", *options, variables={"LEANPAGE_ENDPOINT_KEY": "sesame"}).status == 0
    assert "127.0.0.1" in rows("SELECT json FROM options")[0][0]
    assert not any(b"sesame" in path.read_bytes() for path in Path("out").rglob("*") if path.is_file())


def test_a_saved_page_cannot_run_code():
    with pytest.raises(pickle.UnpicklingError, match="has no place"):
        packing.unpack(packing.pack(os.getcwd))


def test_a_resumed_extraction_has_every_row_and_a_new_schema_is_a_new_option():
    def extract(fields):
        ran = run("in", "-o", "in/out", "--fields", fields, "--workers", "2", command="extract")
        return ran.files_read, list(csv.DictReader(Path("in/out/fields.csv").read_text("utf-8-sig").splitlines()))

    def invoice(number):
        put(f"in/{number}.pdf", Pdf().lines(72, 300, [f"Invoice number: A-{number}", "Date: 2025-03-14"]).data())

    invoice(1)
    extract("invoice_number")
    invoice(2)
    read, table = extract("invoice_number")
    assert (read, [row["invoice_number"] for row in table]) == (["2.pdf"], ["A-1", "A-2"])
    read, table = extract("date:date")
    assert (read, [row["date"] for row in table]) == (["1.pdf", "2.pdf"], ["2025-03-14"] * 2)


@pytest.mark.parametrize("source", ["a.pdf", "-"])
def test_a_full_temporary_folder_gets_one_line(source):
    import resource

    def full():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    data = long_report(120)
    put("a.pdf", data), put("piped.pdf", data + bytes(9_000_000) + data)
    with Path("piped.pdf").open("rb") as piped:
        ran = run(source, "--mode", "fast", "--to", "json", stdin=piped, preexec_fn=full)
    assert ran.status == 1 and "TMPDIR" in ran.messages and "Traceback" not in ran.messages
