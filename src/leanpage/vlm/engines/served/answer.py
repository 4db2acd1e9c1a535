"""Follows one streamed answer: passes its text on, and keeps its counts and how it ended."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from leanpage.stream.deltas import Delta, ServerEvents, is_withheld
from leanpage.stream.result import Reason
from leanpage.vlm.engines.protocol import Completion, Finish
from leanpage.vlm.engines.served.endpoint import Endpoint
from leanpage.vlm.engines.served.faults import Fault, Trouble, of_remark
from leanpage.vlm.engines.served.transport import TransportError, silence

_FINISHES = {Reason.END: Finish.END, Reason.LENGTH: Finish.LENGTH, Reason.LOOP: Finish.LOOP}
_LARGEST_EVENT_BYTES = 4 * 1024 * 1024
_LONGEST_TOKEN_BYTES = 32  # a longer piece is several tokens that the server sent as one
_BYTES_A_TOKEN = 3


class Answer:
    def __init__(self, listen: Callable[[str], bool], max_tokens: int, endpoint: Endpoint) -> None:
        self._listen, self._max_tokens, self._endpoint = listen, max_tokens, endpoint
        self.finish: Finish | None = None
        self._has_hung_up = False
        self._input_tokens: int | None = None
        self._output_tokens: int | None = None
        self._total_tokens = self._pieces = self._bytes = 0
        self._unreported_tokens = 0  # since the server last gave its count
        self._has_closing_count = False  # one that came apart from the text, after all of it

    def read(self, chunks: Iterator[bytes], began: float, silence_seconds: float) -> None:
        """Returns with `finish` set, or raises TransportError."""
        events, heard_at = ServerEvents(_LARGEST_EVENT_BYTES), began
        opening = b""
        for chunk in chunks:
            pieces, opening = self._pieces, opening or chunk.lstrip()[:1]
            self._take(events.feed(chunk) or [Delta()])
            if self._has_hung_up or events.done:
                break
            if self._pieces > pieces:
                heard_at = self._endpoint.health.heard_at = time.monotonic()
            elif time.monotonic() - heard_at > silence_seconds:  # keep-alives alone would go on for ever
                raise TransportError(silence(silence_seconds))
        else:
            self._take(events.finish())
        if self.finish:
            return
        # The end mark alone proves nothing, since a gateway also sends it when the server behind has broken off.
        is_whole = (opening == b"{" and self._pieces) or (events.done and self._has_closing_count)
        if not is_whole:
            raise TransportError(Trouble(Fault.ERROR, "its answer ended without a finish reason", may_be_billed=True))
        self.finish = Finish.LENGTH if (self._output_tokens or 0) >= self._max_tokens else Finish.END

    def completion(self) -> Completion:
        reported = None not in (self._input_tokens, self._output_tokens) and not self._unreported_tokens
        guessed = min(self._unreported_tokens, max(self._max_tokens, self._pieces))
        written = (self._output_tokens or 0) + guessed
        # Gemini counts its thinking in the total alone, and bills it as output.
        hidden = max(self._total_tokens - self._input_tokens - written, 0) if self._input_tokens else 0
        completion = Completion(self.finish or Finish.FAILED, self._input_tokens, written + hidden, reported=reported)
        return replace(completion, hidden_tokens=hidden, endpoint=self._endpoint.address.shown)

    def _take(self, deltas: list[Delta]) -> None:
        for delta in deltas:
            if not delta.expects_finish:  # no chunk of the protocol: a gateway's ping
                delta = Delta()
            self._count(delta)  # also after a stop, since what has arrived is billed
            if not self.finish:
                self._pass_on(delta)

    def _pass_on(self, delta: Delta) -> None:
        said = delta.choice.get("finish_reason") if isinstance(delta.choice, dict) else None
        if said and is_withheld(said):  # it is heard out, since its usage comes last
            self._listen(delta.text)
            self.finish = Finish.WITHHELD
            return
        if delta.finish and delta.finish not in _FINISHES:
            remark = delta.remark or "an event is too large"
            raise TransportError(of_remark(remark, self._endpoint.address, has_begun=self._pieces > 0))
        goes_on = self._listen(delta.text) if delta.text or not delta.finish else True
        if delta.finish and delta.remark:  # the stream's end mark has no remark, and is no finish reason
            self.finish = _FINISHES[delta.finish]
        elif not goes_on:
            self.finish, self._has_hung_up = Finish.STOPPED, True
        elif self._pieces > self._max_tokens:  # the server ignores the limit
            self.finish, self._has_hung_up = Finish.LENGTH, True

    def _count(self, delta: Delta) -> None:
        if size := len((delta.text + delta.thought).encode("utf-8", "replace")):
            self._pieces, self._bytes = self._pieces + 1, self._bytes + size
            self._unreported_tokens += 1 if size <= _LONGEST_TOKEN_BYTES else math.ceil(size / _BYTES_A_TOKEN)
        read, written = _figure(delta.usage, "prompt_tokens"), _figure(delta.usage, "completion_tokens")
        if size or written is not None:
            self._has_closing_count = not size and self._pieces > 0
        if read is None and (fresh := _figure(delta.timings, "prompt_n")) is not None:
            # llama.cpp counts apart what it had in its cache, and its final usage is the sum.
            read, written = fresh + (_figure(delta.timings, "cache_n") or 0), _figure(delta.timings, "predicted_n")
        if read:  # no prompt is empty
            self._input_tokens = read
        if written is not None and written * _LONGEST_TOKEN_BYTES >= self._bytes:
            self._output_tokens, self._unreported_tokens = written, 0
        if whole := _figure(delta.usage, "total_tokens"):
            self._total_tokens = whole


def _figure(figures: Any, name: str) -> int | None:
    figure = figures.get(name) if isinstance(figures, dict) else None
    return figure if type(figure) is int and figure >= 0 else None
