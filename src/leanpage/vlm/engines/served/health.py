"""A circuit breaker: when an endpoint may be sent something, and when it is given up for a while."""

import math
import random
from dataclasses import dataclass

from leanpage.vlm.engines.served.faults import Fault, Trouble

LONGEST_WAIT_SECONDS = 120.0  # in all, with no answer between; a server that asks for more is given up
FIRST_REST_SECONDS, _LONGEST_REST_SECONDS = 0.25, 8.0
FIRST_LEAVE_SECONDS, _LONGEST_LEAVE_SECONDS = 15.0, 300.0
_LEAVE_PER_SECOND_LOST = 4  # so that trying a silent endpoint again takes a fifth of a run at most
# Failures in a row after which an endpoint is given up.
_STRIKES = {Fault.BUSY: 8, Fault.ERROR: 5, Fault.UNREACHABLE: 2, Fault.SILENT: 1, Fault.UNUSABLE: 1}


@dataclass(slots=True)
class Health:
    """Times are those of one monotonic clock."""

    rests_until: float = -math.inf  # nothing at all is sent before
    why_dead: str | None = None
    strikes: int = 0
    deaths: int = 0  # since its last answer
    heard_at: float = -math.inf  # its last token, in any answer
    _struck_at: float = -math.inf
    _asked_seconds: float = 0.0  # of waiting, over its strikes

    def answered(self) -> None:
        self.strikes = self.deaths = 0

    def failed(self, trouble: Trouble, began: float, now: float) -> None:
        wait = trouble.wait_seconds or 0.0
        self.rests_until = max(self.rests_until, now + wait)
        # An endpoint that spoke meanwhile is slow, or lost one answer.
        fault = Fault.ERROR if trouble.fault is Fault.SILENT and self.heard_at > began else trouble.fault
        if self.why_dead or (fault not in _STRIKES and wait <= LONGEST_WAIT_SECONDS):
            return
        if began >= self._struck_at:  # attempts that were under way together fail as one
            self._asked_seconds = wait + (self._asked_seconds if self.strikes else 0.0)
            self.strikes, self._struck_at = self.strikes + 1, now
        if max(wait, self._asked_seconds) > LONGEST_WAIT_SECONDS:
            self._give_up(f"{trouble.cause}; it asks for too long a wait", began, now)
        elif self.strikes >= _STRIKES[fault] or (self.deaths and fault is not Fault.BUSY):
            self._give_up(trouble.cause, began, now)
        elif trouble.wait_seconds is None:
            rest = _doubled(FIRST_REST_SECONDS, max(self.strikes - 1, 0), _LONGEST_REST_SECONDS)
            self.rests_until = max(self.rests_until, now + rest * random.uniform(0.75, 1.25))

    def _give_up(self, cause: str, began: float, now: float) -> None:
        leave = _doubled(FIRST_LEAVE_SECONDS, self.deaths, _LONGEST_LEAVE_SECONDS)
        self.rests_until = max(self.rests_until, now + leave, now + _LEAVE_PER_SECOND_LOST * (now - began))
        self.why_dead, self.deaths, self.strikes, self._asked_seconds = cause, self.deaths + 1, 0, 0.0


def _doubled(first: float, times: int, most: float) -> float:
    return min(math.ldexp(first, min(times, 32)), most)
