"""`leanpage filter`."""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from leanpage.cli.console import say, write_result
from leanpage.cli.flags import reporting_errors
from leanpage.errors import ExitStatus, UsageError
from leanpage.textfiles import read_text

if TYPE_CHECKING:
    from leanpage.stream import Note, Pipeline

_PLACES_SHOWN, _REPORTS_SHOWN = 5, 50


def filter_answer(
    schema: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Print the JSON value, checked against this JSON Schema.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the JSON value, with no schema.")] = False,
    stop: Annotated[list[str] | None, typer.Option(metavar="TEXT", help="Stop at this. May be repeated.")] = None,
    redact: Annotated[list[str] | None, typer.Option(metavar="WORD", help="Hide this. May be repeated.")] = None,
    redact_pattern: Annotated[
        list[str] | None, typer.Option(metavar="REGEX", help="Hide what matches. May be repeated.")
    ] = None,
    deadline: Annotated[float | None, typer.Option(metavar="SECONDS", help="Stop after this long.")] = None,
    silence: Annotated[float | None, typer.Option(metavar="SECONDS", help="Stop after this long without text.")] = None,
    allow_loops: Annotated[bool, typer.Option("--allow-loops", help="Read on however much repeats.")] = False,
    sse: Annotated[bool, typer.Option("--sse", help="The input is server-sent events, as curl -N prints.")] = False,
) -> None:
    """Clean a model's answer as it streams from standard input to standard output.

    Exit status: 0 whole, 1 nothing usable, 2 wrong usage, 3 cut short, looping or partly valid.
    """
    from leanpage.stream import Clean, Constrain, Json, Pipeline, Stop

    as_json = as_json or schema is not None
    with reporting_errors():
        pipeline = Pipeline(
            Clean(),
            *([Json()] if as_json else []),
            Constrain(
                _read_schema(schema) if schema else None, redact=redact or (), redact_patterns=redact_pattern or ()
            ),
            Stop(strings=stop or (), deadline=deadline, silence=silence, loops=not allow_loops),
        )
        raise typer.Exit(_run(pipeline, as_json, sse))


def _run(pipeline: "Pipeline", as_json: bool, sse: bool) -> ExitStatus:
    from leanpage.stream import Status, Text

    with pipeline.stream(_standard_input(), sse=sse) as stream:
        for event in stream:
            if isinstance(event, Text):
                write_result(event.text.encode())
    result = stream.result
    if result.status is not Status.NOTHING:
        # A lone surrogate, which JSON allows, goes back to being an escape.
        write_result((result.text if as_json else "").encode("utf-8", "backslashreplace") + b"\n")
    _report(result.repairs)
    _report(result.problems)
    statuses = {Status.WHOLE: ExitStatus.OK, Status.PARTIAL: ExitStatus.PARTIAL}
    return statuses.get(result.status, ExitStatus.NOTHING_USABLE)


def _standard_input() -> Iterator[bytes]:
    """Unbuffered, so that a read that is given up holds no lock when Python exits."""
    while sys.stdin and (chunk := os.read(sys.stdin.fileno(), 65536)):
        yield chunk


def _read_schema(path: Path) -> Any:
    try:
        schema = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path}: not JSON: {error}") from None
    if not isinstance(schema, dict | bool):
        raise UsageError(f"{path}: not a JSON Schema, which is an object")
    return schema


def _report(notes: Iterable["Note"]) -> None:
    """A line for each kind, with its places."""
    places: dict[str, list[str]] = {}
    for note in notes:
        places.setdefault(note.message, []).append(note.path)
    for message, paths in list(places.items())[:_REPORTS_SHOWN]:
        named = ", ".join(path or "the top" for path in paths[:_PLACES_SHOWN]) if any(paths) else ""
        more = f" and {len(paths) - _PLACES_SHOWN} more" if len(paths) > _PLACES_SHOWN and named else ""
        say(f"{named}{more}: {message}" if named else message)
    if len(places) > _REPORTS_SHOWN:
        say(f"and {len(places) - _REPORTS_SHOWN} more reports")
