"""Values that running text states."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import islice

import numpy as np
import regex

from leanpage.extraction.candidates.candidate import Candidate, Cues
from leanpage.extraction.candidates.typed import about_value, choices_of, values_in
from leanpage.extraction.encoders.running import Answers, Encoders
from leanpage.extraction.fields import Type
from leanpage.extraction.index.cells import Span
from leanpage.extraction.index.document import DocumentIndex
from leanpage.extraction.index.proper_names import Definition, definitions_in, names_in
from leanpage.extraction.index.sentences import Sentence
from leanpage.extraction.meaning.kinds import FREE_FORM, Kind
from leanpage.extraction.meaning.likeness import bag_of, found, letters_of, share
from leanpage.extraction.meaning.query import Query

_LIKELIEST, _BY_WORDS, _OPENING = 4, 2, 2  # sentences that are read for a field
_MOST_SEARCHED = 150  # for one with a value of its type
_MOST_VALUES = 24  # of a sentence
_BEFORE, _AFTER, _REACH = 5, 4, 20  # words
_LONGEST_ANSWER, _LEAST_ANSWER = 40, -3.0  # tokens; logits
_LONGEST_JOINT = 12  # characters, such as "; and (2) "
_LOWEST_LOGIT = -30.0
_WORD = regex.compile(r"\p{Han}{1,3}|[^\s\p{Han}]+")
_OPENS_SERIES = regex.compile(r"(?i)\b(?:between|among|zwischen|entre|tra|tussen):?(?: \(\w\))?(?: the)? $")
_GOES_ON = regex.compile(r"(?i)(?:\b(?:and|und|et|y|e|en),?|;)(?: \(\w\))?(?: the)? $")
_AFTER_ARTICLE = regex.compile(r"(?i)\b(?:the|this|an?|such|any|each) $")


class Prose:
    def __init__(self, index: DocumentIndex, encoders: Encoders | None) -> None:
        self._index, self._encoders = index, encoders
        self._definitions = cache(definitions_in)

    def candidates(self, query: Query, ranked: Sequence[tuple[Sentence, float]]) -> Iterator[Candidate]:
        """`ranked` has the likeliest sentences first, each with its share of the field's words."""
        if query.field.type is Type.BOOLEAN:
            return
        values, shares = cache(lambda sentence: self._values(sentence, query)), dict(ranked)
        is_free = query.field.type is Type.TEXT and not query.field.choices and query.kind in (None, Kind.SENTENCES)
        likeliest = list(islice((one for one, _ in ranked[:_MOST_SEARCHED] if is_free or values(one)), _LIKELIEST))
        opening = islice((one for one in self._index.sentences[:_MOST_SEARCHED] if values(one)), _OPENING)
        by_words = (one for one, _ in sorted(ranked, key=lambda one: -one[1])[:_LIKELIEST] if values(one))
        chosen = list(dict.fromkeys((*likeliest, *islice(by_words, _BY_WORDS), *opening)))
        answers = self._encoders.read(query.question, [one.text for one in chosen]) if self._encoders and chosen else []
        for rank, sentence in enumerate(chosen):
            own = values(sentence)
            if is_free and rank < 2 and not query.is_list:
                own = [*own, Candidate(sentence.text, (sentence.span,), {"whole_sentence": 1})]
            if (
                answers
                and query.field.type is Type.TEXT
                and not query.field.choices
                and query.kind is not Kind.DURATION
            ):
                own = [
                    *own,
                    *(one for one in _answer(answers[rank], sentence) if all(one.key != its.key for its in own)),
                ]
            for one in own:
                one.cues |= {
                    "in_prose": 1,
                    "sentence_rank": rank,
                    "sentence_number": sentence.number,
                    "others": len(own) - 1,
                }
                one.cues |= _as_answer(one.spans[0], answers[rank], sentence) if answers else {}
                one.cues["sentence_words"] = shares.get(sentence, 0.0)
                yield from self._in_context(one, sentence, query, [its.spans[0] for its in own if "typed" in its.cues])
            if query.is_list and (series := _series(own, self._definitions(sentence.span))):
                joined = {
                    one.key
                    for one in own
                    if one.cues["goes_on"] and one.cues.get("whole_name") and not one.cues["is_short_name"]
                }
                left_out = len(joined - {one.key for one in series})
                yield replace(
                    series[0],
                    value=[],
                    cues=series[0].cues | {"series": 1, "left_out": left_out},
                    items=tuple(map(replace, series)),
                )

    def _values(self, sentence: Sentence, query: Query) -> list[Candidate]:
        span = sentence.span
        values = [
            Candidate(
                one.value,
                (one.span,),
                about_value(one) | {"order": order},
                "",
                one.implied or "",
                alternatives=one.alternatives,
            )
            for order, one in enumerate(values_in(span, query, self._index.conventions))
        ]
        for choice, bag in choices_of(query.field):
            if len(bag.letters) > 2 and share(bag, bag_of(span.text)) > 0.85:
                terms = [term for term in span.terms if bag_of(term.name).terms & bag.terms] or span.terms
                values += [
                    Candidate(choice, (Span(span.cell, one.start, one.end),), {"printed_choice": 1})
                    for one in terms[:1]
                ]
        if query.field.type is Type.TEXT and query.kind in FREE_FORM and not query.field.choices:
            names = [
                (name, is_whole) for name, is_whole in names_in(span) if name.text and not self._joins_short_name(name)
            ]
            values += [Candidate(name.text, (name,), {"whole_name": is_whole}) for name, is_whole in names]
        return values[:_MOST_VALUES]

    def _in_context(
        self, one: Candidate, sentence: Sentence, query: Query, typed: Sequence[Span]
    ) -> Iterator[Candidate]:
        """Once with the words before it as its label, and once with the name that the text gives it."""
        span, whole = one.spans[0], sentence.span
        lead, rest = Span(span.cell, whole.start, span.start).text, Span(span.cell, span.end, whole.end).text
        before, after = _WORD.findall(lead)[-_REACH:], _WORD.findall(rest)[:_REACH]
        # The words just before the next value are that one's, and those before the last are not this one's.
        following = min((other.start for other in typed if other.start >= span.end), default=None)
        if following is not None and "typed" in one.cues:
            after = after[: max(len(_WORD.findall(span.cell.text[span.end : following])) - _BEFORE, 1)]
        start = max((other.end for other in typed if other.end <= span.start and "typed" in one.cues), default=0)
        own = _WORD.findall(span.cell.text[start : span.start]) if start else before
        definitions = self._definitions(whole)
        one.sentence, one.section, one.label = sentence, sentence.heading, _spaced(own[-_BEFORE:])
        one.qualifier = one.qualifier or _spaced(after[:_AFTER])
        one.cues |= {
            "near_before": _nearness(query, before[::-1], -1),
            "near_after": _nearness(query, after, 1),
            "opens_series": bool(_OPENS_SERIES.search(lead[-24:])),
            "goes_on": bool(_GOES_ON.search(lead[-16:])),
            "in_series": bool(regex.search(r"(?i)\b(?:between|among|zwischen|entre)\b", lead)),
            "after_article": bool(_AFTER_ARTICLE.search(lead[-8:])),
            "before_noun": bool(regex.match(r"[ -]\p{Ll}{6}", rest)),
            "in_brackets": lead.count("(") > lead.count(")"),
            "is_short_name": letters_of(span.text) in self._short_names,
            "in_capitals": (span.text + rest[:20]).isupper() + (lead[-20:] + span.text).isupper(),
        }
        definition = _definition_of(span, definitions)
        if definition:
            earlier = max((its.span.end for its in definitions if its.span.end <= span.start), default=whole.start)
            between = Span(span.cell, earlier, span.start).text
            one.cues |= {
                "definition_gap": max(definition.span.start - span.end, span.start - definition.span.end, 0),
                "after_definition": len(between) if earlier > whole.start else 999,
                "short_name_uses": self._index.letters.count(letters_of(definition.name)),
                "in_short_name": share(bag_of(definition.name), bag_of(span.text)),
            }
        yield one
        if definition:
            yield replace(one, label=definition.name, qualifier="", cues=one.cues | {"is_defined": 1})

    def _joins_short_name(self, name: Span) -> bool:
        """ "Seller and Acme" is two."""
        parts = name.text.split(" and ")
        return len(parts) > 1 and any(letters_of(part) in self._short_names for part in parts)

    @cached_property
    def _short_names(self) -> set[str]:
        return {letters_of(one.name) for sentence in self._index.sentences for one in self._definitions(sentence.span)}


