"""The output folder, on a disk or behind a URL. Names are below it, and written with slashes."""

import hashlib
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from leanpage.batch.resume import inputs
from leanpage.batch.resume.inputs import Mark
from leanpage.errors import InputError, LeanpageError, OutputError, cause_of
from leanpage.options.home import data_folder
from leanpage.sources import remote
from leanpage.sources.remote import Url, explained
from leanpage.writing import check_writable, write_atomically

STATE = ".leanpage"  # hidden, so that no search for inputs enters it


class Folder(Protocol):
    """Its methods raise OutputError."""

    state: Path  # on this machine, for the manifest and the lock
    is_remote: bool

    def shown(self, name: str) -> str: ...

    def write(self, name: str, blocks: Iterable[bytes]) -> Mark: ...

    def read(self, name: str) -> Iterator[bytes]: ...

    def holds(self, name: str, mark: Mark) -> bool:
        """Whether the file is still as it was written."""

    def remove(self, name: str) -> None: ...

    def has(self, name: str) -> bool: ...

    def way_to(self, path: Path) -> str:
        """To a file on this machine. It stays the same when both are moved together."""


def opened_folder(given: str) -> Folder:
    return _RemoteFolder(Url(given)) if remote.is_url(given) else _LocalFolder(remote.local_path(given))


class _LocalFolder:
    is_remote = False

    def __init__(self, root: Path) -> None:
        check_writable(root)
        self._root, self._real, self.state = root, root.resolve(), root / STATE

    def shown(self, name: str) -> str:
        return str(self._root / name)

    def write(self, name: str, blocks: Iterable[bytes]) -> Mark:
        digest = hashlib.sha256()
        write_atomically(self._root / name, _hashed(blocks, digest), is_sole_writer=True)
        return Mark(digest.hexdigest(), inputs.stamp_of(self._root / name))

    def read(self, name: str) -> Iterator[bytes]:
        try:
            yield from inputs.blocks_of(self._root / name)
        except OSError as error:
            raise OutputError(f"{self.shown(name)}: cannot be read back: {cause_of(error)}") from error

    def holds(self, name: str, mark: Mark) -> bool:
        return inputs.is_unchanged(self._root / name, mark)

    def remove(self, name: str) -> None:
        with suppress(OSError):
            (self._root / name).unlink()

    def has(self, name: str) -> bool:
        return os.path.lexists(self._root / name)

    def way_to(self, path: Path) -> str:
        return os.path.relpath(path, self._real) if path.drive == self._real.drive else str(path)


class _RemoteFolder:
    is_remote = True

    def __init__(self, url: Url) -> None:
        self._url = url
        self.state = data_folder() / "manifests" / hashlib.sha256(url.shown.encode(errors="replace")).hexdigest()[:32]
        try:
            self._stamps = {name: file.stamp for name, file in url.files()}  # one listing, not a request for each
        except InputError as error:
            raise OutputError(f"{url.shown}: {error}") from error

    def shown(self, name: str) -> str:
        return f"{self._url.shown}/{name}"

    def write(self, name: str, blocks: Iterable[bytes]) -> Mark:
        """An object store shows a file only once it is whole."""
        digest, system, path = hashlib.sha256(), self._url.system, self._path(name)
        with explained(OutputError, f"{self.shown(name)}: cannot be written"), tempfile.TemporaryFile() as whole:
            whole.writelines(_hashed(blocks, digest))  # a failure among the blocks must not leave half a file
            whole.seek(0)
            if "s3" not in system.protocol:  # there it would make a bucket of a misspelt name
                system.makedirs(path.rpartition("/")[0], exist_ok=True)
            with system.open(path, "wb") as stream:
                for block in iter(lambda: whole.read(remote.BLOCK_BYTES), b""):
                    stream.write(block)
            self._stamps[name] = remote.stamp_of(system.info(path))
        return Mark(digest.hexdigest(), self._stamps[name])

    def read(self, name: str) -> Iterator[bytes]:
        start = f"{self.shown(name)}: cannot be read back"
        with explained(OutputError, start), self._url.system.open(self._path(name), "rb") as stream:
            yield from iter(lambda: stream.read(remote.BLOCK_BYTES), b"")

    def holds(self, name: str, mark: Mark) -> bool:
        if name not in self._stamps:
            return False
        try:
            is_as_stamped = bool(mark.stamp) and self._stamps[name] == mark.stamp
            return is_as_stamped or inputs.digest_of(self.read(name)) == mark.sha256
        except LeanpageError:
            return False

    def remove(self, name: str) -> None:
        with suppress(LeanpageError), explained(OutputError, name):
            self._url.system.rm_file(self._path(name))
            del self._stamps[name]

    def has(self, name: str) -> bool:
        return name in self._stamps

    def way_to(self, path: Path) -> str:
        return str(path)

    def _path(self, name: str) -> str:
        return f"{self._url.path}/{name}"


def _hashed(blocks: Iterable[bytes], digest: "hashlib._Hash") -> Iterator[bytes]:
    for block in blocks:
        digest.update(block)
        yield block
