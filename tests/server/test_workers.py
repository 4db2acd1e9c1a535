"""The server opens its clients' files only in workers, so that a crash or a slow page costs one job."""

import psutil
import pypdfium2
import pytest
from batches import numbered, reads, with_faults
from making import Pdf, encoded
from scripted_server import ScriptedServer
from serving import file_part, image_part, said, serving, until

from leanpage.executors import pool
from leanpage.sources.pictures.file import PictureFile

pytestmark = pytest.mark.slow


def test_a_page_that_crashes_costs_only_that_page(monkeypatch):
    with_faults(monkeypatch, {2: "crash"})
    with serving(mode="fast") as client:
        jobs = [client.submit(numbered(pages)) for pages in (3, 1, 1)]
        assert [client.ended(job)["is_partial"] for job in jobs] == [True, False, False]
        pages = client.get(f"{jobs[0]}/result").json()["pages"]
    assert [page["status"] for page in pages] == ["ok", "failed", "ok"] and "crashed" in pages[1]["reason"]


def test_pages_that_hang_hold_up_no_other_job_and_cancelling_ends_their_workers(monkeypatch):
    with_faults(monkeypatch, dict.fromkeys(range(2, 10), "hang"))
    monkeypatch.setattr(pool, "CANCELLED_SECONDS", 0)
    with serving(mode="fast", workers=2) as client:
        slow = client.submit(numbered(9))
        until(lambda: len(reads()) == 3)
        hung = {process for page, process in reads() if page > 1}
        for _ in range(3):
            assert client.send_file("/v1/convert", numbered(1), to="md").text == "Sheet 1 holds this sentence.\n"
        assert client.get(f"{slow}/pages/1/picture").is_success and client.get(slow).json()["status"] == "running"
        assert len([page for page, _ in reads() if page > 1]) == len(hung) == 2  # it took no spare worker
        assert client.post(f"{slow}/cancel").json()["status"] == "cancelled"
        until(lambda: not any(map(psutil.pid_exists, hung)))


def test_a_page_is_failed_at_the_servers_time_out(monkeypatch):
    with_faults(monkeypatch, {2: "hang"})
    with serving(mode="fast", workers=1, page_timeout=2) as client:
        answer = client.send_file("/v1/convert", numbered(2))
    assert answer.headers["X-Leanpage-Status"] == "partial" and "2 seconds" in answer.json()["pages"][1]["reason"]


def test_no_route_opens_a_document_in_the_servers_process(monkeypatch):
    pdf, blank = numbered(1), encoded(Pdf(size=(99, 99)).page().image())
    for class_ in (pypdfium2.PdfDocument, PictureFile):
        monkeypatch.setattr(class_, "__init__", lambda *_, **__: pytest.fail("the server opened a file"))
    as_json = {"model": "leanpage-fast", "messages": said(image_part(blank), image_part(blank))}
    with ScriptedServer() as upstream, serving(endpoint=upstream.url, mode="fast", workers=1) as client:
        client.ended(job := client.submit(pdf, fields="total:number"))
        answers = [
            client.get(f"{job}/result"),
            client.get(f"{job}/pages/1/picture"),
            client.send_file("/v1/estimate", pdf),
            client.post("/v1/chat/completions", json=as_json | {"response_format": {"type": "json_object"}}),
            client.post("/v1/chat/completions", json={"model": "scripted", "messages": said(file_part(pdf))}),
        ]
    assert [answer.status_code for answer in answers] == [200] * 5
