"""The one path of every model call: cache, reserve, call, guard, settle, and again if the server failed."""

import copy
import threading
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Protocol

from leanpage.cost import CachedAnswer, Exhausted, Origin, PageRecord, Spend, StoreError, Wait, key_of
from leanpage.engines.cancellation import Cancellation
from leanpage.engines.protocol import Call, Completion, Finish, Request
from leanpage.errors import ModelError
from leanpage.inference import backends
from leanpage.inference.backends import Backend
from leanpage.inference.counting import own_count
from leanpage.inference.listening import FormListener, Listener
from leanpage.inference.meter import Meter, Place, Ticket, total
from leanpage.inference.questions import Forecast, Question, Reply, forecast
from leanpage.inference.settings import ModelSettings
from leanpage.profiles.profile import Profile

MAX_ATTEMPTS = 4
BUDGET_PAUSE_SECONDS = 0.05  # while others' calls hold what is left


@dataclass(slots=True, eq=False)
class _Job:
    question: Question
    request: Request
    forecast: Forecast
    origin: Origin
    key: str
    spent: list[Spend] = field(default_factory=list)  # by each attempt
    ready_at: float = 0.0
    reply: Reply | None = None

    def listener(self, profile: Profile, deadline: float | None = None) -> Listener | FormListener:
        brief = self.question.brief
        if brief.form:
            return FormListener(profile, brief.form.blank, deadline)
        return Listener(profile, brief.task, self.request.draft, deadline)


class Asker(Protocol):
    """What a page needs of the run's `Model`, which may be in another process."""

    def profile(self) -> Profile: ...

    def ask(self, questions: Sequence[Question], place: Place) -> list[Reply]: ...

    def record_pages(self, pages: Sequence[tuple[Place, Forecast]]) -> None: ...


