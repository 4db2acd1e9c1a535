"""A document's saved JSON as an input, in place of the file that it was read from.

It is not in the registry, since only `extract` takes it: `convert` would take its own results for inputs.
"""

import re
from typing import BinaryIO

from leanpage.document import storage
from leanpage.document.model import DocumentData
from leanpage.sources.protocol import FlowingFile, Sample, SourceFormat
from leanpage.textfiles import decode


class SavedFile(FlowingFile):
    def __init__(self, stream: BinaryIO, _password: str | None) -> None:
        self._stream = stream

    def document(self, name: str) -> DocumentData:
        """It keeps the name of the file that it was read from."""
        self._stream.seek(0)
        return storage.parse(self._stream.read())


def looks_like_ours(head: bytes) -> bool:
    """For files in a folder, among which are schemas and earlier extractions."""
    text = decode(head, errors="replace")
    return bool(re.search(r'"pages"\s*:\s*\[', text) and re.search('"(schema_version|blocks)"', text))


def _is_json_object(sample: Sample) -> bool:
    """Any counts, so that a wrong one is refused for what it lacks."""
    return decode(sample.head, errors="replace").lstrip().startswith("{")


FORMAT = SourceFormat("a saved document", (".json",), _is_json_object, SavedFile)
