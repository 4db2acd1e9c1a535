"""Guesses for any field, from the words of its own name, title and description."""

from collections.abc import Iterator
from functools import lru_cache

import regex

from leanpage.extraction.fields import Field, Type
from leanpage.extraction.meaning.terms import folded, is_unspaced, terms_in
from leanpage.extraction.normal import value_of
from leanpage.extraction.page import shapes
from leanpage.extraction.page.addresses import address_from
from leanpage.extraction.page.choosing import Guess, choose
from leanpage.extraction.page.front import title_guesses
from leanpage.extraction.page.labels import Side
from leanpage.extraction.page.pairs import Pair, lines_of, pairs_for
from leanpage.extraction.page.parties import address_in, name_in, seller_guesses
from leanpage.extraction.page.query import Query
from leanpage.extraction.page.sections import ROLES
from leanpage.extraction.page.sentences import name_guesses, sentence_guesses, with_spelt_numbers
from leanpage.extraction.page.sheet import Span
from leanpage.extraction.page.survey import Candidate, Survey, is_prose, shaped_in

_SUREST = 0.95
_OF_A_TITLE = frozenset(("title", "document", "item", "paper", "report", "contract", "name", "book", "thesi"))
_TICKS = regex.compile(r"[☐☑☒□■]|\[[ xX]?\]")
_FIGURES = regex.compile(r"(?:\p{Lu}{1,4} )?\S*\d\S*(?: (?:\S*\d\S*|\p{Lu}{1,3}\b|[-/]))*")
_ISSUERS = frozenset(
    ("employer", "bank", "insurer", "sender", "laboratory", "hospital", "hotel", "airline")
)  # head their papers


def guesses_for(field: Field, query: Query, survey: Survey) -> Iterator[Guess]:
    if field.type is Type.DATE:
        yield from _typed(query, survey, survey.dates)
        yield from sentence_guesses(query, survey, survey.dates_in)
    elif field.type in (Type.NUMBER, Type.INTEGER):
        guesses = [
            *_typed(query, survey, survey.numbers),
            *sentence_guesses(query, survey, lambda cell: with_spelt_numbers(cell, survey.numbers_in(cell))),
        ]
        is_count = field.type is Type.INTEGER
        yield from (
            one.scored(one.score * 0.6) if is_count and one.value.as_tuple().exponent else one for one in guesses
        )
    elif field.choices:
        yield from _choices(field, query, survey)
    elif shape := shape_of(field, query):
        yield from _shaped(shape, query, survey)
    else:
        yield from _texts(query, survey)


def shape_of(field: Field, query: Query) -> regex.Pattern[str] | None:
    if field.pattern:
        return _unanchored(field.pattern)
    by_term = [shape for name, shape in shapes.BY_TERM.items() if name in query.names]
    return shapes.BY_FORMAT.get(field.format or "") or (by_term[0] if len(set(by_term)) == 1 else None)


@lru_cache(maxsize=256)
def _unanchored(pattern: str) -> regex.Pattern[str] | None:
    """A schema's anchors bound the value, and not the line that it is printed in."""
    inner = regex.sub(r"^(\(\?[a-z]+\))?(?:\^|\\A)", r"\1", regex.sub(r"(?<!\\)\$$|\\[Zz]$", "", pattern))
    try:
        shape = regex.compile(rf"(?<![\p{{Latin}}\d])(?:{inner})(?![\p{{Latin}}\d])")
    except regex.error:
        return None
    # One that is not anchored, or takes any words, only checks a value and cannot find it.
    return None if pattern in (inner, f"^{inner}") or shape.fullmatch("Some words", timeout=1) else shape


def _typed(query: Query, survey: Survey, candidates: list[Candidate]) -> Iterator[Guess]:
    wants_rate = "rate" in query.names
    for candidate in candidates:
        cell = candidate.span.cell
        implied = [candidate.implied] if candidate.implied else ["rate"] * candidate.is_percentage
        labels = {label.side: label for label in candidate.labels}
        score = 0.0
        for side, label in labels.items():
            other = labels.get(Side.ABOVE if side is Side.BEFORE else Side.BEFORE)
            around = [*survey.roles_of(cell), *survey.subjects, *implied]
            terms = [*label.terms, *(term for name in implied[:1] if candidate.implied for term in terms_in(name))]
            fit = query.fit(terms, around)
            score = max(score, label.weight * fit)
            # In a table, a row's label and a column's head name the value together.
            if other and side is Side.BEFORE and (both := query.fit(terms, [*around, *other.names])) > fit:
                score = max(score, both + 0.02)
            elif (
                other
                and side is Side.BEFORE
                and other.names & {"result", "amount", "new"}
                and not candidate.is_percentage
            ):
                score = max(score, 1.02 * fit)
        if candidate.is_percentage and not wants_rate:
            score *= 0.8
        yield Guess.of(candidate, _SUREST * score * (0.8 if is_prose(cell) else 1))


