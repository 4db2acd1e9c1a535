"""Servers that keep to the protocol only loosely: no list, no finish reason, counts of their own."""

import json
import threading
from pathlib import Path

import pytest
from making import PROSE, Pdf, texts
from paying import CHEAP, ONE, READ, attempts, command, hunyuan, in_ledger, pages_of_matrices
from redis_server import free_port
from scripted_server import Answer, ScriptedServer

import leanpage
from leanpage.options import resolve_options
from leanpage.vlm.engines.protocol import Completion, Finish
from leanpage.vlm.meter import Meter
from leanpage.vlm.overrun import Overrun
from leanpage.vlm.questions import Forecast, Place
from leanpage.vlm.settings import ModelSettings

pytestmark = pytest.mark.slow

TEXT = {"content": f"$${READ}$$"}
DONE = b"data: [DONE]\n\n"


def counts(read=90, written=20):
    return {"usage": {"prompt_tokens": read, "completion_tokens": written}}


def whole(**more):
    return json.dumps({"choices": [{"message": TEXT}], **more}).encode()


def events(*chunks):
    return b"".join(b"data: %s\n\n" % json.dumps(chunk).encode() for chunk in chunks)


@pytest.mark.parametrize(("read", "written"), [(5000, 20), (20, 5000)])
def test_a_budget_holds_against_a_server_that_counts_far_more(read, written):
    body = json.dumps({"choices": [{"message": TEXT, "finish_reason": "stop"}], **counts(read, written)}).encode()
    with hunyuan(Answer(raw=body)) as server:
        document = leanpage.convert(pages_of_matrices(8), endpoint=server.url, budget_tokens=12_000)
    assert (len(server.requests), in_ledger()) == (2, (2 * read, 2 * written))
    assert [page.status for page in document.pages].count("degraded") == 6
    assert "counted more tokens for a call than its worst case" in document.notes[0]


def test_under_a_budget_only_the_first_call_goes_alone():
    first, together = iter([True]), threading.Barrier(4, timeout=20)

    def script(_):
        if not next(first, False):
            together.wait()
        return f"$${READ}$$"

    with ScriptedServer(script=script) as server:
        document = leanpage.convert(pages_of_matrices(5), endpoint=server.url, budget_tokens=10**6)
    assert (server.peak, [row.outcome for row in attempts()], document.notes) == (4, ["ok"] * 5, [])


def test_a_surplus_is_expected_of_smaller_and_of_larger_requests():
    overrun, seen = Overrun(is_wary=False), Forecast(80, 10, 100, 50)
    overrun.leave(seen, Completion(Finish.END, 300, 10))
    assert overrun.enter(Forecast(8, 10, 10, 50)) == Forecast(8, 10, 300, 50)
    assert overrun.enter(Forecast(800, 10, 1000, 50)) == Forecast(800, 10, 3000, 50)


@pytest.mark.parametrize(
    ("body", "outcome", "formula"),
    [
        (whole(), "ok", READ),
        (whole(**counts()), "ok", READ),
        (whole(**counts(written=5000)), "cut", CHEAP),
        (events({"choices": [{"delta": TEXT}]}, {"choices": [], **counts()}) + DONE, "ok", READ),
        (events({"choices": [{"delta": TEXT}], **counts()}) + DONE, "failed", CHEAP),
        (whole()[:-3], "failed", CHEAP),
    ],
)
def test_an_answer_without_a_finish_reason_counts_if_it_is_plainly_whole(body, outcome, formula):
    with hunyuan(Answer(raw=body), Answer("no more", 400)) as server:
        document = leanpage.convert(ONE, endpoint=server.url)
    assert (attempts()[0].outcome, texts(document, "formula")) == (outcome, [formula])


def test_servers_without_a_list_need_no_model_name_and_share_no_answers():
    unlisted = {"models": ["default"], "listing": Answer("no", 404)}
    one, other = (ScriptedServer("other", [f"$${text}$$"], **unlisted) for text in (READ, CHEAP))
    with one, other:
        runs = [leanpage.convert(ONE, endpoint=server.url) for server in (one, other, one)]
    assert [texts(run, "formula") for run in runs] == [[READ], [CHEAP], [READ]]
    assert [seen.body["model"] for seen in (*one.requests, *other.requests)] == ["default"] * 2


@pytest.mark.parametrize("refusal", ["I'm sorry, but I can’t help with that.", "I am unable to view images."])
def test_a_refusal_neither_replaces_the_page_nor_is_kept(refusal):
    with ScriptedServer(script=[refusal, PROSE]) as server:
        runs = [Pdf().prose(72, 200).convert(mode="full", endpoint=server.url) for _ in range(2)]
    assert [(run.pages[0].status, texts(run)) for run in runs] == [("degraded", [PROSE]), ("ok", [PROSE])]
    assert runs[0].pages[0].reason.endswith("it declined the task")


def test_a_page_may_itself_say_sorry():
    words = "I am sorry, but I cannot help with the move on Friday."
    with ScriptedServer(script=[words]) as server:
        document = Pdf().text(72, 200, words).convert(mode="full", endpoint=server.url)
    assert (document.pages[0].status, document.pages[0].blocks[0].reader) == ("ok", "model")


def test_a_run_of_useless_answers_is_remarked_on():
    with hunyuan(Answer("$$A=", finish="length"), Answer(""), f"$${READ}$$") as server:
        document = leanpage.convert(pages_of_matrices(3), endpoint=server.url)
    assert document.notes == ["most of the model's answers were of no use: 1 cut, 1 empty, of 3; is --model right?"]


def test_with_redis_down_a_free_call_is_still_written_in_the_ledger():
    meter = Meter(ModelSettings.of(resolve_options(redis_url=f"redis://127.0.0.1:{free_port()}")), is_free=True)
    ticket = meter.open(meter.origin(Place("a.pdf", 1, "latin"), "granite-docling"), Forecast(80, 10, 80, 50))
    meter.close(ticket, "ok", Completion(Finish.END, 80, 12))
    meter.release()
    assert in_ledger() == (80, 12)
    assert [problem.partition(":")[0] for problem in meter.problems()] == ["the budget could not be kept up to date"]


def test_a_budget_that_no_call_fits_in_says_so():
    with hunyuan() as server:
        [page] = leanpage.convert(ONE, endpoint=server.url, budget_tokens=50).pages
    assert page.reason.endswith("the run's budget of 50 tokens is below the worst case of a single call")


def test_an_estimate_warns_of_the_budgets_that_it_passes():
    Path("a.pdf").write_bytes(ONE)
    arguments = ("estimate", "a.pdf", "--model", "hunyuan-ocr", "--price-request", "2 EUR")
    status, _, err = command(*arguments, "--budget", "2", "--budget-tokens", "9k", LEANPAGE_BUDGET_DAY="1.5")
    assert (status, err.count("\n")) == (0, 1)
    assert "more than the day's budget of 1.50 EUR" in err
    assert "more than the run's budget of 10 tokens" in command(*arguments, "--budget-tokens", "10")[2]


def test_an_estimate_with_the_server_down_says_how_to_do_without():
    with hunyuan() as server:
        url = server.url
    with pytest.raises(leanpage.LeanpageError, match=r"cannot be reached.*with a profile as --model"):
        leanpage.estimate(ONE, endpoint=url)
