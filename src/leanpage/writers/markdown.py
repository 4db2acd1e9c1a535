"""Markdown, in GitHub's dialect. Whatever a page says stays text: it never becomes markup."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from html import escape
from urllib.parse import quote

from leanpage.document.bidi import reads_from_right
from leanpage.document.content import TICKED, UNTICKED
from leanpage.document.model import Block, DocumentData, Kind, Mark, MarkStyle, Page, Table
from leanpage.writers.html import table_html, wrap_in_tag
from leanpage.writers.inline import marked_lines, note_name, note_text, own_label, render_inline, safe_url
from leanpage.writers.maths import display_markdown, inline_markdown
from leanpage.writers.passages import Gap, Passage, passages_of

_SPECIAL = re.compile(
    r"[*`$~]"
    r"|\\(?![^\W_]| )"  # a backslash only escapes punctuation
    r"|(?<![^\W_])_|_(?![^\W_])"  # within a word, an underscore is plain
    r"|<(?![ \d=])|<(?=[^ <]*@)"
    r"|&(?=#?\w+;)"
    r"|\](?=[(:])|\[(?=\^)"
)
_PLAIN = re.compile(r"[^*`$~\\_<&\[\]\n]*")
_AROUND_STARS = " \n.,;:?()“”"
_ENTITIES = {"<": "&lt;", "&": "&amp;"}
_BLOCK_START = re.compile(r"#{1,6}(?= |$)|>|[-+](?= |$)|[-=|:][-=|: ]*$")
_NOTE_BEFORE_SIGN = re.compile(r"(\[\^[\w-]+\])(?=[(:])")  # which would make it a link, or the note itself
_ORDERED_START = re.compile(r"(\d{1,9})([.)](?: |$))")


def to_markdown(passages: Iterable[Passage]) -> str:
    return "".join(markdown_parts(passages))


def markdown_parts(passages: Iterable[Passage]) -> Iterator[str]:
    last = ""
    indents = [0]  # where the text of each open list item starts
    for passage in passages:
        in_list, gap = len(indents) > 1, "\n\n"
        if isinstance(passage, Gap):
            indents, text = [0], f"<!-- {re.sub('[<>]', ' ', str(passage))} -->"
        elif passage.block.kind is Kind.LIST_ITEM:
            del indents[passage.block.level or 1 :]
            bullet, item = _list_item(passage.block)
            # An ordered list can only interrupt its parent's text if it starts at 1.
            opens_midway = bullet not in ("- ", "1. ") and len(indents) > 1 and not last.startswith(" " * indents[-1])
            gap, text = "\n" if in_list and not opens_midway else gap, " " * indents[-1] + bullet + item
            indents.append(indents[-1] + len(bullet))
        elif text := block_markdown(passage.block):
            indents = [0]
        else:
            continue
        yield gap + text if last else text
        last = text
    if last:
        yield "\n"


def block_markdown(block: Block) -> str:
    if block.table:
        return table_markdown(block.table)
    if block.kind is Kind.HEADING:
        title = re.sub(r"(?<!\S)#+$", _escaped, line_markdown(block.text, block.marks))
        return f"{'#' * min(max(block.level or 1, 1), 6)} {title}"
    if block.kind is Kind.CODE:
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", block.text))])
        return f"{fence}\n{block.text}\n{fence}"
    if block.kind is Kind.FORMULA:
        return display_markdown(block)
    if block.kind is Kind.FIGURE:
        alt = re.sub(r"[\s\[\]<>\\]+", " ", block.description or "").strip()
        path = block.image and block.image.path
        link = [f"![{_escape(alt)}]({quote(path)})" if path else f"<!-- figure{': ' * bool(alt)}{alt} -->"]
        labels = "\n".join(_paragraph(line, ()) for line in block.text.splitlines())
        return "\n\n".join([*link, labels] if labels else link)
    if label := own_label(block):
        return f"[^{note_name(label)}]: {_paragraph(*note_text(block, label))}"
    if block.box is None and "\n" in block.text:  # its lines were broken on purpose, as an address's are
        return "  \n".join(_paragraph(*line) for line in marked_lines(block.text, block.marks))
    return _paragraph(block.text, block.marks)


def table_markdown(table: Table) -> str:
    if any(cell.row_span > 1 or cell.column_span > 1 for cell in table.cells):
        return table_html(table, ' dir="rtl"' * reads_from_right([table.text()]), _wrap_in_html)
    rows = [[line_markdown(cell.text, cell.marks).replace("|", r"\|") for cell in row] for row in table.by_row()]
    rows.insert(1, ["---"] * table.columns)
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _list_item(block: Block) -> tuple[str, str]:
    marker = block.marker or "•"
    if marker == "•":
        return "- ", _paragraph(block.text, block.marks)
    if _ORDERED_START.fullmatch(marker):
        return f"{marker} ", _paragraph(block.text, block.marks)
    return (
        "- ",
        f"{marker if marker in (TICKED, UNTICKED) else _escape(marker)} {line_markdown(block.text, block.marks)}",
    )


def _paragraph(text: str, marks: Sequence[Mark]) -> str:
    line = line_markdown(text, marks).strip()
    if match := _ORDERED_START.match(line):
        return f"{match[1]}\\{line[match.end(1) :]}"
    if _BLOCK_START.match(line):
        return "&#61;" + line[1:] if line[0] == "=" else "\\" + line
    return line


def line_markdown(text: str, marks: Sequence[Mark]) -> str:
    if not marks and _PLAIN.fullmatch(text):  # as are most of a large sheet's cells
        return text
    kept = [mark for mark in marks if _can_be_written(text, mark)]
    plain = _signs_without_effect(text, kept)
    line = render_inline(text.replace("\n", " "), kept, partial(_escape, plain=plain), partial(_wrap, line=text))
    return _NOTE_BEFORE_SIGN.sub(r"\1\\", line) if "[^" in line else line


def _signs_without_effect(text: str, marks: Sequence[Mark]) -> str:
    """A dollar before a digit closes no formula, and stars after a word open no emphasis, as in "$5" and "0.42**"."""
    styles = {mark.style for mark in marks}
    dollars = MarkStyle.MATH not in styles and not re.search(r"\$(?!\d)", text)
    stars = not marks and not re.search(r"^\s*\*|\*[^* ]", text)
    return "$" * dollars + "*" * stars


def _can_be_written(text: str, mark: Mark) -> bool:
    before, after = text[max(mark.start - 1, 0) : mark.start], text[mark.end : mark.end + 1]
    if mark.style is MarkStyle.LINK:  # a bracket would end its text early, and "!" would make it an image
        # An address links by itself.
        is_own_address = text[mark.start : mark.end].rstrip("/.,;") == (mark.url or "").rstrip("/")
        return not is_own_address and before != "!" and not re.search(r"[\[\]]", text[mark.start : mark.end])
    # Inside a word, stars may be shown as stars.
    return mark.style not in (MarkStyle.BOLD, MarkStyle.ITALIC) or not (before + after).strip(_AROUND_STARS)


def _escape(text: str, plain: str = "") -> str:
    return _SPECIAL.sub(lambda match: match[0] if match[0] in plain else _escaped(match), text)


def _escaped(match: re.Match[str]) -> str:
    return _ENTITIES.get(match[0], "\\" + match[0])


def _wrap_in_html(text: str, mark: Mark) -> str:
    if mark.style is MarkStyle.FOOTNOTE:  # Markdown's notes do not reach into HTML
        return text
    return escape(inline_markdown(text), quote=False) if mark.style is MarkStyle.MATH else wrap_in_tag(text, mark)


def _wrap(text: str, mark: Mark, line: str) -> str:
    if mark.style is MarkStyle.MATH:
        return inline_markdown(text)
    if mark.style is MarkStyle.FOOTNOTE:
        return f"[^{note_name(mark)}]"
    if mark.style is MarkStyle.STRUCK:  # tildes between a letter and a sign would be shown as tildes
        edges = ((line[max(mark.start - 1, 0) : mark.start], text[0]), (line[mark.end : mark.end + 1], text[-1]))
        if all(not outside.strip() or inside.isalnum() for outside, inside in edges):
            return f"~~{text}~~"
    if mark.style is MarkStyle.LINK:
        return f"[{text}]({safe_url(mark.url or '')})"
    if mark.style in (MarkStyle.BOLD, MarkStyle.ITALIC):
        stars = "**" if mark.style is MarkStyle.BOLD else "*"
        return f"{stars}{text}{stars}" if any(map(str.isalnum, text)) else text
    return wrap_in_tag(text, mark)


def document_parts(pages: Iterable[Page], include_furniture: bool, page_markers: bool) -> Iterator[str]:
    """With markers, nothing is joined across pages, so that all text follows the marker of its own page."""
    if not page_markers:
        yield from markdown_parts(passages_of(pages, include_furniture))
        return
    attachment = None
    for number, page in enumerate(pages):
        own = replace(page, attachment=None) if page.attachment == attachment else page
        text, attachment = to_markdown(passages_of([own], include_furniture)), page.attachment
        yield "\n" * bool(number) + f"<!-- page {page.number} -->\n" + "\n" * bool(text) + text


def write(document: DocumentData, pages: Iterable[Page]) -> Iterable[bytes]:
    return map(str.encode, document_parts(pages, document.include_headers_footers, document.rendering.page_markers))
