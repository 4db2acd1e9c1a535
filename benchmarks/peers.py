"""Converts a folder with one peer at its defaults. Runs in that peer's own environment.

python peers.py NAME INPUT_FOLDER OUTPUT_FOLDER
"""

import subprocess
import sys
from pathlib import Path


def pymupdf4llm():
    import pymupdf4llm

    def convert(path):
        keep = not path.parents[1].name.startswith("olm-")  # those suites want headers and footers left out
        return pymupdf4llm.to_markdown(str(path), header=keep, footer=keep)

    return convert


def liteparse():
    from liteparse import LiteParse

    parser = LiteParse(ocr_enabled=False, output_format="markdown", quiet=True)
    return lambda path: parser.parse(str(path)).text


def rapidocr():
    from rapidocr import RapidOCR

    engine = RapidOCR()
    return lambda path: "\n".join(engine(str(path)).txts or ())


def tesseract():
    return lambda path: subprocess.run(["tesseract", path, "-"], capture_output=True, check=True).stdout.decode()


if __name__ == "__main__":
    name, inputs, outputs = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
    convert = {peer.__name__: peer for peer in (pymupdf4llm, liteparse, rapidocr, tesseract)}[name]()
    outputs.mkdir(parents=True, exist_ok=True)
    for path in sorted(inputs.iterdir()):
        (outputs / f"{path.stem}.md").write_text(convert(path), encoding="utf-8")
