"""The report as one page: inline styles and SVG, no script, nothing fetched."""

import math
from collections.abc import Iterator
from datetime import date, timedelta
from decimal import Decimal
from html import escape

from leanpage.vlm.cost.ledger import Spend
from leanpage.vlm.cost.prices import format_money
from leanpage.vlm.cost.report_text import Table, figures_of, notes_of, tables_of, title_of
from leanpage.vlm.cost.summary import Summary, Tally

_GROUPS_SHOWN = 100
_MOST_DAYS, _FEWEST_DAYS = 92, 7
_WIDTH, _HEIGHT, _LEFT, _TOP, _BOTTOM = 920, 240, 84, 10, 28
_WIDEST_BAR, _DATES_SHOWN, _GRID_LINES = 48, 8, 4

_HEAD = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>leanpage report</title><style>
:root { color-scheme: light dark; --ink: #1c2430; --soft: #5a6575; --line: #dde2e9; --card: #f4f6f9;
  --spent: #1f66c1; --full: #c9d3e0; }
@media (prefers-color-scheme: dark) { :root { --ink: #e6eaf0; --soft: #a0abba; --line: #39414d; --card: #20252d;
  --spent: #69a8f7; --full: #465163; } }
body { font: 15px/1.45 system-ui, sans-serif; color: var(--ink); max-width: 920px; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.5rem; } h2 { margin-top: 2.5rem; border-bottom: 2px solid var(--line); } h3 { margin: 2rem 0 .5rem; }
p { color: var(--soft); margin: .3rem 0; }
dl { display: grid; grid-template-columns: repeat(auto-fit, minmax(160px, 1fr)); gap: .6rem; margin: 1.2rem 0; }
dl div { background: var(--card); border-radius: 8px; padding: .7rem .8rem; }
dt, dd { margin: 0; color: var(--soft); font-size: .85rem; }
dd b { display: block; color: var(--ink); font-size: 1.35rem; }
section { overflow-x: auto; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th, td { padding: .3rem .5rem; border-bottom: 1px solid var(--line); text-align: right; white-space: nowrap; }
th { color: var(--soft); font-weight: 500; }
tr > :first-child { text-align: left; white-space: normal; overflow-wrap: anywhere; min-width: 7rem; }
td:last-child { width: 140px; }
text { fill: var(--soft); font-size: 12px; } line { stroke: var(--line); }
.spent { fill: var(--spent); } .full { fill: var(--full); } .chart { width: 100%; min-width: 600px; }
</style></head><body>
"""


def as_html(summary: Summary) -> Iterator[str]:
    yield f"{_HEAD}<h1>{escape(title_of(summary))}</h1>\n"
    yield from (f"<p>{escape(note)}</p>\n" for note in notes_of(summary))
    for currency, tally in summary.totals.items():
        if len(summary.totals) > 1:
            yield f"<h2>{escape(currency or 'Without a price')}</h2>\n"
        yield "<dl>"
        for label, value, detail in figures_of(tally, currency):
            yield f"<div><dt>{escape(label)}</dt><dd><b>{escape(value)}</b>{escape(detail)}</dd></div>\n"
        yield "</dl>\n"
        yield from _chart(dict(summary.days(currency, _MOST_DAYS)), currency)
        for table in tables_of(summary, currency, _GROUPS_SHOWN):
            yield from _table(table, currency)
    yield "</body></html>\n"


def _table(table: Table, currency: str) -> Iterator[str]:
    greatest = max(_size(spend, currency) for _, _, spend in table.rows) or 1
    heads = "".join(f"<th>{escape(head)}</th>" for head in table.heads)
    yield f"<h3>{escape(table.title)}</h3>\n<section><table><tr>{heads}<th></th></tr>\n"
    for name, cells, spend in table.rows:
        figures = "".join(f"<td>{escape(cell)}</td>" for cell in cells)
        bar = f'<rect class="spent" height="10" width="{_size(spend, currency) / greatest:.1%}"/>'
        yield f"<tr><td><bdi>{escape(name)}</bdi></td>{figures}"
        yield f'<td><svg width="140" height="10" aria-hidden="true">{bar}</svg></td></tr>\n'
    yield "</table></section>\n" + (f"<p>{escape(table.note)}</p>\n" if table.note else "")


def _chart(tallies: dict[str, Tally], currency: str) -> Iterator[str]:
    """Idle days keep their place on the axis."""
    first, last = date.fromisoformat(min(tallies)), date.fromisoformat(max(tallies))
    count = max(_FEWEST_DAYS, min(_MOST_DAYS, (last - first).days + 1))
    days = [str(last - timedelta(back)) for back in reversed(range(count))]
    greatest = max(
        _size(spend, currency) for day in days if day in tallies for spend in (tallies[day].spent, tallies[day].full)
    )
    if not greatest:
        return
    step = _round_step(greatest / _GRID_LINES)
    lines, floor, slot = math.ceil(greatest / step), _HEIGHT - _BOTTOM, (_WIDTH - _LEFT) / count
    scale = (floor - _TOP) / float(lines * step)
    title = escape(f"{currency or 'Tokens'} per day" + (f", the last {count} days" if str(first) < days[0] else ""))
    yield f"<h3>{title}</h3>\n<p>{_key('spent', 'spent')} {_key('full', 'with --mode full, estimated')}</p>\n"
    yield f'<section><svg class="chart" viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{title}">\n'
    for value in (step * line for line in range(lines + 1)):
        y = floor - float(value) * scale
        yield f'<line x1="{_LEFT}" x2="{_WIDTH}" y1="{y:.1f}" y2="{y:.1f}"/>'
        yield f'<text x="{_LEFT - 8}" y="{y + 4:.1f}" text-anchor="end">{value:,f}</text>\n'
    for place, day in enumerate(days):
        middle = _LEFT + (place + 0.5) * slot
        if place % math.ceil(count / _DATES_SHOWN) == 0 and middle < _WIDTH - _WIDEST_BAR:
            yield f'<text x="{middle:.1f}" y="{_HEIGHT - 8}" text-anchor="middle">{day}</text>\n'
        if day in tallies:
            yield from _bars(day, tallies[day], currency, middle, min(_WIDEST_BAR, slot * 0.8), scale)
    yield "</svg></section>\n"


def _bars(day: str, tally: Tally, currency: str, middle: float, width: float, scale: float) -> Iterator[str]:
    """The spend is the narrower, so that both show whichever is taller."""
    for kind, spend, wide in (("full", tally.full, width), ("spent", tally.spent, width * 0.6)):
        high = float(_size(spend, currency)) * scale
        amount = format_money(spend.cost, currency) if currency else f"{spend.tokens:,} tokens"
        box = f'x="{middle - wide / 2:.1f}" y="{_HEIGHT - _BOTTOM - high:.1f}" width="{wide:.1f}" height="{high:.1f}"'
        yield f'<rect class="{kind}" {box}><title>{day}, {kind}: {escape(amount)}</title></rect>\n'


def _key(kind: str, label: str) -> str:
    return f'<svg width="10" height="10"><rect class="{kind}" width="10" height="10"/></svg> {label} &emsp;'


def _size(spend: Spend, currency: str) -> Decimal:
    return spend.cost if currency else Decimal(spend.tokens)


def _round_step(least: Decimal) -> Decimal:
    steps = (Decimal(digit).scaleb(least.adjusted()).normalize() for digit in (1, 2, 5, 10))
    return next(step for step in steps if step >= least)
