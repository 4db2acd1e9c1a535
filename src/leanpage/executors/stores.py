"""Where a file's pages, and a model's replies about them, are kept until the file is assembled."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from leanpage.document.model import Status
from leanpage.executors.packing import pack, unpack

if TYPE_CHECKING:
    from leanpage.layout.draft import PageDraft
    from leanpage.vlm.questions import Reply


@dataclass(frozen=True, slots=True)
class SavedPage:
    """It is packed when it first leaves its process, so one that is only passed on or stored is never unpacked."""

    number: int
    status: Status
    content: PageDraft | bytes

    @classmethod
    def of(cls, draft: PageDraft) -> SavedPage:
        return cls(draft.page.number, draft.page.status, draft)

    def draft(self) -> PageDraft:
        draft: PageDraft = unpack(self.content) if isinstance(self.content, bytes) else self.content
        return draft

    def packed(self) -> bytes:
        return self.content if isinstance(self.content, bytes) else pack(self.content)

    def __reduce__(self) -> tuple[Any, ...]:
        return SavedPage, (self.number, self.status, self.packed())


class PageStore(Protocol):
    """Safe across threads."""

    def save_page(self, page: SavedPage) -> None: ...

    def pages(self, after: int) -> list[SavedPage]:
        """Some or all of those with a higher number, in order."""

    def save_reply(self, key: str, reply: Reply) -> None: ...

    def reply(self, key: str) -> Reply | None: ...


class MemoryStore:
    def __init__(self) -> None:
        self._pages: dict[int, SavedPage] = {}
        self._replies: dict[str, Reply] = {}

    def save_page(self, page: SavedPage) -> None:
        self._pages[page.number] = page

    def pages(self, after: int) -> list[SavedPage]:
        return [self._pages[number] for number in sorted(self._pages) if number > after]

    def save_reply(self, key: str, reply: Reply) -> None:
        self._replies[key] = reply

    def reply(self, key: str) -> Reply | None:
        return self._replies.get(key)
