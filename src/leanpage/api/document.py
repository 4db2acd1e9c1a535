"""The Document that users hold: the data, with its renderings."""

import os
import re
from collections import Counter
from dataclasses import asdict, dataclass, fields, replace
from html import escape
from pathlib import Path
from typing import Any, Self, TypeVar

from leanpage.api.rendering import rendering_of
from leanpage.api.tables import DocumentTable
from leanpage.document.model import Block, DocumentData, Rendering, Status
from leanpage.errors import InputError, UsageError, cause_of
from leanpage.options import Options, with_options
from leanpage.sources.saved import load_figures
from leanpage.writers.chunks.records import chunks_of
from leanpage.writers.chunks.sizes import size_of
from leanpage.writers.figures import linked_figures
from leanpage.writers.html import body_parts, html_parts
from leanpage.writers.markdown import document_parts
from leanpage.writers.passages import Text, captions_of, passages_of
from leanpage.writers.registry import writer_named
from leanpage.writers.text import text_parts
from leanpage.writing import portable_name, write_atomically

D = TypeVar("D", bound=DocumentData)

TROUBLED = (Status.DEGRADED, Status.FAILED)  # pages whose text may be missing or wrong
_SHOWN_PAGES, _SHOWN_ROWS, _SHOWN_BLOCKS = 3, 30, 60  # in a notebook


@dataclass(repr=False)
class Document(DocumentData):
    """A converted file. Where `include_headers_footers` is None, it is as when the file was converted."""

    def __repr__(self) -> str:
        troubled = Counter(page.status for page in self.pages if page.status in TROUBLED)
        facts = [
            f"{len(self.pages)} page{'s' * (len(self.pages) != 1)}",
            *(f"{n} {one}" for one, n in troubled.items()),
        ]
        tokens = self.usage.input_tokens + self.usage.output_tokens
        return f"<Document {self.source!r}: {', '.join([*facts, f'{tokens:,} tokens spent'])}>"

    def _repr_html_(self) -> str:
        """Its start, for a notebook."""
        pages = [
            replace(page, blocks=list(map(_shortened, page.blocks[:_SHOWN_BLOCKS])))
            for page in self.pages[:_SHOWN_PAGES]
        ]
        more = "<p>…</p>" * (pages != self.pages)
        body = "".join(body_parts(pages, self.include_headers_footers))
        return (
            f'<p><code>{escape(repr(self))}</code></p><div style="max-height: 40em; overflow: auto">{body}{more}</div>'
        )

    @property
    def tables(self) -> list[DocumentTable]:
        texts = [one for one in passages_of(self.pages, self.include_headers_footers) if isinstance(one, Text)]
        captions = {at: texts[caption].block.text for at, caption in captions_of(texts).items()}
        return [
            DocumentTable(
                sorted({place.page for place in one.places}), captions.get(at), one.block.locator, one.block.table
            )
            for at, one in enumerate(texts)
            if one.block.table
        ]

    def to_markdown(self, *, include_headers_footers: bool | None = None, page_markers: bool | None = None) -> str:
        markers = self.rendering.page_markers if page_markers is None else page_markers
        return "".join(document_parts(self.pages, self._shows_furniture(include_headers_footers), markers))

    def to_html(self, *, include_headers_footers: bool | None = None) -> str:
        """A page that needs no other file: its styles and figures are inside it."""
        return "".join(html_parts(self.pages, self._shows_furniture(include_headers_footers), self.source))

    def to_chunks(
        self,
        *,
        max_characters: int | None = None,
        include_headers_footers: bool | None = None,
        chunk_tokens: int | None = None,
        chunk_overlap: int | None = None,
        tokenizer: str | os.PathLike[str] | None = None,
    ) -> list[dict[str, Any]]:
        """Pieces for retrieval, of at most 2,000 characters unless a size was given here or when converting."""
        given = {"chunk_tokens": chunk_tokens, "chunk_overlap": chunk_overlap, "tokenizer": tokenizer}
        if max_characters is None:
            options = with_options(Options().updated(**asdict(self.rendering)), given)
            size = size_of(rendering_of(options.output))
        elif any(value is not None for value in given.values()):
            raise UsageError("size chunks either by max_characters or in tokens")
        else:
            size = size_of(Rendering(), max_characters)
        return list(chunks_of(self.pages, self._shows_furniture(include_headers_footers), self.source, size))

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Writes NAME.md, with its figures in NAME_files, and returns its path. It replaces an earlier one."""
        name = portable_name(re.split(r"[/\\]", self.source)[-1]) or "document"
        stem = Path(name).stem
        if Path(folder, f"{stem}.md").resolve() == Path(self.source).resolve():
            stem = name
        pages = [
            replace(page, blocks=[replace(one, image=one.image and replace(one.image)) for one in page.blocks])
            for page in self.pages
        ]
        for ending, data in (figure for page in pages for figure in linked_figures(page, stem)):
            write_atomically(Path(folder, stem + ending), data)
        write_atomically(path := Path(folder, f"{stem}.md"), replace(self, pages=pages).to_markdown().encode())
        return path

    def to_text(self, *, include_headers_footers: bool | None = None) -> str:
        return "".join(text_parts(passages_of(self.pages, self._shows_furniture(include_headers_footers))))

    def to_docx(self) -> bytes:
        return self._written("docx")

    def to_xlsx(self) -> bytes:
        """A workbook with a sheet for each table."""
        return self._written("xlsx")

    def to_json(self) -> str:
        """Everything, headers and footers too. `Document.from_json` reads it back."""
        from leanpage.document.storage import dump

        return dump(self)

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        from leanpage.document.storage import parse

        return as_instance_of(parse(text), cls)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Open a saved JSON file, with those of its figures that still lie beside it."""
        path = Path(path)
        try:
            document = cls.from_json(path.read_bytes())
        except OSError as error:
            raise InputError(f"{path}: cannot be read: {cause_of(error)}") from error
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        load_figures(document, path)
        return document

    def _written(self, format_: str) -> bytes:
        return b"".join(writer_named(format_).write(replace(self, notes=[]), self.pages))

    def _shows_furniture(self, asked: bool | None) -> bool:
        return self.include_headers_footers if asked is None else asked


def as_instance_of(data: DocumentData, class_: type[D]) -> D:
    """The same data, as an instance of a subclass."""
    return class_(**{field.name: getattr(data, field.name) for field in fields(DocumentData)})


def _shortened(block: Block) -> Block:
    if not block.table or block.table.rows <= _SHOWN_ROWS:
        return block
    cells = [cell for cell in block.table.cells if cell.row < _SHOWN_ROWS]
    return replace(block, table=replace(block.table, rows=_SHOWN_ROWS, cells=cells))
