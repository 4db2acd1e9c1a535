"""Typesets one page of each text in a folder, as a PDF and as a scan, converts them, and prints the error rates.

    python benchmarks/languages.py TEXTS WORK [--forms digital,scans] [--only arb,tha] [--producer chromium]

TEXTS holds a file for each language, named by its ISO 639 code as in `tha.txt` or `cmn_hans.txt`, with one paragraph
a line. WORK gets `truth/`, `digital/`, `scans/` and `output/`; what is there already is not typeset again.
Needs the Noto fonts and the producer's program. No language is named to leanpage.
"""

import argparse
import io
import unicodedata
from pathlib import Path

import numpy as np
import pypdfium2
from PIL import Image, ImageFilter
from producers import PRODUCERS, Text
from rapidfuzz.distance import Levenshtein

import leanpage
from leanpage.languages.names import language_tag

PAGE_LETTERS = 2200  # a wide letter counts twice
PARAGRAPH_LETTERS = 90  # the room that a paragraph's end takes
SCAN_DPI, SCAN_SKEW, SCAN_BLUR, SCAN_NOISE, SCAN_QUALITY = 200, 0.6, 0.5, 6, 70
LIMITS = {"digital": 0.01, "scans": 0.05}
SUFFIXES = {"digital": "pdf", "scans": "jpg"}


def first_page(path: Path) -> Text:
    paragraphs, letters = [], 0
    for line in filter(None, map(str.strip, path.read_text(encoding="utf-8-sig").splitlines())):
        letters += PARAGRAPH_LETTERS + sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in line)
        if letters > PAGE_LETTERS and paragraphs:
            break
        paragraphs.append(line)
    return Text(language_tag(path.stem), paragraphs)


def scan(pdf: Path) -> bytes:
    """As an office scanner leaves it: grey, a little skewed, soft, noisy and compressed."""
    picture = pypdfium2.PdfDocument(pdf)[0].render(scale=SCAN_DPI / 72, grayscale=True).to_pil().convert("L")
    picture = picture.rotate(SCAN_SKEW, Image.Resampling.BICUBIC, fillcolor=255)
    pixels = np.asarray(picture.filter(ImageFilter.GaussianBlur(SCAN_BLUR)), dtype=float)
    pixels = pixels * 0.9 + 15 + np.random.default_rng(0).normal(0, SCAN_NOISE, pixels.shape)
    saved = io.BytesIO()
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(saved, "JPEG", quality=SCAN_QUALITY, dpi=(SCAN_DPI,) * 2)
    return saved.getvalue()


def prepare(texts: dict[str, Text], work: Path, producer: str, forms: list[str]) -> None:
    for folder in ("truth", "digital", "scans", "output"):
        (work / folder).mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        pdf, picture = work / "digital" / f"{name}.pdf", work / "scans" / f"{name}.jpg"
        if not (truth := work / "truth" / f"{name}.txt").exists():
            PRODUCERS[producer](text, pdf)
            while len(pypdfium2.PdfDocument(pdf.read_bytes())) > 1:
                text.paragraphs.pop()
                PRODUCERS[producer](text, pdf)
            truth.write_text("\n".join(text.paragraphs) + "\n", encoding="utf-8")
        if "scans" in forms and not picture.exists():
            picture.write_bytes(scan(pdf))


def comparable(text: str) -> str:
    """Composed, with single spaces, and without the characters that are never printed."""
    printed = "".join(char for char in text if unicodedata.category(char) != "Cf")
    return " ".join(unicodedata.normalize("NFC", printed).split())


def error_rate(truth: str, output: str) -> float:
    truth, output = comparable(truth), comparable(output)
    return Levenshtein.distance(truth, output) / len(truth)


def measure(name: str, work: Path, form: str) -> tuple[str, str, float]:
    """The readers, the page's status and the character error rate."""
    try:
        document = leanpage.convert(
            work / form / f"{name}.{SUFFIXES[form]}", mode="fast", include_headers_footers=True, no_cache=True
        )
    except leanpage.InputError:
        return "none", "failed", 1.0
    page = document.pages[0]
    output = "\n".join(f"{block.marker or ''} {block.text}" for block in page.blocks)
    (work / "output" / f"{name}.{form}.txt").write_text(output, encoding="utf-8")
    readers = "+".join(sorted({block.reader for block in page.blocks})) or "none"
    return readers, page.status, error_rate((work / "truth" / f"{name}.txt").read_text(encoding="utf-8"), output)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("texts", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--forms", default="digital,scans")
    parser.add_argument("--only", help="names of texts, with commas between")
    parser.add_argument("--producer", default="chromium", choices=PRODUCERS)
    parser.add_argument("--typeset-only", action="store_true")
    arguments = parser.parse_args()
    forms, paths = arguments.forms.split(","), sorted(arguments.texts.glob("*.txt"))
    texts = {path.stem: first_page(path) for path in paths if path.stem in (arguments.only or path.stem).split(",")}
    prepare(texts, arguments.work, arguments.producer, forms)
    if arguments.typeset_only:
        return
    print("| Text | Form | Reader | Status | Character errors |\n|---|---|---|---|---|")
    totals = []
    for form in forms:
        within = silent = 0
        for name in texts:
            readers, status, rate = measure(name, arguments.work, form)
            within += rate <= LIMITS[form]
            silent += rate > LIMITS[form] and status == "ok"
            print(f"| {name} | {form} | {readers} | {status} | {rate:.1%} |", flush=True)
        totals.append(f"{form}: {within} of {len(texts)} within {LIMITS[form]:.0%}; {silent} beyond it with status ok")
    print("", *totals, sep="\n")


if __name__ == "__main__":
    main()
