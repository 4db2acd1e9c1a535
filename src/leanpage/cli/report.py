"""`leanpage report`."""

import os
from collections.abc import Iterable
from datetime import date
from enum import StrEnum
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from leanpage.cli.console import say, write_result
from leanpage.errors import LeanpageError, OutputError, UsageError, cause_of

_PIECES_PER_WRITE = 500


class By(StrEnum):
    DAY = "day"
    FILE = "file"
    MODEL = "model"
    LANGUAGE = "language"
    TAG = "tag"


def report(
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with every group.")] = False,
    by: Annotated[By, typer.Option(metavar="|".join(By), help="What to group by.")] = By.DAY,
    since: Annotated[str | None, typer.Option(metavar="DATE", help="The first day, as 2026-01-31, in UTC.")] = None,
    until: Annotated[str | None, typer.Option(metavar="DATE", help="The last day, which is included.")] = None,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write every group as CSV.")] = None,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a page with charts.")] = None,
) -> None:
    """Show what model calls have cost, and what the cache and the cheap readers saved."""
    try:
        first, last = _date("--since", since), _date("--until", until)
        if first and last and first > last:
            raise UsageError(f"--since {first} is after --until {last}")
        _report(as_json, by, first, last, csv, html)
    except LeanpageError as error:
        say(str(error))
        raise typer.Exit(error.exit_status) from None


def _report(as_json: bool, by: By, since: date | None, until: date | None, csv: Path | None, html: Path | None) -> None:
    from leanpage.options.home import data_folder
    from leanpage.vlm.cost import open_ledger, report_data, report_html, report_text
    from leanpage.vlm.cost.summary import summarise

    ledger = open_ledger(data_folder())
    files = [os.path.realpath(path) for path in (csv, html, ledger.path) if path]
    if len(set(files)) < len(files):
        raise UsageError("--csv, --html and the ledger each need a file of their own")
    if not ledger.exists():
        say(f"there is no ledger yet at {ledger.path}: it starts with the first conversion")
    with summarise(ledger, by, since, until) as summary:
        if csv:
            _write(csv, report_data.as_csv(summary))
        if html:
            _write(html, report_html.as_html(summary))
        pieces = report_data.as_json(summary) if as_json else report_text.as_text(summary)
        while text := "".join(islice(pieces, _PIECES_PER_WRITE)):
            write_result(text.encode())


def _date(flag: str, text: str | None) -> date | None:
    try:
        return None if text is None else date.fromisoformat(text.strip())
    except ValueError:
        raise UsageError(f"{flag}: {text!r} is not a date such as 2026-01-31") from None


def _write(path: Path, pieces: Iterable[str]) -> None:
    """Whole or absent, and private like the ledger, since it names the user's files."""
    import tempfile

    try:
        if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
            with path.open("wb") as stream:
                stream.writelines(piece.encode() for piece in pieces)
            return
        target = Path(os.path.realpath(path))
        target.parent.mkdir(parents=True, exist_ok=True)
        descriptor, draft = tempfile.mkstemp(".part", ".leanpage-", target.parent)
        try:
            with os.fdopen(descriptor, "wb") as stream:
                stream.writelines(piece.encode() for piece in pieces)
            Path(draft).replace(target)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise OutputError(f"{path}: cannot be written: {cause_of(error)}") from error
