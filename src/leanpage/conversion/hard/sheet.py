"""A page that has had its cheap reading, and is still open."""

from dataclasses import dataclass

from leanpage.conversion.hard.crops import crop
from leanpage.conversion.hard.other_scripts import with_stand_ins
from leanpage.conversion.reading import PageReading
from leanpage.document.geometry import Box
from leanpage.document.pixels import Pixels
from leanpage.languages import language_of
from leanpage.layout.draft import Draft
from leanpage.sources.pdf.file import PdfPage
from leanpage.sources.pictures import PicturePage

_SAMPLE_WORDS = 100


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

    def language(self) -> str:
        """Of most of the page, or empty."""
        words = self.reading.content.words
        sample = words[:: len(words) // _SAMPLE_WORDS + 1]
        text = with_stand_ins(" ".join(word.text for word in sample if not word.formula), sample)
        return language_of(text, self.reading.languages) or ""
