"""Listens until a signal comes, and then winds down."""

import asyncio
import math
import socket
from collections.abc import Callable
from contextlib import closing
from types import FrameType

import uvicorn

from leanpage.errors import LeanpageError, cause_of
from leanpage.options import Options
from leanpage.server.app import create_app
from leanpage.server.service import Service
from leanpage.server.settings import ServerSettings

IDLE_SECONDS = 75  # longer than clients and proxies keep a connection, so that none is closed as they reuse it
BACKLOG = 2048


class Server(uvicorn.Server):
    def __init__(self, settings: ServerSettings, options: Options) -> None:
        """It is listening when this returns. Raises LeanpageError."""
        self._socket = _listening(settings)
        try:
            self.service = Service(settings, options)
        except LeanpageError:
            self._socket.close()
            raise
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        self.url = f"http://{host}:{self._socket.getsockname()[1]}"
        config = uvicorn.Config(
            create_app(self.service),
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,  # a signed URL is a secret
            server_header=False,
            timeout_keep_alive=IDLE_SECONDS,
            timeout_graceful_shutdown=math.ceil(settings.grace_seconds),
        )
        super().__init__(config)

    def serve_until_stopped(self, say: Callable[[str], None]) -> None:
        with self._socket, closing(self.service):
            if resumed := self.service.start():
                say(f"taking up {resumed} open job{'s' * (resumed > 1)}")
            say(f"serving on {self.url}, with uploads and jobs in {self.service.store.folder}")
            self.run([self._socket])

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Unlike uvicorn's, it does not raise the signal again afterwards, which would skip our own winding down."""
        self.force_exit, self.should_exit = self.should_exit, True

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self.service.jobs.stop()
        await super().shutdown(sockets)
        await asyncio.sleep(0)  # requests that outlasted the grace cancel their work


def _listening(settings: ServerSettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family, backlog=BACKLOG)
    except (OSError, TypeError) as error:
        cause = cause_of(error).partition(" (while")[0] if isinstance(error, OSError) else "that is no host"
        raise LeanpageError(f"cannot listen on {settings.host}, port {settings.port}: {cause}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit it
    return listener
