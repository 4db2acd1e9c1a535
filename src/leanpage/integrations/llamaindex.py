"""A reader for LlamaIndex."""

from collections.abc import Iterator
from typing import Any, Unpack

from leanpage.integrations.loading import Locations, Unit, checked_unit, records_of
from leanpage.options import Arguments

try:
    from llama_index.core.readers.base import BaseReader
    from llama_index.core.schema import Document
except ImportError as error:
    raise ImportError("this needs LlamaIndex: pip install 'leanpage[llamaindex]'") from error

__all__ = ["LeanpageReader"]
_FOR_THE_LLM = ("source", "page_label", "status")


class LeanpageReader(BaseReader):  # type: ignore[misc]
    """Reads files, folders or URLs as Markdown, by "document", "page" or "chunk". It takes the options of `convert`.

    A file that cannot be read raises its error, or with `skip_errors` gives a warning.
    """

    def __init__(self, *, by: Unit = "page", skip_errors: bool = False, **options: Unpack[Arguments]) -> None:
        self._by, self._skip_errors, self._options = checked_unit(by), skip_errors, options

    def lazy_load_data(self, path: Locations, extra_info: dict[str, Any] | None = None) -> Iterator[Document]:
        """`extra_info` is added to the metadata. None of that is embedded, so that a chunk keeps its size."""
        for id_, text, own in records_of(path, self._by, self._skip_errors, self._options):
            metadata = (extra_info or {}) | own
            yield Document(
                id_=id_,
                text=text,
                metadata=metadata,
                excluded_embed_metadata_keys=list(metadata),
                excluded_llm_metadata_keys=[name for name in metadata if name not in _FOR_THE_LLM],
            )
