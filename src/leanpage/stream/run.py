"""The synchronous core: one answer, pushed in chunk by chunk. Every adapter ends here."""

from dataclasses import replace
from time import monotonic
from typing import Any

from leanpage.errors import UsageError
from leanpage.stream.answer import Answer, Plan
from leanpage.stream.constrain.redaction import Redactor
from leanpage.stream.decoding import Decoder
from leanpage.stream.deltas import Delta, read_chunk
from leanpage.stream.events import Event
from leanpage.stream.filters import flush
from leanpage.stream.result import NATURAL_ENDS, Note, Reason, RefusalError, Result
from leanpage.stream.stages import Json
from leanpage.stream.stopping.guards import Guard, SizeGuard, StringGuard, WhiteSpaceGuard
from leanpage.stream.stopping.loops import HoldingLoopGuard, LoopGuard
from leanpage.stream.timing import Stopwatch

_WHY = {
    Reason.LENGTH: "the answer was cut at the server's token limit",
    Reason.MAX_TOKENS: "stopped after {stop.max_tokens} tokens",
    Reason.DEADLINE: "stopped at the deadline of {stop.deadline} s",
    Reason.SILENCE: "stopped after {stop.silence} s of silence",
    Reason.WHITE_SPACE: "stopped in a run of more than {stop.white_space} white-space characters",
    Reason.LOOP: "stopped in a loop",
    Reason.BROKEN: "the upstream broke off",
    Reason.CANCELLED: "reading was cancelled",
    Reason.TOO_LARGE: "the answer is longer than the limit of {stop.max_size:,} characters",
}
_LONGEST_REMARK = 300  # characters of a server's message


