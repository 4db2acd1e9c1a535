"""Markdown as OCR models write it: with tables of pipes or in HTML, and with LaTeX."""

import re
from collections.abc import Iterator

from leanpage.document.model import Cell, Kind
from leanpage.stream import Block, Markdown, Pipeline
from leanpage.vlm.profiles import blocks, formulas, html_blocks, inline, tables
from leanpage.vlm.profiles.profile import Piece

_PARSER = Pipeline(Markdown())
_FENCED = re.compile(r"```(?:markdown|md|html)?[ \t]*\n(.*)\n```", re.S)
_PAGE_TAG = re.compile(r"</?(?:html|body)>", re.I)
_ENVIRONMENT = re.compile(r"\\begin\{(?:equation|align|gather|multline|eqnarray)")


def read(text: str) -> list[Piece]:
    value = _PARSER.read(text.strip()).value or []
    return blocks.with_numbers_taken(piece for block in value for piece in _pieces(block))


def unfenced(text: str) -> str:
    """Without a fence or a page's tags around the whole answer."""
    fenced = _FENCED.fullmatch(text := text.strip())
    text = fenced[1] if fenced and (text[3].isalpha() or "```" not in fenced[1]) else text
    return _PAGE_TAG.sub("", text) if _PAGE_TAG.match(text) else text


def _pieces(block: Block) -> Iterator[Piece]:
    match block.kind:
        case "heading":
            yield from blocks.line(Kind.HEADING, block.text, "markdown", block.level)
        case "code" if block.marker in ("math", "latex") and (found := formulas.read(block.text)):
            yield from found
        case "code" if block.marker == "html" and block.text.lstrip().startswith("<table"):
            yield from html_blocks.read(block.text, "cell")
        case "code" if block.text.strip():
            yield Piece(Kind.CODE, block.text)
        case "formula":
            yield from formulas.displayed(block.text) if block.complete else _text(block.text)
        case "html":
            yield from html_blocks.read(block.text, "cell")
        case "table":
            yield from tables.as_pieces(tables.laid_out([list(map(_cell, row)) for row in block.rows], 1))
        case "list_item":
            marker = block.marker if block.marker[0].isdigit() else blocks.BULLET
            for number, piece in enumerate(_text(block.text or block.marker)):
                opens = not number and piece.kind is Kind.PARAGRAPH and block.text
                yield blocks.as_item(piece, block.level + 1, marker) if opens else piece
        case "paragraph" | "quote":
            yield from _text(block.text)


def _text(text: str) -> list[Piece]:
    if _ENVIRONMENT.match(text) and text.endswith("}"):
        return formulas.displayed(text)
    if "<table" in text:  # it began within a line
        return html_blocks.read(text, "markdown")
    return blocks.running_text(text, "markdown")


def _cell(text: str) -> Cell:
    plain, marks = inline.read(text)
    return Cell(0, 0, plain, tables.NOWHERE, marks=marks)
