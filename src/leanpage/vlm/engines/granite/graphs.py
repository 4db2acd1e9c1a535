"""Builds the two networks from their weights. Raise FORMAT with any change here, so that stored graphs are rebuilt."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from leanpage.runtime.loading import openvino
from leanpage.vlm.engines.granite.model import (
    HEAD_WIDTH,
    KEY_HEADS,
    LAYERS,
    PATCH_PIXELS,
    QUERY_HEADS,
    TILE_PIXELS,
    TILE_TOKENS,
    VISION_LAYERS,
    VISION_WIDTH,
    WIDTH,
)
from leanpage.vlm.engines.granite.weights import EMBEDDINGS, Weights, widened

FORMAT = 2

_LAYER_NORM_EPSILON, _RMS_NORM_EPSILON = 1e-6, 1e-5
_ROUNDED_ROWS = 4096  # at a time, since the whole vocabulary in f32 takes 230 MB
_NIBBLE_GROUP, _NIBBLE_STEPS = 32, 15  # weights that share a scale at 4 bits, and the steps between their extremes
_MERGED_PATCHES = 4  # along each side of the square that becomes one token


class _Builder:
    def __init__(self, weights: Weights) -> None:
        self.weights, self.ops = weights, openvino().opset13

    def floats(self, values: ArrayLike) -> Any:
        return self.ops.constant(np.asarray(values, np.float32))

    def integers(self, *values: int) -> Any:
        return self.ops.constant(np.array(values, np.int64))

    def reshape(self, source: Any, *shape: int) -> Any:
        return self.ops.reshape(source, self.integers(*shape), False)

    def transpose(self, source: Any, *order: int) -> Any:
        return self.ops.transpose(source, self.integers(*order))

    def product(self, source: Any, bits: NDArray[np.uint16]) -> Any:
        matrix = openvino().Tensor(openvino().Type.bf16, list(bits.shape))
        matrix.data.view(np.uint16)[:] = bits
        converted = self.ops.convert(openvino().op.Constant(matrix), np.float32)
        converted.get_rt_info()["decompression_0"] = ""  # as OpenVINO's own files mark it, or it is stored in f32
        return self.ops.matmul(source, converted, False, True)


class _VisionBuilder(_Builder):
    def linear(self, source: Any, name: str) -> Any:
        product = self.product(source, self.weights.bits(f"{name}.weight"))
        return self.ops.add(product, self.floats(self.weights.floats(f"{name}.bias")[None, None]))

    def norm(self, source: Any, name: str) -> Any:
        plain = self.ops.mvn(source, self.integers(-1), True, _LAYER_NORM_EPSILON, "inside_sqrt")
        scaled = self.ops.multiply(plain, self.floats(self.weights.floats(f"{name}.weight")))
        return self.ops.add(scaled, self.floats(self.weights.floats(f"{name}.bias")))

    def patches(self, tile: Any, name: str) -> Any:
        ops, side = self.ops, TILE_PIXELS // PATCH_PIXELS
        # Centred bytes are exact in bf16, which they would not be once scaled.
        centred = ops.subtract(ops.convert(tile, np.float32), self.floats(127.5))
        squares = self.transpose(self.reshape(centred, side, PATCH_PIXELS, side, PATCH_PIXELS * 3), 0, 2, 1, 3)
        kernel = self.weights.bits(f"{name}.patch_embedding.weight").transpose(0, 2, 3, 1).reshape(VISION_WIDTH, -1)
        product = self.product(self.reshape(squares, 1, side * side, -1), kernel)
        offsets = self.weights.floats(f"{name}.position_embedding.weight")
        offsets += self.weights.floats(f"{name}.patch_embedding.bias")
        return ops.add(ops.multiply(product, self.floats(1 / 127.5)), self.floats(offsets[None]))

    def layer(self, hidden: Any, name: str) -> Any:
        ops, normed = self.ops, self.norm(hidden, f"{name}.layer_norm1")
        heads = VISION_WIDTH // HEAD_WIDTH
        projected = [self.linear(normed, f"{name}.self_attn.{part}_proj") for part in "qkv"]
        split = [self.transpose(self.reshape(part, 1, -1, heads, HEAD_WIDTH), 0, 2, 1, 3) for part in projected]
        attended = self.transpose(ops.scaled_dot_product_attention(*split), 0, 2, 1, 3)
        attended = self.linear(self.reshape(attended, 1, -1, VISION_WIDTH), f"{name}.self_attn.out_proj")
        hidden = ops.add(hidden, attended)
        inner = ops.gelu(self.linear(self.norm(hidden, f"{name}.layer_norm2"), f"{name}.mlp.fc1"), "TANH")
        return ops.add(hidden, self.linear(inner, f"{name}.mlp.fc2"))


def vision_graph(weights: Weights) -> Any:
    """From one tile's bytes (rows, columns, RGB) to the embeddings of its tokens."""
    build, name = _VisionBuilder(weights), "model.vision_model"
    tile = build.ops.parameter([TILE_PIXELS, TILE_PIXELS, 3], np.uint8)
    hidden = build.patches(tile, f"{name}.embeddings")
    for layer in range(VISION_LAYERS):
        hidden = build.layer(hidden, f"{name}.encoder.layers.{layer}")
    hidden = build.norm(hidden, f"{name}.post_layernorm")
    side = TILE_PIXELS // PATCH_PIXELS // _MERGED_PATCHES
    squares = build.transpose(build.reshape(hidden, side, _MERGED_PATCHES, side, -1), 0, 2, 1, 3)
    connector = weights.bits("model.connector.modality_projection.proj.weight")
    return openvino().Model([build.product(build.reshape(squares, TILE_TOKENS, -1), connector)], [tile])


