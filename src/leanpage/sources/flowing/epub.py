"""An e-book is web pages in a zip archive. They make one page, so that a note may stand in another chapter."""

import mimetypes
import posixpath
import re
import zipfile
from urllib.parse import unquote

from lxml import etree

from leanpage.document.model import Image
from leanpage.sources.flowing.blocks import page_of
from leanpage.sources.flowing.markup import Element, apply_style_sheet
from leanpage.sources.flowing.texts import parsed_html
from leanpage.sources.flowing.xml_parts import metadata_of, parsed
from leanpage.sources.protocol import StatedFile
from leanpage.textfiles import document_text

_SELF_CLOSED = re.compile(r"<(?!br\b)([\w:]+)([^<>]*)/>")  # HTML's parser would take <title/> for an opening


def open_epub(archive: zipfile.ZipFile) -> StatedFile:
    listing = next(parsed(archive, "META-INF/container.xml").iter("{*}rootfile")).get("full-path", "")
    package, root = parsed(archive, listing), etree.Element("body")
    items = {item.get("id"): _resolved(listing, item.get("href", "")) for item in package.iter("{*}item")}
    for name in dict.fromkeys(items[one.get("idref")] for one in package.iter("{*}itemref")):
        root.append(_chapter(archive, name))

    def picture(name: str) -> Image | None:
        return Image(mimetypes.guess_type(name)[0] or "", archive.read(name)) if name in archive.NameToInfo else None

    return StatedFile([page_of(root, 1, picture)], metadata_of(archive))


def _chapter(archive: zipfile.ZipFile, name: str) -> Element:
    """Its ids and its addresses within the book are made to start with their file's name."""
    chapter = parsed_html(_SELF_CLOSED.sub(r"<\1\2></\1>", document_text(archive.read(name), None)))
    for element in chapter.iter(etree.Element):
        address = element.get("href") or element.get("src") or ""
        path, _, fragment = address.partition("#")
        target = _resolved(name, path) if path else name
        if id_ := element.get("id"):
            element.set("id", f"{name}#{id_}")
        if address and ":" not in path and element.tag in ("a", "img"):
            element.set(*(("src", target) if element.tag == "img" else ("href", f"#{target}#{fragment}")))
        elif element.tag == "link" and target.endswith(".css") and target in archive.NameToInfo:
            apply_style_sheet(chapter, archive.read(target).decode(errors="replace"))
    return chapter


def _resolved(base: str, address: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(base), unquote(address)))
