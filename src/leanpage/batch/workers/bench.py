"""What a task has to work with: the worker's open files, and the run's model."""

import io
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, cast

from leanpage.batch.products import Product
from leanpage.conversion.options import Options
from leanpage.conversion.pipeline import page_reader
from leanpage.conversion.reading import PageReader
from leanpage.sources.opening import OwnStream, open_source
from leanpage.sources.pdf.file import PdfFile
from leanpage.sources.pictures import PictureFile

if TYPE_CHECKING:
    from leanpage.inference.asking import Model
    from leanpage.inference.meter import Meter, Place
    from leanpage.inference.questions import Forecast, Question, Reply
    from leanpage.profiles.profile import Profile

OPEN_FILES = 4
# PDFium keeps every object that it has parsed until the file is closed.
LEAST_PAGES_AN_OPENING, MOST_OPENINGS = 100, 40
BLOCK_BYTES, KEPT_BLOCKS = 1 << 20, 8


@dataclass(frozen=True, slots=True)
class Setup:
    """The same for all of a run's tasks."""

    options: Options
    product: Product
    embeds_model: bool  # each worker has the embedded model, and only the accounts are the run's


@dataclass(frozen=True, slots=True)
class Input:
    number: int  # tells the files of a run apart
    name: str
    size: int
    path: Path | None  # None if the worker must ask the run for the bytes


class Line(Protocol):
    """A task's way to its `FileHost`."""

    def call(self, method: str, *arguments: object) -> Any: ...

    def waiting(self) -> AbstractContextManager[None]:
        """Meanwhile another task has the CPU, and no deadline runs."""


@dataclass(slots=True)
class OpenFile:
    stack: ExitStack
    file: PdfFile | PictureFile
    reader: PageReader
    users: int = 0
    uses: int = 0

    def close(self) -> None:
        self.stack.close()


class Workshop:
    """Lasts as long as its worker. Only the task whose turn it is touches it."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.files: OrderedDict[int, OpenFile] = OrderedDict()
        self.profile: Profile | None = None
        self.line: Line  # of the task whose turn it is


class Bench:
    """One task's view of the workshop."""

    def __init__(self, workshop: Workshop, line: Line) -> None:
        self._workshop, self.line = workshop, line
        self.options, self.product = workshop.setup.options, workshop.setup.product
        self.pages_sent_whole: list[tuple[Place, Forecast]] = []  # what that would have taken, for the ledger
        workshop.line = line

    def source(self, input_: Input) -> Path | OwnStream:
        """To be opened once."""
        return input_.path or OwnStream(_Fetched(input_, self._workshop))

    @contextmanager
    def opened(self, input_: Input) -> Iterator[OpenFile]:
        files = self._workshop.files
        if input_.number not in files:
            stack = ExitStack()
            file = stack.enter_context(open_source(self.source(input_), self.options.password))
            files[input_.number] = OpenFile(stack, file, page_reader(self.options))
        files.move_to_end(input_.number)
        opened = files[input_.number]
        opened.users, opened.uses = opened.users + 1, opened.uses + 1
        try:
            yield opened
        finally:
            opened.users -= 1
            # An open picture keeps its pixels.
            is_picture = isinstance(opened.file, PictureFile) and opened.file.page_count == 1
            is_worn = opened.uses > max(LEAST_PAGES_AN_OPENING, opened.file.page_count // MOST_OPENINGS)
            if (is_picture or is_worn) and files.get(input_.number) is opened:
                del files[input_.number]
            if not opened.users and files.get(input_.number) is not opened:
                opened.close()
            for number in [number for number, other in files.items() if not other.users][:-OPEN_FILES]:
                files.pop(number).close()

    def profile(self) -> "Profile":
        if self._workshop.profile is None:
            with self._waiting():
                self._workshop.profile = self.line.call("profile")
        assert self._workshop.profile
        return self._workshop.profile

    def ask(self, questions: "Sequence[Question]", place: "Place") -> "list[Reply]":
        with self._waiting():
            if self._workshop.setup.embeds_model:
                return self._own_model().ask(questions, place)
            replies: list[Reply] = self.line.call("ask", questions, place)
            return replies

    def record_pages(self, pages: "Sequence[tuple[Place, Forecast]]") -> None:
        self.pages_sent_whole += pages

    @contextmanager
    def _waiting(self) -> Iterator[None]:
        try:
            with self.line.waiting():
                yield
        finally:
            self._workshop.line = self.line

    def _own_model(self) -> "Model":
        """It is light: the engine behind it is loaded once in a process."""
        from leanpage.inference.asking import Model
        from leanpage.inference.meter import Tariff

        settings = self.options.model_settings()
        meter = _Remote(self.line, "meter")
        vars(meter).update(
            tariff=Tariff(settings, True), cache=_Remote(self.line, "cache") if settings.caches else None
        )
        return Model(settings, cast("Meter", meter))


class _Remote:
    """Passes each call of a method on to a method of the host, with the name first."""

    def __init__(self, line: Line, method: str) -> None:
        self._line, self._method = line, method

    def __getattr__(self, name: str) -> Any:
        return partial(self._call, name)

    def _call(self, name: str, *arguments: object, **named: object) -> Any:
        return self._line.call(self._method, name, arguments, named)


class _Fetched(io.RawIOBase):
    """A file that only the run can reach. A worker fetches just the parts that its pages need."""

    def __init__(self, input_: Input, workshop: Workshop) -> None:
        self._size, self._workshop, self._position = input_.size, workshop, 0
        self._blocks: OrderedDict[int, bytes] = OrderedDict()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size}[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._size:
            return 0
        number, start = divmod(self._position, BLOCK_BYTES)
        block = self._blocks.pop(number, None) or self._workshop.line.call("read", number * BLOCK_BYTES, BLOCK_BYTES)
        self._blocks[number] = block
        if len(self._blocks) > KEPT_BLOCKS:
            self._blocks.popitem(last=False)
        part = block[start : start + len(buffer)]
        buffer[: len(part)] = part
        self._position += len(part)
        return len(part)
