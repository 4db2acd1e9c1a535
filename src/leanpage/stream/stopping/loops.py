"""Stopping in a loop. Checks fall at fixed places in the text, so the verdict is the same for any chunks."""

import re
from collections.abc import Callable

from leanpage.stream.result import Reason
from leanpage.stream.stopping.guards import Guard
from leanpage.stream.stopping.repeats import NUMBER, Repeat, Tail
from leanpage.stream.stopping.verdict import end_of_first_period, is_loop

_CHECK_EVERY = 16  # characters
_SHORT_PERIOD, _LONGEST_PERIOD = 512, 12_000
_CHECK_LONG_EVERY = _SHORT_PERIOD // 2
_SENTENCE_END = re.compile(r"[\n。！？]|[.!?] ")
_ECHO_LIMIT = 5 * _LONGEST_PERIOD


class LoopGuard(Guard):
    """Passes text on at once, and notes where to cut it if it turns out to loop."""

    def __init__(self, nests: Callable[[str], bool], brackets: bool) -> None:
        self.cut = 0  # after a loop, how much of the text to keep
        self._nests, self._brackets = nests, brackets
        self._tail = Tail(keep=5 * _LONGEST_PERIOD)
        self._unchecked = ""
        self._checked = 0
        self._short: list[Repeat] = []
        self._long: list[Repeat] = []

    def feed(self, text: str) -> str:
        if self.reason:
            return ""
        waiting = len(self._unchecked)
        self._unchecked = unchecked = self._unchecked + text
        if len(unchecked) < _CHECK_EVERY:
            return text
        for end in range(_CHECK_EVERY, len(unchecked) + 1, _CHECK_EVERY):
            if loop := self._check(unchecked[end - _CHECK_EVERY : end]):
                self.reason, self.cut = Reason.LOOP, self._place_to_cut(loop)
                return unchecked[waiting:end]
        self._unchecked = unchecked[end:]
        return text

    def _check(self, piece: str) -> Repeat | None:
        self._tail.extend(piece)
        self._checked += len(piece)
        self._short = fresh = self._tail.repeats(1, _SHORT_PERIOD)
        if self._checked % _CHECK_LONG_EVERY == 0:
            self._long = self._tail.repeats(_SHORT_PERIOD, _LONGEST_PERIOD)
            fresh = fresh + self._long
        for repeat in fresh:
            if is_loop(repeat, self._tail.text, self._nests):
                return repeat
        return None

    def _place_to_cut(self, loop: Repeat, earliest: int = 0) -> int:
        text = self._tail.text
        forgotten = self._checked - len(text)
        return forgotten + end_of_first_period(text, loop, brackets=self._brackets, earliest=earliest - forgotten)


class HoldingLoopGuard(LoopGuard):
    """For text, which cannot be taken back once it is out: holds what looks like a repeat until it is cleared."""

    def __init__(self, holds_counting: bool) -> None:
        super().__init__(nests=lambda unit: False, brackets=False)
        self._holds_counting, self._released = holds_counting, 0
        self._held = ""
        self._said = ""  # the latest text that was released

    def feed(self, text: str) -> str:
        released = []
        while text and not self.reason:
            room = _CHECK_EVERY - len(self._unchecked)
            piece, text = text[:room], text[room:]
            self._held += piece
            if not any(self._holds_counting or NUMBER not in one.unit for one in (*self._short, *self._long)):
                released.append(self._release(self._before_echo()))
            super().feed(piece)
        if self.reason:
            released.append(self._release(self.cut - self._released))
            self._held = ""
        return "".join(released)

    def finish(self) -> str:
        return self._release(len(self._held))

    def _place_to_cut(self, loop: Repeat, earliest: int = 0) -> int:
        return super()._place_to_cut(loop, self._released)

    def _before_echo(self) -> int:
        """How much can go: all but a last line or sentence that, so far, has been said before."""
        context = self._said[-2:]
        held = context + self._held
        for ending in _SENTENCE_END.finditer(held):
            if len(context) <= ending.end() < len(held):
                start = ending.end() - len(context)
                echo = self._held[start:]
                if len(echo) < _ECHO_LIMIT and (self._said + self._held).find(echo) < len(self._said) + start:
                    return start
        return len(self._held)

    def _release(self, count: int) -> str:
        text, self._held = self._held[:count], self._held[count:]
        self._said += text
        self._released += len(text)
        if len(self._said) > 2 * _LONGEST_PERIOD:
            self._said = self._said[-_LONGEST_PERIOD:]
        return text
