"""Running text as sentences, each under the heading of its clause."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import regex

from leanpage.extraction.index.cells import Cell, Span, is_prose
from leanpage.extraction.index.headings import Headings

_LONGEST_PARAGRAPH = 60  # lines
_LONGEST = 520  # characters; a longer sentence is cut at a comma, to fit the encoders
_WORD_GAP = 3.0  # ems; justified type and numbering leave gaps that part no columns
_END = regex.compile(
    r"(?<=[\p{Ll}\p{Lu})\"”]{3}|\d{2}|[)\"”])(?<!\b(?i:inc|ltd|corp|mrs|messrs|nos|ste|ave|dept|jan|feb|aug|sept|oct|nov|dec))"
    r"[.!?][\"”]? (?=[\p{Lu}§(“\"]|\d+\. )|[。；]"
)
_CUT = regex.compile(r"(?r)[;:] |[,)] ")
_NUMBERING = regex.compile(
    r"(?:(?:§|(?i:section|article|clause)) ?)?\(?(?:\d{1,2}(?:\.\d\d?)*|[a-z]|[ivx]+)[.):]+ |\d+\.\d+ "
)
_SMALL_WORD = regex.compile(r" \p{Ll}")
_RUN_IN = regex.compile(r"(\p{Lu}[\p{L}’'/-]*(?:[,;]? [\p{L}’'/&-]+){0,6}) ?[.:—–] ?(?=[\p{Lu}(“\"])")


@dataclass(frozen=True, slots=True, eq=False)
class Sentence:
    span: Span
    heading: str
    number: int  # in the document

    @property
    def text(self) -> str:
        return self.span.text


def sentences_of(pages: Sequence[Sequence[Cell]], headings: Sequence[Headings]) -> list[Sentence]:
    sentences: list[Sentence] = []
    for cells, over in zip(pages, headings, strict=True):
        for first, paragraph in _paragraphs(cells):
            numbering = _NUMBERING.match(paragraph.text)
            start = numbering.end() if numbering else 0
            heading = over.sections[first].text if first in over.sections else ""
            if (run_in := _RUN_IN.match(paragraph.text, start)) and len(_SMALL_WORD.findall(run_in[1])) < 3:
                heading, start = run_in[1], run_in.end()
            for span in _sentences(Span(paragraph, start, len(paragraph.text))):
                sentences.append(Sentence(span, heading, len(sentences)))
    return sentences


def _paragraphs(cells: Sequence[Cell]) -> Iterator[tuple[Cell, Cell]]:
    """The first cell of each, and all its lines as one cell."""
    taken: set[Cell] = set()
    for cell in cells:
        if cell in taken or not _is_running(line := _line_from(cell, taken)):
            continue
        lines = [line]
        while len(lines) < _LONGEST_PARAGRAPH and (lower := _next_line(lines, taken)):
            lines.append(lower)
        taken.update(one for line in lines for one in line)
        yield cell, _as_one([one for line in lines for one in line])


def _next_line(lines: list[list[Cell]], taken: set[Cell]) -> list[Cell] | None:
    last = _as_one(lines[-1])
    is_closed = last.text.endswith((".", ":", "。", ".”"))
    if not is_prose(last) or not (lower := last.below(0.7 if is_closed else 1.5)):
        return None
    first = next(one for one in lower.row if one.box.overlap_x(last.box) > 0)
    line = _line_from(first, taken)
    is_alike = abs(lower.size - last.size) < 0.25 * last.size
    opens_clause = _NUMBERING.match(_as_one(line).text) and last.text.endswith((".", ":", ";", "”"))
    return line if is_alike and first not in taken and not opens_clause else None


def _line_from(cell: Cell, taken: set[Cell]) -> list[Cell]:
    line = [cell]
    while (after := line[-1].after) and after not in taken and not (is_prose(after) and is_prose(line[-1])):
        if after.box.left - line[-1].box.right > (2 if len(line[-1].text) < 5 else 1) * _WORD_GAP * cell.size:
            break
        line.append(after)
    return line


def _is_running(line: list[Cell]) -> bool:
    whole = _as_one(line)
    is_sentence = whole.text.count(" ") >= 4 and whole.text.endswith(".") and len(line) == 1
    return is_sentence or (is_prose(whole) and any(one.text.count(" ") >= 4 or is_prose(one) for one in line))


def _as_one(cells: list[Cell]) -> Cell:
    first = cells[0]
    phrases = [phrase for cell in cells for phrase in cell.phrases]
    return first if len(cells) == 1 else Cell(phrases, first.rows, first.row_number, first.column)


def _sentences(whole: Span) -> Iterator[Span]:
    text, start = whole.text, 0
    for end in [*(match.end() for match in _END.finditer(text)), len(text)]:
        while end - start > _LONGEST:
            cut = _CUT.search(text, start + _LONGEST // 2, start + _LONGEST)
            stop = cut.end() if cut else max(text.rfind(" ", start, start + _LONGEST), start + _LONGEST // 2)
            yield whole.part(start, stop).trimmed()
            start = stop
        if (span := whole.part(start, end).trimmed()).text:
            yield span
        start = end
