"""Decides from the manifest what a run has yet to do, and whether it is the rest of an earlier one."""

import os
import uuid
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from leanpage.batch.destination import Destination
from leanpage.batch.discovery import Job
from leanpage.batch.folders import Folder
from leanpage.batch.outputs import Command
from leanpage.batch.ownership import Results, diverted
from leanpage.batch.progress import Outcome, Progress
from leanpage.batch.resume.identity import output_options, reading_options
from leanpage.batch.resume.inputs import NO_MARK, Identity, Mark, mark_now
from leanpage.batch.resume.manifest import DONE, Record, digest_of_json
from leanpage.errors import ExitStatus
from leanpage.options import Options


def places_of(path: Path, folder: Folder) -> tuple[str, ...]:
    """The file's own link is not followed, since a script may point it at another version each time."""
    real = path.parent.resolve() / path.name
    return tuple(dict.fromkeys((os.path.normpath(path.absolute()), str(real), folder.way_to(real))))


def _names_in(folder: Folder, jobs: Iterable[Job]) -> Iterator[str]:
    for job in jobs:
        if isinstance(job.path, Path):
            yield from (places_of(job.path, folder)[-1], folder.way_to(job.path.resolve()))
        else:
            yield job.name.removeprefix(folder.shown(""))


class Resumption:
    def __init__(
        self,
        destination: Destination,
        jobs: Sequence[Job],
        options: Options,
        command: Command,
        force: bool,
        progress: Progress,
    ) -> None:
        self.destination, self.command, self._force, self._progress = destination, command, force, progress
        self._manifest, self._folder, self._jobs = destination.manifest, destination.folder, jobs
        self._options = self._manifest.add_options(output_options(options, command))
        self._reading = reading_options(options, command)
        stems = (job.output.as_posix() for job in jobs)
        self.results: Results | None = None
        if self._folder:
            self.results = Results(self._folder, self._manifest, command.name, stems, _names_in(self._folder, jobs))
        self.run = uuid.uuid4().hex

    def identity(self, job: Job, mark: Mark) -> Identity:
        places = places_of(job.path, self._folder) if self._folder and isinstance(job.path, Path) else (job.name,)
        return Identity(job.name, places, mark)

    def record(self, job: Job, mark: Mark | None = None) -> Record | None:
        """Of the input that lay in its place, or else of one with its content. `mark` is its own, if it is fetched."""
        if not (records := self._manifest.records(self.command.name, job.output.as_posix())):
            return None
        now = self.identity(job, NO_MARK)
        if record := next((record for record in records if record.input.is_at(now)), None):
            return record
        now = now._replace(mark=mark or mark_now(job.path, NO_MARK) or NO_MARK)
        return next((record for record in records if record.input.is_same(now)), None)

    def if_done(self, job: Job, mark: Mark | None = None) -> Outcome | None:
        """The same content with the same options, all pages good, and every output as it was written."""
        folder = self._folder
        record = self.record(job, mark) if folder and not self._force else None
        if not (folder and record and record.status == DONE and (now := self._if_unchanged(job, record, mark))):
            return None
        if not all(folder.holds(name, written) for name, written in record.outputs.items()):
            return None
        if now != record.input:  # it was only touched or moved, and need not be read next time
            self._manifest.move(record.id, now)
        self._progress.count_file(record.pages, record.pages)
        notes = [f"{job.name}: {note}" for note in diverted(folder, job.output.as_posix(), record.stem)]
        return Outcome(
            job.name, ExitStatus.OK, record.pages, notes, was_done=True, stem=record.stem, figures=record.figures
        )

    def begin_run(self, left: Iterable[Job]) -> bool:
        """Whether it goes on with an earlier one, and so shares its budget.

        It does if that was killed, or if its budget stopped it and nothing new has come since.
        """
        unfinished, earlier = self._manifest.unfinished_runs(), None
        if unfinished:
            own = {record.run for record in map(self.record, self._jobs) if record}
            runs = [run for run in unfinished if run in own]
            earlier = next((run for run in runs if unfinished[run]), None)
            if not earlier and runs and all(map(self._is_known, left)):
                earlier = runs[0]
            for run in runs:
                if self._force or run != earlier:
                    self._manifest.end_run(run)
        self.run = earlier if earlier and not self._force else self.run
        self._manifest.begin_run(self.run)
        return self.run == earlier

    def end_run(self, *, is_over_budget: bool) -> None:
        self._manifest.end_run(self.run, is_over_budget=is_over_budget)

    def begin(self, job: Job, mark: Mark) -> tuple[int, Record | None]:
        """Returns the file's id in the manifest, and what that had of it before."""
        record, now = self.record(job, mark), self.identity(job, mark)
        file = record.id if record else self._manifest.add(self.command.name, job.output.as_posix(), now)
        reading = digest_of_json([mark.sha256, self._reading])
        self._manifest.begin(file, now, self._options, reading, self.run, self._force)
        return file, record

    def _is_known(self, job: Job) -> bool:
        return bool((record := self.record(job)) and self._if_unchanged(job, record, None))

    def _if_unchanged(self, job: Job, record: Record, mark: Mark | None) -> Identity | None:
        if record.options != self._options or not (mark := mark or mark_now(job.path, record.input.mark)):
            return None
        return self.identity(job, mark) if mark.sha256 == record.input.mark.sha256 else None
