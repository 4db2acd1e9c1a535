import random
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from decimal import Decimal

import pytest
from redis_server import PASSWORD, emptied, eventually, free_port, running_redis, url_of

from leanpage.errors import UsageError
from leanpage.vlm.cost import (
    Budget,
    BudgetExhaustedError,
    Exhausted,
    Limit,
    Reservation,
    StoreError,
    Wait,
    open_budget,
    redis_connection,
)
from leanpage.vlm.cost.prices import from_units
from leanpage.vlm.cost.totals import RedisTotals, SqliteTotals

FREE = Decimal(0)


@pytest.fixture
def make(url, tmp_path):
    made = []

    def make(*limits, run="run", currency="USD", at=None, **options):
        totals = RedisTotals(url) if url else SqliteTotals(tmp_path / "budget.sqlite")
        clock = (lambda: datetime.fromisoformat(at).timestamp()) if at else time.time
        made.append(Budget(totals, run, currency, limits, clock=clock, **options))
        return made[-1]

    yield make
    for budget in made:
        budget.close()


def spend(budget, tokens, money=FREE):
    with budget.hold(tokens, money) as reservation:
        budget.settle(reservation, tokens, money)


def start(script, *arguments):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def test_a_call_fits_waits_or_is_refused(make):
    budget = make(Limit("run", tokens=100))
    first = budget.reserve(70, FREE)
    assert isinstance(budget.reserve(31, FREE), Wait)
    assert budget.reserve(101, FREE).reason.endswith("of 100 tokens is below the worst case of a single call")
    budget.settle(first, 40, FREE)
    assert isinstance(budget.reserve(61, FREE), Exhausted)
    assert isinstance(budget.reserve(60, FREE), Reservation)
    assert budget.used("run") == (100, 0)


def test_a_limit_that_is_spent_outranks_one_worth_waiting_for(make):
    budget = make(Limit("run", tokens=100), Limit("month", money=Decimal("1.005")))
    spend(budget, 0, Decimal(1))
    budget.reserve(100, FREE)
    assert budget.reserve(1, Decimal("0.01")) == Exhausted(
        "the month's budget of 1.005 USD has too little left for the call"
    )


def test_zero_refuses_all_that_costs_and_nothing_that_is_free(make):
    spend(make(), 5, Decimal(5))
    assert isinstance(make(Limit("run", tokens=0), run="a").reserve(1, FREE), Exhausted)
    assert isinstance(make(Limit("run", money=FREE), run="a").reserve(1, Decimal("1e-15")), Exhausted)
    assert isinstance(make(Limit("day", money=FREE)).reserve(1000, FREE), Reservation)


def test_money_is_exact_beyond_a_doubles_digits(make):
    budget = make(Limit("run", money=Decimal("900000000000.3")))
    for money in ("900000000000", "0.1", "0.199999999999999", "0.000000000000001"):
        spend(budget, 0, Decimal(money))
    assert budget.used("run") == (0, Decimal("900000000000.3"))
    assert isinstance(budget.reserve(0, Decimal("1e-15")), Exhausted)


def test_corrections_of_every_size_and_sign_add_up(make):
    budget, chance, total = make(), random.Random(1), 0
    for _ in range(100):
        worst, real = (
            chance.choice([10**size, 10**size - 1, chance.randrange(10**size)])
            for size in chance.choices(range(25), k=2)
        )
        budget.settle(budget.reserve(0, from_units(worst)), 0, from_units(real))
        total += real
        assert budget.used("run") == (0, from_units(total))


def test_days_and_months_are_utc_and_count_runs_without_a_limit(make):
    spend(make(run="unlimited", at="2026-02-01T07:00+08:00"), 60)
    limits = Limit("day", tokens=100), Limit("month", tokens=120)
    assert "day's" in make(*limits, at="2026-01-31T00:00Z").reserve(41, FREE).reason
    assert "month's" in make(*limits, at="2026-01-30T23:59Z").reserve(61, FREE).reason
    assert isinstance(make(*limits, at="2026-02-01T00:00Z").reserve(100, FREE), Reservation)


def test_a_call_over_midnight_belongs_to_the_day_it_began(make):
    before, after = make(at="2026-03-01T23:59Z"), make(at="2026-03-02T00:01Z")
    after.settle(before.reserve(100, FREE), 30, FREE)
    assert (before.used("day"), after.used("day")) == ((30, 0), (0, 0))


