"""Score, tokens, time and memory of leanpage's modes, and what drafts save.

    python benchmarks/modes.py CORPUS SCORER [--parts suites,full,drafts]

CORPUS and SCORER are as for run.py.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import timed

import leanpage
from leanpage.options.home import cache_folder
from leanpage.vlm.engines import hub
from leanpage.vlm.engines.granite.engine import Counters, GraniteEngine
from leanpage.vlm.engines.granite.model import GRANITE_DOCLING
from leanpage.vlm.engines.protocol import Call, Request
from leanpage.vlm.profiles.granite import GRANITE
from leanpage.vlm.profiles.profile import Piece, Task

SUITES = ("pages", "tables", "scans", "formulas", "handwriting", "chinese")
TABLES, MOST_CELLS = 10, 120  # for the drafts


def measure(name: str, suite: Path, scorer: Path, mode: str) -> None:
    with tempfile.TemporaryDirectory() as outputs:
        options = ["--mode", mode, "--to", "md,json", "--include-headers-footers", "--no-cache"]
        run = timed([sys.executable, "-m", "leanpage", "convert", suite / "input", "-o", outputs, *options])
        scores = json.loads(subprocess.check_output([sys.executable, scorer, suite, outputs, "--json"]))
        documents = [leanpage.Document.load(path) for path in Path(outputs).glob("*.json")]
    tokens = sum(document.usage.input_tokens + document.usage.output_tokens for document in documents)
    degraded = sum(page.status == "degraded" for document in documents for page in document.pages)
    kinds = f" (display {scores['display']:.3f}, inline {scores['inline']:.3f})" if "display" in scores else ""
    figures = (
        f"{scores['overall']:.3f}{kinds} | {tokens:,} | {degraded} | {run.seconds:.0f} | {run.peak_bytes / 2**20:.0f}"
    )
    print(f"| {name} | `{mode}` | {figures} |", flush=True)


def against_whole_pages(suite: Path, scorer: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        fifth = Path(scratch, suite.name)
        for part in ("input", "truth"):
            (fifth / part).mkdir(parents=True)
            for path in sorted((suite / part).iterdir())[::5]:
                shutil.copy(path, fifth / part)
        for mode in ("auto", "full"):
            measure(f"every fifth of `{suite.name}`", fifth, scorer, mode)


def table_requests(suite: Path) -> list[Request]:
    """The first table of each file, drafted by its cheap reading, as `auto` would send it."""
    from leanpage.document.geometry import Affine
    from leanpage.layout.lines import usual_size
    from leanpage.pipeline.regions.crops import crop, padded
    from leanpage.sources.opening import open_paged

    requests: list[Request] = []
    for path in sorted((suite / "input").iterdir()):
        pages = leanpage.convert(path, mode="fast").pages
        found = ((page, block) for page in pages for block in page.blocks if block.table and block.reader == "text")
        page, block = next(((p, b) for p, b in found if len(b.table.cells) <= MOST_CELLS), (None, None))
        if block and len(requests) < TABLES:
            with open_paged(path, None) as file, file.page(page.number) as surface:
                em = usual_size(
                    [entry.word for entry in surface.layer.visible if block.box.holds_center(entry.word.box)]
                )
                box = block.box.grown(0.4 * em)
                frame = GRANITE.frame(Task.TABLE, box.width, box.height, em, False)
                picture = padded(crop(surface, Affine(), box, frame.scale), frame)
            draft = GRANITE.write(Task.TABLE, [Piece(block.kind, block.text, table=block.table)])
            requests.append(Request(picture, frame.tiles, GRANITE.prompts[Task.TABLE], 1500, draft))
    return requests


def drafts(suite: Path) -> None:
    folder = hub.local_folder(GRANITE_DOCLING) or hub.download(GRANITE_DOCLING, lambda *_: None)
    engine, requests = GraniteEngine(folder, cache_folder() / "graphs"), table_requests(suite)
    counters, equal, tokens = {False: Counters(), True: Counters()}, 0, 0
    for request in requests:  # one at a time and in turns, so that neither batching nor a slow spell counts
        answers = {}
        for drafting in (False, True):
            engine.drafting, engine.counters, pieces = drafting, counters[drafting], answers.setdefault(drafting, [])
            [completion] = engine.complete([Call(request, lambda text, pieces=pieces: pieces.append(text) or True)])
        equal, tokens = equal + (answers[False] == answers[True]), tokens + completion.output_tokens
    plain, drafted = counters[False], counters[True]
    print(
        f"\n{len(requests)} tables, {tokens} tokens, {equal} equal answers. Decoding took {plain.decode_seconds:.1f} s "
        f"in {plain.decode_steps} steps, and with drafts {drafted.decode_seconds:.1f} s in {drafted.decode_steps}: "
        f"{plain.decode_seconds / drafted.decode_seconds:.1f} times as fast."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("scorer", type=Path)
    parser.add_argument("--parts", default="suites,full,drafts")
    arguments = parser.parse_args()
    parts = arguments.parts.split(",")
    print("| Suite | Mode | Score | Tokens | Degraded pages | Seconds | Peak MiB |\n|---|---|---|---|---|---|---|")
    for suite in SUITES if "suites" in parts else ():
        for mode in ("fast", "auto"):
            measure(f"`{suite}`", arguments.corpus / suite, arguments.scorer, mode)
    if "full" in parts:
        against_whole_pages(arguments.corpus / "pages", arguments.scorer)
    if "drafts" in parts:
        drafts(arguments.corpus / "tables")


if __name__ == "__main__":
    main()
