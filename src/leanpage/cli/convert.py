"""`leanpage convert`."""

import gc
import logging
import os
import sys
import time
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from leanpage.cli.console import say, show_progress, write_result
from leanpage.conversion.options import Options, resolve_options
from leanpage.errors import ExitStatus, LeanpageError, UsageError


def convert(
    inputs: Annotated[list[str], typer.Argument(metavar="INPUT...", help="Files, folders, or - for standard input.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="DIR", help="Write here, mirroring the input folders.")
    ] = None,
    to: Annotated[
        str | None, typer.Option(metavar="md,html,json,chunks", help="Formats to write. Default: md.")
    ] = None,
    mode: Annotated[
        str | None,
        typer.Option(metavar="fast|auto|full", help="A model reads nothing, hard regions (default), or all."),
    ] = None,
    pages: Annotated[str | None, typer.Option(metavar="1-5,9", help="Pages to read, counted from 1.")] = None,
    include_headers_footers: Annotated[
        bool | None,
        typer.Option("--include-headers-footers/--no-headers-footers", help="Show them. JSON always has them."),
    ] = None,
    password: Annotated[
        str | None, typer.Option(metavar="P", help="For encrypted PDFs; or set LEANPAGE_PASSWORD.")
    ] = None,
    overlay: Annotated[
        bool, typer.Option("--overlay", help="Also draw each page with its blocks and readers.")
    ] = False,
    ocr_precision: Annotated[
        str | None, typer.Option(metavar="auto|f32", help="auto uses bf16 on CPUs that have it.")
    ] = None,
    # Scripts pass these two to be sure of a fresh reading, which is what every run gives.
    _no_cache: Annotated[bool, typer.Option("--no-cache", help="Reuse no earlier reading. None is kept.")] = False,
    _force: Annotated[bool, typer.Option("--force", help="Redo files that have outputs. All are redone.")] = False,
) -> None:
    """Convert PDFs and pictures. With one input and no -o, the result goes to standard output.

    Exit status: 0 all pages read, 1 nothing usable, 2 wrong usage, 3 partly read.
    """
    # Libraries warn of odd files in their own words; the user gets one line of ours.
    logging.getLogger().addHandler(logging.NullHandler())
    try:
        options = resolve_options(
            mode=mode,
            pages=pages,
            password=password,
            include_headers_footers=include_headers_footers,
            ocr_precision=ocr_precision,
            to=to,
        )
        status = _run(inputs, output, options, overlay)
    except LeanpageError as error:
        say(str(error))
        status = error.exit_status
    raise typer.Exit(status)


def _run(inputs: list[str], output: Path | None, options: Options, overlay: bool) -> ExitStatus:
    # Pages keep the cores busy. Further threads inside NumPy and OpenCV would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    from leanpage.batch.discovery import plan_jobs
    from leanpage.batch.run import Destination, overall_status, run_jobs
    from leanpage.batch.writing import check_writable

    started, plan = time.monotonic(), plan_jobs(inputs, output)
    if output:
        check_writable(output)
    elif len(plan.jobs) > 1 or len(options.to) > 1 or overlay:
        needs = "several files need" if len(plan.jobs) > 1 else "--overlay needs" if overlay else "several formats need"
        raise UsageError(f"{needs} an output folder; add -o DIR")
    for problem in plan.problems:
        say(problem)
    _tune_interpreter()
    outcomes = []
    with closing(run_jobs(plan.jobs, options, Destination(output, write_result, overlay))) as results:
        for outcome in results:
            outcomes.append(outcome)
            show_progress("")
            for message in outcome.messages:
                say(message)
            show_progress(f"{len(outcomes)} of {len(plan.jobs)} files" if len(outcomes) < len(plan.jobs) else "")
    if len(plan.jobs) > 1 or plan.skipped:
        done = sum(outcome.pages > 0 for outcome in outcomes)
        remarks = f"; skipped {plan.skipped} that are not documents" if plan.skipped else ""
        pages = sum(outcome.pages for outcome in outcomes)
        tokens = sum(outcome.tokens for outcome in outcomes)
        remarks = f", with {tokens:,} model tokens{remarks}" if tokens else remarks
        say(f"converted {done} of {len(outcomes)} files, {pages} pages, in {time.monotonic() - started:.1f} s{remarks}")
    return overall_status(
        [*(outcome.status for outcome in outcomes), *(ExitStatus.NOTHING_USABLE for _ in plan.problems)]
    )


def _tune_interpreter() -> None:
    """Settings of the whole process, which the library must leave to its caller."""
    gc.freeze()
    gc.set_threshold(50_000)  # a page makes many small objects, and hardly a cycle
    sys.setswitchinterval(0.0005)  # OCR's threads need the interpreter briefly between two lines
