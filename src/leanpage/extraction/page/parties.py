"""Who sold and who bought, and where they are."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

import regex

from leanpage.extraction.meaning.terms import folded, is_unspaced
from leanpage.extraction.page import shapes
from leanpage.extraction.page.addresses import address_from
from leanpage.extraction.page.choosing import Guess, ranked
from leanpage.extraction.page.mending import mended
from leanpage.extraction.page.names import (
    LEGAL_FORM,
    REGISTRATION,
    TRADE,
    address_likeness,
    foreign_start,
    has_postcode,
    is_country,
)
from leanpage.extraction.page.pairs import is_label
from leanpage.extraction.page.sections import Section
from leanpage.extraction.page.sheet import Cell, Span
from leanpage.extraction.page.survey import Survey, is_prose, known

SELLERS, BUYERS = frozenset(("seller", "sender")), frozenset(("buyer", "recipient"))
NOT_SELLERS = BUYERS | {"delivery", "patient", "guest", "passenger", "tenant", "insured", "student", "applicant"}
_HEAD_ROWS = 12
_HONOURED = regex.compile(r" ?(?:御中|様|殿|귀하|귀중)$")  # follows the addressee's name
_PARTING = regex.compile(r" [-–|] | ?[·•●] ?|, (?=.*\d)")
_CREDIT = regex.compile(r"(?i)\b(?:owned|operated|managed|run) by\b:? ?")
_NOT_THE_SELLER = regex.compile(r"(?i)\b(?:powered|formerly|licensee|software|c/o|attn)\b|©|\(c\)")
_GREETING = regex.compile(
    r"(?i)\b(?:thanks?|welcome|willkommen|danke|merci|bienven\w+|gracias|grazie|copy|logo)\b|欢迎"
)
_SELLERS_MARKS = frozenset(("phone", "fax", "email", "website", "tax", "registration", "iban", "manager"))
_LETTER_WIDTH = 45  # ems; a till roll is narrower


def seller_guesses(survey: Survey) -> list[Guess]:
    guesses = list(_named(survey, SELLERS))
    if not survey.cells:
        return guesses
    buyers = {_key(guess.value) for guess in _named(survey, BUYERS)}
    ends = [*survey.pages[0], *(survey.pages[-1] if len(survey.pages) > 1 else ())]
    names = [name for cell in ends if not survey.roles_of(cell) & NOT_SELLERS and (name := _name_in(cell))]
    counts, domains = Counter(_key(name.text) for name in names), _domains(survey)
    ceiling = 0.65 if guesses else 1.2
    is_first = True
    for name in names:
        key = _key(name.text)
        if key in buyers or not (score := _as_seller(name, survey)):
            continue
        has_domain = any(domain in key or (len(key) > 4 and key in domain) for domain in domains)
        score += 0.08 * min(counts[key] - 1, 2) + 0.15 * has_domain
        if not has_domain and counts[key] == 1 and _is_in_window(name):
            score -= 0.22
        elif is_first and score > 0.4:
            is_first, score = False, score + 0.08
        guesses.append(Guess(mended(name), (name,), min(score, ceiling)))
    return guesses


def _domains(survey: Survey) -> list[str]:
    """Of the web and email addresses, without their endings."""
    found = [one for shape in (shapes.EMAIL, shapes.URL) for one in survey.shaped(shape)[:10]]
    own = [one.value for one in found if not survey.roles_of(one.span.cell) & NOT_SELLERS]
    keys = [_key(regex.sub(r"(?i)^(?:.*@|https?://)?(?:www\.)?|\..*", "", address)) for address in own]
    return [key for key in keys if len(key) > 3]


def _is_in_window(name: Span) -> bool:
    """A bare name and address, below the head of a letter, is the addressee's."""
    cell = name.cell
    if cell.page.width < _LETTER_WIDTH * cell.size or cell.row_number == 0 or not _heads_address(cell):
        return False
    return not any(_has_sellers_mark(one) for one in islice(cell.downwards(1.4), 7))


def _has_sellers_mark(cell: Cell) -> bool:
    is_labelled = bool(cell.names & _SELLERS_MARKS) and bool(regex.search(r"\d{3}", cell.text))
    return is_labelled or any(shape.search(cell.text) for shape in (shapes.EMAIL, shapes.URL))


def buyer_guesses(survey: Survey, seller: Guess | None) -> list[Guess]:
    guesses = list(_named(survey, BUYERS))
    if guesses or not survey.cells:
        return guesses
    sellers = _key(seller.value) if seller else ""
    for cell in survey.pages[0]:
        if honoured := _HONOURED.search(cell.text):
            name = Span(cell, 0, honoured.start()) if honoured.start() else cell.before and cell.before.whole
            guesses += [Guess(name.text, (name,), 0.9 - 0.05 * len(guesses))] if name else []
        elif seller and cell.box.top < 0.45 * cell.page.height and _heads_address(cell) and not survey.roles_of(cell):
            name, key = cell.whole.trimmed(), _key(cell.text)
            if sellers not in key and key not in sellers and cell not in islice(seller.spans[0].cell.downwards(1), 6):
                guesses.append(Guess(mended(name), (name,), 0.72 - 0.05 * len(guesses)))
    return guesses


