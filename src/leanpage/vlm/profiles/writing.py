"""Pieces as Markdown or HTML, in the way that the models write them."""

from collections.abc import Callable
from html import escape

from leanpage.document.model import Cell, Kind, MarkStyle, Table
from leanpage.vlm.profiles.blocks import BULLET
from leanpage.vlm.profiles.profile import Piece


def as_markdown(piece: Piece, write_table: Callable[[Table], str]) -> str:
    text = _with_formulas(piece, "$", "$", str)
    if piece.table:
        return write_table(piece.table)
    match piece.kind:
        case Kind.HEADING:
            return f"{'#' * (piece.level or 2)} {text}"
        case Kind.LIST_ITEM:
            marker = piece.marker or BULLET
            lead = "-" if marker == BULLET else marker if marker[0].isdigit() else f"- {marker}"
            return f"{'  ' * ((piece.level or 1) - 1)}{lead} {text}"
        case Kind.FORMULA:
            return f"$${piece.text}$$" + (f" {piece.marker}" if piece.marker else "")
        case Kind.CODE:
            return f"```\n{piece.text}\n```"
    return "" if piece.kind is Kind.FIGURE else text


def as_html(piece: Piece) -> str:
    text = _with_formulas(piece, "<math>", "</math>", _escaped)
    if piece.table:
        return html_table(piece.table)
    match piece.kind:
        case Kind.HEADING:
            return f"<h{piece.level or 2}>{text}</h{piece.level or 2}>"
        case Kind.LIST_ITEM:
            return f"<ul><li>{'' if piece.marker in (None, BULLET) else f'{piece.marker} '}{text}</li></ul>"
        case Kind.FORMULA:
            return f'<math display="block">{text}</math>{piece.marker or ""}'
        case Kind.CODE:
            return f"<pre>{text}</pre>"
    return "<img/>" if piece.kind is Kind.FIGURE else f"<p>{text}</p>"


def html_table(table: Table) -> str:
    rows = ("".join(_html_cell(cell, table.header_rows) for cell in row) for row in table.by_row())
    return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"


def edges(piece: Piece, grid: int) -> list[int]:
    return [round(min(max(edge, 0), 1) * grid) for edge in piece.box or (0, 0, 1, 1)]


def _html_cell(cell: Cell, header_rows: int) -> str:
    tag = "th" if cell.row < header_rows else "td"
    spans = {"rowspan": cell.row_span, "colspan": cell.column_span}
    attributes = "".join(f' {name}="{span}"' for name, span in spans.items() if span > 1)
    return f"<{tag}{attributes}>{_escaped(cell.text)}</{tag}>"


def _escaped(text: str) -> str:
    return escape(text, quote=False)


def _with_formulas(piece: Piece, opener: str, closer: str, written: Callable[[str], str]) -> str:
    parts, done = [], 0
    for mark in sorted(piece.marks, key=lambda mark: mark.start):
        if mark.style is MarkStyle.MATH and mark.start >= done:
            parts += [
                written(piece.text[done : mark.start]),
                opener,
                written(piece.text[mark.start : mark.end]),
                closer,
            ]
            done = mark.end
    return "".join([*parts, written(piece.text[done:])])
