"""Shares the endpoints among all threads: finds out which are up, hands out turns, and learns from each attempt."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from leanpage.cancellation import Cancellation
from leanpage.errors import ModelError
from leanpage.vlm.engines.protocol import Failure
from leanpage.vlm.engines.served.address import Address
from leanpage.vlm.engines.served.body import LIMITS
from leanpage.vlm.engines.served.endpoint import LISTING_SECONDS, Endpoint, discover
from leanpage.vlm.engines.served.faults import Fault, Trouble
from leanpage.vlm.engines.served.listing import ServedModel, name_for, why_unnamed
from leanpage.vlm.engines.served.transport import Transport, TransportError

_PROBE_SECONDS = LISTING_SECONDS + 1  # in all: looking up a name has no time-out, and a trickle never meets one
_RELIST_SECONDS = 5.0
_BLIND_SECONDS = 60.0  # the server may be started again with another model of the same name


@dataclass(frozen=True, slots=True)
class Turn:
    endpoint: Endpoint
    wanted: str | None
    model: str  # as this endpoint calls it
    began: float
    share_seconds: float  # the endpoint's shared clock at the beginning


class Pool:
    def __init__(self, addresses: Sequence[Address], concurrency: int) -> None:
        self._endpoints = [Endpoint(Transport(address)) for address in addresses]
        self.concurrency = concurrency
        self._changed = threading.Condition()
        self._relisted_at = -_RELIST_SECONDS

    def models(self) -> list[ServedModel]:
        """Raises ModelError if no endpoint has ever answered."""
        with self._changed:
            while True:
                now = self._tend()
                unasked = [end for end in self._endpoints if end.models is None]
                if len(unasked) < len(self._endpoints) and all(end.health.why_dead for end in unasked):
                    return list(dict.fromkeys(model for end in self._endpoints for model in end.models or ()))
                if not self._is_any_unknown():
                    raise self._error(None)
                self._wait(now)

    def revive(self) -> None:
        with self._changed:
            if not any(end.is_up for end in self._endpoints):
                for end in self._endpoints:
                    end.health.rests_until = min(end.health.rests_until, time.monotonic())

    def relist(self) -> None:
        if time.monotonic() < self._relisted_at + _RELIST_SECONDS:
            return
        self._relisted_at = time.monotonic()
        for end in [end for end in self._endpoints if end.is_up]:
            with suppress(TransportError):  # its old list stands
                models = discover(end.transport)[1]
                with self._changed:
                    end.models = models

    def take(self, wanted: str | None, cancellation: Cancellation | None = None) -> Turn:
        """Waits for a turn, which must be given back. Raises ModelError if no endpoint can serve the model."""
        with self._changed:
            while True:
                if cancellation and cancellation.is_set:
                    raise ModelError("the call was cancelled")
                now = self._tend()
                able = self._able(wanted)
                # One that has come back from the dead must answer once before it is given more.
                ready = [e for e in able if e.health.rests_until <= now and not (e.health.deaths and e.in_flight)]
                if ready and sum(end.in_flight for end in self._endpoints) < self.concurrency:
                    end = min(ready, key=lambda end: (end.in_flight, end.chosen_at))
                    end.chosen_at = now
                    return Turn(end, wanted, able[end], now, end.count(+1, now))
                if not able and not self._is_any_unknown():
                    raise self._error(wanted)
                self._wait(now)

    def give_back(self, turn: Turn, trouble: Trouble | None) -> tuple[float, Failure | None]:
        """The attempt's share of the server's time, and its failure if it had trouble."""
        with self._changed:
            now, end = time.monotonic(), turn.endpoint
            seconds = end.count(-1, now) - turn.share_seconds
            self._changed.notify_all()
            if not trouble:
                end.health.answered()
                return seconds, None
            end.health.failed(trouble, turn.began, now)
            if trouble.fault is Fault.PICTURE and not end.why_no_pictures(turn.model, turn.began):
                end.blind[turn.model] = now + _BLIND_SECONDS, trouble
            if trouble.field:
                end.refused[turn.model] = end.refused.get(turn.model, frozenset()) | {trouble.field}
            elif trouble.fault is Fault.REQUEST and turn.model in end.refused:  # so the schema may not be to blame
                end.refused[turn.model] -= {"response_format"}
            cause = f"{end.address.shown}: {end.health.why_dead or trouble.cause}"
            retry, is_of_picture = self._retry_seconds(turn, trouble, now), trouble.fault is Fault.PICTURE
            return seconds, Failure(cause, retry, trouble.may_be_billed, is_of_picture=is_of_picture)

    def _retry_seconds(self, turn: Turn, trouble: Trouble, now: float) -> float | None:
        takes_no_limit = turn.endpoint.refused.get(turn.model, frozenset()).issuperset(LIMITS)
        if trouble.fault is Fault.REQUEST or (trouble.field and takes_no_limit):
            return None
        waits = [
            max(end.health.rests_until - now, 0.0)
            for end, model in self._able(turn.wanted).items()
            if not (trouble.fault is Fault.PICTURE and end.why_no_pictures(model, now))
        ]
        return 0.0 if self._is_any_unknown() else min(waits, default=None)

    def _able(self, wanted: str | None) -> dict[Endpoint, str]:
        has_peers = len(self._endpoints) > 1
        names = {end: name_for(wanted, end.models or (), has_peers=has_peers) for end in self._endpoints if end.is_up}
        return {end: name for end, name in names.items() if name}

    def _is_any_unknown(self) -> bool:
        return any(e.probed_at is not None or (e.models is None and not e.health.why_dead) for e in self._endpoints)

    def _error(self, wanted: str | None) -> ModelError:
        causes = [
            f"{end.address.shown}: {end.health.why_dead or end.address.quoted(why_unnamed(wanted, end.models or ()))}"
            for end in self._endpoints
        ]
        return ModelError("; ".join(causes))

    def _wait(self, now: float) -> None:
        moments = [end.health.rests_until for end in self._endpoints]
        moments += [end.probed_at + _PROBE_SECONDS for end in self._endpoints if end.probed_at is not None]
        # Short waits, because Windows does not interrupt one for Ctrl-C.
        self._changed.wait(min([1.0, *(moment - now for moment in moments if moment > now)]))

    def _tend(self) -> float:
        """Starts the probes that are due and gives up the overdue, so that a dead endpoint delays no live one."""
        now = time.monotonic()
        for end in self._endpoints:
            if end.probed_at is not None and now >= end.probed_at + _PROBE_SECONDS:
                late = Trouble(Fault.SILENT, f"it did not list its models within {_PROBE_SECONDS:g} s")
                self._probe_failed(end, end.probed_at, late)
            elif end.probed_at is None and not end.is_up and end.health.rests_until <= now:
                end.transport.load()  # on a busy machine this takes seconds, which are not the server's
                end.probed_at = now = time.monotonic()
                threading.Thread(target=self._probe, args=(end, now), name="leanpage-probe", daemon=True).start()
        return now

    def _probe(self, end: Endpoint, began: float) -> None:
        try:
            prefix, models = discover(end.transport)
        except TransportError as error:
            with self._changed:
                if end.probed_at == began:
                    self._probe_failed(end, began, error.trouble)
            return
        with self._changed:
            end.prefix, end.models, end.probed_at, end.health.why_dead = prefix, models, None, None
            end.health.strikes = 0
            self._changed.notify_all()

    def _probe_failed(self, end: Endpoint, began: float, trouble: Trouble) -> None:
        is_final = trouble.fault not in (Fault.BUSY, Fault.ERROR) or bool(end.health.why_dead)
        end.probed_at = end.health.why_dead = None
        if is_final:
            trouble = Trouble(Fault.UNUSABLE, trouble.cause, wait_seconds=trouble.wait_seconds)
        end.health.failed(trouble, began, time.monotonic())
        self._changed.notify_all()
