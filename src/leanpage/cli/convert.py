"""`leanpage convert`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from leanpage.cli import flags
from leanpage.errors import ExitStatus, UsageError

if TYPE_CHECKING:
    from leanpage.options import Options

_BINARY = ("docx", "xlsx", "pdf")


@flags.taking(flags.READING, flags.RENDERING, flags.MODEL, flags.SERVED, flags.PRICES, flags.SPENDING, flags.RUNNING)
def convert(
    context: typer.Context,
    inputs: flags.Inputs,
    output: flags.Output = None,
    overlay: Annotated[
        bool, typer.Option("--overlay", help="Also draw each page with its blocks and readers.")
    ] = False,
    to: flags.To = None,
    mode: flags.Mode = None,
    include_headers_footers: flags.Furniture = None,
    force: flags.Force = False,
    **_: object,
) -> None:
    """Convert PDFs, pictures and office files. With one input and no -o, the result goes to standard output.

    Exit status: 0 all pages read, 1 nothing usable, 2 wrong usage, 3 partly read.
    """
    with flags.reporting_errors():
        raise typer.Exit(_run(inputs, output, flags.options_of(context.params), overlay, force))


def _run(inputs: list[str], output: str | None, options: "Options", overlay: bool, force: bool) -> ExitStatus:
    from leanpage.api.rendering import rendering_of
    from leanpage.batch.discovery import plan_jobs
    from leanpage.batch.outputs import Convert
    from leanpage.cli.running import Running, exit_status

    plan = plan_jobs(inputs, output)
    if not output and (len(plan.jobs) > 1 or len(options.output.to) > 1 or overlay):
        needs = "several files need" if len(plan.jobs) > 1 else "--overlay needs" if overlay else "several formats need"
        raise UsageError(f"{needs} an output folder; add -o DIR")
    if not output and sys.stdout.isatty() and options.output.to[0] in _BINARY:
        raise UsageError(f"a terminal cannot show {options.output.to[0]}; add -o DIR")
    command = Convert(options.output.to, overlay, rendering_of(options.output))
    with Running(plan, options, output, "converted") as running:
        return exit_status(plan, running.make(command, force, inputs))
