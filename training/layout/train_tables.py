"""Trains the two networks that part a table's words into cells, and its lines of print into rows.

    python -m training.layout.train_tables WORK [--files 90]

See `train_roles.py` for what it needs.
"""

import argparse
import pickle
import random
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from multiprocessing import Pool
from pathlib import Path

import numpy as np

from leanpage.document.content import Graphics, PageContent, Word
from leanpage.document.geometry import Box
from leanpage.layout.lines import Fragment, runs_of, usual_size
from leanpage.layout.tables.gaps import gap_graph
from leanpage.layout.tables.phrases import word_rows
from leanpage.layout.tables.rows import LINE_ROLES, line_graph
from leanpage.layout.tables.rules import rules_of
from leanpage.layout.tables.skeleton import Skeleton
from leanpage.sources.pdf.file import PdfFile
from training.layout.fitting import UNKNOWN, Recipe, Sample, train
from training.layout.samples import as_scanned
from training.layout.table_pages import FLAGS, IN_HEADER, SPANS_ROWS, TABLES, print_tables

SCANNED_SHARE, REACH = 0.15, 25  # points around a table's words, within which its rules lie


def tables_in(path: Path, chance: random.Random) -> Iterator[PageContent]:
    with path.open("rb") as stream:
        file = PdfFile(stream, None)
        for number in range(1, file.page_count + 1):
            with file.page(number) as page:
                by_table, drawn = defaultdict(list), page.layer.graphics
                for entry in page.layer.visible:
                    by_table[entry.word.color[2] // FLAGS].append(entry.word)
            for words in by_table.values():
                near = Box.around(word.box for word in words).grown(1000, REACH)
                fills = [fill for fill in drawn.fills if near.holds_center(fill.box) and min(fill.color) < 250]
                table = PageContent(0, 0, words, Graphics(list(filter(near.holds_center, drawn.rules)), fills))
                yield as_scanned(table, chance) if chance.random() < SCANNED_SHARE else table
        file.close()


def _row_of(words: list[Word]) -> tuple[int, bool] | None:
    """None for a line that has only cells of several rows."""
    rows = Counter((word.color[0], bool(word.color[2] & IN_HEADER)) for word in words if not word.color[2] & SPANS_ROWS)
    return rows.most_common(1)[0][0] if rows else None


def samples_of(table: PageContent) -> tuple[Sample, Sample] | None:
    em = usual_size(table.words)
    rules, lines = rules_of(table.graphics, table.words, em), word_rows(table.words)
    parted = [a.color[:2] != b.color[:2] for line in lines for a, b in pairwise(line)]
    phrases = [list(map(Fragment, runs_of(line, lambda a, b: a.color[:2] != b.color[:2]))) for line in lines]
    box = Box.around([*(word.box for word in table.words), *rules.boxes()])
    if not parted or not (skeleton := Skeleton.of(phrases, rules, box, em)):
        return None
    roles, last = [], None
    for line in lines:
        row = _row_of(line) or last or (0, bool(line[0].color[2] & IN_HEADER))
        roles.append(LINE_ROLES.index((row != last, row[1])) if not last or row >= last else UNKNOWN)
        last = row
    return (gap_graph(lines, rules.vertical, em), np.array(parted, int)), (line_graph(skeleton), np.array(roles))


def file_samples(work: Path, is_tex: bool, seed: int) -> list[tuple[Sample, Sample]]:
    kept = work / f"tables-{'tex' if is_tex else 'web'}-{seed}.pickle"
    if not kept.exists():
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            printed = print_tables(seed, is_tex, Path(folder))
            kept.write_bytes(pickle.dumps(list(tables_in(printed, random.Random(seed)))))
    return list(filter(None, map(samples_of, pickle.loads(kept.read_bytes()))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("--files", type=int, default=90, help=f"of {TABLES} tables each; a third are set by LaTeX")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    with Pool(2) as pool:
        jobs = [(arguments.work, seed % 3 == 0, seed) for seed in range(arguments.files)]
        files = pool.starmap(file_samples, jobs, chunksize=1)
    train("gaps", [[gaps for gaps, _ in file] for file in files], ["space", "border"], Recipe(2, 24, 6, 12))
    train("rows", [[rows for _, rows in file] for file in files], LINE_ROLES, Recipe(2, 48, 25, 32))


if __name__ == "__main__":
    main()
