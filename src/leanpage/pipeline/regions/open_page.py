"""A page that has had its cheap reading, and is still open."""

from dataclasses import dataclass

from leanpage.document.geometry import Box
from leanpage.document.pixels import Pixels
from leanpage.languages import language_of
from leanpage.layout.draft import Draft
from leanpage.pipeline.reading import PageReading
from leanpage.pipeline.regions.other_scripts import with_stand_ins
from leanpage.sources.protocol import SourcePage

_SAMPLE_WORDS = 100


@dataclass(frozen=True, slots=True)
class OpenPage:
    number: int
    source: SourcePage
    reading: PageReading
    drafts: list[Draft]  # not empty
    min_quality: float

    @property
    def box(self) -> Box:
        return self.reading.content.box

    def picture(self, box: Box, scale: float) -> Pixels:
        from leanpage.pipeline.regions.crops import crop

        return crop(self.source, self.reading.to_content, box, scale)

    def language(self) -> str:
        """Of most of the page, or empty."""
        words = self.reading.content.words
        sample = words[:: len(words) // _SAMPLE_WORDS + 1]
        text = with_stand_ins(" ".join(word.text for word in sample if not word.formula), sample)
        return language_of(text, self.reading.languages) or ""
