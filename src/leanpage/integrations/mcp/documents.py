"""Converts each file once, and keeps the result in memory and in the cache's folder."""

import threading
from collections import OrderedDict, defaultdict
from contextlib import suppress
from pathlib import Path

import leanpage
from leanpage.api.converter import InternalConverter, OnProgress
from leanpage.api.document import Document
from leanpage.batch.outputs import Convert
from leanpage.batch.resume.identity import output_options
from leanpage.batch.resume.inputs import blocks_of, digest_of
from leanpage.batch.resume.manifest import digest_of_json
from leanpage.cancellation import Cancellation
from leanpage.document.model import Status
from leanpage.errors import LeanpageError
from leanpage.executors.inputs import Input
from leanpage.integrations.mcp.reading import Reading
from leanpage.options.home import cache_folder
from leanpage.sources.opening import explaining_read_errors
from leanpage.writing import write_atomically

IN_MEMORY = 8  # documents
MOST_STORED_BYTES = 500 * 10**6


class Documents:
    """Safe across threads. A file is known by its content, so one that changes is converted again."""

    def __init__(self, converter: InternalConverter) -> None:
        self._converter, self._recent, self._lock = converter, OrderedDict[str, Reading](), threading.Lock()
        self._turns = defaultdict[str, threading.Lock](threading.Lock)
        self._settings = [leanpage.__version__, output_options(converter.options, Convert(("json",)))]
        self._folder = None if converter.options.cost.no_cache else cache_folder() / "documents"
        # What was read with a password must not be kept where it needs none.
        self._folder = None if converter.options.reading.password else self._folder

    def known(self, input_: Input) -> Reading | None:
        return self._found(self._key(input_))

    def reading(self, input_: Input, cancellation: Cancellation, progress: OnProgress) -> Reading:
        """A second call for a file waits for the first. Raises what the converter raises."""
        key = self._key(input_)
        with self._lock:
            turn = self._turns[key]
        with turn:
            if reading := self._found(key):
                return reading
            document = self._converter.document(input_, cancellation, progress)
            # A page that a budget or a fault has spoilt gets another chance in the next run.
            if self._folder and all(page.status in (Status.OK, Status.BLANK) for page in document.pages):
                with suppress(LeanpageError, OSError):
                    write_atomically(self._folder / f"{key}.json", document.to_json().encode())
                    _trim(self._folder)
            return self._remembered(key, Reading(document))

    def _key(self, input_: Input) -> str:
        assert isinstance(input_.data, Path)
        with explaining_read_errors():
            return digest_of_json([digest_of(blocks_of(input_.data)), input_.data.suffix.lower(), self._settings])

    def _found(self, key: str) -> Reading | None:
        if reading := self._recent.get(key):
            return self._remembered(key, reading)
        with suppress(LeanpageError, OSError):
            if self._folder:
                document = Document.from_json((path := self._folder / f"{key}.json").read_bytes())
                path.touch()
                return self._remembered(key, Reading(document))
        return None

    def _remembered(self, key: str, reading: Reading) -> Reading:
        with self._lock:
            self._recent[key] = reading
            self._recent.move_to_end(key)
            if len(self._recent) > IN_MEMORY:
                self._recent.popitem(last=False)
        return reading


def _trim(folder: Path) -> None:
    """Those that were used longest ago go first."""
    size = 0
    for status, path in sorted(
        ((path.stat(), path) for path in folder.glob("*.json")), key=lambda one: -one[0].st_mtime
    ):
        if (size := size + status.st_size) > MOST_STORED_BYTES:
            path.unlink(missing_ok=True)
