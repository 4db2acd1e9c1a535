"""Takes one of a run's files through the converter, from its bytes to its outputs and its row in the manifest."""

import errno
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from leanpage.api.converter import InternalConverter
from leanpage.batch.discovery import Job
from leanpage.batch.outputs import OutputFiles, Written
from leanpage.batch.progress import Outcome, Progress
from leanpage.batch.resume import manifest as states
from leanpage.batch.resume.inputs import Mark, is_unchanged, opened_input
from leanpage.batch.resume.manifest import ManifestStore
from leanpage.batch.resume.resuming import Resumption
from leanpage.cancellation import Cancellation
from leanpage.database import StoreError
from leanpage.document.model import Status
from leanpage.errors import CancelledError, ExitStatus, InputError, LeanpageError, OutputError, cause_of, naming
from leanpage.executors.host import FileHost
from leanpage.executors.inputs import CHANGED, Input
from leanpage.executors.protocol import ExecutorError
from leanpage.executors.stores import SavedPage
from leanpage.writers.figures import FOLDER_SUFFIX

if TYPE_CHECKING:
    from leanpage.vlm.model import Model

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)


class FileRun:
    def __init__(
        self, converter: InternalConverter, model: "Model | None", resumption: Resumption, progress: Progress, job: Job
    ) -> None:
        self._converter, self._model, self._progress, self._job = converter, model, progress, job
        self._resumption, self._destination = resumption, resumption.destination
        self._manifest = self._destination.manifest
        self._file: int | None = None  # its id in the manifest
        self._is_counted = False

    def outcome(self, cancellation: Cancellation, on_page: Callable[[str, int, Status], None]) -> Outcome:
        """Raises only what ends the whole run: to go on with a full disk would be to pay for pages that are lost."""
        name = self._job.name
        try:
            with opened_input(self._job) as (input_, mark):
                return self._resumption.if_done(self._job, mark) or self._make(input_, mark, cancellation, on_page)
        except (CancelledError, ExecutorError, StoreError, BrokenPipeError):
            raise
        except LeanpageError as error:
            if getattr(error.__cause__, "errno", None) in _NO_ROOM and isinstance(error, OutputError):
                raise
            names_its_place = isinstance(error, OutputError) and not self._file
            message, status = str(error if names_its_place else naming(name, error)), error.exit_status
        except Exception as error:  # a fault of ours in one file must not cost the user the others
            message, status = f"{name}: internal error, please report it: {error!r}", ExitStatus.NOTHING_USABLE
        if self._file is not None:
            self._manifest.end(self._file, states.FAILED, 0, None, [message])
        self._count(0, 0)
        return Outcome(name, status, messages=[message])

    def _make(
        self, input_: Input, mark: Mark, cancellation: Cancellation, on_page: Callable[[str, int, Status], None]
    ) -> Outcome:
        job, command, folder = self._job, self._resumption.command, self._destination.folder
        if folder and any(folder.is_place_of(job.output.as_posix() + end, job.path) for end in command.endings):
            raise OutputError(f"{job.name}: its output would replace it; choose another folder")
        self._file = file = self._resumption.begin(job, mark)
        store = ManifestStore(self._manifest, file)

        def page_saved(page: SavedPage, _count: int) -> None:
            self._progress.count_page()
            on_page(job.name, page.number, page.status)

        with self._converter.open(
            input_, self._model, cancellation=cancellation, on_page=page_saved, store=store
        ) as conversion:
            numbers, good = conversion.info(command.requirements.takes_saved).numbers, store.good_pages()
            self._count(len(numbers), len(good))
            try:
                conversion.read(command.requirements, done=good)
            finally:
                if isinstance(input_.data, Path) and not is_unchanged(input_.data, mark):
                    self._manifest.drop_saved(file)
                    raise InputError(CHANGED)
            made = conversion.assemble(OutputFiles(command, job.output.name if folder else None))
            outputs = self._write(made, conversion.host)
        messages = [f"{job.name}: {message}" for message in (*made.notes, *made.problems)]
        self._manifest.end(file, states.PARTIAL if made.problems else states.DONE, made.pages, outputs, messages)
        return Outcome(job.name, ExitStatus.PARTIAL if made.problems else ExitStatus.OK, made.pages, messages)

    def _write(self, made: Written, host: FileHost) -> dict[str, Mark]:
        folder, base, start, marks = self._destination.folder, self._job.output.as_posix(), 0, {}
        try:
            host.write_output(sum(size for _, size in made.sizes) - len(made.tail), made.tail)
        except OSError as error:
            raise OutputError(f"a temporary file cannot be written: {cause_of(error)}") from error
        for ending, size in made.sizes:
            if folder:
                marks[base + ending] = folder.write(base + ending, host.output(start, size))
            else:
                for block in host.output(start, size):
                    self._destination.write(block)
            start += size
        self._remove_stale(marks)
        return marks

    def _remove_stale(self, written: Iterable[str]) -> None:
        """Figures that a changed file no longer has, unless an older output that stays may still show them."""
        folder, record = self._destination.folder, self._resumption.record(self._job)
        stale = {name: mark for name, mark in record.outputs.items() if name not in written} if record else {}
        figures = f"{self._job.output.as_posix()}{FOLDER_SUFFIX}/page-"
        if folder and all(name.startswith(figures) for name in stale):
            for name, mark in stale.items():
                if "/" not in name.removeprefix(figures).replace("\\", "/") and folder.holds(name, mark):
                    folder.remove(name)

    def _count(self, pages: int, reused: int) -> None:
        if not self._is_counted:
            self._progress.count_file(pages, reused)
        self._is_counted = True
