"""Takes one of a run's files through the converter, from its bytes to its outputs and its row in the manifest."""

import errno
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from leanpage.api.conversion import Conversion
from leanpage.api.converter import InternalConverter
from leanpage.batch.discovery import Job
from leanpage.batch.folders import Folder
from leanpage.batch.outputs import Made, OutputFiles
from leanpage.batch.ownership import Files, diverted
from leanpage.batch.progress import Outcome, Progress
from leanpage.batch.resume import manifest as states
from leanpage.batch.resume.inputs import Mark, is_unchanged, opened_input
from leanpage.batch.resume.manifest import Record
from leanpage.batch.resume.resuming import Resumption
from leanpage.batch.resume.store import ManifestStore
from leanpage.cancellation import Cancellation
from leanpage.database import StoreError
from leanpage.document.model import Status
from leanpage.errors import CancelledError, ExitStatus, InputError, LeanpageError, OutputError, as_internal, naming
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
            message, status = f"{name}: {as_internal(error)}", ExitStatus.NOTHING_USABLE
        if self._file is not None:
            self._manifest.end(self._file, states.FAILED, 0, None, [message])
        self._count(0, 0)
        return Outcome(name, status, messages=[message])

    def _make(
        self, input_: Input, mark: Mark, cancellation: Cancellation, on_page: Callable[[str, int, Status], None]
    ) -> Outcome:
        job, command = self._job, self._resumption.command
        file, before = self._resumption.begin(job, mark)
        self._file = file
        store = ManifestStore(self._manifest, file)

        def page_saved(page: SavedPage, _count: int) -> None:
            self._progress.count_page()
            on_page(job.name, page.number, page.status)

        with self._converter.open(
            input_, self._model, cancellation=cancellation, on_page=page_saved, store=store
        ) as conversion:
            numbers, good = conversion.info().numbers, store.good_pages()
            self._count(len(numbers), len(good))
            try:
                conversion.read(command.requirements, done=good)
            finally:
                if isinstance(input_.data, Path) and not is_unchanged(input_.data, mark):
                    self._manifest.drop_saved(file)
                    raise InputError(CHANGED)
            if self._destination.folder:
                made, stem, outputs, notes = self._write(conversion, file, mark, before)
            else:
                (made, files), stem, outputs, notes = self._assembled(conversion, None), "", {}, []
                for block in (block for content in files.values() for block in content()):
                    self._destination.write(block)
        messages = [f"{job.name}: {message}" for message in (*made.notes, *notes, *made.problems)]
        state = states.PARTIAL if made.problems else states.DONE
        self._manifest.end(file, state, made.pages, outputs, messages, made.figures)
        status = ExitStatus.PARTIAL if made.problems else ExitStatus.OK
        return Outcome(job.name, status, made.pages, messages, stem=stem, figures=made.figures)

    def _assembled(self, conversion: Conversion, stem: str | None) -> tuple[Made, Files]:
        made = conversion.assemble(OutputFiles(self._resumption.command, stem and stem.rpartition("/")[2]))
        conversion.host.write_output(sum(size for _, size in made.sizes) - len(made.tail), made.tail)
        start, files = 0, {}
        for ending, size in made.sizes:
            files[ending], start = partial(conversion.host.output, start, size), start + size
        return made, files

    def _write(
        self, conversion: Conversion, file: int, mark: Mark, before: Record | None
    ) -> tuple[Made, str, dict[str, Mark], list[str]]:
        """Returns also the stem that the files got, their marks, and what the user must know of it."""
        job, folder, results = self._job, self._destination.folder, self._resumption.results
        assert folder and results
        wanted, input_ = job.output.as_posix(), self._resumption.identity(job, mark)
        made, files = self._assembled(conversion, likely := before.stem if before else wanted)
        stem = results.stem_for(input_, wanted, self._resumption.command.other_stem(job), files)
        if stem != likely and any(ending.startswith(FOLDER_SUFFIX) for ending in files):  # links hold the stem
            made, files = self._assembled(conversion, stem)
        marks, notes = results.write(file, input_, stem, files)
        stale = {name: mark for name, mark in before.outputs.items() if name not in marks} if before else {}
        _remove_figures(folder, stem, stale)
        return made, stem, marks, diverted(folder, wanted, stem) + notes

    def _count(self, pages: int, reused: int) -> None:
        if not self._is_counted:
            self._progress.count_file(pages, reused)
        self._is_counted = True


def _remove_figures(folder: Folder, stem: str, stale: Mapping[str, Mark]) -> None:
    """And tables. Those that a changed file no longer has, unless an older output that stays may still show them."""
    figures = f"{stem}{FOLDER_SUFFIX}/"
    if all(name.startswith(figures) for name in stale):
        for name, mark in stale.items():
            if "/" not in name.removeprefix(figures).replace("\\", "/") and folder.holds(name, mark):
                folder.remove(name)
