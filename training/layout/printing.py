"""The two programs that typeset the training pages."""

import subprocess
from pathlib import Path


def print_html(body: str, folder: Path) -> Path:
    source, target = folder / "pages.html", folder / "pages.pdf"
    source.write_text(f'<!DOCTYPE html><meta charset="utf-8">{body}', "utf-8")
    flags = ["--headless", "--no-sandbox", "--disable-background-networking", "--no-pdf-header-footer"]
    flags += ["--disable-pdf-tagging", f"--user-data-dir={folder / 'profile'}", f"--print-to-pdf={target}"]
    subprocess.run(["chromium", *flags, source.as_uri()], check=True, capture_output=True)
    return target


def print_tex(source: str, folder: Path) -> Path:
    """LaTeX's complaints are passed over, since it goes on after them. A file that it did not make will not open."""
    (folder / "pages.tex").write_text(source, "utf-8")
    subprocess.run(["pdflatex", "-interaction=batchmode", "pages.tex"], cwd=folder, capture_output=True, check=False)
    return folder / "pages.pdf"
