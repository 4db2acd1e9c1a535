"""`leanpage eval` from end to end."""

import json
import re
from pathlib import Path

import pytest
from making import OTHER_PROSE, PROSE, Pdf
from scripted_server import Answer, ScriptedServer
from typer.testing import CliRunner

import leanpage
from leanpage.cli import app
from leanpage.evaluation.configurations import configurations_of

pytestmark = pytest.mark.slow

GERMAN = "Der Fluss entspringt in den Bergen und ist auf dem Weg zum Meer nicht breiter als die alte Straße."
ROWS = [["Item", "Count", "Price"], ["Copper pipe", "12", "48.60"], ["Valve", "3", "17.25"]]
PRICES = ("--price-input", "1", "--price-output", "2 EUR")


def sample(name, pdf, truth=None, ending=".md"):
    for folder, file, data in (("in", f"{name}.pdf", pdf), ("truth", name + ending, truth and truth.encode())):
        Path(folder).mkdir(exist_ok=True)
        if data:
            Path(folder, file).write_bytes(data if isinstance(data, bytes) else data.data())


def run(*arguments):
    result = CliRunner().invoke(app, ["eval", "in", "truth", *arguments], catch_exceptions=False)
    return result.exit_code, result.stdout, result.stderr


def measured(*arguments):
    status, output, _ = run("--json", *arguments)
    found = json.loads(output)
    return status, found, {one["name"]: one for one in found["configurations"]}


def test_rates_by_file_and_by_language():
    sample("en", Pdf().prose(72, 200), PROSE.replace("ninety", "eighty"))
    sample("de", Pdf().prose(72, 200, GERMAN), GERMAN, ".txt")
    sample(
        "table",
        Pdf().prose(72, 120).table(ROWS),
        "|Item|Count|Price|\n|-|-|-|\n|Copper pipe|12|48.60|\n|Valve|8|17.25|",
    )
    status, found, trials = measured()
    files = {file["file"]: file for file in trials["auto"]["files"]}
    assert (status, found["problems"]) == (0, [])
    assert files["en.pdf"]["cer"] == pytest.approx(3 / len(PROSE), abs=1e-6)
    assert files["en.pdf"]["wer"] == pytest.approx(1 / len(PROSE.split()), abs=1e-6)
    assert (files["table.pdf"]["cer"], files["table.pdf"]["table_similarity"]) == (None, pytest.approx(8 / 9, abs=1e-6))
    assert trials["auto"]["cer"] == pytest.approx(3 / len(PROSE + GERMAN), abs=1e-6)
    assert [(one["language"], one["file_count"], one["cer"] > 0) for one in trials["auto"]["languages"]] == [
        ("en", 2, True),
        ("de", 1, False),
    ]
    assert found["verdict"]["is_sample_too_small"]
    assert "The sample of 3 files is too small to tell" in run()[1]


@pytest.mark.parametrize("form", ["markdown", "html", "json"])
def test_leanpages_own_output_as_truth_has_no_errors(form):
    pdf = Pdf().text(72, 90, "Prices * in $ <net>", 18).prose(72, 120).table(ROWS).lines(72, 320, ["1. Dig", "2. Lay"])
    sample("a", pdf, getattr(pdf.convert(), f"to_{form}")(), f".{form}")
    trial = measured()[2]["auto"]
    assert (trial["cer"], trial["wer"], trial["table_similarity"]) == (0, 0, 1)


def test_the_truth_may_have_the_headers_or_not():
    pdf = Pdf()
    for text in (PROSE, OTHER_PROSE, GERMAN):
        pdf.text(72, 30, "Annual survey", 9).prose(72, 200, text).page()
    sample("with", pdf, "".join(f"Annual survey\n\n{text}\n\n" for text in (PROSE, OTHER_PROSE, GERMAN)))
    sample("without", pdf, f"{PROSE}\n\n{OTHER_PROSE}\n\n{GERMAN}")
    for flags, wrong in (([], [False, False]), (["--no-headers-footers"], [True, False])):
        assert [file["cer"] > 0 for file in measured(*flags)[2]["auto"]["files"]] == wrong


def test_nothing_is_dropped_in_silence():
    sample("good", Pdf().prose(72, 200), PROSE)
    sample("broken", b"%PDF-1.7 no more", PROSE)
    sample("unlabelled", Pdf().prose(72, 200))
    sample("gone", None, PROSE)
    status, found, trials = measured()
    assert {(one["kind"], one["file"]) for one in found["problems"]} == {
        ("failed", "broken.pdf"),
        ("no_truth", "unlabelled.pdf"),
        ("no_file", "gone.md"),
    }
    assert (status, trials["auto"]["accuracy"], trials["auto"]["failed_files"]) == (3, 0.5, 1)
    Path("truth/good.md").unlink()
    assert run()[0] == 1


def server_that_needs_large_pictures():
    """It alone knows the truth's last sentence, and reads it only from a picture of some size."""
    return ScriptedServer(script=lambda seen: f"{PROSE} {OTHER_PROSE}" if min(seen.size) > 400 else PROSE)


