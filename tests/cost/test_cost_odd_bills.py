"""A budget holds against servers that report their usage wrongly, and across a run that was killed."""

import json
import re
import threading

import pytest
from batches import finish, put, run, start
from paying import READ, attempts, command, hunyuan, in_ledger, pages_of_matrices
from scripted_server import Answer

import leanpage

pytestmark = pytest.mark.slow

BUDGET = 4000
REPORTS = {
    "zero": lambda seen: {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0},
    "one": lambda seen: {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
    "negative": lambda seen: {"prompt_tokens": -1, "completion_tokens": -1},
    "no output": lambda seen: {"prompt_tokens": seen.input_tokens, "completion_tokens": 0},
    "none": lambda seen: {},
}


@pytest.mark.parametrize("reports", REPORTS.values(), ids=REPORTS)
def test_usage_that_is_missing_or_impossible_is_charged_as_reserved(reports):
    with hunyuan(reports=reports) as server:
        document = leanpage.convert(pages_of_matrices(20), endpoint=server.url, budget_tokens=BUDGET)
        assert BUDGET / 2 < sum(server.billed) <= sum(in_ledger()) <= BUDGET
    assert all(row.estimated for row in attempts() if row.outcome == "ok")
    assert any("charged at their worst case" in note for note in document.notes)


def test_thinking_that_only_the_total_shows_is_charged_and_then_reserved():
    with hunyuan(Answer(f"$${READ}$$", thinking=700), kind="openai") as server:
        leanpage.convert(pages_of_matrices(20), endpoint=server.url, budget_tokens=BUDGET, concurrency=8)
        assert in_ledger() == server.billed
        assert len(server.requests) > 1 and sum(server.billed) <= BUDGET


def test_a_resumed_run_has_only_what_is_left_of_its_budget():
    put("a.pdf", pages_of_matrices(20))
    is_stalled = threading.Event()

    def script(_):
        if len(server.requests) == 6:
            is_stalled.set()
            return Answer(fault="stall")
        return f"$${READ}$$"

    with hunyuan() as server:
        server.script = script
        arguments = "a.pdf", "-o", "out", "--endpoint", server.url, "--budget-tokens", str(BUDGET), "--concurrency", "1"
        first = start(*arguments)
        assert is_stalled.wait(60)
        for process in (*first.children(recursive=True), first):
            process.kill()
        finish(first)
        spent, second = sum(in_ledger()), run(*arguments)
        assert f"has spent {spent:,} tokens; of its budget, {BUDGET - spent:,} tokens are left" in second.messages
        assert second.status == 3 and spent < sum(server.billed) <= BUDGET
        assert run(*arguments).status == 3 and sum(server.billed) <= BUDGET
        assert "resuming" not in run(*arguments, "--force").messages and sum(server.billed) > BUDGET


def test_pages_that_a_budget_refused_are_no_saving():
    def saved(tag, pages, **budget):
        document = leanpage.convert(pages_of_matrices(pages), endpoint=server.url, no_cache=True, tag=tag, **budget)
        [row] = (
            row for row in json.loads(command("report", "--json", "--by", "tag")[1])["groups"] if row["key"] == tag
        )
        return sum(page.status == "ok" for page in document.pages), row

    with hunyuan() as server:
        done, stopped = saved("stopped", 8, budget_tokens=1200)
        _, whole = saved("whole", done)
    assert 0 < done < 8 and stopped["unfinished_pages"] == 8 - done
    assert stopped["full"] == whole["full"]
    said = re.sub(r"\s+", " ", command("report")[1])
    assert "Savings are against an estimate" in said and f"No saving is counted for {8 - done} pages" in said
