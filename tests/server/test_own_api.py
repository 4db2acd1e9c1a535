"""Convert, extract, estimate, files, jobs and metrics."""

import io
import json
import signal
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from email.message import EmailMessage

import pypdfium2
import pytest
from invoicing import invoice
from making import PROSE, Pdf, encoded
from PIL import Image
from scripted_server import Answer, ScriptedServer
from serving import command, data_url, ledger_rows, numbered_pages, refusal, serving, until

import leanpage
from leanpage.options.home import data_folder
from leanpage.server.jobs import MOST_STARTS
from leanpage.server.store import RUNNING, Store

pytestmark = pytest.mark.slow

PHOTO = Image.radial_gradient("L").convert("RGB")
MARKUP = "<script>alert(1)</script>"
REPORT = Pdf().text(72, 90, "Survey", 20).prose(72, 130).picture(PHOTO, 72, 250, 272, 400).text(72, 450, MARKUP).data()
STALL = Answer("Half a", fault="stall")


def test_each_format_is_what_the_library_gives():
    document = leanpage.convert(REPORT, mode="fast")
    document.source = "报告.pdf"
    with serving(mode="fast") as client:
        file_id = client.send_file("/v1/files", REPORT, "C:\\scans\\报告.pdf").json()["id"]
        answers = {to: client.post("/v1/convert", json={"file_id": file_id, "to": to}) for to in ("md", "html", "zip")}
        as_json = client.send_file("/v1/convert", REPORT, "报告.pdf")
        by_url = client.post("/v1/convert?to=md", data={"url": data_url(REPORT)})
        estimate = client.send_file("/v1/estimate", REPORT, mode="full").json()
        assert (client.metric("pages_total", status="ok"), client.metric("stage_seconds_count", stage="queue")) == (
            5,
            6,
        )
    assert answers["md"].text == by_url.text == document.to_markdown()
    assert (answers["html"].text, as_json.text) == (document.to_html(), document.to_json())
    assert answers["html"].headers["Content-Security-Policy"] == "sandbox"
    archive = zipfile.ZipFile(io.BytesIO(answers["zip"].content))
    assert archive.read("报告_files/page-1-figure-1.jpg") == document.pages[0].blocks[2].image.data
    assert "page-1-figure-1.jpg)" in archive.read("报告.md").decode()
    assert estimate["usage"]["input_tokens"] == leanpage.estimate(REPORT, mode="full").usage.input_tokens > 0


def test_an_order_sets_the_least_quality():
    scan = encoded(Pdf((300, 100)).prose(20, 25, width=260).image(150))
    with serving(mode="fast") as client:
        usual, strict, wrong = (client.send_file("/v1/convert", scan, min_quality=q) for q in ("", "1", "80"))
    assert [answer.json()["pages"][0]["status"] for answer in (usual, strict)] == ["ok", "degraded"]
    assert wrong.status_code == 400 and "min_quality" in wrong.text


def test_fields_are_extracted_by_a_list_a_schema_or_a_preset():
    data, schema = invoice().data(), json.dumps({"type": "object", "properties": {"total": {"type": "number"}}})
    with serving() as client:
        listed = client.send_file("/v1/extract", data, fields="date:date,total:number").json()
        typed = client.send_file("/v1/extract", data, schema=schema).json()
        filed = client.post("/v1/extract", files={"file": data, "schema": schema.encode("utf-16")}).json()
        job = client.submit(data, schema="Invoice")
        assert (client.ended(job)["task"], client.get(f"{job}/result").json()["data"]["grand_total"]) == (
            "extract",
            238,
        )
        assert "Larchwood" in client.get(f"{job}/result?to=md").text
    assert listed["data"] == {"date": "2025-03-14", "total": 238} and listed["evidence"]["/total"]["page"] == 1
    assert typed["data"] == filed["data"] == {"total": 238}


def test_what_is_wrong_is_named():
    locked = Pdf(encrypt="sesame").prose(72, 100).data()
    with serving(mode="fast") as client:
        for response, code, word in (
            (client.send_file("/v1/convert", b"plain words"), "unreadable_document", "report.pdf: not a document"),
            (client.send_file("/v1/convert", locked), "password", "give its password"),
            (client.send_file("/v1/convert", REPORT, pages="3-1"), "invalid_value", "pages"),
            (client.send_file("/v1/jobs", REPORT, endpoint="elsewhere"), "invalid_value", "endpoint"),
            (client.send_file("/v1/jobs", REPORT, task="extract"), "invalid_value", "schema or fields"),
            (client.send_file("/v1/extract", REPORT, schema="{"), "invalid_value", "not valid JSON"),
            (client.post("/v1/convert", data={"file": "report.pdf"}), "invalid_value", "multipart"),
            (client.post("/v1/convert"), "invalid_value", "exactly one"),
        ):
            assert refusal(response) == (400, code) and word in response.json()["error"]["message"]
        assert client.get("/v1/jobs").json()["data"] == []
        failed = client.submit(b"plain words")
        assert client.ended(failed)["error"]["code"] == "unreadable_document"
        assert refusal(client.get(f"{failed}/result")) == (409, "job_failed")


