"""Makes pages with exact truth, and trains the network that gives each block its role.

    python -m training.layout.train_roles WORK [--files 170] [--papers 48]

WORK keeps the pages, so that a second run only lays them out and trains. It needs PyTorch, and Debian's packages in
`training/packages.txt`.
"""

import argparse
import pickle
import random
import tempfile
from multiprocessing import Pool
from pathlib import Path

from leanpage.layout.roles.features import ROLES
from training.layout import tex_pages, web_pages
from training.layout.fitting import Recipe, Sample, train
from training.layout.samples import labelled_pages, samples_of


def file_samples(work: Path, is_tex: bool, seed: int) -> list[Sample]:
    kept = work / f"{'tex' if is_tex else 'web'}-{seed}.pickle"
    if not kept.exists():
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            printed = (tex_pages if is_tex else web_pages).print_pages(seed, Path(folder))
            kept.write_bytes(pickle.dumps(list(labelled_pages(printed, is_tex, random.Random(seed)))))
    chance = random.Random(seed)
    return [sample for page in pickle.loads(kept.read_bytes()) for sample in samples_of(*page, chance)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("--files", type=int, default=170, help=f"of {web_pages.PAGES} pages each, printed by Chromium")
    parser.add_argument("--papers", type=int, default=48, help="set by LaTeX")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    jobs = [
        (arguments.work, is_tex, seed)
        for is_tex, count in enumerate((arguments.files, arguments.papers))
        for seed in range(count)
    ]
    with Pool(2) as pool:
        files = pool.starmap(file_samples, jobs, chunksize=1)
    train("roles", files, ROLES, Recipe(members=6, width=64, epochs=8, batch=32))


if __name__ == "__main__":
    main()
