"""One file's part of a manifest, as a `PageStore`."""

from contextlib import suppress
from typing import TYPE_CHECKING

from leanpage.batch.resume.manifest import Manifest
from leanpage.database import StoreError
from leanpage.document.model import Status
from leanpage.executors.packing import pack, unpack_stored
from leanpage.executors.stores import SavedPage

if TYPE_CHECKING:
    from leanpage.vlm.questions import Reply


class ManifestStore:
    def __init__(self, manifest: Manifest, file: int) -> None:
        self._manifest, self._file = manifest, file

    def good_pages(self) -> set[int]:
        """Those of an earlier run that need not be read again."""
        rows = self._manifest.all_pages(self._file)
        return {number for number, status, data in rows if status in (Status.OK, Status.BLANK) and unpack_stored(data)}

    def save_page(self, page: SavedPage) -> None:
        self._manifest.save_page(self._file, page.number, page.status, page.packed())

    def pages(self, after: int) -> list[SavedPage]:
        rows = self._manifest.pages(self._file, after)
        return [SavedPage(number, Status(status), data) for number, status, data in rows]

    def save_reply(self, key: str, reply: "Reply") -> None:
        with suppress(StoreError):  # saving the page will fail too, and end the run
            self._manifest.save_reply(self._file, key, pack(reply))

    def reply(self, key: str) -> "Reply | None":
        return unpack_stored(data) if (data := self._manifest.reply(self._file, key)) else None
