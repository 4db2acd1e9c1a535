"""Jobs: orders that are kept on disk, so that they outlive their request and the server."""

import asyncio
import json
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

from leanpage.document.model import Page, Usage
from leanpage.errors import CancelledError, LeanpageError
from leanpage.executors.inputs import Input
from leanpage.executors.stores import SavedPage
from leanpage.server.queueing import WorkQueue
from leanpage.server.refusals import RefusalError, refusal_for
from leanpage.server.results import by_itself, page_view
from leanpage.server.store import CANCELLED, DONE, FAILED, QUEUED, RUNNING, Job, Store
from leanpage.server.tasks import Accounts, Order, Result, Task
from leanpage.writers.figures import figures_of
from leanpage.writing import write_atomically

DOCUMENT, ANSWER = "document.json", "answer.json"  # the second is an extraction or an estimate
MOST_STARTS = 3  # a file that brings the process down must not do so for ever
SETTLING_SECONDS = 2.0  # for a cancelled job's calls to be accounted for
FINISHING_SECONDS = 5.0  # at a shutdown, for the pages in hand, whose calls are then in the cache


@dataclass(slots=True)
class _Active:
    job: Job
    task: Task
    future: "Future[None] | None" = None


class Jobs:
    """Its methods block, but for `following`."""

    def __init__(self, store: Store, queue: WorkQueue, accounts: Accounts) -> None:
        self._store, self._queue, self._accounts = store, queue, accounts
        self._active: dict[str, _Active] = {}
        self._followers: dict[str, list[Callable[[], object]]] = {}
        self.passwords: dict[str, str] = {}  # these are never written down
        self.is_stopping = False
        self._last_start = threading.Lock()
        self.on_end: Callable[[Job], None] = lambda _job: None  # for those of a batch
        self.ending = threading.RLock()  # held from the end of such a job until `on_end` has returned

    def submit(self, owner: str, given: Input, order: Order, entry: str | None = None) -> Job:
        Task(self._accounts, owner, order, "")  # a wrong order is refused before anything is stored
        kept = replace(order, options={name: value for name, value in order.options.items() if name != "password"})
        job = self._store.add_job(
            owner, given.name, given.size, order.task, json.dumps(asdict(kept)), given.data, entry
        )
        try:
            self._enqueue(job, order, is_resumed=bool(entry))  # a batch keeps its own jobs few
        except LeanpageError:
            self._store.remove([job.id])
            raise
        if password := order.options.get("password"):
            self.passwords[job.id] = password
        return job

    def resume(self) -> int:
        """A job starts again from its first page. What a model had answered comes from the cache."""
        jobs = self._store.open_jobs()
        for job in jobs:
            try:
                if job.starts >= MOST_STARTS:
                    raise RefusalError(500, "crashed", f"the server went down {job.starts} times during this job")
                self._store.mark(job.id, QUEUED, job.starts, json.loads(job.outcome))
                self._enqueue(job, Order(**json.loads(job.request)), is_resumed=True)
            except LeanpageError as error:
                self._end(job, FAILED, json.loads(job.outcome) | {"error": refusal_for(error).details()})
        return len(jobs)

    def cancel(self, job: Job) -> None:
        if not (active := self._active.get(job.id)):
            return
        active.task.cancellation.set()
        if active.future and not active.future.cancel():
            with suppress(TimeoutError):
                active.future.exception(SETTLING_SECONDS)
        self._end(job, CANCELLED, _spending(active))

    def delete(self, job: Job) -> None:
        self.cancel(job)
        self.erase(job.id, [job.id])

    def erase(self, user: str, ids: list[str]) -> None:
        """Removes these, and the cached answers that only this job or entry has used. Its jobs have ended."""
        self._accounts.forget_answers(self._store.own_answers(user))
        self._store.remove(ids)
        self._store.database.empty_log()
        for id_ in ids:
            self.passwords.pop(id_, None)

    def interrupt(self, job: Job) -> None:
        """It does not wait, so that many jobs can stop spending at once."""
        if active := self._active.get(job.id):
            active.task.cancellation.set()

    def sweep(self) -> None:
        for id_ in self._store.sweep():
            self.passwords.pop(id_, None)

    def stop(self) -> None:
        """Open jobs stay on disk for the next start. It does not block."""
        self.is_stopping = True
        for job_id in list(self._followers):
            self._announce(job_id)
        timer = threading.Timer(FINISHING_SECONDS, self._interrupt)
        timer.daemon = True
        timer.start()

    @contextmanager
    def following(self, job_id: str) -> Iterator[asyncio.Event]:
        """On the event loop. The event is set whenever the job has changed."""
        changed, loop = asyncio.Event(), asyncio.get_running_loop()
        followers = self._followers.setdefault(job_id, [])
        followers.append(wake := lambda: loop.call_soon_threadsafe(changed.set))
        try:
            yield changed
        finally:
            followers.remove(wake)
            if not followers:
                del self._followers[job_id]

    def _enqueue(self, job: Job, order: Order, is_resumed: bool) -> None:
        task = Task(self._accounts, job.owner, order, job.id, partial(self._store.claim_answer, job))
        active = self._active[job.id] = _Active(job, task)
        try:
            active.future = self._queue.submit(job.owner, lambda: self._take_turn(active), is_resumed=is_resumed)
        except RefusalError:
            del self._active[job.id]
            raise

    def _take_turn(self, active: _Active) -> None:
        """Jobs that went down together have their last start one by one, so that only the guilty one is given up."""
        with self._last_start if active.job.starts == MOST_STARTS - 1 else nullcontext():
            self._run(active)

    def _run(self, active: _Active) -> None:
        job = active.job

        def on_page(page: SavedPage, count: int) -> None:
            self._put_page(job, by_itself(page), count, is_final=False)
            if self.is_stopping:
                raise CancelledError

        try:
            if self.is_stopping or not self._store.mark(job.id, RUNNING, job.starts + 1, _spending(active)):
                return
            self._announce(job.id)
            result = active.task.run(Input(job.name, job.size, self._store.path(job.id)), on_page)
            self._save(job, result)
            notes = result.document.notes if result.document else []
            self._end(job, DONE, _spending(active) | {"is_partial": result.is_partial, "notes": notes})
        except CancelledError:
            if self.is_stopping:
                self._store.mark(job.id, QUEUED, job.starts, _spending(active))
            else:
                self._end(job, CANCELLED, _spending(active))
        except Exception as error:
            self._end(job, FAILED, _spending(active) | {"error": refusal_for(error).details()})

    def _save(self, job: Job, result: Result) -> None:
        if document := result.document:
            write_atomically(self._store.path(job.id, DOCUMENT), document.to_json().encode())
            for page in document.pages:
                self._put_page(job, page, len(document.pages), is_final=True)
        if answer := result.extraction or result.estimate:
            write_atomically(self._store.path(job.id, ANSWER), answer.to_json().encode())

    def _put_page(self, job: Job, page: Page, count: int, is_final: bool) -> None:
        self._store.put_page(job.id, count, page.number, page_view(page, job.id, is_final), figures_of(page))
        if not is_final:
            self._announce(job.id)

    def _end(self, job: Job, status: str, outcome: dict[str, Any]) -> None:
        with self.ending if job.entry else nullcontext():
            if is_first := self._store.mark(job.id, status, job.starts, outcome):
                self._accounts.metrics.jobs.labels(status).inc()
            self._active.pop(job.id, None)
            if is_first and job.entry:
                self.on_end(replace(job, status=status, outcome=json.dumps(outcome)))
        self._announce(job.id)

    def _announce(self, job_id: str) -> None:
        for wake in list(self._followers.get(job_id, ())):
            with suppress(RuntimeError):  # the loop has closed
                wake()

    def _interrupt(self) -> None:
        for active in list(self._active.values()):
            active.task.cancellation.set()


def _spending(active: _Active) -> dict[str, Any]:
    """With what was spent before a shutdown."""
    return {"usage": asdict(Usage(**json.loads(active.job.outcome).get("usage", {})) + active.task.usage)}