def test_a_job_tells_of_each_page_and_gives_its_pictures():
    locked = Pdf(encrypt="sesame").prose(72, 100).data()
    with serving(mode="fast") as client:
        job = client.submit(numbered_pages(5))
        events = list(client.events(job))
        pages = [data for name, data in events if name == "page"]
        assert sorted(data["page"]["number"] for data in pages) == [1, 2, 3, 4, 5]
        assert [(data["pages_done"], data["pages"]) for data in pages] == [(done, 5) for done in range(1, 6)]
        assert (events[-1][0], events[-1][1]["status"]) == ("end", "done")
        later = client.events(job, {"Last-Event-ID": "3"})
        assert [data["pages_done"] for name, data in later if name == "page"] == [4, 5]

        file_id = client.send_file("/v1/files", REPORT).json()["id"]
        job = client.post("/v1/jobs", json={"file_id": file_id}).headers["Location"]
        assert client.delete(f"/v1/files/{file_id}").json()["deleted"] and client.ended(job)["status"] == "done"
        page = client.get(f"{job}/pages/1").json()
        heading, _, figure, markup = page["blocks"]
        assert page["is_final"] and heading["html"].startswith("<h1") and "&lt;script&gt;" in markup["html"]
        assert client.get(figure["image"]).content == leanpage.convert(REPORT).pages[0].blocks[2].image.data
        picture = Image.open(io.BytesIO(client.get(page["picture"], params={"pixels": 842}).content)).convert("L")
        assert picture.size == (595, 842) and picture.crop(heading["box"]).getextrema()[0] < 60
        assert client.get(f"{job}/result?to=md").text == leanpage.convert(REPORT, mode="fast").to_markdown()
        assert client.delete(job).is_success and refusal(client.get(job)) == (404, "not_found")

        job = client.submit(locked, password="sesame")
        assert client.ended(job)["status"] == "done" and client.get(f"{job}/pages/1/picture").is_success
    stored = [path for path in data_folder().glob("server/**/*") if path.is_file()]
    assert stored and not any(b"sesame" in path.read_bytes() for path in stored)


def test_a_full_queue_says_when_to_come_back_and_cancelling_frees_it():
    with (
        ScriptedServer(script=[STALL]) as upstream,
        serving({"jobs_at_once": 1, "queue_size": 1}, endpoint=upstream.url, mode="full") as client,
    ):
        running, waiting = client.submit(REPORT), client.submit(REPORT)
        until(lambda: upstream.requests)
        for route in ("/v1/jobs", "/v1/convert"):
            full = client.send_file(route, REPORT)
            assert refusal(full) == (429, "queue_full") and int(full.headers["Retry-After"]) >= 1
        assert (client.metric("queue_waiting"), len(client.get("/v1/jobs").json()["data"])) == (1, 2)
        assert refusal(client.get(f"{running}/result")) == (409, "job_running")
        assert client.post(f"{waiting}/cancel").json()["status"] == "cancelled"
        after = client.submit(REPORT, mode="fast")
        assert client.post(f"{running}/cancel").json()["status"] == "cancelled"
        assert client.ended(after)["status"] == "done"
        assert client.post(f"{after}/cancel").json()["status"] == "done"
        upstream.settle()
    assert [seen.hung_up for seen in upstream.requests] == [True]
    assert [row.outcome for row in ledger_rows()] == ["cancelled"]


def test_an_order_has_its_own_budget_within_the_servers():
    with (
        ScriptedServer(script=[PROSE]) as upstream,
        serving(endpoint=upstream.url, mode="full", price_input="1 EUR") as client,
    ):
        poor = client.send_file("/v1/convert", REPORT, budget_tokens="10")
        assert (poor.headers["X-Leanpage-Status"], upstream.requests) == ("partial", [])
        assert "the job's budget of 10 tokens" in poor.json()["pages"][0]["reason"]
        usage = client.ended(client.submit(REPORT, budget="1"))["usage"]
        assert (usage["input_tokens"], usage["output_tokens"]) == upstream.billed
        assert client.send_file("/v1/convert", REPORT).headers["X-Leanpage-Cached-Tokens"] == str(sum(upstream.billed))
        assert client.metric("tokens_total") == sum(upstream.billed) and client.metric("cache_hits_total") == 1
        assert client.metric("cost_total", currency="EUR") == client.get("/v1/spending").json()["usage"]["cost"] > 0
        assert client.send_file("/v1/convert", REPORT, no_cache="true").is_success and len(upstream.requests) == 2


def test_many_clients_each_get_their_own_answer():
    files = [Pdf().text(72, 200, f"Parcel number {number} has arrived.").data() for number in range(64)]
    with serving(mode="fast") as client, ThreadPoolExecutor(64) as pool:
        answers = list(pool.map(lambda data: client.send_file("/v1/convert", data, to="md").text, files))
    assert answers == [f"Parcel number {number} has arrived.\n" for number in range(64)]


