"""HTML that opens on its own."""

import base64
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from html import escape
from itertools import groupby
from urllib.parse import quote

from leanpage.document.bidi import has_leftward_letters, reads_from_right
from leanpage.document.content import TICKED, UNTICKED
from leanpage.document.model import Block, DocumentData, Image, Kind, Mark, MarkStyle, Page, Table
from leanpage.writers.inline import Wrap, note_name, own_label, render_inline, safe_url
from leanpage.writers.maths import mathml
from leanpage.writers.passages import Gap, Passage, Place, Text, passages_of

_TAGS = {
    MarkStyle.BOLD: "strong",
    MarkStyle.ITALIC: "em",
    MarkStyle.SUPERSCRIPT: "sup",
    MarkStyle.SUBSCRIPT: "sub",
    MarkStyle.STRUCK: "del",
}
_HEAD = """<!DOCTYPE html>
<html{lang}>
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data: 'self'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
body {{ font: 16px/1.55 system-ui, sans-serif; max-width: 52rem; margin: 2rem auto; padding: 0 1rem; }}
table {{ border-collapse: collapse; margin: 1rem 0; display: block; overflow-x: auto; }}
th, td {{ border: 1px solid #bbb; padding: .25rem .6rem; text-align: start; vertical-align: top; }}
th, pre {{ background: #f3f3f3; }}
pre {{ padding: .75rem; overflow-x: auto; }}
figure {{ margin: 1rem 0; }}
img {{ max-width: 100%; }}
li.marked {{ list-style: none; }}
li.marked > .marker {{ display: inline-block; min-width: 1.6em; margin-inline-start: -1.9em; }}
.formula {{ display: flex; align-items: center; gap: 1rem; padding: .5rem 0; overflow: auto hidden; }}
.formula > :first-child {{ flex: 1; }}
.caption {{ font-style: italic; }}
.footnote, .header, .footer, figcaption {{ font-size: .85em; color: #555; }}
.gap {{ border-inline-start: 4px solid #c33; padding: .5rem .75rem; background: #fdf0f0; }}
</style>
</head>
<body>
"""


def html_parts(pages: Iterable[Page], include_furniture: bool, source: str) -> Iterator[str]:
    """Goes through the pages twice, as the title and the language come first."""
    title, lengths = None, Counter[str | None]()
    for block in (block for page in pages for block in page.blocks if include_furniture or not block.is_furniture):
        title = block.text if title is None and block.kind is Kind.HEADING else title
        lengths[block.language] += len(block.text)
    lang = _lang(max(filter(None, lengths), key=lengths.__getitem__, default=None))
    yield _HEAD.format(title=escape(title or source.replace("\\", "/").rpartition("/")[2]), lang=lang)
    yield from body_parts(pages, include_furniture)
    yield "</body>\n</html>\n"


def body_parts(pages: Iterable[Page], include_furniture: bool) -> Iterator[str]:
    for is_list, run in groupby(
        passages_of(pages, include_furniture),
        lambda passage: isinstance(passage, Text) and passage.block.kind is Kind.LIST_ITEM,
    ):
        for part in _lists(item for item in run if isinstance(item, Text)) if is_list else map(_element, run):
            yield part + "\n"


def block_html(block: Block, page: int) -> str:
    """One block by itself. A figure's picture is left out."""
    text = Text(replace(block, image=None), [Place(page, block.box)], [])
    return "".join(_lists([text])) if block.kind is Kind.LIST_ITEM else _element(text)


def table_html(table: Table, attributes: str = "", wrap: Wrap | None = None) -> str:
    rows = []
    for number, cells in enumerate(table.by_row()):
        tag, row = "th" if number < table.header_rows else "td", ""
        for cell in cells:
            spans = {"rowspan": cell.row_span, "colspan": cell.column_span}
            extent = "".join(f' {name}="{span}"' for name, span in spans.items() if span > 1)
            row += f"<{tag}{extent}>{_inline(cell.text, cell.marks, wrap)}</{tag}>"
        rows.append(f"<tr>{row}</tr>")
    return "\n".join([f"<table{attributes}>", *rows, "</table>"])


