"""Who sold and who bought, and where they are."""

from collections.abc import Iterator
from itertools import islice

import regex

from leanpage.extraction.index import shapes
from leanpage.extraction.index.addresses import address_from
from leanpage.extraction.index.cells import Cell, Span
from leanpage.extraction.index.document import DocumentIndex, known
from leanpage.extraction.index.labels import is_label
from leanpage.extraction.index.names import (
    LEGAL_FORM,
    LONGEST_LINE,
    REGISTRATION,
    TRADE,
    address_likeness,
    foreign_start,
    has_postcode,
    small_words,
)
from leanpage.extraction.index.ocr_errors import corrected
from leanpage.extraction.index.sections import Section
from leanpage.extraction.invoices.guesses import Guess, ranked
from leanpage.extraction.meaning.terms import folded

SELLERS, BUYERS = frozenset(("seller", "sender")), frozenset(("buyer", "recipient"))
NOT_SELLERS = BUYERS | {"delivery", "patient", "guest", "passenger", "tenant", "insured", "student", "applicant"}
HEAD_ROWS = 12
_MOST_SMALL_WORDS = 4  # in a name or an address, as in "rue de la Tour"
HONOURED = regex.compile(r" ?(?:御中|様|殿|귀하|귀중)$")  # follows the addressee's name
_PARTING = regex.compile(r" [-–|] | ?[·•●] ?|, (?=.*\d)")
_SELLERS_MARKS = frozenset(("phone", "fax", "email", "website", "tax", "registration", "iban", "manager"))
_SALUTATION = regex.compile(r"(?i)(?:frau|herrn?|firma|familie|mrs?|ms|messrs|monsieur|madame|sra?|sig|dhr|mevr)\.?")


def label_of(cell: Cell) -> frozenset[str]:
    return known(Span(cell, 0, len(regex.split("[:：]", cell.text)[0])).terms)


def has_sellers_mark(cell: Cell) -> bool:
    is_labelled = bool(cell.names & _SELLERS_MARKS) and bool(regex.search(r"\d{3}", cell.text))
    return is_labelled or any(shape.search(cell.text) for shape in (shapes.EMAIL, shapes.URL))


def buyer_guesses(index: DocumentIndex, seller: Guess | None) -> list[Guess]:
    guesses = list(named_as(index, BUYERS))
    if guesses or not index.cells:
        return guesses
    sellers = name_key(seller.value) if seller else ""
    for cell in index.pages[0]:
        if honoured := HONOURED.search(cell.text):
            name = Span(cell, 0, honoured.start()) if honoured.start() else cell.before and cell.before.whole
            guesses += [Guess(name.text, (name,), 0.9 - 0.05 * len(guesses))] if name else []
        elif seller and cell.box.top < 0.45 * cell.page.height and heads_address(cell) and not index.roles_of(cell):
            name, key = cell.whole.trimmed(), name_key(cell.text)
            if sellers not in key and key not in sellers and cell not in islice(seller.spans[0].cell.downwards(1), 6):
                is_branch = any(map(has_sellers_mark, islice(cell.downwards(1), 4)))
                guesses.append(Guess(corrected(name), (name,), 0.74 - 0.05 * len(guesses) - 0.2 * is_branch))
    return guesses


def address_guesses(index: DocumentIndex, names: list[Guess], roles: frozenset[str]) -> Iterator[Guess]:
    """Under the party's heading or its name."""
    for section in index.sections:
        if section.roles & roles and (address := address_in(section)):
            yield address
    order = ranked(names)[:3]
    for rank, name in enumerate(order):
        for same in [guess for guess in names if name_key(guess.value) == name_key(name.value)][:4]:
            rest = same.spans[-1].following.trimmed(",-–")
            score = min(name.score + 0.3, 0.92) * (0.65 if rank else 1) if name.score > 0.4 else 0.0
            if address := _address(rest if address_likeness(rest) else same.spans[-1].part(0, 0), score):
                yield address if same.spans == name.spans else address.scored(0.95 * address.score)
    if roles == SELLERS and index.is_bill and not any(section.roles & roles for section in index.sections):
        cells = [cell for cell in index.pages[0] if not index.roles_of(cell) & NOT_SELLERS]
        for cell in [cell for cell in cells if cell.terms[:1] and cell.terms[0].name == "address"][:1]:
            if (value := value_after(cell)) and address_likeness(value):
                yield from filter(None, [_address(value, 0.8, may_skip=False)])
        for cell in [cell for cell in cells if cell.row_number < HEAD_ROWS and address_likeness(cell.whole)][:1]:
            yield from filter(None, [_address(cell.whole, 0.56)])


