"""An evaluation as one page: inline styles and SVG, no script, nothing fetched."""

from collections.abc import Iterator
from html import escape

from leanpage.evaluation.differences import PAGES_KEPT, Change
from leanpage.evaluation.plot import plot
from leanpage.evaluation.report_tables import ReportTable
from leanpage.evaluation.report_text import by_configuration, by_file, by_language, title_of
from leanpage.evaluation.results import Evaluation, Trial
from leanpage.evaluation.verdict import Verdict
from leanpage.terminal import printable

_HEAD = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>leanpage eval</title><style>
:root { color-scheme: light dark; --ink: light-dark(#1c2430, #e6eaf0); --soft: light-dark(#5a6575, #a0abba);
  --line: light-dark(#dde2e9, #39414d); --card: light-dark(#f4f6f9, #20252d); --blue: light-dark(#1f66c1, #69a8f7);
  --green: light-dark(#12733a, #5fd08c); }
body { font: 15px/1.45 system-ui, sans-serif; color: var(--ink); max-width: 980px; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.5rem; margin-bottom: 0; } h2 { font-size: 1.15rem; margin: 2.2rem 0 .5rem; }
h3 { font-size: .95rem; margin: 1rem 0 .3rem; overflow-wrap: anywhere; }
h3 span, .soft { color: var(--soft); font-weight: 400; }
.verdict, .page { background: var(--card); border-radius: 8px; padding: .7rem 1rem; margin: 0; }
.verdict p { margin: .25rem 0; } .verdict p:first-child { font-weight: 600; font-size: 1.1rem; }
.page { white-space: pre-line; overflow-wrap: anywhere; line-height: 1.7; }
del, ins { border-radius: 3px; padding: 0 2px; text-decoration: none; }
del { background: light-dark(#c8efd4, #1d4d2f); border-bottom: 2px solid var(--green); }
ins { background: light-dark(#fbd5d5, #632a2a); text-decoration: line-through #c338; }
summary { cursor: pointer; font-weight: 600; margin: .6rem 0; } section { overflow-x: auto; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
td, th { text-align: end; white-space: nowrap; padding: .3rem .5rem; border-bottom: 1px solid var(--line); }
th { font-weight: 500; color: var(--soft); }
tr > :first-child { text-align: start; min-width: 9rem; white-space: normal; overflow-wrap: anywhere; }
svg { width: 100%; min-width: 560px; } svg text { fill: var(--soft); font-size: 13px; }
svg .number { fill: var(--ink); font-weight: 600; } .grid { stroke: var(--line); }
.goal { stroke: var(--green); stroke-dasharray: 6 4; } .interval { stroke: var(--soft); stroke-width: 2; opacity: .6; }
.point { fill: var(--blue); } .chosen { fill: var(--green); color: var(--green); font-weight: 600; }
.void { fill: none; stroke: var(--soft); color: var(--soft); } .key { columns: 18rem; }
</style></head><body>
"""
_LEGEND = (
    "Accuracy is the mean over files. CER and WER are the shares of characters and words that are wrong. "
    "Wrong is the share of fields filled with a wrong value. No answer came from the cache."
)


def as_html(evaluation: Evaluation, verdict: Verdict) -> Iterator[str]:
    trials, metric = evaluation.trials, verdict.goal.metric
    yield f'{_HEAD}<h1>Accuracy against cost</h1>\n<p class="soft">{escape(title_of(evaluation))}</p>\n'
    yield f'<div class="verdict">{"".join(f"<p>{escape(text)}</p>" for text in verdict.sentences)}</div>\n<section>'
    yield from plot(trials, verdict)
    yield "</section>\n"
    for table in (by_configuration(trials, metric), by_language(trials, metric)):
        yield f"<h2>{escape(table.title)}</h2>\n{_table(table)}"
    yield f'<p class="soft">{_LEGEND}</p>\n'
    if evaluation.problems:
        yield f"<h2>Problems</h2>\n<ul>{''.join(f'<li>{_name(str(one))}</li>' for one in evaluation.problems)}</ul>\n"
    yield "<h2>The worst pages</h2>\n<p><del>Only in the truth</del> <ins>only in the output</ins></p>\n"
    for trial in trials:
        is_open = trial.name == (verdict.cheapest or trials[0].name)
        yield f"<details{' open' * is_open}><summary>{_name(trial.name)}</summary>\n"
        yield from _worst_pages(trial)
        yield "</details>\n"
    files = by_file(trials, metric)
    yield f"<h2>{escape(files.title)}</h2>\n{_table(files)}</body></html>\n"


def _name(text: str) -> str:
    return f"<bdi>{escape(printable(text))}</bdi>"


def _table(table: ReportTable) -> str:
    heads = "".join(f"<th>{escape(head)}</th>" for head in table.heads)
    rows = "".join(f"<tr>{''.join(f'<td>{_name(cell)}</td>' for cell in row)}</tr>\n" for row in table.rows)
    return f"<section><table><tr>{heads}</tr>\n{rows}</table></section>\n"


def _worst_pages(trial: Trial) -> Iterator[str]:
    found = [(file.file, difference) for file in trial.files for difference in file.differences]
    if not found:
        yield '<p class="soft">No word differs.</p>\n'
    for name, one in sorted(found, key=lambda pair: -pair[1].badness)[:PAGES_KEPT]:
        where = f", page {one.page}" if one.page else ""
        yield f"<h3>{_name(name)}{where} <span>errors: {one.errors:,} in {one.size:,} {one.subject}</span></h3>\n"
        changes = "".join(map(_change, one.changes)).strip()
        yield f'<p class="page" dir="{"auto" if one.page else "ltr"}">{changes}</p>\n'


def _change(change: Change) -> str:
    sides = (("del", change.truth), ("ins", change.output))
    marked = (f"<{tag}>{escape(text.rstrip())}</{tag}>{' ' * text.endswith(' ')}" for tag, text in sides if text)
    return escape(change.before) + "".join(marked)
