"""`leanpage extract`."""

import tempfile
from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated

import typer

from leanpage.cli import flags
from leanpage.cli.console import write_result
from leanpage.errors import ExitStatus, UsageError, writing_temporary

if TYPE_CHECKING:
    from leanpage.extraction.schema import Schema
    from leanpage.options import Options

TABLES = ("csv", "jsonl")


@flags.taking(flags.READING, flags.MODEL, flags.SERVED, flags.PRICES, flags.SPENDING, flags.RUNNING)
def extract(
    context: typer.Context,
    inputs: flags.Inputs,
    schema: flags.SchemaFile = None,
    fields: flags.FieldList = None,
    output: flags.Output = None,
    overlay: Annotated[bool, typer.Option("--overlay", help="Also draw the fields on their pages.")] = False,
    tables: Annotated[
        str | None, typer.Option("--to", metavar="csv,jsonl", help="The table of all files. Default for many: csv.")
    ] = None,
    mode: Annotated[
        str | None,
        typer.Option(metavar="fast|auto|full", help="Ask --endpoint for no field, the open ones (default), or all."),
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
        options = flags.options_of(context.params)
        raise typer.Exit(_run(inputs, flags.schema_of(schema, fields), output, options, tables, overlay, force))


def _run(
    inputs: list[str],
    schema: "Schema",
    output: str | None,
    options: "Options",
    asked: str | None,
    overlay: bool,
    force: bool,
) -> ExitStatus:
    from leanpage.batch.discovery import plan_jobs
    from leanpage.batch.fields import Extract, Table
    from leanpage.cli.running import Running, exit_status
    from leanpage.extraction.pipeline import for_extraction

    options, plan = for_extraction(options), plan_jobs(inputs, output, takes_saved=True)
    has_many = len(plan.jobs) > 1 or plan.folders
    tables = _tables(asked) if asked else ["csv"] if has_many and output else []
    if not output and (overlay or len(tables) > 1 or (len(plan.jobs) > 1 and not tables)):
        needs = "--overlay needs" if overlay else "two tables need" if tables else "several files need --to csv or"
        raise UsageError(f"{needs} an output folder; add -o DIR")
    with ExitStack() as stack:
        with writing_temporary():
            folder = output or (stack.enter_context(tempfile.TemporaryDirectory()) if tables else None)
        running = stack.enter_context(Running(plan, options, folder, "read"))
        outcomes = running.make(Extract(schema, overlay), force, inputs if output else ())
        if tables and plan.jobs:
            table = Table(running.destination, schema, plan.jobs, outcomes)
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
