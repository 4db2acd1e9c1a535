"""A mail is one page. The pages of its attachments follow."""

import email
import email.policy
import mimetypes
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from email.message import EmailMessage
from pathlib import PurePath
from typing import BinaryIO, NamedTuple, cast
from urllib.parse import unquote

from lxml import etree

from leanpage.document.content import OutlineEntry
from leanpage.document.model import Attachment, Block, Image, Kind, Metadata, Page, Status
from leanpage.errors import InputError
from leanpage.sources import registry
from leanpage.sources.flowing.blocks import page_of, stated, stated_page
from leanpage.sources.flowing.limits import MAX_NESTED_MAILS, MAX_TEXT_BYTES, whole
from leanpage.sources.flowing.packages import explaining_damage
from leanpage.sources.flowing.runs import printable
from leanpage.sources.flowing.texts import paragraphs_of, parsed_html
from leanpage.sources.opening import open_source
from leanpage.sources.protocol import (
    SAMPLE_BYTES,
    AttachedPage,
    FlowingFile,
    OpenOptions,
    PagedFile,
    Sample,
    SourceFile,
    StatedFile,
)
from leanpage.textfiles import document_text

_SHOWN_HEADERS = ("From", "To", "Cc", "Date")
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")


class _Entry(NamedTuple):
    file: SourceFile
    number: int  # in that file
    attachment: str | None


class MailFile(FlowingFile):
    def __init__(self, stream: BinaryIO, options: OpenOptions) -> None:
        if options.depth >= MAX_NESTED_MAILS:
            raise InputError(f"it lies within more than the limit of {MAX_NESTED_MAILS} mails")
        self._stack, self._options, self._files = ExitStack(), options, dict[str, SourceFile]()
        with explaining_damage():
            message = email.message_from_bytes(
                whole(stream, MAX_TEXT_BYTES).lstrip(b"\xef\xbb\xbf\r\n"), policy=email.policy.default
            )
            if not any(name in message for name in (*_SHOWN_HEADERS, "Subject", "Content-Type")):
                raise InputError("not a mail: it starts with no From, To or Subject")
            if message.get_content_type() in _ENCRYPTED:
                raise InputError("the mail is encrypted, or sealed with its signature; save it opened, as .eml")
            body, attached = self._body(message)
            self._entries, self._metadata = [_Entry(StatedFile([body]), 1, None)], _metadata(message)
            for part in attached:
                self._attach(part)
        self.page_count = len(self._entries)

    def page(self, number: int) -> Page | AttachedPage:
        file, own_number, name = self._entries[number - 1]
        if isinstance(file, PagedFile):
            return AttachedPage(file, own_number, name or "")
        page = cast(FlowingFile, file).page(own_number)
        name = "/".join(filter(None, (name, page.attachment)))
        if isinstance(page, AttachedPage):
            return page._replace(attachment=name)
        return replace(page, number=number, attachment=name or None)

    def effort(self, number: int) -> float:
        file, own_number, _ = self._entries[number - 1]
        return file.effort(own_number) if isinstance(file, FlowingFile) else 1.0

    def outline(self) -> list[OutlineEntry]:
        numbers = {(id(entry.file), entry.number): number for number, entry in enumerate(self._entries, 1)}
        entries = ((id(file), entry) for file in self._files.values() for entry in file.outline())
        return [entry._replace(page=numbers.get((file, entry.page or 0))) for file, entry in entries]

    def metadata(self) -> Metadata | None:
        return self._metadata

    def attachments(self) -> list[Attachment]:
        return [invoice for file in self._files.values() for invoice in file.attachments()]

    def close(self) -> None:
        self._stack.close()

    def _body(self, message: EmailMessage) -> tuple[Page, list[EmailMessage]]:
        """Also the parts that it does not show."""
        parts = list(_leaves(message))
        others = [part for part in parts if not _is_text(part)]
        by_id = {f"cid:{str(part['Content-ID']).strip('<> ')}": part for part in others if part["Content-ID"]}
        root, shown = etree.Element("body"), set[int]()

        def picture(address: str) -> Image | None:
            if (part := by_id.get(unquote(address))) is None:
                return None
            shown.add(id(part))
            return Image(part.get_content_type(), _content(part))

        for part in filter(_is_text, parts):
            text = self._text(part)
            if part.get_content_subtype() == "html":
                root.append(parsed_html(text))
            for block in paragraphs_of(text) if part.get_content_subtype() == "plain" else ():
                paragraph = etree.SubElement(root, "p")
                for line in block.text.splitlines():
                    etree.SubElement(paragraph, "br").tail = line
        page = stated_page(1, [*_head(message), *page_of(root, 1, picture).blocks])
        if any("CloseBoundary" in type(fault).__name__ for part in message.walk() for fault in part.defects):
            page.status, page.reason = Status.DEGRADED, "the mail is cut short, so some of it may be missing"
        return page, [part for part in others if id(part) not in shown]

    def _text(self, part: EmailMessage) -> str:
        with suppress(LookupError, UnicodeError):  # some encodings of mail are valid UTF-8 too
            if (charset := part.get_content_charset()) and charset.startswith(("iso-2022", "utf-7", "hz")):
                return _content(part).decode(charset)
        return document_text(_content(part), self._options.encoding, part.get_content_charset())

    def _attach(self, part: EmailMessage) -> None:
        media_type, data = part.get_content_type(), _content(part)
        name = " ".join(printable(part.get_filename() or "").split()) or "attachment"
        if media_type == "message/rfc822" or not PurePath(name).suffix:
            name = name.removesuffix(".eml") + (mimetypes.guess_extension(media_type) or "").replace(".bin", "")
        suffix = PurePath(name).suffix.lower()
        if not (registry.has_known_suffix(suffix) or registry.recognise(Sample(data[:SAMPLE_BYTES], b"", suffix))):
            self.notes += (
                () if media_type.endswith("-signature") else (f"{name} is attached, but is of an unknown type",)
            )
            return
        encoding, depth = part.get_content_charset() or self._options.encoding, self._options.depth + 1
        try:
            file = self._stack.enter_context(
                open_source(data, name, OpenOptions(self._options.password, encoding, depth))
            )
        except InputError as error:
            file = StatedFile([Page(1, 0, 0, Status.FAILED, reason=f"{name}: {error}")])
        name = f"{name} ({len(self._files) + 1})" if name in self._files else name
        self._files[name] = file
        self.notes += tuple(f"{name}: {note}" for note in file.notes)
        self._entries += (_Entry(file, number, name) for number in file.numbers())


