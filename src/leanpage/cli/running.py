"""Runs a plan for `convert` or `extract`, and tells the user how it goes."""

import gc
import sys
import time
from contextlib import closing
from pathlib import Path

from leanpage.batch.discovery import Plan
from leanpage.batch.products import Product
from leanpage.batch.run import Destination, Outcome, overall_status, run_jobs
from leanpage.cli.console import say, show_progress, write_result
from leanpage.cli.money import spent, terms
from leanpage.conversion.options import Options
from leanpage.conversion.pipeline import opened_model
from leanpage.document.model import Usage
from leanpage.errors import ExitStatus


def run(plan: Plan, options: Options, product: Product, output: Path | None, verb: str) -> list[Outcome]:
    """An outcome for each job, in their order."""
    started, outcomes = time.monotonic(), []
    with opened_model(options) as model:
        for message in (*plan.problems, *([terms(options.model_settings())] if model and options.endpoint else ())):
            say(message)
        _tune_interpreter()
        with closing(run_jobs(plan.jobs, options, model, product, Destination(output, write_result))) as results:
            for outcome in results:
                outcomes.append(outcome)
                show_progress("")
                for message in outcome.messages:
                    say(message)
                show_progress(f"{len(outcomes)} of {len(plan.jobs)} files" if len(outcomes) < len(plan.jobs) else "")
        for problem in model.meter.problems() if model else ():
            say(problem)
    if len(plan.jobs) > 1 or plan.skipped or (model and options.endpoint):
        say(f"{verb} {_summary(plan, outcomes, time.monotonic() - started)}")
    return outcomes


def exit_status(plan: Plan, outcomes: list[Outcome]) -> ExitStatus:
    return overall_status(
        [*(outcome.status for outcome in outcomes), *(ExitStatus.NOTHING_USABLE for _ in plan.problems)]
    )


def _summary(plan: Plan, outcomes: list[Outcome], seconds: float) -> str:
    done, pages = sum(outcome.pages > 0 for outcome in outcomes), sum(outcome.pages for outcome in outcomes)
    usage = spent(sum((outcome.usage for outcome in outcomes), Usage()))
    skipped = f"; skipped {plan.skipped} that are not documents" if plan.skipped else ""
    return f"{done} of {len(outcomes)} files, {pages} pages, in {seconds:.1f} s{usage}{skipped}"


def _tune_interpreter() -> None:
    """Settings of the whole process, which the library must leave to its caller."""
    gc.freeze()
    gc.set_threshold(50_000)  # a page makes many small objects, and hardly a cycle
    sys.setswitchinterval(0.0005)  # OCR's threads need the interpreter briefly between two lines
