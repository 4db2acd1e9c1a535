"""What passes between a run and its workers, be they processes on this machine or actors on a cluster."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

if TYPE_CHECKING:
    from leanpage.batch.workers.bench import Bench

R_co = TypeVar("R_co", covariant=True)


class Task(Protocol[R_co]):
    """It changes nothing outside its worker, so a lost one can be run again."""

    @property
    def deadlines(self) -> float:
        """How many times a page's deadline it may take."""

    def run(self, bench: "Bench") -> R_co: ...


@dataclass(slots=True)
class Order:
    task_id: int
    task: Task[Any]
    threads: int | None  # for networks that are yet to be loaded


@dataclass(slots=True)
class Alive:
    """A worker's first message, and then its pulse."""


@dataclass(slots=True)
class Working:
    """The task has the worker's one turn at the CPU, so a crash or a hang is its doing."""

    task_id: int


@dataclass(slots=True)
class Waiting:
    """The task has given up its turn, until a model answers."""

    task_id: int


@dataclass(slots=True)
class Call:
    """Of a method of the task's `FileHost`. A task makes one call at a time."""

    task_id: int
    method: str
    arguments: tuple[Any, ...]


@dataclass(slots=True)
class Result:
    """From a worker, of a task. To a worker, of that task's call."""

    task_id: int
    value: Any = None
    error: Exception | None = None


class Link(Protocol):
    """The run's end of the way to one worker. One thread sends, and another receives."""

    def send(self, message: object) -> None:
        """Raises OSError if the worker is gone."""

    def receive(self) -> object:
        """Raises EOFError if the worker is gone."""

    def kill(self) -> None: ...

    def cause_of_end(self) -> str:
        """Once it is gone; to follow the words "the worker"."""

    def memory_bytes(self) -> int:
        """0 if that is not known."""


class Fleet(Protocol):
    """Where workers come from."""

    is_local: bool
    attempts: int  # at a task whose worker dies

    def size(self) -> int:
        """How many workers there may be now."""

    def threads(self, busy: int) -> int | None:
        """For each worker, while so many have work."""

    def first(self, pages: int) -> list[Link]:
        """The workers to begin with, for a guess at the number of pages."""

    def another(self) -> Link: ...

    def close(self) -> None: ...
