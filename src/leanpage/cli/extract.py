"""`leanpage extract`."""

import tempfile
from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated

import typer

from leanpage.cli import flags
from leanpage.cli.console import write_result
from leanpage.errors import ExitStatus, UsageError, writing_temporary

if TYPE_CHECKING:
    from leanpage.batch.fields import Extract
    from leanpage.options import Options

TABLES = ("csv", "jsonl", "xlsx")


@flags.taking(flags.READING, flags.MODEL, flags.SERVED, flags.PRICES, flags.SPENDING, flags.RUNNING)
def extract(
    context: typer.Context,
    inputs: flags.Inputs,
    schema: flags.SchemaFile = None,
    fields: flags.FieldList = None,
    output: flags.Output = None,
    overlay: Annotated[bool, typer.Option("--overlay", help="Also draw the fields on their pages.")] = False,
    tables: Annotated[
        str | None,
        typer.Option("--to", metavar="csv,xlsx,jsonl", help="The table of all files. Default for many: csv."),
    ] = None,
    rows: Annotated[str | None, typer.Option(metavar="FIELD", help="A table row for each item of this array.")] = None,
    split: flags.Split = False,
    review_below: flags.ReviewBelow = None,
    mode: Annotated[
        str | None,
        typer.Option(
            metavar="fast|auto|full",
            help="Match by words alone; by meaning too, and ask --endpoint for what is open (default); ask it for all.",
        ),
    ] = None,
    include_headers_footers: Annotated[bool | None, typer.Option("--include-headers-footers", hidden=True)] = None,
    weight_bits: Annotated[str | None, typer.Option(hidden=True)] = None,
    force: flags.Force = False,
    **_: object,
) -> None:
    """Read fields from PDFs, pictures or saved documents, each with its evidence. Without -o, to standard output.

    Exit status: 0 all pages read, 1 nothing usable, 2 wrong usage, 3 partly read.
    """
    with flags.reporting_errors():
        from leanpage.batch.fields import Extract
        from leanpage.extraction.settings import FieldSettings

        options = flags.options_of(context.params)
        command = Extract(flags.schema_of(schema, fields), FieldSettings.of(options), overlay, split)
        raise typer.Exit(_run(inputs, command, output, options, tables, rows, force))


def _run(
    inputs: list[str],
    command: "Extract",
    output: str | None,
    options: "Options",
    asked: str | None,
    rows: str | None,
    force: bool,
) -> ExitStatus:
    from leanpage.batch.discovery import plan_jobs
    from leanpage.batch.fields import Table
    from leanpage.cli.running import Running, exit_status
    from leanpage.extraction.pipeline import for_extraction
    from leanpage.extraction.table import Columns

    options, plan = for_extraction(options), plan_jobs(inputs, output, takes_saved=True)
    has_many, columns = (
        len(plan.jobs) > 1 or plan.folders or command.splits,
        Columns(command.schema, rows, command.splits),
    )
    tables = _tables(asked) if asked else ["csv"] if rows is not None or (has_many and output) else []
    needs = {
        "--overlay needs": command.overlay,
        "two tables need": len(tables) > 1,
        "a workbook needs": "xlsx" in tables,
        "several files need --to csv or": len(plan.jobs) > 1 and not tables,
    }
    if not output and any(needs.values()):
        raise UsageError(f"{max(needs, key=needs.__getitem__)} an output folder; add -o DIR")
    with ExitStack() as stack:
        with writing_temporary():
            folder = output or (stack.enter_context(tempfile.TemporaryDirectory()) if tables else None)
        running = stack.enter_context(Running(plan, options, folder, "read"))
        outcomes = running.make(command, force, inputs if output else ())
        if tables and plan.jobs:
            table = Table(running.destination, columns, plan.jobs, outcomes)
            if output:
                for remark in table.write(tables, inputs):
                    running.say(remark)
            else:
                for line in table.lines(tables[0]):
                    write_result(line)
    return exit_status(plan, outcomes)


def _tables(asked: str) -> list[str]:
    from leanpage.options import values

    try:
        named = dict.fromkeys(map(values.choice("json", *TABLES), values.parts(asked)))
    except ValueError as error:
        raise UsageError(f"to: {error}") from None
    return [name for name in named if name in TABLES]
