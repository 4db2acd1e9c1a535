"""Tables for people, and their layout in a terminal."""

from collections.abc import Iterator
from dataclasses import dataclass

from babel import Locale

from leanpage.terminal import titled_table


@dataclass(frozen=True, slots=True)
class ReportTable:
    title: str
    heads: list[str]  # the first is that of the rows' names
    rows: list[list[str]]
    note: str = ""

    def as_text(self) -> Iterator[str]:
        return titled_table(self.title, [self.heads, *self.rows], self.note)


def language_name(tag: str) -> str:
    names = Locale("en").languages
    name = names.get(tag.replace("-", "_")) or names.get(tag.partition("-")[0], "")
    return f"{name} ({tag})" if tag != "und" else "unknown"
