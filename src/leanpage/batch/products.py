"""What a run makes of each document that it has read. Light to import: a finished job needs only the settings."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from leanpage.batch.discovery import FIGURE_FOLDER_SUFFIX

if TYPE_CHECKING:
    from leanpage.conversion.document import Document
    from leanpage.conversion.options import Options
    from leanpage.document.model import Page
    from leanpage.inference.asking import Asker
    from leanpage.sources.opening import Source

ENDINGS = {"md": ".md", "html": ".html", "json": ".json", "chunks": ".chunks.jsonl"}
_IMAGE_ENDINGS = {"image/png": ".png", "image/jpeg": ".jpg"}


@dataclass(frozen=True, slots=True)
class Material:
    """What a product is made from, in a worker."""

    document: "Document"  # without its pages; its usage is whole once those have been taken
    pages: "Iterator[Page]"
    source: "Callable[[], Source] | None"  # None for a saved document
    options: "Options"
    model: "Asker | None"
    stem: str | None  # of the outputs' names; None if the one result goes to a stream
    put: Callable[[str, Iterable[bytes]], None]  # an output, by what follows the stem


class Product(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def endings(self) -> Iterable[str]:
        """Of the files that it writes for each input."""

    @property
    def needs_lines(self) -> bool:
        """A page's printed lines are half of its size."""

    @property
    def needs_languages(self) -> bool:
        """To find them is half the work of assembling a document, which only one worker can do."""

    @property
    def takes_saved(self) -> bool: ...

    @property
    def rereads_pages(self) -> bool:
        """Whether a model reads what the cheap readers cannot."""

    def settings(self) -> dict[str, Any]:
        """Beyond the options, as JSON. When they change, the outputs are made again."""

    def prepare(self) -> None:
        """Import what `make` needs, once for all forked workers."""

    def make(self, material: Material) -> list[str]:
        """Returns the problems beyond those of the pages. They make the result partial."""


def overlay_name(page: int) -> str:
    return f"{FIGURE_FOLDER_SUFFIX}/page-{page}-overlay.png"


@dataclass(frozen=True, slots=True)
class Renderings:
    """The product of `convert`. It holds a few pages at a time, however long the document."""

    formats: tuple[str, ...]
    overlay: bool = False

    name = "convert"
    takes_saved = False
    rereads_pages = True

    @property
    def endings(self) -> Iterable[str]:
        return [ENDINGS[name] for name in self.formats]

    @property
    def needs_lines(self) -> bool:
        return "json" in self.formats

    @property
    def needs_languages(self) -> bool:
        return self.formats != ("md",)

    def settings(self) -> dict[str, Any]:
        return {"to": sorted(self.formats), "overlay": self.overlay}

    def prepare(self) -> None:
        pass

    def make(self, material: Material) -> list[str]:
        """Figures come first, so that no finished file links to one that is missing."""
        from leanpage.batch.resume.packing import kept
        from leanpage.conversion.pipeline import overlays

        pages = kept(_with_figures_put(page, material) for page in material.pages)
        if self.overlay and material.source:
            for number, picture in overlays(material.source(), material.options, pages):
                material.put(overlay_name(number), [picture])
        for name in self.formats:
            material.put(ENDINGS[name], map(str.encode, _parts(name, material.document, pages)))
        return []


def text_of(document: "Document", format_: str) -> str:
    return "".join(_parts(format_, document, document.pages))


def _with_figures_put(page: "Page", material: Material) -> "Page":
    if material.stem is not None:
        for number, image in enumerate(filter(None, (block.image for block in page.blocks)), 1):
            name = f"{FIGURE_FOLDER_SUFFIX}/page-{page.number}-figure-{number}{_IMAGE_ENDINGS[image.media_type]}"
            image.path = material.stem + name
            material.put(name, [image.data or b""])
    return page


def _parts(format_: str, document: "Document", pages: "Iterable[Page]") -> Iterable[str]:
    from leanpage.document.storage import json_parts
    from leanpage.render.chunks import MAX_CHARACTERS, chunks_of
    from leanpage.render.html import html_parts
    from leanpage.render.markdown import markdown_parts
    from leanpage.render.passages import passages_of

    if format_ == "json":
        return json_parts(document, pages)
    if format_ == "html":
        return html_parts(pages, document.include_headers_footers, document.source)
    passages = passages_of(pages, document.include_headers_footers)
    if format_ == "md":
        return markdown_parts(passages)
    return (json.dumps(one, ensure_ascii=False) + "\n" for one in chunks_of(passages, document.source, MAX_CHARACTERS))
