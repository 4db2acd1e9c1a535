"""Conversions against a served model: profiles, retries, budgets, the ledger, the cache and estimates."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path

import pytest
from making import PROSE, Pdf, blocks, texts
from paying import CHEAP, HUNYUAN, ONE, PRICES, READ, attempts, command, hunyuan, in_ledger, matrix, pages_of_matrices
from scripted_server import Answer, ScriptedServer
from typesetting import displayed

import leanpage
from leanpage.options.home import data_folder
from leanpage.vlm.cost import open_ledger

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("kind", ["vllm", "llama.cpp", "ollama", "openai"])
def test_the_profile_is_chosen_by_the_servers_list_and_the_price_is_exact(kind):
    with hunyuan(kind=kind) as server:
        document = leanpage.convert(ONE, endpoint=server.url, tag="trial", **PRICES)
        read, written = server.billed
    [seen], [row] = server.requests, attempts()
    assert texts(document, "formula") == [READ]
    assert (seen.prompt, seen.size[0] % 32, seen.size[1] % 32) == (HUNYUAN.prompts["formula"], 0, 0)
    assert seen.max_tokens < 200
    cost = (read * Decimal("0.10") + written * Decimal("0.30")) / 1_000_000
    assert json.loads(document.to_json())["usage"] == {
        "input_tokens": read,
        "output_tokens": written,
        "cost": float(cost),
        "currency": "EUR",
    }
    assert (row.outcome, row.estimated, row.spend.cost) == ("ok", False, cost)
    assert (row.origin.page, row.origin.tag, row.origin.language) == (1, "trial", "en")


PAGES = {
    "hunyuan-ocr": "# Rivers\n\nIt runs north.",
    "chandra": '<div data-bbox="1 1 500 50" data-label="Section-Header"><h1>Rivers</h1></div>'
    '<div data-bbox="1 60 500 90" data-label="Text"><p>It runs north.</p></div>',
    "granite-docling": "<doctag><title>Rivers</title>\n<text>It runs north.</text>\n</doctag><|end_of_text|>",
    "olmocr": "---\nprimary_language: en\nis_rotation_valid: True\n---\n# Rivers\n\nIt runs north.",
    "deepseek-ocr": "<|ref|>title<|/ref|><|det|>[[1, 1, 500, 50]]<|/det|>\n# Rivers\n\n"
    "<|ref|>text<|/ref|><|det|>[[1, 60, 500, 90]]<|/det|>\nIt runs north.<｜end▁of▁sentence｜>",
    "generic": "<think>A page.</think>Sure! Here is the text:\n```markdown\n# Rivers\n\nIt runs north.\n```",
}


@pytest.mark.parametrize("name", PAGES)
def test_every_format_becomes_the_same_document(name):
    with ScriptedServer(script=[PAGES[name]]) as server:
        document = (
            Pdf().lines(72, 200, ["Rivers", "It runs north."]).convert(mode="full", model=name, endpoint=server.url)
        )
    assert document.to_markdown() == "# Rivers\n\nIt runs north.\n"
    assert {block.reader for block in blocks(document)} == {"model"}


def test_whole_pages_are_sent_as_many_at_once_as_asked_and_get_the_cheap_readings_boxes():
    pdf = Pdf()
    for number in range(6):
        pdf.prose(72, 200 + number).page()
    together = threading.Barrier(6, timeout=20)
    with ScriptedServer(script=lambda seen: (together.wait(), PROSE)[1]) as server:
        document = pdf.convert(mode="full", endpoint=server.url, concurrency=6)
    assert server.peak == 6
    assert [block.box for block in blocks(document)] == [block.box for block in blocks(pdf.convert(mode="fast"))]


def test_a_profile_in_the_settings_brings_its_endpoint_key_and_price(monkeypatch):
    monkeypatch.setenv("OUR_KEY", "sesame-sesame")
    with ScriptedServer(script=[READ], models=["big", "small"], key="sesame-sesame") as server:
        Path("leanpage.toml").write_text(
            f'model = "ours"\n[profiles.ours]\nmodel = "small"\nendpoint = "{server.url}"\napi_key_env = "OUR_KEY"\n'
            'price_request = "2 JPY"\nprompts.formula = "LaTeX, please."\n'
        )
        usage = leanpage.convert(ONE).usage
    assert (server.requests[0].body["model"], server.requests[0].prompt) == ("small", "LaTeX, please.")
    assert (usage.cost, usage.currency) == (2, "JPY")


def test_among_several_models_the_known_one_is_taken_and_none_is_guessed():
    with hunyuan(models=["chat", "HunyuanOCR"]) as server:
        assert texts(leanpage.convert(ONE, endpoint=server.url), "formula") == [READ]
    with ScriptedServer(models=["chat", "other"]) as server:
        [page] = leanpage.convert(ONE, endpoint=server.url).pages
    assert (page.status, server.requests) == ("degraded", [])
    assert page.reason.endswith("choose one with --model: chat, other")


def test_the_ledger_equals_the_bill_with_retries_disconnects_and_loops():
    script = [
        Answer("slow down", 429, {"Retry-After": "0"}),
        Answer("$$A=", fault="disconnect", pause=0.01),
        f"$${READ}$$",
        Answer("$$A=", loop=" x+", pause=0.005),
    ]
    with hunyuan(*script) as server:
        first = leanpage.convert(ONE, endpoint=server.url)
        second = leanpage.convert(displayed(*matrix("3")).data(), endpoint=server.url)
        assert in_ledger() == server.billed
    assert [row.outcome for row in attempts()][:3] == ["failed", "failed", "ok"]
    assert attempts()[3].outcome in ("loop", "cut")
    assert first.usage.output_tokens + second.usage.output_tokens == in_ledger()[1]
    assert (first.pages[0].status, texts(first, "formula")) == ("ok", [READ])


def test_a_second_run_makes_no_call_unless_a_digit_differs_or_the_answer_was_cut():
    with hunyuan(Answer("$$A=", finish="length"), f"$${READ}$$") as server:
        runs = [leanpage.convert(ONE, endpoint=server.url) for _ in range(3)]
        assert len(server.requests) == 2
        assert [texts(run, "formula") for run in runs] == [[CHEAP], [READ], [READ]]
        paid, reused = runs[1].usage, runs[2].usage
        assert (reused.input_tokens, reused.cached_tokens) == (0, paid.input_tokens + paid.output_tokens)
        leanpage.convert(displayed(*matrix("3")).data(), endpoint=server.url)
        leanpage.convert(ONE, endpoint=server.url, no_cache=True)
        assert len(server.requests) == 4
    assert texts(leanpage.convert(ONE, endpoint=server.url), "formula") == [READ]  # with the server gone


@pytest.mark.parametrize("budget", [{"budget_tokens": 2500}, {"budget": "0.0003", **PRICES}])
def test_when_the_budget_runs_out_the_rest_keeps_its_cheap_reading(budget):
    with hunyuan() as server:
        document = leanpage.convert(pages_of_matrices(12), endpoint=server.url, **budget)
        read, written = server.billed
    assert 0 < (read + written if "budget_tokens" in budget else (read + 3 * written) / 1.2) <= 2500
    degraded = [page for page in document.pages if page.status == "degraded"]
    assert len(degraded) == 12 - len(server.requests) > 0
    assert all("budget of" in page.reason and page.blocks[1].kind == "formula" for page in degraded)


def test_a_days_budget_holds_across_processes():
    Path("a.pdf").write_bytes(pages_of_matrices(4))
    with hunyuan(Answer(f"$${READ}$$", pause=0.002)) as server, ThreadPoolExecutor(4) as pool:
        arguments = ("convert", "a.pdf", "--endpoint", server.url, "--no-cache")
        runs = [pool.submit(command, *arguments, LEANPAGE_BUDGET_TOKENS_DAY="3k") for _ in range(4)]
        assert 3 in [run.result()[0] for run in runs]
        assert 1000 < sum(server.billed) <= 3000
        assert in_ledger() == server.billed


def test_a_budget_of_nothing_allows_no_call_and_one_in_money_needs_a_price():
    with hunyuan() as server:
        for budget in ({"budget_tokens": 0}, {"budget": 0}):
            assert leanpage.convert(ONE, endpoint=server.url, **budget).pages[0].status == "degraded"
        with pytest.raises(leanpage.UsageError, match="needs a price"):
            leanpage.convert(ONE, endpoint=server.url, budget=5)
    assert server.requests == []


def test_no_paid_call_is_made_without_a_ledger_but_a_free_conversion_goes_on(monkeypatch):
    Path("file").write_text("")
    monkeypatch.setenv("LEANPAGE_HOME", "file/home")
    with hunyuan() as server:
        assert "cannot be accounted for" in leanpage.convert(ONE, endpoint=server.url).pages[0].reason
    assert server.requests == []
    document = Pdf().prose(72, 200).convert()
    assert (texts(document), document.pages[0].status) == ([PROSE], "ok")
    assert document.notes[0].startswith("the ledger is incomplete")


def test_a_dead_endpoint_degrades_the_pages_that_need_it_and_shows_no_secret():
    Path("a.pdf").write_bytes(pages_of_matrices(30))
    with hunyuan() as server:
        url = server.url.replace("//", "//me:hunter2hunter2@")
    status, out, err = command("convert", "a.pdf", "--endpoint", url, "--to", "json", LEANPAGE_ENDPOINT_KEY="k" * 20)
    assert (status, {page["status"] for page in json.loads(out)["pages"]}) == (3, {"degraded"})
    assert "hunter2" not in out + err
    assert "kkkk" not in out + err
    assert Pdf().prose(72, 200).convert(endpoint=url).pages[0].status == "ok"


def test_another_endpoint_takes_over():
    with hunyuan(Answer("overloaded", 503)) as failing, hunyuan() as sound:
        document = leanpage.convert(pages_of_matrices(3), endpoint=[failing.url, sound.url])
    assert ({page.status for page in document.pages}, len(sound.requests)) == ({"ok"}, 3)


def test_openais_key_is_not_sent_to_another_server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-private")
    with hunyuan() as server:
        leanpage.convert(ONE, endpoint=server.url)
    assert "Authorization" not in server.requests[0].headers


def test_an_estimate_calls_no_model_and_bounds_the_bill():
    document = pages_of_matrices(3)
    with hunyuan() as server:
        estimate = leanpage.estimate(document, endpoint=server.url, **PRICES)
        assert (server.requests, open_ledger(data_folder()).exists()) == ([], False)
        usage = leanpage.convert(document, endpoint=server.url, **PRICES).usage
    assert (estimate.model, estimate.pages, estimate.calls) == ("hunyuan-ocr", 3, 3)
    assert estimate.usage.input_tokens == pytest.approx(usage.input_tokens, rel=0.05)
    assert usage.cost <= estimate.worst.cost
    assert 0.7 < estimate.saving < 1


def test_the_embedded_models_estimate_is_exact_on_input():
    estimate, usage = leanpage.estimate(ONE), leanpage.convert(ONE).usage
    assert (estimate.usage.input_tokens, estimate.usage.cost) == (usage.input_tokens, 0)
    assert usage.output_tokens <= estimate.worst.output_tokens


def test_estimate_and_report_on_the_command_line():
    Path("in").mkdir()
    Path("in/a.pdf").write_bytes(ONE)
    Path("in/b.pdf").write_bytes(Pdf().prose(72, 200).data())
    pricing = ("--model", "hunyuan-ocr", "--price-request", "0.01")
    status, out, _ = command("estimate", "in", *pricing, "--json", "--monthly", "1000")
    told = json.loads(out)
    assert (status, told["usage"]["cost"], told["full"]["cost"], told["monthly"]["usage"]["cost"]) == (0, 0.01, 0.02, 5)
    assert [file["calls"] for file in told["files"]] == [1, 0]
    assert "IN ALL, with hunyuan-ocr" in command("estimate", "in", *pricing)[1]
    with hunyuan() as server:
        status, _, err = command("convert", "in", "-o", "out", *pricing, "--endpoint", server.url, "--budget", "1")
    assert (status, err.splitlines()[0]) == (0, "leanpage: price: 0.01 USD a request; budget: 1.00 USD a run")
    assert err.splitlines()[-1].endswith("model tokens for 0.01 USD")
    usage = json.loads(command("report", "--json")[1])["usage"]
    assert (usage["input_tokens"], usage["output_tokens"], usage["cost"]) == (*server.billed, 0.01)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"model": "chandra"}, "give --endpoint"),
        ({"endpoint": "localhost:8000"}, "starts with http"),
        ({"budget_tokens": "1.000"}, "ambiguous"),
        ({"budget": "1,5"}, "ambiguous"),
        ({"price_input": "1 EUR", "price_output": "1 USD"}, "not converted"),
        ({"api_key": "secret"}, "a key goes in LEANPAGE_ENDPOINT_KEY"),
    ],
)
def test_wrong_options_are_named(options, cause):
    with pytest.raises(leanpage.UsageError, match=cause):
        leanpage.convert(ONE, **options)
