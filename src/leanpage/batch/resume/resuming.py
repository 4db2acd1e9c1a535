"""Decides from the manifest what a run has yet to do."""

from leanpage.batch.destination import Destination
from leanpage.batch.discovery import Job
from leanpage.batch.outputs import Command
from leanpage.batch.progress import Outcome, Progress
from leanpage.batch.resume.identity import output_options, reading_options
from leanpage.batch.resume.inputs import Mark, mark_now
from leanpage.batch.resume.manifest import DONE, Record, digest_of_json
from leanpage.errors import ExitStatus
from leanpage.options import Options


class Resumption:
    def __init__(
        self, destination: Destination, options: Options, command: Command, force: bool, progress: Progress
    ) -> None:
        self.destination, self.command, self._force, self._progress = destination, command, force, progress
        self._manifest = destination.manifest
        self._options = self._manifest.add_options(output_options(options, command))
        self._reading = reading_options(options, command)

    def record(self, job: Job) -> Record | None:
        return self._manifest.record(self.command.name, job.output.as_posix())

    def if_done(self, job: Job, mark: Mark | None = None) -> Outcome | None:
        """The same content with the same options, all pages good, and every output as it was written.

        `mark` is that of the input, if it has been fetched.
        """
        folder = self.destination.folder
        record = self.record(job) if folder and not self._force else None
        if not (folder and record and record.status == DONE and record.options == self._options):
            return None
        if not (mark := mark or mark_now(job.path, record.mark)) or mark.sha256 != record.mark.sha256:
            return None
        if not all(folder.holds(name, written) for name, written in record.outputs.items()):
            return None
        if mark != record.mark:  # it was only touched or copied, and need not be read next time
            self._manifest.restamp(self.command.name, job.output.as_posix(), mark.stamp)
        self._progress.count_file(record.pages, record.pages)
        return Outcome(job.name, ExitStatus.OK, record.pages, was_done=True)

    def begin(self, job: Job, mark: Mark) -> int:
        """Returns the file's id in the manifest."""
        reading, output = digest_of_json([mark.sha256, self._reading]), job.output.as_posix()
        return self._manifest.begin(self.command.name, output, job.name, mark, self._options, reading, self._force)
