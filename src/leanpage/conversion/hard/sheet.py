"""A page that has had its cheap reading, and is still open."""

import unicodedata
from collections import Counter
from dataclasses import dataclass

from leanpage.conversion.hard.crops import crop
from leanpage.conversion.reading import PageReading
from leanpage.document.geometry import Box
from leanpage.document.pixels import Pixels
from leanpage.layout.draft import Draft
from leanpage.sources.pdf.file import PdfPage
from leanpage.sources.pictures import PicturePage

_SAMPLE_WORDS = 60
_SCRIPTS = {"CJK": "han", "HIRAGANA": "kana", "KATAKANA": "kana"}


@dataclass(frozen=True, slots=True)
class Sheet:
    number: int
    page: PdfPage | PicturePage
    reading: PageReading
    drafts: list[Draft]  # not empty

    @property
    def box(self) -> Box:
        return self.reading.content.box

    def picture(self, box: Box, scale: float) -> Pixels:
        return crop(self.page, self.reading.to_content, box, scale)

    def script(self) -> str:
        """Of most of its letters, which is what sets the price of a text in tokens."""
        words = self.reading.content.words
        sample = "".join(word.text for word in words[:: len(words) // _SAMPLE_WORDS + 1])
        names = Counter(unicodedata.name(char, "?").split()[0] for char in sample if char.isalpha())
        return next((_SCRIPTS.get(name, name.lower()) for name, _ in names.most_common(1)), "")
