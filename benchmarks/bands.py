"""Pages of scanned maths, read by the embedded model formula by formula, and in bands.

    python benchmarks/bands.py CORPUS SCORER [--every 4]

CORPUS and SCORER are as for run.py. A band is a slice of the page, cut where no line is, and is read as `--mode full`
reads a page.
"""

import argparse
import io
import json
import subprocess
import tempfile
import time
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from statistics import mean

import numpy as np
import pypdfium2 as pdfium
from tools import peer_python

import leanpage

BANDS, SCALE = 4, 3


def bands_of(path: Path) -> Iterator[bytes]:
    page = pdfium.PdfDocument(path)[0].render(SCALE).to_pil().convert("L")
    ink = abs(np.diff(np.array(page, int), axis=1)).sum(axis=1)
    ink, step = np.convolve(ink, np.ones(7), "same"), page.height // BANDS
    starts = range(step - step // 5, (BANDS - 1) * step, step)
    for top, bottom in pairwise([0, *(at + ink[at : at + 2 * step // 5].argmin() for at in starts), page.height]):
        page.crop((0, top, page.width, bottom)).save(band := io.BytesIO(), "PNG")
        yield band.getvalue()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("scorer", type=Path)
    parser.add_argument("--every", type=int, default=4, help="one page in so many is read")
    given = parser.parse_args()
    pages = sorted((given.corpus / "olm-old-math" / "input").iterdir())[:: given.every]
    print("| Read | Score | Tokens | Seconds |\n|---|---|---|---|")
    for name, mode, parts in (("By formula", "auto", lambda path: [path]), ("In bands", "full", bands_of)):
        tokens, started = 0, time.perf_counter()
        with tempfile.TemporaryDirectory() as outputs, leanpage.Converter(mode=mode, no_cache=True) as converter:
            for path in pages:
                documents = [converter.convert(part) for part in parts(path)]
                tokens += sum(one.usage.input_tokens + one.usage.output_tokens for one in documents)
                Path(outputs, f"{path.stem}.md").write_text("\n".join(one.to_markdown() for one in documents), "utf-8")
            seconds, scorer = time.perf_counter() - started, given.scorer.with_name("score-olmocr.py")
            scores = json.loads(
                subprocess.check_output([peer_python("olmocr"), scorer, given.corpus, outputs, "--json"])
            )
        score = mean(scores["pages"][path.stem] for path in pages)
        print(f"| {name} | {score:.2f} | {tokens:,} | {seconds:.0f} |", flush=True)


if __name__ == "__main__":
    main()
