"""Makes a suite's scans searchable with leanpage and with OCRmyPDF, and compares words found, time and size.

    python benchmarks/searchable.py SUITE

It needs pdftotext, qpdf and OCRmyPDF. Both tools get the same pixels, and all the cores.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

import img2pdf
import pikepdf
from timing import Run, timed

PROGRAMS = ("pdftotext", "qpdf", "ocrmypdf")
DPI = 150  # OCRmyPDF refuses a picture that states none
COLUMNS = "Tool, Words found, Pairs of words found, Seconds, Time over leanpage's, Size over the inputs', Largest"
HEADER = f"| {COLUMNS.replace(',', ' |')} |\n{'|---' * 7}|"


def words_of(text: str) -> list[str]:
    return re.findall(r"\w+", unicodedata.normalize("NFKC", re.sub(r"</?\w+[^<>]*>", " ", text)).casefold())


def share_found(found: list[list[str]], truths: list[list[str]], units: Callable) -> float:
    shared = sum(
        (Counter(units(one)) & Counter(units(truth))).total() for one, truth in zip(found, truths, strict=True)
    )
    return shared / sum(len(list(units(truth))) for truth in truths)


def by_leanpage(pictures: list[Path], folder: Path) -> tuple[Run, list[Path]]:
    run = timed([sys.executable, "-m", "leanpage", "convert", *pictures, "-o", folder, "--to", "pdf", "--mode", "fast"])
    return run, [folder / f"{picture.stem}.searchable.pdf" for picture in pictures]


def by_ocrmypdf(pictures: list[Path], folder: Path) -> tuple[Run, list[Path]]:
    """At its defaults, once for each file, with as many at a time as there are cores."""
    files, listing = [folder / f"{picture.stem}.pdf" for picture in pictures], folder / "listing"
    listing.write_text("".join(f"{picture}\0{file}\0" for picture, file in zip(pictures, files, strict=True)))
    each = ["ocrmypdf", "--jobs", "1", "--image-dpi", str(DPI)]
    return timed(["xargs", "-0", "-a", listing, "-n", "2", "-P", str(os.cpu_count()), *each]), files


def by_ocrmypdf_at_its_quickest(pictures: list[Path], folder: Path) -> tuple[Run, list[Path]]:
    """Started once, on all the pages in one file, without PDF/A and without optimising."""
    layout, files = img2pdf.get_fixed_dpi_layout_fun((DPI, DPI)), [folder / f"{one.stem}.pdf" for one in pictures]
    (folder / "in").write_bytes(img2pdf.convert([picture.read_bytes() for picture in pictures], layout_fun=layout))
    run = timed(["ocrmypdf", "--output-type", "pdf", "--optimize", "0", folder / "in", folder / "out"])
    with pikepdf.open(folder / "out") as whole:
        for page, file in zip(whole.pages, files, strict=True):
            (single := pikepdf.new()).pages.append(page)
            single.save(file)
    return run, files


TOOLS = {"leanpage `fast`": by_leanpage, "OCRmyPDF": by_ocrmypdf, "OCRmyPDF, one file": by_ocrmypdf_at_its_quickest}


def rows_for(suite: Path) -> Iterator[str]:
    pictures, ours = sorted((suite / "input").iterdir()), None
    truths = [words_of((suite / "truth" / f"{picture.stem}.md").read_text("utf-8")) for picture in pictures]
    for tool, make in TOOLS.items():
        with tempfile.TemporaryDirectory() as scratch:
            run, files = make(pictures, Path(scratch))
            for file in files:
                subprocess.run(["qpdf", "--check", file], check=True, capture_output=True)
            found = [words_of(subprocess.check_output(["pdftotext", file, "-"], text=True)) for file in files]
            sizes = [(file.stat().st_size, one.stat().st_size) for file, one in zip(files, pictures, strict=True)]
        ours = ours or run.seconds
        words, pairs = (share_found(found, truths, units) for units in (list, pairwise))
        growth, most = sum(new for new, _ in sizes) / sum(old for _, old in sizes), max(new / old for new, old in sizes)
        time = f"{run.seconds:.1f} | {run.seconds / ours:.2f}"
        yield f"| {tool} | {words:.3f} | {pairs:.3f} | {time} | {growth:.3f} | {most:.3f} |"


def table_for(suite: Path) -> list[str]:
    if missing := [program for program in PROGRAMS if not shutil.which(program)]:
        print(f"Searchable PDFs are left out, since {' and '.join(missing)} cannot be found.", file=sys.stderr)
        return []
    return [HEADER, *rows_for(suite)]


if __name__ == "__main__":
    print("\n".join(table_for(Path(sys.argv[1])))) if len(sys.argv) == 2 else sys.exit(__doc__)
