"""Rewrites a network's convolutions to work on 8-bit integers.

The channels of these networks differ too much in range to share one scale. So each input channel has a scale of its
own, which is folded into the weights. `training/calibrate.py` measures the ranges.
"""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leanpage.runtime.loading import openvino

RANGES = Path(__file__).with_name("ranges.npz")


def convolutions(model: Any) -> list[Any]:
    """Those that are worth it: not the first, which has three channels, nor those of one pooled pixel."""
    nodes = [node for node in model.get_ordered_ops() if node.get_type_name() == "Convolution"]
    return [node for node in nodes[1:] if node.input_value(0).get_partial_shape()[3].is_dynamic]


def quantise(model: Any, name: str) -> None:
    with np.load(RANGES) as stored:
        for number, node in enumerate(convolutions(model)):
            _quantise(node, *stored[f"{name}.{number}"].astype(np.float64))
    model.validate_nodes_and_infer_types()


def _quantise(node: Any, low: NDArray[Any], high: NDArray[Any], mean: NDArray[Any]) -> None:
    ops, weights = openvino().opset13, node.input_value(1).get_node().data
    if weights.shape[2:] != (1, 1):  # padding adds the integer 0, which must stand for 0
        if low.min() < 0:
            return
        low = np.zeros_like(low)
    step = np.maximum(high - low, 0.02 * np.median(high - low) + 1e-6) / 255  # a channel may have stayed idle so far
    scaled = weights * step[:, None, None]
    # A CPU without VNNI adds the products of two neighbouring channels in 16 bits, which must not overflow.
    pairs = scaled[:, 0::2] + scaled[:, 1::2]
    unit = np.maximum(abs(scaled).max(axis=(1, 2, 3)), abs(pairs).max(axis=(1, 2, 3))) / 127 + 1e-20
    integers = np.round(scaled / unit[:, None, None, None])
    # This makes the result exact for the usual input.
    offset = weights.sum(axis=(2, 3)) @ mean - unit * (integers.sum(axis=(2, 3)) @ ((mean - low) / step))

    def constant(values: Any, *shape: int) -> Any:
        return ops.constant(np.asarray(values, np.float32).reshape(shape))

    ends = (constant(end, 1, -1, 1, 1) for end in (low, low + 255 * step))
    source = ops.fake_quantize(node.input_value(0), *ends, constant(0), constant(255), 256)
    kernel = ops.multiply(ops.convert(ops.constant(integers.astype(np.int8)), np.float32), constant(unit, -1, 1, 1, 1))
    node.set_arguments([source.output(0), kernel.output(0)])
    readers, corrected = node.output(0).get_target_inputs(), ops.add(node, constant(offset, 1, -1, 1, 1))
    for reader in readers:
        reader.replace_source_output(corrected.output(0))
