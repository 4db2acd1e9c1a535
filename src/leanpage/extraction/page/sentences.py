"""Values that running text states, as contracts and letters do."""

from collections.abc import Callable, Iterator
from decimal import Decimal

import regex

from leanpage.extraction.page import shapes
from leanpage.extraction.page.cells import Cell, Span
from leanpage.extraction.page.choosing import Guess
from leanpage.extraction.page.index import Candidate, DocumentIndex
from leanpage.extraction.page.query import Query

_BEST = 0.76  # a sentence can mislead in more ways than a label, so its values are always marked for review
_REACH = 14  # terms before a value
_SUBJECTS = frozenset(("contract", "policy", "loan", "insurance"))  # what a whole sentence is about
_THINGS = frozenset(("date", "contract", "property", "period", "item", "parties", "party"))
_SENTENCE_END = regex.compile(r"(?<=[\p{Ll})\"”]{3}|\d{2})[.!?] (?=[\p{Lu}\d§])|[。；;]")
# Contracts name a thing after stating it: Acme Ltd (the "Supplier").
_DEFINITION = regex.compile(
    r"[(（][^()（）\"“„«]{0,45}[\"“„«] ?([^\"“”»()]{2,40}?) ?[\"”“»][^()]{0,20}[)）]"
    r"|\((?:the|der|die|le|la|el) ([^()]{2,30})\)"
    r"|(?:hereinafter|nachfolgend|im Folgenden|ci-après|en adelante)[\p{Ll} ,]{0,25}[\"“„«] ?([^\"“”»]{2,40}?) ?[\"”“»]"
)
_PARTY_START = regex.compile(
    r"(?r)(?:\b(?i:between|zwischen|entre|tra|tussen)|(?<=[)\"”“»][,;]? )(?:and|und|et|y|e|en)|[:;]|\(\d\)) "
)
_WORD = r"\p{Lu}[\p{L}\d'’&-]*(?:(?<=\b\p{L}{1,3})\.)?"
_PROPER_NAME = regex.compile(
    rf"{_WORD}(?:(?: (?:and|&|of|de|van|von|der|la|du)|,(?= (?:Inc|LLC|Ltd)))? {_WORD}){{0,7}}"
)
_WITHIN_NAME = regex.compile(r"(?<=[\p{Ll},] \p{Lu}\p{L}+ )\p{Lu}\p{L}+ \p{Lu}")  # "with Oak Properties LLC"
_LINK = regex.compile(r"(?:[ :,]+\p{Ll}{1,6}\b){0,5}[ :,]+(?:(?:State|Commonwealth) of )?")
_COUNTING = (
    "one two three four five six seven eight nine ten eleven twelve",
    "einen zwei drei vier fünf sechs sieben acht neun zehn elf zwölf",
    "un deux trois quatre cinq six sept huit neuf dix onze douze",
    "un dos tres cuatro cinco seis siete ocho nueve diez once doce",
    "un due tre quattro cinque sei sette otto nove dieci undici dodici",
)
_SPELT = {word: number for words in _COUNTING for number, word in enumerate(words.split(), 1)} | {
    "fourteen": 14,
    "fifteen": 15,
    "thirty": 30,
    "sixty": 60,
    "ninety": 90,
}
_SPELT_NUMBER = regex.compile(r"(?i)(?<![\w-])\L<words> ", words=list(_SPELT))


def sentence_guesses(query: Query, index: DocumentIndex, find: Callable[[Cell], list[Candidate]]) -> Iterator[Guess]:
    """For values that `find` knows by their type."""
    for passage in _passages(query, index):
        candidates = find(passage)
        for at, candidate in enumerate(candidates):
            # Words before an earlier value are more likely about that one.
            earlier = at - 1 - (candidate.implied == "end")
            start = candidates[earlier].span.end if earlier >= 0 else 0
            end = candidates[at + 1].span.start if at + 1 < len(candidates) else len(passage.text)
            yield Guess.of(candidate, _BEST * _fit(query, candidate, start, end, index) ** 1.5)


