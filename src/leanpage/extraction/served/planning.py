"""Which fields a model is asked for, and what it is shown for them. Pure."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from leanpage.document.model import Status
from leanpage.extraction.fields import Path, Wanted, wanted_in
from leanpage.extraction.findings import Findings, Lead
from leanpage.extraction.meaning.likeness import bag_of
from leanpage.extraction.meaning.query import query_of
from leanpage.extraction.merging import Claim, claims_of
from leanpage.extraction.served.passages import passages_for, whole_page
from leanpage.extraction.text import PageText

_FIELDS_AT_ONCE = 16
_LEGIBLE = 0.8  # the chance that a value was read right, from which the text will do
_UNREAD_PAGES, _LIKELY_PAGES = 3, 3  # that are shown on the mere chance of a missing value, or list
_ITEM_SHARE = 0.7  # of a page's lines may be items of a list that the cheap reading did not find


@dataclass(frozen=True, slots=True)
class Request:
    asked: tuple[Wanted, ...]
    pages: tuple[PageText, ...]  # on which its answers are looked for
    text: str | None  # None if the picture of its one page is shown
    rows: int = 0  # how many items an array is expected to have
    fallback: "Request | None" = None  # for a model that takes no pictures
    page: int = 0  # the number of the one that it shows whole


@dataclass(frozen=True, slots=True)
class Plan:
    asked: list[Wanted]
    empty: set[Path]  # the file's own data leaves these so
    requests: list[Request]


def plan_for(
    cheap: Findings,
    wanted: Sequence[Wanted],
    texts: Sequence[PageText],
    least: float,
    asks_all: bool,
    has_pictures: bool,
) -> Plan:
    """It asks for the fields that are missing, or whose confidence is under `least`."""
    claims = claims_of(cheap, wanted)
    empty = {path for path in cheap.settled if not claims[path].values and not claims[path].problems}
    asked = [one for one in wanted if asks_all or (one.path not in empty and _is_open(claims[one.path], least))]
    printed = [text for text in texts if text.page.status in (Status.OK, Status.DEGRADED)]
    if asks_all:
        return Plan(asked, empty, [_of_page(asked, text, claims, has_pictures) for text in printed])
    tables = [one for one in asked if one.field.item and one.field.item.members]
    by_page: defaultdict[PageText, list[Wanted]] = defaultdict(list)
    for one in tables:
        for text in _pages_of_table(one, claims[one.path], printed):
            by_page[text].append(one)
    requests = [
        _of_page(own, text, claims, has_pictures and _is_doubtful(text))
        for text, own in sorted(by_page.items(), key=lambda one: one[0].page.number)
    ]
    others = [one for one in asked if one not in tables]
    return Plan(asked, empty, [*_of_values(others, claims, cheap.leads, printed, has_pictures), *requests])


def _is_open(claim: Claim, least: float) -> bool:
    return not claim.values or any(finding.evidence.confidence < least for finding in claim.values.values())


def _is_doubtful(text: PageText) -> bool:
    return text.page.status is Status.DEGRADED or not text.rows


def _of_values(
    asked: list[Wanted],
    claims: Mapping[Path, Claim],
    leads: Mapping[Path, list[Lead]],
    texts: list[PageText],
    has_pictures: bool,
) -> Iterator[Request]:
    """Passages first. Then the picture of each page on which a value is hard to read, or may have gone unread."""
    pages = {text.page.number: text for text in texts}
    pictured: defaultdict[PageText, list[Wanted]] = defaultdict(list)
    by_text = []
    for one in asked:
        own = [lead for lead in leads.get(one.path, ()) if lead.page in pages]
        is_found = bool(claims[one.path].values and own)
        if has_pictures and is_found and (own[0].legibility < _LEGIBLE or _is_doubtful(pages[own[0].page])):
            pictured[pages[own[0].page]].append(one)
            continue
        by_text.append(one)
        likeliest = (
            dict.fromkeys([*(pages[lead.page] for lead in own), *texts]) if has_pictures and not is_found else {}
        )
        for text in [text for text in likeliest if _is_doubtful(text)][:_UNREAD_PAGES]:
            pictured[text].append(one)
    for start in range(0, len(by_text), _FIELDS_AT_ONCE):
        some = tuple(by_text[start : start + _FIELDS_AT_ONCE])
        shown, passages = passages_for([leads.get(one.path, []) for one in some], texts)
        if shown:
            yield Request(some, shown, passages)
    for text, own_fields in pictured.items():
        # Its text would only repeat a doubtful reading, so a model that takes no pictures is not asked again.
        yield Request(tuple(own_fields), (text,), None, page=text.page.number)


def _of_page(asked: Sequence[Wanted], text: PageText, claims: Mapping[Path, Claim], is_pictured: bool) -> Request:
    counts = [
        len({at[len(one.path)] for at, f in claims[one.path].values.items() if f.evidence.page == text.page.number})
        for one in asked
        if one.field.item
    ]
    rows = max((count or math.ceil(_ITEM_SHARE * len(text.rows)) for count in counts), default=0)
    written = Request(tuple(asked), (text,), whole_page(text), rows, page=text.page.number)
    return replace(written, text=None, fallback=written if text.rows else None) if is_pictured else written


def _pages_of_table(array: Wanted, claim: Claim, texts: list[PageText]) -> list[PageText]:
    """Those with items. If none was found, all that have most of its words, or else the likeliest few."""
    if numbers := {finding.evidence.page for finding in claim.values.values()} - {None}:
        return [text for text in texts if text.page.number in numbers]
    assert array.field.item
    queries = map(query_of, (array, *wanted_in(array.field.item)))
    asked = {term for query in queries for bag in query.bags[:1] for term in bag.terms}
    shares = {
        text: len(asked & {term for one in text.phrases for term in bag_of(one.text).terms}) / max(len(asked), 1)
        for text in texts
    }
    return [text for text in texts if shares[text] > 0.5] or sorted(texts, key=lambda text: -shares[text])[
        :_LIKELY_PAGES
    ]
