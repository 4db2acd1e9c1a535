"""Draws pages, wears them, has OCR read them, and fits the two networks that say how well it did.

    python -m training.scans.train_quality WORK [--pages 420]

WORK keeps what OCR read. It needs PyTorch, Debian's packages in `training/packages.txt`, and Tesseract's packs.
"""

import argparse
import pickle
import random
import re
from collections import Counter
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from leanpage.document.content import UNREAD, Origin, Word
from leanpage.document.text import letters_a_word, word_count
from leanpage.ocr import quality, reader
from leanpage.ocr.decoding.lexicon import FLATTENING, word_counts
from training.layout.wording import Wording
from training.lines import HANDS, faces_in, words_of
from training.scans import wear

EM, WIDTH = 32, 1000
LANGUAGES = {
    "en": 10,
    "fr": 3,
    "de": 2,
    "es": 2,
    "pl": 1,
    "fi": 1,
    "zh": 2,
    "ja": 1,
    "ru": 1,
    "ko": 1,
    "ar": 1,
    "th": 1,
}
SCRIPTS = {"zh": "Hani", "ja": "Hani", "ru": "Cyrl", "ko": "Hang", "ar": "Arab", "th": "Thai"}
HELD_OUT = 5  # one page in so many


@cache
def vocabulary(language: str) -> tuple[list[str], list[float] | None]:
    if counts := word_counts(language):
        return list(counts), np.cumsum(np.array([*counts.values()]) ** (FLATTENING + 0.15)).tolist()
    return words_of(language, SCRIPTS.get(language, "Latn")), None


@cache
def fonts(language: str, is_hand: bool) -> list[str]:
    needed = {ord(char) for word in vocabulary(language)[0][::50] for char in word}
    faces = [face for face in all_faces() if len(needed & face.characters) > 0.9 * len(needed)]
    if language not in SCRIPTS:
        faces = [face for face in faces if not re.match(r"Noto \w+ (?!Mono|Disp)", face.family)]
    return [face.path for face in faces if bool(HANDS.search(face.path.lower())) == is_hand] or fonts(language, False)


all_faces = cache(lambda: faces_in([Path("/usr/share/fonts")]))


def drawn_page(seed: int) -> tuple[np.ndarray, str]:
    chance, noise = random.Random(seed), np.random.default_rng(seed)
    [language] = chance.choices(list(LANGUAGES), LANGUAGES.values())
    is_hand = language not in SCRIPTS and chance.random() < 0.3
    font, wording = ImageFont.truetype(chance.choice(fonts(language, is_hand)), EM), Wording(chance, "en")
    known, weights = vocabulary(language)
    figures, space = chance.choice([0.02, 0.05, 0.5]), "" if language in ("zh", "ja", "th") else " "

    def word() -> str:
        if chance.random() < figures:
            return wording.fill(["##", "{amount}", "{code}", "{year}", "#.#%"]) + " " * (not space)
        if weights and chance.random() < 0.08:  # a name, which no list has
            return chance.choice(vocabulary("fi")[0]).capitalize()
        [text] = chance.choices(known, cum_weights=weights)
        return text + chance.choice([""] * 12 + [",", "."]) * bool(space)

    leading, count, lines = EM * chance.uniform(1.15, 1.7), chance.randint(6, 14), []
    page = Image.new("L", (WIDTH, round(count * leading) + 7 * EM), 255)
    for row in range(count):
        line, room = word(), (WIDTH - 4 * EM) * chance.choice([1, 1, 1, chance.random()])
        while font.getlength(longer := line + space + word()) < room:
            line = longer
        ImageDraw.Draw(page).text((2 * EM, EM + row * leading), line, 0, font)
        lines.append(line)
    picture = np.array(page, np.float32) / 255
    if chance.random() < 0.25:
        part = picture[-5 * EM : -EM, 2 * EM : chance.randint(8, 28) * EM]
        part[:] = (0.5 + 0.3 * wear.smooth_noise(part.shape, chance.uniform(5, 40), noise)).clip(0, 1)
    if is_hand:
        picture = wear.displaced(picture, EM * chance.uniform(0.25, 0.6), EM * chance.uniform(0.02, 0.075), noise)
    return worn(picture, chance, noise), " ".join(lines)


