"""What a task has to work with: its worker's open files, its host, and the run's model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from leanpage.executors.host import FileHost
from leanpage.executors.open_files import OpenFiles
from leanpage.executors.protocol import Channel

if TYPE_CHECKING:
    from leanpage.vlm.profiles.profile import Profile
    from leanpage.vlm.questions import Place, Question, Reply
    from leanpage.vlm.settings import ModelSettings


@dataclass(slots=True)
class WorkerState:
    """It lasts as long as its worker, all of whose hosts have the same model."""

    embedded: ModelSettings | None = None  # if the worker runs the embedded model, and the host only keeps the accounts
    files: OpenFiles = field(default_factory=OpenFiles)
    profile: Profile | None = None
    has_read_large_page: bool = False  # since it last gave memory back


class TaskContext:
    """It is also the `ModelClient` of the task's pages."""

    def __init__(self, worker: WorkerState, channel: Channel) -> None:
        self._worker, self.files, self.channel = worker, worker.files, channel

    def note_large_page(self) -> None:
        self._worker.has_read_large_page = True

    def profile(self) -> Profile:
        if self._worker.profile is None:
            with self.channel.waiting():
                self._worker.profile = self.channel.call(FileHost.profile)
        return self._worker.profile

    def ask(self, questions: Sequence[Question], place: Place) -> list[Reply]:
        with self.channel.waiting():
            if self._worker.embedded is None:
                return self.channel.call(FileHost.ask, questions, place)
            from leanpage.executors.embedded import ask_embedded

            return ask_embedded(self._worker.embedded, self.channel, questions, place)
