"""Finds the map that makes guides horizontal and vertical: a perspective, and then a smooth bend of each axis.

Many guides mislead, such as creases and the edges in a picture. So each fit is made several times, and a guide counts
for less the further it was off.
"""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from leanpage.ocr.photo.guides import Guides

Floats = NDArray[Any]

NODES = 26  # along each side of the grid of bends
# The slopes at which a guide counts half, from the first fit to the last.
PERSPECTIVE_SLOPES, BEND_SLOPES = (0.3, 0.15, 0.08, 0.05), (0.5, 0.25, 0.15, 0.1, 0.07, 0.05)
MAX_SLOPE = 0.6
SQUARE_ON, FROM_AFAR = 0.3, 0.3  # what is assumed of a page with few guides, in the weight of guides
MAX_FORESHORTENING = 0.45  # of the page's edge against its middle
# What it costs to curve and to squeeze the page, across the text's lines and along them.
STIFFNESS, SQUEEZE = (0.03, 0.1), (0.01, 0.01)


@dataclass(frozen=True, slots=True)
class Unbending:
    """The flat frame has its origin in the middle of the text, and about the pixels of the photograph there."""

    perspective: Floats  # from the photograph
    corner: Floats  # of the grid of bends, after the perspective
    cell: Floats
    bends: Floats  # by axis and node

    def flat(self, points: Floats) -> Floats:
        points = _projected(points, self.perspective)
        return points + self._bend_at(points)

    def photographed(self, flat: Floats) -> Floats:
        points = flat
        for _ in range(20):
            points = (points + flat - self._bend_at(points)) / 2
        return _projected(points, np.linalg.inv(self.perspective))

    def _bend_at(self, points: Floats) -> Floats:
        nodes, shares = _on_grid((points - self.corner) / self.cell)
        return np.asarray((self.bends[:, nodes] * shares).sum(axis=2).T)


def unbending(text: Guides, others: Guides, outline: Floats) -> Unbending:
    """`outline` holds points around all that is to be flattened."""
    guides = np.concatenate([text, others])
    angles = np.arctan2(text[:, 3] - text[:, 1], text[:, 2] - text[:, 0])
    angle = math.atan2(text[:, 4] @ np.sin(4 * angles), text[:, 4] @ np.cos(4 * angles)) / 4
    perspective = _perspective(guides, angle, outline)
    starts, ends = _projected(guides[:, :2], perspective), _projected(guides[:, 2:4], perspective)
    rim = _projected(outline, perspective)
    corner, cell = rim.min(axis=0), np.ptp(rim, axis=0) / (NODES - 1)
    spans = abs(ends - starts)
    text_axis = int(spans[: len(text)].sum(axis=0).argmax())
    bends = []
    for axis in range(2):  # the guides that run along the other axis say how this one is bent
        own = spans[:, axis] < MAX_SLOPE * spans[:, 1 - axis]
        first, last = [(points[own] - corner) / cell for points in (starts, ends)]
        is_text = (np.arange(len(guides)) < len(text))[own]
        bends.append(cell[axis] * _bend(first, last, guides[own, 4], is_text, axis, int(axis == text_axis)))
    return Unbending(perspective, corner, cell, np.array(bends))


def _projected(points: Floats, matrix: Floats) -> Floats:
    return np.asarray(cv2.perspectiveTransform(np.asarray(points, np.float64)[None], matrix)[0])


def _perspective(guides: Guides, angle: float, outline: Floats) -> Floats:
    """On a plane seen at an angle, the slopes of parallel lines change evenly from one side to the other."""
    middle, size = (outline.min(axis=0) + outline.max(axis=0)) / 2, np.ptp(outline, axis=0).max() / 2
    turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    starts, ends, rim = ((points - middle) @ turn / size for points in (guides[:, :2], guides[:, 2:4], outline))
    spans, places = ends - starts, (starts + ends) / 2
    from_flat = np.eye(3)
    for axis in range(2):
        own = abs(spans[:, 1 - axis]) < MAX_SLOPE * abs(spans[:, axis])
        slopes = spans[own, 1 - axis] / spans[own, axis]
        terms = np.column_stack([np.ones(len(slopes)), slopes * places[own, axis] - places[own, 1 - axis]])
        found = np.zeros(2)
        for half in PERSPECTIVE_SLOPES:
            weighted = terms.T * guides[own, 4] / (1 + ((terms @ found - slopes) / half) ** 2)
            found = np.linalg.solve(weighted @ terms + np.diag([SQUARE_ON, FROM_AFAR]), weighted @ slopes)
        from_flat[1 - axis, axis], from_flat[2, axis] = found
    from_flat[2, :2] /= max(abs(rim @ from_flat[2, :2]).max() / MAX_FORESHORTENING, 1)
    to_turned = np.vstack([np.column_stack([turn.T, -turn.T @ middle]) / size, [0, 0, 1]])
    return np.asarray(np.diag([size, size, 1]) @ np.linalg.inv(from_flat) @ to_turned)


def _on_grid(points: Floats) -> tuple[NDArray[np.intp], Floats]:
    """The four nodes around each point, and their shares in it."""
    points = points.clip(0, NODES - 1.001)
    (column, row), (s, t) = points.astype(np.intp).T, (points % 1).T
    nodes = (row * NODES + column)[:, None] + (0, 1, NODES, NODES + 1)
    return nodes, np.column_stack([(1 - s) * (1 - t), s * (1 - t), (1 - s) * t, s * t])


def _bend(starts: Floats, ends: Floats, weights: Floats, is_text: NDArray[np.bool_], axis: int, kind: int) -> Floats:
    """How far each node must move along `axis`, in cells, for both ends of each guide to lie level."""
    (first, first_shares), (last, last_shares) = _on_grid(starts), _on_grid(ends)
    lengths = abs(ends - starts)[:, 1 - axis]
    nodes, terms = np.hstack([first, last]), np.hstack([-first_shares, last_shares]) / lengths[:, None]
    slopes, pairs = (ends - starts)[:, axis] / lengths, (nodes[:, :, None] * NODES**2 + nodes[:, None]).ravel()
    weights, cost, bend = weights * lengths, _cost(axis, kind), np.zeros(NODES**2)
    for half in BEND_SLOPES:
        off = (slopes + (terms * bend[nodes]).sum(axis=1)) / np.where(is_text, 2 * half, half)
        weighted = terms * (weights / (1 + off**2) ** np.where(is_text, 1, 2))[:, None]
        normal = np.bincount(pairs, (weighted[:, :, None] * terms[:, None]).ravel(), NODES**4).reshape(cost.shape)
        pull = np.bincount(nodes.ravel(), (weighted * slopes[:, None]).ravel(), NODES**2)
        bend[:] = cv2.solve(normal + cost, -pull[:, None].astype(float), flags=cv2.DECOMP_CHOLESKY)[1].ravel()
    return bend


@cache
def _cost(axis: int, kind: int) -> Floats:
    same = np.eye(NODES)
    slope, curve = (np.diff(same, order, axis=0).T @ np.diff(same, order, axis=0) for order in (1, 2))
    curving = np.kron(curve, same) + np.kron(same, curve) + 2 * np.kron(slope, slope)
    squeezing, shearing = (np.kron(slope, same), np.kron(same, slope))[:: 1 if axis else -1]
    return np.asarray(
        STIFFNESS[kind] * curving + SQUEEZE[kind] * (squeezing + 0.05 * shearing) + 1e-5 * np.eye(NODES**2)
    )
