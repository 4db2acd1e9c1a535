"""From a path, bytes or a stream to an open file of the right format."""

import io
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from pathlib import Path, PurePath
from typing import IO, BinaryIO

from leanpage.errors import InputError, cause_of
from leanpage.sources import registry, saved
from leanpage.sources.protocol import (
    SAMPLE_BYTES,
    AttachedPage,
    FlowingFile,
    OpenOptions,
    PagedFile,
    Sample,
    SourceFile,
    SourcePage,
)

Source = str | os.PathLike[str] | bytes | bytearray | BinaryIO  # as the library's callers give it
Content = Path | bytes | BinaryIO  # a stream is seekable, and is read in place

MAX_FILE_BYTES = 4 * 10**9  # on Windows, PDFium counts a file's bytes in 32 bits
MAX_PAGES = 100_000  # that are read from one file
_NO_PAGES = "it has no pages that could be shown"


def check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"the file is larger than the limit of {MAX_FILE_BYTES // 10**9} GB; split it")


def name_of(source: Source) -> str:
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    if not isinstance(name, str | os.PathLike):
        return "<bytes>"
    # A name that is not valid Unicode could not be written to JSON or a terminal.
    return os.fsencode(name).decode("utf-8", "replace")


def sample_of(stream: IO[bytes], name: str = "") -> Sample:
    """It leaves the stream at its start."""
    stream.seek(max(0, stream.seek(0, io.SEEK_END) - SAMPLE_BYTES))
    tail = stream.read()
    stream.seek(0)
    head = stream.read(SAMPLE_BYTES)
    stream.seek(0)
    suffix = PurePath(name).suffix.lower()  # in a URL, .php or .org says nothing of the format
    return Sample(head, tail, suffix if "://" not in name or registry.has_known_suffix(suffix) else "")


@contextmanager
def explaining_read_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot be read: {cause_of(error)}") from error


@contextmanager
def open_source(content: Content, name: str, options: OpenOptions) -> Iterator[SourceFile]:
    """Raises InputError."""
    with ExitStack() as stack:
        with explaining_read_errors():
            if isinstance(content, Path):
                content = stack.enter_context(content.open("rb"))
            stream = io.BytesIO(content) if isinstance(content, bytes) else content
            check_size(stream.seek(0, io.SEEK_END))
            sample = sample_of(stream, name)
        if not sample.head:
            raise InputError("the file is empty")
        format_ = registry.recognise(sample) or (saved.FORMAT if saved.FORMAT.recognises(sample) else None)
        if format_ is None:
            *names, last = sorted((format_.name for format_ in registry.FORMATS), key=lambda name: name != "PDF")
            advice = (
                "" if b"\0" in sample.head or sample.suffix else "; text needs a name that ends in .txt, .md or .csv"
            )
            raise InputError(f"not a document that leanpage reads ({', '.join(names)} or {last}){advice}")
        yield stack.enter_context(closing(format_.open(stream, options)))


@contextmanager
def open_paged(content: Content, password: str | None) -> Iterator[PagedFile]:
    """Raises InputError."""
    with open_source(content, "", OpenOptions(password)) as file:
        yield paged(file)


def paged(file: SourceFile) -> PagedFile:
    if not isinstance(file, PagedFile):
        raise InputError(_NO_PAGES)
    return file


def printed_page(file: SourceFile, number: int) -> AbstractContextManager[SourcePage]:
    """Of a paged file, or of one that is attached to a mail. Raises InputError and PageError."""
    if isinstance(file, FlowingFile) and isinstance(page := file.page(number), AttachedPage):
        return page.file.page(page.number)
    return paged(file).page(number)
