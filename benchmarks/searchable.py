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
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import img2pdf
import pikepdf
from timing import timed

PROGRAMS = ("pdftotext", "qpdf", "ocrmypdf")
DPI = 150  # OCRmyPDF refuses a picture that states none
COLUMNS = "Tool, Words found, Pairs of words found, Seconds, Time over OCRmyPDF's, Size over the inputs', Largest"
HEADER = f"| {COLUMNS.replace(',', ' |')} |\n{'|---' * 7}|"


def words_of(text: str) -> list[str]:
    return re.findall(r"\w+", unicodedata.normalize("NFKC", re.sub(r"</?\w+[^<>]*>", " ", text)).casefold())


def share_found(found: list[list[str]], truths: list[list[str]], units: Callable) -> float:
    shared = sum(
        (Counter(units(one)) & Counter(units(truth))).total() for one, truth in zip(found, truths, strict=True)
    )
    return shared / sum(len(list(units(truth))) for truth in truths)


def rows_for(suite: Path) -> list[str]:
    """OCRmyPDF is started once, on all the pages in one file, and told not to optimise: that is its quickest way."""
    pictures = sorted((suite / "input").iterdir())
    truths = [words_of((suite / "truth" / f"{picture.stem}.md").read_text("utf-8")) for picture in pictures]
    with tempfile.TemporaryDirectory() as scratch:
        joined, theirs, ours = (Path(scratch, name) for name in ("joined.pdf", "theirs.pdf", "ours"))
        layout = img2pdf.get_fixed_dpi_layout_fun((DPI, DPI))
        joined.write_bytes(img2pdf.convert([picture.read_bytes() for picture in pictures], layout_fun=layout))
        their_run = timed(["ocrmypdf", "--output-type", "pdf", "-O0", "-j", str(os.cpu_count()), joined, theirs])
        convert = [sys.executable, "-m", "leanpage", "convert", suite / "input", "-o", ours]
        our_run = timed([*convert, "--to", "pdf", "--mode", "fast"])
        with pikepdf.open(theirs) as whole:
            for number, page in enumerate(whole.pages):
                (single := pikepdf.new()).pages.append(page)
                single.save(Path(scratch, f"{number}.pdf"))
        results = {
            "leanpage `fast`": (our_run, [ours / f"{picture.stem}.searchable.pdf" for picture in pictures]),
            "OCRmyPDF": (their_run, [Path(scratch, f"{number}.pdf") for number in range(len(pictures))]),
        }
        rows = []
        for tool, (run, files) in results.items():
            for file in files:
                subprocess.run(["qpdf", "--check", file], check=True, capture_output=True)
            found = [words_of(subprocess.check_output(["pdftotext", file, "-"], text=True)) for file in files]
            shares = (f"{share_found(found, truths, units):.3f}" for units in (list, pairwise))
            sizes = [
                (file.stat().st_size, picture.stat().st_size) for file, picture in zip(files, pictures, strict=True)
            ]
            growth = sum(new for new, _ in sizes) / sum(old for _, old in sizes), max(new / old for new, old in sizes)
            cells = *shares, f"{run.seconds:.1f}", f"{run.seconds / their_run.seconds:.2f}"
            rows.append(f"| {tool} | {' | '.join(cells)} | {growth[0]:.3f} | {growth[1]:.3f} |")
    return rows


def table_for(suite: Path) -> list[str]:
    if missing := [program for program in PROGRAMS if not shutil.which(program)]:
        print(f"Searchable PDFs are left out, since {' and '.join(missing)} cannot be found.", file=sys.stderr)
        return []
    return [HEADER, *rows_for(suite)]


if __name__ == "__main__":
    print("\n".join(table_for(Path(sys.argv[1])))) if len(sys.argv) == 2 else sys.exit(__doc__)
