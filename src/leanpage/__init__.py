"""PDFs, scans and photos to Markdown, HTML and JSON.

The names exported here and in `leanpage.stream` are the whole public interface. Everything else may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from leanpage.errors import InputError, LeanpageError, ModelError, OutputError, PasswordError, UsageError

if TYPE_CHECKING:
    from leanpage import stream as stream
    from leanpage.conversion.document import Document
    from leanpage.conversion.estimating import Estimate, estimate
    from leanpage.conversion.pipeline import convert
    from leanpage.extraction.pipeline import extract
    from leanpage.extraction.result import Extraction

__all__ = [
    "Document",
    "Estimate",
    "Extraction",
    "InputError",
    "LeanpageError",
    "ModelError",
    "OutputError",
    "PasswordError",
    "UsageError",
    "convert",
    "estimate",
    "extract",
]

# Loaded on first use, so that `leanpage --help` starts at once.
_LAZY = {
    "Document": "leanpage.conversion.document",
    "convert": "leanpage.conversion.pipeline",
    "Estimate": "leanpage.conversion.estimating",
    "estimate": "leanpage.conversion.estimating",
    "Extraction": "leanpage.extraction.result",
    "extract": "leanpage.extraction.pipeline",
}


def __getattr__(name: str) -> Any:
    if name == "stream":
        return import_module("leanpage.stream")
    if name not in _LAZY:
        raise AttributeError(f"module 'leanpage' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
