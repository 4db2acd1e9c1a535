"""Pieces of a document for retrieval. None crosses a heading, and each says where it came from."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

from leanpage.document.locators import part_locator
from leanpage.document.model import Block, DocumentData, Kind, Mark, MarkStyle, Page, Table
from leanpage.errors import UsageError
from leanpage.writers.markdown import table_markdown, to_markdown
from leanpage.writers.passages import Passage, Place, Text, around, passages_of

SCHEMA_VERSION = 1
MAX_CHARACTERS, MIN_CHARACTERS = 2000, 100
_BREAKS = (re.compile(r".*(?:[.!?]\s|[。！？\n])", re.S), re.compile(r".*\s", re.S))

Piece = tuple[str, list[Place]]


def chunks_of(passages: Iterable[Passage], source: str, limit: int) -> Iterator[dict[str, Any]]:
    if limit < MIN_CHARACTERS:
        raise UsageError(f"max_characters must be at least {MIN_CHARACTERS}")
    return (_record(number, source, *chunk) for number, chunk in enumerate(_grouped(passages, limit), 1))


def _grouped(passages: Iterable[Passage], limit: int) -> Iterator[tuple[list[str], list[Piece]]]:
    """Each chunk's headings and pieces."""
    headings: list[str] = []
    pieces: list[Piece] = []
    path: list[tuple[int, str]] = []
    room, only_headings = 0, False
    for passage in (passage for passage in passages if isinstance(passage, Text)):
        block, is_heading = passage.block, passage.block.kind is Kind.HEADING
        if is_heading:
            level = block.level or 1
            goes_deeper = bool(path) and path[-1][0] < level
            path = [*(entry for entry in path if entry[0] < level), (level, block.text)]
            room = room if only_headings and goes_deeper else 0
        for text, places in _pieces(passage, limit):
            if len(text) > room:
                if pieces:
                    yield headings, pieces
                pieces, room = [], limit
            headings = [title for _, title in path]
            pieces.append((text, places))
            room, only_headings = room - len(text) - 2, is_heading
    if pieces:
        yield headings, pieces


def _record(number: int, source: str, headings: list[str], pieces: list[Piece]) -> dict[str, Any]:
    places = dict.fromkeys(place for _, places in pieces for place in places)
    locators = [{"page": place.page, "locator": place.locator} for place in places if place.locator]
    return {
        "schema_version": SCHEMA_VERSION,
        "source": source,
        "number": number,
        "text": "\n\n".join(text for text, _ in pieces),
        "headings": headings,
        "pages": sorted({place.page for place in places}),
        "boxes": [{"page": place.page, "box": list(place.box)} for place in places if place.box],
    } | ({"locators": locators} if locators else {})


def _pieces(passage: Text, limit: int) -> Iterator[Piece]:
    block = passage.block
    if block.table:
        yield from _table_pieces(block, block.table, passage.row_places, limit)
        return
    # Emphasis and links are noise to an index, and could not be cut in the middle.
    plain = replace(
        block, kind=Kind.PARAGRAPH if block.kind is Kind.FIGURE else block.kind, marks=_meaningful(block.marks)
    )
    text, start = to_markdown([replace(passage, block=plain)]).strip(), 0
    limit -= 4 * ("~~" in text and len(text) > limit)
    while start < len(text):
        end = start + limit
        if end < len(text):
            end = next((found.end() for rule in _BREAKS if (found := rule.match(text, start + limit // 2, end))), end)
        yield _with_strikes_closed(text, start, end), passage.places
        start = end


def _with_strikes_closed(text: str, start: int, end: int) -> str:
    """Struck text that is cut stays struck on both sides."""
    opener, closer = ("~~" * (text.count("~~", 0, at) % 2) for at in (start, end))
    return opener + text[start:end].strip() + closer


def _meaningful(marks: tuple[Mark, ...]) -> tuple[Mark, ...]:
    return tuple(mark for mark in marks if mark.style in (MarkStyle.MATH, MarkStyle.STRUCK, MarkStyle.FOOTNOTE))


def _table_pieces(block: Block, table: Table, places: list[Place], limit: int) -> Iterator[Piece]:
    """A long table is cut between rows, and every piece repeats the header."""
    rows = table.by_row()
    cuts, reach = [], 0  # where no cell spans the border between two rows
    for number, row in enumerate(rows, 1):
        reach = max([reach, *(cell.row + cell.row_span for cell in row)])
        if reach <= number and number >= min(table.header_rows, table.rows):
            cuts.append(number)
    header = cuts[0]

    def text(start: int, end: int) -> str:
        body = (replace(cell, row=cell.row - start + header) for row in rows[start:end] for cell in row)
        cells = [
            replace(cell, marks=_meaningful(cell.marks))
            for cell in (*(cell for row in rows[:header] for cell in row), *body)
        ]
        return table_markdown(Table(header + end - start, table.columns, cells, table.header_rows))

    def piece(start: int, end: int) -> Piece:
        shown = range(start if start > header else 0, end)
        on_pages, locator = groupby(places[shown.start : end], lambda place: place.page), part_locator(block, shown)
        return text(start, end), [Place(page, around(place.box for place in run), locator) for page, run in on_pages]

    at = 0
    while True:
        # The step doubles, so that a long table is not written out again for each of its rows.
        start, step, at = cuts[at], 1, min(at + 1, len(cuts) - 1)
        while step:
            fits = at + step < len(cuts) and len(text(start, cuts[at + step])) <= limit
            at, step = (at + step, 2 * step) if fits else (at, step // 2)
        yield piece(start, cuts[at])
        if at == len(cuts) - 1:
            return


def write(document: DocumentData, pages: Iterable[Page]) -> Iterable[bytes]:
    chunks = chunks_of(passages_of(pages, document.include_headers_footers), document.source, MAX_CHARACTERS)
    return ((json.dumps(chunk, ensure_ascii=False) + "\n").encode() for chunk in chunks)
