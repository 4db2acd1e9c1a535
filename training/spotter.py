"""Trains the small network that tells a line's script from the recogniser's inner layers.

    python training/spotter.py WORK FONTS... [--lines 20000]

FONTS are folders; fonts.txt lists those of the shipped weights. WORK keeps the drawn lines' features, so
that a second run only trains. Needs fontconfig, and FriBiDi for Pillow's text shaping.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
from lines import Typesetter, faces_in

from leanpage.languages.scripts import HAN, LATIN, MARKED_LATIN
from leanpage.ocr import networks
from leanpage.ocr.recognition import FRAME_WIDTH, QUICK_HEIGHT, network_input
from leanpage.ocr.script_spotting import TURNED, WEIGHTS_FILE

SHARES = {LATIN: 14, TURNED: 6, HAN: 4, "Cyrl": 4, "Arab": 3, "Grek": 2.5, MARKED_LATIN: 3, "Hang": 1.5, "Deva": 1.5}
SHARES |= {"Thai": 2, "Hebr": 2, "Armn": 1.5, "Ethi": 1.5}
SHARES |= dict.fromkeys(("Cans", "Cher", "Syrc", "Thaa", "Tibt"), 0.4)
WIDTHS = (75, 120, 180, 230, 256, 256, 400, 400, 740)
LINES_A_FILE, WINDOW = 1000, networks.WINDOW_FRAMES * FRAME_WIDTH
HIDDEN, EPOCHS, BATCH, RATE, DECAY, DROPOUT, SMOOTHING = 256, 14, 512, 2e-3, 0.05, 0.15, 0.01


def draw(typesetter: Typesetter, path: Path) -> None:
    scripts = [*typesetter.scripts, TURNED]
    chosen = typesetter.random.choices(scripts, [SHARES.get(script, 1) for script in scripts], k=LINES_A_FILE)
    lines = [typesetter.line(script, typesetter.random.choice(WIDTHS)) for script in chosen]
    frames = networks.recogniser("auto")([network_input(strip, QUICK_HEIGHT) for strip, _, _ in lines])
    shapes, classes, numbers, held_out = [], [], [], []
    for number, ((_, columns, is_held_out), found) in enumerate(zip(lines, frames, strict=True)):
        for window, shape in zip(range(0, len(columns) - WINDOW // 2, WINDOW), found.shapes, strict=False):
            shapes.append(shape.astype(np.float16))
            classes.append(Counter(columns[window : window + WINDOW]).most_common(1)[0][0])
            numbers.append(number)
            held_out.append(is_held_out)
    np.savez(path, shapes=shapes, classes=classes, numbers=numbers, held_out=held_out)


def train(shapes: np.ndarray, classes: np.ndarray, count: int) -> list[np.ndarray]:
    """One hidden layer, by AdamW. The scaling of the inputs is folded into it."""
    random, mean, spread = np.random.default_rng(0), shapes[::7].mean(axis=0), shapes[::7].std(axis=0) + 1e-3
    sizes = [(shapes.shape[1], HIDDEN), (HIDDEN,), (HIDDEN, count), (count,)]
    weights = [(random.normal(0, size[0] ** -0.5, size) * (len(size) - 1)).astype(np.float32) for size in sizes]
    speeds, sizes_squared = ([np.zeros_like(weight) for weight in weights] for _ in range(2))
    steps = EPOCHS * len(shapes) // BATCH
    for step in range(1, steps + 1):
        rows = random.integers(len(shapes), size=BATCH)
        inputs = (shapes[rows] - mean) / spread
        inputs *= (random.random(inputs.shape, np.float32) > DROPOUT) / np.float32(1 - DROPOUT)
        hidden = np.maximum(inputs @ weights[0] + weights[1], 0)
        error = softmax(hidden @ weights[2] + weights[3]) - SMOOTHING / count
        error[np.arange(BATCH), classes[rows]] -= 1 - SMOOTHING
        back = (error @ weights[2].T) * (hidden > 0)
        slopes = inputs.T @ back, back.sum(axis=0), hidden.T @ error, error.sum(axis=0)
        rate = RATE * min(step / 100, 1 - step / steps)
        for weight, slope, speed, squared in zip(weights, slopes, speeds, sizes_squared, strict=True):
            speed += 0.1 * (slope - speed)
            squared += 0.01 * (slope**2 - squared)
            weight -= rate * (speed / (np.sqrt(squared) + 1e-6) + DECAY * weight)
    first = weights[0] / spread[:, None]
    return [first, weights[1] - mean @ first, weights[2], weights[3]]


def softmax(logits: np.ndarray) -> np.ndarray:
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def report(weights: list[np.ndarray], names: np.ndarray, shapes: np.ndarray, classes: np.ndarray, lines: np.ndarray):
    shares = softmax(np.maximum(shapes @ weights[0] + weights[1], 0) @ weights[2] + weights[3])
    pairs = [
        (names[np.bincount(classes[lines == line]).argmax()], names[shares[lines == line].sum(axis=0).argmax()])
        for line in np.unique(lines)
    ]
    wrong = Counter(f"{truth} as {found}" for truth, found in pairs if truth != found)
    print(f"in fonts held out: {(shares.argmax(axis=1) == classes).mean():.1%} of windows are right,", end=" ")
    print(f"and {1 - wrong.total() / len(pairs):.1%} of {len(pairs)} lines; {wrong.most_common(12)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("fonts", type=Path, nargs="+")
    parser.add_argument("--lines", type=int, default=20_000)
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    paths = [arguments.work / f"{number}.npz" for number in range(arguments.lines // LINES_A_FILE)]
    if missing := [path for path in paths if not path.exists()]:
        typesetter = Typesetter(faces_in(arguments.fonts), seed=int(missing[0].stem))
        for path in missing:
            draw(typesetter, path)
    files = list(map(np.load, paths))
    shapes = np.concatenate([file["shapes"] for file in files]).astype(np.float32)
    names, classes = np.unique(np.concatenate([file["classes"] for file in files]), return_inverse=True)
    lines = np.concatenate([file["numbers"] + number * LINES_A_FILE for number, file in enumerate(files)])
    held_out = np.concatenate([file["held_out"] for file in files])
    weights = train(shapes[~held_out], classes[~held_out], len(names))
    report(weights, names, shapes[held_out], classes[held_out], lines[held_out])
    weights = train(shapes, classes, len(names))
    np.savez(WEIGHTS_FILE, *(weight.astype(np.float16) for weight in weights), classes=names)


if __name__ == "__main__":
    main()