class Model:
    """One for each run, shared by its threads, since a budget is the run's. It does no I/O until it is needed."""

    def __init__(self, settings: ModelSettings, meter: Meter | None = None) -> None:
        """Raises UsageError. With a `meter`, its calls count towards a run that began elsewhere."""
        self.settings, is_embedded = settings, backends.is_embedded(settings)
        self.served = None if is_embedded else backends.served_engine(settings)
        self._backend = backends.embedded_backend(settings) if is_embedded else None
        self.meter = meter or Meter(settings, is_free=is_embedded)
        self._choosing = threading.Lock()
        self.cancellation = Cancellation()
        self.cache_scope = ""  # answers are reused only within it
        self._whole: Model | None = None

    def within(self, meter: Meter, cancellation: Cancellation | None = None, cache_scope: str = "") -> "Model":
        """For a part of the run, such as a server's job. It shares the engine, and so the limit on requests at once."""
        part = copy.copy(self)
        part.meter, part._whole = meter, self
        part.cancellation, part.cache_scope = cancellation or self.cancellation, cache_scope or self.cache_scope
        return part

    def backend(self) -> Backend:
        """Raises ModelError if no server says what it has."""
        if self._whole:
            return self._whole.backend()
        with self._choosing:
            if self._backend is None and self.served:
                models = backends.listing(self.settings, self.served, self.meter.cache)
                self._backend = backends.served_backend(self.settings, self.served, models)
            assert self._backend
            return self._backend

    def profile(self) -> Profile:
        """Raises ModelError, as `backend` does."""
        return self.backend().profile

    def record_pages(self, pages: Sequence[tuple[Place, Forecast]]) -> None:
        """With what each would have taken if it had been sent whole."""
        meter = self.meter
        meter.record_pages(
            [PageRecord(meter.origin(place, self.backend().name), meter.tariff.expected(full)) for place, full in pages]
        )

    def ask(self, questions: Sequence[Question], place: Place) -> list[Reply]:
        """Every question gets a reply, if only one that says why it went unanswered."""
        backend = self.backend()
        jobs = [self._job(backend, question, place) for question in questions]
        for job in jobs:
            self._recall(backend, job)
        while waiting := [job for job in jobs if job.reply is None]:
            self.cancellation.sleep(max(0.0, min(job.ready_at for job in waiting) - time.monotonic()))
            due = [job for job in waiting if job.ready_at <= time.monotonic() or self.cancellation.is_set]
            if tickets := {job: ticket for job in due if (ticket := self._admit(job))}:
                self._attempt(backend, tickets)
        return [job.reply for job in jobs if job.reply]

    def _job(self, backend: Backend, question: Question, place: Place) -> _Job:
        profile, brief, picture = backend.profile, question.brief, question.picture
        form, expected = brief.form, forecast(profile, brief, own_count(profile))
        prompt, schema = (form.prompt, form.schema) if form else (profile.prompts[brief.task], None)
        draft = profile.write(brief.task, brief.guess) if brief.guess else ""
        request = Request(picture, brief.frame.tiles, prompt, expected.most_output_tokens, draft, schema)
        asked = {**asdict(profile.chat), "tiles": brief.frame.tiles}
        key = key_of(picture.tobytes(), picture.shape, backend.identity + self.cache_scope, prompt, schema, asked)
        origin = self.meter.origin(place, backend.name, "fields" if form else brief.task)
        return _Job(question, request, expected, origin, key)

    def _recall(self, backend: Backend, job: _Job) -> None:
        if not self.meter.cache or not (answer := self.meter.cache.get(job.key)):
            return
        listener = job.listener(backend.profile)
        listener(answer.text)
        if not (heard := listener.heard(Finish.END)).fault:
            self.meter.record_hit(job.origin, answer)
            usage = replace(self.meter.tariff.usage(Spend()), cached_tokens=answer.input_tokens + answer.output_tokens)
            job.reply = Reply(usage, heard.pieces, confidence=answer.confidence, value=heard.value)

    def _admit(self, job: _Job) -> Ticket | None:
        if self.cancellation.is_set:
            self._give_up(job, "the call was cancelled")
            return None
        try:
            answer = self.meter.open(job.origin, job.forecast)
        except StoreError as error:
            answer = Exhausted(f"no call is made that cannot be accounted for: {error}")
        if isinstance(answer, Wait):
            job.ready_at = time.monotonic() + BUDGET_PAUSE_SECONDS
        elif isinstance(answer, Exhausted):
            self._give_up(job, answer.reason)
        return answer if isinstance(answer, Ticket) else None

    def _attempt(self, backend: Backend, tickets: dict[_Job, Ticket]) -> None:
        tariff = self.meter.tariff
        listeners = {job: job.listener(backend.profile, tariff.deadline(job.forecast)) for job in tickets}
        try:
            completions = backend.engine.complete([self._call(job, listeners[job]) for job in tickets])
            for job, completion in zip(list(tickets), completions, strict=True):
                self._settle(job, tickets, listeners[job], completion)
        except ModelError as error:
            for job in list(tickets):
                self.meter.close(tickets.pop(job), "cancelled" if self.cancellation.is_set else "failed", None)
                self._give_up(job, str(error))
        finally:
            for ticket in tickets.values():  # an interrupt, or a fault of ours
                self.meter.close(ticket, "cancelled", None, was_sent=True)

    def _call(self, job: _Job, listener: Listener | FormListener) -> Call:
        return Call(job.request, lambda text: listener(text) and not self.cancellation.is_set, self.cancellation)

    def _settle(
        self, job: _Job, tickets: dict[_Job, Ticket], listener: Listener | FormListener, completion: Completion
    ) -> None:
        if failure := completion.failure:
            job.spent.append(self.meter.close(tickets.pop(job), "failed", completion))
            if failure.retry_seconds is None or len(job.spent) == MAX_ATTEMPTS:
                self._give_up(job, failure.cause)
            job.ready_at = time.monotonic() + (failure.retry_seconds or 0)
            return
        if completion.finish is Finish.STOPPED and self.cancellation.is_set:
            job.spent.append(self.meter.close(tickets.pop(job), "cancelled", completion))
            self._give_up(job, "the call was cancelled")
            return
        heard = listener.heard(completion.finish)
        job.spent.append(spend := self.meter.close(tickets.pop(job), heard.outcome, completion))
        if self.meter.cache and not heard.fault:
            answer = CachedAnswer(listener.text, spend.input_tokens, spend.output_tokens, completion.confidence)
            self.meter.cache.put(job.key, answer)
        usage = self.meter.tariff.usage(total(job.spent))
        job.reply = Reply(
            usage, heard.pieces, heard.fault, None, completion.confidence, heard.value, completion.reported
        )

    def _give_up(self, job: _Job, why: str) -> None:
        job.reply = Reply(self.meter.tariff.usage(total(job.spent)), unanswered=why)
