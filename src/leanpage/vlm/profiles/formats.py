"""The forms that answers take, each with its reader and its writer.

All but DocTags are read from the whole text: the same model writes a bare formula for one task and Markdown for
another, and "- x" or "a<b" must not be taken for markup before the task is known.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from leanpage.document.model import Kind, Table
from leanpage.stream import Element, Tags
from leanpage.vlm.profiles import blocks, doctags, formulas, html_blocks, inline, markdown, otsl, tables, writing
from leanpage.vlm.profiles.profile import Piece, Task, no_fault

_SPECIAL_TOKEN = re.compile(r"<[|｜][^<>\s]{1,46}[|｜]>")
_OTSL_TAG = re.compile(f"<({'|'.join(otsl.TAGS)})>")
_FRONT_MATTER = re.compile(r"\s*+---[ \t]*\n((?:[ \t]*+\w++:.*+\n)++)\s*+---[ \t]*(?:\n|\Z)")
_INVALID_ROTATION = re.compile(r"""is_rotation_valid:[ "']*false""", re.I)
_GROUNDING = re.compile(r"(?:<\|ref\|>([^<]*+)<\|/ref\|>\s*+<\|det\|>|^([a-z_]++)(?=\[\[))([\[\]\d, ]{8,}+)", re.M)
_CORNERS = re.compile(r"^[ \t]*+(\(\d{1,4}, ?\d{1,4}\), ?\(\d{1,4}, ?\d{1,4}\))[ \t]*+$", re.M)
_DEEPSEEK_GRID, _HUNYUAN_GRID = 999, 1000
_DEEPSEEK_LABELS = {
    "title": Kind.HEADING,
    "sub_title": Kind.HEADING,
    "image": Kind.FIGURE,
    "image_caption": Kind.CAPTION,
    "table_caption": Kind.CAPTION,
    "table_footnote": Kind.FOOTNOTE,
    "equation": Kind.FORMULA,
    "header": Kind.HEADER,
    "footer": Kind.FOOTER,
}


def _unfinished(text: str) -> str | None:
    return "it was unfinished" if text.rfind("<table") > text.rfind("</table>") and "<td" in text else None


@dataclass(frozen=True, slots=True)
class Format:
    read: Callable[[Task, Any], list[Piece]]
    write: Callable[[Task, Sequence[Piece]], str]
    fault: Callable[[Any], str | None] = _unfinished
    structure: Tags | None = None
    keeps_special_tokens: bool = False


def _for_task(task: Task, pieces: list[Piece]) -> list[Piece]:
    """A page model may put a caption or a note beside the table that was asked for."""
    found = [piece for piece in pieces if piece.table]
    return found if task is Task.TABLE and found else pieces


def _read_markdown(task: Task, text: str) -> list[Piece]:
    if task is Task.FORMULA and not html_blocks.BLOCK_TAG.match(text) and (found := formulas.read(text)):
        return found
    return _for_task(task, markdown.read(markdown.unfenced(text)))


def _write_markdown(task: Task, pieces: Sequence[Piece], table: Callable[[Table], str] = writing.html_table) -> str:
    return "\n\n".join(filter(None, (writing.as_markdown(piece, table) for piece in pieces)))


def _read_hunyuan(task: Task, text: str) -> list[Piece]:
    """Markdown, in which a line of two bare corners stands for a figure."""
    before, *rest = _CORNERS.split(markdown.unfenced(text))
    if not rest or task is Task.FORMULA:
        return _read_markdown(task, text)
    pieces = markdown.read(before)
    for corners, after in zip(rest[0::2], rest[1::2], strict=True):
        box = blocks.box_from(corners, _HUNYUAN_GRID)
        pieces += [Piece(Kind.FIGURE, "", box) if box else Piece(Kind.PARAGRAPH, corners), *markdown.read(after)]
    return _for_task(task, pieces)


def _read_otsl(task: Task, text: str) -> list[Piece]:
    """Markdown, in which a paragraph may be a table in OTSL."""
    if not _OTSL_TAG.search(text):
        return _read_markdown(task, text)
    pieces = []
    for part in [text] if task is Task.TABLE else text.split("\n\n"):
        before, *rest = _OTSL_TAG.split(part.replace("<otsl>", "").replace("</otsl>", ""))
        after = rest.pop() if rest[-2:-1] == ["nl"] else ""
        children = [item if number % 2 else Element(item) for number, item in enumerate(rest) if item]
        table = otsl.read_table(children, lambda cell: inline.read(re.sub(r"\\n(?![a-z])", " ", cell), "cell"))
        pieces += [*markdown.read(before), *tables.as_pieces(table), *markdown.read(after)]
    return _for_task(task, pieces)