def wrap_in_tag(text: str, mark: Mark) -> str:
    if mark.style is MarkStyle.MATH:
        return mathml(text, display=False)
    if mark.style is MarkStyle.LINK:
        return f'<a href="{escape(safe_url(mark.url or ""))}">{text}</a>'
    if mark.style is MarkStyle.FOOTNOTE:
        return f'<a href="#note-{note_name(mark)}">{text}</a>'
    return f"<{_TAGS[mark.style]}>{text}</{_TAGS[mark.style]}>"


def _inline(text: str, marks: Sequence[Mark], wrap: Wrap | None = None) -> str:
    return render_inline(
        text, marks, lambda piece: escape(piece, quote=False).replace("\n", "<br>"), wrap or wrap_in_tag
    )


def _attributes(text: Text) -> str:
    return f'{_lang(text.block.language)} dir="{_direction(text.block)}" data-page="{text.places[0].page}"'


def _direction(block: Block) -> str:
    """A browser would go by the first letter alone."""
    return "rtl" if reads_from_right([block.text]) else "ltr" if has_leftward_letters(block.text) else "auto"


def _lang(language: str | None) -> str:
    return f' lang="{escape(language)}"' if language else ""


def _element(passage: Passage) -> str:
    if isinstance(passage, Gap):
        return f'<p class="gap" role="note">{escape(str(passage))}</p>'
    block, attributes = passage.block, _attributes(passage)
    if block.table:
        return table_html(block.table, attributes)
    if block.kind is Kind.CODE:
        return f"<pre{attributes}><code>{escape(block.text, quote=False)}</code></pre>"
    if block.kind is Kind.FORMULA:
        number = f"<span>{escape(block.marker)}</span>" if block.marker else ""
        return f'<div class="formula"{attributes}>{mathml(block.text, display=True)}{number}</div>'
    if block.kind is Kind.FIGURE:
        labels = escape(block.text, quote=False).replace("\n", "<br>\n")
        caption = f"<figcaption>{labels}</figcaption>" if labels else ""
        return f"<figure{attributes}>{_image(block.image, escape(block.description or ''))}{caption}</figure>"
    tag = f"h{min(max(block.level or 1, 1), 6)}" if block.kind is Kind.HEADING else "p"
    role = "" if block.kind in (Kind.HEADING, Kind.PARAGRAPH) else f' class="{block.kind}"'
    label = own_label(block)
    attributes += f' id="note-{note_name(label)}"' if label else ""
    return f"<{tag}{role}{attributes}>{_inline(block.text, [mark for mark in block.marks if mark != label])}</{tag}>"


def _image(image: Image | None, alt: str) -> str:
    if image and image.data:
        return f'<img alt="{alt}" src="data:{escape(image.media_type)};base64,{base64.b64encode(image.data).decode()}">'
    return f'<img alt="{alt}" src="{quote(image.path)}">' if image and image.path else ""


def _lists(items: Iterable[Text]) -> Iterator[str]:
    open_tags: list[str] = []
    for item in items:
        level, tag = min(item.block.level or 1, len(open_tags) + 1), _list_tag(item.block)
        while len(open_tags) > level or (len(open_tags) == level and open_tags[-1] != tag):
            yield f"</li></{open_tags.pop()}>"
        direction = ' dir="rtl"' * (_direction(item.block) == "rtl")
        yield "</li>" if len(open_tags) == level else f"<{tag}{direction}>"
        open_tags[level - 1 :] = [tag]
        yield _item(item)
    yield from (f"</li></{tag}>" for tag in reversed(open_tags))


def _list_tag(block: Block) -> str:
    return "ul" if block.marker in (None, "•", TICKED, UNTICKED) else "ol"


def _item(item: Text) -> str:
    """The page's own marker is kept, because a contract's clauses are cited by it."""
    marker, text = item.block.marker, _inline(item.block.text, item.block.marks)
    if marker in (None, "•"):
        return f"<li{_attributes(item)}>{text}"
    if marker in (TICKED, UNTICKED):
        shown = f'<input type="checkbox" disabled{" checked" * (marker == TICKED)}>'
    else:
        shown = escape(marker or "")
    return f'<li class="marked"{_attributes(item)}><span class="marker">{shown}</span> {text}'


def write(document: DocumentData, pages: Iterable[Page]) -> Iterable[bytes]:
    return map(str.encode, html_parts(pages, document.include_headers_footers, document.source))
