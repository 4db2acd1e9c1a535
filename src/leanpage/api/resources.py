"""What a `Converter` starts on first need and keeps: its executor and its model."""

from __future__ import annotations

import os
import threading
import uuid
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from leanpage.cancellation import Cancellation
from leanpage.errors import UsageError
from leanpage.executors.admission import MemoryAdmission
from leanpage.executors.choosing import start_executor
from leanpage.executors.protocol import Executor, Workload
from leanpage.options import Options

if TYPE_CHECKING:
    from leanpage.api.estimates import Estimator
    from leanpage.vlm.model import Model
    from leanpage.vlm.settings import ModelSettings


@dataclass(slots=True)
class _Started:
    closing: Cancellation = field(default_factory=Cancellation)
    lock: threading.Lock = field(default_factory=threading.Lock)
    admission: MemoryAdmission = field(default_factory=MemoryAdmission)
    executor: Executor | None = None
    model: Model | None = None


class Resources:
    """Safe across threads. A forked process starts its own, and shares only the budget."""

    def __init__(self, options: Options, default_executor: str, workload: Workload) -> None:
        self._options, self._default_executor, self._workload = options, default_executor, workload
        self.run_id = uuid.uuid4().hex  # whose budget it spends; it may be set until the model is first needed
        self._by_process: dict[int, _Started] = {}

    @cached_property
    def settings(self) -> ModelSettings:
        """Raises UsageError."""
        from leanpage.vlm.settings import ModelSettings

        return ModelSettings.of(self._options)

    @property
    def closing(self) -> Cancellation:
        return self._started.closing

    @property
    def admission(self) -> MemoryAdmission:
        return self._started.admission

    @admission.setter
    def admission(self, admission: MemoryAdmission) -> None:
        self._started.admission = admission

    def executor(self) -> Executor:
        """One that has stopped, as when no process could be started, is replaced."""
        with (started := self._started).lock:
            if started.closing.is_set:
                raise UsageError("the converter is closed")
            if started.executor and started.executor.is_stopped:
                started.executor.close()
                started.executor = None
            started.executor = started.executor or start_executor(self._options, self._default_executor, self._workload)
            return started.executor

    def model(self) -> Model:
        """Raises UsageError."""
        from leanpage.vlm.model import Model

        with (started := self._started).lock:
            started.model = started.model or Model(self.settings, self.run_id)
            return started.model

    def estimator(self) -> Estimator:
        from leanpage.api.estimates import Estimator

        return Estimator(self.settings)

    def close(self) -> None:
        (started := self._started).closing.set()
        with started.lock:
            if executor := started.executor:
                started.executor = None
                executor.close()
            if started.model:
                started.model.close()

    def abandon(self) -> None:
        """For the garbage collector, which may run in any thread and so must wait for none."""
        if executor := self._started.executor:
            executor.stop()

    @property
    def _started(self) -> _Started:
        return self._by_process.get(os.getpid()) or self._by_process.setdefault(os.getpid(), _Started())
