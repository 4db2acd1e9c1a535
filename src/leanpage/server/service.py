"""All that the routes share, from start to shutdown."""

import json
import logging
import secrets
import threading
import time
from contextlib import AbstractContextManager

from leanpage.api.conversion import Conversion
from leanpage.api.converter import InternalConverter
from leanpage.api.document import Document
from leanpage.api.rendering import rendering_of
from leanpage.errors import LeanpageError
from leanpage.executors.admission import MemoryAdmission
from leanpage.executors.inputs import Input
from leanpage.executors.protocol import Workload
from leanpage.options import Options, with_options
from leanpage.options.home import data_folder
from leanpage.server.batches.running import Batches
from leanpage.server.inputs import Inputs
from leanpage.server.jobs import DOCUMENT, FINISHING_SECONDS, SETTLING_SECONDS, Jobs
from leanpage.server.queueing import WorkQueue
from leanpage.server.settings import MEGABYTE, ServerSettings
from leanpage.server.store import Job, Store
from leanpage.server.tasks import Accounts, Order, Task
from leanpage.vlm.relaying import load_libraries

SWEEP_SECONDS = 60.0
PICTURES_AT_ONCE, PICTURES_WAITING = 2, 256


class Service:
    def __init__(self, settings: ServerSettings, options: Options) -> None:
        """Raises UsageError and OutputError."""
        workload = Workload(pages=settings.jobs_at_once, isolates_files=True)
        self.settings, self.converter = settings, InternalConverter(options, "processes", workload)
        self.accounts = Accounts(self.converter, settings.keys)
        self.metrics = metrics = self.accounts.metrics
        self.store = Store(data_folder() / "server", settings.keep_seconds, round(settings.max_stored_mb * MEGABYTE))
        self.inputs = Inputs(settings, self.store)
        self.documents = WorkQueue("documents", settings.jobs_at_once, settings.queue_size, metrics)
        large_bytes = round(settings.large_pages_mb * MEGABYTE)
        self.converter.resources.admission = MemoryAdmission(large_bytes, self.documents.set_aside)
        # These two have queues of their own, so that neither waits for a long document.
        self.gateway = WorkQueue("gateway", options.vlm.concurrency, settings.queue_size, metrics)
        self.results = WorkQueue("results", PICTURES_AT_ONCE, PICTURES_WAITING, metrics)
        self.jobs = Jobs(self.store, self.documents, self.accounts)
        self.batches = Batches(self.store, self.jobs, self.accounts, settings.jobs_at_once)
        self.started_at, self._closed = int(time.time()), threading.Event()

    def start(self) -> int:
        """Returns the number of jobs that were left open."""
        threading.Thread(target=self._sweep, name="leanpage-sweep", daemon=True).start()
        self.converter.resources.executor()  # so that the first client need not wait for a worker
        if self.converter.options.vlm.endpoint:
            load_libraries()
        count = self.jobs.resume()
        self.batches.resume()
        return count

    def document_of(self, job: Job) -> Document:
        """Of one that is done, to be rendered as its order asked."""
        document = Document.from_json(self.store.path(job.id, DOCUMENT).read_bytes())
        document.rendering = rendering_of(
            with_options(self.converter.options, json.loads(job.request)["options"]).output
        )
        return document

    def opened(self, job: Job) -> AbstractContextManager[Conversion]:
        """Its file, for a worker to draw or to write on."""
        password = self.jobs.passwords.get(job.id, self.converter.options.reading.password)
        options = Options().updated(password=password, encoding=json.loads(job.request)["options"].get("encoding"))
        return self.converter.open(Input(job.name, job.size, self.store.path(job.id)), None, options=options)

    def task(self, owner: str, order: Order) -> Task:
        """For a request that waits for its answer. Nothing of it is stored."""
        return Task(self.accounts, owner, order, secrets.token_hex(16))

    def close(self) -> None:
        self._closed.set()
        for queue in (self.documents, self.gateway, self.results):
            queue.close(FINISHING_SECONDS + SETTLING_SECONDS)
        self.converter.close()
        self.store.close()

    def _sweep(self) -> None:
        while not self._closed.is_set():
            try:
                self.jobs.sweep()
            except (LeanpageError, OSError) as error:
                logging.getLogger("leanpage.server").error("expired files could not be removed: %s", error)
            self._closed.wait(max(min(SWEEP_SECONDS, self.settings.keep_seconds), 1))
