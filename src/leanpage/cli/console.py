"""Results go to standard output, and everything else to standard error."""

import sys

import typer

from leanpage.errors import OutputError, cause_of
from leanpage.terminal import printable


def write_result(data: bytes) -> None:
    """Bytes, so that the result is UTF-8 whatever the console's encoding."""
    try:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError(f"standard output cannot be written: {cause_of(error)}") from error


def say(message: str) -> None:
    typer.echo("leanpage: " + printable(message), err=True)


def show_progress(text: str) -> None:
    if sys.stderr.isatty():
        typer.echo(f"\r{text:<60}\r", err=True, nl=False)
