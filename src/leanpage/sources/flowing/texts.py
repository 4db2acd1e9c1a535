"""Web pages, Markdown and plain text."""

import re
from functools import cache
from typing import TYPE_CHECKING, BinaryIO

from lxml import etree

from leanpage.document.model import Block, Kind, Metadata, Page
from leanpage.errors import InputError
from leanpage.sources.flowing.blocks import page_of, stated, stated_page
from leanpage.sources.flowing.limits import MAX_TEXT_BYTES, whole
from leanpage.sources.flowing.markup import Element, apply_style_sheet, text_of
from leanpage.sources.flowing.runs import printable
from leanpage.sources.protocol import OpenOptions, StatedFile
from leanpage.textfiles import document_text

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_PARAGRAPH = re.compile(r"(?:.*\S.*(?:\n|\Z))+|.*\n")


def open_html(stream: BinaryIO, options: OpenOptions) -> StatedFile:
    root = parsed_html(document_text(whole(stream, MAX_TEXT_BYTES), options.encoding))
    title = " ".join((root.findtext("head/title") or "").split())
    return StatedFile([page_of(root)], Metadata(title) if title else None)


def open_markdown(stream: BinaryIO, options: OpenOptions) -> StatedFile:
    text = document_text(whole(stream, MAX_TEXT_BYTES), options.encoding)
    return StatedFile([page_of(parsed_html(_markdown().render(text)))])


def open_text(stream: BinaryIO, options: OpenOptions) -> StatedFile:
    """A form feed starts a page."""
    pages, line = list[Page](), 1
    for text in document_text(whole(stream, MAX_TEXT_BYTES), options.encoding).rstrip().split("\f"):
        pages.append(stated_page(len(pages) + 1, paragraphs_of(text, line)))
        line += text.count("\n")
    return StatedFile(pages)


def paragraphs_of(text: str, line: int = 1) -> list[Block]:
    """Blank lines part them. `line` is the number of the first."""
    blocks = []
    for found in _PARAGRAPH.finditer(printable(text)):
        if lines := [one.strip() for one in found[0].strip().splitlines()]:
            place = f"line {line}" if len(lines) == 1 else f"lines {line}-{line + len(lines) - 1}"
            blocks.append(stated(Kind.PARAGRAPH, "\n".join(lines), place))
        line += found[0].count("\n")
    return blocks


def parsed_html(text: str) -> Element:
    """Raises InputError."""
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True, no_network=True)
    # The parser would drop what follows these end tags, where a browser shows it.
    root = etree.fromstring(re.sub(r"(?i)</(?:body|html)\s*>", "", text).encode(errors="replace"), parser)
    if any("depth" in error.message for error in parser.error_log.filter_from_fatals()):
        raise InputError("its elements lie within each other more than the limit of 2,048 deep")
    root = etree.Element("html") if root is None else root
    apply_style_sheet(root, "".join(map(text_of, root.iter("style"))))
    return root


@cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt
    from mdit_py_plugins.dollarmath import dollarmath_plugin
    from mdit_py_plugins.footnote import footnote_plugin
    from mdit_py_plugins.front_matter import front_matter_plugin

    markdown = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])
    markdown.use(footnote_plugin).use(front_matter_plugin)
    return markdown.use(dollarmath_plugin, allow_labels=False, allow_space=False, allow_digits=False)
