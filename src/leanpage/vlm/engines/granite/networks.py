"""The loaded model: reads a picture, and reads a prompt into the decoder."""

from functools import partial
from pathlib import Path

import numpy as np

from leanpage.document.pixels import Pixels
from leanpage.runtime import cache
from leanpage.runtime.loading import Settings, precision_hint
from leanpage.vlm.engines.granite import graphs
from leanpage.vlm.engines.granite.batch import Batch, Choices
from leanpage.vlm.engines.granite.model import TOKENIZER_FILE, WEIGHTS_FILE, failing_as_model_error
from leanpage.vlm.engines.granite.prompt import Vocabulary, cut_tiles
from leanpage.vlm.engines.granite.weights import Floats, Weights

_PREFILL_TOKENS = 192  # at a time, which bounds the memory of attention's scores

_SHARED_SETTINGS: Settings = {
    "PERFORMANCE_HINT": "LATENCY",
    "ENABLE_CPU_PINNING": False,
    # By default OpenVINO rounds activations to bytes, which turns the last bit of a sum into another answer.
    "DYNAMIC_QUANTIZATION_GROUP_SIZE": 0,
    "CPU_RUNTIME_CACHE_CAPACITY": 128,  # kernels kept of each kind; the default 5,000 grow to hundreds of MB
}


class Networks:
    @failing_as_model_error()
    def __init__(self, model_folder: Path, cache_folder: Path, precision: str, bits: int = 8) -> None:
        self.weights = Weights(model_folder / WEIGHTS_FILE)
        self.vocabulary = Vocabulary(model_folder / TOKENIZER_FILE)
        # A tile is always read alone, so its rounding cannot depend on other calls.
        arithmetic = precision_hint(precision)
        settings = {**_SHARED_SETTINGS, "INFERENCE_PRECISION_HINT": arithmetic}
        identity, build = (graphs.FORMAT, self.weights.identity), partial(graphs.vision_graph, self.weights)
        self._vision = cache.mapped_network(cache_folder, f"vision-{arithmetic}", identity, build, settings)
        self._vision_request = self._vision.compiled.create_infer_request()
        settings = {**_SHARED_SETTINGS, "INFERENCE_PRECISION_HINT": "f32"}
        name = "decoder" if bits == 8 else f"decoder-{bits}"
        build = partial(graphs.decoder_graph, self.weights, bits=bits)
        self._decoder = cache.mapped_network(cache_folder, name, identity, build, settings)
        self._opening = self.batch()
        self._opening.add()
        _read_into(self._opening, self.weights.embed(self.vocabulary.opening))

    def batch(self) -> Batch:
        return Batch(self._decoder.compiled)

    @failing_as_model_error()
    def see(self, picture: Pixels, tiles: tuple[int, int]) -> Floats:
        embeddings = [self._vision_request.infer([tile])[0] for tile in cut_tiles(picture, tiles)]
        self._vision.release_file_pages()
        return np.concatenate(embeddings)

    def prefill(self, embeddings: Floats) -> tuple[Batch, Choices]:
        """A batch whose one row has read a whole prompt, and the token that follows."""
        alone = self.batch()
        alone.add(self._opening)
        choices = _read_into(alone, embeddings[len(self.vocabulary.opening) :])
        self._decoder.release_file_pages()
        return alone, choices


def _read_into(alone: Batch, embeddings: Floats) -> Choices:
    for start in range(0, len(embeddings), _PREFILL_TOKENS):
        piece = embeddings[start : start + _PREFILL_TOKENS]
        (choices,) = alone.step(piece, [len(piece)], last_only=True)
        alone.keep([len(piece)])
    return choices
