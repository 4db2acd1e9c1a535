"""The command line: parse, call the library, present the result."""

import atexit
import os
import signal
import sys
from contextlib import suppress
from typing import Annotated

import typer

import leanpage
from leanpage.cli.convert import convert
from leanpage.cli.doctor import doctor
from leanpage.cli.estimate import estimate
from leanpage.cli.evaluate import evaluate
from leanpage.cli.extract import extract
from leanpage.cli.filter import filter_answer
from leanpage.cli.mcp import mcp
from leanpage.cli.models import models
from leanpage.cli.plan import plan
from leanpage.cli.report import report
from leanpage.cli.serve import serve
from leanpage.cli.tokens import tokens

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command("convert")(convert)
app.command("extract")(extract)
app.command("estimate")(estimate)
app.command("report")(report)
app.command("plan")(plan)
app.command("doctor")(doctor)
app.command("serve")(serve)
app.command("mcp")(mcp)
app.command("filter")(filter_answer)
app.command("eval")(evaluate)
app.command("tokens")(tokens)
app.add_typer(models, name="models")


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"leanpage {leanpage.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Turn PDFs, scans, photos and office files into Markdown, HTML and JSON."""


def main() -> None:
    # In an ASCII locale, Python can name no file or field with other letters. Only a new start changes that.
    if sys.getfilesystemencoding() == "ascii" and os.environ.get("PYTHONUTF8") != "1":
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | {"PYTHONUTF8": "1"})
    # Python would wait for the pages in hand. Nothing needs tidying first: an output is whole or absent.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Typer builds a validator for every option of every command that it knows.
    if named := [one for one in app.registered_commands if [one.name] == sys.argv[1:2]]:
        app.registered_commands, app.registered_groups = named, []
    statuses: list[int] = []
    atexit.register(_end_quickly, statuses)  # now, so that it comes after those of the libraries
    try:
        app(prog_name="leanpage")
    except SystemExit as ending:
        statuses += [ending.code] if isinstance(ending.code, int) else []
        raise


def _end_quickly(statuses: list[int]) -> None:
    """To take every module apart would be a twentieth of a small job's time."""
    with suppress(OSError, ValueError, AttributeError):  # Python reports a stream that cannot be flushed
        sys.stdout.flush()
        sys.stderr.flush()
        for status in statuses:
            os._exit(status)
