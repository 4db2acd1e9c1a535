"""Builds a BERT encoder from its weights. Raise FORMAT with any change here, so that stored graphs are rebuilt."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from leanpage.extraction.encoders.models import HEADS, LAYERS, EncoderModel
from leanpage.runtime.loading import openvino

FORMAT = 1
_ZERO = 128  # of a weight that is kept in a byte


def encoder_graph(model: EncoderModel, weights: Mapping[str, NDArray[np.float32]]) -> Any:
    """From tokens, and a mask that is 0 for each and very low for padding, to a row of figures for each token.

    That row is the token's state, or for a reader the logits that an answer starts and ends there.
    """
    build, ops = _Builder(model, weights), openvino().opset13
    tokens, mask = ops.parameter([-1, -1], np.int32), ops.parameter([-1, 1, 1, -1], np.float32)
    state = build.embedded(tokens, f"{model.prefix}embeddings")
    for layer in range(LAYERS):
        state = build.layer(state, mask, f"{model.prefix}encoder.layer.{layer}")
    if "qa_outputs.weight" in weights:
        state = ops.matmul(state, build.floats(weights["qa_outputs.weight"]), False, True)
    return openvino().Model([state], [tokens, mask])


class _Builder:
    def __init__(self, model: EncoderModel, weights: Mapping[str, NDArray[np.float32]]) -> None:
        self._model, self._weights, self._ops = model, weights, openvino().opset13

    def floats(self, values: ArrayLike) -> Any:
        return self._ops.constant(np.asarray(values, np.float32))

    def embedded(self, tokens: Any, name: str) -> Any:
        ops, weights = self._ops, self._weights
        words = ops.gather(self._in_bytes(f"{name}.word_embeddings.weight"), tokens, np.int64(0))
        places = weights[f"{name}.position_embeddings.weight"][self._model.first_position :]
        places = self.floats(places + weights[f"{name}.token_type_embeddings.weight"][0])
        count = ops.gather(ops.shape_of(tokens), np.array([1]), np.int64(0))
        return self._norm(ops.add(words, ops.slice(places, np.array([0]), count, np.array([1]))), f"{name}.LayerNorm")

    def layer(self, state: Any, mask: Any, name: str) -> Any:
        ops, heads_first = self._ops, np.array([0, 2, 1, 3])
        projected = [self._linear(state, f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        split = [ops.transpose(ops.reshape(part, np.array([0, 0, HEADS, -1]), True), heads_first) for part in projected]
        attended = ops.transpose(ops.scaled_dot_product_attention(*split, mask), heads_first)
        attended = self._linear(ops.reshape(attended, np.array([0, 0, -1]), True), f"{name}.attention.output.dense")
        state = self._norm(ops.add(state, attended), f"{name}.attention.output.LayerNorm")
        inner = ops.gelu(self._linear(state, f"{name}.intermediate.dense"), "ERF")
        return self._norm(ops.add(state, self._linear(inner, f"{name}.output.dense")), f"{name}.output.LayerNorm")

    def _linear(self, source: Any, name: str) -> Any:
        product = self._ops.matmul(source, self._in_bytes(f"{name}.weight"), False, True)
        return self._ops.add(product, self.floats(self._weights[f"{name}.bias"][None, None]))

    def _norm(self, source: Any, name: str) -> Any:
        plain = self._ops.mvn(source, np.array([-1]), True, self._model.norm_epsilon, "inside_sqrt")
        scaled = self._ops.multiply(plain, self.floats(self._weights[f"{name}.weight"]))
        return self._ops.add(scaled, self.floats(self._weights[f"{name}.bias"]))

    def _in_bytes(self, name: str) -> Any:
        """With one scale for each row. Unsigned, since only then does OpenVINO multiply in integers."""
        ops, rows = self._ops, self._weights[name]
        scales = np.maximum(np.abs(rows).max(axis=1, keepdims=True) / 127, np.finfo(np.float32).tiny)
        rounded = ops.convert(ops.constant((np.rint(rows / scales) + _ZERO).astype(np.uint8)), np.float32)
        zeros = ops.convert(ops.constant(np.full(scales.shape, _ZERO, np.uint8)), np.float32)
        return ops.multiply(ops.subtract(rounded, zeros), self.floats(scales))
