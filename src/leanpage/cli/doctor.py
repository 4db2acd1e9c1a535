"""`leanpage doctor`."""

import json
from dataclasses import asdict

import typer

from leanpage.cli import flags
from leanpage.cli.console import write_result
from leanpage.terminal import printable


def doctor(
    context: typer.Context,
    endpoint: flags.Endpoint = None,
    model: flags.Model = None,
    timeout: flags.Timeout = None,
    as_json: flags.AsJson = False,
) -> None:
    """Check this machine and, with two small requests, an endpoint.

    Exit status: 0 nothing failed, 1 something did.
    """
    with flags.reporting_errors():
        options, done = flags.options_of(context.params), []
        from leanpage.gpu.doctor import Verdict, checks

        for check in checks(options):
            done.append(check)
            if not as_json:
                write_result(f"{check.verdict:<6}{check.name:<16}{printable(check.detail)}\n".encode())
        is_well = all(check.verdict is not Verdict.FAIL for check in done)
        if as_json:
            write_result(
                json.dumps({"schema_version": 1, "ok": is_well, "checks": list(map(asdict, done))}).encode() + b"\n"
            )
        raise typer.Exit(0 if is_well else 1)