def address_guesses(survey: Survey, names: list[Guess], roles: frozenset[str]) -> Iterator[Guess]:
    """Under the party's heading or its name."""
    for section in survey.sections:
        if section.roles & roles and (address := address_in(section)):
            yield address
    order = ranked(names)[:3]
    for rank, name in enumerate(order):
        for same in [guess for guess in names if _key(guess.value) == _key(name.value)][:4]:
            rest = same.spans[-1].following.trimmed(",-–")
            score = (0.92 if rank == 0 else 0.6) if name.score > 0.4 else 0.0
            if address := address_from(rest if address_likeness(rest) else same.spans[-1].part(0, 0), score):
                yield address if same.spans == name.spans else address.scored(0.95 * address.score)
    if roles == SELLERS and survey.cells and not any(section.roles & roles for section in survey.sections):
        cells = [cell for cell in survey.pages[0] if not survey.roles_of(cell) & NOT_SELLERS]
        for cell in [cell for cell in cells if cell.terms[:1] and cell.terms[0].name == "address"][:1]:
            if (value := _value_of(cell)) and address_likeness(value):
                yield from filter(None, [address_from(value, 0.8, may_skip=False)])
        for cell in [cell for cell in cells if cell.row_number < _HEAD_ROWS and address_likeness(cell.whole)][:1]:
            yield from filter(None, [address_from(cell.whole, 0.56)])


def address_in(section: Section) -> Guess | None:
    for cell in section.cells:
        if "address" in cell.names and (value := _value_of(cell)):
            return address_from(value, 0.95, may_skip=False)
    rest = section.heading.following.trimmed() if section.heading else None
    starts = [rest] if rest and rest.text else [cell.whole for cell in section.cells[:2]]
    found = next(filter(None, (address_from(start, 0.93) for start in starts)), None)
    return found if found and (found.spans[0].cell in section.cells or found.spans[0] == rest) else None


def name_in(section: Section) -> Guess | None:
    rest = section.heading.following.trimmed() if section.heading else None
    if rest and rest.text:
        return _as_name(rest, 0.95)
    for cell in section.cells:
        label = known(Span(cell, 0, len(regex.split("[:：]", cell.text)[0])).terms)
        if label and label <= {"name", "company", "person"} and "name" in label and (value := _value_of(cell)):
            return _as_name(value, 0.97)
    heading = section.heading.cell if section.heading else None
    near = section.cells[: 1 if heading and "name" in heading.names else 6]
    for cell in sorted(near, key=lambda cell: heading is not None and _is_aside(cell, heading)):
        is_value = cell.text.startswith(":") or (cell.before is not None and cell.before.text.endswith(":"))
        if (is_value and cell.before is not heading) or is_label(cell) or has_postcode(cell.text.split(",")[0]):
            continue
        if guess := _as_name(cell.whole.trimmed(), 0.92):
            return None if address_likeness(guess.spans[0]) > 1 else guess
    return None


def _is_aside(cell: Cell, heading: Cell) -> bool:
    """Neither under the heading, nor right after its colon."""
    is_next = cell.before is heading and (heading.text.endswith((":", "：")) or cell.text[0] == ":")
    return not is_next and cell.box.overlap_x(heading.box) <= 0


def _named(survey: Survey, roles: frozenset[str]) -> Iterator[Guess]:
    sections = [section for section in survey.sections if section.roles & roles]
    for order, section in enumerate(sections):
        if guess := name_in(section):
            yield guess.scored(guess.score - 0.1 * min(order, 3))


def _value_of(label: Cell) -> Span | None:
    parts = regex.split("[:：]", label.text, maxsplit=1)
    if len(parts) == 2 and parts[1].strip():
        return Span(label, len(parts[0]), len(label.text)).trimmed()
    if not all(term.is_known for term in label.terms):
        return None
    other = label.after or label.below()
    return other.whole.trimmed() if other else None


def _as_name(span: Span, score: float) -> Guess | None:
    name = _without_appendage(span)
    letters = sum(map(str.isalpha, name.text))
    is_label_of_code = letters < 5 and regex.match(r"\W*\d", name.following.text)
    if letters < 2 or sum(map(str.isdecimal, name.text)) > letters or _is_wording(name) or is_label_of_code:
        return None
    return Guess(mended(name), (name,), score)


def _is_wording(span: Span) -> bool:
    """Such as "Tax invoice" or "Cash sale"."""
    return (
        all(term.is_known for term in span.terms) and not LEGAL_FORM.search(span.text) and not TRADE.search(span.text)
    )


