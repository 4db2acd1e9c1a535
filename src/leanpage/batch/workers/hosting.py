"""What the run does for the tasks of one file. It alone has the model, the budget, the keys and the outputs."""

import hashlib
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import TYPE_CHECKING, Any

from leanpage.batch.resume.inputs import BLOCK_BYTES, Held
from leanpage.batch.resume.manifest import Manifest
from leanpage.batch.resume.packing import is_intact, pack, unpack
from leanpage.batch.workers.messages import Call, Result
from leanpage.batch.workers.worker import outcome_of
from leanpage.cost.database import StoreError

if TYPE_CHECKING:
    from leanpage.inference.asking import Model
    from leanpage.inference.meter import Place, Ticket
    from leanpage.inference.questions import Question, Reply
    from leanpage.profiles.profile import Profile


class FileHost:
    def __init__(self, held: Held, manifest: Manifest, file: int, model: "Model | None") -> None:
        self._held, self._manifest, self._file, self._model = held, manifest, file, model
        self._outputs = SpooledTemporaryFile(2 * BLOCK_BYTES)  # noqa: SIM115 - `close` does
        self._lock = threading.Lock()
        self._asking: dict[int | None, threading.Lock] = {}  # by page
        self._tickets: dict[int, list[Ticket]] = {}  # by task, of calls that workers make themselves
        self._lost: set[int] = set()

    def serve(self, call: Call, answer: Callable[[Result], None]) -> None:
        methods: dict[str, Callable[..., object]] = {
            "read": self._held.read,
            "pages": partial(self._manifest.pages, self._file),
            "put": self.put,
            "profile": self._profile,
            "ask": self._ask,
            "meter": partial(self._meter, call.task_id),
            "cache": self._cache,
        }
        work = partial(methods[call.method], *call.arguments)
        threading.Thread(target=lambda: answer(outcome_of(call.task_id, work)), daemon=True).start()

    def lost(self, task_id: int) -> None:
        """What a dead worker had reserved would hold up the budget for ever."""
        with self._lock:
            self._lost.add(task_id)
            tickets = self._tickets.pop(task_id, [])
        for ticket in tickets:
            assert self._model
            self._model.meter.close(ticket, "cancelled", None, was_sent=True)

    def put(self, start: int, data: bytes) -> None:
        """By place, so that a task which is run again overwrites its first attempt."""
        with self._lock:
            self._outputs.seek(start)
            self._outputs.write(data)

    def blocks(self, start: int, size: int) -> Iterator[bytes]:
        self._outputs.seek(start)
        for done in range(0, size, BLOCK_BYTES):
            yield self._outputs.read(min(BLOCK_BYTES, size - done))

    def close(self) -> None:
        with suppress(OSError):  # what is left in its buffer is of no use now
            self._outputs.close()

    def _profile(self) -> "Profile":
        assert self._model
        return self._model.profile()

    def _ask(self, questions: "Sequence[Question]", place: "Place") -> "list[Reply]":
        """Good replies are saved at once, so a page that is read again pays nothing, and shows what it first cost."""
        assert self._model
        keys = [_key(question, place, position) for position, question in enumerate(questions)]
        # A page whose worker died is asked about again while its first call may still be under way.
        with self._asking.setdefault(place.page, threading.Lock()):
            saved = [self._manifest.reply(self._file, key) for key in keys]
            replies = [unpack(data) if data and is_intact(data) else None for data in saved]
            missing = [position for position, reply in enumerate(replies) if reply is None]
            fresh = self._model.ask([questions[position] for position in missing], place) if missing else []
            for position, reply in zip(missing, fresh, strict=True):
                replies[position] = reply
                if not (reply.unanswered or reply.fault):
                    with suppress(StoreError):  # saving the page will fail too, and end the run
                        self._manifest.save_reply(self._file, keys[position], pack(reply))
        return [reply for reply in replies if reply]

    def _meter(self, task_id: int, method: str, arguments: tuple[Any, ...], named: dict[str, Any]) -> object:
        from leanpage.inference.meter import Ticket

        assert self._model
        if method == "close":
            with self._lock:
                self._tickets.get(task_id, []).remove(arguments[0])  # or else `lost` has closed it
        answer = getattr(self._model.meter, method)(*arguments, **named)
        if isinstance(answer, Ticket):
            with self._lock:
                self._tickets.setdefault(task_id, []).append(answer)
            if task_id in self._lost:
                self.lost(task_id)
        return answer

    def _cache(self, method: str, arguments: tuple[Any, ...], named: dict[str, Any]) -> object:
        assert self._model
        return getattr(self._model.meter.cache, method)(*arguments, **named)


def _key(question: "Question", place: "Place", position: int) -> str:
    brief = question.brief
    digest = hashlib.sha256(repr((place.page, position, brief.task, brief.size, brief.form)).encode(errors="replace"))
    digest.update(question.picture.tobytes())
    return digest.hexdigest()
