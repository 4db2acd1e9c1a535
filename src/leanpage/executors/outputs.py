"""What a worker makes of a file's finished pages. Light to import: a finished job needs only an output's settings."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from leanpage.document.model import DocumentData, Page
from leanpage.executors.protocol import Channel, R_co
from leanpage.options.groups import ReadingOptions

if TYPE_CHECKING:
    from leanpage.pipeline.pictures import PagePictures
    from leanpage.vlm.model import ModelClient


@dataclass(frozen=True, slots=True)
class Requirements:
    """Of an output. The defaults are those of a whole document."""

    lines: bool = True
    languages: bool = True
    model_reading: bool = True  # of what the cheap readers cannot read; an extraction pays for its fields alone
    spools: bool = False  # the pages of a long document are kept on a disk


CHEAP_READING = Requirements(model_reading=False)  # from which fields are extracted


@dataclass(frozen=True, slots=True)
class Assembly:
    document: DocumentData  # without its pages; its usage is whole once those have been taken
    pages: Iterator[Page]
    pictures: PagePictures | None  # None for a saved document. A page that has no width has none either
    options: ReadingOptions
    model: ModelClient | None
    channel: Channel


class Output(Protocol[R_co]):
    @property
    def requirements(self) -> Requirements: ...

    def make(self, assembly: Assembly) -> R_co: ...


@dataclass(frozen=True, slots=True)
class WholeDocument:
    requirements: Requirements

    def make(self, assembly: Assembly) -> DocumentData:
        assembly.document.pages = list(assembly.pages)
        return assembly.document
