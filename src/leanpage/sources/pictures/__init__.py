"""Picture files, through Pillow."""

import re
from typing import BinaryIO

from leanpage.sources.protocol import PagedFile, SourceFormat


def _format(name: str, suffixes: tuple[str, ...], signature: bytes, pillow_name: str | None = None) -> SourceFormat:
    def open_(stream: BinaryIO, _password: str | None) -> PagedFile:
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
