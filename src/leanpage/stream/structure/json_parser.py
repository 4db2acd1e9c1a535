"""The JSON stage: find the value, read it, and say what stood around it."""

import re
from collections.abc import Callable
from typing import Any

from leanpage.stream.events import Event, Field
from leanpage.stream.result import ABSENT, Note, RefusalError
from leanpage.stream.structure.json_scalars import CLOSING_QUOTES, StringReader, bare_value
from leanpage.stream.structure.json_start import Seeker
from leanpage.stream.structure.json_tokens import Tokens
from leanpage.stream.structure.json_tree import Gate, Tree
from leanpage.stream.structure.parser import Parser

_BLANK = "\ufeff \t\r\n"
_PATIENCE = 400  # characters read after a value that is in doubt
_IN_SENTENCE = re.compile(r"[\w`][ \t]*\Z")
_FENCE = re.compile(r"(?:```|~~~)\w*[ \t]*\Z")
_AFTER_KEY = re.compile(r"""(?:\A|[,{])\s*"[^"\n]+"\s*:\s*\Z""")
_OWN_LINE = re.compile(r"""(?:\n|```\w*|</think>)[ \t]*(?=[{\[]\s*["'{\[])""")
_AFTER_CLOSERS = re.compile(r"[\s\]}]*+(.)")


class JsonParser(Parser):
    def __init__(self, events: list[Event], gate: Gate | None, clean: Callable[[str], str], reads_on: bool) -> None:
        super().__init__(events)
        self._gate, self._clean, self._reads_on = gate, clean, reads_on
        self._seeker: Seeker | None = Seeker()
        self._tree = Tree(events, self.repairs, self.problems, gate)
        self._tokens = Tokens(self._tree)
        self._refused = self._has_sequel = False
        self._after_talk = self._in_sentence = False
        self._sequel = ""

    def feed(self, text: str) -> None:
        if self._seeker:
            if (found := self._seeker.feed(text)) is None:
                return
            text = self._begin(self._seeker, found)
        if self.lingers:
            self._linger(text)
            return
        try:
            sequel = self._tokens.feed(text)
        except RefusalError:
            self._refused = True
            raise
        if self._tree.closed:
            if not self.closed and (self._tree.mismatched or self._may_be_talk()):
                self.lingers = True
                self._linger(sequel)
            else:
                self._close(sequel)

    def finish(self, cut: bool) -> Any:
        if seeker := self._seeker:
            if (scalar := self._lone_scalar(seeker.everything, cut)) is not ABSENT:
                return scalar
            if (found := seeker.finish()) is None:
                self.problems.append(Note("the answer holds no JSON value"))
                return ABSENT
            self.feed(self._begin(seeker, found))
        if self.lingers:
            self._close(self._sequel)
        if not self._refused:
            self._refused = True  # if this raises, the run calls again for what was read before
            self._tokens.feed("", final=True)
        if not self._tree.closed:
            self._tree.close_all(self._tokens.inside_scalar)
        return self._tree.value

    def nests(self, unit: str) -> bool:
        return sum(map(unit.count, "[{")) != sum(map(unit.count, "]}"))

    def _begin(self, seeker: Seeker, found: str) -> str:
        if (talk := seeker.skipped).strip(_BLANK):
            self.repairs.append(Note("ignored text before the JSON value"))
            talk = talk[-_PATIENCE:]
            self._after_talk = not _FENCE.search(talk.rstrip())
            self._in_sentence = self._after_talk and bool(_IN_SENTENCE.search(talk))
            if _AFTER_KEY.search(talk):
                self.problems.append(Note("the value is one member of an object whose beginning cannot be read"))
        self._seeker = None
        return found

    def _may_be_talk(self) -> bool:
        """An example within a sentence, or a citation such as [1]."""
        value = self._tree.value
        return self._in_sentence or (self._after_talk and type(value) is list and list(map(type, value)) == [int])

    def _linger(self, text: str) -> None:
        self._sequel = sequel = self._sequel + text
        if self._tree.mismatched and (following := _AFTER_CLOSERS.match(sequel, 0, _PATIENCE)):
            if following[1] in ',，"':
                self.problems.append(Note("a wrong bracket closed the value early; the rest was not read"))
            self._close(sequel)
        elif not self._tree.mismatched and (better := _OWN_LINE.search(sequel, 0, _PATIENCE)):
            self.repairs[:], self.problems[:] = [Note("ignored text before the JSON value")], []
            self._tree = Tree(self._events, self.repairs, self.problems, self._gate)
            self._tokens, self._sequel = Tokens(self._tree), ""
            self.lingers = self._after_talk = self._in_sentence = False
            self.feed(sequel[better.end() :])
        elif len(sequel) >= _PATIENCE:
            self._close(sequel)

    def _close(self, sequel: str) -> None:
        self.closed, self.lingers = True, False
        if self._reads_on and not self._has_sequel and sequel.strip(_BLANK):
            self._has_sequel = True
            self.repairs.append(Note("ignored text after the JSON value"))

    def _lone_scalar(self, answer: str, cut: bool) -> Any:
        """A string, number or literal counts only if it is the whole answer, since talk holds them too."""
        for attempt in (str, self._clean):
            faults: list[str] = []
            value = _scalar(attempt(answer).strip(_BLANK), cut, faults.append)
            if value is not ABSENT:
                self.repairs += [Note(f"repaired {fault}") for fault in faults]
                value = self._gate.censor(value) if self._gate else value
                if not (self._gate and self._gate.objection(None, "", value)):
                    self._events.append(Field((), value))
                return value
        return ABSENT


def _scalar(text: str, cut: bool, report: Callable[[str], None]) -> Any:
    if text[:1] in CLOSING_QUOTES:
        string = StringReader(text[0], is_key=True)
        return string.value(report) if string.read(text, 1, final=True) == len(text) and string.done else ABSENT
    value = bare_value(text, report) if re.fullmatch(r"\S{1,5000}", text) else ABSENT
    return ABSENT if isinstance(value, str) or (cut and type(value) in (int, float)) else value
