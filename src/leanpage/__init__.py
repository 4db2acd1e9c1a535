"""PDFs, scans, photos and office files to Markdown, HTML and JSON.

The names exported here, in `leanpage.stream`, and the two loaders in `leanpage.integrations` are the whole public
interface. Everything else may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from leanpage.errors import (
    CancelledError,
    InputError,
    LeanpageError,
    ModelError,
    OutputError,
    PasswordError,
    UsageError,
)

if TYPE_CHECKING:
    from leanpage import stream as stream
    from leanpage.api.converter import Converter, Progress, convert, estimate, extract
    from leanpage.api.document import Document
    from leanpage.api.estimates import Estimate
    from leanpage.document.model import Block, Page
    from leanpage.extraction.result import Extraction

    __version__: str

__all__ = [
    "Block",
    "CancelledError",
    "Converter",
    "Document",
    "Estimate",
    "Extraction",
    "InputError",
    "LeanpageError",
    "ModelError",
    "OutputError",
    "Page",
    "PasswordError",
    "Progress",
    "UsageError",
    "convert",
    "estimate",
    "extract",
]

# Loaded on first use, so that `leanpage --help` starts at once.
_LAZY = {
    **dict.fromkeys(("Converter", "Progress", "convert", "estimate", "extract"), "leanpage.api.converter"),
    **dict.fromkeys(("Block", "Page"), "leanpage.document.model"),
    "Document": "leanpage.api.document",
    "Estimate": "leanpage.api.estimates",
    "Extraction": "leanpage.extraction.result",
}


def __dir__() -> list[str]:
    return [*__all__, "__version__", "stream"]


if not TYPE_CHECKING:  # or a type checker would take any misspelt name

    def __getattr__(name: str) -> Any:
        if name == "__version__":
            return import_module("importlib.metadata").version("leanpage")
        if name == "stream":
            return import_module("leanpage.stream")
        if name not in _LAZY:
            raise AttributeError(f"module 'leanpage' has no attribute {name!r}")
        return getattr(import_module(_LAZY[name]), name)
