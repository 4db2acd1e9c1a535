"""The `Converter`: one run, with its options, its model and its executor."""

from __future__ import annotations

import inspect
import io
import itertools
import os
import threading
import weakref
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Self, TypeVar, Unpack

from leanpage.api.conversion import Conversion, OnPage
from leanpage.api.futures import Inbox, as_finished, closed_at_exit, in_thread
from leanpage.api.rendering import rendering_of
from leanpage.api.resources import Resources
from leanpage.cancellation import Cancellation
from leanpage.document.model import Page
from leanpage.errors import LeanpageError, UsageError, naming
from leanpage.executors.inputs import Input, input_of
from leanpage.executors.protocol import Workload
from leanpage.executors.stores import MemoryStore, PageStore, SavedPage
from leanpage.options import Arguments, Options, resolve_options
from leanpage.pipeline.whole_file import with_chosen_pages
from leanpage.sources.opening import Source

if TYPE_CHECKING:
    from leanpage.api.document import Document
    from leanpage.api.estimates import Estimate
    from leanpage.extraction.result import Extraction
    from leanpage.extraction.schema import Schema
    from leanpage.vlm.model import Model

MOST_FILES_AT_ONCE = 200  # each has a thread and an open file, and macOS allows 256 of those

R = TypeVar("R")


@dataclass(frozen=True, slots=True)
class Progress:
    """A page has been read."""

    source: str
    page: int  # its number
    status: str
    pages_done: int  # of this source
    pages: int


OnProgress = Callable[[Progress], object]
Post = Callable[..., None]  # given a function and its arguments


