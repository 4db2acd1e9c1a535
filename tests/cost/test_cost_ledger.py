import os
import random
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import pytest

from leanpage.vlm.cost import Attempt, Ledger, Origin, PageRecord, Spend, StoreError, open_ledger
from leanpage.vlm.cost import ledger as ledger_module
from leanpage.vlm.cost.prices import from_units
from leanpage.vlm.cost.summary import summarise

DATA = Path(__file__).parents[1] / "data"
ORIGIN = Origin(
    run_id="run",
    file="a.pdf",
    page=2,
    model="m",
    currency="EUR",
    language="de",
    tag="t",
    task="table",
    endpoint="http://gpu.example/v1",
)
SPEND = Spend(100, 20, Decimal("0.000012345678901"))
NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)


def change(path, statement):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(statement)


def total(ledger):
    with summarise(ledger) as summary:
        return summary.totals["EUR"]


def python(script, *arguments, **options):
    prelude = "import os, sys; from decimal import Decimal; from pathlib import Path; from leanpage.vlm.cost import *\n"
    prelude += f"ledger, origin, spend = open_ledger(Path(sys.argv[1])), {ORIGIN!r}, {SPEND!r}\n"
    return subprocess.Popen([sys.executable, "-c", prelude + script, *arguments], text=True, **options)


def test_an_attempt_is_on_record_before_the_call_and_corrected_after(tmp_path):
    ledger = Ledger(tmp_path / "ledger.sqlite", clock=NOON.timestamp)
    row = ledger.begin(ORIGIN, SPEND)
    assert list(open_ledger(tmp_path).attempts()) == [Attempt(row, NOON, ORIGIN, "pending", True, 0, SPEND, Spend())]
    ledger.finish(row, "failed", Spend(), estimated=False, seconds=1.5, endpoint="second")
    moved = replace(ORIGIN, endpoint="second")
    assert list(ledger.attempts("run")) == [Attempt(row, NOON, moved, "failed", False, 1.5, Spend(), Spend())]
    assert not list(ledger.attempts("another"))
    with pytest.raises(StoreError, match="lost the row"):
        ledger.finish(row + 1, "ok", SPEND, estimated=False, seconds=0)


