"""Markdown, HTML and plain text in the one form that is scored. The truth and the output take the same way."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from html import unescape
from html.parser import HTMLParser
from typing import Any

from markdown_it import MarkdownIt

from leanpage.document.model import Cell, Table
from leanpage.evaluation.normalising import formula_as_text, normalised
from leanpage.vlm.profiles.tables import NOWHERE, laid_out

_MATHS = re.compile(
    r"(?P<kept>\\[\\$]|(?<!`)`[^`\n]{1,500}`|```.{0,20000}?```)"
    r"|\$\$(?P<display>.{1,5000}?)\$\$|\\\[(?P<bracketed>(?=[^\]\n]{0,500}[=^_]).{1,5000}?)\\\]"
    # A line of LaTeX without dollars, unless it has words as a sentence does.
    r"|^(?P<bare>(?=[^\n]*(?:\\[a-z]{2,}|[_^])\{)(?![^\n]*(?: [a-z]{3,} [a-z]{2,} [a-z]{3,} |\\\[|</))[^$`\n]{1,2000})$"
    r"|\$(?P<inline>(?!\s)(?!\d[\d.,]*+[ /|<-](?![^$]*[\\^=]))(?:[^$\n\\]|\\.){1,1000}?(?<!\s)"
    r"|[ ](?=[^$\n]*[\\^_])[^$\n]{1,1000})\$(?!\d)",
    re.S | re.M,
)
_FRONT_MATTER = re.compile(r"\A---\n(?:[\w-]+:.*\n|[ -].*\n){1,50}?---\n")
_TABLE = re.compile(r"<table\b[^<>]*>(?:(?!<table\b).)*?</table>", re.S | re.I)
_HIDDEN = frozenset(("script", "style", "title", "xml", "annotation", "template"))
_WITHIN_A_LINE = re.compile(
    r"a|b|i|u|s|em|strong|span|font|sup|sub|code|small|big|mark|bdi|abbr|ins|del|m(?!ain)\w+|semantics"
)


@dataclass(slots=True)
class Content:
    text: str = ""  # normalised, with the tables' cells in their place
    tables: list[Table] = field(default_factory=list)
    formulas: list[str] = field(default_factory=list)  # all, as LaTeX
    displayed: list[str] = field(default_factory=list)  # those on lines of their own
    has_prose: bool = False  # any text outside tables

    def table_text(self) -> str:
        return normalised(" ".join(table.text() for table in self.tables))


def joined(parts: Iterable[Content]) -> Content:
    whole, texts = Content(), []
    for part in parts:
        texts.append(part.text)
        whole.tables += part.tables
        whole.formulas += part.formulas
        whole.displayed += part.displayed
        whole.has_prose |= part.has_prose
    whole.text = normalised("\n".join(texts))
    return whole


def from_text(text: str) -> Content:
    plain = normalised(text)
    return Content(plain, has_prose=bool(plain))


def from_html(html: str) -> Content:
    reader = _Reader()
    reader.feed(html)
    reader.close()
    reader.handle_endtag("table")
    return Content(normalised("".join(reader.text)), reader.tables, has_prose=reader.has_prose)


def from_markdown(markdown: str) -> Content:
    formulas, displayed = [], []

    def as_text(found: re.Match[str]) -> str:
        if found.lastgroup in (None, "kept"):
            return found[0]
        formulas.append(latex := unescape(found[found.lastgroup or 0]))
        displayed.extend([] if found.lastgroup == "inline" else [latex])
        return "".join(f"&#{ord(char)};" for char in formula_as_text(latex))  # which no parser takes for markup

    source = _MATHS.sub(as_text, _FRONT_MATTER.sub("", markdown))
    # A blank line would end a table's HTML, and its indented rows would then be code.
    source = _TABLE.sub(lambda table: "\n".join(filter(None, map(str.strip, table[0].split("\n")))), source)
    content = from_html(_markdown().render(source))
    content.formulas, content.displayed = formulas, displayed
    return content


@cache
def _markdown() -> MarkdownIt:
    def item(_renderer: Any, tokens: Any, at: int, *_: Any) -> str:
        """The number as it was written, where a browser would count on from the first."""
        return f'<li class="marked">{tokens[at].info + tokens[at].markup if tokens[at].info else ""} '

    parser = MarkdownIt("commonmark").enable("table").disable("code")
    parser.add_render_rule("list_item_open", item)
    return parser


class _Reader(HTMLParser):
    """A table within a cell is that cell's text."""

    def __init__(self) -> None:
        super().__init__()
        self.text: list[str] = []
        self.tables: list[Table] = []
        self.has_prose = False
        self._hidden_by: str | None = None
        self._depth = 0  # of tables
        self._rows: list[list[tuple[Cell, list[str]]]] = []
        self._cell: list[str] | None = None
        self._numbers: list[int | None] = []  # of the next item of each open list

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = dict(attrs)
        self._part(tag)
        if tag in _HIDDEN:
            self._hidden_by = self._hidden_by or tag
        elif tag == "table":
            self._depth += 1
        elif tag == "tr" and self._depth == 1:
            self._rows.append([])
        elif tag in ("td", "th") and self._depth == 1:
            self._cell, self._rows = [], self._rows or [[]]
            spans = _count(attributes.get("rowspan")), _count(attributes.get("colspan"))
            self._rows[-1].append((Cell(0, 0, "", NOWHERE, *spans), self._cell))
        elif tag in ("ol", "ul"):
            self._numbers.append(_count(attributes.get("start")) if tag == "ol" else None)
        elif tag == "li" and attributes.get("class") != "marked" and self._numbers and (number := self._numbers[-1]):
            self.handle_data(f"{number}. ")
            self._numbers[-1] = number + 1
        elif tag == "input" and attributes.get("type") == "checkbox":
            self.handle_data("[x]" if "checked" in attributes else "[ ]")

    def handle_endtag(self, tag: str) -> None:
        self._part(tag)
        if tag == self._hidden_by:
            self._hidden_by = None
        elif tag in ("ol", "ul") and self._numbers:
            self._numbers.pop()
        elif tag == "table" and self._depth:
            self._depth -= 1
            if not self._depth:
                self._end_table()

    def handle_data(self, data: str) -> None:
        if not self._hidden_by:
            data = " " if self._depth and data.isspace() else data
            self.text.append(data)
            self.has_prose |= not self._depth and bool(data.strip())
            if self._cell is not None:
                self._cell.append(data)

    def _part(self, tag: str) -> None:
        """Within a table this gives a space, so that a cell's dash is taken for no bullet."""
        if not _WITHIN_A_LINE.fullmatch(tag):
            self.handle_data("\n")

    def _end_table(self) -> None:
        for cell, pieces in (entry for row in self._rows for entry in row):
            cell.text = normalised("".join(pieces))
        if table := laid_out([[cell for cell, _ in row] for row in self._rows], 1):
            self.tables.append(table)
        self._rows, self._cell = [], None


def _count(value: str | None) -> int:
    return max(int(value.strip()[:9]), 1) if value and value.strip().isdecimal() else 1
