"""The XML that an electronic invoice carries inside its PDF."""

import ctypes
import re
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from leanpage.document.model import Attachment
from leanpage.textfiles import decode

MAX_BYTES = 32 << 20  # XRechnung may hold whole files of its own
MAX_FILES = 8  # of those named .xml
_INVOICE_NAMESPACES = re.compile(r"CrossIndustry(?:Invoice|Document)|ubl:schema:xsd:(?:Invoice|CreditNote)-2")
_DECLARED_ENCODING = re.compile(rb"\s*<\?xml[^>]{0,80}?encoding\s*=\s*[\"']([\w.-]+)")
_EMBEDDED_FILE = re.compile(r"(<(?:\w+:)?(?:EmbeddedDocument|Attachment)BinaryObject\b[^<>]*(?<!/)>)[^<]+")


def invoice_attachments(document: Any) -> list[Attachment]:
    files = [(name, file) for name, file in _files(document) if name.lower().endswith(".xml")][:MAX_FILES]
    texts = ((name, _decoded(_data(file))) for name, file in files)
    return [Attachment(name, _EMBEDDED_FILE.sub(r"\1", text)) for name, text in texts if _is_invoice(text)]


def _files(document: Any) -> list[tuple[str, Any]]:
    files = []
    for index in range(document.count_attachments()):
        try:
            file = document.get_attachment(index)
            files.append((file.get_name(), file))
        except (pdfium.PdfiumError, UnicodeDecodeError):
            continue
    return files


def _data(file: Any) -> bytes:
    length = ctypes.c_ulong()
    if not raw.FPDFAttachment_GetFile(file, None, 0, length) or not 0 < length.value <= MAX_BYTES:
        return b""
    buffer = ctypes.create_string_buffer(length.value)
    raw.FPDFAttachment_GetFile(file, buffer, len(buffer), length)
    return buffer.raw


def _decoded(data: bytes) -> str:
    """What is valid UTF-8 is UTF-8, whatever it declares."""
    declared = _DECLARED_ENCODING.match(data)
    return decode(data, declared[1].decode() if declared else None, "cp1252", errors="replace")


def _is_invoice(text: str) -> bool:
    return bool(_INVOICE_NAMESPACES.search(text))
