"""What a format of output offers."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from leanpage.document.model import DocumentData, Page


@dataclass(frozen=True, slots=True)
class Writer:
    """`write` yields the file in parts.

    It is given the pages apart from the document, and may go through them more than once. Those of a long document
    come from a disk, so a writer that takes one at a time holds only that one.
    """

    name: str  # as --to takes it
    ending: str  # of the file's name
    media_type: str
    write: Callable[[DocumentData, Iterable[Page]], Iterable[bytes]]
    needs_lines: bool = False  # a page's printed lines are half of its size
    needs_languages: bool = True  # to find them is half the work of assembling a document, which one worker does alone
