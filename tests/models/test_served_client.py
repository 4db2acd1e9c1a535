"""The client for served models, against the scripted server."""

import json
import logging
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from email.utils import formatdate

import httpx2
import numpy as np
import pytest
from scripted_server import Answer, ScriptedServer

from leanpage.errors import ModelError, UsageError
from leanpage.options.endpoints import normalised_endpoint
from leanpage.vlm.engines.protocol import Call, Finish, Request
from leanpage.vlm.engines.served import ServedEngine, Server, endpoint, health, pool
from leanpage.vlm.engines.served.faults import Fault, Trouble
from leanpage.vlm.profiles.profile import Chat

pytestmark = pytest.mark.slow

KINDS = ["vllm", "llama.cpp", "ollama", "openai", "other"]
KEY = "sk-live-0123456789abcdefXYZ"
WHITE = np.full((64, 96, 3), 255, np.uint8)
PLAIN = Chat()


@pytest.fixture(autouse=True)
def short_rests(monkeypatch):
    monkeypatch.setattr(health, "FIRST_REST_SECONDS", 0.002)


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(ScriptedServer(*arguments, **options))


@pytest.fixture
def refusing_url():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{bound.getsockname()[1]}/v1"


def engine_for(*servers, key=None, concurrency=4, timeout=20):
    urls = [getattr(server, "url", server) for server in servers]
    return ServedEngine(urls, api_key=key, concurrency=concurrency, timeout_seconds=timeout)


def call(listen=lambda text: True, max_tokens=50, picture=WHITE, prompt="Read."):
    return Call(Request(picture, (1, 1), prompt, max_tokens, draft="a guess"), listen)


def ask(engine, *, model=None, chat=PLAIN, **options):
    (completion,) = engine.client_for(model, chat).complete([call(**options)])
    return completion


def events(*chunks):
    return Answer(raw="".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks).encode())


def piece(text, finish=None, **more):
    return {"choices": [{"delta": {"content": text}, "finish_reason": finish}], **more}


@pytest.mark.parametrize("kind", KINDS)
def test_an_answer_streams_and_its_counts_are_the_bill(serve, kind):
    server, heard = serve(kind, ["Total: 1.250,00 € 合計"]), []
    done = ask(engine_for(server), listen=lambda text: heard.append(text) or True)
    assert "".join(heard) == "Total: 1.250,00 € 合計" and len(heard) > 5
    assert (done.finish, done.endpoint, done.failure) == (Finish.END, server.url, None)
    read, written = server.billed
    expected = (None, written, False) if kind == "other" else (read, written, True)
    assert (done.input_tokens, done.output_tokens, done.reported) == expected
    assert done.seconds > 0


@pytest.mark.parametrize("kind", KINDS)
def test_the_limit_reaches_every_kind_of_server(serve, kind):
    server = serve(kind, [Answer(loop="ab ")])
    done = ask(engine_for(server), max_tokens=7)
    assert (done.finish, done.output_tokens, server.billed[1]) == (Finish.LENGTH, 7, 7)


def test_a_server_that_ignores_the_limit_is_hung_up_on(serve):
    server = serve("other", [events(*[piece("a")] * 30, piece("", "stop"))])
    heard = []
    assert ask(engine_for(server), max_tokens=5, listen=lambda text: heard.append(text) or True).finish is Finish.LENGTH
    assert len(heard) == 6


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("vllm", {"max_tokens", "top_k", "repetition_penalty", "skip_special_tokens", "vllm_xargs"}),
        ("llama.cpp", {"max_tokens", "top_k", "repeat_penalty", "timings_per_token"}),
        ("ollama", {"max_tokens"}),
        ("openai", {"max_completion_tokens"}),
        ("other", {"max_tokens", "skip_special_tokens"}),
    ],
)
def test_each_kind_gets_its_own_fields(serve, kind, expected):
    server, sampling = serve(kind), {"top_p": 0.9, "top_k": 1.0, "repetition_penalty": 1.05}
    extras = {"vllm_xargs": {"window": 90}, "max_completion_tokens": 9999}
    assert ask(engine_for(server), chat=Chat(None, False, sampling, True, extras)).finish is Finish.END
    body = server.requests[0].body
    assert body.keys() == expected | {"model", "messages", "stream", "stream_options", "temperature", "top_p"}
    assert body["temperature"] == 0 and isinstance(body.get("top_k", 1), int)


