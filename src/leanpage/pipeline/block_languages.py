"""Gives each block its language. A short block says little, and takes that of its page or document. Pure."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from leanpage.document.model import Block, Kind, Page
from leanpage.languages import language_of
from leanpage.layout.document import Buffer

TELLING_LENGTH = 100  # characters
MAX_HINTS = 4


def with_languages(pages: Iterable[Page], named: Sequence[str], buffer: Buffer) -> Iterator[Page]:
    """`named` are the languages that the user gave."""
    labelled, overall = [], Counter[str]()

    def with_long_labelled(page: Page) -> Page:
        labelled.append(_label_long(_texts(page), named))
        overall.update(labelled[-1])
        return page

    for page, lengths in zip(buffer(map(with_long_labelled, pages)), labelled, strict=True):
        likely = (language for found in (lengths, overall) for language, _ in found.most_common(MAX_HINTS))
        hints = list(dict.fromkeys((*likely, *named)))
        for block in _texts(page):
            block.language = block.language or language_of(block.text, hints)
        yield page


def _texts(page: Page) -> list[Block]:
    return [block for block in page.blocks if block.kind not in (Kind.FORMULA, Kind.CODE)]


def _label_long(blocks: Sequence[Block], named: Sequence[str]) -> Counter[str]:
    """Returns the length of the text in each language. The short blocks count together, as on a form."""
    lengths = Counter[str]()
    short = " ".join(block.text for block in blocks if len(block.text) < TELLING_LENGTH)
    for block in (block for block in blocks if len(block.text) >= TELLING_LENGTH):
        block.language = language_of(block.text, named)
        if block.language:
            lengths[block.language] += len(block.text)
    if (len(short) >= TELLING_LENGTH or not lengths) and (language := language_of(short, named)):
        lengths[language] += len(short)
    return lengths
