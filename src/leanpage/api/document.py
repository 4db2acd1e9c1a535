"""The Document that users hold: the data, with its renderings."""

import os
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Self, TypeVar

from leanpage.document.model import DocumentData
from leanpage.errors import InputError, cause_of
from leanpage.sources.saved import load_figures
from leanpage.writers.chunks import MAX_CHARACTERS, chunks_of
from leanpage.writers.html import html_parts
from leanpage.writers.markdown import to_markdown
from leanpage.writers.passages import passages_of
from leanpage.writers.registry import writer_named
from leanpage.writers.text import text_parts

D = TypeVar("D", bound=DocumentData)


@dataclass
class Document(DocumentData):
    """A converted file. Where `include_headers_footers` is None, it is as when the file was converted."""

    def to_markdown(self, *, include_headers_footers: bool | None = None) -> str:
        return to_markdown(passages_of(self.pages, self._shows_furniture(include_headers_footers)))

    def to_html(self, *, include_headers_footers: bool | None = None) -> str:
        """A page that needs no other file: its styles and figures are inside it."""
        return "".join(html_parts(self.pages, self._shows_furniture(include_headers_footers), self.source))

    def to_chunks(
        self, *, max_characters: int = MAX_CHARACTERS, include_headers_footers: bool | None = None
    ) -> list[dict[str, Any]]:
        """Pieces for retrieval, each with its heading path, pages and boxes."""
        passages = passages_of(self.pages, self._shows_furniture(include_headers_footers))
        return list(chunks_of(passages, self.source, max_characters))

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