def _fit(query: Query, candidate: Candidate, start: int, end: int, index: DocumentIndex) -> float:
    """The nearer the field's words stand, the better. Other values end at `start` and begin at `end`."""
    span, passage, own = candidate.span, candidate.span.cell, candidate.implied_terms
    sentence = _sentence(span)
    end = min(end, sentence.end)
    before = Span(passage, max(start, sentence.start), span.start).terms
    after = Span(passage, span.end, end).terms
    around = index.subjects | {term.name for term in sentence.terms} & (query.owner | _SUBJECTS)
    windows = (
        (1.0, before[-3:]),
        (0.95, before[-6:] + after[:1]),
        (0.85, before[-6:] + after[:4]),
        (0.75, before[-_REACH:] + after[:1]),
        (0.68, Span(passage, sentence.start, end).terms[-_REACH:]),
    )
    fits = [weight * query.fit(terms + own, around, is_sentence=True) for weight, terms in windows]
    if defined := _DEFINITION.match(passage.text, span.end + 1):
        fits.append(1.15 * query.fit(_defined(passage, defined).terms))
    return max(fits)


def name_guesses(query: Query, index: DocumentIndex) -> Iterator[Guess]:
    """For names and codes."""
    wants_code = bool(query.names & {"number", "reference"})
    kin = index.kin(query.weighty)
    for passage in _passages(query, index):
        for defined in () if wants_code else _DEFINITION.finditer(passage.text):
            if (fit := query.fit(_defined(passage, defined).terms)) and (party := _party_before(passage, defined)):
                yield Guess(party.text, (party,), 0.85 * fit)
        for at, term in enumerate(passage.terms):
            if term.name not in kin and not (wants_code and term.name in ("number", "reference")):
                continue
            if not wants_code and _WITHIN_NAME.match(passage.text, term.start):
                continue
            link = _LINK.match(passage.text, term.end + passage.text.startswith(".", term.end))
            found = link and (shapes.CODE if wants_code else _PROPER_NAME).match(passage.text, link.end())
            if (
                not found
                or (span := Span(passage, *found.span())).start >= _sentence(Span(passage, term.start, term.end)).end
            ):
                continue
            if wants_code or not all(one.is_known for one in span.terms):
                fit = query.fit(passage.terms[max(at - 5, 0) : at + 1], is_sentence=True)
                is_adjacent = link is not None and link[0].count(" ") < 3
                yield Guess(span.text, (span,), (_BEST if wants_code else 0.66 if is_adjacent else 0.55) * fit**2)


def _passages(query: Query, index: DocumentIndex) -> list[Cell]:
    kin = index.kin(query.weighty)
    return [
        passage for passage in index.passages if not kin.isdisjoint(passage.names) or query.names & {"start", "end"}
    ]


def _sentence(span: Span) -> Span:
    text = span.cell.text
    start = max(
        (end.end() for end in _SENTENCE_END.finditer(text, max(span.start - 400, 0), span.start + 1)),
        default=max(span.start - 400, 0),
    )
    end = _SENTENCE_END.search(text, span.end, span.end + 400)
    return Span(span.cell, start, end.start() if end else min(span.end + 400, len(text)))


def _defined(passage: Cell, match: regex.Match[str]) -> Span:
    return Span(passage, *match.span(match.lastindex or 0))


def _party_before(passage: Cell, defined: regex.Match[str]) -> Span | None:
    """The name that opens the clause which the definition closes."""
    reach = max(defined.start() - 300, 0)
    opening = _PARTY_START.search(passage.text, reach, defined.start())
    names = list(_PROPER_NAME.finditer(passage.text, opening.end() if opening else reach, defined.start()))
    if not names:
        return None
    is_first = opening is not None or names[0].start() == 0
    return Span(passage, *names[0 if is_first else -1].span())


def parties_defined(index: DocumentIndex) -> Iterator[Guess]:
    """Those that a contract's opening introduces."""
    for passage in index.passages[:6]:
        for defined in _DEFINITION.finditer(passage.text):
            is_introduced = _PARTY_START.search(passage.text, max(defined.start() - 300, 0), defined.start())
            is_thing = _defined(passage, defined).terms[-1:] and _defined(passage, defined).terms[-1].name in _THINGS
            if is_introduced and not is_thing and (party := _party_before(passage, defined)):
                yield Guess(party.text, (party,), 0.75)


def with_spelt_numbers(passage: Cell, numbers: list[Candidate]) -> list[Candidate]:
    """Only lengths of time, such as "three months"."""
    units = {term.start for term in passage.terms if term.name in ("day", "week", "month", "year", "hours")}
    spelt = [
        Candidate(Span(passage, match.start(), match.end() - 1), Decimal(number))
        for match in _SPELT_NUMBER.finditer(passage.text)
        if match.end() in units and (number := _SPELT.get(match[0].strip().lower()))
    ]
    return sorted([*numbers, *spelt], key=lambda number: number.span.start)
