"""The embedded model in a worker, as on a cluster's node. The budget, the ledger and the cache are still the host's."""

from collections.abc import Sequence

from leanpage.cancellation import Cancellation
from leanpage.executors.host import FileHost
from leanpage.executors.protocol import Channel
from leanpage.vlm.asking import ask
from leanpage.vlm.backends import embedded_backend
from leanpage.vlm.cost import CachedAnswer, Exhausted, Origin, Spend, Wait
from leanpage.vlm.engines.protocol import Completion
from leanpage.vlm.meter import Tariff, Ticket
from leanpage.vlm.questions import Forecast, Place, Question, Reply
from leanpage.vlm.settings import ModelSettings


def ask_embedded(settings: ModelSettings, channel: Channel, questions: Sequence[Question], place: Place) -> list[Reply]:
    """The engine is loaded once in a process."""
    accounts, scope = _HostAccounts(channel, Tariff(settings, is_free=True)), channel.call(FileHost.cache_scope)
    return ask(embedded_backend(settings), accounts, questions, place, Cancellation(), scope)


class _HostAccounts:
    def __init__(self, channel: Channel, tariff: Tariff) -> None:
        self._channel, self.tariff = channel, tariff

    def origin(self, place: Place, model: str, task: str = "") -> Origin:
        return self._channel.call(FileHost.origin, place, model, task)

    def cached(self, key: str) -> CachedAnswer | None:
        return self._channel.call(FileHost.cached, key)

    def add_to_cache(self, key: str, answer: CachedAnswer) -> None:
        self._channel.call(FileHost.add_to_cache, key, answer)

    def record_hit(self, origin: Origin, answer: CachedAnswer) -> Spend:
        return self._channel.call(FileHost.record_hit, origin, answer)

    def open(self, origin: Origin, forecast: Forecast, *, may_shrink: bool = False) -> Ticket | Wait | Exhausted:
        return self._channel.call(FileHost.reserve, self._channel.task_id, origin, forecast, may_shrink)

    def close(self, ticket: Ticket, outcome: str, completion: Completion | None, *, was_sent: bool = False) -> Spend:
        return self._channel.call(FileHost.settle, self._channel.task_id, ticket, outcome, completion, was_sent)