def test_messages_are_in_the_order_that_the_model_wants(serve):
    engine = engine_for(server := serve())
    ask(engine)
    ask(engine, chat=Chat(system="", text_first=True))
    (plain,), (system, user) = (seen.body["messages"] for seen in server.requests)
    assert [part["type"] for part in plain["content"] + user["content"]] == ["image_url", "text", "text", "image_url"]
    assert system == {"role": "system", "content": ""}


def test_print_is_sent_without_loss_and_a_photograph_as_jpeg(serve):
    engine, page = engine_for(server := serve()), np.full((400, 600, 3), 255, np.uint8)
    page[100:110, 50:300] = (200, 0, 30)
    grain = np.random.default_rng(0).integers(100, 140, page.shape, dtype=np.uint8)
    for picture in (page, grain, WHITE[::2, ::2]):
        ask(engine, picture=picture)
    sent = [(seen.picture.format, seen.size) for seen in server.requests]
    assert sent == [("PNG", (600, 400)), ("JPEG", (600, 400)), ("PNG", (48, 32))]
    assert np.array_equal(server.requests[0].picture, page)


def test_refused_fields_are_left_out_of_the_next_attempt_but_never_the_limit(serve):
    def script(seen):
        if "max_tokens" in seen.body:
            return Answer("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.", 400)
        if "temperature" in seen.body:
            return Answer("Unsupported value: 'temperature' does not support 0 with this model.", 400)
        return "ok"

    engine = engine_for(server := serve("other", script))
    assert [ask(engine).failure.retry_seconds for _ in range(2)] == [0, 0]
    assert ask(engine).finish is Finish.END
    assert server.requests[-1].body["max_completion_tokens"] == 50


def test_a_server_that_takes_no_limit_is_not_asked_without_one(serve):
    server = serve("other", [Answer("unknown fields: max_tokens, max_completion_tokens", 400)])
    engine = engine_for(server)
    assert [ask(engine).failure.retry_seconds for _ in range(3)] == [0, None, None]
    assert all(seen.body.keys() & {"max_tokens", "max_completion_tokens"} for seen in server.requests)


@pytest.mark.parametrize("kind", KINDS)
def test_stopping_closes_the_connection(serve, kind):
    server, heard = serve(kind, [Answer("a b c", fault="stall")]), []
    done = ask(engine_for(server), listen=lambda text: heard.append(text) or text != " c")
    read, written = server.billed
    assert server.requests[0].hung_up and (done.finish, done.output_tokens) == (Finish.STOPPED, written)
    assert (done.input_tokens, done.reported) == ((read, True) if kind in ("vllm", "llama.cpp") else (None, False))


def test_a_reported_zero_counts_as_missing(serve):
    server = serve("other", [events(piece("a", "stop", usage={"prompt_tokens": 0, "completion_tokens": 0}))])
    done = ask(engine_for(server))
    assert (done.input_tokens, done.output_tokens, done.reported) == (None, 1, False)


def test_an_answer_that_is_not_streamed_is_read(serve):
    whole = {"choices": [{"message": {"content": "word " * 24}, "finish_reason": "stop"}]}
    done = ask(engine_for(serve("other", [Answer(raw=json.dumps(whole).encode())])))
    assert (done.finish, done.output_tokens, done.reported) == (Finish.END, 40, False)


def test_the_servers_own_finding_of_a_loop_is_passed_on(serve):
    assert ask(engine_for(serve("vllm", [Answer("a a", finish="repetition")]))).finish is Finish.LOOP


