"""Guesses for any field, from the words of its own name, title and description."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import regex

from leanpage.extraction.fields import Field, Type
from leanpage.extraction.page import shapes
from leanpage.extraction.page.cells import Span
from leanpage.extraction.page.choices import choice_guesses
from leanpage.extraction.page.choosing import Guess
from leanpage.extraction.page.index import Candidate, DocumentIndex, is_prose, shaped_in
from leanpage.extraction.page.labels import Side
from leanpage.extraction.page.pairs import pairs_for
from leanpage.extraction.page.query import Query
from leanpage.extraction.page.sections import ROLES
from leanpage.extraction.page.sentences import sentence_guesses, with_spelt_numbers
from leanpage.extraction.page.texts import text_guesses

_SUREST = 0.95
_YEAR_HEAD = regex.compile(r"(?:.{0,16}[\p{L} ./])?((?:19|20)\d\d)\D{0,8}")
_TALLEST_TABLE = 60  # rows


def guesses_for(field: Field, query: Query, index: DocumentIndex) -> Iterator[Guess]:
    if field.type is Type.DATE:
        yield from _typed(query, index, index.dates)
        yield from sentence_guesses(query, index, index.dates_in)
    elif field.type in (Type.NUMBER, Type.INTEGER):
        guesses = [
            *_typed(query, index, index.numbers),
            *sentence_guesses(query, index, lambda cell: with_spelt_numbers(cell, index.numbers_in(cell))),
        ]
        is_count = field.type is Type.INTEGER
        yield from (
            one.scored(one.score * 0.6) if is_count and one.value.as_tuple().exponent else one for one in guesses
        )
    elif field.choices:
        yield from choice_guesses(field, query, index)
    elif shape := shape_of(field, query):
        yield from _shaped(shape, query, index)
    else:
        yield from text_guesses(query, index)
        if "date" in query.head:  # wanted as text, and so as it is printed
            dates = guesses_for(replace(field, type=Type.DATE), query, index)
            yield from (Guess(date.spans[0].text, date.spans, date.score) for date in dates)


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
    takes_words = any(shape.fullmatch(words, timeout=1) for words in ("Some words", "Words", "words"))
    return None if pattern in (inner, f"^{inner}") or takes_words else shape


def _typed(query: Query, index: DocumentIndex, candidates: list[Candidate]) -> Iterator[Guess]:
    kin = index.kin(query.names)
    for candidate in candidates:
        is_related = candidate.implied or any(not kin.isdisjoint(label.names) for label in candidate.labels)
        if not is_related or not (score := _by_labels(query, index, candidate)):
            continue
        if candidate.is_percentage and "rate" not in query.names:
            score *= 0.8
        yield Guess.of(candidate, _SUREST * score * (0.8 if is_prose(candidate.span.cell) else 1))


def _by_labels(query: Query, index: DocumentIndex, candidate: Candidate) -> float:
    implied = candidate.implied_terms
    around = [*index.roles_of(candidate.span.cell), *index.subjects, *(term.name for term in implied)]
    own = implied if candidate.implied else []
    before, above = candidate.label(Side.BEFORE), candidate.label(Side.ABOVE)
    score = above.weight * query.fit([*above.terms, *own], around) if above else 0.0
    if before is None:
        return score
    fit = query.fit([*before.terms, *own], around)
    if fit and query.year and (year := _year_over(candidate.span)):
        return fit * (year == query.year)
    # In a table, a row's label and a column's head name the value together.
    if above and (both := query.fit([*before.terms, *own], [*around, *above.names])) > fit:
        return max(score, both + 0.02)
    is_main_column = above and above.names & {"result", "amount", "new"} and not candidate.is_percentage
    return max(score, fit * (1.02 if is_main_column else before.weight))


def _year_over(value: Span) -> str | None:
    cell = value.cell
    for _ in range(_TALLEST_TABLE):
        if (upper := cell.above(3.2, value.box)) is None:
            break
        if year := _YEAR_HEAD.fullmatch(upper.text):
            return year[1]
        cell = upper
    return None


def _shaped(shape: regex.Pattern[str], query: Query, index: DocumentIndex) -> Iterator[Guess]:
    """An email address needs no label if it is the only one, and anyone's will do."""
    candidates = index.shaped(shape)
    own = [name for name, its in shapes.BY_TERM.items() if its is shape and name != "fax"]
    is_telling = shape not in (shapes.PHONE, shapes.BIC, shapes.TIME)
    is_anyones = not query.weighty & ROLES - {"contact"}
    is_only = len({candidate.value for candidate in candidates}) == 1
    yield from _typed(query, index, candidates)
    yield from sentence_guesses(query, index, lambda cell: list(shaped_in(cell.whole, shape)))
    for pair in pairs_for(query, index):
        yield from (Guess.of(one, pair.score) for one in list(shaped_in(pair.value, shape))[:1])
    for order, candidate in enumerate(candidates if is_telling else ()):
        roles = index.roles_of(candidate.span.cell)
        if own and roles & query.names:
            yield Guess.of(candidate, 0.88)
        elif is_anyones and (own or (is_only and _is_distinctive(candidate.span.text))):
            yield Guess.of(candidate, 0.82 if is_only and own else 0.62 - 0.01 * min(order, 4))


def _is_distinctive(text: str) -> bool:
    return len(text) > 5 and bool(regex.search(r"\d", text)) and bool(regex.search(r"\p{L}", text))
