"""Adapters, against a real HTTP server and the real OpenAI SDK, and `leanpage filter`."""

import asyncio
import itertools
import json
import queue
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import openai
import pytest
from streaming import messages, pieces

from leanpage import UsageError
from leanpage.stream import Clean, Constrain, Enhance, Json, Pipeline, Reason, Status, Stop

PATIENCE = 20  # seconds; reached only when a test fails
USAGE = {"prompt_tokens": 3, "completion_tokens": 2, "total_tokens": 5}


def event(text=None, finish=None):
    return f"data: {json.dumps({'choices': [{'index': 0, 'delta': {'content': text}, 'finish_reason': finish}]})}\n\n"


ENDING = f"data: {json.dumps({'choices': [], 'usage': USAGE})}\n\ndata: [DONE]\n\n"
SCRIPTS = {
    "whole": event("Hé") + ": ping\n\n" + event("llo") + event(finish="stop") + ENDING,
    "length": event("Hé") + event(finish="length") + ENDING,
    "loop": event("Again and again. ") * 500,
    "stall": event("Hé"),
}


@pytest.fixture
def server():
    """Plays the script that the request names as its model, then waits for the client to hang up."""
    hung_up = queue.Queue()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            name = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["model"]
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            try:
                self.wfile.write(SCRIPTS[name].encode())
                if name in ("loop", "stall"):
                    self.rfile.read(1)
            except ConnectionError:
                pass
            hung_up.put(name)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as served:
        threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{served.server_port}/v1", hung_up
        served.shutdown()


def through_sdk(pipeline, url, name):
    client = openai.OpenAI(base_url=url, api_key="none")
    return pipeline.read(client.chat.completions.create(model=name, messages=[], stream=True)), client


def through_async_sdk(pipeline, url, name):
    async def call():
        client = openai.AsyncOpenAI(base_url=url, api_key="none")
        return await pipeline.aread(await client.chat.completions.create(model=name, messages=[], stream=True)), client

    return asyncio.run(call())


def through_response(pipeline, url, name):
    client = openai.DefaultHttpxClient()
    response = client.send(client.build_request("POST", url, json={"model": name}), stream=True)
    return pipeline.read(response, sse=True), client


@pytest.mark.slow
@pytest.mark.parametrize("adapter", [through_sdk, through_async_sdk, through_response])
@pytest.mark.parametrize(
    ("name", "reason", "text"),
    [
        ("whole", Reason.END, "Héllo"),
        ("length", Reason.LENGTH, "Hé"),
        ("loop", Reason.LOOP, "Again and again."),
        ("stall", Reason.SILENCE, "Hé"),
    ],
)
def test_a_served_answer_ends_for_its_reason_and_the_connection_closes(server, adapter, name, reason, text):
    url, hung_up = server
    result, _client = adapter(Pipeline(Clean(), Stop(silence=0.5 if name == "stall" else PATIENCE)), url, name)
    assert (result.reason, result.text, result.usage) == (reason, text, USAGE if name in ("whole", "length") else None)
    assert hung_up.get(timeout=PATIENCE) == name


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("size", [1, 7, 999])
def test_server_events_are_read_however_they_are_cut(line_end, size):
    body = SCRIPTS["whole"].replace("\\u00e9", "é").replace("\n", line_end).encode()
    result = Pipeline().read(pieces(body, size), sse=True)
    assert (result.status, result.text, result.usage) == (Status.WHOLE, "Héllo", USAGE)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (event("Hé"), "it never said that it was done"),
        (event("Hé") + event("llo")[:30], "an event cannot be read"),
        (event("Hé") + 'data: {"error": {"message": "out of memory"}}\n\ndata: [DONE]\n\n', "out of memory"),
        (event("Hé") + event(finish="content_filter") + ENDING, "finish reason content_filter"),
        ('{\n"error": {"message": "no such model"}\n}', "no such model"),
        ("<html>Bad gateway</html>", "what it sent is no event stream"),
    ],
)
def test_a_broken_stream_is_never_whole(body, cause):
    result = Pipeline().read(body, sse=True)
    assert (result.reason, messages(result.problems)) == (Reason.BROKEN, [f"the upstream broke off: {cause}"])


@pytest.mark.parametrize("stop", [Stop(), Stop(silence=PATIENCE)])
def test_an_upstream_error_keeps_what_came_before(stop):
    def failing():
        yield '{"a": 1, "b": 2'
        raise ConnectionResetError("reset")

    result = Pipeline(Json(), stop).read(failing())
    assert (result.status, result.value, type(result.error)) == (Status.PARTIAL, {"a": 1}, ConnectionResetError)


