"""Compares the embedded engine with transformers in f32. Needs leanpage, torch and transformers in one environment.

python parity.py [--precision f32] [--prompt TEXT --tiles ACROSS DOWN PICTURE ...]

The engine rounds its weights, so it may choose differently where two tokens are nearly tied. A disagreement is real
if the input differs, or if transformers, reading the engine's answer, finds one of its tokens clearly second best.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFont
from rapidfuzz.distance import Indel
from transformers import AutoModelForImageTextToText, AutoProcessor

from leanpage.vlm.engines import hub
from leanpage.vlm.engines.granite.engine import GraniteEngine
from leanpage.vlm.engines.granite.model import END_TOKEN, GRANITE_DOCLING, TILE_PIXELS, TOKENIZER_FILE
from leanpage.vlm.engines.granite.prompt import Vocabulary, cut_tiles
from leanpage.vlm.engines.protocol import Call, Finish, Request

MOST_TOKENS = 400
CLEARLY_LIKELIER = 2.0  # times
PAGE_PROMPT, A4_TILES = "Convert this page to docling.", (3, 4)
ROWS = [("Item", "Count", "Price"), ("Copper pipe", "12", "48.60"), ("Valve", "3", "17.25"), ("Solder", "1", "9.99")]
LINES = [
    "The harbour was dredged in 1887, and again after the flood of 1921.",
    "Boats of up to 4.5 metres draught can now reach the inner quay,",
    "where timber, salt and coal are landed on every working day.",
]


def drawn(size, texts, rules=()):
    image = Image.new("RGB", size, "white")
    draw = ImageDraw.Draw(image)
    for x, y, text, height in texts:
        draw.text((x, y), text, "black", ImageFont.load_default(height))
    for rule in rules:
        draw.line(rule, "black", 2)
    return image


def fixtures():
    cells = [(30 + 260 * x, 25 + 60 * y, text, 28) for y, row in enumerate(ROWS) for x, text in enumerate(row)]
    rules = [(10, y, 790, y) for y in range(10, 251, 60)] + [(x, 10, x, 250) for x in range(10, 791, 260)]
    table = drawn((800, 260), cells, rules)
    formula = drawn((330, 80), [(12, 18, "y = 3x", 40), (130, 8, "2", 26), (158, 18, "+ 5x - 7", 40)])
    prose = [(140, 260 + 38 * number, line, 26) for number, line in enumerate(LINES)]
    page = drawn((1240, 1754), [(140, 160, "The Inner Harbour", 44), *prose])
    page.paste(table, (140, 440))
    yield "formula", formula, (1, 1), "Convert formula to LaTeX."
    yield "table", table, (2, 2), "Convert table to OTSL."
    yield "text", page.crop((120, 240, 1020, 390)), (2, 1), PAGE_PROMPT
    yield "page", page, A4_TILES, PAGE_PROMPT


def stock_inputs(processor, image, tiles, prompt):
    """An upright A4 page goes in as it is. Other tilings have to be forced on the processor."""
    options = {}
    if tiles != A4_TILES or abs(image.height / image.width - 2**0.5) > 0.01:
        image = image.resize([TILE_PIXELS * count for count in tiles], Image.Resampling.LANCZOS)
        options = {"size": {"longest_edge": max(image.size)}, "do_image_splitting": tiles != (1, 1)}
    messages = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": prompt}]}]
    text = processor.apply_chat_template(messages, add_generation_prompt=True)
    return processor(text=text, images=[image], return_tensors="pt", **options)


class Comparison:
    def __init__(self, cache_folder, precision):
        folder = hub.download(GRANITE_DOCLING, lambda *_: None)
        self.engine = GraniteEngine(folder, cache_folder, precision)
        self.vocabulary = Vocabulary(folder / TOKENIZER_FILE)
        self.processor = AutoProcessor.from_pretrained(GRANITE_DOCLING.repo)
        self.model = AutoModelForImageTextToText.from_pretrained(GRANITE_DOCLING.repo, dtype=torch.float32)

    def agrees(self, name, image, tiles, prompt):
        inputs, picture = stock_inputs(self.processor, image, tiles, prompt), np.array(image)
        same_ids = inputs["input_ids"][0].tolist() == self.vocabulary.prompt(tiles, prompt).tokens
        stock_tiles = np.rint(inputs["pixel_values"][0].permute(0, 2, 3, 1).numpy() * 127.5 + 127.5)
        same_pixels = np.array_equal(stock_tiles, list(cut_tiles(picture, tiles)))

        pieces = []
        call = Call(Request(picture, tiles, prompt, MOST_TOKENS), lambda piece: pieces.append(piece) or True)
        (completion,) = self.engine.complete([call])
        answer = "".join(pieces)
        generated = self.model.generate(**inputs, max_new_tokens=MOST_TOKENS, do_sample=False, use_cache=True)
        stock_tokens = [token for token in generated[0, inputs["input_ids"].shape[1] :].tolist() if token != END_TOKEN]
        stock_answer = self.processor.tokenizer.decode(stock_tokens, clean_up_tokenization_spaces=False)

        odds = 1.0 if answer == stock_answer else self.worst_odds(inputs, pieces, completion.finish)
        similarity = Indel.normalized_similarity(answer, stock_answer)
        print(
            f"{name}: {completion.input_tokens} tokens in, {completion.output_tokens} out; same ids {same_ids}, "
            f"same pixels {same_pixels}, same answer {answer == stock_answer}, "
            f"similarity {similarity:.3f}, worst odds {odds:.2f}",
            flush=True,
        )
        if answer != stock_answer:
            print(f"  engine:       {answer!r}\n  transformers: {stock_answer!r}")
        return same_ids and same_pixels and odds < CLEARLY_LIKELIER

    def worst_odds(self, inputs, pieces, finish):
        """How many times likelier than the engine's token transformers finds its own, at worst."""
        tokens = [token for piece in pieces for token in self.vocabulary.encode(piece)]
        tokens = torch.tensor([tokens + [END_TOKEN] * (finish == Finish.END)])
        ids = torch.cat([inputs["input_ids"], tokens], 1)
        with torch.no_grad():
            logits = self.model(**{**inputs, "input_ids": ids, "attention_mask": torch.ones_like(ids)}).logits
        logits = logits[0, -tokens.shape[1] - 1 : -1]
        return (logits.max(1).values - logits.gather(1, tokens.T)[:, 0]).max().exp().item()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pictures", nargs="*", type=Path)
    parser.add_argument("--prompt", default=PAGE_PROMPT)
    parser.add_argument("--tiles", nargs=2, type=int, default=A4_TILES)
    parser.add_argument("--precision", choices=["auto", "f32"], default="auto")
    options = parser.parse_args()
    given = [(p.name, Image.open(p).convert("RGB"), tuple(options.tiles), options.prompt) for p in options.pictures]
    with tempfile.TemporaryDirectory() as cache_folder:
        comparison = Comparison(Path(cache_folder), options.precision)
        results = [comparison.agrees(*case) for case in given or fixtures()]
    print(f"{sum(results)} of {len(results)} agree")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