def worn(page: np.ndarray, chance: random.Random, noise: np.random.Generator) -> np.ndarray:
    strength = chance.choice([0.3, 0.7, 1.0, 1.4, 1.9])
    if chance.random() < 0.6:
        page = wear.badly_printed(page, EM, min(strength, 1.4), noise)
    if chance.random() < 0.25:  # out of focus, or washed out, in one part
        lost = wear.blurred(page, EM * chance.uniform(0.08, 0.25)) if chance.random() < 0.6 else 0.93 + 0.07 * page
        share = (3 * wear.smooth_noise(page.shape, 500, noise)).clip(0, 1)
        page = share * lost + (1 - share) * page
    if chance.random() < 0.25:
        page = wear.photographed(page, chance.random(), noise)
    scale = chance.choice([1, 0.7, 0.5, chance.uniform(0.2, 0.45)])
    page = cv2.resize(page.astype(np.float32), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return np.dstack([wear.captured(page, EM * max(scale, 0.5), strength, noise)] * 3)


def rightness(words: list[Word], truth: str) -> list[float]:
    """A stop counts for nothing. Text without spaces is judged piece by piece."""
    left, unspaced, found = Counter(word.strip(".,") for word in truth.split()), truth.replace(" ", ""), []
    for text in (word.text.strip(".,;:'") for word in words):
        if step := letters_a_word(text):
            found.append(np.mean([text[at : at + step] in unspaced for at in range(0, len(text), step)]))
        else:
            found.append(float(left[text] > 0 or (bool(letters_a_word(truth)) and text in unspaced)))
            left[text] -= 1
    return found


def read_page(work: Path, seed: int) -> tuple[list[Word], bool, tuple[float, float], str]:
    """The words, whether they are handwritten, the two rough counts of missed ones, and the truth."""
    if not (kept := work / f"{seed}.pickle").exists():
        ocr, (pixels, truth) = reader.Ocr(), drawn_page(seed)
        with patch.object(reader, "rate_words"), patch.object(reader, "missed_words") as asked:
            view = ocr.view(pixels)
            scan = ocr.read(view.pixels, Origin.SCAN, lines=view.lines)
            ocr.as_print(scan, view.pixels, is_creased=bool(view.flat))
        words, *counts = asked.call_args.args
        kept.write_bytes(pickle.dumps((words, scan.handwritten, counts, truth)))
    return pickle.loads(kept.read_bytes())


def fitted(name: str, features: np.ndarray, truth: np.ndarray, weights: np.ndarray, width: int) -> dict:
    import torch

    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.Linear(features.shape[1], width), torch.nn.Tanh(), torch.nn.Linear(width, 1))
    optimiser = torch.optim.Adam(network.parameters(), 0.02, weight_decay=2e-4)
    features, truth, weights = (torch.tensor(np.float32(part)) for part in (features, truth, weights / weights.mean()))
    for _ in range(1500):
        optimiser.zero_grad()
        torch.nn.functional.binary_cross_entropy_with_logits(network(features)[:, 0], truth, weights).backward()
        optimiser.step()
    return {f"{name}{at}": part.detach().numpy() for at, part in enumerate(network.parameters())}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("--pages", type=int, default=420)
    parser.add_argument("--workers", type=int, default=2)
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    with get_context("spawn").Pool(arguments.workers) as pool:
        pages = pool.starmap(read_page, [(arguments.work, seed) for seed in range(arguments.pages)], 1)
    pages = [page for page in pages if page[0]]
    is_taught = np.arange(len(pages)) % HELD_OUT > 0
    features = [quality.word_features(words, reader.Ocr().lexicon(words), is_hand) for words, is_hand, *_ in pages]
    right = [np.array(rightness(words, truth)) for words, *_, truth in pages]
    counts = [np.array([word_count(word.text) for word in words]) for words, *_ in pages]
    weights = [count * [UNREAD not in word.text for word in page[0]] for count, page in zip(counts, pages, strict=True)]
    taught = (np.concatenate([one[at] for at in np.flatnonzero(is_taught)]) for one in (features, right, weights))
    arrays = fitted("word", *taught, width=12)
    with patch.object(quality, "_weights", lambda: arrays):
        for words, is_hand, *_ in pages:
            quality.rate_words(words, reader.Ocr().lexicon(words), is_hand)
        read = np.array([count.sum() for count in counts])
        whole = np.maximum([sum(map(word_count, truth.split())) for *_, truth in pages], read)
        features = np.concatenate([quality.page_features(words, *rough) for words, _, rough, _ in pages])
        arrays |= fitted("page", features[is_taught], (1 - read / whole)[is_taught], np.ones(is_taught.sum()), width=4)
        missed = [quality.missed_words(words, *rough) for words, _, rough, _ in pages]
    expected = [count @ [word.quality for word in page[0]] for count, page in zip(counts, pages, strict=True)]
    said, true = (expected / (read + missed))[~is_taught], (list(map(np.dot, counts, right)) / whole)[~is_taught]
    print(f"on {len(true)} pages that were held out, quality is off by {abs(said - true).mean():.3f} on average")
    for low in np.arange(0, 1, 0.2):
        own = (said >= low) & (said < low + 0.2)
        print(f"quality from {low:.1f}: {own.sum()} pages, said {said[own].mean():.2f}, true {true[own].mean():.2f}")
    np.savez(quality.WEIGHTS_FILE, **arrays)


if __name__ == "__main__":
    main()