def _leaves(part: EmailMessage) -> Iterator[EmailMessage]:
    """Of alternatives, the last is the richest."""
    children = cast(list[EmailMessage], list(part.iter_parts())) if part.get_content_maintype() == "multipart" else []
    if part.get_content_subtype() == "alternative":
        children = [child for child in children if any(map(_is_text, _leaves(child)))][-1:] or children
    yield from (leaf for child in children for leaf in _leaves(child)) if children else [part]


def _is_text(part: EmailMessage) -> bool:
    return part.get_content_type() in ("text/plain", "text/html") and not (part.is_attachment() or part.get_filename())


def _content(part: EmailMessage) -> bytes:
    if part.is_multipart():  # a mail within the mail
        return b"".join(inner.as_bytes() for inner in part.iter_parts())
    return cast(bytes, part.get_payload(decode=True) or b"")


def _header(message: EmailMessage, name: str) -> str:
    text = ", ".join(map(str, message.get_all(name, [])))
    return " ".join(printable(text.encode(errors="surrogateescape").decode(errors="replace")).split())


def _head(message: EmailMessage) -> Iterator[Block]:
    if subject := _header(message, "Subject"):
        yield replace(stated(Kind.HEADING, subject, "Subject"), level=1)
    for name in _SHOWN_HEADERS:
        if value := _header(message, name):
            yield stated(Kind.PARAGRAPH, f"{name}: {value}", name)


def _metadata(message: EmailMessage) -> Metadata:
    moment = getattr(message["Date"], "datetime", None)
    return Metadata(
        _header(message, "Subject") or None, _header(message, "From") or None, moment and moment.date().isoformat()
    )
