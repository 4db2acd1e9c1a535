import csv
import json
import subprocess
import sys
import tracemalloc
from datetime import datetime
from decimal import Decimal
from html.parser import HTMLParser
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from leanpage.cli.report import By, report
from leanpage.vlm.cost import OVER_BUDGET, Ledger, Origin, PageRecord, Spend, open_ledger
from leanpage.vlm.cost.report_data import as_csv, as_json
from leanpage.vlm.cost.summary import GROUPINGS, summarise

app = typer.Typer()
app.command()(report)


@pytest.fixture(autouse=True)
def folder(no_outside_settings, monkeypatch, tmp_path):
    monkeypatch.setenv("LEANPAGE_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


def run(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def data(*arguments):
    return json.loads(run("--json", *arguments).stdout)


def at(folder, time="2026-03-01T12:00Z"):
    return Ledger(folder / "ledger.sqlite", clock=datetime.fromisoformat(time).timestamp)


def origin(**changes):
    return Origin(**{"run_id": "r", "file": "a.pdf", "page": 1, "model": "small", "currency": "USD"} | changes)


def spend(input_tokens, output_tokens, cost):
    return Spend(input_tokens, output_tokens, Decimal(cost))


@pytest.fixture
def two_days(folder):
    first, second = at(folder, "2026-03-01T23:59:59Z"), at(folder, "2026-03-02T00:00Z")
    other = origin(file="b.pdf", page=7, model="large", language="zh", tag="acme")
    first.record(origin(), "ok", spend(100, 50, "0.1"), seconds=2)
    first.record(origin(), "cut", spend(100, 50, "0.2"), seconds=1)
    first.record_pages(PageRecord(origin(page=page), spend(800, 200, "1")) for page in (1, 2, 3))
    second.begin(other, spend(60, 40, "0.4"))
    second.record_hit(other, spend(10, 5, "0.05"))
    second.record(other, OVER_BUDGET)
    second.record_pages([PageRecord(other, spend(800, 200, "1"))])


def test_no_ledger_is_no_error_and_creates_nothing(folder):
    result = run("--html", "r.html", "--csv", "r.csv")
    assert (result.exit_code, "no ledger yet" in result.stderr) == (0, True)
    assert "Nothing is recorded" in Path("r.html").read_text()
    assert data()["usage"].items() >= {"input_tokens": 0, "output_tokens": 0, "cost": 0}.items()
    assert not folder.exists()


def test_json_holds_exact_totals_savings_and_the_dearest_pages(two_days):
    result = data()
    (total,) = result["totals"]
    assert result["schema_version"] == 1
    assert result["usage"] == {
        "input_tokens": 260,
        "output_tokens": 140,
        "cost": 0.7,
        "cost_exact": "0.7",
        "currency": "USD",
    }
    assert result["outcomes"] == {"ok": 1, "cut": 1, "pending": 1, "cached": 1, "over-budget": 1}
    assert (total["pages"], total["calls"], total["seconds"]) == (4, 3, 3)
    assert (result["cache_hit_rate"], total["estimated_share"]) == (0.25, 0.25)
    assert [total[name]["cost_exact"] for name in ("estimated", "saved_by_cache", "saved_against_full")] == [
        "0.4",
        "0.05",
        "3.3",
    ]
    assert [(page["file"], page["page"], page["calls"], page["usage"]["cost"]) for page in result["dearest_pages"]] == [
        ("b.pdf", 7, 1, 0.4),
        ("a.pdf", 1, 2, 0.3),
    ]


@pytest.mark.parametrize(
    ("by", "keys"),
    [
        ("day", ["2026-03-02", "2026-03-01"]),
        ("file", ["b.pdf", "a.pdf"]),
        ("model", ["large", "small"]),
        ("language", ["zh", ""]),
        ("tag", ["acme", ""]),
    ],
)
def test_groups(two_days, by, keys):
    groups = [(group["key"], group["pages"], group["usage"]["cost"]) for group in data("--by", by)["groups"]]
    assert groups == [(keys[0], 1, 0.4), (keys[1], 3, 0.3)]
    assert set(By) == set(GROUPINGS)


def test_both_dates_are_included(two_days):
    assert data("--until", "2026-03-01")["usage"]["cost"] == 0.3
    second = data("--since", "2026-03-02", "--until", "2026-03-02")
    assert (second["usage"]["cost"], second["totals"][0]["pages"], len(second["dearest_pages"])) == (0.4, 1, 1)
    assert "Nothing is recorded" in run("--since", "2026-03-03").stdout


def test_text_gives_the_figures(two_days):
    text = " ".join(run().stdout.split())
    for figure in (
        "Spent 0.70 USD, 260 tokens in and 140 out",
        "Estimated 25.0%",
        "Cache hit rate 25.0%, 1 hit saved 0.05 USD",
        "Saved against full 82.5%, 3.30 USD",
        "3 2 0 200 100 0.30 2026-03-01",
        "7 1 60 40 0.40 b.pdf",
    ):
        assert figure in text


def test_spending_more_than_full_is_shown_as_a_loss(folder):
    at(folder).record(origin(), "ok", spend(300, 0, "0"))
    at(folder).record_pages([PageRecord(origin(), spend(200, 0, "0"))])
    assert "-50.0%, -100 tokens of an estimated 200 tokens" in run().stdout


def test_currencies_are_never_added(folder):
    at(folder).record(origin(currency="EUR"), "ok", spend(1, 0, "2"))
    at(folder).record(origin(currency="GBP"), "ok", spend(10, 0, "0"))
    assert data()["usage"].items() >= {"input_tokens": 11, "cost": 2, "currency": "EUR"}.items()
    at(folder).record(origin(currency="JPY"), "ok", spend(100, 0, "300"))
    result = data()
    assert (result["usage"]["input_tokens"], result["usage"]["cost"]) == (111, None)
    for part in ("totals", "groups", "dearest_pages"):
        assert {row["usage"]["currency"]: row["usage"]["cost"] for row in result[part]} == {
            "EUR": 2,
            "JPY": 300,
            None: 0,
        }
    assert "several currencies" in result["notes"][0]
    assert "several currencies" in run("--html", "r.html").stdout


def test_csv_cells_cannot_run_as_formulas(folder):
    risky, plain = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t1", "＝1"], ['a,"b"\n=c', "论文.pdf"]
    for name in risky + plain:
        at(folder).record(origin(file=name), "ok", spend(1, 2, "0.00000001"))
    run("--by", "file", "--csv", "out/r.csv")
    with Path("out/r.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert {row["file"] for row in rows} == {*("'" + name for name in risky), *plain}
    assert {(row["output_tokens"], row["cost"]) for row in rows} == {("2", "0.00000001")}


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.text += text


def test_names_cannot_act_on_the_page_or_the_terminal(folder):
    name = '"><script>alert(1)</script><img src=x onerror=y>'
    at(folder).record(origin(file=name + "\x1b[2J\n", currency=name), name, spend(1, 2, "3"))
    at(folder).record(origin(), "ok", spend(1, 2, "3"))
    assert name + "?[2J?" in run("--by", "file", "--html", "r.html").stdout
    page = Page("r.html")
    assert name in page.text
    assert not {tag for tag, _ in page.tags} & {"script", "img", "link"}
    assert not {key for _, attributes in page.tags for key in attributes} & {"src", "href", "onerror"}


def test_the_charts_bars_are_to_scale(two_days):
    run("--html", "r.html")
    heights = [float(bar["height"]) for tag, bar in Page("r.html").tags if tag == "rect" and "x" in bar]
    assert [3 * height / heights[0] for height in heights] == pytest.approx([3, 0.3, 1, 0.4], abs=0.01)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--since", "03/01/2026"], 2, "not a date"),
        (["--since", "2026-03-02", "--until", "2026-03-01"], 2, "is after"),
        (["--csv", "home/ledger.sqlite"], 2, "a file of their own"),
        (["--csv", "same", "--html", "same"], 2, "a file of their own"),
        (["--html", "home"], 1, "home: cannot be written"),
    ],
)
def test_mistakes_get_one_line(two_days, arguments, status, message):
    result = run(*arguments)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (status, "", 1)
    assert message in result.stderr


def test_a_damaged_ledger_is_not_reported_as_empty(folder):
    folder.mkdir()
    (folder / "ledger.sqlite").write_bytes(b"not a database" * 100)
    result = run("--json")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "ledger.sqlite: the ledger cannot be read: it is damaged" in result.stderr


@pytest.mark.slow
def test_many_groups_are_cut_short_in_text_and_streamed_as_data(folder):
    at(folder).record_pages(PageRecord(origin(file=f"{n:01000}"), spend(1, 1, "1")) for n in range(3000))
    assert "and 2,969 more" in run("--by", "file").stdout
    with summarise(open_ledger(folder), "file") as summary:
        tracemalloc.start()
        sizes = [sum(map(len, write(summary))) for write in (as_json, as_csv)]
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < min(sizes) / 3


def test_the_command_imports_the_stores_only_when_run_and_they_do_not_import_redis():
    script = "import sys, leanpage.cli.report as r; print('sqlite3' in sys.modules)\n"
    script += "import leanpage.vlm.cost; print('redis' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["False", "False"]
