"""Pulls an answer from a source into a run, in a plain or an async loop."""

from collections.abc import AsyncIterator, Iterator
from time import monotonic
from typing import Any, Self

from leanpage.errors import UsageError
from leanpage.stream.deltas import ServerEvents
from leanpage.stream.events import Event
from leanpage.stream.result import Reason, Result
from leanpage.stream.run import Run
from leanpage.stream.upstream import AsyncUpstream, Signal, Upstream


class Stream:
    """Made by `Pipeline.stream()`. It closes the source when the answer stops, and on leaving a `with` block."""

    def __init__(self, run: Run, source: Any, server_events: ServerEvents | None, buffer: int) -> None:
        self._run, self._source, self._server_events, self._buffer = run, source, server_events, buffer
        self._upstream: Upstream | None = None
        self._async_upstream: AsyncUpstream | None = None

    @property
    def result(self) -> Result:
        return self._run.result

    def __iter__(self) -> Iterator[Event]:
        upstream = self._plain()
        try:
            while not self._run.stopped:
                try:
                    chunk = upstream.next(self._run._patience())
                except Exception as error:
                    chunk = error
                events = self._events_of(chunk)
                if self._run.stopped:
                    upstream.close()  # before the consumer gets the last events, and takes its time
                yield from self._at_leisure(events)
        finally:
            self.close()

    async def __aiter__(self) -> AsyncIterator[Event]:
        upstream = self._asynchronous()
        try:
            while not self._run.stopped:
                try:
                    chunk = await upstream.next(self._run._patience())
                except Exception as error:
                    chunk = error
                # A timer may fire a little early, and the cancelled read cannot be taken up again.
                while chunk is Signal.WAITING and self._run._patience():
                    pass
                events = self._events_of(chunk)
                if self._run.stopped:
                    await upstream.close()
                for event in self._at_leisure(events):
                    yield event
        finally:
            await self.aclose()

    def close(self) -> None:
        self._run.finish(Reason.CANCELLED)
        self._plain().close()

    async def aclose(self) -> None:
        self._run.finish(Reason.CANCELLED)
        await self._asynchronous().close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def _plain(self) -> Upstream:
        self._upstream = self._upstream or Upstream(self._source, self._buffer)
        return self._upstream

    def _asynchronous(self) -> AsyncUpstream:
        self._async_upstream = self._async_upstream or AsyncUpstream(self._source)
        return self._async_upstream

    def _events_of(self, chunk: Any) -> list[Event]:
        run, decoder = self._run, self._server_events
        if isinstance(chunk, Exception):
            return run.finish(error=chunk)
        ended = chunk is Signal.ENDED
        if chunk is Signal.WAITING or (not decoder and not ended):
            return run.feed("" if chunk is Signal.WAITING else chunk)
        if decoder and not ended and not isinstance(chunk, bytes | bytearray | str):
            raise UsageError(f"server-sent events come as bytes or text, not as {type(chunk).__name__}")
        deltas = [] if not decoder else decoder.finish() if ended else decoder.feed(chunk)
        events = [event for delta in deltas for event in run.feed(delta)] if deltas else run.feed("")
        return events + run.finish() if ended or (decoder and decoder.done) else events

    def _at_leisure(self, events: list[Event]) -> Iterator[Event]:
        if events:
            handed_over = monotonic()
            yield from events
            self._run._excuse(monotonic() - handed_over)