def test_a_killed_process_leaves_its_estimate(tmp_path):
    script = "ledger.begin(origin, spend); print(flush=True); sys.stdin.read()"
    with python(script, tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.kill()
    tally = total(open_ledger(tmp_path))
    assert tally.spent == tally.estimated == SPEND


def test_processes_that_start_together_lose_no_row(tmp_path):
    script = """
from concurrent.futures import ThreadPoolExecutor
def call(_):
    ledger.finish(ledger.begin(origin, Spend()), "ok", spend, estimated=False, seconds=0)
with ThreadPoolExecutor(8) as pool:
    list(pool.map(call, range(40)))
"""
    assert [process.wait() for process in [python(script, tmp_path / "new") for _ in range(4)]] == [0] * 4
    assert total(open_ledger(tmp_path / "new")).spent == Spend(16_000, 3200, SPEND.cost * 160)


def test_sums_are_exact(tmp_path):
    ledger, chance = open_ledger(tmp_path), random.Random(2)
    units = [chance.randrange(10 ** chance.randint(1, 25)) for _ in range(200)]
    spends = [Spend(1, 2, from_units(amount)) for amount in units]
    for spend in spends:
        ledger.record(ORIGIN, "ok", spend)
        ledger.record_hit(ORIGIN, spend)
    ledger.record_pages(PageRecord(ORIGIN, spend) for spend in spends)
    tally = total(ledger)
    assert tally.spent == tally.saved_by_cache == tally.full == Spend(200, 400, from_units(sum(units)))
    assert Decimal(float(tally.spent.cost)) != tally.spent.cost


def test_nothing_is_created_until_a_row_is_written_and_then_privately(tmp_path):
    ledger = open_ledger(tmp_path / "home")
    ledger.record_pages([])
    assert not list(ledger.attempts())
    assert not (tmp_path / "home").exists()
    ledger.begin(ORIGIN, SPEND)
    assert (tmp_path / "home").stat().st_mode & 0o777 == 0o700
    assert {path.stat().st_mode & 0o777 for path in (tmp_path / "home").iterdir()} == {0o600}


@pytest.mark.parametrize(
    ("endpoint", "kept"),
    [
        ("https://me:secret@gpu.example/v1?key=secret", "https://gpu.example/v1"),
        ("https://me:se/cr@et@gpu.example/v1", "https://gpu.example/v1"),
        ("https://me:sec?ret@gpu.example/v1", "https://"),
        ("https://gpu.example/@team/v1", "https://gpu.example/@team/v1"),
    ],
)
def test_secrets_in_an_endpoint_are_not_kept(tmp_path, endpoint, kept):
    ledger = open_ledger(tmp_path)
    ledger.begin(replace(ORIGIN, endpoint=endpoint), SPEND)
    assert [attempt.origin.endpoint for attempt in ledger.attempts()] == [kept]


def test_a_name_that_is_not_unicode_is_kept_escaped(tmp_path):
    ledger = open_ledger(tmp_path / "a?b#c%20")
    ledger.begin(replace(ORIGIN, file="caf\udce9.pdf"), SPEND)
    assert [attempt.origin.file for attempt in ledger.attempts()] == ["caf\\udce9.pdf"]


@pytest.fixture
def version_1(tmp_path):
    change(tmp_path / "ledger.sqlite", (DATA / "ledger-v1.sql").read_text(encoding="utf-8"))
    return open_ledger(tmp_path)


def test_a_ledger_of_version_1_is_read_and_added_to(version_1):
    assert next(version_1.attempts()) == Attempt(1, NOON, ORIGIN, "ok", False, 1.5, SPEND, Spend())
    version_1.record(ORIGIN, "ok", SPEND)
    tally = total(version_1)
    assert (tally.pages, tally.calls, tally.cache_hits, tally.full) == (1, 3, 1, Spend(1500, 900, Decimal("1.25")))
    assert tally.spent.cost == 3 * SPEND.cost


def test_migrations_run_in_order_and_all_or_not_at_all(version_1, tmp_path, monkeypatch):
    known = ledger_module.MIGRATIONS
    later = [["CREATE TABLE later (a)"], ["INSERT INTO later VALUES (7)"]]
    monkeypatch.setattr(ledger_module, "MIGRATIONS", [*known, *later, ["nonsense"]])
    with pytest.raises(StoreError, match="syntax"):
        open_ledger(tmp_path).begin(ORIGIN, SPEND)
    monkeypatch.setattr(ledger_module, "MIGRATIONS", [*known, *later])
    with open_ledger(tmp_path).snapshot() as connection:
        assert connection.execute("SELECT a, (SELECT count(*) FROM attempts) FROM later").fetchall() == [(7, 3)]


def test_a_newer_ledger_is_refused_and_not_touched(version_1):
    change(version_1.path, "PRAGMA user_version = 99")
    before = version_1.path.read_bytes()
    for use in (lambda: version_1.begin(ORIGIN, SPEND), lambda: total(version_1)):
        with pytest.raises(StoreError, match=r"ledger\.sqlite: the ledger is of version 99.*upgrade leanpage"):
            use()
    assert version_1.path.read_bytes() == before


@pytest.mark.parametrize("damage", [lambda data: b"x" * len(data), lambda data: data[:5000]])
def test_a_damaged_ledger_is_named_and_kept(version_1, damage):
    version_1.path.write_bytes(damage(version_1.path.read_bytes()))
    for use in (lambda: version_1.begin(ORIGIN, SPEND), lambda: total(version_1)):
        with pytest.raises(StoreError, match=r"ledger\.sqlite: the ledger cannot be \w+: it is damaged"):
            use()
    assert version_1.path.exists()


def test_a_locked_ledger_can_be_read_and_is_written_again_once_free(tmp_path):
    ledger = Ledger(tmp_path / "ledger.sqlite", patience=0.05)
    ledger.begin(ORIGIN, SPEND)
    with closing(sqlite3.connect(ledger.path)) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(StoreError, match=r"ledger\.sqlite.*locked"):
            ledger.begin(ORIGIN, SPEND)
        assert total(ledger).calls == 1
    assert ledger.begin(ORIGIN, SPEND) == 2


def test_a_full_disk_is_named_and_every_accepted_row_is_kept(tmp_path):
    script = """
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
try:
    while True:
        print(ledger.begin(origin, spend))
except StoreError as error:
    print(error)
"""
    *accepted, error = python(script, tmp_path, stdout=subprocess.PIPE).communicate()[0].splitlines()
    assert error.startswith(f"{tmp_path / 'ledger.sqlite'}: the ledger cannot be written")
    assert "full" in error
    assert total(open_ledger(tmp_path)).calls == len(accepted) > 0


def test_a_read_only_ledger_can_be_read_and_says_why_it_cannot_be_written(tmp_path):
    # Permissions do not bind root, so the child becomes another user, who must be able to reach the folder.
    script = """
import tempfile
if os.getuid() == 0:
    os.setuid(65534)
with tempfile.TemporaryDirectory(dir="/tmp") as folder:
    ledger = open_ledger(Path(folder))
    ledger.begin(origin, spend)
    ledger.close()
    ledger.path.chmod(0o400)
    os.chmod(folder, 0o500)
    print(len(list(ledger.attempts())))
    try:
        ledger.begin(origin, spend)
    except StoreError as error:
        print(error)
    os.chmod(folder, 0o700)
"""
    rows, error = python(script, tmp_path, stdout=subprocess.PIPE).communicate()[0].splitlines()
    assert rows == "1"
    assert error.endswith(f"{os.sep}ledger.sqlite: the ledger cannot be written: it is read-only")
