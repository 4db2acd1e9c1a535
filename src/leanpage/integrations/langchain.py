"""A document loader for LangChain."""

from collections.abc import Iterator
from typing import Unpack

from leanpage.integrations.loading import Locations, Unit, checked_unit, records_of
from leanpage.options import Arguments

try:
    from langchain_core.document_loaders import BaseLoader
    from langchain_core.documents import Document
except ImportError as error:
    raise ImportError("this needs LangChain: pip install 'leanpage[langchain]'") from error

__all__ = ["LeanpageLoader"]


class LeanpageLoader(BaseLoader):
    """Loads files, folders or URLs as Markdown, by "document", "page" or "chunk". It takes the options of `convert`.

    A file that cannot be read raises its error, or with `skip_errors` gives a warning.
    """

    def __init__(
        self, path: Locations, *, by: Unit = "page", skip_errors: bool = False, **options: Unpack[Arguments]
    ) -> None:
        self._path, self._by, self._skip_errors, self._options = path, checked_unit(by), skip_errors, options

    def lazy_load(self) -> Iterator[Document]:
        for id_, text, metadata in records_of(self._path, self._by, self._skip_errors, self._options):
            yield Document(text, id=id_, metadata=metadata)
