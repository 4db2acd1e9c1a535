"""What other pages say of a block that may be a header or a footer. In doubt, it stays in the body."""

import re
from collections import defaultdict

from leanpage.document.model import Kind
from leanpage.document.text import letter_count
from leanpage.layout.draft import Draft, PageDraft
from leanpage.layout.roles.assigning import MARGIN, weighted

NEAR = 2  # pages; left and right pages may differ
MANY_PAGES = 4  # from which a line that no other page has is suspect
POSSIBLE = 0.02
TITLE = 1.25  # times the body's size
# By how much the odds of furniture change.
REPEATED, REPEATED_IN_MARGIN, IN_USUAL_PLACE, UNIQUE, LARGE, LIKE_THE_BODY = 100.0, 3000.0, 5.0, 0.1, 0.3, 0.01
_NUMBER = re.compile(r"(?<![\d.,])\d{1,5}(?![.,]?\d)")
_NUMBERS_SOMETHING_ELSE = re.compile(r"(?<!page )(?:\bn[or°º]\b|number|[#№])\W{0,3}$")
_DIGITS = re.compile(r"\d[\d.,]*")
_AMOUNT = (
    r"(?:[$€£¥₹]|\b(?:EUR|USD|GBP|CHF)) ?\d[\d.,' ]*|(?<![\d./])\d+(?:[.,' ]\d{3})*[.,]\d\d(?: ?(?:[$€£]|[A-Z]{3}))?"
)
# A label with its amount, a bank account, or a signature: none is dropped on one page's evidence.
_VALUE = re.compile(
    rf"^(?!(?i:v|ver|version|rev|revision|release)\b)[^\d©]{{0,50}}(?:{_AMOUNT})$"
    r"|\b[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){3,7}|^(?i:signed|signature|unterschrift|firma(?:do)?:|signé)|/s/ "
)

Key = tuple[bool, str]  # whether it stands at the top, and its text
Place = tuple[int, int]


class Repeats:
    def __init__(self, page_count: int) -> None:
        self._page_count = page_count
        self._seen: set[tuple[Key, int]] = set()
        # How many blocks stand at each, and how many of them are furniture.
        self._places: defaultdict[Place, list[float]] = defaultdict(lambda: [0, 0])

    def add(self, page: PageDraft) -> None:
        for draft in _candidates(page):
            keys = _keys(draft, page)
            self._seen.update((key, page.page.number) for key in (*keys, _without_numbers(keys[0])))
            if draft.roles:
                place = self._places[_place(draft, page)]
                place[0] += 1
                place[1] += draft.roles[Kind.HEADER]

    def weigh(self, page: PageDraft, body_size: float) -> None:
        """Changes the `roles` of the page's drafts."""
        for draft in _candidates(page):
            keys = _keys(draft, page)
            same, *counting = (self._is_repeated(key, page.page.number) for key in keys)
            if draft.is_aside and same:
                draft.become(Kind.HEADER)
            if not (roles := draft.roles):
                continue
            is_large = draft.style is not None and draft.style.size > TITLE * body_size
            is_title = roles[Kind.HEADING] > 0.5 and (is_large or not same)
            if is_title or max(roles[Kind.FOOTNOTE], roles[Kind.CAPTION]) > 0.5:
                continue  # each of a pile of invoices has its title, and "Ibid." may end every page
            blocks, furniture = self._places[_place(draft, page)]
            if same or any(counting):
                odds = REPEATED_IN_MARGIN if draft.in_margin else REPEATED
            elif _holds_value(draft, page) or self._carries_number(keys[0], page.page.number):
                odds = 0
            elif blocks >= MANY_PAGES and furniture > 0.6 * blocks:  # as a dictionary's running heads
                odds = IN_USUAL_PLACE
            elif _closes_body(draft, page, body_size):
                odds = LIKE_THE_BODY
            elif self._page_count >= MANY_PAGES and page.page.number > 1:
                odds = UNIQUE
            else:
                odds = LARGE if is_large else 1
            draft.roles = weighted(roles, Kind.HEADER, odds)

    def _carries_number(self, key: Key, number: int) -> bool:
        """Other pages have its words with another number, which does not count the pages."""
        has_one_number = len(_DIGITS.findall(key[1])) == 1 and letter_count(key[1]) > 7
        return has_one_number and self._is_repeated(_without_numbers(key), number)

    def _is_repeated(self, key: Key, number: int) -> bool:
        return any((key, number + step) in self._seen for step in range(-NEAR, NEAR + 1) if step)


def _candidates(page: PageDraft) -> list[Draft]:
    def is_candidate(draft: Draft) -> bool:
        at_edge = not MARGIN < draft.box.center_y / page.page.height < 1 - MARGIN
        likelihood = draft.roles[Kind.HEADER] if draft.roles else 0
        return draft.in_margin or draft.is_aside or likelihood > (POSSIBLE if at_edge else 0.2)

    return list(filter(is_candidate, page.drafts))


def _holds_value(draft: Draft, page: PageDraft) -> bool:
    """It does, or something on its line does."""
    row = (other for other in page.drafts if other is draft or (other.in_margin and other.box.overlap_y(draft.box) > 0))
    return any(_VALUE.search(other.printed_text[:300]) for other in row)


def _closes_body(draft: Draft, page: PageDraft, body_size: float) -> bool:
    """It follows the last line in the same type, with a margin still to come."""
    if not draft.style or not 0.8 < draft.box.center_y / page.page.height < 0.9 or draft.style.size < 0.97 * body_size:
        return False
    row = [other for other in page.drafts if other.box.overlap_y(draft.box) > 0]
    is_close = any(0 < draft.box.top - other.box.bottom < 1.5 * body_size for other in page.drafts)
    return is_close and any(letter_count(other.block.text) > 5 for other in row)


def _without_numbers(key: Key) -> Key:
    return key[0], _DIGITS.sub("<>", key[1])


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
