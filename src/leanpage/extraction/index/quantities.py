"""Numbers as running text gives them: spelt out, with a word for their scale, or as a length of time."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

import regex

from leanpage.extraction.index.cells import Span
from leanpage.extraction.index.values import Value
from leanpage.extraction.meaning.terms import terms_in

TIME_UNITS = ("hours", "day", "week", "month", "year")
_COUNTING = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen",
    "einen zwei drei vier fünf sechs sieben acht neun zehn elf zwölf",
    "un deux trois quatre cinq six sept huit neuf dix onze douze",
    "un dos tres cuatro cinco seis siete ocho nueve diez once doce",
    "un due tre quattro cinque sei sette otto nove dieci undici dodici",
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
SPELT = {word: number for words in _COUNTING for number, word in enumerate(words.split(), 1)}
SPELT |= {word: 10 * number for number, word in enumerate(_TENS.split(), 2)}
_SPELT = regex.compile(r"(?i)(?<![\w-])(?:(\L<tens>)[- ])?(\L<all>)\b", tens=_TENS.split(), all=list(SPELT))
_ANNIVERSARY = regex.compile(r"(?i)\b(\L<ordinals>) (?:\(\w+\) )?anniversary", ordinals=_ORDINALS.split())
_UNIT = regex.compile(r"(?: ?\(\d+\)|\))?[- ]{0,2}(?:(?i:calendar|business|working|full|consecutive) )?(\p{L}+)")
_SCALES = {"thousand": 3, "million": 6, "billion": 9, "trillion": 12, "mio": 6, "millionen": 6, "mrd": 9, "bn": 9}
_SCALE = regex.compile(r"(?i) ?(\L<scales>)\b", scales=list(_SCALES))


def with_words(span: Span, figures: Sequence[Value]) -> list[Value]:
    """The span's figures, scaled where a word says so, and the lengths of time that it spells out."""
    text, numbers = span.cell.text, []
    for number in figures:
        if scale := _SCALE.match(text, number.span.end):
            whole = Span(span.cell, number.span.start, scale.end())
            number = Value(whole, Decimal(int(number.value.scaleb(_SCALES[scale[1].lower()]))))
        numbers.append(number)
    for match in _SPELT.finditer(text, span.start, span.end):
        count = sum(SPELT.get(word.lower(), 0) for word in match.groups() if word)
        if _unit_after(spelt := Span(span.cell, *match.span())) and not text.startswith(" (", match.end()):
            numbers.append(Value(spelt, Decimal(count)))
    return sorted(numbers, key=lambda number: number.span.start)


def durations_in(span: Span, numbers: Sequence[Value]) -> Iterator[Value]:
    """Each in digits and an English unit, such as "2 years"."""
    text = span.cell.text
    for number in numbers:
        if unit := _unit_after(number.span):
            spelt = regex.search(r"[\p{L}-]+ \($", text[max(number.span.start - 20, 0) : number.span.start])
            start = number.span.start - (len(spelt[0]) if spelt else 0)
            yield Value(Span(span.cell, start, unit[1]), _duration(abs(number.value), unit[0]))
    for match in _ANNIVERSARY.finditer(text, span.start, span.end):
        years = 1 + _ORDINALS.split().index(match[1].lower())
        yield Value(Span(span.cell, *match.span()), _duration(Decimal(years), "year"))


def _unit_after(number: Span) -> tuple[str, int] | None:
    """Its name, and where it ends."""
    match = _UNIT.match(number.cell.text, number.end)
    terms = terms_in(match[1]) if match else []
    return (terms[0].name, match.end()) if match and len(terms) == 1 and terms[0].name in TIME_UNITS else None


def _duration(count: Decimal, unit: str) -> str:
    return f"{count:f} {unit.removesuffix('s')}{'' if count == 1 else 's'}"