def _read_chandra(task: Task, text: str, grid: int) -> list[Piece]:
    text = markdown.unfenced(text)
    if task is Task.FORMULA and "<td" not in text and (found := formulas.read(html_blocks.BLOCK_TAG.sub("\n", text))):
        return found
    return _for_task(task, html_blocks.read(text, "html", grid))


def _write_chandra(task: Task, pieces: Sequence[Piece], grid: int, box: str) -> str:
    labels = {kind: label for label, kind in reversed(html_blocks.LABELS.items())} | {Kind.TABLE: "Table"}
    return "\n".join(
        f'<div data-bbox="{box.format(*writing.edges(piece, grid))}" data-label="{labels.get(piece.kind, "Text")}">'
        f"{writing.as_html(piece)}</div>"
        for piece in pieces
    )


def _read_olmocr(task: Task, text: str) -> list[Piece]:
    front = _FRONT_MATTER.match(text := markdown.unfenced(text))
    return _read_markdown(task, text[front.end() if front else 0 :])


def _write_olmocr(task: Task, pieces: Sequence[Piece]) -> str:
    facts = f"is_rotation_valid: True\nrotation_correction: 0\nis_table: {task is Task.TABLE}\nis_diagram: False"
    return f"---\nprimary_language: en\n{facts}\n---\n{_write_markdown(task, pieces)}"


def _olmocr_fault(text: str) -> str | None:
    front = _FRONT_MATTER.match(markdown.unfenced(text))
    return "it took the picture to be turned" if front and _INVALID_ROTATION.search(front[1]) else _unfinished(text)


def _read_deepseek(task: Task, text: str) -> list[Piece]:
    """A server that drops special tokens leaves `label[[box]]` at the start of a line."""
    before, *rest = _GROUNDING.split(text)
    bodies = [_SPECIAL_TOKEN.sub("", body) for body in (before, *rest[3::4])]
    if task is Task.FORMULA and (found := formulas.read("\n".join(bodies))):
        return found
    pieces, table_box = markdown.read(bodies[0]), None
    for label, bare_label, edges, body in zip(rest[0::4], rest[1::4], rest[2::4], bodies[1:], strict=True):
        label, box = label or bare_label, blocks.box_from(edges, _DEEPSEEK_GRID)
        # A table's box may come before its caption's, and the table itself after both.
        table_box = box if label == "table" else table_box if label.startswith("table") else None
        found = [replace(piece, box=table_box) if piece.table else piece for piece in markdown.read(body)]
        pieces += blocks.labelled(found, _DEEPSEEK_LABELS.get(label), box)
    return _for_task(task, pieces)


def _write_deepseek(task: Task, pieces: Sequence[Piece]) -> str:
    if task is Task.TEXT:  # asked without grounding
        return _write_markdown(task, pieces)
    labels = {kind: label for label, kind in _DEEPSEEK_LABELS.items()} | {Kind.TABLE: "table"}
    return "\n\n".join(
        f"<|ref|>{labels.get(piece.kind, 'text')}<|/ref|><|det|>[{writing.edges(piece, _DEEPSEEK_GRID)}]<|/det|>\n"
        f"{_write_markdown(task, [piece])}"
        for piece in pieces
    )


FORMATS = {
    "markdown": Format(_read_markdown, _write_markdown),
    "hunyuan": Format(_read_hunyuan, _write_markdown),
    "otsl": Format(_read_otsl, partial(_write_markdown, table=otsl.write_table)),
    "doctags": Format(doctags.read_served, doctags.write, no_fault, doctags.STRUCTURE, keeps_special_tokens=True),
    "chandra": Format(partial(_read_chandra, grid=1000), partial(_write_chandra, grid=1000, box="{} {} {} {}")),
    "chandra-1": Format(partial(_read_chandra, grid=1024), partial(_write_chandra, grid=1024, box="[{}, {}, {}, {}]")),
    "olmocr": Format(_read_olmocr, _write_olmocr, _olmocr_fault),
    "deepseek": Format(_read_deepseek, _write_deepseek, keeps_special_tokens=True),
}
