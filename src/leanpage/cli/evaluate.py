"""`leanpage eval`."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from leanpage.cli import flags
from leanpage.cli.console import say, show_progress, write_result
from leanpage.errors import ExitStatus, InputError, UsageError

if TYPE_CHECKING:
    from leanpage.evaluation.configurations import Configuration
    from leanpage.evaluation.results import Problem
    from leanpage.evaluation.run import Dataset
    from leanpage.evaluation.verdict import Goal

_OWN = (
    "source",
    "truth",
    "as_json",
    "html",
    "accuracy",
    "metric",
    "cost_by",
    "compare",
    "schema",
    "fields",
    "encoding",
)


@flags.taking(flags.READING, flags.SERVED, flags.PRICES, flags.SPENDING)
def evaluate(
    context: typer.Context,
    source: Annotated[Path, typer.Argument(metavar="INPUT", help="A document, or a folder of them.")],
    truth: Annotated[Path, typer.Argument(metavar="TRUTH", help="A folder of files named alike, one such, or a CSV.")],
    as_json: flags.AsJson = False,
    html: Annotated[Path | None, flags.option("FILE", "Write a report with a plot and the worst pages.")] = None,
    accuracy: Annotated[str, flags.option("SHARE", "What is good enough, such as 0.98 or 98%.")] = "0.95",
    metric: Annotated[str, flags.option("NAME", "overall, characters, words, tables, formulas or fields.")] = "overall",
    cost_by: Annotated[str | None, flags.option("money|tokens|time", "Default: money, where that is known.")] = None,
    mode: Annotated[list[str] | None, flags.option("fast,auto,full", "The modes to compare. Default: auto.")] = None,
    model: Annotated[list[str] | None, flags.option("NAME,...", "The models to compare.")] = None,
    image_scale: Annotated[
        list[str] | None, flags.option("0.5,1", "The sizes of a model's pictures to compare.")
    ] = None,
    weight_bits: Annotated[list[str] | None, flags.option("16,8,4", "The embedded model's weights to compare.")] = None,
    compare: Annotated[
        list[str] | None, flags.option("'NAME=VALUE ...'", "One configuration, by convert's options. May be repeated.")
    ] = None,
    schema: Annotated[
        str | None, flags.option("FILE", "As for extract. Default: inferred from the truth's fields.")
    ] = None,
    fields: Annotated[str | None, flags.option("a,b:date,c:number", "The fields, in place of a schema.")] = None,
    encoding: flags.Encoding = None,
    include_headers_footers: Annotated[
        bool | None,
        typer.Option("--include-headers-footers/--no-headers-footers", help="The truth has them. Default: either."),
    ] = None,
    no_cache: Annotated[bool, typer.Option("--no-cache", hidden=True)] = False,  # it is never used
    **_: object,
) -> None:
    """Measure accuracy, tokens, money and time on your own documents, and find the cheapest way that is good enough.

    Exit status: 0 all files scored, 1 none, 2 wrong usage, 3 some were left out, failed or degraded.
    """
    with flags.reporting_errors():
        from leanpage.evaluation.configurations import configurations_of

        flags.options_of({})
        given = {name: value for name, value in context.params.items() if name not in _OWN and value != ()}
        configurations, goal = configurations_of(given, compare or ()), _goal(accuracy, metric, cost_by)
        if goal.cost_by == "money" and not all(one.is_priced for one in configurations):
            raise UsageError("cost-by: money needs a price for every server; set --price-input and --price-output")
        dataset, problems = _exam(source, truth, context.params)
        raise typer.Exit(_run(dataset, problems, configurations, goal, as_json, html))


def _goal(accuracy: str, metric: str, cost_by: str | None) -> "Goal":
    from leanpage.evaluation.scores import METRICS
    from leanpage.evaluation.verdict import COSTS, Goal
    from leanpage.options.values import above_zero, choice

    try:
        number = above_zero(accuracy.replace(",", ".").strip("% "))
    except ValueError:
        number = 0
    if not 0 < (share := number / 100 if number > 1 or "%" in accuracy else number) <= 1:
        raise UsageError(f"accuracy: {accuracy!r} is not a share such as 0.98 or 98%")
    try:
        return Goal(share, choice(*METRICS)(metric), cost_by and choice(*COSTS)(cost_by))
    except ValueError as error:
        raise UsageError(str(error)) from None


def _exam(source: Path, truth: Path, given: Mapping[str, Any]) -> "tuple[Dataset, list[Problem]]":
    from leanpage.batch.discovery import plan_jobs
    from leanpage.evaluation.pairing import paired, shown
    from leanpage.evaluation.results import Problem
    from leanpage.evaluation.run import dataset_of
    from leanpage.sources.flowing import TEXTS

    schema = flags.schema_of(given["schema"], given["fields"]) if given["schema"] or given["fields"] else None
    if missing := next((path for path in (source, truth) if not path.exists()), None):
        raise InputError(f"{missing}: no such file or folder")
    plan, root = plan_jobs([str(source)], None), source if source.is_dir() else source.parent
    if not plan.jobs:
        raise InputError(plan.problems[0])
    files = [job.path for job in plan.jobs if isinstance(job.path, Path)]
    if source.is_dir():  # the truth may lie beside the documents, in formats that leanpage also converts
        files = [file for file in files if not any(file.suffix.lower() in format_.suffixes for format_ in TEXTS)]
    documents = {shown(file.relative_to(root).as_posix()): file for file in files}
    samples, problems = paired(documents, truth, flags.options_of({"encoding": given["encoding"]}).reading.encoding)
    if source.is_file():  # the other documents' truth is not missed
        problems = [problem for problem in problems if problem.kind != "no_file"]
    dataset, remarks = dataset_of(samples, given["include_headers_footers"], schema)
    problems += [*remarks, *(Problem("failed", "", message) for message in plan.problems)]
    for problem in problems:
        say(str(problem))
    if not dataset.samples:
        raise InputError("no document has a usable truth; that of scan.pdf is scan.md, .txt, .html or .json")
    return dataset, problems


def _run(
    dataset: "Dataset",
    problems: "list[Problem]",
    configurations: "list[Configuration]",
    goal: "Goal",
    as_json: bool,
    html: Path | None,
) -> ExitStatus:
    from leanpage.cli.money import terms
    from leanpage.evaluation import report_data, report_html, report_text, results, run, verdict
    from leanpage.writing import check_writable, write_atomically

    if not dataset.has(goal.metric):
        raise UsageError(f"metric: no truth has {goal.metric} to score")
    if html and html.is_dir():
        raise UsageError(f"html: {html} is a folder; name a file")
    if html:
        check_writable(html.parent)
    for one in configurations:
        if one.is_served:
            say(f"{one.name}: {terms(one.options)}")
    if dataset.expected and any(one.options.reading.mode == "full" and not one.is_served for one in configurations):
        say("the embedded model is not asked for fields; only a served one can change them")
    evaluation = run.evaluate(dataset, configurations, show_progress)
    show_progress("")
    for problem in evaluation.problems:
        say(str(problem))
    evaluation.problems[:0] = problems
    found = verdict.verdict_on(evaluation.trials, goal)
    data = json.dumps(report_data.as_data(evaluation, found), ensure_ascii=False) + "\n"
    write_result((data if as_json else "".join(report_text.as_text(evaluation, found))).encode(errors="replace"))
    if html:
        write_atomically(html, "".join(report_html.as_html(evaluation, found)).encode(errors="replace"))
    elif not as_json:
        say("--html FILE writes a report with a plot and the worst pages' differences")
    if all(file.status == "failed" for trial in evaluation.trials for file in trial.files):
        return ExitStatus.NOTHING_USABLE
    return ExitStatus.PARTIAL if any(one.kind != results.NOTE for one in evaluation.problems) else ExitStatus.OK
