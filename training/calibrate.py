"""Measures the range of each channel in the two OCR networks, which they need to work on 8-bit integers.

    python training/calibrate.py FONT_FOLDER...

It draws its own lines and pages, from a seed, in the fonts of `packages.txt`. It takes about a minute.
"""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np
from lines import Typesetter, faces_in
from scans.wear import photographed, smooth_noise

from leanpage.languages.scripts import HAN, LATIN
from leanpage.ocr import networks
from leanpage.ocr.networks import STRIP_HEIGHT
from leanpage.ocr.quantisation import RANGES, convolutions
from leanpage.ocr.recognition import QUICK_HEIGHT, network_input
from leanpage.runtime.loading import core, openvino

SEED, LINES, PAGES, SIDE = 0, 600, 60, 512


def lines(setter: Typesetter, count: int) -> Iterator[np.ndarray]:
    chance = setter.noise
    for _ in range(count):
        script = setter.random.choice([LATIN, LATIN, LATIN, HAN, HAN, setter.random.choice(setter.scripts)])
        strip = setter.line(script, int(chance.integers(30, 500)))[0]
        yield tinted(strip, chance) if chance.random() < 0.3 else strip


def pages(setter: Typesetter) -> Iterator[np.ndarray]:
    """Lines of any size among frames and blots, some of them photographed."""
    chance = setter.noise
    for _ in range(PAGES):
        page, top, size = np.full((SIDE, SIDE, 3), 255, np.uint8), 0, chance.uniform(0.2, 0.6)
        if chance.random() < 0.3:
            shades = [smooth_noise((SIDE, SIDE), chance.uniform(2, 60), chance) for _ in range(3)]
            page = (128 + 60 * np.dstack(shades)).clip(0, 255).astype(np.uint8)
        for strip in lines(setter, 30):
            scale = size * chance.choice([1, 1, 1, 1, 3])
            strip = cv2.resize(strip, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            left = int(chance.integers(SIDE // 2))
            room = page[top : top + len(strip), left : left + strip.shape[1]]
            room[:] = strip[: room.shape[0], : room.shape[1]]
            top += len(strip) + int(chance.choice([0, 0, 2, 30]))
        for _ in range(chance.integers(6)):
            left, top, right, bottom = chance.integers(0, SIDE, 4).tolist()
            cv2.rectangle(page, (left, top), (right, bottom), chance.integers(0, 200, 3).tolist(), 1)
        if chance.random() < 0.3:
            gray = photographed(page[..., 1].astype(np.float32) / 255, 1.0, chance)[:SIDE, :SIDE]
            page = tinted(np.dstack([255 * gray] * 3), chance)
        yield np.ascontiguousarray(np.rot90(page, chance.choice([0, 0, 0, 1])))


def tinted(pixels: np.ndarray, chance: np.random.Generator) -> np.ndarray:
    return (pixels * chance.uniform(0.3, 1.2, 3) + chance.uniform(0, 90, 3)).clip(0, 255).astype(np.uint8)


def ranges(name: str, model, pictures: Iterable[np.ndarray]) -> dict[str, np.ndarray]:
    """For each convolution, the least, the greatest and the mean value of each channel that it takes."""
    inputs = [openvino().opset13.result(node.input_value(0)) for node in convolutions(model)]
    probe = core().compile_model(
        openvino().Model(inputs, model.get_parameters()), "CPU", {"INFERENCE_PRECISION_HINT": "f32"}
    )
    request, seen = probe.create_infer_request(), [[] for _ in inputs]
    for picture in pictures:
        request.infer([picture[None]])
        for found, tensor in zip(seen, request.output_tensors, strict=True):
            values = tensor.data[0]
            found.append((values.min(axis=(1, 2)), values.max(axis=(1, 2)), values.mean(axis=(1, 2))))
    return {
        f"{name}.{number}": np.array([found[:, 0].min(0), found[:, 1].max(0), found[:, 2].mean(0)])
        for number, found in enumerate(map(np.array, seen))
    }


if __name__ == "__main__":
    setter = Typesetter(faces_in(list(map(Path, sys.argv[1:]))), SEED)
    strips = (
        network_input(one, setter.random.choice([QUICK_HEIGHT] * 3 + [STRIP_HEIGHT])) for one in lines(setter, LINES)
    )
    found = {}
    for name, edit, pictures in (
        (networks.DETECTOR, networks.edited_detector, pages(setter)),
        (networks.RECOGNISER, networks.edited_recogniser, strips),
    ):
        found |= ranges(name, edit(core().read_model(networks.shipped_file(name))).networks[0], pictures)
    np.savez_compressed(RANGES, **found)
