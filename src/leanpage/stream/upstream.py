"""Takes chunks from a source without waiting longer than told, and hangs up on it."""

import inspect
import queue
import threading
from contextlib import suppress
from enum import Enum
from typing import Any

from leanpage.errors import UsageError

_CLOSING_TIME = 0.2  # seconds to wait for a source that is busy in a read to close


class Signal(Enum):
    WAITING = "waiting"
    ENDED = "ended"


class Upstream:
    """Reads only when asked. Where a wait must be cut short, a thread reads, at most `buffer` chunks ahead."""

    def __init__(self, source: Any, buffer: int) -> None:
        self._source = source
        self._chunks: Any = _chunks_of(source)
        self._queue: queue.Queue[tuple[Any, Exception | None]] = queue.Queue(buffer)
        self._reader: threading.Thread | None = None
        self._closed = False

    def next(self, timeout: float | None) -> Any:
        if timeout is None and not self._reader:
            return next(self._chunks, Signal.ENDED)
        if not self._reader:
            self._reader = threading.Thread(target=self._read, name="leanpage-stream", daemon=True)
            self._reader.start()
        try:
            chunk, error = self._queue.get(timeout=timeout)
        except queue.Empty:
            return Signal.WAITING
        if error:
            raise error
        return chunk

    def close(self) -> None:
        if self._closed:
            return
        self._closed = True
        if not self._reader:
            self._close_source()
            return
        with suppress(queue.Empty):
            while True:
                self._queue.get_nowait()
        _cut_connection(self._source)
        # A running generator cannot be closed, and a file's close waits for its read. The reader closes those.
        closer = threading.Thread(target=self._close_source, daemon=True)
        closer.start()
        closer.join(_CLOSING_TIME)
        self._reader.join(_CLOSING_TIME)

    def _read(self) -> None:
        try:
            while not self._closed and (chunk := next(self._chunks, Signal.ENDED)) is not Signal.ENDED:
                if not self._closed:
                    self._queue.put((chunk, None))
            last: tuple[Any, Exception | None] = (Signal.ENDED, None)
        except Exception as error:
            last = (None, error)
        if self._closed:
            self._close_source()
        else:
            self._queue.put(last)

    def _close_source(self) -> None:
        for holder in (self._source,) if self._chunks is self._source else (self._source, self._chunks):
            with suppress(Exception):  # the answer is in hand, and matters more
                holder.close()


class AsyncUpstream:
    """Reads only when asked."""

    def __init__(self, source: Any) -> None:
        body = source.aiter_bytes() if hasattr(source, "aiter_bytes") else source
        if not hasattr(body, "__aiter__"):
            raise UsageError(f"{type(source).__name__} cannot be read with async for; use read() or a plain loop")
        self._source, self._closed = source, False
        self._chunks: Any = aiter(body)

    async def next(self, timeout: float | None) -> Any:
        """After WAITING, the read has been cancelled, and the source is good only for closing."""
        if timeout is None:
            return await anext(self._chunks, Signal.ENDED)
        import asyncio

        try:
            async with asyncio.timeout(timeout) as limit:
                return await anext(self._chunks, Signal.ENDED)
        except TimeoutError:
            if not limit.expired():
                raise
            return Signal.WAITING

    async def close(self) -> None:
        if self._closed:
            return
        self._closed = True
        for holder in (self._source,) if self._chunks is self._source else (self._source, self._chunks):
            with suppress(Exception):
                closing = holder.aclose() if hasattr(holder, "aclose") else holder.close()
                if inspect.isawaitable(closing):
                    await closing


def _chunks_of(source: Any) -> Any:
    if isinstance(source, str | bytes | dict) or hasattr(source, "choices"):  # a whole answer
        return iter([source])
    if hasattr(source, "iter_bytes"):  # httpx
        return iter(source.iter_bytes())
    if hasattr(source, "iter_content"):  # requests
        return iter(source.iter_content(chunk_size=None))
    if hasattr(source, "read1"):  # a binary file or pipe, whose lines may be long in coming
        return iter(lambda: source.read1(65536), b"")
    if not hasattr(source, "__iter__"):
        advice = "; use aread() or async for" if hasattr(source, "__aiter__") else ""
        raise UsageError(f"{type(source).__name__} cannot be read in a plain loop{advice}")
    return iter(source)


def _cut_connection(source: Any) -> None:
    """Closing a socket does not end a read that another thread is in, and the server would go on generating."""
    import socket

    response = getattr(source, "response", source)  # the OpenAI SDK's streams wrap an httpx response
    with suppress(AttributeError, KeyError, OSError, TypeError):
        # A finished response has given its connection back, and HTTP/2 shares one between requests.
        if not response.is_closed and response.http_version != "HTTP/2":
            response.extensions["network_stream"].get_extra_info("socket").shutdown(socket.SHUT_RDWR)
