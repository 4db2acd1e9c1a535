"""Starts the workers, and feeds them a few files at a time."""

import gc
import math
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from queue import Empty, SimpleQueue

from leanpage.batch.discovery import Job
from leanpage.batch.files import FileRun, Works
from leanpage.batch.products import Product
from leanpage.batch.progress import Outcome, Progress, Watcher
from leanpage.batch.resume.resuming import Resumption
from leanpage.batch.workers.bench import Setup
from leanpage.batch.workers.messages import Fleet
from leanpage.batch.workers.pool import Pool
from leanpage.batch.workers.processes import Processes
from leanpage.conversion.options import Options
from leanpage.conversion.pipeline import opened_model
from leanpage.errors import OutputError

TICK_SECONDS = 0.25
MOST_FILES_AT_ONCE = 200  # each has a thread and an open file, and macOS allows 256 of those
BYTES_A_PAGE = 50_000  # for a guess before any file is open
PATIENCE_SECONDS = 30.0  # after which the user learns that no worker has started
_OF_MANY_PAGES = (".pdf", ".tif", ".tiff")


def work(
    jobs: Mapping[int, Job],
    options: Options,
    resumption: Resumption,
    progress: Progress,
    watcher: Watcher,
    take: Callable[[int, Outcome], None],
) -> None:
    with opened_model(options) as model:
        watcher.begin()
        fleet = _fleet(options, resumption.product)
        _prepare(options, resumption.product)
        pool = Pool(fleet, options.page_timeout, options.requests_at_once, len(jobs), _guess_at_pages(jobs))
        with closing(pool):
            feeder = _Feeder(jobs, take)
            works = Works(resumption, pool, fleet.is_local, model, progress, partial(feeder.post, watcher.page))
            warn_at = time.monotonic() + PATIENCE_SECONDS
            while feeder.is_busy:
                feeder.feed(works, min(pool.window, MOST_FILES_AT_ONCE))
                progress.usage = model.meter.used if model else progress.usage
                watcher.tick()
                if time.monotonic() > warn_at and not (fleet.is_local or pool.is_ready):
                    watcher.say("no worker has started yet; waiting for a free CPU on the cluster")
                    warn_at = math.inf
                with suppress(OutputError):  # a later copy may get through, and the last one reports its failure
                    resumption.destination.share_manifest()
        for problem in model.meter.problems() if model else ():
            watcher.say(problem)
    try:
        resumption.destination.share_manifest(now=True)
    except OutputError as error:
        watcher.say(str(error))


def _fleet(options: Options, product: Product) -> Fleet:
    is_embedded = options.mode != "fast" and not options.endpoint
    # Workers never reach a server or a store, so they are not told of any.
    theirs = replace(options, endpoint=(), api_key_env=None, redis_url=None, ray=None)
    if not options.ray:
        return Processes(Setup(theirs, product, embeds_model=False), is_embedded)
    from leanpage.batch.workers.cluster import Cluster

    return Cluster(options.ray, Setup(theirs, product, embeds_model=is_embedded))


def _prepare(options: Options, product: Product) -> None:
    """What is loaded before a fork is loaded once. These are settings of the whole process, unfit for the library."""
    product.prepare()
    if options.mode != "fast" and product.rereads_pages:
        import_module("leanpage.conversion.modelling")
    gc.freeze()
    sys.setswitchinterval(0.0005)  # the threads that pass messages need the interpreter briefly, and at once


def _guess_at_pages(jobs: Mapping[int, Job]) -> int:
    [path, *others] = (job.path for job in jobs.values())
    if others or not isinstance(path, Path) or path.suffix.lower() not in _OF_MANY_PAGES:
        return len(jobs)
    try:
        return 1 + path.stat().st_size // BYTES_A_PAGE
    except OSError:
        return 1


class _Feeder:
    """Each file in hand has a thread, which mostly waits. What the user is told goes through the main one."""

    def __init__(self, jobs: Mapping[int, Job], take: Callable[[int, Outcome], None]) -> None:
        self._jobs, self._left, self._threads, self._take = deque(jobs.items()), len(jobs), 0, take
        self._events: SimpleQueue[Callable[[], None]] = SimpleQueue()

    @property
    def is_busy(self) -> bool:
        return self._left > 0

    def post(self, function: Callable[..., None], *arguments: object) -> None:
        self._events.put(partial(function, *arguments))

    def feed(self, works: Works, threads: int) -> None:
        """Returns after the next event, or a tick."""
        while self._threads < threads and self._threads < self._left:
            self._threads += 1
            threading.Thread(target=self._run, args=(works,), name="leanpage-file", daemon=True).start()
        try:
            event = self._events.get(timeout=TICK_SECONDS)
        except Empty:
            return
        event()

    def _run(self, works: Works) -> None:
        while True:
            try:
                number, job = self._jobs.popleft()
            except IndexError:
                return None
            try:
                self.post(self._done, number, FileRun(works, number, job).outcome())
            except BaseException as error:
                self._jobs.clear()
                return self.post(_raise, error)

    def _done(self, number: int, outcome: Outcome) -> None:
        self._left -= 1
        self._take(number, outcome)


def _raise(error: BaseException) -> None:
    raise error
