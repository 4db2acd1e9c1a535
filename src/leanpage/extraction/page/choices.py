"""Which of a field's choices the page states, in any language."""

from collections.abc import Iterator
from functools import lru_cache

from leanpage.extraction.fields import Field
from leanpage.extraction.meaning.terms import folded, terms_in
from leanpage.extraction.normal import value_of
from leanpage.extraction.page import shapes
from leanpage.extraction.page.cells import Span
from leanpage.extraction.page.choosing import Guess
from leanpage.extraction.page.front import title_guesses
from leanpage.extraction.page.index import DocumentIndex, is_prose
from leanpage.extraction.page.pairs import pairs_for
from leanpage.extraction.page.query import Query


def choice_guesses(field: Field, query: Query, index: DocumentIndex) -> Iterator[Guess]:
    is_labelled = False
    for pair in pairs_for(query, index):
        is_labelled |= pair.score > 0.8
        if not shapes.TICK.search(pair.value.text) and (choice := choice_in(pair.value, field, index)) is not None:
            yield Guess(choice, (pair.value,), pair.score)
    if is_labelled:
        return
    # With no label, a choice counts if no other is printed, or if it is the title. A form prints them all.
    printed = _printed_choices(field, index)
    if len({guess.value for guess in printed}) == 1:
        yield from printed
        return
    for title in title_guesses(index):
        if (choice := choice_in(title.spans[0], field, index)) is not None:
            yield Guess(choice, title.spans, 0.7)


def _printed_choices(field: Field, index: DocumentIndex) -> list[Guess]:
    guesses = []
    for choice in field.choices:
        names = _choice_terms(str(choice))
        for cell in index.cells_with(sorted(names)[:1]) if len(str(choice)) > 2 else ():
            if names <= cell.names and not shapes.TICK.search(cell.text):
                terms = [term for term in cell.terms if term.name in names]
                span = Span(cell, terms[0].start, terms[len(names) - 1].end)
                guesses.append(Guess(choice, (span,), 0.5 if is_prose(cell) else 0.7))
    return guesses


def choice_in(span: Span, field: Field, index: DocumentIndex) -> object:
    if reading := value_of(span.text, field, index.conventions):
        return reading.value
    printed = {term.name for term in span.terms}
    fitting = [choice for choice in field.choices if (names := _choice_terms(str(choice))) and names <= printed]
    if not fitting and "card" in printed:  # a card's brand does not say which kind it is
        fitting = [choice for choice in field.choices if "card" in _choice_terms(str(choice))]
    return fitting[0] if len(fitting) == 1 else None


@lru_cache(maxsize=2_000)
def _choice_terms(choice: str) -> frozenset[str]:
    return frozenset(term.name for term in terms_in(choice)) or frozenset([folded(choice)])
