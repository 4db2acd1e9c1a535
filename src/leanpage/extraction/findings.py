"""What a source has found."""

from dataclasses import dataclass, field
from typing import Any

from leanpage.document.geometry import Box
from leanpage.extraction.fields import Path

SURE = 0.8  # from this confidence on, one source of a value needs no second


@dataclass(frozen=True, slots=True)
class Evidence:
    page: int | None  # from 1; None for data that stands on no page
    box: Box | None
    text: str  # as printed
    reader: str  # text, ocr, model, widget, xml, qr or mrz
    confidence: float  # the probability that this is the right value for the field
    locator: str | None = None  # in a file that has no boxes, the cell or the paragraph


@dataclass(frozen=True, slots=True)
class Finding:
    value: Any  # as JSON has it; a date is YYYY-MM-DD
    evidence: Evidence


@dataclass(frozen=True, slots=True)
class Problem:
    path: Path
    kind: str  # one of those in docs/extract.md
    message: str  # one line, which does not repeat the path


@dataclass(slots=True)
class Findings:
    """Scalars by their paths. An array's items have their index in the path, from 0 and without gaps."""

    values: dict[Path, Finding] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    # The paper has a fixed place for these. Even if that is empty, no value from elsewhere on the page is theirs.
    settled: set[Path] = field(default_factory=set)
    leads: dict[Path, list["Lead"]] = field(default_factory=dict)  # the likeliest first


@dataclass(frozen=True, slots=True)
class Lead:
    """Print that may hold a field's value, and so is worth showing to a model."""

    page: int
    top: float  # on the straightened page
    bottom: float
    legibility: float  # the chance that its value was read as it is printed
