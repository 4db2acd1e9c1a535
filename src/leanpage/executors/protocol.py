"""What an executor offers, and what it asks of a task."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Concatenate, ParamSpec, Protocol, TypeVar

from leanpage.errors import InputError, InternalError, LeanpageError, as_internal, temporary_file_error

if TYPE_CHECKING:
    from concurrent.futures import Future

    from leanpage.executors.context import TaskContext
    from leanpage.executors.host import FileHost

P = ParamSpec("P")
R = TypeVar("R")
R_co = TypeVar("R_co", covariant=True)


class WorkerLostError(InputError):
    """A task crashed its worker, or took more time or memory than it may."""


class ExecutorError(LeanpageError):
    """No task can be run any more."""


@dataclass(frozen=True, slots=True)
class Workload:
    """What a pool is to expect."""

    files: int = 1
    pages: int = 1  # that there are at least, for which workers are started at once
    may_fork: bool = False  # the pool is made in the main thread of a process that is leanpage's own
    isolates_files: bool = False  # they come from different people


class Task(Protocol[R_co]):
    @property
    def timeouts(self) -> float:
        """How many times a page's time-out it may take."""

    def run(self, context: TaskContext) -> R_co: ...


class Channel(Protocol):
    """A task's way to its `FileHost`, which may be in another process."""

    task_id: int

    def call(self, method: Callable[Concatenate[FileHost, P], R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        """As in `channel.call(FileHost.read, 0, 100)`. It serves for as long as the host does, in any thread."""

    def waiting(self) -> AbstractContextManager[None]:
        """Meanwhile another task has the CPU, and no time-out runs."""


class Executor(Protocol):
    """Safe across threads."""

    @property
    def is_local(self) -> bool:
        """Whether its tasks can open this machine's files."""

    @property
    def window(self) -> int:
        """Enough tasks to keep it busy."""

    @property
    def is_ready(self) -> bool:
        """Whether any worker has started."""

    @property
    def is_stopped(self) -> bool: ...

    def submit(self, task: Task[R], host: FileHost) -> Future[R]:
        """The future fails only with a LeanpageError. It can be cancelled unless its task runs in this process."""

    def release(self, host: FileHost) -> None:
        """The host's file is done with."""

    def stop(self) -> None:
        """Ends its workers, without waiting for them."""

    def close(self) -> None:
        """No worker is left afterwards."""


def as_ours(error: Exception) -> LeanpageError:
    """Any error becomes one of ours, which another process can rebuild."""
    if isinstance(error, LeanpageError):
        return error
    ours: LeanpageError
    if isinstance(error, MemoryError):
        ours = LeanpageError("there is not enough memory for it")
    elif isinstance(error, OSError):  # inputs report their own
        ours = temporary_file_error(error)
    else:  # a fault of ours in one file must not cost the user the others
        ours = InternalError(as_internal(error))
    ours.__cause__ = error
    return ours
