"""Gives each block its language. A short block says little, and takes that of its page or document. Pure."""

from collections import Counter
from collections.abc import Sequence

from leanpage.document.model import Block, Kind, Page
from leanpage.languages import language_of

TELLING_LENGTH = 100  # characters
MAX_HINTS = 4


def label_languages(pages: Sequence[Page], named: Sequence[str]) -> None:
    """`named` are the languages that the user gave."""
    texts = [[block for block in page.blocks if block.kind not in (Kind.FORMULA, Kind.CODE)] for page in pages]
    of_pages = [_label_long(blocks, named) for blocks in texts]
    overall = Counter[str]()
    for lengths in of_pages:
        overall.update(lengths)
    for blocks, lengths in zip(texts, of_pages, strict=True):
        likely = (language for found in (lengths, overall) for language, _ in found.most_common(MAX_HINTS))
        hints = list(dict.fromkeys((*likely, *named)))
        for block in blocks:
            block.language = block.language or language_of(block.text, hints)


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
