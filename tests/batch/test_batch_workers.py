"""Worker processes: they share a file's pages, survive its faults, and end with their run."""

import json
import os
import pty
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import pytest
from batches import finish, is_gone, long_report, numbered, outputs, put, reads, run, start, statuses
from paying import READ, hunyuan, in_ledger, pages_of_matrices
from redis_server import eventually

import leanpage
from leanpage.batch.progress import Progress
from leanpage.cli.progress import described
from leanpage.document.model import Usage
from leanpage.executors import resources
from leanpage.executors.packing import IN_MEMORY
from leanpage.sources.opening import MAX_FILE_BYTES, MAX_PAGES

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("fork", ["yes", "no"])
def test_workers_share_one_file_and_write_what_the_library_gives(fork):
    data = long_report(IN_MEMORY + 30)
    ran = run(put("a.pdf", data), "-o", "out", "--to", "md,html,json,chunks", "--workers", "2", faults={"fork": fork})
    whole, saved = leanpage.convert("a.pdf"), leanpage.Document.load("out/a.json")
    assert ran.status == 0 and len({process for _, process in reads()}) == 2
    assert sum(block.continues for page in whole.pages for block in page.blocks) > IN_MEMORY
    assert Path("out/a.html").read_text("utf-8") == whole.to_html()
    assert Path("out/a.md").read_text("utf-8") == saved.to_markdown()
    assert list(map(json.loads, Path("out/a.chunks.jsonl").read_bytes().splitlines())) == saved.to_chunks()
    for image in (block.image for page in saved.pages for block in page.blocks if block.image):
        image.path = None
    assert json.loads(saved.to_json()) == json.loads(whole.to_json())


def test_pages_that_crash_or_swell_are_failed_and_tried_again_by_the_next_run():
    arguments = put("a.pdf", numbered(6)), "-o", "out", "--to", "json", "--workers", "2"
    ran = run(*arguments, faults={2: "crash", 3: "crash once", 5: "swell"})
    assert (ran.status, statuses("out/a.json")) == (3, ["ok", "failed", "ok", "ok", "failed", "ok"])
    assert "page 2 failed: its worker crashed (segmentation fault)" in ran.messages and "of memory" in ran.messages
    again = run(*arguments)
    assert (again.status, again.read, statuses("out/a.json")) == (0, [("a.pdf", 2), ("a.pdf", 5)], ["ok"] * 6)


def test_a_worker_that_has_grown_is_replaced_and_no_page_is_lost():
    assert run(put("a.pdf", numbered(100)), "-o", "out", "--workers", "1", faults={1: "leak"}).status == 0
    assert len(reads()) == 100 and len({process for _, process in reads()}) == 2


def test_a_page_that_hangs_is_failed_at_its_deadline():
    ran = run(put("a.pdf", numbered(3)), "-o", "out", "--to", "json", "--page-timeout", "3", faults={2: "hang"})
    assert (ran.status, statuses("out/a.json")) == (3, ["ok", "failed", "ok"]) and "more than 3 seconds" in ran.messages
    assert [page for page, _ in reads()].count(2) == 1


@pytest.mark.parametrize(("ending", "fork"), [(signal.SIGKILL, "yes"), (signal.SIGINT, "no")])
def test_no_worker_outlives_its_run_even_if_it_hangs(ending, fork):
    process = start(put("a.pdf", numbered(1)), faults={1: "hang", "fork": fork})
    eventually(reads)
    [worker] = process.children()
    process.send_signal(ending)
    assert finish(process).status == -ending
    eventually(lambda: is_gone(worker))


def test_a_file_that_changes_while_it_is_read_is_not_passed_off_as_done():
    ran = run(put("a.pdf", numbered(3)), "-o", "out", faults={2: "edit"})
    assert (ran.status, outputs()) == (1, {}) and "changed while it was being read" in ran.messages


def test_one_worker_has_several_pages_at_the_server_at_once():
    all_there = threading.Barrier(4)

    def script(_):
        all_there.wait(30)
        return f"$${READ}$$"

    with hunyuan() as server:
        server.script = script
        options = "--endpoint", server.url, "--workers", "1", "--concurrency", "4"
        assert run(put("a.pdf", pages_of_matrices(4)), *options).status == 0
    assert not all_there.broken


