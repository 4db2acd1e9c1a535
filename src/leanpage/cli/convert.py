"""`leanpage convert`."""

from typing import TYPE_CHECKING, Annotated

import typer

from leanpage.cli import flags
from leanpage.errors import ExitStatus, UsageError

if TYPE_CHECKING:
    from leanpage.conversion.options import Options


def convert(
    context: typer.Context,
    inputs: flags.Inputs,
    output: flags.Output = None,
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
    workers: flags.Workers = None,
    page_timeout: flags.PageTimeout = None,
    ray: flags.Ray = None,
    progress: flags.Progress = None,
    force: flags.Force = False,
) -> None:
    """Convert PDFs and pictures. With one input and no -o, the result goes to standard output.

    Exit status: 0 all pages read, 1 nothing usable, 2 wrong usage, 3 partly read.
    """
    with flags.reporting_errors():
        raise typer.Exit(_run(inputs, output, flags.options_of(context.params), overlay, force))


def _run(inputs: list[str], output: str | None, options: "Options", overlay: bool, force: bool) -> ExitStatus:
    from leanpage.batch.discovery import plan_jobs
    from leanpage.batch.products import Renderings
    from leanpage.cli.running import Running, exit_status

    plan = plan_jobs(inputs, output)
    if not output and (len(plan.jobs) > 1 or len(options.to) > 1 or overlay):
        needs = "several files need" if len(plan.jobs) > 1 else "--overlay needs" if overlay else "several formats need"
        raise UsageError(f"{needs} an output folder; add -o DIR")
    with Running(plan, options, output, "converted") as running:
        return exit_status(plan, running.make(Renderings(options.to, overlay), force))
