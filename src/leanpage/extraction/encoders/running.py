"""Runs the encoders. Each is fetched on first need, and loaded once for the whole process."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leanpage.errors import ModelError
from leanpage.extraction.encoders import graph
from leanpage.extraction.encoders.models import EMBEDDER, READER, TOKENIZER_FILE, WEIGHTS_FILE, EncoderModel
from leanpage.options.home import cache_folder
from leanpage.runtime import cache
from leanpage.runtime.loading import Settings
from leanpage.vlm.embedded import RETRY_SECONDS, pull
from leanpage.vlm.engines import hub

Floats = NDArray[np.float32]
Waiting = Callable[[], AbstractContextManager[None]]  # stops the time-out, which a download may well exceed

_BATCH_TOKENS = 768
_MASKED = -1e4
_LONGEST_TEXT = 2000  # characters
_SETTINGS: Settings = {
    "PERFORMANCE_HINT": "LATENCY",
    "ENABLE_CPU_PINNING": False,
    "INFERENCE_PRECISION_HINT": "f32",
    "DYNAMIC_QUANTIZATION_GROUP_SIZE": 64,
    "CPU_RUNTIME_CACHE_CAPACITY": 256,  # kernels kept of each kind; the default 5,000 grow to hundreds of MB
}
_FETCHING, _LOADING = threading.Lock(), threading.Lock()
_networks: dict[EncoderModel, "_Network"] = {}
_failures: dict[EncoderModel, tuple[float, str]] = {}  # when to try again, and the cause


@dataclass(frozen=True, slots=True)
class Answers:
    """For each token of a passage, where it stands and how likely the answer starts and ends with it."""

    places: NDArray[np.intp]  # the first character, and that after the last
    starts: Floats  # logits, less those of there being no answer
    ends: Floats


class Encoders:
    """For one document, whose vectors it remembers. Its methods raise ModelError."""

    def __init__(self, waiting: Waiting = nullcontext) -> None:
        self._waiting = waiting
        self._vectors: dict[str, Floats] = {}

    def embed(self, texts: Sequence[str]) -> Floats:
        """A row of length 1 for each text, of which there must be one at least."""
        if new := [text for text in dict.fromkeys(texts) if text not in self._vectors]:
            for at, _, states in _network(EMBEDDER, self._waiting).run([text[:_LONGEST_TEXT] for text in new]):
                mean = states.mean(axis=0)
                self._vectors[new[at]] = mean / np.linalg.norm(mean)
        return np.stack([self._vectors[text] for text in texts])

    def read(self, question: str, passages: Sequence[str]) -> list[Answers]:
        found = {}
        for at, encoding, logits in _network(READER, self._waiting).run([(question, passage) for passage in passages]):
            own = np.array([part == 1 for part in encoding.sequence_ids])
            found[at] = Answers(np.array(encoding.offsets)[own], *(logits[own] - logits[0]).T)
        return [found[at] for at in range(len(passages))]


class _Network:
    def __init__(self, model: EncoderModel, folder: Path) -> None:
        from safetensors.numpy import load_file
        from tokenizers import Tokenizer

        def build() -> Any:
            return graph.encoder_graph(model, load_file(folder / WEIGHTS_FILE))

        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(model.most_tokens)
        status = (folder / WEIGHTS_FILE).stat()
        identity = (graph.FORMAT, folder.name, status.st_size, status.st_mtime_ns)
        self._mapped = cache.mapped_network(cache_folder() / "graphs", model.name, identity, build, _SETTINGS)
        self._request, self._lock = self._mapped.compiled.create_infer_request(), threading.Lock()

    def run(self, inputs: Sequence[str | tuple[str, str]]) -> Iterator[tuple[int, Any, Floats]]:
        """Each input's place, its encoding and its tokens' outputs. Those of like length go together."""
        encodings = [self._tokenizer.encode(*([one] if isinstance(one, str) else one)) for one in inputs]
        order = sorted(range(len(inputs)), key=lambda at: -len(encodings[at]))
        while order:
            width = len(encodings[order[0]])
            batch = [at for at in order[: _BATCH_TOKENS // width] if len(encodings[at]) > 0.75 * width]
            del order[: len(batch)]
            tokens, mask = np.zeros((len(batch), width), np.int32), np.full((len(batch), width), _MASKED, np.float32)
            for row, at in enumerate(batch):
                tokens[row, : len(encodings[at])], mask[row, : len(encodings[at])] = encodings[at].ids, 0
            with self._lock:
                outputs = self._request.infer([tokens, mask[:, None, None]])[0]
            yield from ((at, encodings[at], outputs[row, : len(encodings[at])]) for row, at in enumerate(batch))


def _network(model: EncoderModel, waiting: Waiting) -> _Network:
    if model in _networks:
        return _networks[model]
    if not (folder := hub.local_folder(model.hub)):
        with waiting(), _FETCHING:
            folder = hub.local_folder(model.hub) or _fetched(model)
    with _LOADING:
        if model not in _networks:
            try:
                _networks[model] = _Network(model, folder)
            except Exception as error:  # tokenizers raises a bare Exception for a damaged file
                cause = str(error).strip().rpartition("\n")[2]
                raise ModelError(f"cannot use {folder}: {cause}; run `leanpage models pull {model.name}`") from error
        return _networks[model]


def _fetched(model: EncoderModel) -> Path:
    if time.monotonic() >= _failures.get(model, (0.0, ""))[0]:
        try:
            return pull(model.hub)
        except ModelError as error:
            _failures[model] = time.monotonic() + RETRY_SECONDS, str(error)
    raise ModelError(f"{_failures[model][1]}; when online, run `leanpage models pull {model.name}`, or use --mode fast")
