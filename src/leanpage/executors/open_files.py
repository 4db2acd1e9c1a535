"""The files that a worker has open, so that a page need not open its own."""

from __future__ import annotations

import io
import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from leanpage.errors import InputError
from leanpage.executors.host import FileHost
from leanpage.executors.inputs import CHANGED, FileRef, stamp_of
from leanpage.executors.protocol import Channel
from leanpage.sources.opening import Content, explaining_read_errors, open_source
from leanpage.sources.protocol import PagedFile, SourceFile

if TYPE_CHECKING:
    from leanpage.pipeline.reading import PageReader

IDLE_FILES = 4
# PDFium keeps every object that it has parsed until the file is closed.
LEAST_PAGES_AN_OPENING, MOST_OPENINGS = 100, 40
BLOCK_BYTES, KEPT_BLOCKS = 1 << 20, 8


@dataclass(slots=True)
class OpenFile:
    stack: ExitStack
    file: SourceFile
    reader: PageReader
    users: int = 0
    uses: int = 0


class OpenFiles:
    """Safe across threads."""

    def __init__(self) -> None:
        self._files: OrderedDict[int, OpenFile] = OrderedDict()
        self._lock = threading.RLock()

    @contextmanager
    def opened(self, ref: FileRef, channel: Channel) -> Iterator[OpenFile]:
        """Raises InputError."""
        from leanpage.pipeline.reading import PageReader

        with self._lock:
            if ref.id not in self._files:
                stack, content = ExitStack(), content_of(ref, channel)
                file = stack.enter_context(open_source(content, ref.name, ref.open_options))
                self._files[ref.id] = OpenFile(stack, file, PageReader(ref.options))
            self._files.move_to_end(ref.id)
            opened = self._files[ref.id]
            opened.users, opened.uses = opened.users + 1, opened.uses + 1
        try:
            yield opened
        finally:
            with self._lock:
                opened.users -= 1
                if self._files.get(ref.id) is opened and _is_used_up(opened):
                    del self._files[ref.id]
                if not opened.users and self._files.get(ref.id) is not opened:
                    opened.stack.close()
                for id_ in [id_ for id_, other in self._files.items() if not other.users][:-IDLE_FILES]:
                    self.close(id_)

    def close(self, id_: int) -> None:
        """Now, or when its last user has finished."""
        with self._lock:
            if (opened := self._files.pop(id_, None)) and not opened.users:
                opened.stack.close()


def content_of(ref: FileRef, channel: Channel) -> Content:
    """To be opened once. Raises InputError."""
    if isinstance(ref.content, Path) and ref.stamp:
        with explaining_read_errors():
            if stamp_of(ref.content.stat()) != ref.stamp:
                raise InputError(CHANGED)
    return io.BufferedReader(_Fetched(ref.size, channel)) if ref.content is None else ref.content


def _is_used_up(opened: OpenFile) -> bool:
    file = opened.file
    if not isinstance(file, PagedFile):
        return False
    return opened.uses > max(LEAST_PAGES_AN_OPENING, file.page_count // MOST_OPENINGS)


class _Fetched(io.RawIOBase):
    """A file that only its host can reach. A worker fetches just the parts that its pages need."""

    def __init__(self, size: int, channel: Channel) -> None:
        self._size, self._channel, self._position = size, channel, 0
        self._blocks: OrderedDict[int, bytes] = OrderedDict()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size}[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._size:
            return 0
        number, start = divmod(self._position, BLOCK_BYTES)
        block = self._blocks.pop(number, None) or self._channel.call(FileHost.read, number * BLOCK_BYTES, BLOCK_BYTES)
        self._blocks[number] = block
        if len(self._blocks) > KEPT_BLOCKS:
            self._blocks.popitem(last=False)
        part = block[start : start + len(buffer)]
        buffer[: len(part)] = part
        self._position += len(part)
        return len(part)
