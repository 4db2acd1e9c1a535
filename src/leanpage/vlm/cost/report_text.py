"""The report for people: its wording and tables, which the HTML page shares, and their layout in a terminal."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from leanpage.terminal import printable, titled_table
from leanpage.vlm.cost.ledger import PENDING, Spend
from leanpage.vlm.cost.prices import format_money
from leanpage.vlm.cost.report_data import BASELINE, SEVERAL_CURRENCIES
from leanpage.vlm.cost.summary import Summary, Tally

_GROUPS_SHOWN = 31


@dataclass(frozen=True, slots=True)
class Table:
    """A row is a name, its figures, and what it spent, for a chart."""

    title: str
    heads: list[str]
    rows: list[tuple[str, list[str], Spend]]
    note: str = ""


def as_text(summary: Summary) -> Iterator[str]:
    yield f"{title_of(summary)}\n"
    yield from (f"{note}\n" for note in notes_of(summary))
    for currency, tally in summary.totals.items():
        yield f"\n== {currency or 'Without a price'} ==\n\n" if len(summary.totals) > 1 else "\n"
        yield from (f"  {label:<20}{value}, {detail}\n" for label, value, detail in figures_of(tally, currency))
        for table in tables_of(summary, currency, _GROUPS_SHOWN):
            yield from _laid_out(table)


def title_of(summary: Summary) -> str:
    dates = (f" from {summary.since}" if summary.since else "") + (f" up to {summary.until}" if summary.until else "")
    return f"Model spend{dates}, in days of UTC"


def notes_of(summary: Summary) -> list[str]:
    if not summary.totals:
        return ["Nothing is recorded."]
    notes = [SEVERAL_CURRENCIES] if len(summary.totals) > 1 else []
    if summary.outcomes:
        notes.append("Attempts: " + ", ".join(f"{n:,} {printable(name)}" for name, n in summary.outcomes.items()) + ".")
    if PENDING in summary.outcomes:
        notes.append("A pending attempt is in flight, or its process was killed. It counts at its estimate.")
    if any(tally.saved_against_full for tally in summary.totals.values()):
        notes.append(BASELINE)
    if unfinished := sum(tally.unfinished_pages for tally in summary.totals.values()):
        notes.append(f"No saving is counted for {_count(unfinished, 'page')} that ended degraded or failed.")
    return notes


def figures_of(tally: Tally, currency: str) -> list[tuple[str, str, str]]:
    """Each is a label, a value and a detail."""
    spent = tally.spent
    tokens = f"{spent.input_tokens:,}{' tokens' if currency else ''} in and {spent.output_tokens:,} out"
    figures = [
        ("Spent", format_money(spent.cost, currency) if currency else f"{spent.tokens:,} tokens", tokens),
        ("Pages", f"{tally.pages:,}", f"with {_count(tally.calls, 'call')} that took {tally.seconds:,.1f} seconds"),
    ]
    if tally.estimated_share is not None:
        detail = f"{_amount(tally.estimated, currency)} that no server reported"
        figures.append(("Estimated", _percent(tally.estimated_share), detail))
    if tally.cache_hit_rate is not None:
        detail = f"{_count(tally.cache_hits, 'hit')} saved {_amount(tally.saved_by_cache, currency)}"
        figures.append(("Cache hit rate", _percent(tally.cache_hit_rate), detail))
    if saved := tally.saved_against_full:
        share = float(saved.cost / tally.full.cost) if tally.full.cost else saved.tokens / tally.full.tokens
        detail = f"{_amount(saved, currency)} of an estimated {_amount(tally.full, currency)}"
        figures.append(("Saved against full", _percent(share), detail))
    return figures


def tables_of(summary: Summary, currency: str, most_groups: int) -> list[Table]:
    money = [currency] if currency else []
    groups = list(summary.groups(currency, most_groups))
    pages = summary.costliest_pages(currency)
    places = _places([tally.spent.cost for _, tally in groups] + [page.spent.cost for page in pages])

    def spent(spend: Spend) -> list[str]:
        return [f"{spend.input_tokens:,}", f"{spend.output_tokens:,}", *(f"{spend.cost:,.{places}f}" for _ in money)]

    left = summary.count_groups(currency) - len(groups) if len(groups) == most_groups else 0
    by = Table(
        f"By {summary.by}",
        [summary.by, "pages", "calls", "cached", "tokens in", "tokens out", *money],
        [
            (
                printable(key) or "(none)",
                [f"{t.pages:,}", f"{t.calls:,}", f"{t.cache_hits:,}", *spent(t.spent)],
                t.spent,
            )
            for key, t in groups
        ],
        f"and {left:,} more, which --csv and --json list" if left else "",
    )
    costliest = Table(
        "Dearest pages",
        ["file", "page", "calls", "tokens in", "tokens out", *money],
        [
            (printable(page.file), [f"{page.page or ''}", f"{page.calls:,}", *spent(page.spent)], page.spent)
            for page in pages
        ],
    )
    return [table for table in (by, costliest) if table.rows]


def _laid_out(table: Table) -> Iterator[str]:
    return titled_table(table.title, [table.heads, *([name, *cells] for name, cells, _ in table.rows)], table.note)


def _places(costs: list[Decimal]) -> int:
    """The same down a column, and enough for two digits of its least cost."""
    return max([2, *(1 - cost.adjusted() for cost in costs if cost)])


def _amount(spend: Spend, currency: str) -> str:
    tokens = _count(spend.tokens, "token")
    return f"{format_money(spend.cost, currency)} ({tokens})" if currency else tokens


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _percent(share: float) -> str:
    """Nearly all is not all, and nearly none is not none."""
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "under 0.1%" if share < 0.001 else "over 99.9%"
    return f"{share:.1%}"
