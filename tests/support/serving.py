"""A live `leanpage serve` on the loopback: in a thread, or as the real command."""

import base64
import json
import re
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import httpx2
import openai
from making import Pdf
from prometheus_client.parser import text_string_to_metric_families

from leanpage.options import resolve_options
from leanpage.options.home import data_folder
from leanpage.server.running import Server
from leanpage.server.settings import resolve_settings
from leanpage.vlm.cost import open_ledger

PATIENCE_SECONDS = 60


class Client(httpx2.Client):
    def __init__(self, url, key=None):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        super().__init__(base_url=url, headers=headers, timeout=PATIENCE_SECONDS, trust_env=False, verify=False)
        self.url, self.key = url, key

    def openai(self, max_retries=0):
        return openai.OpenAI(base_url=f"{self.url}/v1", api_key=self.key or "none", max_retries=max_retries)

    def send_file(self, route, data, name="report.pdf", **fields):
        return self.post(route, files={"file": (name, data)}, data=fields)

    def submit(self, data, **fields):
        response = self.send_file("/v1/jobs", data, **fields)
        assert response.status_code == 202, response.text
        return response.headers["Location"]

    def events(self, job, headers=None):
        with self.stream("GET", f"{job}/events", headers=headers) as response:
            for line in response.iter_lines():
                if line.startswith("event: "):
                    name = line.removeprefix("event: ")
                elif line.startswith("data: "):
                    yield name, json.loads(line.removeprefix("data: "))

    def ended(self, job):
        name, data = list(self.events(job))[-1]
        assert name == "end"
        return data

    def metric(self, name, **labels):
        samples = (s for family in text_string_to_metric_families(self.get("/metrics").text) for s in family.samples)
        return sum(s.value for s in samples if s.name == f"leanpage_{name}" and labels.items() <= s.labels.items())


class Batch:
    def __init__(self, client, **settings):
        self.client, self.path = client, f"/v1/batches/{client.post('/v1/batches', json=settings).json()['id']}"

    def get(self, part=""):
        return self.client.get(self.path + part)

    def send(self, method, part, **body):
        return self.client.request(method, self.path + part, json=body)

    def configure(self, **settings):
        return self.send("PUT", "/settings", **settings)

    def add(self, files):
        posts = ({"files": {"file": ("upload", data)}, "data": {"name": name}} for name, data in files.items())
        return [self.client.post(f"{self.path}/files", **post).json()["id"] for post in posts]

    def settled(self):
        """Its rows, once none is worked on."""
        until(lambda: not {"pricing", "waiting", "reading"} & {row["state"] for row in self.get().json()["files"]})
        return self.get().json()["files"]

    def run(self):
        assert self.send("POST", "/run").status_code == 202
        return self.settled()


@contextmanager
def serving(settings=None, **options):
    server = Server(resolve_settings(port=0, **settings or {}), resolve_options(**options))
    thread = threading.Thread(target=server.serve_until_stopped, args=(lambda _: None,), daemon=True)
    thread.start()
    try:
        with Client(server.url) as client:
            yield client
    finally:
        server.should_exit = True
        thread.join(PATIENCE_SECONDS)


@contextmanager
def command(*arguments):
    """The process, and a client of it."""
    line = [sys.executable, "-m", "leanpage", "serve", "--port", "0", *arguments]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(found[1] for said in process.stderr if (found := re.search(r"serving on (\S+),", said)))
            with Client(url) as client:
                yield process, client
        finally:
            process.kill()


def until(is_so):
    """It asks ever less often, since each request takes CPU time from the work that it waits for."""
    started = time.monotonic()
    while not is_so():
        waited = time.monotonic() - started
        assert waited < PATIENCE_SECONDS, "it never came to that"
        time.sleep(min(0.02 + waited / 10, 0.25))


def ledger_rows():
    ledger = open_ledger(data_folder())
    return list(ledger.attempts())


def data_url(data, media_type="application/pdf"):
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


def file_part(data):
    return {"type": "file", "file": {"filename": "report.pdf", "file_data": data_url(data)}}


def image_part(data, **more):
    return {"type": "image_url", "image_url": {"url": data_url(data, "image/png"), **more}}


def said(*parts):
    return [{"role": "user", "content": [{"type": "text", "text": "Read this."}, *parts]}]


def numbered_pages(count):
    pdf = Pdf()
    for number in range(1, count + 1):
        pdf.prose(72, 200).text(72, 300, f"This is sheet {number} of the survey.").page()
    return pdf.data()


def refusal(response):
    return response.status_code, response.json()["error"]["code"]
