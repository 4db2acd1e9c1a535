"""What every request passes first: whose page sent it, its key and its size."""

import hmac
import time
from collections.abc import Callable

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from leanpage.server.refusals import RefusalError, busy, refusal_for, too_large
from leanpage.server.settings import ServerSettings, address_of, is_loopback

ENVELOPE_BYTES = 2**20  # for the fields around a file
HELD_BODIES = 4  # JSON is held in memory, and forms are not: so many of the largest at once
_LEAST_HELD_BYTES = 256 * 2**20
_KEYED = ("/v1/", "/metrics")
_SAFETY = {"X-Content-Type-Options": "nosniff", "X-Frame-Options": "DENY", "Referrer-Policy": "same-origin"}


class Guard:
    """It leaves the key's name in `request.state.owner`: "" on a server without keys."""

    def __init__(self, app: ASGIApp, settings: ServerSettings, count: Callable[[str, int, float], None]) -> None:
        self._app, self._settings, self._count = app, settings, count
        self._most_bytes = settings.max_upload_bytes * 4 // 3 + ENVELOPE_BYTES  # as base64
        self._held_bytes = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers, began, size, status = Headers(scope=scope), time.monotonic(), 0, 0
        is_held = not headers.get("content-type", "").lower().startswith("multipart/form-data")

        async def limited_receive() -> Message:
            nonlocal size
            message = await receive()
            size += (more := len(message.get("body", b"")))
            self._held_bytes += more * is_held
            if more:
                self._check_size(size, self._held_bytes if is_held else 0)
            return message

        async def marked_send(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, sent = message["status"], MutableHeaders(scope=message)
                sent.update(_SAFETY)
                sent.setdefault("Cache-Control", "no-store")
            await send(message)

        try:
            self._check_site(scope, headers)
            scope.setdefault("state", {})["owner"] = self._owner(headers) if scope["path"].startswith(_KEYED) else None
            self._check_size(int(headers.get("content-length", 0)), 0)
            await self._app(scope, limited_receive, marked_send)
        except Exception as error:
            if status:
                raise
            await refusal_for(error).response()(scope, receive, marked_send)
        finally:
            self._held_bytes -= size * is_held
            self._count(getattr(scope.get("route"), "path", "other"), status, time.monotonic() - began)
        return None

    def _check_size(self, size: int, held: int) -> None:
        if size > self._most_bytes:
            raise too_large(self._settings.max_upload_bytes)
        if held > max(HELD_BODIES * self._most_bytes, _LEAST_HELD_BYTES):
            raise busy("the server holds too many large requests", 2)

    def _check_site(self, scope: Scope, headers: Headers) -> None:
        """A browser lets any page send requests to loopback, and lets a name that is rebound to it read them too."""
        host, origin = headers.get("host", "").lower(), headers.get("origin", "").lower()
        checks_names = is_loopback(self._settings.host) or self._settings.allowed_hosts
        if checks_names and not self._is_ours(host, loopback=True):
            raise RefusalError(403, "unknown_host", "the Host header is not this server's; see --allowed-hosts")
        site = origin.partition("://")[2]
        is_foreign = bool(origin) and site != host and not self._is_ours(site, loopback=False)
        # A link from elsewhere may open a page, but not call the API.
        opens_page = headers.get("sec-fetch-mode") == "navigate" and not scope["path"].startswith(_KEYED)
        if is_foreign or (headers.get("sec-fetch-site") in ("cross-site", "same-site") and not opens_page):
            raise RefusalError(403, "foreign_origin", "other sites' pages may not use this server")

    def _is_ours(self, text: str, loopback: bool) -> bool:
        try:
            name, port = address_of(text)
        except ValueError:
            return False
        return (loopback and is_loopback(name)) or not {(name, port), (name, None)}.isdisjoint(
            self._settings.allowed_hosts
        )

    def _owner(self, headers: Headers) -> str:
        if not self._settings.keys:
            return ""
        scheme, _, given = headers.get("authorization", "").partition(" ")
        secret = given.strip().encode("latin-1") if scheme.lower() == "bearer" else b""
        for key in self._settings.keys:
            if hmac.compare_digest(secret, key.secret.encode("utf-8", "surrogateescape")):
                return key.name
        message = "the API key is wrong" if secret else "an API key is needed, as Authorization: Bearer KEY"
        raise RefusalError(401, "invalid_api_key", message, headers={"WWW-Authenticate": "Bearer"})
