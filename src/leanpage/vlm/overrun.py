"""Learns whether a server counts more than any known rule says, so that a budget holds against that one too."""

import math
import threading
from dataclasses import dataclass, replace

from leanpage.vlm.engines.protocol import Completion
from leanpage.vlm.questions import Forecast

THINKING_MARGIN = 2  # times the most that was seen, since thinking varies more than any answer


@dataclass(slots=True)
class _Excess:
    """A server's surplus may grow with the request, or be the same for the smallest."""

    factor: float = 1.0
    least: int = 0

    def note(self, counted: int, allowed: int) -> None:
        if counted > allowed:
            self.factor, self.least = max(self.factor, counted / allowed), max(self.least, counted)

    def added_to(self, allowed: int) -> int:
        return max(math.ceil(round(allowed * self.factor, 6)), self.least)


class Overrun:
    """Shared by all threads. If `is_wary`, calls go one at a time until an answer has shown how the server counts."""

    def __init__(self, is_wary: bool) -> None:
        self._is_wary, self._is_taken, self._lock = is_wary, False, threading.Lock()
        self._input, self._output = _Excess(), _Excess()
        self._thinking = 0
        self._least_first = 0, 0
        self.has_occurred = False

    def recall(self, input_tokens: int, output_tokens: int) -> None:
        """The largest bill of a run that this one continues. The first call must have room for as much."""
        self._least_first = input_tokens, output_tokens

    def enter(self, forecast: Forecast) -> Forecast | None:
        """What to reserve for, after which `leave` is due; or None if the call must wait."""
        with self._lock:
            if self._is_wary and self._is_taken:
                return None
            self._is_taken = True
            least_input, least_output = self._least_first if self._is_wary else (0, 0)
            most_output = self._output.added_to(forecast.most_output_tokens) + THINKING_MARGIN * self._thinking
            return replace(
                forecast,
                most_input_tokens=max(self._input.added_to(forecast.most_input_tokens), least_input),
                most_output_tokens=max(most_output, least_output),
            )

    def leave(self, forecast: Forecast, completion: Completion | None) -> None:
        with self._lock:
            self._is_taken = False
            if not completion:
                return
            self._input.note(completion.input_tokens or 0, forecast.most_input_tokens)
            if completion.reported:
                self._output.note(completion.output_tokens - completion.hidden_tokens, forecast.most_output_tokens)
            self._thinking = max(self._thinking, completion.hidden_tokens)
            thought_more = completion.hidden_tokens > 0 and completion.output_tokens > forecast.most_output_tokens
            self.has_occurred |= bool(self._input.least or self._output.least or thought_more)
            if completion.failure is None or completion.input_tokens is not None:
                self._is_wary = False
