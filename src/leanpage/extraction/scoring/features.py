"""What the scorer is told of each candidate: its cues, and how well its words fit the field's.

Any change here, or to a cue, needs the scorer trained again: see training/README.md.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import regex
from rapidfuzz import fuzz

from leanpage.extraction.candidates.candidate import Candidate, Cues, text_of
from leanpage.extraction.candidates.proposing import Proposer
from leanpage.extraction.candidates.retrieval import reading_of
from leanpage.extraction.fields import Type
from leanpage.extraction.index import front
from leanpage.extraction.index.sections import ROLES
from leanpage.extraction.meaning import likeness
from leanpage.extraction.meaning.kinds import Kind
from leanpage.extraction.meaning.likeness import bag_of, letters_of, share, unsaid
from leanpage.extraction.meaning.query import Query
from leanpage.extraction.scoring.looks import agreement, look_of
from leanpage.extraction.scoring.meanings import Meanings

# Each is also given as the field's best, as the distance behind that, and as the best of the same value.
_COMPARED = (
    "fit", "spelling", "fullest_around", "guessed", "near_before", "sentence_words",
    "cos_label", "cos_around", "cos_sentence", "cos_window", "read_exactly", "read_around",
)  # fmt: skip
_MOST_COUNTED = 80  # characters of a value whose mentions are counted


class Features:
    def __init__(self, proposer: Proposer) -> None:
        self._index, self._retrieval = proposer.index, proposer.retrieval
        self._meanings = proposer.encoders and Meanings(proposer.encoders, proposer.retrieval)
        self._mentions = cache(self._index.letters.count)
        self._common = {word for cell in self._index.cells for word in cell.text.split() if word.islower()}
        names = (one for text, some in self._index.labels.items() if bag_of(text).terms == {"name"} for one in some)
        title = front.title_of(self._index.pages[0]) if self._index.pages else []
        own = letters_of(title[0].text) if title else ""
        others = (
            one.span.cell for one in names if own not in letters_of("".join(its.text for its in one.span.cell.row))
        )
        self._naming = set(map(self._index.section_of, others)) - {""}  # sections that name someone else
        self._document: Cues = {
            "is_typed_in": self._index.is_typed_in,
            "is_bill": self._index.is_bill,
            "is_personal": bool(title and front.people_in(title[0])),
        }

    def of(self, candidates: Sequence[Candidate], query: Query) -> list[Cues]:
        """Raises ModelError."""
        by_words = cache(lambda *texts: self._by_words(query, *texts))
        by_value = cache(lambda text: self._by_value(query, text))
        shared = self._document | _of_field(query)
        texts = [_shown(one) for one in candidates]
        rows = [
            shared | one.cues | by_words(one.label, one.qualifier, one.section) | by_value(text) | self._of_place(one)
            for one, text in zip(candidates, texts, strict=True)
        ]
        if self._meanings and query.wordings:
            for row, more in zip(rows, self._meanings.of(candidates, texts, query), strict=True):
                row |= more
        _compare(rows, [one.key for one in candidates])
        return rows

    def _by_words(self, query: Query, text: str, qualifier: str, section: str) -> Cues:
        label, column, heading = reading_of(text, query), bag_of(qualifier), bag_of(section)
        fullest, everything, around = bag_of(query.fullest), query.everything, (label, column, heading)
        best = max(query.bags, key=lambda bag: share(bag, *around), default=fullest)
        cues: Cues = {
            "named_around": share(best, *around),
            "fullest_around": share(fullest, *around),
            "everything_around": share(everything, *around),
            "unsaid": sum(word.weight for word in unsaid(best, *around)),
            "fullest_unsaid": sum(word.weight for word in unsaid(fullest, *around)),
        }
        if text:
            fit, rivals = query.fit(label), self._retrieval.rivals(text, query)
            cues |= {
                "fit": fit,
                "named": max((share(bag, label) for bag in query.bags), default=0.0),
                "fullest": share(fullest, label),
                "explained": query.explains(label),
                "unexplained": sum(word.weight for word in unsaid(label, fullest, *query.bags)),
                "spelling": max((likeness.spelling_likeness(bag, label) for bag in query.bags), default=0.0),
                "whole_spelling": likeness.spelling_likeness(fullest, bag_of(text)),
                "opposed": likeness.are_opposed(fullest, label),
                "reading_share": len(label.letters) / max(len(bag_of(text).letters), 1),
                "label_words": len(label.words),
                "lead_over_rival": 1 + fit - (rivals[0][0] if rivals else 0),
            }
        for name, bag in (("qualifier", column), ("section", heading)):
            if bag.words:
                cues[f"{name}_explained"] = share(bag, everything)
                cues[f"{name}_adds"] = share(fullest, label, bag) - share(fullest, label)
                cues[f"{name}_named"] = max((share(one, bag) for one in query.bags), default=0.0)
                cues[f"{name}_opposed"] = likeness.are_opposed(fullest, bag)
        is_unasked = not share(heading, everything)
        cues["section_names_another"] = is_unasked and self._document["is_personal"] and section in self._naming
        cues["section_is_anothers"] = cues["section_names_another"] or (is_unasked and bool(heading.terms & ROLES))
        return cues

    def _by_value(self, query: Query, text: str) -> Cues:
        if not text:
            return {}
        look, letters, bag = look_of(text), letters_of(text), bag_of(text[:_MOST_COUNTED])
        cues: Cues = {
            "kind": agreement(query.kind, look),
            "looks_organisation": look is Kind.ORGANISATION,
            "looks_person": look is Kind.PERSON,
            "length": len(text),
            "words": text.count(" ") + 1,
            "digits": sum(map(str.isdecimal, text)) / len(text),
            "opens_small": text[0].islower(),
            "has_comma": ", " in text,
            "has_decimals": bool(regex.search(r"\d[.,]\d\d?\b", text)),
            "is_unbalanced": text.count("(") != text.count(")"),
            "common_words": len(self._common.intersection(words := text.lower().split()[:8])) / max(len(words), 1),
            "repeats_field": share(bag, query.everything),
        }
        if 2 < len(letters) < _MOST_COUNTED:
            cues["mentions"] = min(self._mentions(letters), 6)
        if query.examples:
            cues["like_example"] = max(fuzz.ratio(_outline(text), _outline(one)) for one in query.examples) / 100
        return cues

    def _of_place(self, one: Candidate) -> Cues:
        cues: Cues = {"items": len(one.items)} if one.items else {}
        if one.spans and self._index.cells:
            cell = one.spans[0].cell
            cues["page"] = min(cell.page.number - self._index.cells[0].page.number, 3)
            if "unlabelled" in one.cues:
                cues |= {"row": cell.row_number, "print_size": cell.size / self._index.em_at(cell)}
        return cues


def _shown(one: Candidate) -> str:
    """As it is printed. A list is judged by its longest item."""
    if one.items:
        return max(map(_shown, one.items), key=len)
    if isinstance(one.value, str) and not one.cues.get("typed"):
        return one.value
    return "" if one.value is None else text_of(one.spans) or str(one.value)


def _outline(text: str) -> str:
    """ "Ohio" and "Texas" have the same."""
    return regex.sub(r"\d+", "0", regex.sub(r"\p{Lu}+", "A", regex.sub(r"\p{Ll}+", "a", text[:_MOST_COUNTED])))


def _of_field(query: Query) -> Cues:
    field, kind = query.field, query.kind
    return {
        "wants_text": field.type is Type.TEXT and not field.choices,
        "wants_choice": bool(field.choices) or field.type is Type.BOOLEAN,
        "wants_list": query.is_list,
        "wants_date": kind is Kind.DATE,
        "wants_integer": field.type is Type.INTEGER,
        "wants_rate": "rate" in query.everything.terms,
        "wants_name": kind in (Kind.NAME, Kind.PERSON, Kind.ORGANISATION),
        "wants_organisation": kind is Kind.ORGANISATION,
        "wants_lines": kind in (Kind.ADDRESS, Kind.SENTENCES),
        "wants_contact": kind in (Kind.EMAIL, Kind.PHONE, Kind.URL),
        "wants_title": kind is Kind.TITLE,
        "wants_any": kind is None,
        "is_quoted": bool(query.quoted),
        "field_words": min((len(bag.weighty) for bag in query.bags), default=0),
        "fullest_words": len(bag_of(query.fullest).weighty),
    }


def _compare(rows: Sequence[Cues], keys: Sequence[object]) -> None:
    for name in _COMPARED:
        best: defaultdict[object, float] = defaultdict(float)
        for row, key in zip(rows, keys, strict=True):
            best[key] = max(best[key], row.get(name, 0))
        if top := max(best.values(), default=0):
            for row, key in zip(rows, keys, strict=True):
                row[f"{name}_best"], row[f"{name}_of_value"] = top, best[key] if key is not None else 0
                if name in row:
                    row[f"{name}_behind"] = top - row[name]
