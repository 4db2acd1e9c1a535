"""Makes pages with exact truth, and trains the network that gives each block its role.

    python training/roles/train.py WORK [--files 200] [--papers 100]

WORK keeps the pages, so that a second run only lays them out and trains. It needs PyTorch, and Debian's packages in
`packages.txt`. A tenth of the files is held out, to measure the network and to calibrate its probabilities.
"""

import argparse
import pickle
import random
import tempfile
from multiprocessing import Pool
from pathlib import Path

import numpy as np
import tex_pages
import web_pages
from samples import UNKNOWN, labelled_pages, sample_of

from leanpage.layout.roles.features import Graph
from leanpage.layout.roles.network import ROLES, WEIGHTS, Network
from fitting import fitted

TARGET = Path(__file__).parents[2] / "src/leanpage/layout/roles" / WEIGHTS

Sample = tuple[Graph, np.ndarray]


def samples_of(work: Path, is_tex: bool, seed: int) -> list[Sample]:
    kept = work / f"{'tex' if is_tex else 'web'}-{seed}.pickle"
    if not kept.exists():
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            printed = (tex_pages if is_tex else web_pages).print_pages(seed, Path(folder))
            kept.write_bytes(pickle.dumps(list(labelled_pages(printed, is_tex, random.Random(seed)))))
    return list(filter(None, (sample_of(*page) for page in pickle.loads(kept.read_bytes()))))


def report(probabilities: np.ndarray, roles: np.ndarray) -> None:
    probabilities, roles = probabilities[roles != UNKNOWN], roles[roles != UNKNOWN]
    chosen, sureness = probabilities.argmax(axis=1), probabilities.max(axis=1)
    for number, role in enumerate(ROLES):
        right = np.sum((chosen == number) & (roles == number))
        print(
            f"{role:10} {np.sum(roles == number):6} blocks, F1 {2 * right / (np.sum(chosen == number) + np.sum(roles == number)):.3f}"
        )
    for low, high in ((0, 0.6), (0.6, 0.8), (0.8, 0.95), (0.95, 1.01)):
        among = (low <= sureness) & (sureness < high)
        print(
            f"said {sureness[among].mean():.2f}, right {np.mean(chosen[among] == roles[among]):.2f}, of {among.sum()}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("--files", type=int, default=200, help=f"of {web_pages.PAGES} pages each, printed by Chromium")
    parser.add_argument("--papers", type=int, default=100, help="set by LaTeX")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    jobs = [
        (arguments.work, is_tex, seed)
        for is_tex, count in enumerate((arguments.files, arguments.papers))
        for seed in range(count)
    ]
    with Pool(2) as pool:
        files = pool.starmap(samples_of, jobs, chunksize=1)
    held_out = [sample for file in files[::10] for sample in file]
    training = [sample for at, file in enumerate(files) if at % 10 for sample in file]
    print(f"{len(training)} pages to train on, with {sum(len(roles) for _, roles in training)} blocks")

    weights = fitted(training, held_out)
    np.savez_compressed(TARGET, **weights)
    network = Network(weights)
    report(np.concatenate([network(graph) for graph, _ in held_out]), np.concatenate([roles for _, roles in held_out]))


if __name__ == "__main__":
    main()
