"""Time spent in each stage, not counting the stages that it calls."""

from collections.abc import Callable
from time import perf_counter
from typing import Any, TypeVar

Value = TypeVar("Value")


class Stopwatch:
    def __init__(self) -> None:
        self.seconds = dict.fromkeys(("stop", "clean", "structure", "constrain", "enhance"), 0.0)
        self._counted = 0.0

    def watch(self, stage: str, part: Any, *methods: str) -> None:
        """Wraps the methods on the instance, so that an untimed run pays nothing."""
        for name in methods if part is not None else ():
            setattr(part, name, self.timed(stage, getattr(part, name)))

    def timed(self, stage: str, call: Callable[..., Value]) -> Callable[..., Value]:
        def timed_call(*arguments: Any) -> Value:
            counted, start = self._counted, perf_counter()
            try:
                return call(*arguments)
            finally:
                own = perf_counter() - start - (self._counted - counted)
                self.seconds[stage] += own
                self._counted += own

        return timed_call
