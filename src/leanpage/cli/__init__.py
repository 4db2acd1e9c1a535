"""The command line: parse, call the library, present the result."""

import signal
from typing import Annotated

import typer

from leanpage.cli.convert import convert
from leanpage.cli.estimate import estimate
from leanpage.cli.extract import extract
from leanpage.cli.filter import filter_answer
from leanpage.cli.models import models
from leanpage.cli.report import report
from leanpage.cli.serve import serve

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(convert)
app.command()(extract)
app.command()(estimate)
app.command()(report)
app.command()(serve)
app.command("filter")(filter_answer)
app.add_typer(models, name="models")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"leanpage {version('leanpage')}")
        raise typer.Exit


@app.callback()
def _root(
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Turn PDFs, scans and photos into Markdown, HTML and JSON."""


def main() -> None:
    # Python would wait for the pages in hand. Nothing needs tidying first: an output is whole or absent.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    app(prog_name="leanpage")