class Run:
    """Made by `Pipeline.start()`. Feed it until `stopped`, or call `finish` when the upstream ends."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._stop = plan, plan.stop
        self._events: list[Event] = []
        self._stopwatch = Stopwatch() if plan.timed else None
        self._answer = Answer(plan, self._events, self._stopwatch)
        self._decoder = Decoder()
        self._loops: LoopGuard | None = None
        self._guards = self._make_guards()
        self._passed: list[str] | None = [] if self._loops and plan.structure else None
        self._result: Result | None = None
        self._last = Delta(expects_finish=False)  # what the server has said of the end, and of usage
        self._tokens = 0
        self._damaged = False
        self._started = self._parsed = monotonic()

    @property
    def stopped(self) -> bool:
        return self._result is not None

    @property
    def result(self) -> Result:
        if self._result is None:
            raise UsageError("the answer has not ended; read on, or call finish()")
        return self._result

    def feed(self, chunk: Any) -> list[Event]:
        """Take text, bytes or an OpenAI chunk, and return what it completes. An empty chunk only checks the time."""
        if self._result:
            return []
        thought = ""
        if not isinstance(chunk, str):
            chunk, thought = self._unpack(chunk)
        if self._decoder.is_plain(chunk):
            self._advance(chunk)
        else:
            for piece in self._decoder.pieces(chunk):
                self._damaged |= piece is None and not self._result
                self._advance(piece or "\ufffd")
        stop = self._stop
        if stop.max_tokens or stop.deadline or stop.silence:
            self._check_limits(chunk + thought)
        if self._last.finish in (Reason.BROKEN, Reason.TOO_LARGE):
            self._end(self._last.finish)
        return self._take_events() if self._events else []

    def finish(self, reason: Reason | None = None, error: Exception | None = None) -> list[Event]:
        """End the answer. Give a reason if it was cut, or the error that cut it."""
        last = self._last
        told = last.finish or (Reason.BROKEN if error or last.expects_finish else Reason.END)
        # Once the server has named its end, waiting in vain for the usage does not spoil the answer.
        self._end(told if last.finish or not reason else Reason(reason), error)
        return self._take_events()

    def _patience(self) -> float | None:
        """Seconds that a reader may wait for the next chunk."""
        stop = self._stop
        ends = [
            start + limit for start, limit in ((self._started, stop.deadline), (self._parsed, stop.silence)) if limit
        ]
        return max(0.0, min(ends) - monotonic()) if ends else None

    def _excuse(self, seconds: float) -> None:
        """Time that the consumer took is no silence of the upstream."""
        self._parsed += seconds

    def _unpack(self, chunk: Any) -> tuple[str, str]:
        if isinstance(chunk, bytes | bytearray | memoryview):
            return self._decoder.decode(bytes(chunk)), ""
        delta, last = chunk if isinstance(chunk, Delta) else read_chunk(chunk), self._last
        if delta.finish or delta.usage or delta.expects_finish != last.expects_finish:
            ending = last if last.finish else delta
            self._last = replace(ending, usage=delta.usage or last.usage, expects_finish=delta.expects_finish)
        return delta.text, delta.thought

    def _advance(self, text: str) -> None:
        if self._result or not text:
            return
        tripped = False
        for guard in self._guards:
            text = guard.feed(text) if text else ""
            tripped = tripped or guard.reason is not None
        if text:
            self._pass_on(text)
        if tripped or self._answer.reason:
            self._end(Reason.END)

    def _pass_on(self, text: str) -> None:
        if self._passed is not None:
            self._passed.append(text)
        self._answer.feed(text)

    def _check_limits(self, text: str) -> None:
        stop, now = self._stop, monotonic()
        if text:
            self._parsed = now
            self._tokens += stop.count_tokens(text) if stop.count_tokens else 1
        if stop.deadline and now >= self._started + stop.deadline:
            self._end(self._last.finish or Reason.DEADLINE)
        elif stop.silence and now >= self._parsed + stop.silence:
            self._end(self._last.finish or Reason.SILENCE)
        elif stop.max_tokens and self._tokens >= stop.max_tokens:
            self._end(self._last.finish or Reason.MAX_TOKENS)

    def _end(self, reason: Reason, error: Exception | None = None) -> None:
        if self._result:
            return
        if not self._answer.reason and (held := flush(self._guards)):
            self._pass_on(held)
        # A later guard sees only what the earlier ones let by, so it tripped earlier in the text.
        tripped = [guard.reason for guard in self._guards if guard.reason]
        if tripped:
            reason = tripped[-1]
        elif self._decoder.inside_character and reason in NATURAL_ENDS:
            reason, self._last = Reason.BROKEN, replace(self._last, remark="it ended inside a character")
        if Reason.LOOP in tripped and not self._answer.reason:
            self._drop_repeats()
        problems = [] if reason in NATURAL_ENDS else [Note(self._why(reason, bool(tripped), error))]
        result = self._answer.finish(reason, problems, self._damaged)
        if enhancer := self._plan.enhancer:
            enhanced = self._stopwatch.timed("enhance", enhancer.enhanced) if self._stopwatch else enhancer.enhanced
            result = enhanced(result)
        seconds = self._stopwatch.seconds if self._stopwatch else {}
        self._result = replace(result, usage=self._last.usage, error=error, seconds=seconds)

    def _drop_repeats(self) -> None:
        """Rows are emitted as they end, before a loop can be known. The result is built again without them."""
        if self._loops and self._passed is not None:
            kept = "".join(self._passed)[: self._loops.cut]
            self._answer = Answer(self._plan, [], self._stopwatch)
            for piece in Decoder().pieces(kept):
                if piece and not self._answer.reason:
                    self._answer.feed(piece)

    def _why(self, reason: Reason, ours: bool, error: Exception | None) -> str:
        why = _WHY.get(reason, reason.value).format(stop=self._stop)
        if reason is Reason.LOOP:
            return f"{why}; its repeats are trimmed" if ours else f"the server {why}"
        if reason is not Reason.BROKEN:
            return why
        remark = f"{type(error).__name__}: {error}" if error else self._last.remark or "it never said that it was done"
        if self._plan.constraints and self._plan.constraints.secrets:
            try:
                remark = Redactor(self._plan.constraints.secrets).scalar(remark)
            except RefusalError:
                return why
        return f"{why}: {' '.join(remark.split())[:_LONGEST_REMARK]}"

    def _take_events(self) -> list[Event]:
        events = self._events.copy()
        self._events.clear()
        return events

    def _make_guards(self) -> list[Guard]:
        stop, structure = self._stop, self._plan.structure
        guards: list[Guard] = [SizeGuard(stop.max_size)]
        guards += [StringGuard(stop.strings)] if stop.strings else []
        guards += [WhiteSpaceGuard(stop.white_space)] if stop.white_space else []
        if stop.loops:
            nests, brackets = self._answer.parser.nests, isinstance(structure, Json)
            self._loops = LoopGuard(nests, brackets) if structure else HoldingLoopGuard(stop.hold_counting)
            guards.append(self._loops)
        for guard in guards if self._stopwatch else ():
            self._stopwatch.watch("stop", guard, "feed", "finish")  # type: ignore[union-attr]
        return guards
