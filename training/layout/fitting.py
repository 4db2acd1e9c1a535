"""Trains a network that `leanpage.layout.network` runs."""

import random
from collections.abc import Sequence
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn.functional import cross_entropy, dropout

from leanpage.layout.network import ROUNDS, Graph, Network

WEIGHTS = Path(__file__).parents[2] / "src/leanpage/layout/weights"
UNKNOWN = -1  # a node's class
RATE, DECAY, SMOOTHING = 4e-3, 0.05, 0.02
# Made-up pages are tidier than real ones. Hiding and blurring their features keeps any one from being trusted alone.
HIDDEN_SHARE, NOISE, DROPOUT = 0.08, 0.12, 0.1

Sample = tuple[Graph, np.ndarray]


class Recipe(NamedTuple):
    members: int
    width: int
    epochs: int
    batch: int  # graphs


class Member(nn.Module):
    def __init__(self, like: Graph, width: int, classes: int) -> None:
        super().__init__()
        heard = (like.neighbours.shape[1] + 3) * width
        sizes = [(like.features.shape[1], width), *[(heard, width)] * ROUNDS, (width, classes)]
        self.layers = nn.ModuleList(nn.Linear(*size) for size in sizes)

    def forward(self, features: torch.Tensor, neighbours: torch.Tensor, groups: torch.Tensor) -> torch.Tensor:
        if self.training:
            features = (features + NOISE * torch.randn_like(features)) * (torch.rand_like(features) > HIDDEN_SHARE)
        state = self.layers[0](features).relu()
        for layer in self.layers[1:-1]:
            seen = dropout(state, DROPOUT, self.training)
            around = nn.functional.pad(seen, (0, 0, 0, 1)).index_select(0, neighbours.flatten()).view(len(seen), -1)
            means = [_means(seen, numbers) for numbers in groups.T]
            state = state + layer(torch.cat([seen, around, *means], dim=1)).relu()
        return self.layers[-1](state)


def _means(state: torch.Tensor, groups: torch.Tensor) -> torch.Tensor:
    sizes = torch.bincount(groups).clamp(min=1)
    sums = torch.zeros(len(sizes), state.shape[1]).index_add(0, groups, state)
    return (sums / sizes[:, None]).index_select(0, groups)


def _batch(samples: list[Sample], mean: np.ndarray, spread: np.ndarray) -> list[torch.Tensor]:
    """Several graphs as one. A missing neighbour is the row after the last."""
    starts = np.cumsum([0, *(len(truth) for _, truth in samples)])
    placed = [(graph, start) for (graph, _), start in zip(samples, starts, strict=False)]
    parts = (
        [(graph.features - mean) / spread for graph, _ in placed],
        [np.where(graph.neighbours < 0, starts[-1], graph.neighbours + start) for graph, start in placed],
        [np.stack([graph.groups, np.zeros_like(graph.groups)], axis=1) + start for graph, start in placed],
        [truth for _, truth in samples],
    )
    return [torch.from_numpy(np.concatenate(part)) for part in parts]


def _trained(samples: list[Sample], scaling: list[np.ndarray], classes: int, recipe: Recipe, seed: int) -> Member:
    torch.manual_seed(seed)
    member, chance = Member(samples[0][0], recipe.width, classes), random.Random(seed)
    steps = recipe.epochs * len(samples) // recipe.batch
    optimiser = torch.optim.AdamW(member.parameters(), RATE, weight_decay=DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, total_steps=steps, pct_start=0.1)
    for _ in range(steps):
        *graph, truth = _batch(chance.sample(samples, recipe.batch), *scaling)
        optimiser.zero_grad()
        cross_entropy(member(*graph), truth, ignore_index=UNKNOWN, label_smoothing=SMOOTHING).backward()
        optimiser.step()
        schedule.step()
    return member.eval()


@torch.no_grad()
def _arrays(members: list[Member], held_out: list[Sample], scaling: list[np.ndarray]) -> dict[str, np.ndarray]:
    """Each has a row for each member. The scaling of the inputs, and the best temperature, are folded in."""
    *graph, truth = _batch(held_out, *scaling)
    scores = torch.stack([member(*graph) for member in members]).mean(dim=0)
    heat = min(np.arange(0.5, 2, 0.05), key=lambda heat: cross_entropy(scores / heat, truth, ignore_index=UNKNOWN))
    mean, spread = map(torch.from_numpy, scaling)
    for first, *_, last in (member.layers for member in members):
        first.weight /= spread
        first.bias -= first.weight @ mean
        last.weight /= heat
        last.bias /= heat
    arrays = {}
    for at, layers in enumerate(zip(*(member.layers for member in members), strict=True)):
        arrays[f"weights{at}"] = np.stack([layer.weight.numpy().T for layer in layers]).astype(np.float16)
        arrays[f"biases{at}"] = np.stack([layer.bias.numpy()[None] for layer in layers]).astype(np.float16)
    return arrays


def _report(network: Network, held_out: list[Sample], classes: Sequence[object]) -> None:
    truth = np.concatenate([truth for _, truth in held_out])
    probabilities = np.concatenate([network(graph) for graph, _ in held_out])[truth != UNKNOWN]
    truth, chosen, sureness = truth[truth != UNKNOWN], probabilities.argmax(axis=1), probabilities.max(axis=1)
    for number, name in enumerate(classes):
        is_true, is_chosen = truth == number, chosen == number
        score = 2 * np.sum(is_true & is_chosen) / (is_true.sum() + is_chosen.sum())
        print(f"  {name}: F1 {score:.3f} on {is_true.sum()}")
    for low, high in ((0, 0.6), (0.6, 0.8), (0.8, 0.95), (0.95, 1.01)):
        among = (low <= sureness) & (sureness < high)
        print(
            f"  said {sureness[among].mean():.2f}, right {np.mean(chosen[among] == truth[among]):.2f} of {among.sum()}"
        )


def train(name: str, files: list[list[Sample]], classes: Sequence[object], recipe: Recipe) -> None:
    """A tenth of the files is held out, to calibrate the probabilities and to report on."""
    held_out = [sample for file in files[::10] for sample in file]
    samples = [sample for at, file in enumerate(files) if at % 10 for sample in file]
    features = np.concatenate([graph.features for graph, _ in samples])
    print(f"{name}: {len(features)} nodes in {len(samples)} graphs")
    scaling = [features.mean(axis=0), np.maximum(features.std(axis=0), 0.15)]
    torch.set_num_threads(1)  # the layers are too small to share out
    with get_context("fork").Pool(2) as pool:
        jobs = [(samples, scaling, len(classes), recipe, seed) for seed in range(recipe.members)]
        arrays = _arrays(pool.starmap(_trained, jobs), held_out, scaling)
    np.savez_compressed(WEIGHTS / f"{name}.npz", **arrays)
    _report(Network(arrays), held_out, classes)
