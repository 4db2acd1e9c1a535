"""What the parsers share, and the one for plain text."""

from typing import Any

from leanpage.stream.events import Event, Text
from leanpage.stream.result import ABSENT, Note


class Parser:
    closed = False  # the top-level value has ended
    lingers = False  # it has ended, but the next characters may show that it is not the answer
    unread = 0  # characters of the last piece that follow that end

    def __init__(self, events: list[Event]) -> None:
        self.repairs: list[Note] = []
        self.problems: list[Note] = []
        self._events = events

    def feed(self, text: str) -> None:
        """Append to the events whatever the text completes. Raises RefusalError to end the run."""
        raise NotImplementedError

    def finish(self, cut: bool) -> Any:
        """The value, or ABSENT. `cut` says that the answer is known to be unfinished."""
        raise NotImplementedError

    def nests(self, unit: str) -> bool:
        """Whether repeating this text goes ever deeper, or comes back out."""
        return False


class TextParser(Parser):
    def __init__(self, events: list[Event]) -> None:
        super().__init__(events)
        self._pieces: list[str] = []

    def feed(self, text: str) -> None:
        self._pieces.append(text)
        self._events.append(Text(text))

    def finish(self, cut: bool) -> Any:
        text = "".join(self._pieces)
        return text if text.strip() else ABSENT
