"""Whole documents of many kinds and countries. In `papers/`, a field with nothing after its `=` must stay empty."""

from pathlib import Path

import pytest
from typed_papers import values

from leanpage.document.model import Reader

PAPERS = dict(
    paper.split("\n", 1)
    for path in sorted((Path(__file__).parent / "papers").glob("*.txt"))
    for paper in path.read_text("utf-8").split("=== ")[1:]
)


@pytest.mark.parametrize("reader", [Reader.TEXT, Reader.OCR])
@pytest.mark.parametrize("name", PAPERS)
def test_a_paper_gives_its_values_and_no_others(name, reader):
    text, answers = PAPERS[name].split("\n---\n")
    expected = dict(map(str.strip, line.split("=", 1)) for line in answers.splitlines())
    found = values(text, ",".join(expected), reader=reader)
    assert {path: str(value) for path, value in found.items()} == {
        field.split(":")[0]: value for field, value in expected.items() if value
    }
