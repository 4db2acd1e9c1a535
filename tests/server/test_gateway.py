"""Requests for the upstream's models."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import cv2
import numpy as np
import openai
import pytest
from llama_server import PROMPT
from making import OTHER_PROSE, PROSE, Pdf, encoded
from PIL import Image
from scripted_server import Answer, ScriptedServer
from serving import file_part, image_part, ledger_rows, refusal, said, serving, until

import leanpage
from leanpage.vlm import media
from leanpage.vlm.legibility import legible_scale, measured_marks

pytestmark = pytest.mark.slow

ROUTE = "/v1/chat/completions"
FINE_PRINT = "Interest of 8.75% is due after 30 days"


def page(size=12):
    return Pdf((400, 220)).prose(20, 30, width=360, size=size, font="Helvetica")


SMALL, LARGE = encoded(page().image(100)), encoded(page().image(400))


@contextmanager
def gateway(*script, kind="vllm", **options):
    with ScriptedServer(kind, script or ["A page."]) as upstream, serving(endpoint=upstream.url, **options) as client:
        yield client, upstream


def ask(client, picture=SMALL, headers=None, **fields):
    body = {"model": "scripted", "messages": said(image_part(picture)), **fields}
    return client.post(ROUTE, json=body, headers=headers)


def content(response):
    return response.json()["choices"][0]["message"]["content"]


def streamed(client, **fields):
    return client.openai().chat.completions.create(
        model="scripted", messages=said(image_part(SMALL)), stream=True, **fields
    )


def events(*deltas, finish):
    choices = [{"delta": delta} for delta in deltas] + [{"delta": {}, "finish_reason": finish}]
    return Answer(raw="".join(f"data: {json.dumps({'choices': [choice]})}\n\n" for choice in choices).encode())


@pytest.mark.parametrize("kind", ["vllm", "llama.cpp", "openai"])
def test_a_request_passes_through_is_booked_and_then_comes_from_the_cache(kind):
    answer = "<think>Hm.</think>Sure, here is the text:\n```markdown\n# Title\n```<|im_end|>"
    with gateway(answer, kind=kind, price_input="2 EUR") as (client, upstream):
        assert "scripted" in [model.id for model in client.openai().models.list()]
        first, second = ask(client, top_p=0.5, max_tokens=99), ask(client, top_p=0.5, max_tokens=99)
        [seen], usage = upstream.requests, first.json()["usage"]
        assert (seen.body["messages"], seen.body["top_p"], seen.max_tokens) == (said(image_part(SMALL)), 0.5, 99)
        assert "temperature" not in seen.body and content(first).strip() == content(second).strip() == "# Title"
        assert (usage["prompt_tokens"], usage["completion_tokens"]) == upstream.billed
        assert [each.headers["X-Leanpage-Cache"] for each in (first, second)] == ["miss", "hit"]
        assert second.headers["X-Leanpage-Saved-Tokens"] == str(sum(upstream.billed))
        assert second.headers["X-Leanpage-Saved-Cost"] == first.headers["X-Leanpage-Cost"] != "0 EUR"
        assert second.json()["usage"]["total_tokens"] == 0
        assert "".join(c.choices[0].delta.content or "" for c in streamed(client, top_p=0.5, max_tokens=99)) == content(
            first
        )
        assert [row.outcome for row in ledger_rows()] == ["ok", "cached", "cached"]
        assert content(ask(client, top_p=0.5, max_tokens=99, headers={"X-Leanpage-Skip": "clean"})) == answer
        ask(client, top_p=0.5, max_tokens=99, headers={"Cache-Control": "no-cache"})
        ask(client, encoded(page(11).image(100)), top_p=0.5, max_tokens=99)
        ask(client, top_p=0.6)
        assert len(upstream.requests) == 5 and upstream.requests[-1].max_tokens is None


def test_talk_keeps_its_fences_and_tool_calls_pass():
    call = {"index": 0, "id": "c1", "type": "function", "function": {"name": "add", "arguments": '{"a"'}}
    rest = {"index": 0, "function": {"arguments": ": 1}"}}
    calling = events({"tool_calls": [call]}, {"tool_calls": [rest]}, finish="tool_calls")
    with gateway("```python\nx = 1\n```", calling) as (client, _):
        chat = client.openai().chat.completions
        talk = {"model": "scripted", "messages": [{"role": "user", "content": "Write code."}]}
        assert chat.create(**talk).choices[0].message.content == "```python\nx = 1\n```"
        for seed in (1, 1):  # from the upstream, and from the cache
            with chat.stream(**talk, seed=seed) as stream:
                choices = [stream.get_final_completion().choices[0], chat.create(**talk, seed=seed).choices[0]]
            for choice in choices:
                [made] = choice.message.tool_calls
                assert (choice.finish_reason, made.id, made.function.arguments) == ("tool_calls", "c1", '{"a": 1}')


def test_a_large_picture_is_shrunk_and_can_still_be_read():
    with gateway() as (client, upstream):
        shrunk, kept = ask(client, LARGE), ask(client, LARGE, {"X-Leanpage-Skip": "downscale"})
        small, large = upstream.requests
        assert large.size == (2223, 1223) and small.input_tokens < large.input_tokens / 4
        saved = [int(each.headers["X-Leanpage-Saved-Tokens"]) for each in (shrunk, kept)]
        assert saved == [pytest.approx(large.input_tokens - small.input_tokens, rel=0.1), 0]
        assert client.metric("saved_tokens_total", by="downscaling") == saved[0]
    assert leanpage.convert(encoded(small.picture), mode="fast").to_markdown().split() == PROSE.split()


def test_a_picture_that_is_sent_again_is_not_shrunk_again(monkeypatch):
    measured, other = [], encoded(page(13).image(400))
    monkeypatch.setattr(media, "legible_scale", lambda *given: measured.append(1) or legible_scale(*given))
    monkeypatch.setattr(media, "_RECENT", media._Recent())
    monkeypatch.setattr(media, "REMEMBERED_PICTURES", 1)
    with gateway(no_cache=True) as (client, upstream):
        assert [ask(client, picture).is_success and len(measured) for picture in (LARGE, LARGE, other, LARGE)] == [
            1,
            1,
            2,
            3,
        ]
    first, again, another, _ = (seen.body for seen in upstream.requests)
    assert first == again != another


@pytest.mark.parametrize(("mode", "format_"), [("RGB", "PNG"), ("RGB", "JPEG"), ("RGBA", "PNG")])
def test_a_shrunk_picture_keeps_its_colours(mode, format_):
    stamped = page().rectangle(380, 205, 400, 220, fill=(1, 0, 0)).image(300).convert(mode)
    with gateway() as (client, upstream):
        ask(client, encoded(stamped, format_))
    small = upstream.requests[0].picture
    assert small.width < stamped.width
    assert small.getpixel((small.width - 9, small.height - 9)) == pytest.approx((255, 0, 0), abs=9)


@pytest.mark.parametrize("share", [0, 0.1, 0.5, 1])
def test_marks_are_measured_as_opencv_measures_them(share):
    ink = (np.random.default_rng(1).random((300, 70)) < share).astype(np.uint8)
    count, labels, stats, _ = cv2.connectedComponentsWithStats(ink)
    assert measured_marks(ink, labels, count).tolist() == [[0] * 5, *stats[1:].tolist()]


def scale_of(image):
    return legible_scale(np.asarray(image.convert("L")))


def test_the_smallest_print_sets_the_scale():
    plain = page().image(400)
    assert 16 <= scale_of(plain) * 12 * 400 / 72 <= 30
    black, grey, on_black = (page().prose(20, 120, OTHER_PROSE, 360) for _ in range(3))
    grey.canvas.setFillGray(0.65)
    on_black.rectangle(0, 190, 400, 220, fill=(0.05, 0.05, 0.2)).canvas.setFillGray(1)
    for pdf in (black, grey, on_black):
        fine = pdf.text(20, 208, FINE_PRINT, 5, "Helvetica").image(400)
        assert scale_of(fine) * 5 * 400 / 72 >= 16 and scale_of(fine.rotate(90, expand=True)) * 5 * 400 / 72 >= 16
    noise = Image.fromarray(np.random.default_rng(1).integers(0, 256, (900, 900), np.uint8))
    assert [scale_of(image) for image in (noise, Image.radial_gradient("L"), Image.new("L", (1, 1)))] == [1, 1, 1]


def test_a_loop_is_cut_off_trimmed_and_not_cached():
    with gateway(Answer("Start.\n", loop="| the same row again |\n", pause=0.001)) as (client, upstream):
        looped = ask(client)
        assert (looped.headers["X-Leanpage-Stopped"], looped.json()["choices"][0]["finish_reason"]) == (
            "loop",
            "length",
        )
        assert content(looped).count("same row") <= 2 and upstream.billed[1] < 2000 and upstream.requests[0].hung_up
        assert list(streamed(client))[-1].choices[0].finish_reason == "length"
    assert [row.outcome for row in ledger_rows()] == ["loop", "loop"]


@pytest.mark.parametrize(("fault", "stream"), [("mute", False), ("stall", True)])
def test_a_client_that_hangs_up_cancels_the_call_and_the_ledger_has_it(fault, stream):
    body = json.dumps({"model": "scripted", "messages": said(), "stream": stream})
    with gateway(Answer(PROSE, fault=fault)) as (client, upstream):
        with socket.create_connection(("127.0.0.1", client.base_url.port)) as connection:
            connection.sendall(
                f"POST {ROUTE} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
            )
            until(lambda: upstream.requests and (not stream or b"rive" in connection.recv(2**16, socket.MSG_PEEK)))
        upstream.settle()
        until(lambda: ledger_rows()[0].outcome == "cancelled")
        assert upstream.requests[0].hung_up and ledger_rows()[0].spend.input_tokens > 0
        upstream.script = ["Still here."]
        assert content(ask(client)) == "Still here."


def test_the_budget_holds_against_many_clients_and_is_not_retried():
    with gateway(PROSE, budget_tokens=3000, concurrency=16) as (client, upstream), ThreadPoolExecutor(16) as pool:
        talk = [[{"role": "user", "content": f"Question {number}"}] for number in range(48)]
        answers = list(pool.map(lambda messages: ask(client, messages=messages), talk))
        assert {answer.status_code for answer in answers} == {200, 429} and 2000 < sum(upstream.billed) <= 3000
        assert sum(answer.json()["usage"]["total_tokens"] for answer in answers if answer.is_success) == sum(
            upstream.billed
        )
        before = len(ledger_rows())
        with pytest.raises(openai.RateLimitError, match="the run's budget"):
            client.openai(max_retries=2).chat.completions.create(model="scripted", messages=said(), max_tokens=900)
        assert len(ledger_rows()) == before + 1


def test_one_clients_mistakes_are_its_own():
    script = [Answer("Unknown field: colour", 400), Answer("This is not a multimodal model", 400), Answer("No", 404)]
    with gateway(*script, "Fine.") as (client, upstream):
        assert refusal(ask(client, model="other")) == (404, "model_not_found")
        assert refusal(ask(client, b"no picture")) == (400, "unreadable_document")
        assert refusal(ask(client, n=2))[0] == refusal(ask(client, n_predict=9000))[0] == 400
        refused = [ask(client, colour="red") for _ in script]
        assert [answer.status_code for answer in refused] == [400, 400, 404] and "colour" in refused[0].text
        assert content(ask(client, colour="red")) == "Fine." and upstream.requests[-1].body["colour"] == "red"
        with_pdf = said(file_part(page().data()))
        assert ask(client, messages=with_pdf).is_success and upstream.requests[-1].body["messages"] == with_pdf


def test_a_model_that_the_upstream_gains_is_found():
    with gateway() as (client, upstream):
        assert ask(client).is_success
        upstream.models = ("scripted", "newer:latest")
        assert ask(client, model="newer").is_success and upstream.requests[-1].body["model"] == "newer:latest"


def test_an_upstream_that_starts_late_is_listed_at_once():
    with gateway() as (client, upstream):
        upstream.key = "not yet"
        assert "scripted" not in client.get("/v1/models").text
        upstream.key = None
        assert "scripted" in client.get("/v1/models").text


def test_the_upstreams_faults_are_retried_or_reported():
    broken = Answer(PROSE, fault="disconnect")
    script = [Answer("Oops", 500), "Fine.", broken, broken, Answer("Slow down", 429, {"Retry-After": "30"})]
    with gateway(*script, no_cache=True) as (client, _):
        assert content(ask(client)) == "Fine."
        assert refusal(ask(client)) == (502, "upstream_error")
        with pytest.raises(openai.APIError, match="the connection broke"):
            list(streamed(client))
        busy = ask(client, stream=True)
        assert (busy.status_code, busy.headers["Retry-After"]) == (429, "30")
    assert [row.outcome for row in ledger_rows()] == ["failed", "ok", "failed", "failed", "failed"]
    with gateway() as (client, upstream):
        assert client.get("/v1/models").is_success
        upstream.key = "changed"  # for which an endpoint is given up at once
        assert refusal(ask(client)) == (502, "upstream_error")
        upstream.key = None
        assert content(ask(client, seed=1)) == "A page."
        upstream.close()
        assert refusal(ask(client)) == (502, "upstream_error") and client.get("/v1/models").is_success


def test_a_real_llama_server_answers_through_it(llama_url, paragraph):
    parts = [image_part(encoded(Image.fromarray(paragraph))), {"type": "text", "text": PROMPT}]
    asked = {"model": "granite-docling-258M", "messages": [{"role": "user", "content": parts}], "temperature": 0}
    with serving(endpoint=llama_url, timeout=600, budget_tokens=20_000) as client:
        answer = client.openai().chat.completions.create(**asked, max_tokens=100)
    assert "Invoice 4711 is due in March." in answer.choices[0].message.content
    [row] = ledger_rows()
    assert (row.outcome, row.estimated, row.spend.tokens) == ("ok", False, answer.usage.total_tokens)


@pytest.mark.parametrize(
    "text", [PROSE, "\n".join(f"{number}. Item" for number in range(1, 20))], ids=["prose", "list"]
)
def test_text_is_streamed_before_the_answer_ends(text):
    """The upstream never ends it."""
    with gateway(Answer(text, fault="stall")) as (client, upstream), streamed(client) as stream:
        heard = ""
        while len(heard) < len(text) / 2:
            heard += next(stream).choices[0].delta.content or ""
        assert text.startswith(heard) and len(upstream.requests) == 1 and ledger_rows()[0].outcome == "pending"


@pytest.mark.parametrize(
    ("answer", "finish"),
    [
        (Answer("I cannot help with that."), "stop"),
        (Answer(PROSE, finish="content_filter: RECITATION"), "content_filter"),
    ],
)
def test_a_refusal_is_passed_on_and_not_cached(answer, finish):
    with gateway(answer, PROSE) as (client, _):
        first = ask(client)
        assert (content(first), first.json()["choices"][0]["finish_reason"]) == (answer.text, finish)
        assert content(ask(client)) == PROSE