@pytest.mark.parametrize(
    ("fault", "cause"), [("disconnect", "connection broke"), ("error", "engine died"), ("done", "without a finish")]
)
def test_a_broken_answer_fails_with_what_was_billed(serve, fault, cause):
    server = serve("vllm", [Answer("a b c", fault=fault)])
    done = ask(engine_for(server))
    assert done.finish is Finish.FAILED and cause in done.failure.cause
    assert done.failure.may_be_billed and done.failure.retry_seconds is not None
    assert (done.input_tokens, done.output_tokens) == server.billed and len(server.requests) == 1


@pytest.mark.parametrize("body", [b"", b"<html>Welcome</html>", b'data: {"choices": 7}\n\n', b"data: \xff\xfe\n\n"])
def test_nonsense_is_a_failure(serve, body):
    assert ask(engine_for(serve("other", [Answer(raw=body)]))).finish is Finish.FAILED


@pytest.mark.parametrize("fault", ["mute", "stall", "keep-alive"])
def test_a_silent_endpoint_costs_one_time_out(serve, fault):
    server, heard = serve("vllm", [Answer(fault=fault)]), []
    engine = engine_for(server, timeout=0.5)
    failure = ask(engine, listen=lambda text: heard.append(text) or True).failure
    assert "said nothing for 0.5 s" in failure.cause and failure.may_be_billed
    assert set(heard) <= {""} and (fault != "keep-alive" or len(heard) > 1)
    with pytest.raises(ModelError, match="said nothing"):
        ask(engine)
    server.settle()
    assert [seen.hung_up for seen in server.requests] == [True]


@pytest.mark.parametrize(
    ("status", "headers", "least", "most"),
    [
        (429, {"Retry-After": "7"}, 6.9, 7.1),
        (429, {"Retry-After": "7", "retry-after-ms": "1500"}, 1.4, 1.6),
        (429, {"Retry-After": "nan"}, 0.001, 0.003),
        (500, {}, 0.001, 0.003),
        (400, {"x-should-retry": "true"}, 0.001, 0.003),
    ],
)
def test_the_wait_is_the_servers_or_a_back_off(serve, status, headers, least, most):
    failure = ask(engine_for(serve("vllm", [Answer("no", status, headers)]))).failure
    assert least <= failure.retry_seconds <= most and not failure.may_be_billed


def test_retry_after_may_be_a_date(serve):
    server = serve("vllm", lambda _: Answer("no", 503, {"Retry-After": formatdate(time.time() + 100, usegmt=True)}))
    assert 30 < ask(engine_for(server)).failure.retry_seconds <= 100


@pytest.mark.parametrize(
    ("answer", "is_given_up"),
    [
        (Answer("bad picture", 400), False),
        (Answer("no", 500, {"x-should-retry": "false"}), False),
        (Answer("no", 401), True),
        (Answer("no", 403), True),
        (Answer("no", 404), True),
        (Answer("insufficient_quota", 429), True),
        (Answer("no", 429, {"Retry-After": "3600"}), True),
        (Answer("no", 429, {"Retry-After": "3600", "x-should-retry": "false"}), True),
    ],
)
def test_some_failures_are_not_worth_another_attempt(serve, answer, is_given_up):
    engine = engine_for(server := serve("vllm", [answer, "ok"]))
    assert ask(engine).failure.retry_seconds is None
    if is_given_up:
        with pytest.raises(ModelError):
            ask(engine)
        assert len(server.requests) == 1
    else:
        assert ask(engine).finish is Finish.END


def test_a_model_that_takes_no_pictures_is_sent_only_one(serve):
    engine = engine_for(server := serve("vllm", [Answer("image input is not supported", 500), "ok"]))
    for failure in (ask(engine).failure, ask(engine).failure):
        assert failure.retry_seconds is None and "its model takes no pictures" in failure.cause
    assert len(server.requests) == 1


def test_overflow_is_explained(serve):
    server = serve("vllm", [Answer("This model's maximum context length is 4096 tokens.", 400)])
    assert "do not fit in the server's context" in ask(engine_for(server)).failure.cause


