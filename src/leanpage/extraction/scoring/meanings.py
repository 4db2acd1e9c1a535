"""How near in meaning a candidate's words are to the field's, by the cosines of their embeddings."""

from collections.abc import Sequence
from functools import cache

from leanpage.extraction.candidates.candidate import Candidate, Cues
from leanpage.extraction.candidates.retrieval import Retrieval, headed, reading_of
from leanpage.extraction.encoders.running import Encoders
from leanpage.extraction.fields import Type
from leanpage.extraction.meaning.likeness import Word, bag_of, share, unsaid
from leanpage.extraction.meaning.query import Query
from leanpage.extraction.scoring.looks import Kinds

_LONGEST_VALUE = 60  # characters that are embedded
_MOST_WINDOWS, _BEFORE, _AFTER = 8, 12, 5  # candidates; words


class Meanings:
    """Its features all start with `cos_`."""

    def __init__(self, encoders: Encoders, retrieval: Retrieval) -> None:
        self._encoders, self._retrieval, self._kinds = encoders, retrieval, Kinds(encoders)

    def of(self, candidates: Sequence[Candidate], shown: Sequence[str], query: Query) -> list[Cues]:
        values = [text[:_LONGEST_VALUE] if query.field.type is Type.TEXT else "" for text in shown]
        contexts = {(one.label, one.qualifier, one.section) for one in candidates if not one.sentence}
        texts = [text for context in sorted(contexts) for text in (*context, _around(*context))]
        texts += (text for one in candidates if one.sentence for text in (one.label, one.section))
        words = [word.printed for one in candidates for word in bag_of(one.label).weighty]
        self._encoders.embed([*query.wordings, *filter(None, (*texts, *values, *words))])  # at once, which is faster
        by_label, by_value = (
            cache(lambda text: self._by_label(text, query)),
            cache(lambda text: self._by_value(text, query)),
        )
        cosine = cache(lambda text: self._cosine([text], [query.fullest]))
        read = sorted((one for one in candidates if one.sentence), key=lambda one: -one.cues.get("read_exactly", 0))
        windows = {one: _window(one) for one in read[:_MOST_WINDOWS]}
        self._encoders.embed([query.fullest, *windows.values()])
        rows = []
        for one, value in zip(candidates, values, strict=True):
            if one.sentence:
                texts_by_name = {"cos_sentence": headed(one.sentence), "cos_window": windows.get(one, "")}
            else:
                texts_by_name = {
                    "cos_around": _around(one.label, one.qualifier, one.section),
                    "cos_qualifier": one.qualifier,
                }
            row = {name: cosine(text) for name, text in (texts_by_name | {"cos_section": one.section}).items() if text}
            rows.append(row | (by_label(one.label) if one.label else {}) | (by_value(value) if value else {}))
        return rows

    def _by_label(self, text: str, query: Query) -> Cues:
        label, own = reading_of(text, query), self._cosine([text], query.wordings)
        best = max(query.bags, key=lambda bag: share(bag, label))
        rivals = [wording for _, rival in self._retrieval.rivals(text, query)[:3] for wording in rival.wordings]
        lacking, extra = (
            [word for word in unsaid(*pair) if word.weight == 1] for pair in ((best, label), (label, query.everything))
        )
        return {
            "cos_label": own,
            "cos_label_fullest": self._cosine([text], [query.fullest]),
            "cos_lead_over_rival": 1 + own - (self._cosine([text], rivals) if rivals else 0),
            "cos_unsaid": self._farthest(lacking, label.weighty),
            "cos_unexplained": self._farthest(extra, query.everything.weighty),
        }

    def _by_value(self, text: str, query: Query) -> Cues:
        cues = {"cos_value": self._cosine([text], query.wordings), "cos_kind": self._kinds.agreement(query, text)}
        return cues | ({"cos_example": self._cosine([text], query.examples)} if query.examples else {})

    def _farthest(self, words: Sequence[Word], among: Sequence[Word]) -> float:
        """Of the word that has the least like it. "Earnings" is near "income", but "pet" is far from "security"."""
        if not words or not among:
            return float(not words)
        one, other = (self._encoders.embed([word.printed for word in some]) for some in (words, among))
        return max(float((one @ other.T).max(axis=1).min()), 0.0)

    def _cosine(self, texts: Sequence[str], others: Sequence[str]) -> float:
        return max(float((self._encoders.embed(texts) @ self._encoders.embed(others).T).max()), 0.0)


def _around(label: str, qualifier: str, section: str) -> str:
    return " ".join(filter(None, (section, label, qualifier)))


def _window(one: Candidate) -> str:
    """The words around a value, since a long sentence is about many things."""
    span, whole = one.spans[0], one.sentence.span if one.sentence else one.spans[0]
    before, after = span.cell.text[whole.start : span.start].split(), span.cell.text[span.end : whole.end].split()
    return " ".join((*before[-_BEFORE:], span.text[:_LONGEST_VALUE], *after[:_AFTER]))