def _series(names: Sequence[Candidate], definitions: Sequence[Definition]) -> list[Candidate]:
    """The names of "between A, of Leeds (the Seller), and B". After a short name, only that lets the next begin."""
    whole = [one for one in names if one.cues.get("whole_name") and not one.cues["in_brackets"]]
    series = [one for one in whole if one.cues["opens_series"]][:1]
    for one in whole if series else ():
        start, last = one.spans[0].start, series[-1].spans[0].end
        closing = next((its.span.end for its in definitions if its.span.start >= last - 1), None)
        is_next = closing <= start <= closing + _LONGEST_JOINT if closing and closing <= start else len(series) == 1
        if start > last and is_next and one.cues["goes_on"] and not one.cues["after_article"]:
            series.append(one)
    return series if len(series) > 1 else []


def _definition_of(span: Span, definitions: Sequence[Definition]) -> Definition | None:
    if any(one.span.start <= span.start < one.span.end for one in definitions):
        return None
    after = (one for one in definitions if not one.leads and one.span.start >= span.end - 1)
    return next((one for one in definitions if one.leads and one.span.end <= span.start), None) or next(after, None)


def _spaced(words: Sequence[str]) -> str:
    return regex.sub(r"(?<=\p{Han}) (?=\p{Han})", "", " ".join(words))


