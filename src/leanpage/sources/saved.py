"""A document's saved JSON as an input, in place of the file that it was read from.

It is not in the registry, since only `extract` takes it: `convert` would take its own results for inputs.
"""

import re
from pathlib import Path
from typing import BinaryIO

from leanpage.document.model import DocumentData
from leanpage.sources.protocol import FlowingFile, Sample, SourceFormat
from leanpage.textfiles import decode


class SavedFile(FlowingFile):
    def __init__(self, stream: BinaryIO, _password: str | None) -> None:
        self._stream = stream

    def document(self, name: str) -> DocumentData:
        """It keeps the name of the file that it was read from."""
        from leanpage.document import storage

        self._stream.seek(0)
        document = storage.parse(self._stream.read())
        if path := getattr(self._stream, "name", None):
            load_figures(document, Path(path))  # they may show QR codes
        return document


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


FORMAT = SourceFormat("a saved document", (".json",), _is_json_object, SavedFile)
