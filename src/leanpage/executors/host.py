"""What the caller does for the tasks of one file. It alone has the saved pages, the model, the budget and the keys."""

from __future__ import annotations

import hashlib
import itertools
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from tempfile import SpooledTemporaryFile
from typing import TYPE_CHECKING, Concatenate

from leanpage.errors import CancelledError, writing_temporary
from leanpage.executors.inputs import Input
from leanpage.executors.protocol import P, R
from leanpage.executors.stores import PageStore, SavedPage

if TYPE_CHECKING:
    from leanpage.vlm.cost import CachedAnswer, Exhausted, Origin, Spend, Wait
    from leanpage.vlm.engines.protocol import Completion
    from leanpage.vlm.meter import Ticket
    from leanpage.vlm.model import Model
    from leanpage.vlm.profiles.profile import Profile
    from leanpage.vlm.questions import Forecast, Place, Question, Reply

BLOCK_BYTES = 1 << 20
_IDS = itertools.count()


class FileHost:
    """Safe across threads."""

    def __init__(self, input_: Input, store: PageStore, model: Model | None) -> None:
        self.id, self._input, self._store, self._run_model = next(_IDS), input_, store, model
        self._output = SpooledTemporaryFile(2 * BLOCK_BYTES)  # noqa: SIM115 - `close` does
        self._changed, self._calls, self._is_closed = threading.Condition(), 0, False
        self._asking: dict[int | None, threading.Lock] = {}  # by page
        self._tickets: dict[int, list[Ticket]] = {}  # by task, of calls that workers make themselves
        self._lost: set[int] = set()

    def answer(self, method: Callable[Concatenate[FileHost, P], R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        """Every call of a task comes through here."""
        with self._changed:
            if self._is_closed:
                raise CancelledError
            self._calls += 1
        try:
            return method(self, *args, **kwargs)
        finally:
            with self._changed:
                self._calls -= 1
                self._changed.notify_all()

    def task_lost(self, task_id: int) -> None:
        """What a dead worker had reserved would hold up the budget for ever."""
        with self._changed:
            self._lost.add(task_id)
            tickets = self._tickets.pop(task_id, [])
        for ticket in tickets:
            self._model.meter.close(ticket, "cancelled", None, was_sent=True)

    def output(self, start: int, size: int) -> Iterator[bytes]:
        """What `write_output` was given."""
        self._output.seek(start)
        for done in range(0, size, BLOCK_BYTES):
            yield self._output.read(min(BLOCK_BYTES, size - done))

    def close(self) -> None:
        """It waits for the calls under way, so that all that was spent is accounted for."""
        with self._changed:
            self._is_closed = True
            self._changed.wait_for(lambda: not self._calls)
        for task_id in list(self._tickets):
            self.task_lost(task_id)
        with suppress(OSError):  # what is left in its buffer is of no use now
            self._output.close()

    # What any task may call.

    def read(self, start: int, length: int) -> bytes:
        return self._input.read(start, length)

    def pages(self, after: int) -> list[SavedPage]:
        return self._store.pages(after)

    def write_output(self, start: int, data: bytes) -> None:
        """By place, so that a task which is run again overwrites its first attempt."""
        with self._changed, writing_temporary():
            self._output.seek(start)
            self._output.write(data)
            self._output.flush()

    def profile(self) -> Profile:
        return self._model.profile()

    def ask(self, questions: Sequence[Question], place: Place) -> list[Reply]:
        """Good replies are saved at once, so a page that is read again pays nothing, and shows what it first cost."""
        keys = [_key(question, place, position) for position, question in enumerate(questions)]
        # A page whose worker died is asked about again while its first call may still be under way.
        with self._asking.setdefault(place.page, threading.Lock()):
            replies = [_if_sound(self._store.reply(key), one) for key, one in zip(keys, questions, strict=True)]
            missing = [position for position, reply in enumerate(replies) if reply is None]
            fresh = self._model.ask([questions[position] for position in missing], place) if missing else []
            for position, reply in zip(missing, fresh, strict=True):
                replies[position] = reply
                if not (reply.unanswered or reply.fault):
                    self._store.save_reply(keys[position], reply)
        return [reply for reply in replies if reply]

    # The accounts, for a worker that runs the embedded model itself.

    def cache_scope(self) -> str:
        return self._model.cache_scope

    def origin(self, place: Place, model: str, task: str) -> Origin:
        return self._model.meter.origin(place, model, task)

    def cached(self, key: str) -> CachedAnswer | None:
        return self._model.meter.cached(key)

    def add_to_cache(self, key: str, answer: CachedAnswer) -> None:
        self._model.meter.add_to_cache(key, answer)

    def record_hit(self, origin: Origin, answer: CachedAnswer) -> Spend:
        return self._model.meter.record_hit(origin, answer)

    def reserve(self, task_id: int, origin: Origin, forecast: Forecast, may_shrink: bool) -> Ticket | Wait | Exhausted:
        from leanpage.vlm.meter import Ticket

        answer = self._model.meter.open(origin, forecast, may_shrink=may_shrink)
        if isinstance(answer, Ticket):
            with self._changed:
                self._tickets.setdefault(task_id, []).append(answer)
            if task_id in self._lost:
                self.task_lost(task_id)
        return answer

    def settle(self, task_id: int, ticket: Ticket, outcome: str, completion: Completion | None, sent: bool) -> Spend:
        with self._changed:
            if task_id in self._lost:  # its tickets are closed
                raise CancelledError
            self._tickets[task_id].remove(ticket)
        return self._model.meter.close(ticket, outcome, completion, was_sent=sent)

    @property
    def _model(self) -> Model:
        assert self._run_model, "a task asks only if it was told that there is a model"
        return self._run_model


def _if_sound(reply: Reply | None, question: Question) -> Reply | None:
    """Version 0.1.0 saved unrelated answers too."""
    from leanpage.vlm.listeners import objection_to

    return None if reply and objection_to(reply.pieces, question.brief) else reply


def _key(question: Question, place: Place, position: int) -> str:
    brief = question.brief
    digest = hashlib.sha256(repr((place.page, position, brief.task, brief.size, brief.form)).encode(errors="replace"))
    digest.update(b"" if question.picture is None else question.picture.tobytes())
    return digest.hexdigest()
