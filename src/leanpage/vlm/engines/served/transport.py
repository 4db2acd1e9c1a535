"""HTTP to one endpoint. It uses the bare transport, which follows no redirect, tries once and logs no URL."""

import json
import socket
import ssl
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from leanpage.cancellation import Cancellation
from leanpage.errors import cause_of
from leanpage.vlm.engines.served.address import Address
from leanpage.vlm.engines.served.faults import Fault, Trouble, of_status

if TYPE_CHECKING:
    import httpx2

CONNECT_SECONDS = 3.0
_LARGEST_REFUSAL_BYTES = 64 * 1024


class TransportError(Exception):
    def __init__(self, trouble: Trouble, status: int | None = None) -> None:
        super().__init__(trouble.cause)
        self.trouble, self.status = trouble, status


class Transport:
    def __init__(self, address: Address) -> None:
        self.address = address

    def load(self) -> None:
        """Loads the HTTP library and the certificates, which `open` would otherwise do first."""
        with suppress(TransportError):  # `open` raises it again
            _ = self._transport

    @contextmanager
    def open(
        self,
        route: str,
        body: Mapping[str, Any] | None,
        silence_seconds: float,
        cancellation: Cancellation | None = None,
    ) -> Iterator[Iterator[bytes]]:
        """The body of a good answer. Leaving the block hangs up. Raises TransportError."""
        import httpx2

        headers = {"User-Agent": "leanpage", "Connection": "close"}
        headers |= {"Authorization": self.address.authorization} if self.address.authorization else {}
        headers |= {"Content-Type": "application/json"} if body else {}
        limits = dict.fromkeys(("read", "write", "pool"), silence_seconds) | {"connect": CONNECT_SECONDS}
        stack = ExitStack()
        tracing = {"trace": partial(_watch_socket, stack, cancellation)} if cancellation else {}
        try:
            request = httpx2.Request(
                "POST" if body else "GET",
                self.address.url(route),
                headers=headers,
                content=json.dumps(body).encode() if body else None,
                extensions={"timeout": limits, **tracing},
            )
            with stack, closing(self._transport.handle_request(request)) as response:
                if not response.is_success:
                    raise self._refusal(response, body or ())
                yield response.iter_bytes()
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise TransportError(self._trouble(error, silence_seconds)) from None

    @cached_property
    def _transport(self) -> "httpx2.HTTPTransport":
        from urllib.request import getproxies, proxy_bypass

        import httpx2

        address, proxy = self.address, None
        if not address.is_loopback and not proxy_bypass(address.shown.split("/")[2]):
            proxy = getproxies().get(address.scheme) or getproxies().get("all")
        # No connection is used twice: when an idle one turns out closed, nobody knows if the request was billed.
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=0)
        try:
            return httpx2.HTTPTransport(
                # Loading the certificates is slow, and plain HTTP needs none. This context trusts nobody.
                verify=True if proxy or address.scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
                limits=limits,
                proxy=f"http://{proxy}" if proxy and "//" not in proxy else proxy,
            )
        except (ValueError, ImportError, OSError, httpx2.InvalidURL):
            cause = "the proxy or the certificates that the environment names cannot be used"
            raise TransportError(Trouble(Fault.UNUSABLE, cause)) from None

    def _refusal(self, response: "httpx2.Response", sent: Collection[str]) -> TransportError:
        import httpx2

        body = b""
        with suppress(httpx2.HTTPError):  # the status says enough
            body = first_bytes(response.iter_bytes(), _LARGEST_REFUSAL_BYTES)
        status = response.status_code
        return TransportError(of_status(status, response.headers, body, self.address, sent), status)

    def _trouble(self, error: Exception, silence_seconds: float) -> Trouble:
        import httpx2

        if isinstance(error, httpx2.ConnectTimeout):
            return Trouble(Fault.UNREACHABLE, f"it cannot be reached within {CONNECT_SECONDS:g} s")
        if isinstance(error, httpx2.TimeoutException):
            return silence(silence_seconds)
        reason = self.address.quoted(_reason(error))
        if isinstance(error, httpx2.ConnectError | httpx2.ProxyError | httpx2.InvalidURL):
            return Trouble(Fault.UNREACHABLE, f"it cannot be reached: {reason}")
        return Trouble(Fault.ERROR, f"the connection broke: {reason}", not isinstance(error, httpx2.WriteError))


def _watch_socket(stack: ExitStack, cancellation: Cancellation, event: str, details: Mapping[str, Any]) -> None:
    """Only shutting a socket down wakes a thread that reads it. This one is a copy, since TLS detaches the first."""
    if event.endswith("connect_tcp.complete"):
        connection = stack.enter_context(details["return_value"].get_extra_info("socket").dup())

        def hang_up() -> None:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

        stack.enter_context(cancellation.interrupting(hang_up))


def silence(seconds: float) -> Trouble:
    return Trouble(Fault.SILENT, f"it said nothing for {seconds:g} s", may_be_billed=True)


def first_bytes(chunks: Iterator[bytes], most: int) -> bytes:
    body = bytearray()
    for chunk in chunks:
        body += chunk
        if len(body) >= most:
            break
    return bytes(body)


def _reason(error: BaseException) -> str:
    link: BaseException | None = error
    while link:
        if isinstance(link, socket.gaierror):
            return "its name cannot be looked up"
        if isinstance(link, ssl.SSLCertVerificationError):
            return "its certificate is not trusted; SSL_CERT_FILE names the ones to trust"
        if isinstance(link, ssl.SSLError):
            return "TLS failed; does it speak plain http://?"
        if isinstance(link, OSError) and link.errno:
            return cause_of(link)
        link = link.__cause__ or link.__context__
    return str(error) or type(error).__name__
