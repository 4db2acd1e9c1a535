"""A converted file as an agent takes it in: an outline, parts, and the passages that match a query."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from leanpage.api.document import TROUBLED, Document
from leanpage.document.model import Kind, Page, Status
from leanpage.errors import UsageError
from leanpage.extraction.splitting import page_range
from leanpage.integrations.mcp.search import Index
from leanpage.languages.tokens import Vocabulary
from leanpage.options.values import PageSelection
from leanpage.pipeline.whole_file import with_chosen_pages
from leanpage.writers.chunks.packing import PATH_JOINT

PART_TOKENS, OUTLINE_TOKENS, PASSAGE_TOKENS = 4000, 1000, 200
_MOST_LISTED = 10  # pages that were read badly
_tokens = Vocabulary().tokens


class Part(NamedTuple):
    pages: list[int]
    text: str


class Reading:
    def __init__(self, document: Document) -> None:
        self.document = document

    def converted(self, part: int | None, pages: PageSelection | None) -> str:
        """A long file gives its outline, unless a part or pages are asked for. Raises UsageError and InputError."""
        parts = _parts(with_chosen_pages(self.document, pages)) if pages else self._parts
        if part is None and not pages and len(parts) > 1:
            return self._outline()
        if not 1 <= (part := 1 if part is None else part) <= len(parts):
            raise UsageError(
                f"part {part} was asked for, but there {'is 1' if len(parts) == 1 else f'are {len(parts)}'}"
            )
        more = f" Ask for part {part + 1} to read on." * (part < len(parts))
        place = [f"Part {part} of {len(parts)}, pages {page_range(parts[part - 1].pages)}.{more}"] * (len(parts) > 1)
        return "\n\n".join([*place, *(self.document.notes if part == 1 else ()), parts[part - 1].text])

    def passages(self, query: str, limit: int) -> str:
        found = [self._chunks[at] for at in self._index.best(query, limit)]
        advice = [] if found else ["No passage has any of these words. Try others, or read the outline."]
        return "\n\n".join([*map(_passage, found), *advice, *_troubles(self.document.pages)])

    @cached_property
    def _parts(self) -> list[Part]:
        return _parts(self.document)

    @cached_property
    def _chunks(self) -> list[dict[str, Any]]:
        return self.document.to_chunks(chunk_tokens=PASSAGE_TOKENS)

    @cached_property
    def _index(self) -> Index:
        return Index([chunk["embedding_text"] for chunk in self._chunks])

    def _outline(self) -> str:
        """With as many levels as fit."""
        document, pages, parts = self.document, self.document.pages, self._parts
        headings = [(page, block) for page in pages for block in page.blocks if block.kind is Kind.HEADING]
        for depth in range(6, 0, -1):
            shown = [(page, block) for page, block in headings if (block.level or 1) <= depth]
            lines = [
                f"{'  ' * ((block.level or 1) - 1)}- {block.text[:100]} (page {page.number})" for page, block in shown
            ]
            # A title alone is no outline.
            if _tokens("\n".join(lines)) <= OUTLINE_TOKENS or sum((one.level or 1) < depth for _, one in shown) < 3:
                break
        step = 1 + _tokens("\n".join(lines)) // (OUTLINE_TOKENS + 1)
        start = (
            f"It has {len(pages)} page{'s' * (len(pages) > 1)} and about {sum(_tokens(one.text) for one in parts):,} "
            f"tokens, in {len(parts)} parts. Call search to find a passage, or convert with pages or with part to read."
        )
        outline = "\n".join(["Outline:" if step == 1 else f"Outline, with one heading in {step}:", *lines[::step]])
        return "\n\n".join([start, *document.notes, *_troubles(pages), outline if lines else "It has no headings."])


def _parts(document: Document) -> list[Part]:
    parts, used = [Part([], "")], 0
    for number, text in (piece for page in document.pages for piece in _pieces(document, page)):
        if used + (tokens := _tokens(text)) > PART_TOKENS and parts[-1].text:
            parts.append(Part([], ""))
            used = 0
        used += tokens
        parts[-1] = Part([*parts[-1].pages, number], "\n".join(filter(None, (parts[-1].text, text))))
    return parts


def _pieces(document: Document, page: Page) -> Iterator[tuple[int, str]]:
    """A page that is longer than a part, as a sheet or a Word file may be, is cut as for chunks."""
    alone = replace(document, pages=[page])
    if _tokens(text := alone.to_markdown(page_markers=True)) <= PART_TOKENS:
        yield page.number, text
        return
    yield page.number, replace(alone, pages=[replace(page, blocks=[])]).to_markdown(page_markers=True)
    yield from ((page.number, chunk["text"] + "\n") for chunk in alone.to_chunks(chunk_tokens=PART_TOKENS // 2))


def _passage(chunk: dict[str, Any]) -> str:
    pages, printed = (
        page_range(chunk["pages"]),
        "-".join(dict.fromkeys(chunk["page_labels"][:: max(len(chunk["pages"]) - 1, 1)])),
    )
    facts = [f"page {pages}" + f" (printed as {printed})" * (printed != pages)]
    facts += (one["locator"] for one in chunk.get("locators", ())[:1])
    facts += [f"{chunk['status']}, so it may be wrong or incomplete"] * (chunk["status"] != Status.OK)
    return f"[{'; '.join(facts)}] {PATH_JOINT.join(chunk['headings'][-3:])}".rstrip() + f"\n{chunk['text']}"


def _troubles(pages: Sequence[Page]) -> list[str]:
    numbers = [str(page.number) for page in pages if page.status in TROUBLED]
    listed = ", ".join(numbers[:_MOST_LISTED]) + " and more" * (len(numbers) > _MOST_LISTED)
    return [f"Text may be missing or wrong on these pages, which were read badly: {listed}."] * bool(numbers)
