"""Whether a page's `quality` and status tell how well its text was read.

    python benchmarks/quality.py CORPUS SCORER [--suites photos,...] [--outputs FOLDER]

CORPUS and SCORER are as for run.py. With `--worst N`, the scorer must first print a line for each file: its name, and
then each measure's name and value. `--outputs` has a folder for each suite, as `convert --to md,json` leaves it.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from timing import timed
from tools import AUTO, command_for

import leanpage

SUITES = "photos,manuscripts,handwriting,chinese,scans,pages"
BAD, GOOD = 0.7, 0.95  # scores of a page's text


class Judged(NamedTuple):
    score: float
    quality: float
    is_marked: bool


def judged(suite: Path, outputs: Path, scorer: Path) -> Iterator[Judged]:
    lines = subprocess.check_output([sys.executable, scorer, suite, outputs, "--worst", "100000"], text=True)
    for line in lines.splitlines()[:-1]:
        score = re.search(r"  text ([\d.]+)", line) or re.search(r"  overall ([\d.]+)", line)
        [page] = leanpage.Document.load(outputs / f"{line.split('  ')[0]}.json").pages
        yield Judged(float(score[1]), page.quality or 0, page.status in ("degraded", "failed"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("scorer", type=Path)
    parser.add_argument("--suites", default=SUITES)
    parser.add_argument("--outputs", type=Path)
    given, pages = parser.parse_args(), list[Judged]()
    with tempfile.TemporaryDirectory() as scratch:
        for suite in (given.corpus / name for name in given.suites.split(",")):
            outputs = (given.outputs or Path(scratch)) / suite.name
            if not given.outputs:
                timed(command_for(AUTO, suite / "input", outputs, None))
            pages += judged(suite, outputs, given.scorer)
    bad, good = [page for page in pages if page.score < BAD], [page for page in pages if page.score >= GOOD]
    for name, group in ((f"under {BAD}", bad), (f"of {GOOD} or more", good)):
        print(f"pages with a score {name}: {sum(page.is_marked for page in group)} of {len(group)} are marked")
    if pairs := [worse.quality < better.quality for worse in bad for better in good]:
        print(f"a bad page has a lower quality than a good one in {sum(pairs) / len(pairs):.1%} of pairs")


if __name__ == "__main__":
    main()
