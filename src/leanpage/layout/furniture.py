"""What other pages say of a block that may be a header or a footer. In doubt, it stays in the body."""

import re
from collections import defaultdict

from leanpage.document.model import Kind
from leanpage.layout.draft import Draft, PageDraft
from leanpage.layout.roles.assigning import MARGIN, weighted

NEAR = 2  # pages; left and right pages may differ
MANY_PAGES = 4  # from which a line that no other page has is suspect
POSSIBLE = 0.02
TITLE = 1.25  # times the body's size
# By how much the odds of furniture change.
REPEATED, REPEATED_IN_MARGIN, IN_USUAL_PLACE, UNIQUE = 100.0, 3000.0, 5.0, 0.1
_NUMBER = re.compile(r"(?<![\d.,])\d{1,5}(?![.,]?\d)")
_NUMBERS_SOMETHING_ELSE = re.compile(r"(?<!page )(?:\bn[or°º]\b|number|[#№])\W{0,3}$")

Key = tuple[bool, str]  # whether it stands at the top, and its text
Place = tuple[int, int]


class Repeats:
    def __init__(self, page_count: int) -> None:
        self._page_count = page_count
        self._seen: set[tuple[Key, int]] = set()
        self._places: defaultdict[Place, list[float]] = defaultdict(
            lambda: [0, 0]
        )  # blocks, and how many are furniture

    def add(self, page: PageDraft) -> None:
        for draft in _candidates(page):
            self._seen.update((key, page.page.number) for key in _keys(draft, page))
            if draft.roles:
                place = self._places[_place(draft, page)]
                place[0] += 1
                place[1] += draft.roles[Kind.HEADER]

    def weigh(self, page: PageDraft, body_size: float) -> None:
        """Changes the `roles` of the page's drafts."""
        for draft in _candidates(page):
            same, *counting = (self._is_repeated(key, page.page.number) for key in _keys(draft, page))
            if draft.is_aside and same:
                draft.become(Kind.HEADER)
            if not (roles := draft.roles):
                continue
            is_heading = roles[Kind.HEADING] > 0.5
            is_title = is_heading and (not same or (draft.style is not None and draft.style.size > TITLE * body_size))
            if is_title or max(roles[Kind.FOOTNOTE], roles[Kind.CAPTION]) > 0.5:
                continue  # each of a pile of invoices has its title, and "Ibid." may end every page
            blocks, furniture = self._places[_place(draft, page)]
            if same or any(counting):
                odds = REPEATED_IN_MARGIN if draft.in_margin else REPEATED
            elif blocks >= MANY_PAGES and furniture > 0.6 * blocks:  # as a dictionary's running heads
                odds = IN_USUAL_PLACE
            else:
                odds = UNIQUE if self._page_count >= MANY_PAGES and page.page.number > 1 else 1
            draft.roles = weighted(roles, Kind.HEADER, odds)

    def _is_repeated(self, key: Key, number: int) -> bool:
        return any((key, number + step) in self._seen for step in range(-NEAR, NEAR + 1) if step)


def _candidates(page: PageDraft) -> list[Draft]:
    def is_candidate(draft: Draft) -> bool:
        at_edge = not MARGIN < draft.box.center_y / page.page.height < 1 - MARGIN
        likelihood = draft.roles[Kind.HEADER] if draft.roles else 0
        return draft.in_margin or draft.is_aside or likelihood > (POSSIBLE if at_edge else 0.2)

    return list(filter(is_candidate, page.drafts))


def _place(draft: Draft, page: PageDraft) -> Place:
    return round(100 * draft.box.center_y / page.page.height), round(draft.style.size) if draft.style else 0


def _keys(draft: Draft, page: PageDraft) -> list[Key]:
    """Its text, and then its text with each number counted from the page's."""
    text = " ".join(draft.printed_text[:300].casefold().split())
    counting = (
        f"{text[: match.start()]}<{int(match[0]) - page.page.number}>{text[match.end() :]}"
        for match in _NUMBER.finditer(text)
        if not _NUMBERS_SOMETHING_ELSE.search(text, 0, match.start())
    )
    return [(draft.box.center_y < page.page.height / 2, key.replace(" ", "")) for key in (text, *counting)]