def test_workers_share_one_budget():
    put("in/a.pdf", pages_of_matrices(12))
    put("in/b.pdf", pages_of_matrices(12))
    with hunyuan() as server:
        ran = run(
            "in", "-o", "out", "--endpoint", server.url, "--workers", "3", "--no-cache", "--budget-tokens", "3000"
        )
    [summary] = ran.of("summary")
    assert ran.status == 3 and 0 < sum(server.billed) <= 3000 and len(server.requests) < 24
    assert server.billed == in_ledger() == (summary["usage"]["input_tokens"], summary["usage"]["output_tokens"])


def test_files_past_a_limit_are_refused_under_a_memory_cap():
    import resource

    os.truncate(put("in/large.pdf", numbered(1)), MAX_FILE_BYTES + 1)
    tree = b"2 0 obj<</Type/Pages/Count %d/Kids[%s]>>endobj\n" % (MAX_PAGES + 1, b"3 0 R " * (MAX_PAGES + 1))
    rest = b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]>>endobj\ntrailer<</Root 1 0 R>>\n%%EOF\n"
    put("in/long.pdf", b"%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n" + tree + rest)
    put("in/good.pdf", numbered(1))
    ran = run("in", "-o", "out", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30)))
    Path("in/large.pdf").unlink()
    assert (ran.status, list(outputs())) == (3, ["good.md"])
    assert "large.pdf: the file is larger than the limit of 4 GB" in ran.messages
    assert "long.pdf: it has 100,001 pages, and the limit is 100,000" in ran.messages


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        (
            "0::/pod/app",
            {
                "pod/cpu.max": "50000 100000",
                "pod/app/cpu.max": "max 100000",
                "pod/app/memory.max": "90000000",
                "pod/app/memory.stat": "anon 10000000\nfile 70000000",
            },
        ),
        (
            "4:cpu,cpuacct:/docker/1\n3:memory:/docker/1",
            {
                "cpu/cpu.cfs_quota_us": "100000",
                "cpu/cpu.cfs_period_us": "100000",
                "memory/memory.limit_in_bytes": "90000000",
                "memory/memory.stat": "total_cache 70000000\ntotal_rss 10000000",
            },
        ),
    ],
)
def test_a_containers_limits_count(monkeypatch, membership, files):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)), raising=False)
    for name, text in files.items():
        put(f"groups/{name}", text.encode())
    places = Path("groups"), Path(put("membership", membership.encode()))
    assert (resources.usable_cores(*places), resources.usable_memory(*places)) == (1, 80_000_000)
    assert resources.usable_cores(Path("none"), Path("none")) == 64


def test_the_default_workers_fit_the_memory():
    counts = [resources.default_workers(8, gigabytes * 10**9, embeds_model=True) for gigabytes in (1, 4, 64)]
    assert counts == [1, 2, 8]


def test_progress_names_pages_rate_time_tokens_and_money(monkeypatch):
    monkeypatch.setattr(Progress, "seconds", 10.0)
    progress = Progress(files=4)
    progress.count_file(pages=100, reused=30)
    for _ in range(20):
        progress.count_page()
    progress.usage = Usage(1200, 300, 0.25, "USD")
    assert described(progress) == "50/~400 pages, 2.0/s, 3 min left, 1,500 tokens, 0.25 USD, 0/4 files"


def test_a_terminal_gets_one_changing_line_and_then_what_failed():
    put("in/a.pdf", numbered(2))
    put("in/b.pdf", b"")
    code = "from leanpage.cli import main, progress; progress.FIRST_DRAW_SECONDS = 0; main()"
    ours, theirs = pty.openpty()
    command = [sys.executable, "-c", code, "convert", "in", "-o", "out"]
    process, shown = subprocess.Popen(command, stderr=theirs, env=os.environ | {"TERM": "xterm"}), b""
    os.close(theirs)
    with suppress(OSError), os.fdopen(ours, "rb", 0) as terminal:
        while part := terminal.read(4096):
            shown += part
    lines = [line.rpartition("\r")[2] for line in shown.decode().split("\r\n")]
    assert process.wait() == 3 and b" pages, " in shown.partition(b"leanpage")[0]
    assert lines[0] == "leanpage: in/b.pdf: the file is empty" and lines[2].endswith("1 failed, as listed above")
