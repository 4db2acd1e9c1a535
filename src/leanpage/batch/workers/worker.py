"""A worker's loop. Tasks take turns at the CPU; those that wait for a model let another go ahead."""

import gc
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from queue import SimpleQueue
from typing import Any

from leanpage.batch.workers.bench import Bench, Setup, Workshop
from leanpage.batch.workers.messages import Alive, Call, Order, Result, Waiting, Working
from leanpage.errors import LeanpageError, OutputError, cause_of
from leanpage.runtime import limit_threads

LONGEST_PULSE_SECONDS = 5.0
_MOST_TASKS = 1024  # the pool sends far fewer, and a thread starts only when none is idle


def serve(
    setup: Setup, receive: Callable[[], object], send: Callable[[object], None], pulse: Callable[[], None]
) -> None:
    """Returns when `receive` raises EOFError. `send` must be safe across threads."""
    gc.freeze()
    gc.set_threshold(50_000)  # a page makes many small objects, and hardly a cycle
    workshop, turn, threads = Workshop(setup), threading.Lock(), ThreadPoolExecutor(_MOST_TASKS, "task")
    lines: dict[int, _Line] = {}

    def beat() -> None:
        while True:
            send(Alive())
            pulse()
            time.sleep(min(LONGEST_PULSE_SECONDS, setup.options.page_timeout / 4))

    def run(order: Order, line: _Line) -> None:
        with turn:
            send(Working(order.task_id))
            if order.threads:
                limit_threads(order.threads)
            result = outcome_of(order.task_id, lambda: order.task.run(Bench(workshop, line)))
            del lines[order.task_id]
            send(result)

    threading.Thread(target=beat, daemon=True).start()
    while True:
        try:
            message = receive()
        except EOFError:
            return
        if isinstance(message, Order):
            lines[message.task_id] = _Line(message.task_id, send, turn)
            threads.submit(run, message, lines[message.task_id])
        elif isinstance(message, Result):
            lines[message.task_id].results.put(message)


def outcome_of(task_id: int, work: Callable[[], object]) -> Result:
    """Any error becomes one of ours, which the other side can rebuild."""
    try:
        return Result(task_id, work())
    except LeanpageError as error:
        return Result(task_id, error=error)
    except MemoryError:
        return Result(task_id, error=LeanpageError("there is not enough memory for it"))
    except OSError as error:  # inputs report their own
        return Result(task_id, error=OutputError(f"a temporary file cannot be written: {cause_of(error)}"))
    except Exception as error:  # a fault of ours in one file must not cost the user the others
        return Result(task_id, error=LeanpageError(f"internal error, please report it: {error!r}"))


class _Line:
    """One task's way to its host."""

    def __init__(self, task_id: int, send: Callable[[object], None], turn: threading.Lock) -> None:
        self._task_id, self._send, self._turn = task_id, send, turn
        self.results: SimpleQueue[Result] = SimpleQueue()

    def call(self, method: str, *arguments: object) -> Any:
        self._send(Call(self._task_id, method, arguments))
        result = self.results.get()
        if result.error:
            raise result.error
        return result.value

    @contextmanager
    def waiting(self) -> Iterator[None]:
        self._send(Waiting(self._task_id))
        self._turn.release()
        try:
            yield
        finally:
            self._turn.acquire()
            self._send(Working(self._task_id))
