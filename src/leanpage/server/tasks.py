"""Carries out one order with the server's converter, whichever API it came by."""

import threading
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from typing import Any

from leanpage.api.conversion import Conversion, OnPage
from leanpage.api.converter import InternalConverter
from leanpage.api.document import TROUBLED, Document
from leanpage.api.estimates import Estimate
from leanpage.api.rendering import rendering_of
from leanpage.cancellation import Cancellation
from leanpage.document.model import Usage
from leanpage.errors import UsageError
from leanpage.executors.inputs import Input
from leanpage.executors.outputs import Requirements
from leanpage.executors.stores import SavedPage
from leanpage.extraction.result import Extraction
from leanpage.extraction.schema import Schema
from leanpage.extraction.schema.loading import stated_schema
from leanpage.options import Options, with_options
from leanpage.server.metrics import Metrics, Spending
from leanpage.server.settings import Key
from leanpage.vlm.cost import Limit, Spend
from leanpage.vlm.meter import total
from leanpage.vlm.model import Model
from leanpage.vlm.settings import limits_of

CONVERT, EXTRACT, ESTIMATE = "convert", "extract", "estimate"


@dataclass(frozen=True, slots=True)
class Order:
    """As a client gave it. A job keeps it as JSON."""

    task: str = CONVERT
    options: Mapping[str, Any] = field(default_factory=dict)
    schema: Mapping[str, Any] | str | None = None  # text is a preset's name
    fields: str | None = None
    batch: str | None = None  # its budget is then that of the whole batch

    def wanted(self) -> Schema:
        """Raises UsageError."""
        return stated_schema(self.schema, self.fields)


@dataclass(frozen=True, slots=True)
class Result:
    document: Document | None = None
    extraction: Extraction | None = None
    estimate: Estimate | None = None

    @property
    def is_partial(self) -> bool:
        if self.estimate:
            return self.estimate.failed_pages > 0
        if self.extraction:
            return self.extraction.is_partial
        pages = self.document.pages if self.document else ()
        return any(page.status in TROUBLED for page in pages)


class Accounts:
    """The server's one model, as each key may use it."""

    def __init__(self, converter: InternalConverter, keys: tuple[Key, ...]) -> None:
        """Raises UsageError."""
        self.converter, options = converter, converter.options
        self._whole = converter.resources.model()
        currency = self._whole.meter.tariff.price.currency
        self.metrics, self._of_all = Metrics(), Spending(currency)
        self._of_keys = {key.name: Spending(currency) for key in keys if not key.sees_all_spending}
        meter = self._whole.meter.within((), watcher=self.metrics.time_call)
        shared = self._whole.within(meter.within((), watcher=self._of_all.count_call))
        self._models = {} if keys else {"": shared}
        for key in keys:
            try:
                limits, tag = (
                    self.scoped(key.limits, f"key:{key.name}"),
                    f"{options.cost.tag}/{key.name}".removeprefix("/"),
                )
                watcher = own.count_call if (own := self._of_keys.get(key.name)) else None
                meter = shared.meter.within(limits, tag, watcher)
                self._models[key.name] = shared.within(meter, cache_scope=f" key:{key.name}")
            except UsageError as error:
                raise UsageError(f"the key {key.name}: {error}") from None

    def model_of(self, owner: str) -> Model:
        if owner not in self._models:  # a job from before a restart
            raise UsageError("the key that asked for this is no longer in use")
        return self._models[owner]

    def forget_answers(self, keys: list[str]) -> None:
        if self._whole.meter.cache:
            self._whole.meter.cache.remove(keys)

    def spendings_of(self, owner: str) -> list[Spending]:
        """Those in which its calls count. It is shown the first."""
        return [self._of_keys[owner], self._of_all] if owner in self._of_keys else [self._of_all]

    def scoped(self, limits: tuple[Limit, ...], scope: str) -> list[Limit]:
        if not self._whole.meter.tariff.is_known and any(limit.money for limit in limits):
            raise UsageError("a budget in money needs a price, and the server has none; give a budget in tokens")
        return [replace(limit, scope=scope) for limit in limits]


class Task:
    """One order of one owner. Making it checks the order, and raises UsageError."""

    def __init__(
        self, accounts: Accounts, owner: str, order: Order, id_: str, claim: Callable[[str], bool] | None = None
    ) -> None:
        """`claim` is told the key of each cached answer that it uses."""
        self.order, self.cancellation, self._metrics = order, Cancellation(), accounts.metrics
        self._options = with_options(accounts.converter.options, order.options)
        self._converter, self._rendering = accounts.converter, rendering_of(self._options.output)
        self._schema = order.wanted() if order.task == EXTRACT or (order.schema, order.fields) != (None, None) else None
        if self._schema and order.options.get("mode") == "full" and not self._options.vlm.endpoint:
            raise UsageError("only a served model can be asked for fields, and this server has no --endpoint")
        self._spent, self._cached_tokens, self._lock = Spend(), 0, threading.Lock()
        own = limits_of(with_options(Options(), order.options).cost)
        limits = accounts.scoped(tuple(x for x in own if (x.tokens, x.money) != (None, None)), f"job:{id_}")
        if order.batch:  # also without a limit, so that one which is set later knows what has been spent
            limits = accounts.scoped(own[:1], f"batch:{order.batch}")
        model = accounts.model_of(owner)
        self._model = model.within(model.meter.within(limits, watcher=self._count), self.cancellation)
        if self._options.cost.no_cache:
            self._model.meter.cache = None
        elif claim and self._model.meter.cache:
            self._model.meter.cache = self._model.meter.cache.claiming(claim)

    @property
    def usage(self) -> Usage:
        """So far, be the task done, failed or cancelled."""
        return replace(self._model.meter.tariff.usage(self._spent), cached_tokens=self._cached_tokens or None)

    def run(self, given: Input, on_page: OnPage | None = None) -> Result:
        """Raises CancelledError, and what the converter raises."""

        def page_done(page: SavedPage, count: int) -> None:
            if self.order.task != ESTIMATE:
                self._metrics.pages.labels(page.status).inc()
            if on_page:
                on_page(page, count)

        stages, schema = self._metrics.stages, self._schema
        if self._model.served and self._options.reading.mode != "fast":
            self._model.served.revive()
        with self.open(given, page_done) as file:
            if self.order.task == ESTIMATE:
                with stages.labels(ESTIMATE).time():
                    return Result(estimate=file.estimate(self._converter.resources.estimator(), schema))
            with stages.labels(CONVERT).time():
                document = file.document(Requirements(model_reading=schema is None))
        extraction = self.extract(given, schema, document) if schema else None
        document.notes += self._model.meter.problems()
        document.rendering = self._rendering
        return Result(document, extraction)

    def extract(self, given: Input, schema: Schema, document: Document | None = None) -> Extraction:
        """Without its document, all of the input is given a cheap reading first."""
        with self._metrics.stages.labels(EXTRACT).time(), self.open(given, pages=None) as file:
            return file.extraction(schema, document)

    def open(self, given: Input, on_page: OnPage | None = None, **changes: Any) -> AbstractContextManager[Conversion]:
        options = self._options.updated(**changes)
        model = None if options.reading.mode == "fast" else self._model
        return self._converter.open(given, model, cancellation=self.cancellation, on_page=on_page, options=options)

    def _count(self, _outcome: str, spend: Spend, saved: Spend, _seconds: float) -> None:
        with self._lock:
            self._spent, self._cached_tokens = total([self._spent, spend]), self._cached_tokens + saved.tokens
