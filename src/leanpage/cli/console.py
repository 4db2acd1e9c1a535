"""Results go to standard output, and everything else to standard error."""

import re
import sys

import typer

from leanpage.errors import OutputError, cause_of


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
    """One line. A file's name may hold line breaks or terminal codes."""
    typer.echo("leanpage: " + re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", "?", message), err=True)


def show_progress(text: str) -> None:
    if sys.stderr.isatty():
        typer.echo(f"\r{text:<60}\r", err=True, nl=False)
