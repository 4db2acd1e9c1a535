"""The model of a run: its engine, its profile and its accounts."""

import copy
import threading
from collections.abc import Sequence
from typing import Protocol

from leanpage.cancellation import Cancellation
from leanpage.vlm import backends
from leanpage.vlm.backends import Backend
from leanpage.vlm.cost import PageRecord
from leanpage.vlm.meter import Meter
from leanpage.vlm.profiles.profile import Profile
from leanpage.vlm.questions import Forecast, Place, Question, Reply
from leanpage.vlm.settings import ModelSettings


class ModelClient(Protocol):
    """What a page needs of the run's `Model`, which may be in another process."""

    def profile(self) -> Profile: ...

    def ask(self, questions: Sequence[Question], place: Place) -> list[Reply]: ...


class Model:
    """One for each run, shared by its threads, since a budget is the run's. It does no I/O until it is needed."""

    def __init__(self, settings: ModelSettings, run_id: str | None = None) -> None:
        """Raises UsageError."""
        self.settings, is_embedded = settings, backends.is_embedded(settings)
        self.served = None if is_embedded else backends.served_engine(settings)
        self._backend = backends.embedded_backend(settings) if is_embedded else None
        self.meter = Meter(settings, is_embedded, run_id)
        self._choosing = threading.Lock()
        self.cancellation = Cancellation()
        self.cache_scope = ""  # answers are reused only within it
        self._parent: Model | None = None

    def within(self, meter: Meter, cancellation: Cancellation | None = None, cache_scope: str = "") -> "Model":
        """For a part of the run, such as a server's job. It shares the engine, and so the limit on requests at once."""
        part = copy.copy(self)
        part.meter, part._parent = meter, self
        part.cancellation, part.cache_scope = cancellation or self.cancellation, cache_scope or self.cache_scope
        return part

    def backend(self) -> Backend:
        """Raises ModelError if no server says what it has."""
        if self._parent:
            return self._parent.backend()
        with self._choosing:
            if self._backend is None and self.served:
                models = backends.listing(self.settings, self.served, self.meter.cache)
                self._backend = backends.served_backend(self.settings, self.served, models)
            assert self._backend
            return self._backend

    def profile(self) -> Profile:
        """Raises ModelError, as `backend` does."""
        return self.backend().profile

    def record_pages(self, pages: Sequence[tuple[Place, Forecast, bool]]) -> None:
        """With what each would have taken if it had been sent whole, and whether it was done."""
        meter, name = self.meter, self.backend().name
        meter.record_pages(
            [PageRecord(meter.origin(place, name), meter.tariff.expected(full), done) for place, full, done in pages]
        )

    def ask(self, questions: Sequence[Question], place: Place) -> list[Reply]:
        """Raises ModelError, as `backend` does."""
        from leanpage.vlm.asking import ask

        return ask(self.backend(), self.meter, questions, place, self.cancellation, self.cache_scope)

    def close(self) -> None:
        self.meter.release()
