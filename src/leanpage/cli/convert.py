"""`leanpage convert`."""

import gc
import sys
import time
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from leanpage.cli import flags
from leanpage.cli.console import say, show_progress, write_result
from leanpage.errors import ExitStatus, UsageError

if TYPE_CHECKING:
    from leanpage.batch.discovery import Plan
    from leanpage.batch.run import Outcome
    from leanpage.conversion.options import Options


def convert(
    context: typer.Context,
    inputs: flags.Inputs,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="DIR", help="Write here, mirroring the input folders.")
    ] = None,
    overlay: Annotated[
        bool, typer.Option("--overlay", help="Also draw each page with its blocks and readers.")
    ] = False,
    to: flags.To = None,
    mode: flags.Mode = None,
    pages: flags.Pages = None,
    lang: flags.Lang = None,
    include_headers_footers: flags.Furniture = None,
    password: flags.Password = None,
    ocr_precision: flags.Precision = None,
    models_dir: flags.ModelsDir = None,
    model: flags.Model = None,
    image_scale: flags.ImageScale = None,
    weight_bits: flags.WeightBits = None,
    endpoint: flags.Endpoint = None,
    concurrency: flags.Concurrency = None,
    timeout: flags.Timeout = None,
    price_input: flags.PriceInput = None,
    price_output: flags.PriceOutput = None,
    price_request: flags.PriceRequest = None,
    price_hour: flags.PriceHour = None,
    budget: flags.Budget = None,
    budget_tokens: flags.BudgetTokens = None,
    tag: flags.Tag = None,
    no_cache: flags.NoCache = None,
    force: flags.Force = False,
) -> None:
    """Convert PDFs and pictures. With one input and no -o, the result goes to standard output.

    Exit status: 0 all pages read, 1 nothing usable, 2 wrong usage, 3 partly read.
    """
    with flags.reporting_errors():
        raise typer.Exit(_run(inputs, output, flags.options_of(context.params), overlay))


def _run(inputs: list[str], output: Path | None, options: "Options", overlay: bool) -> ExitStatus:
    from leanpage.batch.discovery import plan_jobs
    from leanpage.batch.run import Destination, overall_status, run_jobs
    from leanpage.batch.writing import check_writable
    from leanpage.cli.money import terms
    from leanpage.conversion.pipeline import opened_model

    started, plan = time.monotonic(), plan_jobs(inputs, output)
    if output:
        check_writable(output)
    elif len(plan.jobs) > 1 or len(options.to) > 1 or overlay:
        needs = "several files need" if len(plan.jobs) > 1 else "--overlay needs" if overlay else "several formats need"
        raise UsageError(f"{needs} an output folder; add -o DIR")
    outcomes = []
    with opened_model(options) as model:
        for message in (*plan.problems, *([terms(options.model_settings())] if model and options.endpoint else ())):
            say(message)
        _tune_interpreter()
        with closing(run_jobs(plan.jobs, options, model, Destination(output, write_result, overlay))) as results:
            for outcome in results:
                outcomes.append(outcome)
                show_progress("")
                for message in outcome.messages:
                    say(message)
                show_progress(f"{len(outcomes)} of {len(plan.jobs)} files" if len(outcomes) < len(plan.jobs) else "")
        for problem in model.meter.problems() if model else ():
            say(problem)
    if len(plan.jobs) > 1 or plan.skipped or (model and options.endpoint):
        say(_summary(plan, outcomes, time.monotonic() - started))
    return overall_status(
        [*(outcome.status for outcome in outcomes), *(ExitStatus.NOTHING_USABLE for _ in plan.problems)]
    )


def _summary(plan: "Plan", outcomes: "list[Outcome]", seconds: float) -> str:
    from leanpage.cli.money import spent
    from leanpage.document.model import Usage

    done, pages = sum(outcome.pages > 0 for outcome in outcomes), sum(outcome.pages for outcome in outcomes)
    usage = spent(sum((outcome.usage for outcome in outcomes), Usage()))
    skipped = f"; skipped {plan.skipped} that are not documents" if plan.skipped else ""
    return f"converted {done} of {len(outcomes)} files, {pages} pages, in {seconds:.1f} s{usage}{skipped}"


def _tune_interpreter() -> None:
    """Settings of the whole process, which the library must leave to its caller."""
    gc.freeze()
    gc.set_threshold(50_000)  # a page makes many small objects, and hardly a cycle
    sys.setswitchinterval(0.0005)  # OCR's threads need the interpreter briefly between two lines
