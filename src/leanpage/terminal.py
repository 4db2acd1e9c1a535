"""Text for a terminal."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_WIDTH = 100_000  # so that no row is ever wrapped


def printable(name: str) -> str:
    """A file's name may hold line breaks, terminal codes, or marks that reverse the figures beside it."""
    return _UNPRINTABLE.sub("?", name)


def table_lines(rows: Iterable[Sequence[str]], *, are_figures: bool = True) -> list[str]:
    """Figures are set to the right. A name belongs in the last column, where its length and script move no other."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table.grid(padding=(0, 2))
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))  # as Text, it is never read as markup
    for column in table.columns[:-1] if are_figures else ():
        column.justify = "right"
    Console(file=(text := io.StringIO()), width=_WIDTH, color_system=None, force_jupyter=False).print(table)
    return [line.rstrip() for line in text.getvalue().splitlines()]


def titled_table(title: str, rows: Iterable[Sequence[str]], note: str) -> Iterator[str]:
    """As in a report. Each row is given with its name first."""
    yield f"\n{printable(title)}\n"
    yield from (f"  {line}\n" for line in table_lines([*cells, name] for name, *cells in rows))
    if note:
        yield f"  {note}\n"
