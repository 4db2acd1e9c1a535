"""One `Converter` stands behind every door, whichever executor it has."""

import asyncio
import io
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import psutil
import pydantic
import pytest
from batches import long_report, numbered, put, reads, with_faults
from invoicing import invoice
from making import Pdf, encoded
from paying import ONE, READ, attempts, command, hunyuan, in_ledger, pages_of_matrices
from scripted_server import Answer
from serving import serving, until

import leanpage
from leanpage import Converter

pytestmark = pytest.mark.slow

EXECUTORS = pytest.mark.parametrize("executor", [{}, {"workers": 1}], ids=["inline", "processes"])
STALL = Answer("$$A=", fault="stall")


def workers():
    children = psutil.Process().children()
    return [child for child in children if child.status() != "zombie" and "executors" in " ".join(child.cmdline())]


def test_every_door_gives_the_same_markdown():
    put("a.pdf", data := long_report(8))
    inline = leanpage.convert("a.pdf").to_markdown()
    with serving() as client:
        served = client.send_file("/v1/convert", data, to="md").text
    assert "## Part 8" in inline and "Survey of the valley" not in inline
    assert command("convert", "a.pdf")[:2] == (0, inline)
    assert leanpage.convert(data, workers=2).to_markdown() == served == inline


def test_workers_give_what_the_callers_process_gives_with_a_model_too():
    class Bill(pydantic.BaseModel):  # which no worker could import
        total: float

    large = invoice().data() + bytes(300_000)  # so that workers fetch it in parts
    with hunyuan() as server:
        results = []
        for executor in ({}, {"executor": "processes"}):
            with Converter(endpoint=server.url, no_cache=True, image_scale=0.8, **executor) as converter:
                found = converter.extract(large, Bill)
                results.append((converter.convert(ONE).to_json(), converter.estimate(ONE), found.model))
    assert results[0] == results[1] and results[0][2] == Bill(total=238) and json.dumps(READ) in results[0][0]
    assert leanpage.estimate(ONE, workers=1) == leanpage.estimate(ONE)


def test_options_are_resolved_once(monkeypatch):
    Path("leanpage.toml").write_text('pages = "2"')
    with Converter() as converter:
        Path("leanpage.toml").write_text("not TOML")
        monkeypatch.setenv("LEANPAGE_PAGES", "3")
        assert [page.number for page in converter.convert(numbered(3)).pages] == [2]
    with pytest.raises(leanpage.UsageError, match="closed"):
        converter.convert(numbered(1))


def test_an_argument_that_the_executor_would_ignore_is_refused(monkeypatch):
    with pytest.raises(leanpage.UsageError, match="page-timeout: the executor inline"):
        Converter(executor="inline", page_timeout=5)
    monkeypatch.setenv("LEANPAGE_WORKERS", "2")
    with Converter(executor="inline") as converter:
        assert converter.convert(numbered(1)).pages and not workers()


def test_workers_are_kept_between_files_and_a_crash_or_a_hang_costs_one_page(monkeypatch):
    with_faults(monkeypatch, {3: "crash", 4: "hang"})
    with Converter(workers=1, page_timeout=2, mode="fast") as converter:
        assert all(converter.convert(numbered(2)).pages for _ in range(2))
        assert len({process for _, process in reads()} - {os.getpid()}) == 1
        pages = converter.convert(numbered(5)).pages
    assert [page.status for page in pages] == ["ok", "ok", "failed", "failed", "ok"]
    assert "crashed" in pages[2].reason and "more than 2 seconds" in pages[3].reason and not workers()


def test_a_converter_that_is_dropped_ends_its_workers():
    converter = Converter(workers=1)
    assert converter.convert(numbered(1)).pages and len(workers()) == 1
    del converter
    until(lambda: not workers())


@EXECUTORS
def test_convert_all_yields_a_document_or_an_error_for_each_in_order(executor):
    def sources():
        yield from (numbered(30), "missing.pdf", b"plain words", 7)
        with io.BytesIO(numbered(1, "Paper")) as stream:
            yield stream

    seen = []
    with Converter(mode="fast", **executor) as converter:
        results = list(converter.convert_all(sources(), progress=lambda p: seen.append((p, threading.get_ident()))))
        with pytest.raises(leanpage.UsageError, match="several sources"):
            converter.convert_all("a.pdf")
    first, missing, wrong, number, last = results
    assert (len(first.pages), last.to_markdown()) == (30, "Paper 1 holds this sentence.\n")
    assert [type(one) for one in (missing, wrong, number)] == [leanpage.InputError] * 2 + [leanpage.UsageError]
    assert str(missing) == "missing.pdf: cannot be read: no such file or directory"
    assert [one.pages_done for one, _ in seen if one.pages == 30] == list(range(1, 31))
    assert {thread for _, thread in seen} == {threading.get_ident()}


def test_convert_all_takes_only_the_next_few_of_endless_sources():
    taken, data = [], numbered(1)
    with Converter(mode="fast") as converter:
        results = converter.convert_all(taken.append(1) or data for _ in iter(int, 1))
        assert all(next(results).pages for _ in range(5)) and len(taken) <= 15
        results.close()


def test_one_budget_covers_all_of_a_converters_files():
    with hunyuan() as server, Converter(endpoint=server.url, no_cache=True, budget_tokens=3000) as converter:
        statuses = {page.status for one in converter.convert_all([ONE] * 24) for page in one.pages}
        assert statuses == {"ok", "degraded"} and 0 < sum(server.billed) <= 3000


