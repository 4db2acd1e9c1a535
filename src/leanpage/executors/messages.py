"""What passes between a pool and its workers, be they processes on this machine or actors on a cluster."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from leanpage.errors import LeanpageError
from leanpage.executors.protocol import Task, as_ours

if TYPE_CHECKING:
    from leanpage.vlm.settings import ModelSettings


@dataclass(frozen=True, slots=True)
class WorkerSetup:
    timeout: float  # of a page, in seconds
    embedded: ModelSettings | None  # as in `WorkerState`
    with_model: bool = False  # whether its pages may be shown to one


@dataclass(frozen=True, slots=True)
class RunTask:
    task_id: int  # a new one for each attempt
    host_id: int
    task: Task[Any]
    threads: int  # for networks that are yet to be loaded


@dataclass(frozen=True, slots=True)
class CloseFile:
    host_id: int


@dataclass(frozen=True, slots=True)
class Heartbeat:
    """The first says that the worker is ready."""


@dataclass(frozen=True, slots=True)
class Working:
    """The task has the worker's one turn at the CPU, so a crash or a hang is its doing."""

    task_id: int


@dataclass(frozen=True, slots=True)
class Waiting:
    """The task has given up its turn, until a model answers."""

    task_id: int


@dataclass(frozen=True, slots=True)
class HostCall:
    """As `Channel.call` was given it, where its types are checked."""

    call_id: int
    host_id: int
    method: Callable[..., object]
    args: tuple[object, ...]
    kwargs: dict[str, object]


@dataclass(frozen=True, slots=True)
class Result:
    """From a worker, of the task with this id. To a worker, of the call with this id."""

    id: int
    value: Any = None
    error: LeanpageError | None = None

    @classmethod
    def of(cls, id_: int, work: Callable[[], object]) -> Result:
        try:
            return cls(id_, work())
        except Exception as error:
            return cls(id_, error=as_ours(error))


ToWorker = RunTask | CloseFile | Result
FromWorker = Heartbeat | Working | Waiting | HostCall | Result


class Connection(Protocol):
    """The pool's end of the way to one worker. One thread sends, and another receives."""

    def send(self, message: ToWorker) -> None:
        """Raises OSError if the worker is gone."""

    def receive(self) -> FromWorker:
        """Raises EOFError if the worker is gone."""

    def kill(self) -> None: ...

    def cause_of_end(self) -> str:
        """Once it is gone; to follow the words "the worker"."""

    def memory_bytes(self) -> int:
        """0 if that is not known."""

    def close(self) -> None:
        """Once neither thread uses it."""


class Launcher(Protocol):
    """Where workers come from."""

    is_local: bool
    attempts: int  # at a task whose worker dies
    spare: int  # workers that there is room for beyond `size`

    def size(self) -> int:
        """How many workers there may be now."""

    def threads(self, busy: int) -> int:
        """For each worker, while so many have work."""

    def fork(self, count: int) -> list[Connection]:
        """Workers that are copies of this process; none where that is not safe."""

    def start(self) -> Connection: ...

    def close(self) -> None: ...