def test_no_thread_sends_to_an_endpoint_that_asked_for_a_wait(serve):
    resting, other = serve("vllm", [Answer("no", 429, {"Retry-After": "100"})]), serve()
    engine = engine_for(resting, other)
    engine.served()
    assert ask(engine).failure.retry_seconds == 0
    with ThreadPoolExecutor(4) as threads:
        assert {done.endpoint for done in threads.map(lambda _: ask(engine), range(12))} == {other.url}
    assert len(resting.requests) == 1


def test_a_lone_endpoint_is_waited_for(serve):
    engine = engine_for(serve("vllm", [Answer("no", 429, {"retry-after-ms": "50"}), "ok"]))
    assert [ask(engine).finish for _ in range(2)] == [Finish.FAILED, Finish.END]


def test_persistent_errors_end_the_run_and_the_unsent_calls_are_free(serve):
    engine = engine_for(server := serve("vllm", [Answer("no", 500)]), concurrency=1)
    done = engine.client_for(None, PLAIN).complete([call()] * 200)
    assert len(server.requests) == 5 and not any(each.failure.may_be_billed for each in done)
    with pytest.raises(ModelError, match="500"):
        engine.client_for(None, PLAIN).complete([call()] * 2)


def test_attempts_that_fail_together_count_once():
    state = health.Health()
    for _ in range(32):
        state.failed(Trouble(Fault.ERROR, "no"), began=0, now=1)
    assert (state.strikes, state.why_dead) == (1, None)


def test_an_endpoint_that_only_ever_asks_for_waits_is_given_up():
    state, dead = health.Health(), []
    for now in (0, 50, 100):
        state.failed(Trouble(Fault.BUSY, "no", wait_seconds=50), began=now, now=now)
        dead.append(bool(state.why_dead))
    assert dead == [False, False, True]


def test_a_slow_endpoint_that_answers_others_is_not_given_up():
    state = health.Health(heard_at=50)
    state.failed(Trouble(Fault.SILENT, "no"), began=0, now=60)
    assert not state.why_dead


def test_a_refused_connection_is_an_error_before_anything_is_sent(refusing_url):
    engine = engine_for(refusing_url)
    for asking in (engine.served, lambda: ask(engine)):
        with pytest.raises(ModelError, match="cannot be reached"):
            asking()


def test_an_endpoint_that_never_lists_is_asked_once(serve, monkeypatch):
    monkeypatch.setattr(endpoint, "LISTING_SECONDS", 0.5)
    engine = engine_for(server := serve(listing=Answer(fault="mute")))
    for _ in range(100):
        with pytest.raises(ModelError, match="said nothing"):
            ask(engine)
    assert server.listings <= 1 and not server.requests


@pytest.mark.parametrize("hangs", [False, True])
def test_a_name_that_cannot_be_looked_up_is_an_error(monkeypatch, hangs):
    over = threading.Event()

    def look_up(*_, **__):
        over.wait(30 if hangs else 0)
        raise socket.gaierror(socket.EAI_NONAME, "unknown")

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    monkeypatch.setattr(pool, "_PROBE_SECONDS", 0.2 if hangs else 30)
    with pytest.raises(ModelError, match="did not list" if hangs else "cannot be looked up"):
        ask(engine_for("http://models.localhost"))
    over.set()


def test_the_time_that_a_busy_machine_takes_to_load_the_client_is_not_held_against_the_server(serve, monkeypatch):
    load = httpx2.HTTPTransport.__init__
    monkeypatch.setattr(httpx2.HTTPTransport, "__init__", lambda *a, **k: time.sleep(2.5) or load(*a, **k))
    monkeypatch.setattr(pool, "_PROBE_SECONDS", 2)
    assert ask(engine_for(serve())).finish is Finish.END


def test_a_dead_endpoint_is_probed_again(serve, monkeypatch):
    monkeypatch.setattr(health, "FIRST_LEAVE_SECONDS", 0.05)
    engine = engine_for(serve("vllm", [Answer("no", 404), "ok"]))
    assert ask(engine).finish is Finish.FAILED
    for _ in range(600):
        try:
            assert ask(engine).finish is Finish.END
            return
        except ModelError:
            time.sleep(0.05)
    pytest.fail("it was never tried again")


