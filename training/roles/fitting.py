"""Trains the networks that `leanpage.layout.roles.network` runs."""

import random
from multiprocessing import get_context

import numpy as np
import torch
from samples import UNKNOWN
from torch import nn

from leanpage.layout.roles.features import NEIGHBOURS, Graph
from leanpage.layout.roles.network import ROLES, ROUNDS

MEMBERS, WIDTH, EPOCHS, PAGES_A_STEP = 4, 64, 14, 32
RATE, DECAY, SMOOTHING = 4e-3, 0.05, 0.02
# Made-up pages are tidier than real ones. Hiding and blurring their features keeps any one from being trusted alone.
HIDDEN_SHARE, NOISE, DROPOUT = 0.08, 0.12, 0.1

Sample = tuple[Graph, np.ndarray]


class Member(nn.Module):
    def __init__(self, features: int) -> None:
        super().__init__()
        sizes = [(features, WIDTH), *[((NEIGHBOURS + 3) * WIDTH, WIDTH)] * ROUNDS, (WIDTH, len(ROLES))]
        self.layers = nn.ModuleList(nn.Linear(*size) for size in sizes)

    def forward(self, features: torch.Tensor, neighbours: torch.Tensor, groups: torch.Tensor) -> torch.Tensor:
        if self.training:
            features = (features + NOISE * torch.randn_like(features)) * (torch.rand_like(features) > HIDDEN_SHARE)
        state = self.layers[0](features).relu()
        for layer in self.layers[1:-1]:
            seen = nn.functional.dropout(state, DROPOUT, self.training)
            around = torch.cat([seen, torch.zeros(1, WIDTH)]).index_select(0, neighbours.flatten()).view(len(seen), -1)
            means = [_means(seen, numbers) for numbers in groups.T]
            state = state + layer(torch.cat([seen, around, *means], dim=1)).relu()
        return self.layers[-1](state)


def _means(state: torch.Tensor, groups: torch.Tensor) -> torch.Tensor:
    sizes = torch.bincount(groups).clamp(min=1)
    return (torch.zeros(len(sizes), WIDTH).index_add(0, groups, state) / sizes[:, None]).index_select(0, groups)


def _batch(samples: list[Sample], mean: np.ndarray, spread: np.ndarray) -> list[torch.Tensor]:
    """Several pages as one graph. A missing neighbour is the row after the last."""
    starts = np.cumsum([0, *(len(roles) for _, roles in samples)])
    placed = [(graph, start) for (graph, _), start in zip(samples, starts, strict=False)]
    parts = (
        [(graph.features - mean) / spread for graph, _ in placed],
        [np.where(graph.neighbours < 0, starts[-1], graph.neighbours + start) for graph, start in placed],
        [np.stack([graph.styles, np.zeros_like(graph.styles)], axis=1) + start for graph, start in placed],
        [roles for _, roles in samples],
    )
    return [torch.from_numpy(np.concatenate(part)) for part in parts]


def _trained(samples: list[Sample], mean: np.ndarray, spread: np.ndarray, seed: int) -> Member:
    torch.manual_seed(seed)
    member, chance, steps = Member(len(mean)), random.Random(seed), EPOCHS * len(samples) // PAGES_A_STEP
    optimiser = torch.optim.AdamW(member.parameters(), RATE, weight_decay=DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, total_steps=steps, pct_start=0.1)
    for _ in range(steps):
        *graph, roles = _batch(chance.sample(samples, PAGES_A_STEP), mean, spread)
        optimiser.zero_grad()
        nn.functional.cross_entropy(member(*graph), roles, ignore_index=UNKNOWN, label_smoothing=SMOOTHING).backward()
        optimiser.step()
        schedule.step()
    return member.eval()


def fitted(training: list[Sample], held_out: list[Sample]) -> dict[str, np.ndarray]:
    """Each array has a row for each member. The scaling of the inputs and the temperature are folded in."""
    features = np.concatenate([graph.features for graph, _ in training])
    mean, spread = features.mean(axis=0), np.maximum(features.std(axis=0), 0.15)
    torch.set_num_threads(1)  # the layers are too small to share out
    with get_context("fork").Pool(2) as pool:
        members = pool.starmap(_trained, [(training, mean, spread, seed) for seed in range(MEMBERS)])
    with torch.no_grad():
        *graph, roles = _batch(held_out, mean, spread)
        scores = torch.stack([member(*graph) for member in members]).mean(dim=0)
        heat = min(
            np.arange(0.5, 2, 0.05),
            key=lambda heat: nn.functional.cross_entropy(scores / heat, roles, ignore_index=UNKNOWN),
        )
        for member in members:
            first, last = member.layers[0], member.layers[-1]
            first.weight /= torch.from_numpy(spread)
            first.bias -= first.weight @ torch.from_numpy(mean)
            last.weight /= heat
            last.bias /= heat
        weights = {}
        for at, layers in enumerate(zip(*(member.layers for member in members), strict=True)):
            weights[f"weights{at}"] = np.stack([layer.weight.numpy().T for layer in layers]).astype(np.float16)
            weights[f"biases{at}"] = np.stack([layer.bias.numpy()[None] for layer in layers]).astype(np.float16)
    return weights
