"""Markdown's blocks, line by line. Inline markup is left as it stands."""

import re
from typing import Any

from leanpage.stream.events import Block, Event, Row
from leanpage.stream.result import ABSENT, Note
from leanpage.stream.structure.parser import Parser

_HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t]+(.*))?")
_UNDERLINE = re.compile(r" {0,3}(?:(=+)|-+)\s*")
_RULE = re.compile(r" {0,3}([-*_])(?:[ \t]*\1){2,}\s*")
_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})\s*(\S*).*")
_ITEM = re.compile(r"([ \t]*)([-*+]|\d{1,9}[.)])[ \t]+(.*)")
_QUOTE = re.compile(r" {0,3}> ?(.*)")
_HTML = re.compile(r" {0,3}<(table|div|p|ul|ol|pre|figure|details|blockquote|center|h[1-6])\b", re.I)
_DELIMITER_CELL = re.compile(r":?-+:?")
_PIPE = re.compile(r"(?<!\\)\|")
_FORMULAS = {"$$": "$$", r"\[": r"\]"}


class MarkdownParser(Parser):
    def __init__(self, events: list[Event]) -> None:
        super().__init__(events)
        self._blocks: list[Block] = []
        self._pieces: list[str] = []  # of the line in hand
        self._block: Block | None = None
        self._lines: list[str] = []
        self._end = ""  # what closes the code, formula or HTML block in hand
        self._html_depth = 0
        self._indents: list[int] = []  # of the open list levels

    def feed(self, text: str) -> None:
        *whole, rest = text.split("\n")
        for end in whole:
            self._line("".join([*self._pieces, end]).removesuffix("\r"))
            self._pieces.clear()
        self._pieces.append(rest)

    def finish(self, cut: bool) -> Any:
        line = "".join(self._pieces)
        if cut and line.strip() and self._block and self._block.kind == "table":
            self.problems.append(Note("a table's last row was cut short, and is dropped"))
        elif line.strip():
            known, emitted = len(self._blocks), len(self._events)
            self._line(line)
            if cut and len(self._blocks) > known and self._blocks[-1].kind == "heading":
                self._blocks[-1].complete = False
                self._events[emitted:] = self._events[emitted:-1]
        if self._block and self._end:
            self.problems.append(Note(f"a block of {self._block.kind} was never closed"))
        self._close(complete=not cut and not self._end)
        return self._blocks or ABSENT

    def _line(self, line: str) -> None:
        kind = self._block.kind if self._block else None
        if self._end:
            self._enclosed(line)
        elif not line.strip():
            self._close()
        elif kind == "table" and _PIPE.search(line):
            self._row(line)
        elif kind == "paragraph" and self._begins_table(line):
            header = self._lines.pop()
            self._begin(Block("table", ""))
            self._row(header)
            self._lines.append(line)
        elif kind == "paragraph" and (underline := _UNDERLINE.fullmatch(line)):
            self._block = Block("heading", "", level=1 if underline[1] else 2)
            self._close()
        elif quote := _QUOTE.fullmatch(line):
            if kind != "quote":
                self._begin(Block("quote", ""))
            self._lines.append(quote[1])
        elif not self._begins_block(line):
            if kind not in ("paragraph", "list_item", "quote") or (kind != "paragraph" and line.startswith("|")):
                self._begin(Block("paragraph", ""))
            self._lines.append(line.strip())

    def _begins_block(self, line: str) -> bool:
        start = line.strip()
        if heading := _HEADING.fullmatch(line):
            title = (heading[2] or "").rstrip()
            bare = title.rstrip("#")
            self._begin(Block("heading", "", level=len(heading[1])), bare.rstrip() if bare[-1:] in " \t" else title)
            self._close()
        elif _RULE.fullmatch(line):
            self._begin(Block("rule", ""), start)
            self._close()
        elif fence := _FENCE.fullmatch(line):
            self._begin(Block("code", "", marker=fence[2]), end=fence[1])
        elif item := _ITEM.fullmatch(line):
            indent = len(item[1].expandtabs(4))
            levels = [*(outer for outer in self._indents if outer < indent - 1), indent]
            self._begin(Block("list_item", "", level=len(levels) - 1, marker=item[2]), item[3].strip())
            self._indents = levels
        elif (end := _FORMULAS.get(start[:2])) and start.find(end, 2) in (-1, len(start) - 2):
            self._begin(Block("formula", ""), end=end)
            self._enclosed(start[2:])
        elif tag := _HTML.match(line):
            self._begin(Block("html", ""), end=tag[1].lower())
            self._enclosed(line)
        else:
            return False
        return True

    def _enclosed(self, line: str) -> None:
        kind = self._block.kind if self._block else None
        if kind == "code":
            ends = line.strip().startswith(self._end) and not line.strip().strip(self._end[0])
            self._lines += [] if ends else [line]
        elif kind == "formula":
            inside, ends_with, after = line.partition(self._end)
            self._lines += [inside.strip()] if inside.strip() else []
            if ends_with and after.strip():
                self._begin(Block("paragraph", ""), after.strip())
                return
            ends = bool(ends_with)
        else:
            self._lines.append(line)
            self._html_depth += sum(-1 if slash else 1 for slash in re.findall(rf"(?i)<(/?){self._end}\b", line))
            # Models leave blank lines inside tables, where CommonMark would end the block.
            ends = self._html_depth <= 0 or (not line.strip() and self._end != "table")
        if ends:
            self._close()

    def _begins_table(self, line: str) -> bool:
        if "|" not in line or not self._lines or not _PIPE.search(self._lines[-1]):
            return False
        return all(_DELIMITER_CELL.fullmatch(cell) for cell in _cells(line))

    def _row(self, line: str) -> None:
        if self._block:
            self._events.append(Row(len(self._block.rows), cells := _cells(line)))
            self._block.rows.append(cells)
            self._lines.append(line)

    def _begin(self, block: Block, line: str | None = None, end: str = "") -> None:
        self._close()
        self._block, self._end, self._indents = block, end, []
        self._lines = [] if line is None else [line]

    def _close(self, complete: bool = True) -> None:
        if self._block and (self._lines or self._block.kind != "paragraph"):
            self._block.text, self._block.complete = "\n".join(self._lines), complete
            self._blocks.append(self._block)
            self._events += [self._block] if complete else []
        self._block, self._lines, self._end, self._html_depth = None, [], "", 0


def _cells(line: str) -> list[str]:
    cells = _PIPE.split(line.strip().removeprefix("|"))
    return [cell.strip().replace("\\|", "|") for cell in (cells if cells[-1] or len(cells) == 1 else cells[:-1])]
