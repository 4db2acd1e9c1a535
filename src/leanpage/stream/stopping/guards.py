"""Stopping at a size, at a string, or in runaway white space."""

import re
from collections.abc import Sequence

from leanpage.stream.result import Reason


class Guard:
    """A text filter that passes on nothing from the place where it trips."""

    reason: Reason | None = None

    def feed(self, text: str) -> str:
        raise NotImplementedError

    def finish(self) -> str:
        return ""


class SizeGuard(Guard):
    def __init__(self, limit: int) -> None:
        self._room = limit

    def feed(self, text: str) -> str:
        if len(text) > self._room:
            self.reason, text = Reason.TOO_LARGE, text[: self._room]
        self._room -= len(text)
        return text


class StringGuard(Guard):
    def __init__(self, strings: Sequence[str]) -> None:
        self._strings = strings
        self._first_letters = re.compile("|".join(re.escape(string[0]) for string in strings))
        self._longest = max(map(len, strings))
        self._held = ""

    def feed(self, text: str) -> str:
        if self.reason:
            return ""
        if not self._held and not self._first_letters.search(text):
            return text
        text, self._held = self._held + text, ""
        # The string that ends first wins, as it would if the text came letter by letter.
        if found := [(at + len(string), at) for string in self._strings if (at := text.find(string)) >= 0]:
            self.reason = Reason.STOP_STRING
            return text[: min(found)[1]]
        for start in self._first_letters.finditer(text, max(0, len(text) - self._longest + 1)):
            tail = text[start.start() :]
            if any(string.startswith(tail) for string in self._strings):
                self._held = tail
                return text[: start.start()]
        return text

    def finish(self) -> str:
        return self._held


class WhiteSpaceGuard(Guard):
    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._run = 0

    def feed(self, text: str) -> str:
        if self.reason:
            return ""
        if self._run + len(text) > self._limit:
            for run in re.finditer(r"\s+", text):
                before = 0 if run.start() else self._run
                if before + len(run[0]) > self._limit:
                    self.reason = Reason.WHITE_SPACE
                    return text[: run.start() + self._limit - before]
        kept = len(text.rstrip())
        self._run = len(text) - kept + (0 if kept else self._run)
        return text