class Converter:
    """Converts any number of files with one set of options, one model and one budget. Threads may share it.

    An option that is left out or None comes from its LEANPAGE_* variable, leanpage.toml or the default, as they are
    when it is made. Pages are read in this process, unless `workers`, `page_timeout`, `ray` or `executor` is given.
    """

    def __init__(self, **options: Unpack[Arguments]) -> None:
        self._begin(resolve_options(**options), "inline", Workload())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def convert(self, source: Source, *, name: str | None = None, progress: OnProgress | None = None) -> Document:
        """Raises InputError if no page can be read. If only some cannot, look at each page's `status`."""
        return self._document(input_of(source, name), None, progress)

    async def aconvert(self, source: Source, *, name: str | None = None) -> Document:
        """`convert`, in a thread. Cancelling the task cancels the conversion."""
        import asyncio

        cancellation = Cancellation()
        try:
            return await asyncio.to_thread(lambda: self._document(input_of(source, name), cancellation, None))
        finally:
            cancellation.set()

    def convert_all(
        self, sources: Iterable[Source], *, progress: OnProgress | None = None, cancel: threading.Event | None = None
    ) -> Generator[Document | LeanpageError, None, None]:
        """Yields a Document or an error for each source, in order, while it works on the next few.

        `progress` is called in your thread. To stop, close the iterator, or set `cancel`, which raises CancelledError.
        """
        if isinstance(sources, str | bytes | bytearray | os.PathLike | io.IOBase):
            raise UsageError("convert_all takes several sources, such as a list; for one, call convert")
        return closed_at_exit(self._documents(sources, progress, cancel))

    def iter_pages(
        self,
        source: Source,
        *,
        name: str | None = None,
        progress: OnProgress | None = None,
        cancel: threading.Event | None = None,
    ) -> Generator[Page, None, None]:
        """Yields each page as soon as it is read, in order, and keeps none. It is stopped as `convert_all` is.

        A page is judged without those after it, so its heading levels, headers and footers may differ from `convert`'s.
        """
        return closed_at_exit(self._pages(source, name, progress, cancel))

    def extract(self, source: Source | Document, schema: Any, *, name: str | None = None) -> Extraction:
        """Read the fields of a schema from a file, a Document or its saved JSON.

        `schema` is JSON Schema or the path of its file, a Pydantic class, a preset's name, or a list such as
        ["number", "date:date"].
        """
        from leanpage.api.document import Document
        from leanpage.extraction.schema import load_schema

        wanted = load_schema(schema)
        if isinstance(source, Document):
            chosen = with_chosen_pages(source, self._options.reading.pages)
            return self._extraction(input_of(b"", source.source), wanted, chosen, None)
        return self._extraction(input_of(source, name), wanted, None, None)

    def estimate(self, source: Source, schema: Any = None, *, name: str | None = None) -> Estimate:
        """Tokens and money that `convert` would spend, or with a schema `extract`. It calls no model."""
        wanted, estimator = None, self._resources.estimator()
        if schema is not None:
            from leanpage.extraction.schema import load_schema

            wanted = load_schema(schema)
        with self._open(input_of(source, name), None) as file:
            return file.estimate(estimator, wanted)

    def close(self) -> None:
        """Cancels what is under way, and ends the workers."""
        self._resources.close()

    def _begin(self, options: Options, default_executor: str, workload: Workload) -> None:
        self._rendering = rendering_of(options.output)
        self._options, self._resources = options, Resources(options, default_executor, workload)
        weakref.finalize(self, self._resources.abandon)
        if options.reading.mode != "fast":
            _ = self._resources.settings  # so that wrong options are refused now, and a key is read once

    @contextmanager
    def _open(
        self,
        input_: Input,
        model: Model | None,
        *,
        cancellation: Cancellation | None = None,
        on_page: OnPage | None = None,
        options: Options | None = None,
        store: PageStore | None = None,
    ) -> Iterator[Conversion]:
        executor, own = self._resources.executor(), Cancellation()
        model, admission, store = (
            model and model.within(model.meter, own),
            self._resources.admission,
            store or MemoryStore(),
        )
        with (
            self._resources.closing.interrupting(own.set),
            (cancellation or Cancellation()).interrupting(own.set),
            Conversion(input_, options or self._options, executor, admission, model, store, own, on_page) as file,
        ):
            yield file

    def _model(self) -> Model | None:
        """For one file, so that the problems which it reports are that file's."""
        if self._options.reading.mode == "fast":
            return None
        model = self._resources.model()
        return model.within(model.meter.within(()))

    def _document(self, input_: Input, cancellation: Cancellation | None, progress: OnProgress | None) -> Document:
        model = self._model()
        with self._open(input_, model, cancellation=cancellation, on_page=reporting(progress, input_)) as file:
            document = file.document()
        document.notes += model.meter.problems() if model else ()
        document.rendering = self._rendering
        return document

    def _extraction(
        self, input_: Input, schema: Schema, document: Document | None, cancellation: Cancellation | None
    ) -> Extraction:
        """With its `document`, the input is opened only for pictures, and may be empty."""
        from leanpage.extraction.pipeline import for_extraction

        model = self._model() if for_extraction(self._options).requests_at_once else None
        with self._open(input_, model, cancellation=cancellation) as file:
            extraction = file.extraction(schema, document, has_pictures=bool(input_.size))
        warnings = model.meter.problems() if model else ()
        extraction.problems.extend({"path": "", "kind": "source", "message": warning} for warning in warnings)
        return extraction

    def _pages(
        self, source: Source, name: str | None, progress: OnProgress | None, cancel: threading.Event | None
    ) -> Generator[Page, None, None]:
        input_, cancellation = input_of(source, name), Cancellation()
        with (
            cancellation.following(cancel),
            self._open(input_, self._model(), cancellation=cancellation, on_page=reporting(progress, input_)) as file,
        ):
            for page in file.pages():
                cancellation.check()
                yield page

    def _documents(
        self, sources: Iterable[Source], progress: OnProgress | None, cancel: threading.Event | None
    ) -> Generator[Document | LeanpageError, None, None]:
        def taken(source: Source) -> Input | LeanpageError:
            try:
                return input_of(source)  # now, since whoever yields a stream may close it before the next
            except LeanpageError as error:
                return error

        def attempt(input_: Input | LeanpageError, cancellation: Cancellation, post: Post) -> Document | LeanpageError:
            if isinstance(input_, LeanpageError):
                return input_
            try:
                return self._document(input_, cancellation, progress and partial(post, progress))
            except LeanpageError as error:
                cancellation.check()
                return naming(input_.name, error)

        self._model()  # a fault in the options is no file's
        works = (partial(attempt, taken(source)) for source in sources)
        yield from self._side_by_side(works, in_order=True, cancel=cancel)

    def _side_by_side(
        self,
        works: Iterable[Callable[[Cancellation, Post], R]],
        *,
        in_order: bool,
        cancel: threading.Event | None = None,
        on_tick: Callable[[], None] | None = None,
    ) -> Generator[R, None, None]:
        """Each work is one file's, and has a thread. With its `Post` it has a function called in the caller's."""
        cancellation, inbox, executor = Cancellation(), Inbox(), self._resources.executor()
        running: set[Future[R]] = set()

        def post(function: Callable[..., object], *arguments: object) -> None:
            inbox.put(partial(function, *arguments))

        def start(work: Callable[[Cancellation, Post], R]) -> Future[R]:
            running.add(future := in_thread(partial(work, cancellation, post)))
            return future

        def window() -> int:
            return min(executor.window, MOST_FILES_AT_ONCE)

        try:
            with self._resources.closing.interrupting(cancellation.set), cancellation.following(cancel):
                for _, future in as_finished(start, works, window, in_order=in_order, inbox=inbox, on_tick=on_tick):
                    running.discard(future)
                    cancellation.check()
                    yield future.result()
        finally:
            cancellation.set()
            wait(running)


