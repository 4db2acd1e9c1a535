"""A few small graph networks, whose scores are averaged."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from leanpage.document.model import Kind
from leanpage.layout.roles.features import Graph

# HEADER stands for all furniture; FIGURE and TABLE also for text that belongs in one.
ROLES = (
    Kind.PARAGRAPH,
    Kind.HEADING,
    Kind.LIST_ITEM,
    Kind.CAPTION,
    Kind.FOOTNOTE,
    Kind.HEADER,
    Kind.FIGURE,
    Kind.TABLE,
)
ROUNDS = 2  # in each, a block hears from its neighbours, from the blocks in its style, and from the whole page
WEIGHTS = "weights.npz"


class Network:
    def __init__(self, arrays: Mapping[str, NDArray[np.float16]]) -> None:
        self._layers = [
            (arrays[f"weights{at}"].astype(np.float32), arrays[f"biases{at}"].astype(np.float32))
            for at in range(ROUNDS + 2)
        ]

    def __call__(self, graph: Graph) -> NDArray[np.float32]:
        """For each block, the probability of each of the ROLES."""
        (weights, biases), *rounds, (last_weights, last_biases) = self._layers
        state = np.maximum(graph.features @ weights + biases, 0)
        members, count, width = state.shape
        alike = (graph.styles[:, None] == graph.styles).astype(np.float32)
        alike /= alike.sum(axis=1, keepdims=True)
        for weights, biases in rounds:
            padded = np.concatenate([state, np.zeros((members, 1, width), np.float32)], axis=1)
            around = padded[:, graph.neighbours].reshape(members, count, -1)
            page = np.broadcast_to(state.mean(axis=1, keepdims=True), state.shape)
            state = state + np.maximum(
                np.concatenate([state, around, alike @ state, page], axis=2) @ weights + biases, 0
            )
        scores = (state @ last_weights + last_biases).mean(axis=0)
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))


@cache
def shipped_network() -> Network:
    with files(__package__).joinpath(WEIGHTS).open("rb") as file, np.load(file) as arrays:
        return Network(arrays)