def test_runs_and_currencies_are_kept_apart(make):
    spend(make(run="a", currency="EUR"), 10, Decimal(7))
    other = make(run="b")
    assert (other.used("run"), other.used("day"), make(run="a", currency="EUR").used("run")) == (
        (0, 0),
        (10, 0),
        (10, 7),
    )
    with pytest.raises(UsageError, match="in EUR and the prices are in USD"):
        make(Limit("day", money=Decimal(5), currency="EUR"))


def test_only_the_first_settlement_counts(make):
    budget = make()
    with budget.hold(100, Decimal(1)) as reservation:
        budget.settle(reservation, 130, Decimal("0.5"))
        budget.settle(reservation, 1, FREE)
    assert budget.used("month") == (130, Decimal("0.5"))


def test_a_hold_left_by_an_exception_is_charged_and_not_waited_for(make):
    budget = make(Limit("run", tokens=100))
    with pytest.raises(KeyboardInterrupt), budget.hold(60, FREE):
        raise KeyboardInterrupt
    assert isinstance(budget.reserve(41, FREE), Exhausted)


def test_a_hold_waits_for_a_settlement_unless_it_gives_up(make):
    holder, waiter = make(Limit("run", tokens=100)), make(Limit("run", tokens=100))
    first = holder.reserve(100, FREE)
    with pytest.raises(BudgetExhaustedError, match="in flight"), waiter.hold(50, FREE, give_up=lambda: True):
        pytest.fail("it does not fit")
    with waiter.hold(50, FREE, give_up=lambda: holder.settle(first, 50, FREE)):
        assert waiter.used("run") == (100, 0)


def test_a_late_settlement_replaces_the_charge_of_an_expired_lease(make):
    stalled, other = make(lease_seconds=0.05), make(Limit("run", tokens=100))
    reservation = stalled.reserve(80, FREE)
    stalled.close()
    eventually(lambda: isinstance(other.reserve(50, FREE), Exhausted))
    stalled.settle(reservation, 30, FREE)
    assert other.used("run") == (30, 0)


def test_an_expired_reservation_keeps_only_what_was_expected_until_it_is_settled(make):
    stalled, other = make(lease_seconds=0.05), make(Limit("day", tokens=100))
    reservation = stalled.reserve(80, Decimal("0.8"), expected=(30, Decimal("0.3")))
    stalled.close()
    eventually(lambda: isinstance(other.reserve(71, FREE), Exhausted))
    spend(other, 70)
    assert other.used("day") == (100, Decimal("0.3"))
    stalled.settle(reservation, 10, Decimal("0.1"))
    assert other.used("day") == (80, Decimal("0.1"))


HOLDER = """
import sys
from decimal import Decimal
from pathlib import Path
from leanpage.vlm.cost import Budget
from leanpage.vlm.cost.totals import RedisTotals, SqliteTotals
totals = RedisTotals(sys.argv[2]) if sys.argv[2] else SqliteTotals(Path(sys.argv[1]) / "budget.sqlite")
with Budget(totals, "run", "USD", lease_seconds=0.3).hold(80, Decimal("0.8")):
    print(flush=True)
    sys.stdin.read()
"""


def test_a_lease_outlasts_its_length_while_the_holder_lives_and_ends_when_it_is_killed(make, url, tmp_path):
    budget = make(Limit("run", tokens=100))
    with start(HOLDER, tmp_path, url) as holder:
        holder.stdout.readline()
        time.sleep(0.5)
        eventually(lambda: isinstance(budget.reserve(50, FREE), Wait))
        holder.kill()
    with pytest.raises(BudgetExhaustedError, match="too little left"), budget.hold(50, FREE):
        pytest.fail("the server may have billed the killed call")
    spend(budget, 20)
    assert budget.used("day") == (100, Decimal("0.8"))


