"""Finds the few labels and sentences that may be about each field."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import groupby, islice

import regex
from rapidfuzz import fuzz, process

from leanpage.extraction.encoders.running import Encoders
from leanpage.extraction.index.cells import Cell, Span, is_prose
from leanpage.extraction.index.document import DocumentIndex
from leanpage.extraction.index.labels import Label, numbered_captions
from leanpage.extraction.index.sentences import Sentence
from leanpage.extraction.meaning.likeness import Bag, bag_of, keys_of
from leanpage.extraction.meaning.query import Query
from leanpage.extraction.meaning.terms import terms_in

_BY_WORDS, _BY_MEANING = 6, 3  # different labels for a field
_MOST_NAMESAKES = 8  # places of one label
_LEAST_FIT, _SURE_FIT = 0.12, 0.8
_MOST_MENTIONS = 6
_MOST_COMPARED = 600  # labels for each key, and sentences for each field
_MOST_EMBEDDED = 1500  # labels
_SECOND_CLAUSE = regex.compile(r"(?<=\p{L}{4})\. |, (?:if|as|where)\b| [-–—] |(?<=\p{L}{2}) \(")
_OTHER_LANGUAGE = regex.compile(r" / ?|/(?= |\p{Lu}|\P{Latin})")
_BRACKETS = regex.compile(r"\([^()]{0,80}\)?|（[^（）]{0,40}）|^\W*\d{1,2}[a-z]?[.)]? ")


class Retrieval:
    def __init__(self, index: DocumentIndex, queries: Sequence[Query], encoders: Encoders | None) -> None:
        self._index, self._encoders = index, encoders
        self._labels = dict(index.labels)
        self._cells = [*index.cells, *index.turned]
        self._lowered = [cell.text.lower() for cell in self._cells]
        for span in dict.fromkeys(span for query in queries for span in self._mentions(query)):
            is_known = (
                not span.following.text
                and not any(map(str.isalpha, span.preceding.text))
                and span.cell.text in self._labels
            )
            if not is_known and all(label.span != span for label in self._labels.get(span.text, ())):
                self._labels[span.text] = [*self._labels.get(span.text, ()), Label.of(span)]
        self._captions = dict.fromkeys(caption.text for entry in index.entries for caption in entry.captions)
        self._texts = list(dict.fromkeys((*self._captions, *self._labels)))
        self._by_key: defaultdict[str, list[str]] = defaultdict(list)
        for text in self._texts:
            for key in keys_of(bag_of(text)):
                self._by_key[key].append(text)
        self._fits = {query: self._fitting(query) for query in queries}
        self._claims: defaultdict[str, list[tuple[float, Query]]] = defaultdict(list)
        for query, fits in self._fits.items():
            for text, fit in fits.items():
                self._claims[text].append((fit, query))

    def texts_for(self, query: Query) -> list[str]:
        """Of labels and captions."""
        texts = list(self._fits[query])
        if self._encoders and query.wordings and (some := self._texts[:_MOST_EMBEDDED]):
            cosines = (self._encoders.embed(some) @ self._encoders.embed(query.wordings).T).max(axis=1)
            nearest = (some[at] for at in (-cosines).argsort(kind="stable"))
            texts += islice((text for text in nearest if text not in self._fits[query]), _BY_MEANING)
        return list(dict.fromkeys(texts))

    def labels_for(self, query: Query) -> Iterator[list[Label]]:
        """The places of each."""
        owner = query.everything.terms
        for text in self.texts_for(query):
            places = self._labels.get(text, [])
            if len(places) > _MOST_NAMESAKES:
                under = [one for one in places if owner & bag_of(self._index.section_of(one.span.cell)).terms]
                kept = set(islice(dict.fromkeys((*places[:4], *under, *places)), _MOST_NAMESAKES))
                places = [one for one in places if one in kept]
            yield places

    def rivals(self, text: str, query: Query) -> list[tuple[float, Query]]:
        """The other fields that the label fits, the best first."""
        return sorted((claim for claim in self._claims.get(text, ()) if claim[1] is not query), key=lambda c: -c[0])

    @cached_property
    def named(self) -> dict[Cell, list[Span]]:
        """The labels that the schema itself names, and numbered ones. Any value ends where one of them begins."""
        named: defaultdict[Cell, list[Span]] = defaultdict(list)
        for text, claims in self._claims.items():
            for label in self._labels.get(text, ()) if max(fit for fit, _ in claims) >= _SURE_FIT else ():
                span = label.span
                opens = span.start in span.cell.starts or span.preceding.text.rstrip()[-1:].isdecimal()
                closes = not span.following.text[:2].strip().isalpha() or span.end + 1 in span.cell.starts
                if label.other_line and not any(query.fit(bag_of(text)) >= _SURE_FIT for _, query in claims):
                    continue  # one of its lines may be a value
                if label.has_colon or (opens and (closes or text.count(" ") > 0)):
                    named[span.cell].append(span)
        for cell in (cell for cells in self._index.pages for cell in numbered_captions(cells)):
            named[cell] = [cell.whole] if not regex.search(r"\d{3}", cell.text) else named[cell]
        return dict(named)

    def sentences_for(self, query: Query) -> list[tuple[Sentence, float]]:
        """The likeliest first, each with the share of the field's words that it has, by their rarity."""
        count, sentences = len(self._index.sentences), self._index.sentences
        words = {word for bag in query.bags for word in bag.words}
        weights = {word.term: word.weight * math.log(1 + count / (1 + self._frequencies[word.term])) for word in words}
        whole = sum(weights.values()) or 1.0
        shares = [sum(weights[term] for term in weights.keys() & terms) / whole for terms in self._sentence_terms]
        order = sorted(range(count), key=lambda at: -shares[at])[:_MOST_COMPARED]
        if self._encoders and order and query.fullest:
            [asked] = self._encoders.embed([query.fullest])
            cosines = dict(
                zip(order, self._encoders.embed([headed(sentences[at]) for at in order]) @ asked, strict=True)
            )
            order.sort(key=lambda at: -cosines[at] - 0.25 * shares[at])
        return [(sentences[at], shares[at]) for at in order]

    @cached_property
    def _sentence_terms(self) -> list[frozenset[str]]:
        return [bag_of(one.text).terms | bag_of(one.heading).terms for one in self._index.sentences]

    @cached_property
    def _frequencies(self) -> Counter[str]:
        return Counter(term for terms in self._sentence_terms for term in terms)

    def _fitting(self, query: Query) -> dict[str, float]:
        keys = sorted({key for bag in query.bags for key in keys_of(bag)})
        texts = dict.fromkeys(text for key in keys for text in self._by_key.get(key, ())[:_MOST_COMPARED])
        fits = {text: query.fit(reading_of(text, query)) for text in texts}
        order = sorted((text for text in fits if fits[text] > _LEAST_FIT), key=lambda text: -fits[text])
        captions = (text for text in order if text in self._captions)
        return {text: fits[text] for text in (*order[:_BY_WORDS], *islice(captions, _BY_WORDS))}

    def _mentions(self, query: Query) -> Iterator[Span]:
        """Where the field's own words stand within a cell, with no colon to mark them."""
        for wording in query.wordings:
            spans = [*self._spelt_alike(wording.lower()), *self._with_terms(wording)]
            yield from sorted(dict.fromkeys(spans), key=lambda span: is_prose(span.cell))[:_MOST_MENTIONS]

    def _spelt_alike(self, wording: str) -> Iterator[Span]:
        for text, _, at in process.extract(
            wording, self._lowered, scorer=fuzz.partial_ratio, score_cutoff=80, limit=None
        ):
            cell = self._cells[at]
            if 1 < len(wording) < len(text) == len(cell.text) and (
                found := fuzz.partial_ratio_alignment(wording, text)
            ):
                span = Span(cell, found.dest_start, found.dest_end).trimmed()
                before, after = (
                    regex.search(r"\p{Latin}*$", span.preceding.text[-4:]),
                    regex.match(r"\p{Latin}*", span.following.text),
                )
                if before and after and len(before[0] + after[0]) <= min(len(wording) // 4, 2):
                    yield Span(cell, span.start - len(before[0]), span.end + len(after[0]))

    def _with_terms(self, wording: str) -> Iterator[Span]:
        names = {term.name for term in terms_in(wording) if term.is_known}
        for cell in self._index.cells_with(names)[:_MOST_COMPARED]:
            is_named, terms = next(groupby(cell.terms, lambda term: term.name in names))
            run = list(terms)
            if is_named and {term.name for term in run} == names and not is_prose(cell):
                yield Span(cell, run[0].start, run[-1].end)


def headed(sentence: Sentence) -> str:
    return f"{sentence.heading}. {sentence.text}" if sentence.heading else sentence.text


def reading_of(label: str, query: Query) -> Bag:
    """A label may be numbered, printed in several languages, or explained in brackets."""
    readings = _readings(label)
    return max(readings, key=query.fit) if len(readings) > 1 else readings[0]


@lru_cache(maxsize=20_000)
def _readings(label: str) -> list[Bag]:
    plain = _BRACKETS.sub(" ", label).strip()
    first = _BRACKETS.sub(" ", _SECOND_CLAUSE.split(label)[0]).strip()
    texts = [label, plain, first, *(part.strip() for part in _OTHER_LANGUAGE.split(label)[:4])]
    return [bag_of(text) for text in dict.fromkeys(texts) if len(text) > 2 or text == label]