def test_load_is_spread_and_a_lost_endpoint_is_failed_over(serve, refusing_url):
    first, second = serve(models=["a/ocr"]), serve("llama.cpp", models=["weights.gguf"])
    engine = engine_for(refusing_url, first, second)
    assert [model.id for model in engine.served()] == ["a/ocr", "weights.gguf"]
    for _ in range(6):
        ask(engine, model="a/ocr")
    assert [seen.body["model"] for seen in first.requests + second.requests] == ["a/ocr"] * 3 + ["weights.gguf"] * 3
    first.close()
    failures = [done.failure for done in (ask(engine, model="a/ocr") for _ in range(20)) if done.failure]
    assert 1 <= len(failures) <= 2
    assert all((failure.retry_seconds, failure.may_be_billed) == (0, False) for failure in failures)


def test_an_endpoint_that_failed_once_gets_its_share_again(serve):
    flaky, steady = serve("vllm", [Answer("no", 500, {"Retry-After": "0"}), "ok"]), serve()
    engine = engine_for(flaky, steady)
    engine.served()
    assert ask(engine).failure.retry_seconds == 0
    assert ask(engine).endpoint == steady.url
    assert {ask(engine).endpoint for _ in range(4)} == {flaky.url, steady.url}


def test_concurrency_is_bounded_over_all_threads(serve):
    together = threading.Barrier(3, timeout=30)
    server = serve("vllm", lambda _: (together.wait(), Answer("a b c", pause=0.005))[1])
    speaker = engine_for(server, concurrency=3).client_for(None, PLAIN)
    with ThreadPoolExecutor(6) as threads:
        done = [each for batch in threads.map(speaker.complete, [[call()] * 4] * 6) for each in batch]
    assert (server.peak, server.listings) == (3, 1)
    assert (sum(each.input_tokens for each in done), sum(each.output_tokens for each in done)) == server.billed


def test_seconds_add_up_to_the_time_that_the_server_was_busy():
    end = endpoint.Endpoint(transport=None)
    first, second = end.count(+1, now=10), end.count(+1, now=12)
    assert (end.count(-1, now=16) - first, end.count(-1, now=17) - second) == (4, 3)


def test_like_lengths_go_together_and_completions_keep_their_order(serve):
    server = serve("vllm", [Answer(loop="a ")])
    done = engine_for(server, concurrency=1).client_for(None, PLAIN).complete([call(max_tokens=n) for n in (2, 9, 4)])
    assert [seen.max_tokens for seen in server.requests] == [9, 4, 2]
    assert [each.output_tokens for each in done] == [2, 9, 4]


def test_a_listener_that_raises_frees_its_turn(serve):
    engine = engine_for(serve(), concurrency=1)
    with pytest.raises(ZeroDivisionError):
        engine.client_for(None, PLAIN).complete([call(lambda text: 1 / 0), call()])
    assert ask(engine).finish is Finish.END


def test_models_are_listed_once_and_not_before_they_are_wanted(serve):
    server = serve(models={"ocr": "tencent/HunyuanOCR", "chat": "some/Chat"})
    engine = engine_for(server)
    assert engine.client_for(None, PLAIN).complete([]) == [] and server.listings == 0
    model = engine.served()[0]
    assert (model.id, model.root, model.context_tokens, model.server) == ("ocr", "tencent/HunyuanOCR", 16384, "vLLM")
    ask(engine, model="hunyuan-ocr")
    assert (server.requests[0].body["model"], server.listings) == ("ocr", 1)
    for wanted, cause in ((None, "several models"), ("missing", "does not serve missing, only ocr, chat")):
        with pytest.raises(ModelError, match=cause):
            ask(engine, model=wanted)


def test_a_gateway_that_calls_itself_openai_is_not_believed(serve):
    listing = Answer(raw=b'{"data": [{"id": "scripted", "owned_by": "openai"}]}')
    assert engine_for(serve("other", listing=listing)).served()[0].server is Server.UNKNOWN


