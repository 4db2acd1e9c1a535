"""One server, and what is known of it."""

from dataclasses import dataclass, field

from leanpage.vlm.engines.served.address import Address
from leanpage.vlm.engines.served.faults import Trouble
from leanpage.vlm.engines.served.health import Health
from leanpage.vlm.engines.served.listing import ServedModel, Server, read_listing
from leanpage.vlm.engines.served.transport import Transport, TransportError, first_bytes

LISTING_SECONDS = 4.0
_LARGEST_LISTING_BYTES = 16 * 1024 * 1024
_NO_LISTING = (400, 403, 404, 405, 501)  # 403: a key may be allowed to chat and not to list


@dataclass(eq=False, repr=False, slots=True)
class Endpoint:
    """The pool's lock guards the fields."""

    transport: Transport
    health: Health = field(default_factory=Health)
    models: list[ServedModel] | None = None  # None until it has been asked
    prefix: str = ""  # of its routes, if the URL lacked it
    probed_at: float | None = None  # while a probe is under way
    refused: dict[str, frozenset[str]] = field(default_factory=dict)  # the fields that each model will not take
    blind: dict[str, tuple[float, Trouble]] = field(default_factory=dict)  # until when a model gets no picture, and why
    in_flight: int = 0
    chosen_at: float = 0.0
    _share_seconds: float = 0.0
    _counted_at: float = 0.0

    def why_no_pictures(self, model: str, now: float) -> Trouble | None:
        until, trouble = self.blind.get(model, (now, None))
        return trouble if now < until else None

    @property
    def address(self) -> Address:
        return self.transport.address

    @property
    def server(self) -> Server:
        if self.address.host == "api.openai.com":
            return Server.OPENAI
        return self.models[0].server if self.models else Server.UNKNOWN

    @property
    def is_up(self) -> bool:
        return self.models is not None and not self.health.why_dead

    def count(self, change: int, now: float) -> float:
        """Notes that an attempt begins or ends, and reads a clock that runs slower the more of them share the server.

        The attempts' seconds then add up to the time that it was busy, which is what a price by the hour is for.
        """
        if self.in_flight:
            self._share_seconds += (now - self._counted_at) / self.in_flight
        self.in_flight, self._counted_at = self.in_flight + change, now
        return self._share_seconds


def discover(transport: Transport) -> tuple[str, list[ServedModel]]:
    """The prefix of its routes, and its models, of which it may list none. Raises TransportError."""
    for prefix in ("",) if transport.address.shown.endswith("/v1") else ("", "/v1"):
        try:
            with transport.open(f"{prefix}/models", None, LISTING_SECONDS) as chunks:
                models = read_listing(first_bytes(chunks, _LARGEST_LISTING_BYTES))
        except TransportError as error:
            if error.status not in _NO_LISTING:
                raise
        else:
            if models is not None:
                return prefix, models
    return "", []
