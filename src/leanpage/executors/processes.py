"""Workers as processes on this machine."""

import ctypes
import faulthandler
import logging
import os
import pickle
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, NoReturn

from leanpage.executors import first_worker
from leanpage.executors.messages import Connection, FromWorker, ToWorker, WorkerSetup
from leanpage.executors.resources import default_workers, resident_bytes, spare_workers, usable_cores, usable_memory
from leanpage.runtime import heap

_PR_SET_PDEATHSIG = 1
_GRACE_SECONDS = 30.0
# -P keeps the working folder, which holds the user's files, off the path of imports.
_COMMAND = ("-P", "-c", "from leanpage.executors.processes import started; started()")


class Processes:
    """The first are forked where that is safe, which takes a millisecond. All others start a Python of their own."""

    is_local = True
    attempts = 2  # the system may kill a worker for memory that others took

    def __init__(self, setup: WorkerSetup, workers: int | None, has_model: bool, least_threads: int) -> None:
        """`has_model` says whether the embedded model may need memory too."""
        self._setup, self._cores, self._least_threads, memory = setup, usable_cores(), least_threads, usable_memory()
        self._size = workers or default_workers(self._cores, memory, has_model)
        self.spare = spare_workers(self._size, memory, has_model)

    def size(self) -> int:
        return self._size

    def threads(self, busy: int) -> int:
        return max(self._cores // busy, min(self._cores, self._least_threads))

    def fork(self, count: int) -> list[Connection]:
        forked = first_worker.claim()
        while len(forked) < count and first_worker.may_fork():
            forked.append(first_worker.fork_worker(tuple(end for _, *ends in forked for end in ends)))
        return [self._forked(*one) for one in forked]

    def start(self) -> Connection:
        import subprocess

        variables = first_worker.ONE_THREAD | dict(os.environ) | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        command = [sys.executable, *_COMMAND, str(os.getpid())]
        child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=variables)
        assert child.stdin and child.stdout
        return _Process(child.pid, child.stdout, child.stdin, child.kill, child.wait, self._setup)

    def close(self) -> None:
        pass

    def _forked(self, pid: int, from_worker: int, to_worker: int) -> Connection:
        return _Process(
            pid,
            os.fdopen(from_worker, "rb"),
            os.fdopen(to_worker, "wb"),
            lambda: os.kill(pid, signal.SIGKILL),
            lambda: os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]),
            self._setup,
        )


class _Process:
    def __init__(
        self,
        pid: int,
        incoming: IO[bytes],
        outgoing: IO[bytes],
        kill: Callable[[], None],
        wait: Callable[[], int],
        setup: WorkerSetup,
    ) -> None:
        self._pid, self._incoming, self._outgoing, self._kill, self._wait = pid, incoming, outgoing, kill, wait
        self._setup: WorkerSetup | None = setup  # until it is sent
        self._status: int | None = None
        self._lock = threading.Lock()  # once it is reaped, its id may be another's

    def send(self, message: ToWorker) -> None:
        _write(self._outgoing, message)

    def receive(self) -> FromWorker:
        if setup := self._setup:
            self._setup = None
            with suppress(OSError):
                _write(self._outgoing, setup)
        message: FromWorker = _read(self._incoming)
        return message

    def kill(self) -> None:
        with self._lock:
            if self._status is None:
                with suppress(OSError):
                    self._kill()

    def cause_of_end(self) -> str:
        self.kill()
        with self._lock:
            if self._status is None:
                self._status = 0
                with suppress(ChildProcessError):  # a parent that ignores SIGCHLD passes that on
                    self._status = self._wait()
        if self._status >= 0:
            return f"crashed with status {self._status}"
        if self._status == -signal.SIGKILL:
            return "was killed, perhaps for lack of memory"
        return f"crashed ({(signal.strsignal(-self._status) or 'unknown signal').lower()})"

    def memory_bytes(self) -> int:
        return resident_bytes(self._pid)

    def close(self) -> None:
        self._incoming.close()
        with suppress(OSError):  # what was never sent
            self._outgoing.close()


def started() -> NoReturn:
    """Where a worker begins that was not forked."""
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    work(int(sys.argv[1]), incoming, outgoing)


def work(parent: int, incoming: IO[bytes], outgoing: IO[bytes]) -> NoReturn:
    status, sending = 1, threading.Lock()

    def send(message: FromWorker) -> None:
        try:
            with sending:
                _write(outgoing, message)
        except BaseException:  # the run is gone, or would wait for ever for the rest of this
            os._exit(1)

    try:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C ends the run, and that ends its workers
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        logging.getLogger().addHandler(logging.NullHandler())  # libraries warn of odd files in their own words
        heap.tune_for_pages()
        from leanpage.executors.worker import Worker, import_readers

        import_readers()
        setup: WorkerSetup = _read(incoming)
        Worker(setup, send).serve(lambda: _read(incoming), _end_with(parent, setup.timeout))
        status = 0
    except EOFError:
        pass
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(status)  # the page in hand is not waited for, and nothing that a fork inherited is tidied


def _end_with(parent: int, deadline: float) -> Callable[[], None]:
    """A closed pipe ends a worker, unless native code hangs while it holds the interpreter.

    Returns what to do at each heartbeat.
    """
    if sys.platform == "linux" and ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL) == 0:
        if os.getppid() != parent:
            os._exit(1)
        return lambda: None
    return lambda: faulthandler.dump_traceback_later(deadline + _GRACE_SECONDS, file=1, exit=True)


def _write(stream: IO[bytes], message: object) -> None:
    data = pickle.dumps(message, 5)
    stream.write(len(data).to_bytes(8))
    stream.write(data)
    stream.flush()


def _read(stream: IO[bytes]) -> Any:
    with suppress(OSError):
        if (size := int.from_bytes(stream.read(8))) and len(data := stream.read(size)) == size:
            return pickle.loads(data)
    raise EOFError