@pytest.mark.parametrize("listing", [Answer("no", 404), Answer("no", 403), Answer(raw=b"<html>"), Answer(raw=b"7")])
def test_a_server_without_a_list_works_when_the_model_is_named(serve, listing):
    engine = engine_for(serve("other", listing=listing))
    assert engine.served() == [] and ask(engine, model="scripted").finish is Finish.END
    with pytest.raises(ModelError, match="lists no model"):
        ask(engine)


@pytest.mark.parametrize("base", ["/v1", "/team/v1"])
@pytest.mark.parametrize("ending", ["", "/", "/v1/", "/v1/chat/completions", "/v1/models"])
def test_the_usual_slips_in_a_url_are_put_right(serve, base, ending):
    assert ask(engine_for(serve(base=base).url.removesuffix("/v1") + ending)).finish is Finish.END


@pytest.mark.parametrize(
    "text",
    ["", "h:80", "ftp://h", "http://", "http://h:secret", "http://h:0", "http://[::1", "http://a b", "http://a..b"],
)
def test_a_malformed_url_is_a_usage_error(text):
    with pytest.raises(ValueError, match="endpoint") as caught:
        normalised_endpoint(text)
    assert "secret" not in str(caught.value)
    with pytest.raises(UsageError):
        engine_for(text)


def test_normalising_twice_changes_nothing():
    once = normalised_endpoint(" HTTP://u:p@[::1]:8000/é/v1/?a=b#c ")
    assert once == normalised_endpoint(once) == "http://u:p@[::1]:8000/%C3%A9/v1?a=b"


@pytest.mark.parametrize("key", [f"{KEY}\n", f"{KEY}é"])
def test_a_key_that_cannot_be_sent_is_a_usage_error(key, refusing_url):
    with pytest.raises(UsageError, match="API key") as caught:
        engine_for(refusing_url, key=key)
    assert KEY not in str(caught.value)


def test_a_wrong_key_is_an_error_before_anything_is_sent(serve):
    server = serve(key="the right one")
    with pytest.raises(ModelError, match="refused the API key") as caught:
        ask(engine_for(server, key=KEY))
    assert KEY not in str(caught.value) and not server.requests


def test_no_secret_is_shown_or_logged(serve, caplog):
    caplog.set_level(logging.DEBUG)
    echo = f"bad:{KEY}\n{KEY[:12]}... sk-***XYZ pw123 token=hush-hush-hush"
    server = serve("vllm", [Answer(echo, 400), events({"error": {"message": echo}})], key=KEY)
    engine = engine_for(server.url.replace("//", "//me:pw123@") + "?token=hush-hush-hush", key=KEY)
    done = [ask(engine), ask(engine)]
    assert server.requests[0].path.endswith("/chat/completions?token=hush-hush-hush")
    assert all("[hidden]" in each.failure.cause and "\n" not in each.failure.cause for each in done)
    shown = f"{done} {engine!r} {engine.client_for(None, PLAIN)!r} {caplog.text}"
    assert not [secret for secret in ("sk-", "XYZ", "pw123", "hush") if secret in shown]


def test_credentials_in_the_url_are_sent_as_basic(serve):
    ask(engine_for((server := serve()).url.replace("//", "//me:p%40ss@")))
    assert server.requests[0].headers["Authorization"] == "Basic bWU6cEBzcw=="


def test_redirects_are_not_followed(serve):
    target = serve()
    server = serve("vllm", [Answer("moved", 307, {"Location": f"{target.url}/chat/completions"})])
    assert "redirects" in ask(engine_for(server, key=KEY)).failure.cause and not target.requests


def test_a_proxy_is_used_except_for_the_loopback(serve, monkeypatch):
    proxy, server = serve(base="http://models.invalid/v1"), serve()
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", proxy.url.removesuffix(proxy.base))
    assert [ask(engine_for(url)).finish for url in (server.url, proxy.base)] == [Finish.END] * 2
    assert (len(server.requests), len(proxy.requests)) == (1, 1)
