"""Chunks of bytes or text to whole characters."""

import codecs
import re
from collections.abc import Iterator

_PIECE = 2048  # characters; bounds the work that any stage does in one step, and so its time-outs
_SURROGATE = re.compile("[\ud800-\udfff]")
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class Decoder:
    def __init__(self) -> None:
        self._decoder: codecs.IncrementalDecoder | None = None
        self._first_byte = b""
        self._half = ""  # servers that escape their JSON can split a surrogate pair between two events

    def decode(self, chunk: bytes) -> str:
        """Bad bytes come back as lone surrogates, for `pieces` to find."""
        if self._decoder is None:
            chunk = self._first_byte + chunk
            if chunk in (b"", b"\xff", b"\xfe"):
                self._first_byte = chunk
                return ""
            self._first_byte = b""
            # PowerShell redirects as UTF-16.
            wide = chunk.startswith(_UTF16_MARKS)
            name, errors = ("utf-16", "surrogatepass") if wide else ("utf-8-sig", "surrogateescape")
            self._decoder = codecs.getincrementaldecoder(name)(errors)
        return self._decoder.decode(chunk)

    def pieces(self, text: str) -> Iterator[str | None]:
        """The text in short pieces, with None in place of each character that is none."""
        if self._half or _SURROGATE.search(text):
            text = (self._half + text).encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
            self._half = text[-1] if "\ud800" <= text[-1] <= "\udbff" else ""
            text = text.removesuffix(self._half)
        for number, good in enumerate(_SURROGATE.split(text)):
            if number:
                yield None
            for start in range(0, len(good), _PIECE):
                yield good[start : start + _PIECE]

    def is_plain(self, text: str) -> bool:
        """Whether the text is a piece as it stands, as nearly every token is."""
        return len(text) <= _PIECE and not self._half and (text.isascii() or not _SURROGATE.search(text))

    @property
    def inside_character(self) -> bool:
        return bool(self._half or self._first_byte or (self._decoder and self._decoder.getstate()[0]))
