"""Finds the likeliest of the recogniser's 18,710 classes for each frame, without scoring them all.

A softmax over them costs a third of the network, and nine in ten are ideographs or emoji. So the other classes are
scored first, and these only for frames that no other fits well. Only each group's best score is kept, and just the
winning group is then scored class by class.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leanpage.runtime.loading import openvino

GROUP = 64  # classes
FRAMES_AT_ONCE = 32
GOOD_FIT = 19.0  # a logit. The right class usually scores 20 to 30, and the best of the wrong ones about 10

Floats = NDArray[np.float32]
Run = Callable[[Sequence[Floats]], list[list[Floats]]]


class Head(NamedTuple):
    """The network's last layer, by group and class."""

    weights: Floats
    bias: Floats
    is_rare: NDArray[np.bool_]

    @staticmethod
    def of(weights: Floats, bias: Floats, alphabet: Sequence[str]) -> "Head":
        """`weights` has a row for each feature."""
        padding = -len(bias) % GROUP
        is_rare = ["\u3400" <= char <= "\u9fff" or char > "\uffff" for char in alphabet] + [True] * padding
        return Head(
            np.pad(weights, ((0, 0), (0, padding))).T.reshape(-1, GROUP, len(weights)).copy(),
            np.pad(bias, (0, padding), constant_values=-1e4).reshape(-1, GROUP),
            np.array(is_rare).reshape(-1, GROUP),
        )

    @property
    def common_groups(self) -> NDArray[np.intp]:
        return np.flatnonzero(~self.is_rare.all(axis=1))

    def best_of(self, groups: NDArray[np.intp], features: Any) -> Any:
        """A graph's output: for each frame, the best score in each of these groups."""
        ops, weights = openvino().opset13, self.weights[groups].reshape(len(groups) * GROUP, -1)
        product = ops.matmul(features, ops.constant(weights), False, True)
        logits = ops.add(product, ops.constant(self.bias[groups].ravel()))
        grouped = ops.reshape(logits, ops.constant(np.array([-1, len(groups), GROUP])), False)
        return ops.reduce_max(grouped, ops.constant(np.array([2])), False).output(0)

    def whole_graph(self) -> Any:
        features = openvino().opset13.parameter([1, FRAMES_AT_ONCE, self.weights.shape[2]], np.float32)
        return openvino().Model([self.best_of(np.arange(len(self.bias)), features)], [features])


class Classifier:
    def __init__(self, head: Head, run_whole_graph: Run) -> None:
        self._weights, self._bias, self._is_rare = head.weights, head.bias, head.is_rare.ravel()
        self._common, self._score_all = head.common_groups, run_whole_graph

    def __call__(self, lines: Sequence[tuple[Floats, Floats]]) -> list[tuple[NDArray[np.int32], Floats]]:
        """From each line's features and best scores in the common groups, its frames' classes and probabilities."""
        if not lines:
            return []
        features, common = map(np.concatenate, zip(*lines, strict=True))
        lengths = [len(frames) for frames, _ in lines]
        best_of_group = np.full((len(features), len(self._bias)), -np.inf, np.float32)
        best_of_group[:, self._common] = common
        unsure = best_of_group.max(axis=1) < GOOD_FIT
        best_of_group[unsure] = self._best_of_every_group(features[unsure])
        classes, probabilities = self._best_classes(features, best_of_group)
        # Among ideographs, a good fit may still be a lookalike: a kana, a dash or a square.
        owners = np.repeat(np.arange(len(lines)), lengths)
        again = np.isin(owners, owners[self._is_rare[classes]]) & ~unsure
        if again.any():
            scores = self._best_of_every_group(features[again])
            classes[again], probabilities[again] = self._best_classes(features[again], scores)
        ends = np.cumsum(lengths)[:-1]
        return list(zip(np.split(classes, ends), np.split(probabilities, ends), strict=True))

    def _best_of_every_group(self, features: Floats) -> Floats:
        if not len(features):
            return np.empty((0, len(self._bias)), np.float32)
        padded = np.pad(features, ((0, -len(features) % FRAMES_AT_ONCE), (0, 0)))
        outputs = self._score_all(np.split(padded, len(padded) // FRAMES_AT_ONCE))
        return np.concatenate([scores for (scores,) in outputs])[: len(features)]

    def _best_classes(self, features: Floats, best_of_group: Floats) -> tuple[NDArray[np.int32], Floats]:
        group = best_of_group.argmax(axis=1)
        logits = self._bias[group]
        for number in np.unique(group):
            # Not a matrix product, for which the library of linear algebra would start threads.
            logits[group == number] += np.einsum("fk,ck->fc", features[group == number], self._weights[number])
        best_of_group[np.arange(len(features)), group] = -np.inf
        rivals = np.concatenate([logits, best_of_group], axis=1) - logits.max(axis=1, keepdims=True)
        return (group * GROUP + logits.argmax(axis=1)).astype(np.int32), 1 / np.exp(rivals).sum(axis=1)