class InternalConverter(Converter):
    """For the command and the server, which resolve their options themselves and need more than a whole document."""

    def __init__(self, options: Options, default_executor: str = "inline", workload: Workload | None = None) -> None:
        self._begin(options, default_executor, workload or Workload())
        self.options, self.resources = options, self._resources

    open = Converter._open
    document = Converter._document
    extraction = Converter._extraction
    side_by_side = Converter._side_by_side


def convert(source: Source, *, name: str | None = None, **options: Unpack[Arguments]) -> Document:
    """Convert a file, given as a path, a URL, bytes or a binary stream. The call is one run, with one budget.

    `name` becomes the document's `source`, and its ending tells the format of CSV, Markdown and text.
    An option that is left out or None comes from its LEANPAGE_* variable, leanpage.toml or the default.
    Raises InputError if no page can be read. If only some cannot, look at each page's `status`.
    """
    with Converter(**options) as converter:
        return converter.convert(source, name=name)


def extract(
    source: Source | Document, schema: Any, *, name: str | None = None, **options: Unpack[Arguments]
) -> Extraction:
    """Read the fields of a schema from a file, a Document or its saved JSON. The call is one run.

    `schema` is JSON Schema or the path of its file, a Pydantic class, a preset's name, or a list such as
    ["number", "date:date"]. It takes the options of `convert`, and raises what that raises.
    """
    with Converter(**options) as converter:
        return converter.extract(source, schema, name=name)


def estimate(source: Source, schema: Any = None, *, name: str | None = None, **options: Unpack[Arguments]) -> Estimate:
    """Tokens and money that `convert` would spend with the same options, or with a schema `extract`."""
    with Converter(**options) as converter:
        return converter.estimate(source, schema, name=name)


def _list_options(function: Callable[..., object]) -> None:
    """A type checker reads them from `Arguments`. `help` and a notebook's completion read the signature."""
    signature = inspect.signature(function)
    *own, rest = signature.parameters.values()
    kinds = Arguments.__annotations__.items()
    named = [rest.replace(name=name, kind=rest.KEYWORD_ONLY, default=None, annotation=kind) for name, kind in kinds]
    function.__signature__ = signature.replace(parameters=[*own, *named, rest])  # type: ignore[attr-defined]


for _function in (Converter.__init__, convert, extract, estimate):
    _list_options(_function)


def reporting(progress: OnProgress | None, input_: Input) -> OnPage:
    done = itertools.count(1)

    def on_page(page: SavedPage, count: int) -> None:
        if progress:
            progress(Progress(input_.name, page.number, page.status, next(done), count))

    return on_page
