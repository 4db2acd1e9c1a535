"""Takes one file through the workers, from its bytes to its outputs."""

import errno
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from leanpage.batch.discovery import FIGURE_FOLDER_SUFFIX, Job
from leanpage.batch.progress import Outcome, Progress
from leanpage.batch.resume import manifest as states
from leanpage.batch.resume.inputs import Held, Mark, held, is_unchanged
from leanpage.batch.resume.packing import is_intact, shape
from leanpage.batch.resume.resuming import Resumption
from leanpage.batch.workers.bench import Input
from leanpage.batch.workers.hosting import FileHost
from leanpage.batch.workers.pool import LostError, Pool, StoppedError
from leanpage.batch.workers.tasks import Assemble, Assembled, Open, Read, SavedPage
from leanpage.cost.database import StoreError
from leanpage.document.model import Status
from leanpage.errors import ExitStatus, InputError, LeanpageError, OutputError, cause_of

if TYPE_CHECKING:
    from leanpage.inference.asking import Model
    from leanpage.inference.meter import Place
    from leanpage.inference.questions import Forecast

LEDGER_PAGES = 64  # that are written down together
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)


@dataclass(frozen=True, slots=True)
class Works:
    """What the files of a run share."""

    resumption: Resumption
    pool: Pool
    shares_files: bool  # the workers can open this machine's files
    model: "Model | None"
    progress: Progress
    on_page: Callable[[str, int, Status], None]
    shape: list[object] = field(default_factory=shape)


class FileRun:
    def __init__(self, works: Works, number: int, job: Job) -> None:
        self._works, self._number, self._job = works, number, job
        self._resumption, self._destination = works.resumption, works.resumption.destination
        self._manifest = self._destination.manifest
        self._file: int | None = None  # its id in the manifest
        self._is_counted = False

    def outcome(self) -> Outcome:
        """Raises only what ends the whole run: to go on with a full disk would be to pay for pages that are lost."""
        name = self._job.name
        try:
            with held(self._job) as input_:
                return self._resumption.if_done(self._job, input_.mark) or self._make(input_)
        except (StoppedError, StoreError, BrokenPipeError):
            raise
        except LeanpageError as error:
            if getattr(error.__cause__, "errno", None) in _NO_ROOM and isinstance(error, OutputError):
                raise
            is_named = str(error).startswith(f"{name}: ") or (isinstance(error, OutputError) and not self._file)
            message, status = str(error) if is_named else f"{name}: {error}", error.exit_status
        except Exception as error:  # a fault of ours in one file must not cost the user the others
            message, status = f"{name}: internal error, please report it: {error!r}", ExitStatus.NOTHING_USABLE
        if self._file is not None:
            self._manifest.end(self._file, states.FAILED, 0, None, [message])
        self._count(0, 0)
        return Outcome(name, status, messages=[message])

    def _make(self, held_: Held) -> Outcome:
        job, works, folder = self._job, self._works, self._destination.folder
        base = job.output.as_posix()
        if folder and any(folder.is_place_of(base + end, job.path) for end in self._resumption.product.endings):
            raise OutputError(f"{job.name}: its output would replace it; choose another folder")
        self._file = file = self._resumption.begin(job, held_.mark, works.shape)
        input_ = Input(self._number, job.name, held_.size, held_.path if works.shares_files else None)
        with closing(FileHost(held_, self._manifest, file, works.model)) as host:
            survey = works.pool.run(Open(input_), host)
            try:
                self._read_pages(input_, survey.numbers if survey else [], host, file)
            finally:
                if held_.path and not is_unchanged(held_.path, held_.mark):
                    self._manifest.drop_saved(file)
                    raise InputError("it changed while it was being read")
            stem = job.output.name if folder else None
            made = works.pool.run(Assemble(input_, survey, self._manifest.pages(file), stem), host)
            outputs = self._write(made, host)
        messages = [f"{job.name}: {message}" for message in (*made.notes, *made.problems)]
        self._manifest.end(file, states.PARTIAL if made.problems else states.DONE, made.pages, outputs, messages)
        return Outcome(job.name, ExitStatus.PARTIAL if made.problems else ExitStatus.OK, made.pages, messages)

    def _read_pages(self, input_: Input, numbers: list[int], host: FileHost, file: int) -> None:
        works, pages = self._works, self._manifest.all_pages(file)
        good = {number for number, status, data in pages if status in (Status.OK, Status.BLANK) and is_intact(data)}
        self._count(len(numbers), len(good))
        tasks = (Read(input_, number) for number in numbers if number not in good)
        sent_whole: list[tuple[Place, Forecast]] = []
        for task, result in works.pool.results(tasks, host):
            page = SavedPage.failed(task.number, str(result)) if isinstance(result, LostError) else result
            self._manifest.save_page(file, task.number, page.status, page.data)
            works.progress.count_page()
            works.on_page(self._job.name, task.number, page.status)
            sent_whole += page.sent_whole
            if works.model and len(sent_whole) >= LEDGER_PAGES:
                works.model.record_pages(sent_whole)
                sent_whole = []
        if works.model and sent_whole:
            works.model.record_pages(sent_whole)

    def _write(self, made: Assembled, host: FileHost) -> dict[str, Mark]:
        folder, base, start, marks = self._destination.folder, self._job.output.as_posix(), 0, {}
        try:
            host.put(sum(size for _, size in made.sizes) - len(made.tail), made.tail)
        except OSError as error:
            raise OutputError(f"a temporary file cannot be written: {cause_of(error)}") from error
        for ending, size in made.sizes:
            if folder:
                marks[base + ending] = folder.write(base + ending, host.blocks(start, size))
            else:
                for block in host.blocks(start, size):
                    self._destination.write(block)
            start += size
        self._remove_stale(marks)
        return marks

    def _remove_stale(self, written: Iterable[str]) -> None:
        """Figures that a changed file no longer has, unless an older output that stays may still show them."""
        folder, record = self._destination.folder, self._resumption.record(self._job)
        stale = {name: mark for name, mark in record.outputs.items() if name not in written} if record else {}
        figures = f"{self._job.output.as_posix()}{FIGURE_FOLDER_SUFFIX}/page-"
        if folder and all(name.startswith(figures) for name in stale):
            for name, mark in stale.items():
                if "/" not in name.removeprefix(figures).replace("\\", "/") and folder.holds(name, mark):
                    folder.remove(name)

    def _count(self, pages: int, reused: int) -> None:
        if not self._is_counted:
            self._works.progress.count_file(pages, reused)
        self._is_counted = True
