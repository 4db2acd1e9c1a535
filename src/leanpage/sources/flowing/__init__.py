"""Files that state their own structure: office files, web pages, mail and text.

All that is no spreadsheet becomes HTML elements first, and `blocks` turns those into blocks. Spreadsheets become a
`grid.Sheet` each. One rule holds throughout: a file is read as it would print, with its tracked changes accepted.
"""

import re
from collections.abc import Callable
from importlib import import_module
from typing import BinaryIO

from leanpage.sources.protocol import OpenOptions, Sample, SourceFile, SourceFormat
from leanpage.textfiles import decode

OLE, ZIP, RTF = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", b"PK\x03\x04", b"{\\rtf"
_OFFICE = (
    ".docx",
    ".docm",
    ".doc",
    ".odt",
    ".rtf",
    ".pptx",
    ".pptm",
    ".odp",
    ".xlsx",
    ".xlsm",
    ".xls",
    ".ods",
    ".epub",
)
_OFFICE_PART = re.compile(
    rb"word/document|xl/workbook|ppt/presentation|mimetypeapplication/(?:epub|vnd\.oasis\.opendocument\.(?:te|spr|pre))"
)
_HTML_START = re.compile(
    r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)?<(?:!doctype html|html|head|meta|table)\b", re.I | re.S
)
_MAIL_HEADERS = re.compile(rb"(?im)^(from|to|subject|date|received|message-id|mime-version):")
_SAVED_AS_HTML = ("", ".doc", ".xls")  # many programs export a web page under these names


def _is_office(sample: Sample) -> bool:
    """Archives and Windows' own files start in the same ways."""
    if sample.head.startswith(ZIP):
        is_nameless_package = not sample.suffix and sample.head[30:].startswith((b"mimetype", b"[Content_Types]"))
        return sample.suffix in _OFFICE or is_nameless_package or bool(_OFFICE_PART.search(sample.head + sample.tail))
    return sample.head.startswith(RTF) or (sample.head.startswith(OLE) and sample.suffix in ("", *_OFFICE))


def _is_html(sample: Sample) -> bool:
    return sample.suffix in _SAVED_AS_HTML and bool(_HTML_START.match(decode(sample.head, errors="replace")))


def _is_mail(sample: Sample) -> bool:
    header = re.split(rb"\n\r?\n", sample.head)[0]
    starts_as_one = bool(re.match(rb"[\w-]+:|From ", header))
    return not sample.suffix and starts_as_one and len(set(_MAIL_HEADERS.findall(header.lower()))) >= 3


def _opener(module: str, function: str) -> Callable[[BinaryIO, OpenOptions], SourceFile]:
    def open_(stream: BinaryIO, options: OpenOptions) -> SourceFile:
        file: SourceFile = getattr(import_module(f"{__name__}.{module}"), function)(stream, options)
        return file

    return open_


def _by_suffix(
    name: str, suffixes: tuple[str, ...], module: str, function: str, or_else: Callable[[Sample], bool] | None = None
) -> SourceFormat:
    def recognises(sample: Sample) -> bool:
        return sample.suffix in suffixes or bool(or_else and or_else(sample))

    return SourceFormat(name, suffixes, recognises, _opener(module, function))


PACKAGES = (SourceFormat("Office, OpenDocument, EPUB", _OFFICE, _is_office, _opener("packages", "open_package")),)
TEXTS = (
    _by_suffix("HTML", (".html", ".htm", ".xhtml"), "texts", "open_html", _is_html),
    _by_suffix("mail", (".eml",), "mail", "MailFile", _is_mail),
    _by_suffix("CSV", (".csv", ".tsv"), "sheets.delimited", "open_csv"),
    _by_suffix("Markdown", (".md", ".markdown"), "texts", "open_markdown"),
    _by_suffix("text", (".txt",), "texts", "open_text"),
)
