"""Hands a run's files to one converter, a few at a time."""

import math
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from functools import partial
from typing import TYPE_CHECKING

from leanpage.api.converter import InternalConverter, Post
from leanpage.batch.discovery import Job
from leanpage.batch.files import FileRun
from leanpage.batch.progress import Outcome, Progress, Watcher
from leanpage.batch.resume.inputs import opened_input
from leanpage.batch.resume.resuming import Resumption
from leanpage.cancellation import Cancellation
from leanpage.errors import LeanpageError, OutputError, naming
from leanpage.executors.protocol import Executor, Workload
from leanpage.options import Options

if TYPE_CHECKING:
    from leanpage.api.estimates import Estimate
    from leanpage.extraction.schema import Schema

PATIENCE_SECONDS = 30.0  # after which the user learns that no worker has started


def convert_jobs(
    jobs: Mapping[int, Job],
    options: Options,
    resumption: Resumption,
    is_resumed: bool,
    progress: Progress,
    watcher: Watcher,
    take: Callable[[int, Outcome], None],
) -> bool:
    """Returns whether a budget refused a call."""
    with _converter_for(list(jobs.values()), options) as converter:
        converter.resources.run_id = resumption.run
        executor = _started_executor(converter)
        model = None if options.reading.mode == "fast" else converter.resources.model()
        watcher.begin(model.meter.resume() if model and is_resumed else None)
        warn_at = time.monotonic() + PATIENCE_SECONDS

        def run(number: int, cancellation: Cancellation, post: Post) -> tuple[int, Outcome]:
            file = FileRun(converter, model, resumption, progress, jobs[number])
            return number, file.outcome(cancellation, partial(post, watcher.page))

        def tick() -> None:
            nonlocal warn_at
            progress.usage = model.meter.used if model else progress.usage
            watcher.tick()
            if time.monotonic() > warn_at and not (executor.is_local or executor.is_ready):
                watcher.say("no worker has started yet; waiting for a free CPU on the cluster")
                warn_at = math.inf
            with suppress(OutputError):  # a later copy may get through, and the last one reports its failure
                resumption.destination.share_manifest()

        works = (partial(run, number) for number in jobs)
        with closing(converter.side_by_side(works, in_order=False, on_tick=tick)) as outcomes:
            for number, outcome in outcomes:
                take(number, outcome)
        for problem in model.meter.problems() if model else ():
            watcher.say(problem)
        return bool(model and model.meter.has_refused)


def estimate_jobs(
    jobs: Sequence[Job], options: Options, schema: "Schema | None" = None, splits: bool = False
) -> "list[Estimate | LeanpageError]":
    """In their order. Raises UsageError and ModelError."""
    with _converter_for(jobs, options) as converter:
        _started_executor(converter)
        estimator = converter.resources.estimator()

        def run(job: Job, cancellation: Cancellation, _post: Post) -> "Estimate | LeanpageError":
            try:
                with opened_input(job) as (input_, _), converter.open(input_, None, cancellation=cancellation) as file:
                    return file.estimate(estimator, schema, splits)
            except LeanpageError as error:
                return naming(job.name, error)

        return list(converter.side_by_side((partial(run, job) for job in jobs), in_order=True))


def _converter_for(jobs: Sequence[Job], options: Options) -> InternalConverter:
    return InternalConverter(options, "processes", Workload(len(jobs), len(jobs), may_fork=True))


def _started_executor(converter: InternalConverter) -> Executor:
    """First of all: workers can be forked only while there is no other thread, and they load while the rest does."""
    sys.setswitchinterval(0.0005)  # the threads that pass messages need the interpreter briefly, and at once
    return converter.resources.executor()
