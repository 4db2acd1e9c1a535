"""A value that may be a field's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import regex

from leanpage.extraction.findings import Evidence
from leanpage.extraction.index.cells import Span
from leanpage.extraction.index.sentences import Sentence
from leanpage.extraction.meaning.likeness import letters_of
from leanpage.extraction.meaning.terms import is_unspaced

Cues = dict[str, float]  # what the scorer is told. None is negative, since it takes one that is left out for -1


@dataclass(slots=True, eq=False)
class Candidate:
    value: Any  # None says that the field's place is left blank
    spans: tuple[Span, ...]
    cues: Cues
    label: str = ""
    qualifier: str = ""  # its column's heading, or the words after it
    section: str = ""
    sentence: Sentence | None = None
    alternatives: tuple[Any, ...] = ()  # other readings of the same print
    evidence: Evidence | None = None  # of a widget or a tick, which has no spans
    items: tuple["Candidate", ...] = ()  # of a whole list

    @property
    def key(self) -> Any:
        """Candidates that share it are the same answer."""
        return tuple(item.key for item in self.items) if self.items else key_of(self.value)


def key_of(value: Any) -> Any:
    return letters_of(value) or value if isinstance(value, str) else value


def text_of(spans: Sequence[Span], line_break: str = " ") -> str:
    if len(spans) > 2 and all(len(span.text) == 1 for span in spans):  # a box for each sign
        return "".join(span.text for span in spans)
    text = ""
    for before, span in zip([None, *spans], spans, strict=False):
        if regex.search(r"\p{Ll}-$", text) and span.text[:1].islower():
            text = text[:-1]
        elif before and not (is_unspaced(text[-1]) and any(map(is_unspaced, span.text))):
            text += line_break if span.cell.row_number != before.cell.row_number and text[-1] != "," else " "
        text += span.text
    return text
