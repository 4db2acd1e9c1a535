"""What servers send: server-sent events, and the chunks of OpenAI's protocol as dicts or as the SDK's objects."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from leanpage.errors import UsageError
from leanpage.stream.result import Reason

# Servers have words of their own. One that is not known here may stand for a filter or a limit, so it is no whole end.
_FINISHES = {
    **dict.fromkeys(("stop", "eos", "eos_token", "end", "end_turn", "stop_sequence", "complete"), Reason.END),
    **dict.fromkeys(("tool_calls", "tool_call", "tool_use", "function_call"), Reason.END),
    **dict.fromkeys(("length", "model_length", "max_tokens", "model_context_window_exceeded"), Reason.LENGTH),
    "repetition": Reason.LOOP,
}
_LINE_END = re.compile(rb"\r\n?|\n")


@dataclass(frozen=True, slots=True)
class Delta:
    text: str = ""
    thought: str = ""  # reasoning, which some servers send apart from the answer
    finish: Reason | None = None
    remark: str = ""  # the server's word on why it ended
    usage: Mapping[str, Any] | None = None
    expects_finish: bool = True  # if so, a stream that ends without one was broken off
    timings: Mapping[str, Any] | None = None  # llama.cpp's running counts
    choice: Any = None  # as it came


def read_chunk(chunk: Any) -> Delta:
    """A chat or completion chunk. Only the first choice is read."""
    if error := _get(chunk, "error"):
        return Delta(finish=Reason.BROKEN, remark=str(_get(error, "message") or error))
    choices, usage = _get(chunk, "choices"), _get(chunk, "usage")
    if choices is None and usage is None and not hasattr(chunk, "choices"):
        raise UsageError(f"a chunk is text, bytes or one of OpenAI's chunks with choices, not {type(chunk).__name__}")
    usage = usage.model_dump(exclude_none=True) if hasattr(usage, "model_dump") else usage
    choice = next((choice for choice in choices or () if not _get(choice, "index")), None)
    delta, finish = _get(choice, "delta") or _get(choice, "message"), _get(choice, "finish_reason")
    text = _get(delta, "content") or _get(choice, "text") or ""
    if isinstance(text, list):  # Mistral sends parts
        text = "".join(_get(part, "text") or "" for part in text)
    thought = _get(delta, "reasoning_content") or _get(delta, "reasoning") or ""
    if not isinstance(text, str):
        raise UsageError(f"a chunk's content is text, not {type(text).__name__}")
    reason, remark = (reason_for(finish), f"finish reason {finish}") if finish else (None, "")
    return Delta(text, str(thought), reason, remark, usage, timings=_get(chunk, "timings"), choice=choice)


def reason_for(finish_reason: object) -> Reason:
    return _FINISHES.get(str(finish_reason).lower(), Reason.BROKEN)


def is_withheld(finish_reason: object) -> bool:
    """The server chose to end the answer, as a filter does, so that asking again is of no use."""
    return reason_for(finish_reason) is Reason.BROKEN and str(finish_reason).lower() not in ("abort", "error")


def _get(holder: Any, name: str) -> Any:
    return holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)


class ServerEvents:
    """Decodes a text/event-stream body, cut anywhere. Data that is no JSON object is taken as text."""

    def __init__(self, max_size: int) -> None:
        self.done = False
        self._max_size = max_size
        self._line: list[bytes] = []
        self._data: list[bytes] = []
        self._stray: list[bytes] = []  # a refusal comes as plain JSON, not as an event
        self._name = b""
        self._size = 0
        self._after_return = self._seen_event = False

    def feed(self, chunk: bytes | str) -> list[Delta]:
        data = chunk.encode("utf-8", "surrogatepass") if isinstance(chunk, str) else bytes(chunk)
        if not data:
            return []
        *whole, rest = _LINE_END.split(data.removeprefix(b"\n") if self._after_return else data)
        self._after_return = data.endswith(b"\r")
        deltas = []
        for end in whole:
            self._size += len(end)
            line, self._line = b"".join([*self._line, end]).removeprefix(b"\xef\xbb\xbf"), []
            deltas += self._read_line(line)
        self._line.append(rest)
        self._size += len(rest)
        return deltas if self._size <= self._max_size else [*deltas, Delta(finish=Reason.TOO_LARGE)]

    def finish(self) -> list[Delta]:
        """Servers may omit the last blank line."""
        deltas = self.feed(b"\n\n\n")
        if self._seen_event or not self._stray:
            return deltas
        if (body := b"\n".join(self._stray)).lstrip().startswith(b"{"):
            return [self._delta(body)]
        return [Delta(finish=Reason.BROKEN, remark="what it sent is no event stream")]

    def _read_line(self, line: bytes) -> list[Delta]:
        name, _, value = line.partition(b":")
        if name in (b"data", b"error"):  # llama.cpp once sent errors in a field of that name
            self._data.append(value.removeprefix(b" "))
            self._name = name if name == b"error" else self._name
        elif name == b"event":
            self._name = value.strip()
        elif name not in (b"", b"id", b"retry") and not self._seen_event:
            self._stray.append(line)
        if line:
            return []
        deltas = [self._delta(b"\n".join(self._data))] if self._data and not self.done else []
        self._data, self._name, self._size = [], b"", 0 if self._seen_event or not self._stray else self._size
        return deltas

    def _delta(self, data: bytes) -> Delta:
        self._seen_event, text = True, data.decode("utf-8", "surrogateescape")
        if text.strip() == "[DONE]":
            self.done = True
            return Delta(finish=Reason.END)
        if self._name != b"error" and not text.lstrip().startswith('{"') and not text.startswith("{\n"):
            return Delta(text, expects_finish=False)
        try:
            chunk = json.loads(text)
            if self._name == b"error" or chunk.get("object") == "error":
                chunk = {"error": chunk.get("error") or chunk}
            return read_chunk(chunk) if chunk.keys() & {"choices", "usage", "error"} else Delta()
        except (ValueError, RecursionError, AttributeError, TypeError, UsageError):
            return Delta(finish=Reason.BROKEN, remark=text if self._name == b"error" else "an event cannot be read")
