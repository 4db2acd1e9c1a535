"""Writes results into a folder, and replaces only what the same command made from the same input."""

import itertools
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from enum import Enum, auto
from pathlib import PurePosixPath

from leanpage.batch.discovery import comparable
from leanpage.batch.folders import Folder
from leanpage.batch.resume.inputs import NO_MARK, Identity, Mark, digest_of
from leanpage.batch.resume.manifest import Manifest
from leanpage.errors import OutputError

Files = Mapping[str, Callable[[], Iterable[bytes]]]  # their contents, by what follows the stem


class _Standing(Enum):
    FREE = auto()  # nothing would be lost
    EDITED = auto()  # it was this input's result
    FOREIGN = auto()


class Results:
    """Those of one command. Safe across threads, with one for each input."""

    def __init__(
        self, folder: Folder, manifest: Manifest, command: str, planned: Iterable[str] = (), inputs: Iterable[str] = ()
    ) -> None:
        """`planned` are the stems of the run's inputs, which none of them may take from another.

        `inputs` are the names that they have in the folder. They are gone through only if a file is in the way.
        """
        self._listed, self._inputs = iter(inputs), set[str]()
        self._folder, self._manifest, self._command = folder, manifest, command
        self._taken, self._lock = set(map(comparable, planned)), threading.RLock()

    def stem_for(self, input_: Identity, wanted: str, other: str, files: Files) -> str:
        """The one that is `wanted`, unless a file is in the way. Then it is the `other`, with a number if need be."""

        def is_open(stem: str) -> bool:
            return all(self._standing(stem + end, input_, files[end]) is not _Standing.FOREIGN for end in files)

        if is_open(wanted):
            return wanted
        with self._lock:
            stem = next(stem for stem in _numbered(other) if comparable(stem) not in self._taken and is_open(stem))
            self._taken.add(comparable(stem))
        return stem

    def write(self, file: int, input_: Identity, stem: str, files: Files) -> tuple[dict[str, Mark], list[str]]:
        """Returns what was written, and a line for each edited file that was kept under another name."""
        marks, notes = {}, []
        try:
            for ending, content in files.items():
                if self._standing(name := stem + ending, input_, content) is not _Standing.FREE:
                    notes.append(f"{self._folder.shown(name)} was edited, and is kept as {self._copy_aside(name)}")
                marks[name] = self._folder.write(name, content())
        finally:
            self._manifest.add_written(file, stem, marks)
        return marks, notes

    def _standing(self, name: str, input_: Identity, content: Callable[[], Iterable[bytes]]) -> _Standing:
        folder = self._folder
        if not folder.has(name):
            return _Standing.FREE
        with self._lock:
            self._inputs.update(map(comparable, self._listed))
        if comparable(name) in self._inputs:
            return _Standing.FOREIGN
        written = self._manifest.written(name)
        own = [one.mark for one in written if one.command == self._command and one.input.is_same(input_)]
        if holder := next((one for one in written if folder.holds(name, one.mark)), None):
            return _Standing.FREE if holder.mark in own else _Standing.FOREIGN
        if folder.holds(name, Mark(digest_of(content()), "")) or (NO_MARK in own and self._is_in(name, content())):
            return _Standing.FREE
        return _Standing.EDITED if own else _Standing.FOREIGN

    def _is_in(self, name: str, content: Iterable[bytes]) -> bool:
        """Whether the new file has every line of the old, as a table has that only grew."""
        try:
            return set(b"".join(self._folder.read(name)).splitlines()) <= set(b"".join(content).splitlines())
        except OutputError:
            return False

    def _copy_aside(self, name: str) -> str:
        path = PurePosixPath(name)
        names = (stem + path.suffix for stem in _numbered(f"{path.with_suffix('')}.edited"))
        aside = next(name for name in names if not self._folder.has(name))
        self._folder.write(aside, self._folder.read(name))
        return self._folder.shown(aside)


def diverted(folder: Folder, wanted: str, stem: str) -> list[str]:
    """To tell the user, if the results do not have the name that they would look for."""
    said = f"{folder.shown(wanted)}.* holds other work, which is kept; the result is {folder.shown(stem)}.*"
    return [] if stem == wanted else [said]


def _numbered(stem: str) -> Iterator[str]:
    return itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
