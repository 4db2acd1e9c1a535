"""Finds the streams that do not decode. PDFium shows what comes before the fault, and says nothing.

It offers no raw streams either, but copies them into a new file, decrypted and in a regular form.
"""

import base64
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import closing
from functools import cached_property
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

CONTENT, PICTURE = "the page's content is damaged", "a picture on the page is damaged"
MOST_INFLATED_BYTES = 1 << 26  # of a stream; the rest is taken on trust
MOST_COPIED_BYTES = 1 << 28  # of a file that is copied whole
_STEP_BYTES = 1 << 20
_OPENING = b">>stream\r\n"
_LENGTH = re.compile(rb"/Length (\d+)")
_FILTERS = re.compile(rb"/Filter ?(?:\[([^\]]*)\]|(/\w+))")
_CONTENTS = re.compile(rb"/Contents ?(\[[\d R]*\]|\d+ 0 R)")
_REFERENCE = re.compile(rb"(\d+) 0 R")
_FLUSH = b"\0\0\xff\xff"  # some writers end with it, and never close the stream
_HOLE = bytes(32)  # as a failed disk or download leaves


class DamageFinder:
    """For one file. Hold PDFium's lock."""

    def __init__(self, document: Any, size: int) -> None:
        self._document, self._size, self._copied = document, size, 0

    def of_page(self, index: int, is_empty: bool) -> str | None:
        """A page's copy has its fonts and all else that it shares, so in time one look at the whole is cheaper."""
        if self._copied > 2 * self._size and self._whole == (True, True):
            return None
        try:
            with closing(pdfium.PdfDocument.new()) as copy:
                copy.import_pages(self._document, [index])
                data = _saved(copy)
        except pdfium.PdfiumError:
            return CONTENT
        self._copied += len(data)
        # The copy of a page drops a reference that leads nowhere, and so looks like one that never had content.
        if not _CONTENTS.search(data) and not (is_empty and self._whole[1] is not False):
            return CONTENT
        return _damage_in(data)

    @cached_property
    def _whole(self) -> tuple[bool | None, bool | None]:
        """Whether all streams decode, and whether all pages' contents are there. None if it cannot be told."""
        try:
            data = _saved(self._document) if self._size <= MOST_COPIED_BYTES else None
        except pdfium.PdfiumError:
            data = None
        if data is None:
            return None, None
        return not _damage_in(data), _contents_in(data) <= set(re.findall(rb"\n(\d+) 0 obj\r", data))


def _saved(document: Any) -> bytes:
    document.save(saved := io.BytesIO(), flags=raw.FPDF_REMOVE_SECURITY | raw.FPDF_NO_INCREMENTAL)
    return saved.getvalue()


def _contents_in(data: bytes) -> set[bytes]:
    return {number for listed in _CONTENTS.findall(data) for number in _REFERENCE.findall(listed)}


def _damage_in(data: bytes) -> str | None:
    contents, found = _contents_in(data), None
    for number, head, stream in _streams(data):
        is_picture, is_content = b"/Subtype/Image" in head, number in contents or b"/Subtype/Form" in head
        filters = b"".join(named.groups(b"")).replace(b"/", b" ").split() if (named := _FILTERS.search(head)) else []
        try:
            if filters[:1] == [b"ASCII85Decode"] and not is_picture:
                stream, filters = base64.a85decode(stream.partition(b"~")[0].lstrip().removeprefix(b"<~")), filters[1:]
            if filters[:1] == [b"FlateDecode"] and stream.strip():
                start = _inflated(stream)
                if is_content and b"ID" not in start.partition(_HOLE)[0] and _HOLE in start.rstrip(b"\0"):
                    return CONTENT  # unless it is in a picture that the content holds
        except (ValueError, zlib.error):
            if not is_picture:
                return CONTENT
            found = PICTURE
    return found


def _streams(data: bytes) -> Iterator[tuple[bytes, bytes, bytes]]:
    """Each with its object's number and its dictionary."""
    end = 0
    while (opening := data.find(_OPENING, end)) >= 0:
        header = max(data.rfind(b" 0 obj\r", end, opening), end)
        head, start = data[header:opening], opening + len(_OPENING)
        lengths = (start + int(length) for length in _LENGTH.findall(head))
        end = next((at for at in lengths if data.startswith(b"\r\nendstream", at)), start)
        yield data[data.rfind(b"\n", 0, header) + 1 : header], head, data[start:end]


def _inflated(stream: bytes) -> bytes:
    """Only its start. Raises zlib.error. A checksum may be missing, as some writers leave it out, but not wrong."""
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    start = part = inflater.decompress(stream[2:], _STEP_BYTES)
    checksum, size = zlib.adler32(part), len(part)
    while part and not inflater.eof:
        if size > MOST_INFLATED_BYTES:
            return start
        part = inflater.decompress(inflater.unconsumed_tail, _STEP_BYTES)
        checksum, size = zlib.adler32(part, checksum), size + len(part)
    stated = inflater.unused_data[:4]
    if not (inflater.eof or _FLUSH in stream[-12:]) or (len(stated) == 4 and stated != checksum.to_bytes(4)):
        raise zlib.error
    return start
