"""From a path, bytes or a stream to an open document of the right kind."""

from __future__ import annotations

import io
import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from leanpage.errors import InputError, UsageError, cause_of
from leanpage.sources.formats import HEAD_BYTES, Format, recognise

if TYPE_CHECKING:
    from leanpage.sources.pdf.file import PdfFile
    from leanpage.sources.pictures import PictureFile

Source = str | os.PathLike[str] | bytes | bytearray | BinaryIO

MAX_FILE_BYTES = 4 * 10**9  # on Windows, PDFium counts a file's bytes in 32 bits
MAX_PAGES = 100_000  # that are read from one file


class OwnStream(io.BufferedReader):
    """A seekable stream of ours. Unlike a caller's, it is read in place, and not copied into memory."""


def check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"the file is larger than the limit of {MAX_FILE_BYTES // 10**9} GB; split it")


def name_of(source: Source) -> str:
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    if not isinstance(name, str | os.PathLike):
        return "<bytes>"
    # A name that is not valid Unicode could not be written to JSON or a terminal.
    return os.fsencode(name).decode("utf-8", "replace")


@contextmanager
def open_source(source: Source, password: str | None) -> Iterator[PdfFile | PictureFile]:
    with ExitStack() as stack:
        try:
            stream = _seekable(source, stack)
            head = stream.read(HEAD_BYTES)
            check_size(stream.seek(0, io.SEEK_END))
            stream.seek(0)
        except OSError as error:
            raise InputError(f"cannot be read: {cause_of(error)}") from error
        if not head:
            raise InputError("the file is empty")
        format_ = recognise(head)
        if format_ is None:
            raise InputError("not a document that leanpage reads (PDF, PNG, JPEG, TIFF, WebP, BMP or HEIC)")
        if format_ is Format.PDF:
            from leanpage.sources.pdf.file import PdfFile

            yield stack.enter_context(closing(PdfFile(stream, password)))
        else:
            from leanpage.sources.pictures import PictureFile

            yield stack.enter_context(closing(PictureFile(stream, format_)))


def rereadable(source: Source) -> Source:
    """A stream or a pipe can be read only once, and so gives way to its bytes."""
    is_path = isinstance(source, str | os.PathLike)
    if isinstance(source, bytes | bytearray) or (is_path and os.path.isfile(source)):  # type: ignore[arg-type]  # noqa: PTH113
        return source
    try:
        with ExitStack() as stack:
            return _seekable(source, stack).read()
    except OSError as error:
        raise InputError(f"{name_of(source)}: cannot be read: {cause_of(error)}") from error


def _seekable(source: Source, stack: ExitStack) -> BinaryIO:
    if isinstance(source, OwnStream):
        return source
    if isinstance(source, bytes | bytearray):
        return io.BytesIO(source)
    if isinstance(source, str | os.PathLike):
        stream = stack.enter_context(Path(source).open("rb"))  # noqa: SIM115 - the stack closes it
        return stream if stream.seekable() else io.BytesIO(stream.read())
    if isinstance(source, io.TextIOBase) or not hasattr(source, "read"):
        raise UsageError(f"the source must be a path, bytes or a binary stream, not {type(source).__name__}")
    return io.BytesIO(source.read())
