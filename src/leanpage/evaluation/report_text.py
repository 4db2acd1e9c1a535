"""An evaluation's tables, which the terminal and the HTML page share."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from leanpage.evaluation.report_data import RATES, interval_of
from leanpage.evaluation.report_tables import ReportTable, language_name
from leanpage.evaluation.results import Evaluation, Group, Trial
from leanpage.evaluation.verdict import Verdict, percent
from leanpage.terminal import printable
from leanpage.vlm.cost.prices import format_money

FILES_SHOWN = 20  # in a terminal
_HEADS = dict(zip(RATES.values(), ("CER", "WER", "Tables", "Formulas", "Fields", "Wrong"), strict=True))


def as_text(evaluation: Evaluation, verdict: Verdict) -> Iterator[str]:
    yield f"{title_of(evaluation)}\n"
    trials, metric = evaluation.trials, verdict.goal.metric
    for table in (by_file(trials, metric, FILES_SHOWN), by_language(trials, metric), by_configuration(trials, metric)):
        yield from table.as_text()
    yield "\n"
    yield from (f"{printable(sentence)}\n" for sentence in verdict.sentences)


def title_of(evaluation: Evaluation) -> str:
    trials, kinds = evaluation.trials, [problem.kind for problem in evaluation.problems]
    counts = {
        "file": len(trials[0].files),
        "page": max(trial.pages for trial in trials),
        "configuration": len(trials),
    }
    left_out = {
        "without truth": kinds.count("no_truth"),
        "of truth without a document": kinds.count("no_file"),
        "of unusable truth": kinds.count("bad_truth"),
    }
    title = ", ".join(f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items())
    omitted = ", ".join(f"{count:,} {what}" for what, count in left_out.items() if count)
    return f"{title}; left out: {omitted}" if omitted else title


def by_configuration(trials: Sequence[Trial], metric: str) -> ReportTable:
    rows = [(trial.name + " (model did not answer)" * bool(trial.unanswered), trial, trial) for trial in trials]
    return _table("By configuration", "Configuration", rows, metric, are_groups=True)


def by_language(trials: Sequence[Trial], metric: str) -> ReportTable:
    groups = [trial.by_language() for trial in trials]
    rows = [
        (_named(language_name(tag), trial, trials), own[tag], trial)
        for tag in groups[0]
        for trial, own in zip(trials, groups, strict=True)
    ]
    return _table("By language", "Language", rows, metric, are_groups=True)


def by_file(trials: Sequence[Trial], metric: str, most: int | None = None) -> ReportTable:
    def worth(at: int) -> float:
        return min((value for t in trials if (value := t.files[at].scores.accuracy(metric)) is not None), default=2)

    order = sorted(range(len(trials[0].files)), key=worth)
    shown = order[: most and max(most // len(trials), 5)]
    files = [(trial.files[at], trial) for at in shown for trial in trials]
    rows = [
        (_named(file.file, trial, trials) + f" ({file.status})" * (file.status != "ok"), Group([file]), trial)
        for file, trial in files
    ]
    rest = f"{len(order) - len(shown):,} better files are not shown; --json and --html have all."
    return _table("By file, worst first", "File", rows, metric, note=rest if len(shown) < len(order) else "")


def _named(name: str, trial: Trial, trials: Sequence[Trial]) -> str:
    return f"{name}, {trial.name}" if len(trials) > 1 else name


def _table(
    title: str,
    what: str,
    rows: Sequence[tuple[str, Group, Trial]],
    metric: str,
    are_groups: bool = False,
    note: str = "",
) -> ReportTable:
    cells = [_cells(group, trial, metric, are_groups) for _, group, trial in rows]
    heads = [head for head in cells[0] if any(row[head] != "-" for row in cells)]
    body = [[name, *(row[head] for head in heads)] for (name, _, _), row in zip(rows, cells, strict=True)]
    return ReportTable(title, [what, *heads], body, note)


def _cells(group: Group, trial: Trial, metric: str, is_group: bool) -> dict[str, str]:
    (accuracy, interval), scores, usage = interval_of(group, metric), group.scores, group.usage
    shares = {head: getattr(scores, name).value for name, head in _HEADS.items()}
    cost = format_money(Decimal(str(usage.cost)), usage.currency) if usage.cost else "free"
    return {
        "Files": f"{len(group.files):,}" if is_group else "-",
        "Accuracy": "-" if accuracy is None else percent(accuracy),
        "95% interval": f"{interval[0] * 100:.1f}-{interval[1] * 100:.1f}" if interval else "-",
        **{head: "-" if share is None else percent(share) for head, share in shares.items()},
        "Tokens": f"{group.tokens:,}",
        "Cost": cost if trial.configuration.is_priced or not group.tokens else "no price",
        "Seconds": f"{group.seconds:,.2f}",
    }
