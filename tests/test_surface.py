"""What has been released stays: every export, flag and route."""

import subprocess
import sys

from surface import PINNED, REFERENCE, reference, surface

HEAVY = {"numpy", "cv2", "openvino", "PIL", "pypdfium2", "pydantic", "fastapi", "httpx2", "babel", "tokenizers"}


def test_nothing_that_was_released_is_gone_and_nothing_is_public_by_accident():
    pinned, present = set(PINNED.read_text("utf-8").splitlines()), surface()
    assert pinned - present == set(), "programs that use these would break"
    assert present - pinned == set(), "if these are meant to be public for ever, run `make reference`"


def test_the_reference_is_that_of_the_code():
    assert REFERENCE.read_text("utf-8") == reference(), "run `make reference`"


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "leanpage", "--help"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported and not imported & HEAVY