CALLERS = """
import random, sys, time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path
from leanpage.vlm.cost import BudgetExhaustedError, Limit, open_budget
folder, url, seed, measure = sys.argv[1:]
rate = Decimal("0.0000007")
limit = Limit("run", tokens=20_000) if measure == "tokens" else Limit("run", money=20_000 * rate)
budget = open_budget(Path(folder), "run", "USD", [limit], redis_url=url)
def caller(number):
    chance, spent, peak = random.Random(f"{seed}/{number}"), 0, 0
    for _ in range(100):
        worst = chance.randint(50, 400)
        try:
            with budget.hold(worst, worst * rate) as reservation:
                peak = max(peak, budget.used("run")[0])
                real = chance.randint(0, worst)
                budget.settle(reservation, real, real * rate)
                spent += real
        except BudgetExhaustedError:
            break
    return f"{spent} {peak}"
print(flush=True)
sys.stdin.readline()
with ThreadPoolExecutor(8) as pool:
    print(*pool.map(caller, range(8)), sep="\\n")
"""


@pytest.mark.parametrize("measure", ["tokens", "money"])
def test_32_callers_in_four_processes_never_pass_a_budget(make, url, tmp_path, measure):
    processes = [start(CALLERS, tmp_path, url, seed, measure) for seed in range(4)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        print(file=process.stdin, flush=True)
    lines = [line.split() for process in processes for line in process.communicate()[0].splitlines()]
    spent = sum(int(tokens) for tokens, _ in lines)
    assert len(lines) == 32
    assert max(int(peak) for _, peak in lines) <= 20_000
    assert 20_000 - 400 < spent <= 20_000
    assert make().used("run") == (spent, spent * Decimal("0.0000007"))


def test_threads_that_ask_at_once_get_exactly_what_fits(make):
    budget = make(Limit("run", tokens=50))
    with ThreadPoolExecutor(32) as pool:
        answers = list(pool.map(lambda _: budget.reserve(1, FREE), range(128)))
    assert sum(isinstance(answer, Reservation) for answer in answers) == 50


def test_a_request_that_redis_gets_twice_is_charged_once(redis_url):
    totals = RedisTotals(emptied(redis_url))
    assert [totals.take("same", {"tokens": 7}, {"tokens": 10}, 5, {}) for _ in range(2)] == [{}, {}]
    assert totals.used(["tokens"]) == [7]


def test_redis_that_is_absent_or_refuses_fails_closed_without_the_password(redis_url, tmp_path):
    for url in (url_of(free_port()), redis_url.replace(PASSWORD, PASSWORD + "x"), redis_url + "?unknown=1"):
        with pytest.raises(StoreError, match=r"Redis at redis://127\.0\.0\.1") as caught:
            open_budget(tmp_path, "run", "USD", redis_url=url).reserve(1, FREE)
        assert PASSWORD not in str(caught.value)
        assert "\n" not in str(caught.value)


@pytest.mark.skipif(sys.platform == "win32", reason="a process cannot be suspended")
@pytest.mark.slow
def test_redis_that_falls_silent_fails_closed(tmp_path, monkeypatch):
    with running_redis() as (url, server):
        monkeypatch.setattr(redis_connection, "TIMEOUT_SECONDS", 0.1)
        server.send_signal(signal.SIGSTOP)
        with pytest.raises(StoreError, match="does not answer"):
            open_budget(tmp_path, "run", "USD", redis_url=url).reserve(1, FREE)


def test_a_failed_settlement_is_reported(tmp_path):
    with running_redis() as (url, server):
        budget = open_budget(tmp_path, "run", "USD", redis_url=url)
        with pytest.raises(StoreError, match="cannot be used"), budget.hold(10, FREE) as reservation:
            server.kill()
            server.wait()
            budget.settle(reservation, 5, FREE)


@pytest.mark.parametrize("url", ["127.0.0.1:1", "http://:secret@127.0.0.1:1", "redis://:1/secret@127.0.0.1:1"])
def test_a_malformed_url_is_not_repeated(url, tmp_path):
    with pytest.raises(UsageError, match="not like redis://") as caught:
        open_budget(tmp_path, "run", "USD", redis_url=url)
    assert "secret" not in str(caught.value)


def test_a_missing_client_says_how_to_install_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "redis", None)
    with pytest.raises(UsageError, match=r"pip install 'leanpage\[redis\]'"):
        open_budget(tmp_path, "run", "USD", redis_url=url_of(1))


def test_damaged_totals_fail_closed(tmp_path):
    (tmp_path / "budget.sqlite").write_bytes(b"not a database" * 100)
    with pytest.raises(StoreError, match=r"budget\.sqlite.*damaged"):
        open_budget(tmp_path, "run", "USD").reserve(1, FREE)
