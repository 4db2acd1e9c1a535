"""The formats of output. The command, the server and their help all take them from here."""

from leanpage.errors import UsageError
from leanpage.writers import chunks, html, json, markdown
from leanpage.writers.protocol import Writer

WRITERS: list[Writer] = [
    markdown.WRITER,
    html.WRITER,
    json.WRITER,
    chunks.WRITER,
]


def writer_names() -> list[str]:
    return [writer.name for writer in WRITERS]


def writer_named(name: str) -> Writer:
    """Raises UsageError."""
    if name not in writer_names():
        raise UsageError(f"to: {name!r} is not one of {', '.join(writer_names())}")
    return WRITERS[writer_names().index(name)]
