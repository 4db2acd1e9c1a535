"""Prints the pages on which `train_maths` trains: books with formulas, and other documents without any.

    python -m training.scans.print_maths WORK

It needs Debian's packages in `training/packages.txt`.
"""

import argparse
import shutil
import tempfile
from multiprocessing import Pool
from pathlib import Path

from training.layout import web_pages
from training.scans import maths_pages

FILES = {"maths": 150, "other": 12}


def print_file(work: Path, kind: str, seed: int) -> None:
    if not (kept := work / f"{kind}-{seed}.pdf").exists():
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            shutil.copy((maths_pages if kind == "maths" else web_pages).print_pages(seed, Path(folder)), kept)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    work = parser.parse_args().work
    work.mkdir(parents=True, exist_ok=True)
    with Pool(2) as pool:
        pool.starmap(print_file, [(work, kind, seed) for kind, count in FILES.items() for seed in range(count)], 1)


if __name__ == "__main__":
    main()
