"""Picture files, through Pillow."""

import re
from typing import BinaryIO, cast

from leanpage.sources.protocol import SAMPLE_BYTES, OpenOptions, PagedFile, Sample, SourceFormat


def _format(name: str, suffixes: tuple[str, ...], signature: bytes, pillow_name: str | None = None) -> SourceFormat:
    def open_(stream: BinaryIO, _options: OpenOptions) -> PagedFile:
        from leanpage.sources.pictures.file import PictureFile

        return PictureFile(stream, pillow_name or name.upper())

    return SourceFormat(name, suffixes, lambda sample: bool(re.match(signature, sample.head, re.DOTALL)), open_)


FORMATS = (
    _format("PNG", (".png",), rb"\x89PNG\r\n\x1a\n"),
    _format("JPEG", (".jpg", ".jpeg"), rb"\xff\xd8\xff"),
    _format("TIFF", (".tif", ".tiff"), rb"II[*+]\0|MM\0[*+]"),
    _format("WebP", (".webp",), rb"RIFF.{4}WEBP"),
    _format("BMP", (".bmp",), rb"BM.{12}[\x0c\x10\x28\x34\x38\x40\x6c\x7c]\0\0\0"),  # with its header's size
    _format("HEIC", (".heic", ".heif"), rb".{4}ftyp(?:hei[cxms]|hev[cx]|mif1|msf1)", "HEIF"),
)
_GIF = _format("GIF", (), rb"GIF8[79]a")  # only within other files, since by itself it is seldom a document


def embedded_picture(stream: BinaryIO) -> PagedFile | None:
    """None if its format cannot be drawn. Raises InputError."""
    sample = Sample(stream.read(SAMPLE_BYTES))
    stream.seek(0)
    files = (format_.open(stream, OpenOptions()) for format_ in (*FORMATS, _GIF) if format_.recognises(sample))
    return cast(PagedFile | None, next(files, None))
