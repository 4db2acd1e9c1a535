"""Tells leanpage's results from documents, so that converting a folder twice does not convert them."""

import re
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from pathlib import Path

from leanpage.errors import LeanpageError

MANIFEST_PATH = ".leanpage/manifest.sqlite"
_BY_NAME = re.compile(
    r"(?:_files/(?:page-\d+-(?:figure-\d+|overlay)\.\w+|table-\d+\.csv)|\.searchable\.pdf|(?:^|/)leanpage-summary(?:-\d+)?\.csv)$"
)
_EDITED = re.compile(r"\.edited(?:-\d+)?(?=\.\w+$)")


class OwnResults:
    """Paths are written with slashes."""

    def __init__(self) -> None:
        self._recorded: set[str] = set()

    def add_local(self, folder: Path) -> None:
        """What its manifest records, if it has one."""
        files = (Path(f"{folder / MANIFEST_PATH}{ending}") for ending in ("", "-wal"))
        with suppress(OSError):
            self.add(folder.as_posix(), {file.name: [file.read_bytes()] for file in files if file.is_file()})

    def add(self, folder: str, manifest: Mapping[str, Iterable[bytes]]) -> None:
        """A copy of the manifest's files is opened, since opening may upgrade it."""
        if not manifest:
            return
        from leanpage.batch.resume.manifest import Manifest

        with tempfile.TemporaryDirectory() as place, suppress(LeanpageError):
            for name, blocks in manifest.items():
                Path(place, name).write_bytes(b"".join(blocks))
            with closing(Manifest(Path(place, Path(MANIFEST_PATH).name))) as copy:
                self._recorded.update(f"{folder.rstrip('/')}/{name}" for name in copy.all_written())

    def __contains__(self, path: str) -> bool:
        return bool(_BY_NAME.search(path)) or path in self._recorded or _EDITED.sub("", path) in self._recorded
