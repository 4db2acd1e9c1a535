"""Where an output departs from its truth, page by page, cut down to what a reader needs to see."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import accumulate

from rapidfuzz.distance import Levenshtein

from leanpage.evaluation.normalising import words_of
from leanpage.evaluation.scores import numbered

CONTEXT_WORDS = 8
MOST_CHANGES, MOST_CHARACTERS = 60, 400  # on a page, and in one change
PAGES_KEPT = 10
NEARLY_EMPTY = 20  # words; one stray word does not make an almost blank page the worst
_LEFT_OUT = " […] "


@dataclass(frozen=True, slots=True)
class Change:
    before: str  # what both have, up to here
    truth: str
    output: str


@dataclass(slots=True)
class Difference:
    subject: str  # words, table words, formulas or fields
    page: int | None
    errors: float = 0
    size: int = 0
    changes: list[Change] = field(default_factory=list)

    @property
    def badness(self) -> float:
        return self.errors / max(self.size, NEARLY_EMPTY if self.page else 1)


def page_differences(subject: str, truth: str, pages: Mapping[int, str]) -> list[Difference]:
    """The truth has no pages. Its words belong to the page whose words they are aligned with."""
    wanted, by_page = words_of(truth), [words_of(text and f"{text} ") for text in pages.values()]
    got, numbers = [word for words in by_page for word in words], list(pages) or [1]
    ends = list(accumulate(map(len, by_page)))[:-1]
    found = defaultdict[int, list[tuple[str, int, int, int, int]]](list)
    for step in Levenshtein.opcodes(*numbered(wanted, got)):
        tag, start, end, at, stop = step.tag, step.src_start, step.src_end, step.dest_start, step.dest_end
        while (page := bisect_right(ends, at)) < len(ends) and ends[page] < stop:  # it runs on to the next page
            middle = min(start + ends[page] - at, end)
            found[page].append((tag, start, middle, at, ends[page]))
            start, at = middle, ends[page]
        # Words missing between two pages are those of a page that came out empty, if there is one.
        is_lost = tag == "delete" and page and not by_page[page - 1] and ends[page - 1] == at
        found[page - bool(is_lost)].append((tag, start, end, at, stop))
    differences = []
    for page, steps in found.items():
        pairs = ((tag == "equal", wanted[start:end], got[at:stop]) for tag, start, end, at, stop in steps)
        differences.append(_difference(subject, numbers[page], pairs))
    return worst(differences)


def worst(differences: Iterable[Difference]) -> list[Difference]:
    return sorted((one for one in differences if one.errors), key=lambda one: -one.badness)[:PAGES_KEPT]


def _difference(subject: str, page: int, steps: Iterable[tuple[bool, list[str], list[str]]]) -> Difference:
    difference, same = Difference(subject, page), ""
    changes = difference.changes
    for is_same, wanted, got in steps:
        difference.size += len(wanted)
        if is_same:
            same = "".join(wanted)
            if len(wanted) > 2 * CONTEXT_WORDS:
                same = "".join([*wanted[:CONTEXT_WORDS], _LEFT_OUT, *wanted[-CONTEXT_WORDS:]])
            continue
        difference.errors += max(len(wanted), len(got))
        last = changes.pop() if changes and not same else Change(same, "", "")
        changes.append(Change(last.before, _cut(last.truth + "".join(wanted)), _cut(last.output + "".join(got))))
        same = ""
    changes += [Change(same, "", "")] if same else []
    changes[MOST_CHANGES:] = [Change(_LEFT_OUT, "", "")] if len(changes) > MOST_CHANGES else []
    return difference


def _cut(text: str) -> str:
    return text if len(text) <= MOST_CHARACTERS else text[:MOST_CHARACTERS] + _LEFT_OUT