def _shaped(shape: regex.Pattern[str], query: Query, survey: Survey) -> Iterator[Guess]:
    """An email address needs no label if it is the only one, and anyone's will do."""
    candidates = survey.shaped(shape)
    own = [name for name, its in shapes.BY_TERM.items() if its is shape and name != "fax"]
    is_telling = shape not in (shapes.PHONE, shapes.BIC, shapes.TIME)
    is_anyones = not query.weighty & ROLES - {"contact"}
    is_only = len({candidate.value for candidate in candidates}) == 1
    yield from _typed(query, survey, candidates)
    yield from sentence_guesses(query, survey, lambda cell: list(shaped_in(cell.whole, shape)))
    for pair in pairs_for(query, survey):
        yield from (Guess.of(one, pair.score) for one in list(shaped_in(pair.value, shape))[:1])
    for order, candidate in enumerate(candidates if is_telling else ()):
        roles = survey.roles_of(candidate.span.cell)
        if own and roles & query.names:
            yield Guess.of(candidate, 0.88)
        elif is_anyones and (own or (is_only and _is_distinctive(candidate.span.text))):
            yield Guess.of(candidate, 0.82 if is_only and own else 0.62 - 0.01 * min(order, 4))


def _is_distinctive(text: str) -> bool:
    return len(text) > 5 and bool(regex.search(r"\d", text)) and bool(regex.search(r"\p{L}", text))


def _texts(query: Query, survey: Survey) -> Iterator[Guess]:
    names = query.names
    heads = query.wordings[0].names if query.wordings else frozenset()
    for pair in pairs_for(query, survey):
        if "address" in heads:
            yield from filter(
                None, [address_from(pair.value, pair.score), address_from(pair.value, 0.9 * pair.score, False)]
            )
        else:
            yield _text_of(pair, heads)
    if "date" in heads:
        dates = [*_typed(query, survey, survey.dates), *sentence_guesses(query, survey, survey.dates_in)]
        yield from (Guess(date.spans[0].text, date.spans, date.score) for date in dates)
    elif "address" not in heads:
        yield from name_guesses(query, survey)
    whose = (heads | query.owner) - {"name", "address", "company", "person"}
    for section in survey.sections if whose else ():
        if whose <= section.roles:
            yield from filter(None, [address_in(section) if "address" in heads else name_in(section)])
    if (
        len(whose) == 1
        and whose <= _ISSUERS
        and "address" not in heads
        and (issuer := choose(seller_guesses(survey))[0])
    ):
        if "bank" not in whose or "bank" in issuer.spans[0].cell.names or "statement" in survey.subjects:
            yield issuer.scored(min(issuer.score + 0.1, 0.6))
    if "title" in heads and names <= _OF_A_TITLE:
        yield from title_guesses(survey)


def _text_of(pair: Pair, heads: frozenset[str]) -> Guess:
    value = pair.value
    if heads & {"number", "reference"}:
        figures = _FIGURES.match(value.text)
        if figures:
            value = value.part(*figures.span()).trimmed(",;.-/")
        return Guess(value.text, (value,), pair.score * (1 if figures else 0.7 if " " not in value.text else 0.4))
    lines = [value] if heads & ROLES or "name" in heads else lines_of(pair)
    is_unlikely = _TICKS.search(value.text) or (
        (heads & ROLES or "name" in heads) and is_prose(value.cell) and len(value.text) > 60
    )
    return Guess(joined(lines), tuple(lines), pair.score * (0.4 if is_unlikely else 1))


def joined(lines: list[Span]) -> str:
    text = ""
    for line in lines:
        if regex.search(r"\p{Ll}-$", text) and line.text[0].islower():
            text = text[:-1]
        elif text and not (is_unspaced(text[-1]) and is_unspaced(line.text[0])):
            text += " "
        text += line.text
    return text


def _choices(field: Field, query: Query, survey: Survey) -> Iterator[Guess]:
    is_labelled = False
    for pair in pairs_for(query, survey):
        is_labelled |= pair.score > 0.8
        if not _TICKS.search(pair.value.text) and (choice := choice_in(pair.value, field, survey)) is not None:
            yield Guess(choice, (pair.value,), pair.score)
    # Unlabelled, a choice counts if no other is printed. A form prints them all.
    printed = [] if is_labelled else printed_choices(field, survey)
    if len({guess.value for guess in printed}) == 1:
        yield from printed
    elif (title := next(title_guesses(survey), None)) and (
        choice := choice_in(title.spans[0], field, survey)
    ) is not None:
        yield Guess(choice, title.spans, 0.7)


def printed_choices(field: Field, survey: Survey) -> list[Guess]:
    guesses = []
    for choice in field.choices:
        names = _choice_terms(str(choice))
        for cell in survey.cells_with(sorted(names)[:1]) if len(str(choice)) > 2 else ():
            if names <= cell.names and not _TICKS.search(cell.text):
                terms = [term for term in cell.terms if term.name in names]
                span = Span(cell, terms[0].start, terms[len(names) - 1].end)
                guesses.append(Guess(choice, (span,), 0.5 if is_prose(cell) else 0.7))
    return guesses


def choice_in(span: Span, field: Field, survey: Survey) -> object:
    if reading := value_of(span.text, field, survey.conventions):
        return reading.value
    printed = {term.name for term in span.terms}
    fitting = [choice for choice in field.choices if (names := _choice_terms(str(choice))) and names <= printed]
    if not fitting and "card" in printed:  # a card's brand does not say which kind it is
        fitting = [choice for choice in field.choices if "card" in _choice_terms(str(choice))]
    return fitting[0] if len(fitting) == 1 else None


@lru_cache(maxsize=2_000)
def _choice_terms(choice: str) -> frozenset[str]:
    return frozenset(term.name for term in terms_in(choice)) or frozenset([folded(choice)])
