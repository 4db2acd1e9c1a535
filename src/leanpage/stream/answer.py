"""One answer's way through cleaning, redaction, parsing and checking."""

import json
import re
from dataclasses import dataclass
from typing import Any

from leanpage.stream.clean.cleaner import Cleaner
from leanpage.stream.constrain.checker import Checker, Constraints
from leanpage.stream.enhance import Enhancer
from leanpage.stream.events import Event
from leanpage.stream.result import ABSENT, NATURAL_ENDS, Note, Reason, RefusalError, Result, Status
from leanpage.stream.stages import Clean, Json, Markdown, Stop, Structure, Tags
from leanpage.stream.structure.json_parser import JsonParser
from leanpage.stream.structure.markdown import MarkdownParser
from leanpage.stream.structure.parser import Parser, TextParser
from leanpage.stream.structure.tags import TagParser
from leanpage.stream.timing import Stopwatch

_POSSIBLE_ENDS: dict[type, re.Pattern[str]] = {
    # Malformed JSON can end anywhere, so a control character, whose removal is reported, comes on its own.
    Json: re.compile(r"[^]})］｝\x00-\x08\x0e-\x1f]+[]})］｝]?|.", re.S),
    Tags: re.compile(r"[^>]+.?|.", re.S),
}


@dataclass(frozen=True, slots=True)
class Plan:
    """A pipeline's stages, checked and compiled."""

    clean: Clean | None
    structure: Structure | None
    constraints: Constraints | None
    enhancer: Enhancer | None
    stop: Stop
    timed: bool


class Answer:
    def __init__(self, plan: Plan, events: list[Event], stopwatch: Stopwatch | None) -> None:
        self.reason: Reason | None = None  # set when a stage wants no more text
        self._plan = plan
        self._is_json = isinstance(plan.structure, Json)
        self._cleaner = Cleaner(plan.clean, plan.structure) if plan.clean else None
        self._checker = Checker(plan.constraints) if plan.constraints else None
        # JSON is redacted scalar by scalar, which keeps it JSON.
        self._redactor = self._checker.redactor if self._checker and not self._is_json else None
        if stopwatch:
            stopwatch.watch("clean", self._cleaner, "feed", "finish")
            stopwatch.watch("constrain", self._redactor, "feed", "finish")
            stopwatch.watch("constrain", self._checker, "censor", "enter", "objection", "final", "instance")
        self.parser = self._parser(events)
        if stopwatch:
            stopwatch.watch("structure", self.parser, "feed", "finish")
        self._possible_ends = _POSSIBLE_ENDS.get(type(plan.structure)) if plan.stop.at_close else None
        self._text: list[str] = []
        self._refusal: Note | None = None

    def feed(self, text: str) -> None:
        try:
            # No stage is to see, and report on, what follows the value's end.
            for part in self._possible_ends.findall(text) if self._possible_ends else (text,):
                for piece in part if self.parser.lingers else (part,):
                    self._parse(self._cleaner.feed(piece) if self._cleaner else piece)
                    if self.reason:
                        return
        except RefusalError as refusal:
            self.reason, self._refusal = refusal.reason, refusal.note

    def finish(self, reason: Reason, problems: list[Note], damaged: bool) -> Result:
        """`problems` are those of the transport, and say why an unnatural end came."""
        value = self._last_value(cut=reason not in NATURAL_ENDS)
        if self.reason:  # it came earlier in the text than whatever the caller saw
            reason, problems = self.reason, [self._refusal] if self._refusal else []
        problems = [*problems, *(self._cleaner.problems() if self._cleaner else ()), *self.parser.problems]
        problems += [Note("the answer holds bytes that are not UTF-8, shown as \ufffd")] if damaged else []
        if reason is Reason.TOO_DEEP or (reason is Reason.TOO_LARGE and self._plan.structure):
            value, problems = ABSENT, problems[:1]
        if self._checker and value is not ABSENT:
            value = self._checker.final(value, reason not in NATURAL_ENDS and not self._is_json, problems)
        if value is ABSENT or (problems and value in ({}, [])):
            value, problems = ABSENT, problems or [Note("the answer is empty")]
        status = Status.NOTHING if value is ABSENT else Status.PARTIAL if problems else Status.WHOLE
        return Result(
            status,
            reason,
            None if value is ABSENT else value,
            self._final_text(value),
            self._repairs(),
            tuple(problems),
            self._checker.instance(value) if self._checker and status is Status.WHOLE else None,
        )

    def _parse(self, text: str, redacted: bool = False) -> None:
        if text and self._redactor and not redacted:
            text = self._redactor.feed(text)
        if text:
            if not self._is_json:
                self._text.append(text)
            self.parser.feed(text)
            if self.parser.closed and self._plan.stop.at_close:
                self.reason = Reason.CLOSED

    def _last_value(self, cut: bool) -> Any:
        try:
            if self._cleaner and not self.reason:
                self._parse(self._cleaner.finish())
            if self._redactor and not self.reason:
                self._parse(self._redactor.finish(cut), redacted=True)
            if self.parser.lingers and self._plan.stop.at_close:  # the cut came after the value, and spoils nothing
                self.reason = Reason.CLOSED
            return self.parser.finish(cut or self._refusal is not None)
        except RefusalError as refusal:
            self.reason, self._refusal = refusal.reason, refusal.note
            return self.parser.finish(True)

    def _final_text(self, value: Any) -> str:
        if self._is_json:
            return "" if value is ABSENT else json.dumps(value, ensure_ascii=False)
        text = "".join(self._text)
        return text[: len(text) - self.parser.unread]

    def _repairs(self) -> tuple[Note, ...]:
        redactor = self._checker.redactor if self._checker else None
        return (
            *(self._cleaner.repairs() if self._cleaner else ()),
            *self.parser.repairs,
            *([Note("redacted part of the answer")] if redactor and redactor.count else ()),
        )

    def _parser(self, events: list[Event]) -> Parser:
        structure, stops = self._plan.structure, self._plan.stop.at_close
        if isinstance(structure, Json):
            return JsonParser(events, self._checker, self._cleaned, reads_on=not stops)
        if isinstance(structure, Tags):
            return TagParser(events, structure, self._checker.censor if self._checker else str, stops)
        return MarkdownParser(events) if isinstance(structure, Markdown) else TextParser(events)

    def _cleaned(self, text: str) -> str:
        cleaner = Cleaner(self._plan.clean or Clean(), None)
        return (cleaner.feed(text) if text else "") + cleaner.finish()
