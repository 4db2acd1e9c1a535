"""The XML inside an office file's zip archive."""

import posixpath
import re
import zipfile
from collections.abc import Iterator

from lxml import etree

from leanpage.document.model import Metadata
from leanpage.sources.flowing.markup import Element, text_of


def parsed(archive: zipfile.ZipFile, name: str) -> Element:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, huge_tree=True)
    return etree.fromstring(archive.read(name), parser)


def attribute(element: Element | None, name: str) -> str | None:
    """By its name without a namespace, since each version of a format has its own."""
    items = element.items() if element is not None else []
    return next((value for key, value in items if key == name or key.endswith("}" + name)), None)


def remove(element: Element) -> None:
    """The text that follows it stays."""
    if (parent := element.getparent()) is not None:
        if (before := element.getprevious()) is None:
            parent.text = (parent.text or "") + (element.tail or "")
        else:
            before.tail = (before.tail or "") + (element.tail or "")
        parent.remove(element)


def related(archive: zipfile.ZipFile, name: str) -> Iterator[tuple[str, str, str]]:
    """The id, the kind and the target of each relationship of a part. An outside target is left as it is written."""
    folder, own = posixpath.split(name)
    if (listing := posixpath.join(folder, "_rels", f"{own}.rels")) in archive.NameToInfo:
        for one in parsed(archive, listing):
            target = one.get("Target", "")
            if one.get("TargetMode") != "External":
                target = posixpath.normpath(posixpath.join(folder, target)).lstrip("/")
            yield one.get("Id", ""), one.get("Type", "").rpartition("/")[2], target


def metadata_of(archive: zipfile.ZipFile) -> Metadata | None:
    names = [name for name in archive.namelist() if name in ("docProps/core.xml", "meta.xml") or name.endswith(".opf")]
    if not names:
        return None
    root = parsed(archive, names[0])

    def first(*tags: str) -> str | None:
        texts = (" ".join(text_of(element).split()) for tag in tags for element in root.iter("{*}" + tag))
        return next(filter(None, texts), None)

    day = re.match(r"\d{4}-\d\d-\d\d", first("created", "creation-date", "date") or "")
    metadata = Metadata(first("title"), first("initial-creator", "creator"), day[0] if day else None)
    return None if metadata == Metadata() else metadata
