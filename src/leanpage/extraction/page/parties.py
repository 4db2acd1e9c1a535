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
from leanpage.extraction.page.names import LEGAL_FORM, POSTCODE, REGISTRATION, TRADE, address_likeness, foreign_start
from leanpage.extraction.page.sections import Section
from leanpage.extraction.page.sheet import Cell, Span
from leanpage.extraction.page.survey import Survey, is_prose, known

SELLERS, BUYERS = frozenset(("seller", "sender")), frozenset(("buyer", "recipient"))
_HEAD_ROWS = 12
_HONOURED = regex.compile(r" ?(?:御中|様|殿|귀하|귀중)$")  # follows the addressee's name
_PARTING = regex.compile(r" [-–|] | ?[·•●] ?|, (?=.*\d)")
_CREDIT = regex.compile(r"(?i)(?:owned|operated|managed|run) by:? ")
_NOT_THE_SELLER = regex.compile(r"(?i)\b(?:powered|formerly|licensee|software|c/o|attn)\b|©|\(c\)")
_GREETING = regex.compile(
    r"(?i)\b(?:thanks?|welcome|willkommen|danke|merci|bienven\w+|gracias|grazie|copy|logo)\b|欢迎"
)
_SELLERS_MARKS = frozenset(("phone", "fax", "email", "website", "tax", "registration", "iban", "manager"))


def seller_guesses(survey: Survey) -> list[Guess]:
    guesses = list(_named(survey, SELLERS))
    if not survey.cells:
        return guesses
    buyers = {_key(guess.value) for guess in _named(survey, BUYERS)}
    ends = [*survey.pages[0], *(survey.pages[-1] if len(survey.pages) > 1 else ())]
    names = [name for cell in ends if not survey.roles_of(cell) - SELLERS - {"contact"} and (name := _name_in(cell))]
    counts = Counter(_key(name.text) for name in names)
    domains = [
        _key(found.value.rpartition("@")[2].removeprefix("www.").rpartition("//")[2].removeprefix("www.").split(".")[0])
        for shape in (shapes.EMAIL, shapes.URL)
        for found in survey.shaped(shape)[:10]
        if not survey.roles_of(found.span.cell) & BUYERS
    ]
    ceiling = 0.65 if guesses else 1.2
    first = True
    for name in names:
        key = _key(name.text)
        if key in buyers:
            continue
        score = _as_seller(name, survey) + 0.06 * min(counts[key] - 1, 2)
        if any(len(domain) > 3 and (domain in key or (len(key) > 4 and key in domain)) for domain in domains):
            score += 0.12
        if first and score > 0.4:
            first, score = False, score + 0.08
        guesses.append(Guess(mended(name), (name,), min(score, ceiling)))
    return guesses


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
        for cell in survey.pages[0]:
            if cell.row_number < _HEAD_ROWS and not survey.roles_of(cell) and address_likeness(cell.whole):
                yield from filter(None, [address_from(cell.whole, 0.56)])
                return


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
    for cell in sorted(section.cells[:6], key=lambda cell: heading is not None and _is_aside(cell, heading)):
        is_value = cell.text.startswith(":") or (cell.before is not None and cell.before.text.endswith(":"))
        if (cell.before is heading or not is_value) and (guess := _as_name(cell.whole.trimmed(), 0.92)):
            is_label = ":" in guess.value or cell.text.endswith(":") or (cell.after and cell.after.text[0] == ":")
            if not is_label and not address_likeness(guess.spans[0]) > 1:
                return guess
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
    span = _without_appendage(span)
    letters = sum(map(str.isalpha, span.text))
    if letters < 2 or sum(map(str.isdecimal, span.text)) > letters or _is_wording(span):
        return None
    return Guess(mended(span), (span,), score)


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
    words = [word for word in text.split() if word[0].isalpha()]
    if not has_form and (not is_at_head or _GREETING.search(text) or (is_prose(cell) and name == cell.whole)):
        return 0.0
    if not has_form and (address_likeness(name) > (0 if regex.search(r"[\d,]", text) else 1) or survey.dates_in(cell)):
        return 0.0
    score = 0.55 if has_form else 0.36 if TRADE.search(text) else 0.26
    score += 0.12 - 0.008 * cell.row_number if is_at_head else 0.0
    lower = list(islice(cell.downwards(), 7))
    steps = next((n for n, one in enumerate(lower[:4]) if address_likeness(one.whole)), None)
    if address_likeness(name.following):
        score += 0.2
    elif steps is not None:
        score += 0.16 - 0.04 * sum(_name_in(one) is not None for one in lower[:steps])
    if any(REGISTRATION.match(one.strip()) for one in (name.following.text, *(one.text for one in lower[:1]))):
        score += 0.06
    if any(one.names & _SELLERS_MARKS and regex.search(r"[\d@]", one.text) for one in lower):
        score += 0.07
    if not has_form and sum(map(str.isalpha, text)) < (2 if is_unspaced(text[0]) else 4):
        score -= 0.2
    if words and 2 * sum(word[0].islower() for word in words) > len(words) + has_form:
        score -= 0.15
    if "bank" in cell.names or regex.search(r"(?i)bank\b", text):
        score -= 0.1 if is_at_head else 0.3
    if (upper := cell.above(1.0)) and _NOT_THE_SELLER.search(upper.text) and len(upper.text) < 25:
        score -= 0.25
    return score


def _heads_address(cell: Cell) -> bool:
    """The first line of a block such as a letter's window shows."""
    if address_likeness(cell.whole) or ":" in cell.text or not _as_name(cell.whole, 1.0):
        return False
    upper = cell.above(0.9)
    if upper and not POSTCODE.search(upper.text) and _as_name(upper.whole, 1.0) and upper.size > 0.85 * cell.size:
        return False
    lower = [one for one in islice(cell.downwards(1.4), 4) if abs(one.box.left - cell.box.left) < cell.size]
    return any(POSTCODE.search(one.text) for one in lower)


def _key(name: str) -> str:
    return "".join(filter(str.isalnum, folded(LEGAL_FORM.sub("", name))))