def test_jobs_outlive_a_kill_and_a_shutdown_lets_requests_finish():
    is_open = threading.Event()

    def script(seen):
        return PROSE if len(upstream.requests) == 1 or is_open.wait(60) else STALL

    with ScriptedServer(script=script) as upstream:
        arguments = ("--endpoint", upstream.url, "--concurrency", "1", "--jobs-at-once", "1")
        with command(*arguments) as (_, client):
            done = client.submit(REPORT, mode="fast")
            running, waiting = client.submit(numbered_pages(2), mode="full"), client.submit(REPORT, mode="fast")
            until(lambda: client.get(running).json()["pages_done"] == 1 and len(upstream.requests) == 2)
        is_open.set()
        with command(*arguments) as (process, client), ThreadPoolExecutor() as pool:
            assert [client.ended(job)["status"] for job in (done, running, waiting)] == ["done"] * 3
            assert [name for name, _ in client.events(running)].count("page") == 2
            assert len(upstream.requests) == 3  # the first page is not paid for again
            is_open.clear()
            late = pool.submit(client.send_file, "/v1/convert", REPORT, mode="full", to="md")
            until(lambda: len(upstream.requests) == 4)
            left = client.submit(REPORT, mode="fast")
            follower = client.events(left)
            assert next(follower)[1]["status"] == "queued"
            process.send_signal(signal.SIGTERM)
            assert list(follower) == []
            is_open.set()
            assert (late.result().text, process.wait(60), process.stderr.read()) == (f"{PROSE}\n", 0, "")
    with serving() as client:
        assert client.ended(left)["status"] == "done"


def test_a_job_that_keeps_bringing_the_server_down_is_given_up():
    store = Store(data_folder() / "server", 60, 10**6)
    job = store.add_job("", "report.pdf", len(REPORT), "convert", "{}", io.BytesIO(REPORT))
    store.mark(job.id, RUNNING, MOST_STARTS, {})
    with serving() as beside:  # the first folder is taken
        assert beside.get("/v1/jobs").json()["data"] == []
    store.close()
    with serving() as client:
        assert client.ended(f"/v1/jobs/{job.id}")["error"]["code"] == "crashed"


def test_jobs_that_went_down_together_have_their_last_start_one_by_one():
    store, order = Store(data_folder() / "server", 60, 10**6), json.dumps({"options": {"mode": "full"}})
    data = numbered_pages(1)
    jobs = [store.add_job("", "report.pdf", len(data), "convert", order, io.BytesIO(data)) for _ in range(2)]
    for job in jobs:
        store.mark(job.id, RUNNING, MOST_STARTS - 1, {})
    store.close()
    with ScriptedServer(script=[STALL]) as upstream, serving(endpoint=upstream.url) as client:
        until(lambda: upstream.requests)
        paths = {client.get(path := f"/v1/jobs/{job.id}").json()["status"]: path for job in jobs}
        assert paths.keys() == {"running", "queued"}
        upstream.script = ["This is sheet 1 of the survey."]
        client.post(f"{paths['running']}/cancel")
        assert client.ended(paths["queued"])["status"] == "done"


def test_a_clients_slip_is_answered_with_what_to_do():
    def message(response):
        return response.json()["error"]["message"]

    url, as_json = data_url(REPORT), {"Content-Type": "application/json"}
    with serving(mode="fast") as client:
        assert "base_url ends in /v1" in message(client.post("/chat/completions"))
        assert "no such job" in message(client.get("/v1/jobs/none"))
        assert message(client.send_file("/v1/convert", REPORT, format="md")).endswith("no_cache, to")
        assert "curl -F" in message(client.post("/v1/convert", content=REPORT, headers={"Content-Type": "image/png"}))
        assert "image_url: Field required" in message(client.post("/v1/ocr", json={"document": {"type": "image_url"}}))
        beyond = client.post("/v1/ocr", json={"document": {"document_url": url}, "pages": [1, 3]})
        assert "pages [1, 3], counted from 0, were asked for, but the file has only 1" in message(beyond)
        with_mark = json.dumps({"url": url, "to": "md"}).encode("utf-8-sig")
        assert "Survey" in client.post("/v1/convert", content=with_mark, headers=as_json).text


def test_a_scan_comes_back_searchable_and_a_mail_shows_the_pages_of_its_attachment():
    scan = encoded(Pdf(size=(300, 60)).text(12, 36, "The mill is shut", 16).image())
    (mail := EmailMessage())["Subject"] = "Notice"
    mail.add_attachment(scan, "image", "png", filename="scan.png")
    with serving(mode="fast") as client:
        job, of_mail = client.submit(scan), client.submit(mail.as_bytes(), name="a.eml")
        assert [client.ended(one)["pages_done"] for one in (job, of_mail)] == [1, 2]
        for answer in (client.get(f"{job}/result?to=pdf"), client.send_file("/v1/convert", scan, to="pdf")):
            assert (
                pypdfium2.PdfDocument(answer.content)[0].get_textpage().get_text_range().strip() == "The mill is shut"
            )
        assert refusal(client.get(f"{of_mail}/pages/1/picture")) == (409, "no_picture")
        assert client.get(f"{of_mail}/pages/2/picture").headers["Content-Type"] == "image/png"
        assert "no tables" in client.get(f"{of_mail}/result?to=xlsx").headers["X-Leanpage-Note"]
