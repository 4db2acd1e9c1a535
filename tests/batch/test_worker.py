"""A worker's loop, with no process around it."""

import time
from dataclasses import dataclass
from queue import SimpleQueue

from leanpage.executors import worker
from leanpage.executors.messages import Result, RunTask, WorkerSetup, Working


@dataclass
class Brief:
    def run(self, context):
        time.sleep(0.001)


def test_tasks_begin_in_the_order_in_which_they_were_sent(monkeypatch):
    monkeypatch.setattr(worker, "gc", type("Untouched", (), {"freeze": bool, "set_threshold": bool}))
    monkeypatch.setattr(worker, "limit_threads", bool)
    monkeypatch.setattr(worker.Worker, "_beat", lambda *_: None)
    run, sent = worker.Worker._run, SimpleQueue()
    # A thread may be slow to start.
    monkeypatch.setattr(worker.Worker, "_run", lambda self, one: (time.sleep(0.1 * (not one.task_id)), run(self, one)))
    orders, messages = [RunTask(number, 0, Brief(), 1) for number in range(5)], []

    def receive():
        if orders:
            return orders.pop(0)
        while sum(isinstance(message, Result) for message in messages) < 5:
            messages.append(sent.get(timeout=30))
        raise EOFError

    worker.Worker(WorkerSetup(60, None), sent.put).serve(receive, lambda: None)
    assert [message.task_id for message in messages if isinstance(message, Working)] == [0, 1, 2, 3, 4]
