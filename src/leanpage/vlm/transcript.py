"""Guards and cleans a relayed answer as it streams, passes it on, and puts it together."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from leanpage.stream import Clean, Pipeline, Reason, Run, Stop, Text
from leanpage.vlm.engines.protocol import Finish
from leanpage.vlm.likeness import declines

_STOPS = {Reason.LOOP: "loop", Reason.WHITE_SPACE: "loop", Reason.DEADLINE: "stalled", Reason.TOO_LARGE: "cut"}
_REASONS = {Finish.LENGTH: Reason.LENGTH, Finish.LOOP: Reason.LOOP}
_WHOLE = ("stop", "tool_calls", "function_call")
_GROWING = ("content", "arguments", "refusal", "reasoning", "reasoning_content")  # other strings come whole


class Transcript:
    """For one attempt."""

    def __init__(self, clean: Clean | None, stop: Stop, emit: Callable[[dict[str, Any]], None]) -> None:
        self._pipeline, self._emit = Pipeline(*([clean] if clean else []), stop), emit
        self._run: Run | None = None
        self._pieces: list[dict[str, Any]] = []
        self._finish_reason = "stop"
        self.outcome = "pending"  # the ledger's word
        self.stopped: str | None = None

    def listen(self, text: str) -> bool:
        self._run = self._run or self._pipeline.start()
        self._pass_on(self._run.feed(text))
        return not self._run.stopped

    def aside(self, said: dict[str, Any]) -> None:
        self._finish_reason = said.pop("finish_reason", self._finish_reason)
        logprobs = {"logprobs": said.pop("logprobs")} if "logprobs" in said else {}
        if said or logprobs:
            self._add({"delta": said, **logprobs})

    def end(self, finish: Finish) -> str:
        run = self._run or self._pipeline.start()
        self._pass_on(run.finish(_REASONS.get(finish)))
        self.stopped = _STOPS.get(run.result.reason)
        if finish is Finish.WITHHELD and not self.stopped:
            self._finish_reason, self.outcome = "content_filter", "unusable"
        elif self.stopped or finish is not Finish.END:
            self._finish_reason, self.outcome = "length", self.stopped or "cut"
        else:
            # Servers have words of their own, such as "eos".
            self._finish_reason = self._finish_reason if self._finish_reason in _WHOLE else "stop"
            self.outcome = "unusable" if is_refusal(self.choice()) else "ok" if self._pieces else "empty"
        return self.outcome

    def choice(self) -> dict[str, Any]:
        whole = _joined(self._pieces)
        message = {"role": "assistant", "content": None if whole.get("delta") else "", **whole.get("delta", {})}
        for call in message.get("tool_calls", ()):
            call.pop("index", None)
        return {"message": message, "logprobs": whole.get("logprobs"), "finish_reason": self._finish_reason}

    @staticmethod
    def as_piece(choice: Mapping[str, Any]) -> dict[str, Any]:
        """A whole answer as one piece of a stream."""
        delta = {name: value for name, value in choice["message"].items() if name != "role"}
        if calls := delta.get("tool_calls"):
            delta["tool_calls"] = [{"index": index, **call} for index, call in enumerate(calls)]
        return {"delta": delta, "logprobs": choice["logprobs"]}

    def _pass_on(self, events: Iterable[object]) -> None:
        if text := "".join(event.text for event in events if isinstance(event, Text)):
            self._add({"delta": {"content": text}})

    def _add(self, piece: dict[str, Any]) -> None:
        self._pieces.append(piece)
        self._emit(piece)


def is_refusal(choice: Mapping[str, Any]) -> bool:
    message = choice["message"]
    return bool(message.get("refusal")) or declines(message["content"] or "")


def _joined(pieces: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    values: dict[str, list[Any]] = {}
    for piece in pieces:
        for name, value in piece.items():
            if value is not None:
                values.setdefault(name, []).append(value)
    return {
        name: _one_of(name, [part for part in parts if type(part) is type(parts[0])]) for name, parts in values.items()
    }


def _one_of(name: str, parts: list[Any]) -> Any:
    if isinstance(parts[0], dict):
        return _joined(parts)
    if isinstance(parts[0], str) and name in _GROWING:
        return "".join(parts)
    if not isinstance(parts[0], list):
        return parts[0]
    items = [item for part in parts for item in part]
    if name != "tool_calls":
        return items
    calls: dict[str, list[Any]] = {}
    for number, call in enumerate(item for item in items if isinstance(item, dict)):
        calls.setdefault(str(call.get("index", number)), []).append(call)
    return list(map(_joined, calls.values()))
