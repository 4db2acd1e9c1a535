"""Tables for people, and their layout in a terminal."""

from collections.abc import Iterator
from dataclasses import dataclass

from babel import Locale

from leanpage.cost.report_text import printable


@dataclass(frozen=True, slots=True)
class Sheet:
    title: str
    heads: list[str]  # the first is that of the rows' names
    rows: list[list[str]]
    note: str = ""

    def as_text(self) -> Iterator[str]:
        """The name goes last, where its length and the width of its script move no column."""
        widths = [max(map(len, column)) + 2 for column in zip(self.heads, *self.rows, strict=True)]
        yield f"\n{printable(self.title)}\n"
        for name, *cells in (self.heads, *self.rows):
            yield f"{''.join(map(str.rjust, cells, widths[1:]))}  {printable(name)}\n"
        yield f"  {self.note}\n" if self.note else ""


def language_name(tag: str) -> str:
    names = Locale("en").languages
    name = names.get(tag.replace("-", "_")) or names.get(tag.partition("-")[0], "")
    return f"{name} ({tag})" if tag != "und" else "unknown"
