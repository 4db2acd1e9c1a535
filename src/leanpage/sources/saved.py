"""A document's saved JSON as an input, in place of the file that it was read from."""

import re
from pathlib import Path
from typing import BinaryIO

from leanpage.document.model import Attachment, DocumentData
from leanpage.errors import InputError
from leanpage.sources.flowing.limits import check_cells
from leanpage.sources.protocol import OpenOptions, Sample, SourceFormat, StatedFile
from leanpage.textfiles import decode


class SavedFile(StatedFile):
    def __init__(self, stream: BinaryIO, _options: OpenOptions) -> None:
        from leanpage.document import storage

        document = storage.parse(stream.read())
        _check(document)
        if isinstance(path := getattr(stream, "name", None), str):
            load_figures(document, Path(path))
        super().__init__(document.pages, document.metadata, document.notes)
        self.saved_from, self._attachments = document.source, document.attachments
        self.shows_furniture = document.include_headers_footers

    def attachments(self) -> list[Attachment]:
        return self._attachments


def _check(document: DocumentData) -> None:
    """It may come from anyone, and a server would hand out its figures under the types that it states."""
    if len({page.number for page in document.pages if page.number > 0}) < len(document.pages):
        raise InputError("not a leanpage document: its pages do not each have a number of their own, from 1")
    for page in document.pages:
        check_cells(sum(block.table.rows * block.table.columns for block in page.blocks if block.table))
        if any(block.image and block.image.media_type not in ("image/png", "image/jpeg") for block in page.blocks):
            raise InputError("not a leanpage document: a figure is neither PNG nor JPEG")


def load_figures(document: DocumentData, path: Path) -> None:
    """Those that still lie beside its JSON file."""
    folder = path.resolve().parent
    for image in (block.image for page in document.pages for block in page.blocks):
        if image and image.path and image.data is None:
            file = (folder / image.path).resolve()
            # A document from elsewhere must not pull the user's other files into its HTML.
            if file.parent.parent == folder and file.parent.name.endswith("_files") and file.is_file():
                image.data = file.read_bytes()


def looks_like_ours(head: bytes) -> bool:
    """For files in a folder, among which are schemas and earlier extractions."""
    text = decode(head, errors="replace")
    return bool(re.search(r'"pages"\s*:\s*\[', text) and re.search('"(schema_version|blocks)"', text))


def _is_json_object(sample: Sample) -> bool:
    """Any counts, so that a wrong one is refused for what it lacks."""
    return decode(sample.head, errors="replace").lstrip().startswith("{")


# It claims no suffix, since `convert` takes it only when it is named.
FORMAT = SourceFormat("a saved document", (), _is_json_object, SavedFile)