@pytest.mark.parametrize(("stop", "ahead"), [(Stop(loops=False), 0), (Stop(loops=False, deadline=PATIENCE), 5)])
def test_a_slow_consumer_holds_the_source_back_and_leaving_closes_it(stop, ahead):
    taken, closed, too_far = [], threading.Event(), threading.Event()

    def source():
        try:
            for number in itertools.count():
                taken.append(number)
                if number > ahead:
                    too_far.set()
                yield "word "
        finally:
            closed.set()

    with Pipeline(stop).stream(source(), buffer=4) as stream:
        events = iter(stream)
        next(events)
        assert not too_far.wait(0.2)
    assert closed.wait(PATIENCE)
    assert stream.result.reason is Reason.CANCELLED


def test_a_slow_consumer_is_no_silence_and_keep_alives_are():
    stream = Pipeline(Stop(silence=0.3)).stream(["a", "", "b"])
    for _ in stream:
        threading.Event().wait(0.4)
    assert stream.result.status is Status.WHOLE
    assert Pipeline(Stop(silence=0.05)).read(itertools.repeat(": ping\n\n"), sse=True).reason is Reason.SILENCE


def test_a_deadline_ends_a_source_that_keeps_talking_or_hangs():
    assert Pipeline(Stop(deadline=0.05, loops=False)).read(itertools.repeat("a")).reason is Reason.DEADLINE
    closed = []

    async def hanging():
        try:
            yield "a"
            await asyncio.Event().wait()
        finally:
            closed.append(True)

    result = asyncio.run(Pipeline(Stop(deadline=0.05)).aread(hanging()))
    assert (result.reason, result.text, closed) == (Reason.DEADLINE, "a", [True])


@pytest.mark.parametrize("source", [[1], 5, [{"text": "a"}]])
def test_a_source_of_the_wrong_kind_is_refused(source):
    with pytest.raises(UsageError):
        Pipeline().read(source)


def test_each_stage_is_timed_on_request():
    stages = Clean(), Json(), Constrain({"type": "array"}), Enhance(), Stop()
    seconds = Pipeline(*stages, timed=True).read("[1]").seconds
    assert [stage for stage in seconds if seconds[stage] > 0] == ["stop", "clean", "structure", "constrain", "enhance"]
    assert Pipeline(*stages).read("[1]").seconds == {}


def test_it_imports_the_standard_library_alone():
    code = (
        "import sys; before = set(sys.modules); from leanpage.stream import *;"
        "Pipeline(Clean(), Json(), Enhance(), Stop()).read('[1]');"
        "print({name.split('.')[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "{'leanpage'}"


FILTER = [sys.executable, "-m", "leanpage", "filter"]
SCHEMA = {"type": "object", "required": ["total"], "properties": {"total": {"type": "number"}}}


def filtered(answer, *arguments):
    done = subprocess.run([*FILTER, *arguments], input=answer.encode(), capture_output=True)
    return done.returncode, done.stdout.decode(), done.stderr.decode()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("answer", "status", "printed", "report"),
    [
        ("Sure:\n```json\n{total: 5, 'to': '好',}\n```", 0, '{"total": 5, "to": "好"}\n', "repaired a trailing comma"),
        ('{"to": "\\ud800", "total": 12', 3, '{"to": "\\ud800"}\n', "/total: was cut short"),
        ('{"total": "five", "to": 1}', 3, '{"to": 1}\n', "/total: is not of type number"),
        ("I cannot read it.", 1, "", "no JSON value"),
        ("[" * 300, 1, "", "deeper than 200"),
    ],
)
def test_filter_prints_the_value_and_reports_apart(answer, status, printed, report):
    Path("schema.json").write_text(json.dumps(SCHEMA), encoding="utf-16")
    code, out, err = filtered(answer, "--schema", "schema.json")
    assert (code, out) == (status, printed)
    assert report in err


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "no such file"), ("{", "not JSON"), ("null", "not a JSON Schema")]
)
def test_filter_refuses_a_bad_schema(content, cause):
    if content:
        Path("schema.json").write_text(content)
    code, out, err = filtered("{}", "--schema", "schema.json")
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_filter_passes_text_on_before_its_input_ends_and_leaves_a_loop():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*FILTER, "--redact", "Pen", "--silence", str(PATIENCE)], bufsize=0, **pipes) as process:
        process.stdin.write(b"<think>hm</think>First")
        assert process.stdout.read(5) == b"First"
        process.stdin.write(b"\n" + b"| Pen | 2 |\n" * 200)
        assert process.wait() == 3
        assert process.stdout.read() == b"\n| [redacted] | 2 |\n"
        assert b"loop" in process.stderr.read()


def test_the_manuals_example_runs(capsys):
    manual = (Path(__file__).parents[2] / "docs/stream.md").read_text(encoding="utf-8")
    exec(manual.split("```python\n")[1].split("\n```\n")[0], {})
    assert capsys.readouterr().out == "('shop',) Kiosk\n('total',) 12.5\n"