def _address(start: Span, score: float, may_skip: bool = True) -> Guess | None:
    found = address_from(start, may_skip)
    return found and Guess(found.text, found.lines, score * found.wholeness)


def address_in(section: Section) -> Guess | None:
    for cell in section.cells:
        if "address" in cell.names and (value := value_after(cell)):
            return _address(value, 0.95, may_skip=False)
    rest = section.heading.following.trimmed() if section.heading else None
    starts = [rest] if rest and rest.text else [cell.whole for cell in section.cells[:2]]
    found = next(filter(None, (_address(start, 0.93) for start in starts)), None)
    return found if found and (found.spans[0].cell in section.cells or found.spans[0] == rest) else None


def name_in(section: Section) -> Guess | None:
    rest = section.heading.following.trimmed() if section.heading else None
    if rest and rest.text:
        return as_name(rest, 0.95)
    for cell in section.cells:
        label = label_of(cell)
        if label and label <= {"name", "company", "person"} and "name" in label and (value := value_after(cell)):
            return as_name(value, 0.97)
    heading = section.heading.cell if section.heading else None
    near = section.cells[: 1 if heading and "name" in heading.names else 6]
    for cell in sorted(near, key=lambda cell: heading is not None and _is_aside(cell, heading)):
        is_value = cell.text.startswith(":") or (cell.before is not None and cell.before.text.endswith(":"))
        if (is_value and cell.before is not heading) or is_label(cell) or has_postcode(cell.text.split(",")[0]):
            continue
        if guess := as_name(cell.whole.trimmed(), 0.92):
            return None if address_likeness(guess.spans[0]) > 1 else guess
    return None


def _is_aside(cell: Cell, heading: Cell) -> bool:
    """Neither under the heading, nor right after its colon."""
    is_next = cell.before is heading and (heading.text.endswith((":", "：")) or cell.text[0] == ":")
    return not is_next and cell.box.overlap_x(heading.box) <= 0


def named_as(index: DocumentIndex, roles: frozenset[str]) -> Iterator[Guess]:
    sections = [section for section in index.sections if section.roles & roles]
    for order, section in enumerate(sections):
        if guess := name_in(section):
            yield guess.scored(guess.score - 0.1 * min(order, 3))


def value_after(label: Cell) -> Span | None:
    parts = regex.split("[:：]", label.text, maxsplit=1)
    if len(parts) == 2 and parts[1].strip():
        return Span(label, len(parts[0]), len(label.text)).trimmed()
    if not all(term.is_known for term in label.terms):
        return None
    other = label.after or label.below()
    return other.whole.trimmed() if other else None


def as_name(span: Span, score: float) -> Guess | None:
    name = _without_appendage(span.part(0, min(len(span.text), LONGEST_LINE)))
    letters = sum(map(str.isalpha, name.text))
    is_label_of_code = letters < 5 and regex.match(r"\W*\d", name.following.text)
    if small_words(name.text) > 2 or _SALUTATION.fullmatch(name.text):
        return None
    if letters < 2 or sum(map(str.isdecimal, name.text)) > letters or _is_wording(name) or is_label_of_code:
        return None
    return Guess(corrected(name), (name,), score)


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


def heads_address(cell: Cell) -> bool:
    """The first line of a block such as a letter's window shows."""
    if is_sentence(cell.text) or address_likeness(cell.whole) or ":" in cell.text or not as_name(cell.whole, 1.0):
        return False
    upper = cell.above(0.9)
    if upper and not has_postcode(upper.text) and as_name(upper.whole, 1.0) and upper.size > 0.85 * cell.size:
        return False
    lower = [one for one in islice(cell.downwards(1.4), 4) if abs(one.box.left - cell.box.left) < cell.size]
    return any(has_postcode(one.text) for one in lower)


def is_sentence(text: str) -> bool:
    return len(regex.findall(r"(?<!\S)\p{Ll}{2}", text)) > _MOST_SMALL_WORDS


def name_key(name: str) -> str:
    return "".join(filter(str.isalnum, folded(LEGAL_FORM.sub("", name))))
