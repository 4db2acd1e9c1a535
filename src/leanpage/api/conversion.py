"""Takes one file through an executor: the one driver of pages behind the library, the command and the server."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator
from concurrent.futures import Future
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

from leanpage.api.futures import as_finished
from leanpage.cancellation import Cancellation
from leanpage.document.model import DocumentData, Page, Status
from leanpage.errors import CancelledError, InputError, naming
from leanpage.executors import tasks
from leanpage.executors.admission import MemoryAdmission
from leanpage.executors.host import FileHost
from leanpage.executors.inputs import FileRef, Input
from leanpage.executors.outputs import CHEAP_READING, Output, Requirements, WholeDocument
from leanpage.executors.protocol import Executor, R, Task, WorkerLostError
from leanpage.executors.stores import PageStore, SavedPage
from leanpage.executors.tasks import PageResult
from leanpage.extraction.settings import FieldSettings
from leanpage.options import Options
from leanpage.pipeline.whole_file import FileInfo

if TYPE_CHECKING:
    from leanpage.api.document import Document
    from leanpage.api.estimates import Estimate, Estimator
    from leanpage.extraction.result import Extraction
    from leanpage.extraction.schema import Schema
    from leanpage.vlm.model import Model
    from leanpage.vlm.questions import Forecast, Place

LEDGER_PAGES = 64  # that are written down together

OnPage = Callable[[SavedPage, int], None]  # given each page when it has been read, and how many there are


class Conversion:
    """Use it as a context manager, in one thread. An InputError that leaves the block is given the file's name.

    An error also cuts off the model calls under way, unless `on_page` raised CancelledError: that lets them finish.
    """

    def __init__(
        self,
        input_: Input,
        options: Options,
        executor: Executor,
        admission: MemoryAdmission,
        model: Model | None,
        store: PageStore,
        cancellation: Cancellation,
        on_page: OnPage | None,
    ) -> None:
        self._input, self._options, self._executor, self._model = input_, options, executor, model
        self._store, self._cancellation, self._on_page, self._admission = store, cancellation, on_page, admission
        self._futures: set[Future[Any]] = set()
        self._info: FileInfo | None = None

    def __enter__(self) -> Self:
        input_, content = self._input, self._input.content_for_tasks(self._executor.is_local)
        self.host = FileHost(input_, self._store, self._model)
        self.file = FileRef(self.host.id, input_.name, input_.size, content, input_.stamp, self._options.reading)
        self._stack = ExitStack()
        self._stack.callback(self.host.close)
        self._stack.callback(self._executor.release, self.host)
        self._stack.enter_context(self._cancellation.interrupting(self._cancel_tasks))
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        with self._stack:
            if error and not isinstance(error, CancelledError):
                self._cancellation.set()
            self._cancel_tasks()
            for future in self._futures:
                if not future.cancelled():
                    future.exception()
        if isinstance(error, InputError):
            raise naming(self._input.name, error) from error.__cause__

    def document(self, requirements: Requirements | None = None) -> Document:
        from leanpage.api.document import Document, as_instance_of

        output = WholeDocument(requirements or Requirements())
        self.read(output.requirements)
        return as_instance_of(self.assemble(output), Document)

    def pages(self) -> Iterator[Page]:
        """In order, each as soon as it has been read. None is kept."""
        from leanpage.layout.document import finished_so_far
        from leanpage.pipeline.block_languages import with_languages

        info = self.info()
        if not info.is_paged:
            yield from self.document().pages
            return
        results = self._pages_read(Requirements(), (), in_order=True)
        drafts = (result.page.draft() for result in results)
        for page in finished_so_far(drafts, info.outline, len(info.numbers)):
            yield from with_languages([page], self._options.reading.lang, list)

    def extraction(self, schema: Schema, document: DocumentData | None = None, has_pictures: bool = True) -> Extraction:
        """Without its `document`, the file is given a cheap reading first, since a model is paid for fields alone."""
        if document is None:
            document = self.document(CHEAP_READING)
        has_pictures = has_pictures and self.info().is_paged
        with_model = bool(self._model and self._options.vlm.endpoint)  # the embedded one only transcribes
        task = tasks.FindFields(self.file, document, schema, FieldSettings.of(self._options), has_pictures, with_model)
        pixels = max(self._info.large_pages.values(), default=0) if self._info and has_pictures else 0
        return self._result(self._submit(task, pixels)).extraction(schema)

    def estimate(self, estimator: Estimator, schema: Schema | None = None, splits: bool = False) -> Estimate:
        """With a schema, of extracting it."""
        if schema:
            document, settings = self.document(CHEAP_READING), FieldSettings.of(self._options)
            task = tasks.ForecastFields(
                self.file, document, schema, settings, self.info().is_paged, estimator.profile, splits
            )
            failed = sum(page.status is Status.FAILED for page in document.pages)
            found = estimator.estimate(self._input.name, self.run(task) if estimator.is_served else [])
            return replace(found, pages=len(document.pages), failed_pages=failed)
        results = self._page_results(
            lambda number: tasks.ForecastPage(self.file, number, estimator.profile, self._effort(number)), ()
        )
        pages = [None if result.page.status is Status.FAILED else result.forecasts for result in results]
        return estimator.estimate(self._input.name, pages)

    def info(self) -> FileInfo:
        self._info = self._info or self.run(tasks.InspectFile(self.file))
        return self._info

    def read(self, requirements: Requirements, done: Container[int] = ()) -> None:
        """Puts the pages in the store, but for those that are `done`."""
        for _ in self._pages_read(requirements, done, saves=True):
            pass

    def assemble(self, output: Output[R]) -> R:
        """After `read`."""
        first, furniture = self._store.pages(0), self._options.output.include_headers_footers
        return self.run(tasks.Assemble(self.file, self.info(), first, output, furniture, self._model is not None))

    def run(self, task: Task[R]) -> R:
        return self._result(self._submit(task))

    def _effort(self, number: int) -> float:
        return self.info().efforts.get(number, 1.0)

    def _pages_read(
        self, requirements: Requirements, done: Container[int], *, in_order: bool = False, saves: bool = False
    ) -> Iterator[PageResult]:
        model = self._model if requirements.model_reading else None
        baselines: list[tuple[Place, Forecast, bool]] = []

        def task(number: int) -> tasks.ReadPage:
            return tasks.ReadPage(self.file, number, requirements.lines, model is not None, self._effort(number))

        def record() -> None:
            if model and baselines:
                model.record_pages(baselines)
            baselines.clear()

        self._stack.callback(record)
        for result in self._page_results(task, done, in_order=in_order, saves=saves):
            baselines.extend((*baseline, result.page.status is Status.OK) for baseline in result.baselines)
            if len(baselines) >= LEDGER_PAGES:
                record()
            yield result

    def _page_results(
        self,
        task: Callable[[int], Task[PageResult]],
        done: Container[int],
        *,
        in_order: bool = False,
        saves: bool = False,
    ) -> Iterator[PageResult]:
        """A page that is lost with its worker is failed. Raises InputError at the end if every page has."""
        numbers, large, failures = self.info().numbers, self.info().large_pages, dict[int, SavedPage]()
        wanted = (number for number in numbers if number not in done)
        for number, future in as_finished(
            lambda number: self._submit(task(number), large.get(number, 0)),
            wanted,
            lambda: self._executor.window,
            in_order=in_order,
        ):
            try:
                result = self._result(future)
            except WorkerLostError as error:
                from leanpage.pipeline.page import failed_page

                result = PageResult(SavedPage.of(failed_page(number, str(error))))
            if saves:
                self._store.save_page(result.page)
            if result.page.status is Status.FAILED:
                failures[number] = result.page
            if self._on_page:
                self._on_page(result.page, len(numbers))
            yield result
        if numbers and len(failures) == len(numbers):
            raise InputError(failures[numbers[0]].draft().page.reason)

    def _submit(self, task: Task[R], pixels: int = 0) -> Future[R]:
        """A task for a large page says how many `pixels` that has, and waits here for its memory."""
        self._cancellation.check()
        with ExitStack() as admitted:
            if pixels and self._executor.is_local:
                self._admission.take(pixels, self._cancellation)
                admitted.callback(self._admission.give_back, pixels)
            self._futures.add(future := self._executor.submit(task, self.host))
            until_done = admitted.pop_all()
        future.add_done_callback(lambda _: until_done.close())
        if self._cancellation.is_set:  # just now, and so without this one
            future.cancel()
        return future

    def _result(self, future: Future[R]) -> R:
        """After a cancellation nothing counts, since a page whose call was cut off only looks degraded."""
        try:
            return future.result()
        finally:
            if future.done():
                self._futures.discard(future)
            self._cancellation.check()

    def _cancel_tasks(self) -> None:
        for future in list(self._futures):
            future.cancel()