class _DecoderBuilder(_Builder):
    """The rows' new tokens run end to end through the linear layers, and are padded to a grid only for attention.

    Past keys and values are inputs that share the caller's memory. OpenVINO's own stateful cache cannot forget
    rejected tokens, and its attention takes about twice as long over a draft or a prompt.
    """

    def __init__(self, weights: Weights, bits: int) -> None:
        super().__init__(weights)
        self.bits = bits
        self.inputs: list[Any] = []
        self.new_keys: list[Any] = []
        self.new_values: list[Any] = []
        self.cosines, self.sines = (self.input(name, [-1, 1, 1, HEAD_WIDTH]) for name in ("cosines", "sines"))
        self.mask = self.input("mask", [-1, 1, -1, -1])
        self.past_and_new = self.input("past_and_new", [2], np.int32)
        self.query_places, self.key_places, self.value_places = (
            self.input(f"{name}_places", [-1, KEY_HEADS, -1], np.int32) for name in ("query", "key", "value")
        )
        self.token_places = self.input("token_places", [-1], np.int32)

    def input(self, name: str, shape: list[int], kind: type = np.float32) -> Any:
        self.inputs.append(self.ops.parameter(shape, kind, name=name))
        return self.inputs[-1]

    def linear(self, source: Any, *names: str) -> Any:
        if self.bits == 16:
            return self.product(source, np.concatenate([self.weights.bits(name) for name in names]))
        # Attention and the layer that picks the token keep their bytes. With attention at 4 bits, answers loop.
        matrix = self.in_nibbles(*names) if self.bits == 4 and ".mlp." in names[0] else self.in_bytes(*names)
        return self.ops.matmul(source, matrix, False, True)

    def in_nibbles(self, *names: str) -> Any:
        """Each group has a scale and a zero of its own."""
        rows = np.concatenate([self.weights.floats(name) for name in names])
        groups = rows.reshape(len(rows), -1, _NIBBLE_GROUP)
        least, most = groups.min(axis=2, keepdims=True, initial=0), groups.max(axis=2, keepdims=True, initial=0)
        scales = np.maximum((most - least) / _NIBBLE_STEPS, np.finfo(np.float32).tiny)
        zeros = np.rint(-least / scales)
        rounded = np.clip(np.rint(groups / scales) + zeros, 0, _NIBBLE_STEPS)
        centred = self.ops.subtract(self.nibbles(rounded.astype(np.uint8)), self.nibbles(zeros.astype(np.uint8)))
        return self.reshape(self.ops.multiply(centred, self.floats(scales)), *rows.shape)

    def nibbles(self, values: NDArray[np.uint8]) -> Any:
        packed, flat = openvino().Tensor(openvino().Type.u4, list(values.shape)), values.ravel()
        packed.data[:] = flat[::2] | flat[1::2] << 4
        return self.ops.convert(openvino().op.Constant(packed), np.float32)

    def in_bytes(self, *names: str) -> Any:
        """With one scale for each output."""
        rounded, scales = [], []
        for bits in map(self.weights.bits, names):
            for start in range(0, len(bits), _ROUNDED_ROWS):
                rows = widened(bits[start : start + _ROUNDED_ROWS])
                scales.append(np.maximum(np.abs(rows).max(axis=1, keepdims=True) / 127, np.finfo(np.float32).tiny))
                rounded.append(np.rint(rows / scales[-1]).astype(np.int8))
        matrix = self.ops.convert(self.ops.constant(np.concatenate(rounded)), np.float32)
        return self.ops.multiply(matrix, self.floats(np.concatenate(scales)))

    def norm(self, source: Any, name: str) -> Any:
        ops = self.ops
        mean_square = ops.reduce_mean(ops.power(source, self.floats(2)), self.integers(-1), True)
        inverse = ops.power(ops.sqrt(ops.add(mean_square, self.floats(_RMS_NORM_EPSILON))), self.floats(-1))
        return ops.multiply(ops.multiply(source, inverse), self.floats(self.weights.floats(f"{name}.weight")))

    def rotate(self, heads: Any) -> Any:
        """Written in the form that OpenVINO fuses into one operation."""
        ops, half, step, axis = self.ops, self.integers(HEAD_WIDTH // 2), self.integers(1), self.integers(3)
        first = ops.slice(heads, self.integers(0), half, step, axis)
        second = ops.slice(heads, half, self.integers(np.iinfo(np.int32).max), step, axis)
        turned = ops.concat([ops.multiply(second, self.floats(-1)), first], -1)
        return ops.add(ops.multiply(heads, self.cosines), ops.multiply(turned, self.sines))

    def pick_heads(self, heads: Any, places: Any) -> Any:
        return self.ops.gather(self.reshape(heads, -1, HEAD_WIDTH), places, 0)

    def attention(self, normed: Any, name: str, layer: int) -> Any:
        ops = self.ops
        heads = self.linear(normed, *(f"{name}.{part}_proj.weight" for part in "qkv"))
        rotated = self.rotate(self.reshape(heads, -1, QUERY_HEADS + 2 * KEY_HEADS, 1, HEAD_WIDTH))
        queries, keys = self.pick_heads(rotated, self.query_places), self.pick_heads(rotated, self.key_places)
        values = self.pick_heads(heads, self.value_places)
        self.new_keys.append(keys)
        self.new_values.append(values)
        past_keys = self.input(f"keys{layer}", [-1, KEY_HEADS, HEAD_WIDTH, -1])
        past_values = self.input(f"values{layer}", [-1, KEY_HEADS, -1, HEAD_WIDTH])
        # Scores are joined rather than keys, which would copy the whole past on every step.
        scores = ops.concat([ops.matmul(queries, past_keys, False, False), ops.matmul(queries, keys, False, True)], 3)
        shares = ops.softmax(ops.add(ops.multiply(scores, self.floats(HEAD_WIDTH**-0.5)), self.mask), 3)
        of_past, of_new = ops.variadic_split(shares, 3, self.past_and_new).outputs()
        attended = ops.add(ops.matmul(of_past, past_values, False, False), ops.matmul(of_new, values, False, False))
        packed = self.reshape(self.pick_heads(attended, self.token_places), -1, WIDTH)
        return self.linear(packed, f"{name}.o_proj.weight")

    def layer(self, hidden: Any, layer: int) -> Any:
        ops, name = self.ops, f"model.text_model.layers.{layer}"
        normed = self.norm(hidden, f"{name}.input_layernorm")
        hidden = ops.add(hidden, self.attention(normed, f"{name}.self_attn", layer))
        normed = self.norm(hidden, f"{name}.post_attention_layernorm")
        gate, up = (self.linear(normed, f"{name}.mlp.{part}_proj.weight") for part in ("gate", "up"))
        return ops.add(hidden, self.linear(ops.multiply(ops.swish(gate), up), f"{name}.mlp.down_proj.weight"))

    def choice(self, hidden: Any) -> list[Any]:
        ops = self.ops
        wanted = ops.gather(hidden, self.input("wanted", [-1], np.int32), 0)
        logits = self.linear(self.norm(wanted, "model.text_model.norm"), EMBEDDINGS)
        best = ops.topk(ops.softmax(logits, 1), 1, 1, "max", "none")
        return [best.output(1), best.output(0)]


def decoder_graph(weights: Weights, bits: int = 8) -> Any:
    """Gives the next token and its probability at the wanted places, and every layer's new keys and values."""
    build = _DecoderBuilder(weights, bits)
    hidden = build.input("embeddings", [-1, WIDTH])
    for layer in range(LAYERS):
        hidden = build.layer(hidden, layer)
    outputs = [*build.choice(hidden), *(node.output(0) for node in build.new_keys + build.new_values)]
    return openvino().Model(outputs, build.inputs)