def test_the_cheapest_that_is_good_enough_is_named_and_the_cache_flatters_none():
    for number in range(16):
        sample(f"{number}", Pdf((300, 300)).prose(20, 100, width=260), f"{PROSE} {OTHER_PROSE}")
    with server_that_needs_large_pictures() as server:
        leanpage.convert("in/0.pdf", mode="full", endpoint=server.url)  # all files now have an answer in the cache
        before = server.billed
        asked = ("--mode", "fast,full", "--image-scale", "1,0.5,0.25", "--endpoint", server.url, *PRICES)
        status, found, trials = measured(*asked, "--accuracy", "90%")
        billed = [now - then for now, then in zip(server.billed, before, strict=True)]
    assert list(trials) == ["fast", "full image-scale=1.0", "full image-scale=0.5", "full image-scale=0.25"]
    assert [seen.size[0] for seen in server.requests[1:]] == [1024] * 16 + [512] * 16 + [256] * 16
    assert [found["usage"]["input_tokens"], found["usage"]["output_tokens"]] == billed
    assert found["usage"]["cost"] == pytest.approx((billed[0] + 2 * billed[1]) / 1e6)
    verdict = found["verdict"]
    assert (status, verdict["cost_by"], verdict["is_sample_too_small"]) == (0, "money", False)
    assert verdict["cheapest"] == verdict["cheapest_sure"] == "full image-scale=0.5"


def test_a_budget_is_the_whole_commands_and_a_model_that_did_not_answer_cannot_win():
    sample("a", Pdf().prose(72, 200), PROSE)
    with ScriptedServer(script=[PROSE]) as server:
        worst = leanpage.estimate("in/a.pdf", mode="full", endpoint=server.url).worst
        budget = str(worst.input_tokens + worst.output_tokens + 10)
        asked = ("--mode", "full", "--image-scale", "1,0.99", "--endpoint", server.url, "--budget-tokens", budget)
        status, found, trials = measured(*asked)
    assert len(server.requests) == 1
    assert "budget" in trials["full image-scale=0.99"]["unanswered"]
    assert (status, found["verdict"]["cheapest"], found["verdict"]["cost_by"]) == (3, "full image-scale=1.0", "tokens")


def test_servers_are_compared_at_their_own_prices():
    sample("a", Pdf().prose(72, 200), PROSE)
    with ScriptedServer(script=[PROSE]) as good, ScriptedServer(script=[Answer("no", status=401)]) as shut:
        _, found, trials = measured(
            *("--mode", "full", "--compare", f"name=dear endpoint={good.url} price-request=0.5 EUR"),
            *("--compare", f"name=cheap, endpoint={good.url}, price-request=0.25 EUR"),
            *("--compare", f"name=shut endpoint={shut.url} price-request=0.01 EUR"),
        )
    assert [trial["usage"]["cost"] for trial in trials.values()] == [0.5, 0.25, 0]
    assert found["verdict"]["cheapest"] == "cheap"


def test_configurations_that_cannot_differ_run_once():
    def names(*compared, **given):
        return [one.name for one in configurations_of(given, compared)]

    assert names("mode=auto", "min-quality=0.9") == ["auto min-quality=0.8", "auto min-quality=0.9"]
    assert names(mode=["fast,auto"], weight_bits=["16", "4"]) == ["fast", "auto weight-bits=16", "auto weight-bits=4"]
    assert names("endpoint=none", "model=chandra", endpoint=["http://127.0.0.1:1/v1"]) == [
        "auto embedded",
        "auto chandra",
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--accuracy", "101"], "not a share"),
        (["--metric", "tables"], "no truth has tables"),
        (["--weight-bits", "8,2"], "weight-bits: '2' is not one of 16, 8, 4"),
        (["--image-scale", "1024"], "from 0.25 to 2"),
        (["--compare", "full"], "NAME=VALUE"),
        (["--compare", "budget=1"], "same for all"),
        (["--model", "chandra"], "needs a server"),
        (["--encoding", "hex"], "not known"),
    ],
)
def test_wrong_usage(arguments, message):
    sample("a", Pdf().prose(72, 200), PROSE)
    status, output, errors = run(*arguments)
    assert (status, output) == (2, "")
    assert message in errors


def test_the_report_stands_alone_and_shows_the_worst_page_as_text():
    pdf = Pdf().prose(72, 200).page().prose(72, 200, OTHER_PROSE.replace("hammer", "<script>"))
    sample("<b>a", pdf, f"{PROSE}\n\n{OTHER_PROSE}")
    assert run("--mode", "fast,auto", "--html", "out/report.html")[0] == 0
    page = Path("out/report.html").read_text()
    assert "&lt;b&gt;a.pdf</bdi>, page 2" in page
    assert ", page 1" not in page
    assert "<del>small hammer.</del> <ins>small&lt;script&gt;.</ins>" in page
    assert page.count("<circle") == 2
    assert not re.search(r"<script|<b>|src=|href=|url\(", page)


def test_a_converted_folder_serves_as_truth_without_its_summary_table():
    sample("a", Pdf().prose(72, 300))
    sample("b", Pdf().prose(72, 300, OTHER_PROSE))
    assert CliRunner().invoke(app, ["convert", "in", "-o", "truth", "--mode", "fast"]).exit_code == 0
    assert Path("truth/leanpage-summary.csv").exists()
    status, output, _ = run("--mode", "fast")
    assert status == 0 and "100.0%" in output and "field" not in output.lower()
