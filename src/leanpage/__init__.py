"""PDFs, scans and photos to Markdown, HTML and JSON.

The names exported here and in `leanpage.stream` are the whole public interface. Everything else may change.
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
    from leanpage.extraction.result import Extraction

__all__ = [
    "CancelledError",
    "Converter",
    "Document",
    "Estimate",
    "Extraction",
    "InputError",
    "LeanpageError",
    "ModelError",
    "OutputError",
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
    "Document": "leanpage.api.document",
    "Estimate": "leanpage.api.estimates",
    "Extraction": "leanpage.extraction.result",
}


def __getattr__(name: str) -> Any:
    if name == "stream":
        return import_module("leanpage.stream")
    if name not in _LAZY:
        raise AttributeError(f"module 'leanpage' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
