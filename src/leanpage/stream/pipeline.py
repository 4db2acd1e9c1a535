"""Stages put together."""

from typing import Any, TypeVar

from leanpage.errors import UsageError
from leanpage.stream.answer import Plan
from leanpage.stream.constrain.checker import Constraints
from leanpage.stream.deltas import ServerEvents
from leanpage.stream.enhance import Enhancer
from leanpage.stream.reading import Stream
from leanpage.stream.result import Result
from leanpage.stream.run import Run
from leanpage.stream.stages import Clean, Constrain, Enhance, Json, Markdown, Stage, Stop, Structure, Tags

_NEVER_STOP = Stop(at_close=False, loops=False, white_space=None)
_Kind = TypeVar("_Kind")


class Pipeline:
    """At most one stage of each kind, in any order. It keeps no state, so threads and tasks may share it.

    A source is a whole answer, or an iterable or async iterable of text, bytes or OpenAI's chunks. With `sse`, it is
    an httpx or requests response, or its body in pieces.
    """

    def __init__(self, *stages: Stage, timed: bool = False) -> None:
        for stage in stages:
            if not isinstance(stage, Stage):
                raise UsageError(f"{stage!r} is no stage; give instances such as Clean(), Json() or Stop()")
        structure: Structure | None = _only(stages, Json, Tags, Markdown)  # type: ignore[assignment]
        constrain, enhance = _only(stages, Constrain), _only(stages, Enhance)
        self._plan = Plan(
            _only(stages, Clean),
            structure,
            Constraints(constrain, structure) if constrain else None,
            Enhancer(enhance) if enhance else None,
            _only(stages, Stop) or _NEVER_STOP,
            timed,
        )

    def start(self) -> Run:
        """A run to push chunks into."""
        return Run(self._plan)

    def stream(self, source: Any, *, sse: bool = False, buffer: int = 16) -> Stream:
        """The events, for `for` or `async for`. At most `buffer` chunks wait for a slow consumer."""
        if buffer < 1:
            raise UsageError(f"buffer must be at least 1, not {buffer}")
        # An event may spell each character of the answer as an escape of six.
        return Stream(self.start(), source, ServerEvents(6 * self._plan.stop.max_size + 65536) if sse else None, buffer)

    def read(self, source: Any, *, sse: bool = False) -> Result:
        stream = self.stream(source, sse=sse)
        for _ in stream:
            pass
        return stream.result

    async def aread(self, source: Any, *, sse: bool = False) -> Result:
        stream = self.stream(source, sse=sse)
        async for _ in stream:
            pass
        return stream.result


def _only(stages: tuple[Stage, ...], *kinds: type[_Kind]) -> _Kind | None:
    found = [stage for stage in stages if isinstance(stage, kinds)]
    if len(found) > 1:
        raise UsageError(
            f"a pipeline takes one stage of each kind, and got {len(found)} like {type(found[0]).__name__}"
        )
    return found[0] if found else None
