"""Starts the executor that the options ask for."""

from dataclasses import replace

from leanpage.errors import UsageError
from leanpage.executors.inline import InlineExecutor
from leanpage.executors.protocol import Executor, Workload
from leanpage.options import Options
from leanpage.runtime.loading import NO_GPU, has_gpu, is_inherited

PAGE_TIMEOUT_SECONDS = 180.0
SHARED_PAGES_AT_ONCE = 8  # of one among many people's files, that wait for a model; each holds its pixels


def start_executor(options: Options, default: str, workload: Workload) -> Executor:
    """Raises UsageError, and LeanpageError if a cluster cannot be used."""
    execution, kind = options.execution, options.execution.executor_or(default)
    if options.reading.ocr_device == "gpu" and kind != "ray" and not has_gpu():
        raise UsageError(NO_GPU)
    waiting = (
        min(options.requests_at_once, SHARED_PAGES_AT_ONCE) if workload.isolates_files else options.requests_at_once
    )
    if kind == "inline" and not is_inherited():  # no network runs after such a fork, so a new process stands in
        return InlineExecutor(waiting)
    from leanpage.executors.messages import Launcher, WorkerSetup
    from leanpage.executors.pool import Pool
    from leanpage.executors.processes import Processes

    timeout, embedded = execution.page_timeout or PAGE_TIMEOUT_SECONDS, None
    if (kind == "ray" or is_inherited()) and not options.vlm.endpoint and options.reading.mode != "fast":
        from leanpage.vlm.settings import ModelSettings

        # Workers never reach a server or a store, so they are not told of any.
        embedded = replace(ModelSettings.of(options), api_key=None, redis_url=None, profiles={})
    launcher: Launcher
    if kind == "ray":
        from leanpage.executors.cluster import Cluster

        launcher = Cluster(execution.ray or "auto", WorkerSetup(timeout, embedded), execution.workers)
    else:
        workers = 1 if kind == "inline" else execution.workers
        has_model = options.reading.mode != "fast" and not options.vlm.endpoint
        least_threads = 2 if workload.isolates_files else 1  # a lone page should not crawl on a worker that began busy
        launcher = Processes(
            WorkerSetup(timeout, embedded, options.reading.mode != "fast"), workers, has_model, least_threads
        )
    return Pool(launcher, timeout, waiting, workload)