@EXECUTORS
def test_iter_pages_gives_a_page_while_later_ones_wait_and_leaving_cuts_their_calls_off(executor):
    pdf = Pdf().prose(72, 200).page().data()
    mixed = merged(pdf, pages_of_matrices(40))
    with hunyuan(STALL) as server, Converter(endpoint=server.url, **executor) as converter:
        pages = converter.iter_pages(mixed)
        assert next(pages).blocks[0].text.startswith("The river rises")
        until(lambda: server.requests)
        pages.close()
        outcomes = {row.outcome for row in attempts()}
        server.settle()
    assert outcomes == {"cancelled"} and all(seen.hung_up for seen in server.requests) and len(server.requests) <= 8


def merged(*files):
    import pypdfium2

    whole, saved = pypdfium2.PdfDocument.new(), io.BytesIO()
    for data in files:
        whole.import_pages(pypdfium2.PdfDocument(data))
    whole.save(saved)
    return saved.getvalue()


def test_iter_pages_judges_a_page_by_those_before_it():
    with Converter(mode="fast") as converter:
        pages, whole = list(converter.iter_pages(data := long_report(8))), converter.convert(data).pages
        with pytest.raises(leanpage.InputError, match="<bytes>: the file is empty"):
            next(converter.iter_pages(b""))
    assert [[block.text for block in page.blocks] for page in pages] == [[b.text for b in p.blocks] for p in whole]
    assert pages[5:] == whole[5:] and pages[5].blocks[0].kind == "header"  # the largest heading is on the fifth


@EXECUTORS
@pytest.mark.parametrize("method", ["convert_all", "iter_pages"])
def test_an_event_cancels_from_another_thread(executor, method):
    cancel, data = threading.Event(), pages_of_matrices(3)
    with hunyuan(STALL) as server, Converter(endpoint=server.url, **executor) as converter:
        threading.Thread(target=lambda: (until(lambda: server.requests), cancel.set())).start()
        with pytest.raises(leanpage.CancelledError):
            next(getattr(converter, method)([data] * 2 if method == "convert_all" else data, cancel=cancel))
        assert {row.outcome for row in attempts()} == {"cancelled"}
        assert converter.convert(numbered(1)).pages[0].status == "ok"


def test_an_error_in_the_progress_callback_ends_the_work():
    seen = []

    def stop(progress):
        seen.append(progress.page)
        raise KeyError

    with Converter(mode="fast") as converter:
        with pytest.raises(KeyError):
            converter.convert(numbered(50), progress=stop)
        with pytest.raises(KeyError):
            list(converter.convert_all([numbered(50)], progress=stop))
    assert len(seen) == 2


def test_aconvert_leaves_the_loop_free_and_is_cancelled_with_its_task():
    async def main(converter, server):
        stalled = asyncio.ensure_future(converter.aconvert(ONE))
        await asyncio.to_thread(until, lambda: server.requests)
        document = await converter.aconvert(numbered(2))
        stalled.cancel()
        await asyncio.to_thread(server.settle)
        return document

    with hunyuan(STALL) as server, Converter(endpoint=server.url) as converter:
        assert asyncio.run(main(converter, server)).to_json() == converter.convert(numbered(2)).to_json()
    assert [seen.hung_up for seen in server.requests] == [True] and [row.outcome for row in attempts()] == ["cancelled"]


def test_a_file_that_is_replaced_between_its_openings_is_refused():
    put("a.pdf", numbered(130))
    with Converter(mode="fast") as converter, pytest.raises(leanpage.InputError, match=r"a\.pdf: it changed while"):
        converter.convert("a.pdf", progress=lambda _: Path(put("b.pdf", b"%PDF-1.4\n")).replace("a.pdf"))


@pytest.mark.parametrize("executor", ["inline", "processes"])
def test_a_program_may_end_with_its_iterators_open(executor):
    put("one.pdf", numbered(1))
    put("a.pdf", numbered(60))
    code = f"""
import leanpage
converter = leanpage.Converter(executor="{executor}")
documents, pages = converter.convert_all(["one.pdf", *["a.pdf"] * 9]), converter.iter_pages("a.pdf")
print(next(pages).number, next(documents).source)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout, done.stderr) == (0, "1 one.pdf\n", "")


FORKS = """
import multiprocessing, sys, leanpage
converter = leanpage.Converter(endpoint=sys.argv[1], no_cache=True, budget_tokens=3000)

def read(name):
    for _ in range(12):
        converter.convert("formula.pdf")
    return converter.convert(name).to_markdown() + leanpage.convert(name).to_markdown()

first = converter.convert("scan.png").to_markdown()
with multiprocessing.get_context("fork").Pool(2) as pool:
    assert pool.map(read, ["scan.png"] * 2, 1) == [2 * first] * 2
assert converter.convert("scan.png").to_markdown() == first
print(first)
"""


def test_a_process_that_has_read_a_scan_can_fork_and_its_children_share_its_budget():
    put("scan.png", encoded(Pdf(size=(300, 100)).text(20, 50, "The mill is shut until May.", 16).image()))
    put("formula.pdf", ONE)
    with hunyuan() as server:
        done = subprocess.run([sys.executable, "-c", FORKS, server.url], capture_output=True, text=True, timeout=120)
        assert (done.returncode, done.stderr) == (0, "") and "The mill is shut until May." in done.stdout
        assert 0 < sum(server.billed) <= 3000 and len(server.requests) < 24 and in_ledger() == server.billed
