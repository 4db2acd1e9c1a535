"""Whole documents of many kinds and countries. In `papers/`, a field with nothing after its `=` is not on the paper."""

from pathlib import Path

import pytest
from typed_papers import read

from leanpage.document.model import Reader
from leanpage.extraction.findings import SURE

PAPERS = dict(
    paper.split("\n", 1)
    for path in sorted((Path(__file__).parent / "papers").glob("*.txt"))
    for paper in path.read_text("utf-8").split("=== ")[1:]
)


def outcomes(reader, has_encoders):
    """For each field: its paper and name, what is expected, what was found, and whether that was given as sure."""
    for name, paper in PAPERS.items():
        text, answers = paper.split("\n---\n")
        expected = dict(map(str.strip, line.split("=", 1)) for line in answers.splitlines())
        found = read(text, ",".join(expected), reader=reader, has_encoders=has_encoders).values
        for field, value in expected.items():
            one = found.get(tuple(field.split(":")[0].split(".")))
            yield (
                f"{name}: {field}",
                value,
                str(one.value) if one else "",
                bool(one and one.evidence.confidence >= SURE),
            )


@pytest.mark.parametrize(("reader", "has_encoders"), [(Reader.TEXT, True), (Reader.OCR, True), (Reader.TEXT, False)])
def test_papers_give_their_values_and_nothing_wrong_as_sure(reader, has_encoders):
    fields = list(outcomes(reader, has_encoders))
    wrong = [field for field in fields if field[1] != field[2]]
    assert [field for field in wrong if field[3]] == []
    assert len(wrong) < 0.05 * len(fields), wrong
    assert sum(field[3] for field in fields) > 0.6 * len(fields)
