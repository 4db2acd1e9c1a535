"""Word processors' files and slides, through anydoc.

anydoc keeps hidden and deleted text, and does not tell of raised text or where a slide starts, so that 10³ would be
read as 103. Each format is therefore prepared first: what would not print is taken out, and the rest is marked by
characters that no text has, which come back in anydoc's result.
"""

from dataclasses import dataclass, field

from leanpage.document.model import Metadata

RAISED, LOWERED, LEVEL = "\ufdd0", "\ufdd1", "\ufdd2"  # each holds until the next, or the paragraph's end
SLIDE_END = "\ufdd3"  # a paragraph by itself


@dataclass(slots=True)
class Prepared:
    data: bytes = b""
    left_out: set[str] = field(default_factory=set)  # such as "comments"
    metadata: Metadata | None = None
    headers: list[str] = field(default_factory=list)
    footers: list[str] = field(default_factory=list)
    slides: list[int] = field(default_factory=list)  # the numbers of those that are shown
    problem: str | None = None  # it makes the page degraded
