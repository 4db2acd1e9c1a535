"""The embedded engine: decides which calls share a step of the decoder."""

import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from leanpage.vlm.engines.granite.answer import Answer
from leanpage.vlm.engines.granite.batch import fits
from leanpage.vlm.engines.granite.drafting import MOST_PROPOSED
from leanpage.vlm.engines.granite.networks import Networks
from leanpage.vlm.engines.granite.planning import plan
from leanpage.vlm.engines.protocol import Call, Completion

_HEADROOM_TOKENS = 256  # a call joins only if every row can then grow by this much


@dataclass(slots=True)
class Counters:
    """Totals since the engine was made."""

    load_seconds: float = 0.0
    decode_seconds: float = 0.0
    decode_steps: int = 0
    set_aside: int = 0  # times that a call left the batch for lack of memory, to be taken up later


class GraniteEngine:
    """Loads on first use. `precision="f32"` forbids bf16; `drafting=False` decodes one token a step."""

    def __init__(
        self, model_folder: Path, cache_folder: Path, precision: str = "auto", drafting: bool = True, bits: int = 8
    ) -> None:
        self._bits = bits  # of each of the decoder's weights
        self._model_folder, self._cache_folder, self._precision = model_folder, cache_folder, precision
        self.drafting = drafting
        self.counters = Counters()
        self._networks: Networks | None = None
        self._lock = threading.Lock()

    def complete(self, calls: Sequence[Call]) -> list[Completion]:
        """`output_tokens` and `max_tokens` count the end-of-answer token. Listeners get one token at a time."""
        if not calls:
            return []
        with self._lock:
            completions = dict(_Run(self._loaded(), calls, self.counters, self.drafting).completions())
        return [completions[number] for number in range(len(calls))]

    def _loaded(self) -> Networks:
        if self._networks is None:
            start = time.perf_counter()
            self._networks = Networks(self._model_folder, self._cache_folder, self._precision, self._bits)
            self.counters.load_seconds += time.perf_counter() - start
        return self._networks


class _Run:
    """Calls join the batch as others finish, and only those in it or set aside take up memory."""

    def __init__(self, networks: Networks, calls: Sequence[Call], counters: Counters, drafting: bool) -> None:
        self._networks, self._counters, self._drafting = networks, counters, drafting
        # Every row's attention costs as much as the longest's, so calls of like length go together.
        order = sorted(range(len(calls)), key=lambda number: _expected_size(calls[number]), reverse=True)
        self._unstarted = (Answer(number, calls[number], networks.vocabulary) for number in order)
        self._waiting: deque[Answer] = deque()
        self._rows: list[Answer] = []
        self._batch = networks.batch()
        self._last_step_tokens = 1

    def completions(self) -> Iterator[tuple[int, Completion]]:
        while (answer := self._next_to_join()) or self._rows:
            if answer and not answer.finish:
                self._join(answer)
            for advanced in [answer] if answer else self._step():
                if advanced.finish:
                    yield advanced.number, advanced.completion(advanced.finish)

    def _next_to_join(self) -> Answer | None:
        if not self._waiting and (unstarted := next(self._unstarted, None)):
            self._waiting.append(unstarted)
        if not self._waiting:
            return None
        longest = max(answer.length for answer in [self._waiting[0], *self._rows])
        has_room = not self._rows or fits(len(self._rows) + 1, longest + _HEADROOM_TOKENS)
        return self._waiting.popleft() if has_room else None

    def _join(self, answer: Answer) -> None:
        if answer.picture_embeddings is None:
            assert answer.request.picture is not None
            answer.picture_embeddings = self._networks.see(answer.request.picture, answer.request.tiles)
        embeddings = self._networks.weights.embed(answer.prompt.tokens + answer.tokens)
        embeddings[answer.prompt.picture_places] = answer.picture_embeddings
        if not self._rows:
            self._batch = self._networks.batch()  # frees the last rows' memory
        alone, choices = self._networks.prefill(embeddings)
        answer.take(choices, [])
        if not answer.finish:
            if self._rows:
                self._batch.add(alone)
            else:
                self._batch = alone
            self._rows.append(answer)

    def _step(self) -> list[Answer]:
        start = time.perf_counter()
        self._make_room()
        rows, counters = list(self._rows), self._counters
        proposals = self._proposals()
        fed = [[answer.tokens[-1], *proposed] for answer, proposed in zip(rows, proposals, strict=True)]
        embeddings = self._networks.weights.embed([token for tokens in fed for token in tokens])
        choices = self._batch.step(embeddings, [len(tokens) for tokens in fed])
        taken = list(map(Answer.take, rows, choices, proposals))
        self._batch.keep(taken)
        for row in reversed(range(len(rows))):
            if rows[row].finish:
                self._remove(row)
        counters.decode_steps += 1
        counters.decode_seconds += time.perf_counter() - start
        return rows

    def _proposals(self) -> list[list[int]]:
        if not self._drafting:
            return [[] for _ in self._rows]
        proposals = [answer.propose() for answer in self._rows]
        counts = plan([proposal.chances for proposal in proposals], self._last_step_tokens)
        self._last_step_tokens = len(counts) + sum(counts)
        return [proposal.tokens[:count] for proposal, count in zip(proposals, counts, strict=True)]

    def _make_room(self) -> None:
        """Set the shortest rows aside, as they are the cheapest to read in again."""
        longest = max(self._batch.lengths) + 1 + MOST_PROPOSED
        while len(self._rows) > 1 and not fits(len(self._rows), longest):
            row = self._batch.lengths.index(min(self._batch.lengths))
            self._waiting.appendleft(self._rows[row])
            self._remove(row)
            self._counters.set_aside += 1

    def _remove(self, row: int) -> None:
        self._batch.remove(row)
        self._rows[row] = self._rows[-1]
        self._rows.pop()


def _expected_size(call: Call) -> tuple[int, int, int]:
    across, down = call.request.tiles
    return across * down, len(call.request.draft), call.request.max_tokens
