"""Trains the network that marks formulas on a scan, from the pages that `print_maths` printed.

    python -m training.scans.train_maths WORK [--steps 2800]

It needs PyTorch.
"""

import argparse
import ctypes
from collections import defaultdict
from multiprocessing import Pool
from pathlib import Path

import cv2
import numpy as np
import pypdfium2 as pdfium
import torch
from torch import nn
from torch.nn import functional

from leanpage.ocr.maths.design import CELL, EM, INSET, LAYERS, ink_of
from training.scans import wear

WEIGHTS = Path(__file__).parents[2] / "src/leanpage/ocr/maths/marker.npz"
POINTS, SCALE = 10, 2.6  # the em of the pages, and the pixels to a point at which they are drawn
HEIGHT, WIDTH, BATCH = 192, 320, 16
HELD_OUT = 15  # one file in so many

Page = tuple[np.ndarray, np.ndarray]  # its picture, packed, and the boxes of its formulas


def formula_boxes(page: pdfium.PdfPage) -> np.ndarray:
    """A word of `maths_pages` has no blue in it."""
    parts = defaultdict(list)
    for part in page.get_objects():
        color = [ctypes.c_uint() for _ in range(4)]
        pdfium.raw.FPDFPageObj_GetFillColor(part, *color)
        if color[2].value:
            left, bottom, right, top = part.get_bounds()
            parts[tuple(channel.value for channel in color)].append((left, -top, right, -bottom))
    boxes = [[*np.min(found, axis=0)[:2], *np.max(found, axis=0)[2:]] for found in parts.values()]
    return SCALE * (np.reshape(boxes, (-1, 4)) + np.array([0, 1, 0, 1]) * page.get_height())


def pages_of(path: Path) -> list[Page]:
    return [
        (
            cv2.imencode(".png", page.render(SCALE, grayscale=True).to_numpy())[1],
            formula_boxes(page) if path.name.startswith("maths") else np.zeros((0, 4)),
        )
        for page in pdfium.PdfDocument(path)
    ]


class Crops(torch.utils.data.Dataset):
    def __init__(self, pages: list[Page], count: int) -> None:
        self.pages, self.count = pages, count

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, seed: int) -> tuple[np.ndarray, np.ndarray]:
        chance = np.random.default_rng(seed)
        packed, boxes = self.pages[chance.integers(len(self.pages))]
        page = cv2.imdecode(packed, cv2.IMREAD_GRAYSCALE)
        zoom = EM / (POINTS * SCALE) * chance.uniform(0.78, 1.35) * np.array([chance.uniform(0.9, 1.15), 1])
        size = np.round(np.array([WIDTH, HEIGHT]) / zoom).astype(int)
        middle = chance.uniform(0.25, 0.75) * page.shape[1], chance.uniform(0.1, 0.9) * page.shape[0]
        to_crop = cv2.getRotationMatrix2D(middle, chance.normal(0, 0.25), 1)
        to_crop[:, 2] += size / 2 - middle
        crop = cv2.warpAffine(page, to_crop, tuple(size), borderValue=255).astype(np.float32) / 255
        if chance.random() < 0.75:
            crop = wear.badly_printed(crop, POINTS * SCALE, chance.random(), chance)
        crop = wear.captured(crop, POINTS * SCALE, chance.random(), chance)
        truth = np.zeros((HEIGHT // CELL, WIDTH // CELL), np.float32)
        for corners in (boxes.reshape(-1, 2, 2) @ to_crop[:, :2].T + to_crop[:, 2]) * zoom:
            inset = np.array([0, min(INSET * EM, 0.15 * (corners[1, 1] - corners[0, 1]))])
            (left, top), (right, bottom) = np.round((corners + np.array([inset, -inset])) / CELL).astype(int).clip(0)
            truth[top:bottom, left:right] = 1
        return ink_of(cv2.resize(crop, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA))[None], truth[None]


class Marker(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers, channels = nn.ModuleList(), 1
        for layer in LAYERS:
            channels += 0 if layer.joins is None else LAYERS[layer.joins].channels
            convolution = nn.Conv2d(channels, layer.channels, 3, layer.stride, layer.dilation, layer.dilation)
            self.layers.append(nn.Sequential(convolution, nn.BatchNorm2d(channels := layer.channels)))
        self.head = nn.Conv2d(channels, 4, 3, padding=1)

    def forward(self, state: torch.Tensor) -> torch.Tensor:
        outputs = []
        for layer, step in zip(LAYERS, self.layers, strict=True):
            if layer.joins is not None:
                state = torch.cat([functional.interpolate(state, scale_factor=2), outputs[layer.joins]], dim=1)
            outputs.append(state := step(state).relu())
        return functional.pixel_shuffle(self.head(state), 2)

    def arrays(self) -> list[np.ndarray]:
        fused = [*(nn.utils.fuse_conv_bn_eval(*step) for step in self.layers), self.head]
        return [part.detach().half().numpy() for one in fused for part in (one.weight, one.bias)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("--steps", type=int, default=2800)
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    arguments = parser.parse_args()
    cv2.setNumThreads(0)
    torch.manual_seed(0)
    with Pool() as pool:
        files = pool.map(pages_of, sorted(arguments.work.glob("*.pdf")), 1)

    def batches(is_held_out: bool, steps: int) -> torch.utils.data.DataLoader:
        pages = [page for at, file in enumerate(files) if (at % HELD_OUT == 0) == is_held_out for page in file]
        return torch.utils.data.DataLoader(Crops(pages, steps * BATCH), BATCH, num_workers=1)

    marker = Marker().to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(marker.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, total_steps=arguments.steps, pct_start=0.15)
    for step, (ink, truth) in enumerate(batches(False, arguments.steps)):
        # What matters most is where one formula ends, and the next begins.
        edges = functional.max_pool2d(truth, 5, 1, 2) - truth
        loss = functional.binary_cross_entropy_with_logits(marker(ink), truth, 1 + truth + 2 * edges)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        if step % 1000 == 0:
            print(f"step {step}: loss {loss.item():.3f}", flush=True)
    marker.eval()
    with torch.no_grad():
        pairs = [(marker(ink) > 0, truth > 0) for ink, truth in batches(True, 50)]
    both, either = sum((a & b).sum() for a, b in pairs), sum((a | b).sum() for a, b in pairs)
    print(f"intersection over union, on files that were held out: {both / either:.3f}")
    np.savez_compressed(arguments.out, *marker.arrays())


if __name__ == "__main__":
    main()
