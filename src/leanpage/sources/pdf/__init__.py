"""PDF files, through PDFium.

PDFium's own text is unfit for shaped scripts: it repeats an ActualText, drops spaces, and guesses at directions.
On a page that has such a script, this package goes back to the glyphs: `spans` takes each ActualText off the page,
`clusters` and `shaped` build words, `leftward` and `syllables` put them in logical order, and `vertical` turns columns.
Other pages pay for one search of their text.
"""

import re
from typing import BinaryIO

from leanpage.sources.protocol import OpenOptions, PagedFile, Sample, SourceFormat

_LATEST_HEADER = 1024  # PDF allows this many bytes before it
_HEADER = re.compile(rb"%PDF-[12]\.")
_ALONE_IN_ITS_LINE = re.compile(rb"\d*[ \t]*(?:[\r\n%]|\Z)")
_OBJECT = re.compile(rb"\d\s+\d+\s+obj\b")
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x1a]")
_END = re.compile(rb"%%EOF[\s\0]*\Z")


def _is_pdf(sample: Sample) -> bool:
    """Text may mention the header, and even quote the start of a PDF. An archive may hold one uncompressed."""
    head = sample.head
    header = _HEADER.search(head, 0, _LATEST_HEADER)
    if not header or head.startswith(b"PK") or head[257:262] == b"ustar":
        return False
    has_objects, is_binary = bool(_OBJECT.search(head, header.end())), bool(_BINARY.search(head + sample.tail))
    if not head[: header.start()].strip(b"\xef\xbb\xbf \t\r\n"):
        return has_objects or is_binary or bool(_ALONE_IN_ITS_LINE.match(head, header.end()))
    return has_objects and (is_binary or bool(_END.search(sample.tail)))


def _open(stream: BinaryIO, options: OpenOptions) -> PagedFile:
    from leanpage.sources.pdf.file import PdfFile

    return PdfFile(stream, options.password)


FORMAT = SourceFormat("PDF", (".pdf",), _is_pdf, _open)