def _without_appendage(span: Span) -> Span:
    """A name may be followed by its address, its registration or its telephone number."""
    text = span.text
    forms = list(LEGAL_FORM.finditer(text))
    least = forms[0].end() if forms else 3
    ends = [match.start() for cut in (_PARTING, REGISTRATION) if (match := cut.search(text, least))]
    if not forms and not address_likeness(span):
        ends = [match.start()] if (match := REGISTRATION.search(text, least)) else []
    if (foreign := foreign_start(span)) is not None:
        ends.append(foreign)
    return span.part(0, min(ends, default=len(text))).trimmed(",-–(")


def _name_in(cell: Cell) -> Span | None:
    span = cell.whole
    if lead := _CREDIT.search(cell.text) or regex.match(r"[^:：]{2,20}[:：]", cell.text):
        span = Span(cell, lead.end(), len(cell.text))
        if not LEGAL_FORM.search(span.text):
            return None
    if (upper := cell.above(0.9)) and _is_only_form(cell.text):
        span = Cell([*upper.phrases, *cell.phrases], cell.rows, cell.row_number, cell.column).whole
    guess = _as_name(span.trimmed(), 1.0)
    if not guess or len(guess.value) > 70 or _NOT_THE_SELLER.search(cell.text) or _HONOURED.search(cell.text):
        return None
    if cell.after and _HONOURED.match(cell.after.text):
        return None
    return guess.spans[0]


def _is_only_form(text: str) -> bool:
    """The second line of a name, such as "& Co. Ltd"."""
    rest, count = LEGAL_FORM.subn("", "- " + REGISTRATION.sub("", text))
    return count > 0 and sum(map(str.isalpha, rest)) < 2


def _as_seller(name: Span, survey: Survey) -> float:
    cell, text = name.cell, name.text
    has_form = bool(LEGAL_FORM.search(text))
    is_at_head = cell.page is survey.cells[0].page and cell.row_number < _HEAD_ROWS
    if not has_form and not (is_at_head and _may_be_bare_name(name, survey)):
        return 0.0
    score = 0.55 if has_form else 0.34 if TRADE.search(text) else 0.28
    score += 0.12 - 0.008 * cell.row_number if is_at_head else 0.0
    score += _by_neighbours(name)
    words = [word for word in text.split() if word[0].isalpha()]
    if not has_form and sum(map(str.isalpha, text)) < (2 if is_unspaced(text[0]) else 4):
        score -= 0.2
    if words and 2 * sum(word[0].islower() for word in words) > len(words) + has_form:
        score -= 0.15
    if "bank" in cell.names or regex.search(r"(?i)bank\b", text):
        score -= 0.05 if is_at_head else 0.3
    return score


def _may_be_bare_name(name: Span, survey: Survey) -> bool:
    cell, text = name.cell, name.text
    if _GREETING.search(text) or (is_prose(cell) and name == cell.whole) or survey.dates_in(cell) or is_label(cell):
        return False
    if "#" in text or any(shapes.MONEY.search(one.text) for one in cell.row) or is_country(text):
        return False
    return address_likeness(name) <= (0 if regex.search(r"[\d,]", text) else 1)


def _by_neighbours(name: Span) -> float:
    """A seller's name is followed by its address, its registration and ways to reach it."""
    lower = list(islice(name.cell.downwards(), 7))
    steps = next((n for n, one in enumerate(lower[:4]) if address_likeness(one.whole)), None)
    score = 0.0
    if address_likeness(name.following):
        score += 0.26
    elif steps is not None:
        score += 0.16 - 0.04 * sum(_name_in(one) is not None for one in lower[:steps])
    if any(REGISTRATION.match(one.strip()) for one in (name.following.text, *(one.text for one in lower[:1]))):
        score += 0.06
    if any(map(_has_sellers_mark, lower)):
        score += 0.07
    upper = name.cell.above(1.0)
    lead = name.preceding.text or (upper.text if upper and len(upper.text) < 25 else "")
    return score - 0.25 * bool(_NOT_THE_SELLER.search(lead)) + 0.25 * bool(_CREDIT.search(lead))


def _heads_address(cell: Cell) -> bool:
    """The first line of a block such as a letter's window shows."""
    if address_likeness(cell.whole) or ":" in cell.text or not _as_name(cell.whole, 1.0):
        return False
    upper = cell.above(0.9)
    if upper and not has_postcode(upper.text) and _as_name(upper.whole, 1.0) and upper.size > 0.85 * cell.size:
        return False
    lower = [one for one in islice(cell.downwards(1.4), 4) if abs(one.box.left - cell.box.left) < cell.size]
    return any(has_postcode(one.text) for one in lower)


def _key(name: str) -> str:
    return "".join(filter(str.isalnum, folded(LEGAL_FORM.sub("", name))))
