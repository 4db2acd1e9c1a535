"""A page in the shape of Mistral's OCR answer."""

import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any, Literal

from pydantic import BaseModel, Field

from leanpage.document.geometry import Box
from leanpage.document.model import Block, Image, Kind, Page
from leanpage.server.results import data_url
from leanpage.writers.html import table_html
from leanpage.writers.markdown import block_markdown, to_markdown
from leanpage.writers.passages import passages_of

DPI = 200  # at which a PDF's points are given as pixels
_CORNERS = ("top_left_x", "top_left_y", "bottom_right_x", "bottom_right_y")
_TYPES = {Kind.HEADING: "title", Kind.LIST_ITEM: "list", Kind.FIGURE: "image", Kind.FORMULA: "equation"}
_TYPES |= {Kind.PARAGRAPH: "text", Kind.FOOTNOTE: "text"}  # the other kinds have the same names
_PLACEHOLDER = re.compile(r"^!\[\]\(((img|tbl)-\d+\.\w+)\)$", re.MULTILINE)


class OcrOptions(BaseModel):
    include_image_base64: bool | None = None
    image_limit: int | None = Field(None, ge=0)
    image_min_size: int | None = Field(None, ge=0)
    table_format: Literal["markdown", "html"] | None = None
    extract_header: bool | None = None
    extract_footer: bool | None = None
    include_blocks: bool | None = True  # Mistral's default
    confidence_scores_granularity: Literal["word", "page", "block"] | None = None


class Pages:
    """Figures and tables are numbered through the document."""

    def __init__(self, options: OcrOptions, annotate: Callable[[bytes], str | None]) -> None:
        self._options, self._annotate = options, annotate
        self._figures, self._tables = 0, itertools.count()

    def page(self, page: Page) -> dict[str, Any]:
        options, scale = self._options, DPI / 72 if page.unit == "pt" else 1
        parts: dict[str, list[Any]] = {"images": [], "tables": [], "blocks": []}
        shown = [self._placed(block, scale, parts) for block in page.blocks]
        apart = {Kind.HEADER: options.extract_header, Kind.FOOTER: options.extract_footer}
        markdown = to_markdown(passages_of([replace(page, blocks=[b for b in shown if not apart.get(b.kind)])], True))
        markdown = _PLACEHOLDER.sub(
            lambda link: "!" * (link[2] == "img") + f"[{link[1]}]({link[1]})", markdown
        ).rstrip()
        margins = {
            kind.value: ("\n".join(block.text for block in page.blocks if block.kind is kind) or None)
            if wanted
            else None
            for kind, wanted in apart.items()
        }
        size = {"dpi": DPI, "width": round(page.width * scale), "height": round(page.height * scale)}
        return {
            "index": page.number - 1,
            "markdown": markdown,
            "dimensions": size if page.width else None,
            **parts,
            **({} if options.include_blocks else {"blocks": None}),
            **margins,
            "hyperlinks": list(dict.fromkeys(mark.url for block in page.blocks for mark in block.marks if mark.url)),
            "confidence_scores": self._scores(page.blocks, markdown),
            "status": page.status,
            "reason": page.reason,
        }

    def _placed(self, block: Block, scale: float, parts: dict[str, list[Any]]) -> Block:
        """Adds it to the parts, and returns what stands for it in the Markdown."""
        options, box = self._options, block.box or Box(0, 0, 0, 0)  # Mistral's clients need corners
        corners = dict(zip(_CORNERS, (round(edge * scale) for edge in box), strict=True))
        entry: dict[str, Any] = {"type": _TYPES.get(block.kind, block.kind), **corners, "content": block.text}
        parts["blocks"].append(entry)
        if options.confidence_scores_granularity == "block":
            entry["confidence_scores"] = {"average_content_confidence_score": _confidence(block)}
        if block.table:
            entry["content"] = table_html(block.table) if options.table_format == "html" else block_markdown(block)
            if options.table_format:
                name = entry["table_id"] = f"tbl-{next(self._tables)}.{options.table_format.replace('markdown', 'md')}"
                parts["tables"].append({"id": name, "content": entry["content"], "format": options.table_format})
                return Block(Kind.FIGURE, "", block.box, block.reader, image=Image("", path=name))
        if block.kind is not Kind.FIGURE:
            return block
        is_small = bool(block.box) and min(box.width, box.height) * scale < (options.image_min_size or 0)
        if not block.image or not block.image.data or is_small or self._figures == options.image_limit:
            entry["type"] = "text"  # an image's block must name its image
            return replace(block, image=None)
        image, data = block.image, block.image.data
        name = entry["image_id"] = f"img-{self._figures}.{image.media_type.partition('/')[2]}"
        encoded = data_url(image.media_type, data) if options.include_image_base64 else None
        parts["images"].append(
            {"id": name, **corners, "image_base64": encoded, "image_annotation": self._annotate(data)}
        )
        self._figures += 1
        return replace(block, image=replace(image, path=name))

    def _scores(self, blocks: Sequence[Block], markdown: str) -> dict[str, Any] | None:
        granularity = self._options.confidence_scores_granularity
        if not granularity or not (scores := [_confidence(block) for block in blocks if block.text]):
            return None
        words = {"word_confidence_scores": list(_words(blocks, markdown))} if granularity == "word" else {}
        return {"average_page_confidence_score": fmean(scores), "minimum_page_confidence_score": min(scores), **words}


def _confidence(block: Block) -> float:
    return 1.0 if block.confidence is None else block.confidence


def _words(blocks: Sequence[Block], markdown: str) -> Iterator[dict[str, Any]]:
    """A word has its block's confidence. One that the Markdown spells otherwise, or lacks, is left out."""
    at = 0
    for block in blocks:
        if (start := markdown.find(text := block_markdown(block) if block.text else "", at)) < 0:
            continue
        at = start + len(text)
        for word in re.finditer(r"\S*\w\S*", text):
            yield {"text": word[0], "confidence": _confidence(block), "start_index": start + word.start()}
