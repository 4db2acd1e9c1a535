"""The ways of particular services, each against a scripted server."""

import json
import time

import pytest
from invoicing import invoice
from making import PROSE, Pdf, blocks, texts
from paying import hunyuan
from scripted_server import Answer, ScriptedServer

import leanpage
from leanpage.vlm.profiles.choosing import profile_for

pytestmark = pytest.mark.slow


def read(server, **options):
    return Pdf().prose(72, 200).convert(mode="full", endpoint=server.url, **options)


@pytest.mark.parametrize(
    ("model", "effort"),
    [("gemini-2.5-flash", "none"), ("gemini-3-pro-preview", "low"), ("gpt-5-mini", "minimal"), ("gpt-4o", None)],
)
def test_a_reasoning_model_is_told_to_think_as_little_as_it_can(model, effort):
    with ScriptedServer("openai", [PROSE], models=[model]) as server:
        assert read(server, model=model).pages[0].status == "ok"
    [seen] = server.requests
    assert seen.body.get("reasoning_effort") == effort
    assert effort != "low" or seen.max_tokens > 1024 + len(PROSE) / 4


@pytest.mark.parametrize(
    ("model", "size", "tokens"),
    [
        ("gpt-4.1-mini", (1600, 1600), 2500 * 1.62),
        ("gpt-4.1-mini", (4096, 2048), 2048 * 1.62),
        ("gemini-3-flash", (64, 64), 1120),
        ("gemini-3-flash", (3000, 2000), 1120),
    ],
)
def test_the_tokens_of_a_picture(model, size, tokens):
    assert profile_for(model).image_tokens(*size) == pytest.approx(tokens, abs=1)


def test_a_deprecated_temperature_is_left_out():
    def script(seen):
        return Answer("`temperature` is deprecated for this model.", 400) if "temperature" in seen.body else PROSE

    with ScriptedServer("other", script) as server:
        assert read(server).pages[0].status == "ok"
    assert [seen.status for seen in server.requests] == [400, 200]


def gemini_error(status, message, *details):
    error = {"code": status, "message": message, "details": details}
    return Answer(status=status, raw=json.dumps([{"error": error}]).encode())


def test_geminis_errors_are_read_and_its_delay_is_kept():
    with ScriptedServer("other", [gemini_error(400, "Unable to process input image")]) as server:
        reason = read(server).pages[0].reason
    assert "Unable to process input image" in reason and "{" not in reason
    times = []

    def script(_):
        times.append(time.monotonic())
        return PROSE if times[1:] else gemini_error(429, "Slow down", {"retryDelay": "2.5s"})

    with ScriptedServer("other", script) as server:
        assert read(server).pages[0].status == "ok"
    assert times[1] - times[0] >= 2.5


@pytest.mark.parametrize("deployment", ["gpt-4.1-mini", "invoices-west"])
def test_azure_gets_the_name_of_the_deployment(deployment):
    listed = [{"id": name, "lifecycle_status": "preview"} for name in ("gpt-4.1-mini-2025-04-14", "gpt-4o-2024-08-06")]
    listing = Answer(raw=json.dumps({"data": listed}).encode())
    with ScriptedServer("openai", [PROSE], models=[deployment], listing=listing) as server:
        assert read(server, model=deployment).pages[0].status == "ok"
    assert [seen.body["model"] for seen in server.requests] == [deployment]


@pytest.mark.parametrize("takes_schemas", [True, False])
def test_a_schema_has_no_list_of_types_and_is_left_out_at_last(takes_schemas):
    def script(seen):
        schema = json.dumps(seen.body.get("response_format", ""))
        if '"type": [' in schema or ("response_format" in seen.body and not takes_schemas):
            return Answer("Bad request", 400)
        return '{"courier": "Quill"}'

    with ScriptedServer("other", script) as server:
        assert leanpage.extract(invoice().data(), ["courier"], endpoint=server.url).data == {"courier": "Quill"}
    assert [seen.status for seen in server.requests] == ([200] if takes_schemas else [400, 200])


def test_hunyuans_bare_corners_are_a_figure():
    with hunyuan(f"{PROSE}\n\n(147,500),(925,815)\n") as server:
        document = read(server)
    [figure] = blocks(document, "figure")
    assert texts(document) == [PROSE, ""] and round(figure.box.top) == 421


@pytest.mark.parametrize("given", [None, "chandra"])
@pytest.mark.parametrize(
    ("root", "name"), [("datalab-to/chandra", "chandra-1"), ("datalab-to/chandra-ocr-2", "chandra")]
)
def test_the_weights_behind_a_served_name_choose_the_profile(given, root, name):
    with ScriptedServer(models={"chandra": root}) as server:
        assert leanpage.estimate(Pdf().prose(72, 200).data(), endpoint=server.url, model=given).model == name
