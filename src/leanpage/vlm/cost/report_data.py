"""The report for programs: JSON and CSV, with every group, in pieces as they are read."""

import csv
import io
import json
import unicodedata
from collections.abc import Iterable, Iterator
from decimal import Decimal

from leanpage.vlm.cost.ledger import Spend
from leanpage.vlm.cost.summary import Summary, Tally

SCHEMA_VERSION = 1
SEVERAL_CURRENCIES = "There are several currencies. They are kept apart: none is converted or added to another."
BASELINE = "Savings are against an estimate of sending each finished page whole to the same model, as --mode full does."
_FORMULA_STARTS = ("=", "+", "-", "@")
_SPENDS = ("", "estimated_", "cache_saved_", "full_")


def as_json(summary: Summary) -> Iterator[str]:
    totals = summary.totals
    hits, calls = sum(tally.cache_hits for tally in totals.values()), sum(tally.calls for tally in totals.values())
    head = {
        "schema_version": SCHEMA_VERSION,
        "by": summary.by,
        "since": summary.since and str(summary.since),
        "until": summary.until and str(summary.until),
        "usage": _whole_usage(totals),
        "cache_hit_rate": hits / (hits + calls) if hits + calls else None,
        "baseline": BASELINE,
        "outcomes": summary.outcomes,
        "notes": [SEVERAL_CURRENCIES] if len(totals) > 1 else [],
        "totals": [_tally(tally, currency) for currency, tally in totals.items()],
        "dearest_pages": [
            {"file": page.file, "page": page.page, "calls": page.calls, "usage": _usage(page.spent, currency)}
            for currency in totals
            for page in summary.costliest_pages(currency)
        ],
    }
    yield json.dumps(head, indent=2, ensure_ascii=False).removesuffix("\n}") + ',\n  "groups": ['
    separator = "\n    "
    for currency in totals:
        for key, tally in summary.groups(currency):
            yield separator + json.dumps({"key": key} | _tally(tally, currency), ensure_ascii=False)
            separator = ",\n    "
    yield "\n  ]\n}\n"


def as_csv(summary: Summary) -> Iterator[str]:
    """With a byte order mark, without which Excel misreads every name that is not ASCII."""
    spends = [prefix + part for prefix in _SPENDS for part in ("input_tokens", "output_tokens", "cost")]
    yield "\ufeff" + _line([summary.by, "currency", "pages", "calls", "cache_hits", "seconds", *spends])
    for currency in summary.totals:
        for key, tally in summary.groups(currency):
            cells = [_inert(key), _inert(currency), tally.pages, tally.calls, tally.cache_hits, f"{tally.seconds:.3f}"]
            for spend in (tally.spent, tally.estimated, tally.saved_by_cache, tally.full):
                cells += [spend.input_tokens, spend.output_tokens, f"{spend.cost:f}"]
            yield _line(cells)


def _whole_usage(totals: dict[str, Tally]) -> dict[str, object]:
    """Where money was spent in several currencies there is no one cost, and `totals` has each."""
    spends = {currency: tally.spent for currency, tally in totals.items()}
    paid = [currency for currency, spend in spends.items() if spend.cost] or list(spends)[:1] or [""]
    whole = Spend(
        sum(spend.input_tokens for spend in spends.values()),
        sum(spend.output_tokens for spend in spends.values()),
        spends[paid[0]].cost if spends else Decimal(0),
    )
    return _usage(whole, paid[0]) | (dict.fromkeys(("cost", "cost_exact", "currency")) if len(paid) > 1 else {})


def _usage(spend: Spend, currency: str) -> dict[str, object]:
    return {
        "input_tokens": spend.input_tokens,
        "output_tokens": spend.output_tokens,
        "cost": float(spend.cost),
        "cost_exact": f"{spend.cost:f}",
        "currency": currency or None,
    }


def _tally(tally: Tally, currency: str) -> dict[str, object]:
    against_full = tally.saved_against_full
    return {
        "pages": tally.pages,
        "unfinished_pages": tally.unfinished_pages,
        "calls": tally.calls,
        "cache_hits": tally.cache_hits,
        "cache_hit_rate": tally.cache_hit_rate,
        "seconds": round(tally.seconds, 3),
        "usage": _usage(tally.spent, currency),
        "estimated": _usage(tally.estimated, currency),
        "estimated_share": tally.estimated_share,
        "saved_by_cache": _usage(tally.saved_by_cache, currency),
        "full": _usage(tally.full, currency),
        "saved_against_full": against_full and _usage(against_full, currency),
    }


def _inert(text: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, after spaces or in full width too."""
    formula = unicodedata.normalize("NFKC", text).lstrip().startswith(_FORMULA_STARTS)
    return "'" + text if formula or text.startswith(("\t", "\r", "\n")) else text


def _line(cells: Iterable[object]) -> str:
    """All quoted, so that a spreadsheet that splits at semicolons finds no new cell inside a name."""
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow(cells)
    return line.getvalue()
