"""Which column each member of a schema's item asks for, by the words of both."""

from leanpage.document.text import similarity
from leanpage.extraction.encoders.running import Encoders
from leanpage.extraction.fields import Field, Type, Wanted
from leanpage.extraction.meaning.query import query_of
from leanpage.extraction.tables.headers import Column
from leanpage.extraction.tables.words import terms_of

_LEAST_LIKENESS = 0.3
_LEAST_COSINE = 0.45
_ALIKE_SPELLING = 0.8  # of cognates and OCR's slips
_AKIN = 0.6
# Terms that stand for each other at the head of a column.
_KIN = (
    {"description", "name", "item", "title", "note", "reason", "transaction", "subject"},
    {"amount", "total", "price", "fee"},
    {"amount", "result"},
    {"number", "id", "code", "reference"},
    {"test", "name", "item"},
    {"range", "reference"},
    {"person", "name", "employee", "student", "patient", "member"},
)
_VAGUE = frozenset(("amount", "name", "number", "item", "line", "transaction", "total"))


def matched(
    members: list[Wanted], columns: list[Column], encoders: Encoders | None = None
) -> dict[int, tuple[Column, float]]:
    """By each member's place in the list, its column and how alike they are. No column is given twice."""
    pairs = [
        (likeness(member.field, column.heading), at, column) for at, member in enumerate(members) for column in columns
    ]
    if encoders and columns:  # meaning comes second to any word in common
        asked = encoders.embed([query_of(member).fullest or member.field.name for member in members])
        cosines = asked @ encoders.embed([column.heading for column in columns]).T
        near = (
            (float(cosines[at, number]), at, column)
            for at in range(len(members))
            for number, column in enumerate(columns)
        )
        pairs += [
            (_LEAST_LIKENESS + cosine / 100, at, column) for cosine, at, column in near if cosine >= _LEAST_COSINE
        ]
    found: dict[int, tuple[Column, float]] = {}
    taken: set[Column] = set()
    for score, at, column in sorted(pairs, key=lambda pair: -pair[0]):
        if score >= _LEAST_LIKENESS and at not in found and column not in taken:
            found[at] = column, score
            taken.add(column)
    return found


def likeness(field: Field, heading: str) -> float:
    """From 0 to 1."""
    printed = _terms(heading)
    if not printed:
        return float(heading.casefold() in (field.name.casefold(), field.title.casefold()))
    if "date" in printed and field.type in (Type.NUMBER, Type.INTEGER):
        return 0.0
    implied = {"date"} if field.type is Type.DATE and "date" in printed else set()
    wordings = [_terms(text) | implied for text in (field.name, field.title, field.description) if text]
    scores = [_overlap(wording, printed) for wording in wordings if wording]
    return 0.9 * max(scores, default=0.0) + 0.1 * min(scores, default=0.0)


def _terms(text: str) -> frozenset[str]:
    known, others = terms_of(text)
    return known | others


def _overlap(wanted: frozenset[str], printed: frozenset[str]) -> float:
    """The heading counts most: a description may say much more than it does."""
    return _share(printed, wanted) * (0.55 + 0.45 * _share(wanted, printed))


def _share(terms: frozenset[str], among: frozenset[str]) -> float:
    weights = {term: 0.5 if term in _VAGUE else 1.0 for term in terms}
    return sum(weight * max(_alike(term, other) for other in among) for term, weight in weights.items()) / sum(
        weights.values()
    )


def _alike(one: str, other: str) -> float:
    if one == other:
        return 1.0
    if any({one, other} <= kin for kin in _KIN):
        return _AKIN
    short, long = sorted((one, other), key=len)
    if len(short) >= 3 and long.startswith(short):
        return _ALIKE_SPELLING
    is_comparable = len(short) >= 4 and len(long) - len(short) <= 3 and one[0] == other[0]
    return _ALIKE_SPELLING if is_comparable and similarity(one, other) >= _ALIKE_SPELLING else 0.0
