"""`leanpage estimate`."""

import json
from functools import reduce
from typing import TYPE_CHECKING, Annotated

import typer

from leanpage.cli import flags
from leanpage.cli.console import say, write_result
from leanpage.errors import ExitStatus, LeanpageError
from leanpage.terminal import table_lines

if TYPE_CHECKING:
    from leanpage.api.estimates import Estimate
    from leanpage.document.model import Usage
    from leanpage.extraction.schema import Schema
    from leanpage.options import Options


@flags.taking(flags.READING, flags.MODEL, flags.SERVED, flags.PRICES, flags.SPENDING, flags.RUNNING)
def estimate(
    context: typer.Context,
    inputs: flags.Inputs,
    schema: flags.SchemaFile = None,
    fields: flags.FieldList = None,
    review_below: flags.ReviewBelow = None,
    split: flags.Split = False,
    as_json: flags.AsJson = False,
    monthly: Annotated[int, typer.Option(metavar="PAGES", min=1, help="The volume to project to.")] = 10_000,
    # So that a command can be priced by changing one word.
    output: Annotated[str | None, typer.Option("--output", "-o", hidden=True)] = None,
    overlay: Annotated[bool, typer.Option("--overlay", hidden=True)] = False,
    rows: Annotated[str | None, typer.Option(hidden=True)] = None,
    to: flags.To = None,
    mode: flags.Mode = None,
    include_headers_footers: flags.Furniture = None,
    force: flags.Force = False,
    **_: object,
) -> None:
    """Say what convert would spend, or with a schema extract. It calls no model and writes nothing.

    Exit status: 0 all files estimated, 1 none, 2 wrong usage, 3 some.
    """
    with flags.reporting_errors():
        wanted = None if schema is None and fields is None else flags.schema_of(schema, fields)
        options = flags.options_of(context.params | ({"to": None} if wanted else {}))
        files, failures = _estimates(inputs, options, wanted, split)
        if not files:
            raise typer.Exit(ExitStatus.NOTHING_USABLE)
        whole = reduce(lambda a, b: a.plus(b), files)
        text = _as_json(files, whole, monthly) if as_json else _as_table(files, whole, monthly, options)
        write_result(text.encode("utf-8", "backslashreplace"))
        for warning in _over_budget(whole.usage, options):
            say(warning)
        raise typer.Exit(ExitStatus.PARTIAL if failures or whole.failed_pages else ExitStatus.OK)


def _estimates(
    inputs: list[str], options: "Options", schema: "Schema | None", splits: bool
) -> "tuple[list[Estimate], int]":
    from leanpage.batch.converting import estimate_jobs
    from leanpage.batch.discovery import plan_jobs

    plan = plan_jobs(inputs, None, takes_saved=schema is not None)
    results = estimate_jobs(plan.jobs, options, schema, splits)
    for remark in plan.remarks():
        say(remark)
    for result in results:
        if isinstance(result, LeanpageError):
            say(str(result))
        elif result.failed_pages:
            say(f"{result.source}: {result.failed_pages} pages cannot be read, and are left out")
    files = [result for result in results if not isinstance(result, LeanpageError)]
    return files, len(plan.problems) + len(results) - len(files)


def _over_budget(usage: "Usage", options: "Options") -> list[str]:
    from leanpage.cli.money import money
    from leanpage.vlm.settings import limits_of

    passed = []
    for limit in limits_of(options.cost):
        if limit.tokens is not None and usage.input_tokens + usage.output_tokens > limit.tokens:
            passed.append(f"{limit.period}'s budget of {limit.tokens:,} tokens")
        is_comparable = limit.currency in (None, usage.currency)
        if limit.money is not None and is_comparable and usage.cost > float(limit.money):
            passed.append(f"{limit.period}'s budget of {money(limit.money, usage.currency, exact=True)}")
    return [f"this is more than the {budget}, so some pages would keep their cheap reading" for budget in passed]


def _as_json(files: "list[Estimate]", whole: "Estimate", monthly: int) -> str:
    from leanpage.api.estimates import SCHEMA_VERSION, usage_dict

    totals = {name: value for name, value in whole.to_dict().items() if name != "source"}
    projection = {"pages": monthly, "usage": usage_dict(whole.for_pages(monthly))}
    each = [file.to_dict() for file in files]
    return (
        json.dumps(
            {"schema_version": SCHEMA_VERSION, **totals, "monthly": projection, "files": each}, ensure_ascii=False
        )
        + "\n"
    )


def _as_table(files: "list[Estimate]", whole: "Estimate", monthly: int, options: "Options") -> str:
    from leanpage.cli.money import money

    def figures(usage: "Usage") -> tuple[str, ...]:
        cost = money(usage.cost, usage.currency) if usage.currency else "free" if whole.is_priced else "no price"
        return f"{usage.input_tokens:,}", f"{usage.output_tokens:,}", cost

    def counts(file: "Estimate") -> tuple[str, ...]:
        return f"{file.pages:,}", f"{file.calls:,}", *figures(file.usage)

    rows = [
        ("Pages", "Calls", "Tokens in", "Tokens out", "Cost", ""),
        *((*counts(file), file.source) for file in files),
        (*counts(whole), f"IN ALL, with {whole.model} in mode {options.reading.mode}"),
        ("", "", *figures(whole.worst), "at worst"),
        ("", "", *figures(whole.full), f"for whole pages; this saves {whole.saving:.0%} of the tokens"),
        (f"{monthly:,}", "", *figures(whole.for_pages(monthly)), "a month of such pages"),
    ]
    lines = table_lines(rows)
    lines.insert(len(files) + 1, "")
    return "\n".join(lines) + "\n"
