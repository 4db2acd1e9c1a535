"""Feeds a batch's entries to the queue a few at a time, so that a large batch holds up nobody else."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from leanpage.document.model import Usage
from leanpage.errors import LeanpageError
from leanpage.executors.inputs import Input
from leanpage.options import Options, with_options
from leanpage.server.batches.records import BUDGETS, Batch, Entry, Records, Settings, is_for, latest
from leanpage.server.batches.results import Result
from leanpage.server.batches.rows import BatchFile, row_of
from leanpage.server.jobs import ANSWER, Jobs
from leanpage.server.refusals import RefusalError, not_found, refusal_for
from leanpage.server.store import DONE, Job, Store
from leanpage.server.tasks import CONVERT, ESTIMATE, EXTRACT, Accounts, Task

MOST_ENTRIES = 5000
RUN = "run"


class Batches:
    """Its methods block, and raise LeanpageError."""

    def __init__(self, store: Store, jobs: Jobs, accounts: Accounts, at_once: int) -> None:
        self.records, self._store, self._jobs, self._accounts = Records(store), store, jobs, accounts
        self._at_once, self._lock = at_once + 1, jobs.ending  # one more, so that no place stands empty
        jobs.on_end = self._job_ended

    def resume(self) -> None:
        for batch in self.records.batches(None):
            self._feed(batch.id)

    def create(self, owner: str, settings: Settings) -> Batch:
        self._check(Batch("new", owner, settings, 0))
        return self.records.add_batch(owner, settings)

    def configure(self, batch: Batch, settings: Settings) -> None:
        """Files that wait to be run were asked for at the old price, so only a new budget leaves them waiting."""
        self._check(changed := replace(batch, settings=settings))
        budgets = dict.fromkeys(BUDGETS)
        with self._lock:
            self.records.set_settings(batch, settings)
            if settings.model_copy(update=budgets) != batch.settings.model_copy(update=budgets):
                self.records.change([entry.id for entry in self.records.entries(batch)], pending=self._pricing(changed))
        self._feed(batch.id)

    def may_pay(self, batch: Batch) -> bool:
        return bool(with_options(self._accounts.converter.options, batch.order().options).requests_at_once)

    def add(self, batch: Batch, given: Input, name: str) -> Entry:
        if self.records.count(batch) >= MOST_ENTRIES:
            raise RefusalError(413, "batch_full", f"a batch takes at most {MOST_ENTRIES:,} files")
        assert not isinstance(given.data, Path)
        file = self._store.add_file(batch.owner, given.name, given.size, "batch", given.data)
        self.records.add_entry(entry := Entry(file.id, batch.id, name, pending=self._pricing(batch)))
        self._feed(batch.id)
        return entry

    def entry(self, batch: Batch, id_: str) -> Entry:
        if not (entry := self.records.entry(id_)) or entry.batch != batch.id:
            raise not_found("file in this batch")
        return entry

    def set_pages(self, batch: Batch, entry: Entry, pages: str | None) -> None:
        self._check(batch, pages)
        self.records.change([entry.id], pages=pages, pending=self._pricing(batch))
        self._feed(batch.id)

    def unlock(self, batch: Batch, entry: Entry, password: str) -> None:
        """What failed for want of it is tried again, as far as that was free."""
        jobs = self.records.jobs_of(entry)
        self._jobs.passwords.update(dict.fromkeys([entry.id, *(job.id for job in jobs)], password))
        if jobs and jobs[-1].has_ended and jobs[-1].status != DONE:
            self.records.change([entry.id], pending=self._pricing(batch) or RUN)
            self._feed(batch.id)

    def run(self, batch: Batch, ids: list[str], *, is_estimate: bool = False) -> None:
        """Those that are being read already are left to that."""
        with self._lock:
            open_ = self.records.jobs(batch, only_open=True)
            idle = {
                entry.id
                for entry in self.records.entries(batch)
                if all(job.task == ESTIMATE for job in open_[entry.id])
            }
            self.records.change([id_ for id_ in ids if id_ in idle], pending=ESTIMATE if is_estimate else RUN)
        self._feed(batch.id)

    def cancel(self, batch: Batch, ids: list[str] | None = None) -> None:
        with self._lock:
            ids = [entry.id for entry in self.records.entries(batch)] if ids is None else ids
            self.records.change(ids, pending=None)
            by_entry = self.records.jobs(batch, only_open=True)
            open_ = [job for id_ in ids for job in by_entry[id_]]
        for stop in (self._jobs.interrupt, self._jobs.cancel):
            for job in open_:
                stop(job)

    def remove(self, batch: Batch, entries: list[Entry]) -> None:
        self.cancel(batch, [entry.id for entry in entries])
        for entry in entries:
            with self._lock:
                self._jobs.erase(entry.id, [*(job.id for job in self.records.jobs_of(entry)), entry.id])

    def remove_entry(self, owner: str, id_: str | None) -> bool:
        """Returns whether there was an entry of that id."""
        if entry := self.records.entry(id_ or ""):
            self.remove(self.records.batch(owner, entry.batch), [entry])
        return entry is not None

    def rows(self, batch: Batch) -> list[BatchFile]:
        return [row_of(batch, entry, jobs) for entry, jobs in self._entries_with_jobs(batch)]

    def results(self, batch: Batch) -> Iterator[tuple[BatchFile, Result]]:
        for entry, jobs in self._entries_with_jobs(batch):
            yield row_of(batch, entry, jobs), Result(self._store, entry, jobs)

    def details(self, batch: Batch, entry_id: str) -> dict[str, Any]:
        with self._lock:
            entry = self.entry(batch, entry_id)
            return row_of(batch, entry, self.records.jobs_of(entry)).model_dump() | self.result(entry).details()

    def spending(self, batch: Batch) -> dict[str, Any]:
        """As its budget counts it: with the files that have been removed, and with calls in flight at their worst."""
        meter, cost = self._accounts.model_of(batch.owner).meter, with_options(Options(), batch.order().options).cost
        tokens, money = meter.used_in(f"batch:{batch.id}")
        return {
            "tokens": tokens,
            "cost": float(money),
            "currency": meter.tariff.price.currency,
            "is_priced": meter.tariff.is_known,
            "tokens_left": None if cost.budget_tokens is None else max(cost.budget_tokens - tokens, 0),
            "money_left": None if cost.budget is None else max(float(cost.budget[0] - money), 0.0),
        }

    def result(self, entry: Entry) -> Result:
        return Result(self._store, entry, self.records.jobs_of(entry))

    def correct(self, batch: Batch, entry_id: str, change: Callable[[Result], None]) -> None:
        with self._lock:
            change(result := self.result(entry := self.entry(batch, entry_id)))
            self.records.change([entry.id], corrections=result.stored_corrections())
            self._summarise(self.entry(batch, entry_id))

    def _entries_with_jobs(self, batch: Batch) -> list[tuple[Entry, list[Job]]]:
        with self._lock:
            entries, jobs = self.records.entries(batch), self.records.jobs(batch)
        return [(entry, jobs[entry.id]) for entry in entries]

    def _check(self, batch: Batch, pages: str | None = None) -> None:
        Task(self._accounts, batch.owner, batch.order(pages), "")

    def _pricing(self, batch: Batch) -> str | None:
        return ESTIMATE if self.may_pay(batch) else None

    def _feed(self, batch_id: str) -> None:
        with self._lock, suppress(RefusalError):  # the batch is gone
            batch = self.records.batch(None, batch_id)
            self.records.renew(batch)
            while not self._jobs.is_stopping and len(self.records.jobs(batch, only_open=True)) < self._at_once:
                if not (entry := self.records.next_pending(batch)):
                    return
                self._submit(batch, entry)

    def _submit(self, batch: Batch, entry: Entry) -> None:
        order, jobs = batch.order(entry.pages, is_estimate=entry.pending == ESTIMATE), self.records.jobs_of(entry)
        summary = {name: one for name, one in json.loads(entry.summary).items() if name != "error"}
        try:
            if not ((known := latest(jobs, ESTIMATE)) and is_for(known, order)):
                file, password = self._store.file(batch.owner, entry.id), self._jobs.passwords.get(entry.id)
                order = replace(order, options={**order.options, **({"password": password} if password else {})})
                self._jobs.submit(batch.owner, Input(entry.name, file.size, self._store.path(file.id)), order, entry.id)
        except (LeanpageError, OSError) as error:
            summary["error"] = refusal_for(error).details()
        self.records.change([entry.id], pending=None, summary=json.dumps(summary))

    def _job_ended(self, job: Job) -> None:
        """A result gives way only to a newer one that has succeeded."""
        with self._lock:
            if not (entry := self.records.entry(job.entry or "")):
                return
            usage = Usage(**json.loads(entry.usage)) + Usage(**json.loads(job.outcome).get("usage", {}))
            self.records.change([entry.id], usage=json.dumps(asdict(usage)))
            jobs = self.records.jobs_of(entry)
            kept = [*jobs[-1:], *(latest(jobs, task) for task in (ESTIMATE, CONVERT, EXTRACT))]
            self._store.remove([old.id for old in jobs if old.has_ended and old not in kept])
            self._summarise(entry)
        self._feed(entry.batch)

    def _summarise(self, entry: Entry) -> None:
        summary = self.result(entry).summary()
        if priced := latest(self.records.jobs_of(entry), ESTIMATE):
            summary["estimate"] = json.loads(self._store.path(priced.id, ANSWER).read_bytes())
        self.records.change([entry.id], summary=json.dumps(summary))
