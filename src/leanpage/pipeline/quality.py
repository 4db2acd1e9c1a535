"""The expected share of a page's words that are right, and what would help if it is low. Pure policy."""

from collections.abc import Iterable, Iterator, Sequence
from statistics import median

from leanpage.document.content import Origin, Word
from leanpage.document.model import Reader
from leanpage.document.text import word_count
from leanpage.layout.draft import Draft
from leanpage.pipeline.reading import PageReading
from leanpage.pipeline.trust import MEANINGLESS

# Nothing measures these two: a model's answer that passed its checks but has no confidence, and unchecked hidden text.
ANSWERED, UNCHECKED = 0.9, 0.5
SMALL_PRINT = 14.0  # pixels to the em

_LOW_QUALITY = "many words may be wrong or missing"
_Rated = tuple[float, float]  # a number of words, and the share of them that is right


def quality_of(words: Iterable[Word]) -> float:
    return _share([_rated(word) for word in words], 0)


def page_quality(drafts: Sequence[Draft], missed: float) -> float:
    """`missed` words were not read at all."""
    return round(_share([rated for draft in drafts for rated in _of_block(draft)], missed), 3)


def missed_share(reading: PageReading) -> float:
    return 1 - _share([(word_count(word.text), 1.0) for word in reading.content.words], reading.missed)


def is_unclear(reading: PageReading, min_quality: float) -> bool:
    """Also in the words for which there is a recogniser."""
    read = (word for word in reading.content.words if not word.recognition or word.recognition.name)
    return quality_of(read) < min_quality


def low_quality_reason(reading: PageReading) -> str:
    """The same for all pages with one cause, so that a report can group them."""
    scanned = [word for word in reading.content.words if word.is_scanned]
    endpoint = ["a larger model with --endpoint"]
    language = [] if reading.languages else ["naming its language with --lang"]
    if reading.handwritten:
        cause, helps = "it is handwritten", [*endpoint, *language]
    elif not scanned and not reading.missed:
        cause, helps = "its text layer is faulty", [*endpoint, "a scan of the page"]
    elif scanned and median(word.size for word in scanned) * reading.resolution < SMALL_PRINT:
        cause, helps = "its print has too few pixels", ["a closer picture or a scan at 300 dpi", *endpoint]
    else:
        cause, helps = "its print is unclear", ["a sharper, flat and evenly lit picture", *language, *endpoint]
    return f"{_LOW_QUALITY}, as {cause}; try {', or '.join(helps)}"


def is_only_low_quality(reason: str) -> bool:
    """Whether a page's reason is that of `low_quality_reason`, with no other joined to it."""
    return reason.startswith(_LOW_QUALITY) and reason.count(";") == 1


def _of_block(draft: Draft) -> Iterator[_Rated]:
    block = draft.block
    if block.reader is Reader.MODEL and not draft.words:
        yield sum(map(word_count, block.text.split())), ANSWERED if block.confidence is None else block.confidence
    else:  # the labels of a figure are no loss, since its picture is kept
        yield from (_rated(word) for word in draft.words if word.origin is not Origin.PICTURE)


def _rated(word: Word) -> _Rated:
    if not word.text.isascii() and not word.formula and len(word.text) > 1 and MEANINGLESS.search(word.text):
        return word_count(word.text), 0.0
    stated = UNCHECKED if word.origin is Origin.UNCHECKED_LAYER else 1.0
    return word_count(word.text), stated if word.quality is None else word.quality


def _share(rated: Sequence[_Rated], missed: float) -> float:
    total = sum(count for count, _ in rated) + missed
    return sum(count * quality for count, quality in rated) / total if total else 1.0
