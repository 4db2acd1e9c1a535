"""The formats of input."""

from leanpage.sources import flowing, pdf, pictures
from leanpage.sources.protocol import Sample, SourceFormat

FORMATS: list[SourceFormat] = [
    *pictures.FORMATS,
    *flowing.PACKAGES,
    pdf.FORMAT,
    *flowing.TEXTS,
]


def recognise(sample: Sample) -> SourceFormat | None:
    """The first in the list that takes it. A PDF's header need not come first in its file, so others go before it."""
    return next((format_ for format_ in FORMATS if format_.recognises(sample)), None)


def has_known_suffix(suffix: str) -> bool:
    return any(suffix.lower() in format_.suffixes for format_ in FORMATS)
