"""All the candidates of each field, in its type."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from leanpage.extraction.candidates.candidate import Candidate, text_of
from leanpage.extraction.candidates.entries import entry_candidates
from leanpage.extraction.candidates.extents import Surroundings
from leanpage.extraction.candidates.labelled import labelled
from leanpage.extraction.candidates.prose import Prose
from leanpage.extraction.candidates.retrieval import Retrieval, reading_of
from leanpage.extraction.candidates.typed import as_field
from leanpage.extraction.candidates.unlabelled import Unlabelled
from leanpage.extraction.encoders.running import Encoders
from leanpage.extraction.index.cells import Cell
from leanpage.extraction.index.document import DocumentIndex
from leanpage.extraction.invoices.guesses import LEAST
from leanpage.extraction.invoices.pack import Pack
from leanpage.extraction.meaning.kinds import Kind
from leanpage.extraction.meaning.likeness import letters_of
from leanpage.extraction.meaning.query import Query

_ZONE_LINE = re.compile(r"[A-Z0-9< ]{28,}")
_LIKELY_LABEL = 0.5
_OWN_LABEL = 0.85  # the fit of a label that the pack may not know


class Proposer:
    def __init__(self, index: DocumentIndex, queries: Sequence[Query], encoders: Encoders | None) -> None:
        self.index, self.encoders, self.retrieval = index, encoders, Retrieval(index, queries, encoders)
        self._around, self._pack = Surroundings(self.retrieval.named), Pack(index)
        self._prose, self._unlabelled = Prose(index, encoders), Unlabelled(index)

    def candidates(self, query: Query) -> list[Candidate]:
        """Raises TimeoutError for a schema's pattern that takes too long, and ModelError."""
        guessed = [one for one in self._guessed(query) if self._fit(one, query)]
        others = [one for one in self._others(query) if self._fit(one, query)]
        # The pack gives the same print in its usual form, such as an IBAN without spaces.
        usual = {letters_of(text_of(one.spans)): one.value for one in reversed(guessed) if isinstance(one.value, str)}
        for one in (one for one in others if isinstance(one.value, str)):
            one.value = usual.get(one.key, one.value)
        if not self._pack.is_expert_on(query):
            return guessed + others
        best = [one for one in guessed[:1] if one.cues["guessed"] >= LEAST]
        for one in best:
            one.cues |= {
                "expert": 1,
                "guess_lead": one.cues["guessed"] - max((its.cues["guessed"] for its in guessed[1:]), default=0),
            }
        is_amount = query.kind is Kind.AMOUNT
        return best + [
            one
            for one in others
            if one.evidence
            or (
                one.key == best[0].key
                if best
                else not is_amount and query.fit(reading_of(one.label, query)) >= _OWN_LABEL
            )
        ]

    def _guessed(self, query: Query) -> Iterator[Candidate]:
        for guess in self._pack.guesses(query):
            value = text_of(guess.spans) if query.is_verbatim else guess.value
            alternatives = () if query.is_verbatim else guess.alternatives
            yield Candidate(value, guess.spans, {"guessed": guess.score}, alternatives=alternatives)

    def _others(self, query: Query) -> Iterator[Candidate]:
        for places in self.retrieval.labels_for(query):
            free = [one for one in places if (one.span.cell.page.number, letters_of(one.text)) not in self._captions]
            yield from labelled(free, query, self.index, self._around)
        entries = (
            list(entry_candidates(set(self.retrieval.texts_for(query)), query, self.index))
            if self.index.entries
            else []
        )
        yield from entries
        typed_in = (one for one in entries if one.cues["is_widget"] and self.index.is_typed_in)
        if any(query.fit(reading_of(one.label, query)) >= _LIKELY_LABEL for one in typed_in):
            return  # the rest of a form's print is its instructions
        yield from self._unlabelled.candidates(query)
        yield from self._prose.candidates(query, self.retrieval.sentences_for(query))

    @cached_property
    def _captions(self) -> set[tuple[int | None, str]]:
        """A widget or a numbered box is the place of its caption's answer, whatever else is printed near."""
        fixed = [one for one in self.index.entries if one.is_fixed]
        fixed = [one for one in fixed if one.evidence.reader == "widget" or (one.is_boxed and ":" not in one.label)]
        return {(one.evidence.page, letters_of(its.text)) for one in fixed for its in one.captions if its.weight >= 0.9}

    def _fit(self, one: Candidate, query: Query) -> bool:
        """Puts its value in the field's type. False if the schema would refuse it."""
        if one.items:
            one.items = tuple(item for item in one.items if self._fit(item, query))
            return bool(one.items)
        if one.value is None:
            return True
        if any(_is_in_zone(span.cell) for span in one.spans):
            return False
        values = [as_field(value, query.field, self.index.conventions) for value in (one.value, *one.alternatives)]
        if kept := [value for value in values if value is not None and value != ""]:
            one.value, one.alternatives = kept[0], tuple(kept[1:])
        return bool(kept)


def _is_in_zone(cell: Cell) -> bool:
    """A passport's machine-readable lines are for `embedded`, which knows their check digits."""
    if not _ZONE_LINE.fullmatch(cell.text):
        return False
    return "<" in cell.text or ((upper := cell.above(2.0)) is not None and "<<" in upper.text)
