"""The small graph networks that decide for layout. `training/layout` makes their weights.

Each is a few members of one shape, whose scores are averaged. Train again after any change to a network's features.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

ROUNDS = 2  # in each, a node hears from its neighbours, from its group, and from all nodes
LIMIT = 10.0  # of a feature


@dataclass(frozen=True, slots=True)
class Graph:
    """Each array has a row for each node."""

    features: NDArray[np.float32]
    neighbours: NDArray[np.intp]  # -1 where there is none
    groups: NDArray[np.intp]  # numbers below that of the nodes

    @staticmethod
    def of(features: NDArray[np.float64], neighbours: NDArray[np.intp], groups: NDArray[np.intp]) -> "Graph":
        bounded = np.nan_to_num(features.astype(np.float32)).clip(-LIMIT, LIMIT)
        return Graph(bounded, neighbours, np.unique(groups, return_inverse=True)[1])


def in_sequence(count: int) -> NDArray[np.intp]:
    """The neighbours of nodes that follow one another."""
    order = np.arange(count)
    return np.column_stack([order - 1, np.where(order + 1 < count, order + 1, -1)])


class Network:
    def __init__(self, arrays: Mapping[str, NDArray[np.float16]]) -> None:
        self._layers = [
            (arrays[f"weights{at}"].astype(np.float32), arrays[f"biases{at}"].astype(np.float32))
            for at in range(ROUNDS + 2)
        ]

    def __call__(self, graph: Graph) -> NDArray[np.float32]:
        """For each node, the probability of each class."""
        (weights, biases), *rounds, (last_weights, last_biases) = self._layers
        state = np.maximum(graph.features @ weights + biases, 0)
        members, count, width = state.shape
        order, sizes = np.argsort(graph.groups), np.bincount(graph.groups)
        for weights, biases in rounds:
            padded = np.concatenate([state, np.zeros((members, 1, width), np.float32)], axis=1)
            around = padded[:, graph.neighbours].reshape(members, count, -1)
            means = np.add.reduceat(state[:, order], sizes.cumsum() - sizes, axis=1) / sizes[:, None].astype(np.float32)
            whole = np.broadcast_to(state.mean(axis=1, keepdims=True), state.shape)
            heard = np.concatenate([state, around, means[:, graph.groups], whole], axis=2)
            state = state + np.maximum(heard @ weights + biases, 0)
        scores = (state @ last_weights + last_biases).mean(axis=0)
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))


@cache
def network(name: str) -> Network:
    with files(__package__).joinpath(f"weights/{name}.npz").open("rb") as file, np.load(file) as arrays:
        return Network(arrays)