def _nearness(query: Query, words: Sequence[str], step: int) -> float:
    """How many of the field's words are among these. The first are the nearest, and `step` is their direction."""
    windows = [
        (weight, bag_of(_spaced(words[:count][::step])))
        for count, weight in ((2, 1.0), (4, 0.8), (8, 0.55), (_REACH, 0.3))
    ]
    shares = (
        sum(word.weight * max(weight * found(word, bag, window) for weight, window in windows) for word in bag.words)
        / sum(word.weight for word in bag.words)
        for bag in query.bags
        if bag.words
    )
    return max(shares, default=0.0)


def _best(answers: Answers) -> tuple[float, int, int]:
    logits = answers.starts[:, None] + answers.ends[None]
    logits = np.where(np.tri(len(logits), k=_LONGEST_ANSWER) > np.tri(len(logits), k=-1), logits, -np.inf)
    first, last = np.unravel_index(logits.argmax(), logits.shape)
    return float(logits[first, last]), int(first), int(last)


def _answer(answers: Answers, sentence: Sentence) -> Iterator[Candidate]:
    if len(answers.starts) and (best := _best(answers))[0] > _LEAST_ANSWER:
        span = sentence.span.part(answers.places[best[1]][0], answers.places[best[2]][1]).trimmed(',;"“”')
        if span.text:
            yield Candidate(span.text, (span,), {"read_only": 1})


def _as_answer(span: Span, answers: Answers, sentence: Sentence) -> Cues:
    """How much the reader takes it for the answer, or for a part of it."""
    start, end = span.start - sentence.span.start, span.end - sentence.span.start
    tokens = np.flatnonzero((answers.places[:, 1] > start) & (answers.places[:, 0] < end))
    if not len(tokens):
        return {}
    first, last, starts, ends = tokens[0], tokens[-1], answers.starts, answers.ends
    around = starts[max(first - 6, 0) : last + 1].max() + ends[first : last + 8].max()
    logits = {"read_exactly": starts[first] + ends[last], "read_around": around, "read_sentence": _best(answers)[0]}
    return {name: max(float(logit) - _LOWEST_LOGIT, 0.0) for name, logit in logits.items()}
