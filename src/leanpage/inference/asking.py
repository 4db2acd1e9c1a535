"""Puts questions to an engine, watches each answer as it streams, and reads it into pieces."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from leanpage.document.model import Usage
from leanpage.document.pixels import Pixels
from leanpage.engines.protocol import Call, Completion, Engine, Finish, Request
from leanpage.profiles.profile import Frame, Piece, Profile, Task
from leanpage.stream import Clean, Pipeline, Reason, Run, Status, Stop

SILENCE_SECONDS = 120.0  # a slow CPU may spend a minute on the picture of another call in the batch
PROMPT_TOKENS = 32  # at most, around the picture
# Room for the answer: the cheap reading may have missed part of the region, and the model has its own markup.
_SLACK, _SPARE_TOKENS = 1.6, 64
_BYTES_A_TOKEN = 2.4  # of a draft, whose tags are single tokens and whose figures are short ones
_FAULTS = {
    Reason.LOOP: "it looped",
    Reason.WHITE_SPACE: "it looped",
    Reason.LENGTH: "it was cut off",
    Reason.SILENCE: "it stalled",
}
# What a page says must reach the parser, even if it reads like a chat's preamble or a thought.
_CLEAN = Clean(thinking=False, preambles=False, white_space=False)


@dataclass(frozen=True, slots=True)
class Question:
    task: Task
    picture: Pixels
    frame: Frame
    guess: Sequence[Piece]  # the cheap reading, which sizes the answer and drafts it
    least_tokens: int = 0  # room for the answer where the cheap reading is known to be far shorter


@dataclass(frozen=True, slots=True)
class Reply:
    usage: Usage
    pieces: list[Piece] = field(default_factory=list)
    fault: str | None = None  # why there are no pieces
    confidence: float | None = None


class Model:
    def __init__(self, profile: Profile, engine: Engine) -> None:
        self.profile, self._engine = profile, engine

    def ask(self, questions: Sequence[Question]) -> list[Reply]:
        """Raises ModelError if the engine cannot be had or fails."""
        requests = [self._request(question) for question in questions]
        listeners = [_Listener(self._pipeline(request.draft)) for request in requests]
        completions = self._engine.complete(list(map(Call, requests, listeners))) if questions else []
        return list(map(self._reply, questions, listeners, completions))

    def _request(self, question: Question) -> Request:
        profile, frame = self.profile, question.frame
        draft = profile.write(question.task, question.guess) if question.guess else ""
        most = profile.context_tokens - frame.tokens - PROMPT_TOKENS
        sized = max(math.ceil(_SLACK * len(draft.encode()) / _BYTES_A_TOKEN), question.least_tokens) + _SPARE_TOKENS
        max_tokens = most if question.task is Task.PAGE else min(sized, most)
        return Request(question.picture, frame.tiles, profile.prompts[question.task], max_tokens, draft)

    def _pipeline(self, draft: str) -> Pipeline:
        # Where the page itself repeats, so must the answer. max_tokens still ends a true loop.
        repeats = Pipeline(Stop(white_space=None)).read(draft).reason is Reason.LOOP
        structure = [self.profile.structure] if self.profile.structure else []
        return Pipeline(_CLEAN, *structure, Stop(loops=not repeats, silence=SILENCE_SECONDS))

    def _reply(self, question: Question, listener: "_Listener", completion: Completion) -> Reply:
        usage, run = Usage(completion.input_tokens or 0, completion.output_tokens), listener.run
        run.finish(Reason.LENGTH if completion.finish is Finish.LENGTH else None)
        result = run.result
        if result.status is not Status.WHOLE:
            return Reply(
                usage, fault=_FAULTS.get(result.reason, "it was unfinished" if result.text else "it was empty")
            )
        pieces = self.profile.read(question.task, result.value)
        return Reply(usage, pieces, None if pieces else "it was empty", completion.confidence)


class _Listener:
    """Starts its run when first told of anything, since a call's wait for its turn is no silence."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._run: Run | None = None

    @property
    def run(self) -> Run:
        self._run = self._run or self._pipeline.start()
        return self._run

    def __call__(self, text: str) -> bool:
        self.run.feed(text)
        return not self.run.stopped
