"""Watches an answer as it streams, stops it when it goes wrong, and reads it into pieces."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from leanpage.stream import Clean, Json, Pipeline, Reason, Result, Run, Status, Stop
from leanpage.vlm.engines.protocol import Finish
from leanpage.vlm.likeness import DECLINED, UNRELATED, declines
from leanpage.vlm.profiles.granite import runs_embedded
from leanpage.vlm.profiles.profile import Piece, Profile
from leanpage.vlm.questions import Brief

SILENCE_SECONDS = 120.0  # a slow CPU may spend a minute on the picture of another call in the batch
_MOST_WHITE_SPACE = 200  # characters in a row; a model that is held to a schema can emit nothing else for ever
_CHUNKS_AFTER_THE_END = 8  # are heard out, since the server's own count of tokens comes last
LOOPED, CUT_OFF = "it looped", "it was cut off"
_FAULTS = {  # with the ledger's word for each
    Reason.LOOP: (LOOPED, "loop"),
    Reason.WHITE_SPACE: (LOOPED, "loop"),
    Reason.LENGTH: (CUT_OFF, "cut"),
    Reason.BROKEN: ("the server ended it early, as a content filter does", "cut"),
    Reason.SILENCE: ("it stalled", "stalled"),
    Reason.DEADLINE: ("it was too slow", "stalled"),
}
_REASONS = {Finish.LENGTH: Reason.LENGTH, Finish.LOOP: Reason.LOOP, Finish.WITHHELD: Reason.BROKEN}


@dataclass(frozen=True, slots=True)
class ParsedAnswer:
    outcome: str
    pieces: list[Piece] = field(default_factory=list)
    fault: str | None = None
    value: Any = None


class Listener:
    """For one attempt. Its clocks start with the first sign of life, since waiting for a turn is no silence."""

    def __init__(self, profile: Profile, brief: Brief, draft: str, deadline: float | None = None) -> None:
        self._profile, self._brief = profile, brief
        # Where the page itself repeats, so must the answer. The token limit still ends a true loop.
        repeats = Pipeline(Stop(white_space=None)).read(draft).reason is Reason.LOOP
        silence = SILENCE_SECONDS if runs_embedded(profile) else None  # the client times a server
        stop = Stop(loops=not repeats, silence=silence, deadline=deadline)
        self._pipeline = Pipeline(cleaning_for(profile), *([profile.structure] if profile.structure else []), stop)
        self._run: Run | None = None
        self._pieces: list[str] = []

    @property
    def text(self) -> str:
        """As the model wrote it."""
        return "".join(self._pieces)

    def __call__(self, text: str) -> bool:
        self._run = self._run or self._pipeline.start()
        self._pieces.append(text)
        self._run.feed(text)
        return not self._run.stopped

    def parsed(self, finish: Finish) -> ParsedAnswer:
        run = self._run or self._pipeline.start()
        run.finish(_REASONS.get(finish))
        result = run.result
        if result.status is not Status.WHOLE:
            return _broken(result)
        if refusal := self._profile.fault(result.value):
            return ParsedAnswer("unusable", fault=refusal)
        pieces = self._profile.read(self._brief.task, result.value)
        if objection := objection_to(pieces, self._brief, self.text):
            return ParsedAnswer("unusable", fault=objection)
        return ParsedAnswer("ok", pieces) if pieces else ParsedAnswer("empty", fault="it was empty")


def objection_to(pieces: Sequence[Piece], brief: Brief, raw: str = "") -> str | None:
    """Why a whole answer is no reading of its picture. A refusal may be wrapped in the model's markup, or lack it."""
    printed = " ".join(piece.text for piece in brief.guess)
    if any(declines(text, printed) for text in (raw, " ".join(piece.text for piece in pieces))):
        return DECLINED
    return brief.reference.objection(pieces) if brief.reference and pieces else None


class FormListener:
    """For one attempt at an answer in JSON."""

    def __init__(self, profile: Profile, blank: str, deadline: float | None = None) -> None:
        # With --special, llama.cpp ends a schema's answer in an error. It counts as it goes, so none is lost.
        self._patience = 0 if profile.chat.keeps_special_tokens else _CHUNKS_AFTER_THE_END
        repeats = Pipeline(Stop()).read(blank).reason is Reason.LOOP  # as fields that are only numbered do
        stop = Stop(loops=not repeats, white_space=_MOST_WHITE_SPACE, deadline=deadline)
        self._pipeline = Pipeline(Clean(), Json(), stop)
        self._run: Run | None = None
        self.text, self._after_the_end, self._names = "", 0, set(json.loads(blank))

    def __call__(self, text: str) -> bool:
        self._run = self._run or self._pipeline.start()
        if self._run.stopped:
            self._after_the_end += bool(text)
        else:
            self.text += text
            self._run.feed(text)
        has_closed = self._run.stopped and self._run.result.reason is Reason.CLOSED
        return not self._run.stopped or (has_closed and self._after_the_end < self._patience)

    def parsed(self, finish: Finish) -> ParsedAnswer:
        run = self._run or self._pipeline.start()
        run.finish(_REASONS.get(finish))
        result = run.result
        if result.status is Status.WHOLE and isinstance(result.value, dict | list):
            names = set(result.value) if isinstance(result.value, dict) else set()
            is_other = names and self._names and names.isdisjoint(self._names)
            return ParsedAnswer("unusable", fault=UNRELATED) if is_other else ParsedAnswer("ok", value=result.value)
        if self.text.strip() and result.reason not in _FAULTS and not isinstance(result.value, dict | list):
            return ParsedAnswer("unusable", fault="it was not JSON")
        return replace(_broken(result), value=result.value)


def _broken(result: Result) -> ParsedAnswer:
    unfinished = ("it was unfinished", "cut") if result.text.strip() else ("it was empty", "empty")
    fault, outcome = _FAULTS.get(result.reason, unfinished)
    return ParsedAnswer(outcome, fault=fault)


def cleaning_for(profile: Profile) -> Clean:
    """A model that answers in tags does not chat, so what reads like a preamble or a thought is the page's.

    Fences are left to the profile's parser, which can tell a wrapper from a page that opens with code.
    """
    chats = profile.format not in ("doctags", "deepseek")
    return Clean(
        special_tokens=profile.format != "deepseek", thinking=chats, preambles=chats, fences=False, white_space=False
    )
