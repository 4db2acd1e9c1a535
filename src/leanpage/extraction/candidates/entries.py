"""The answers of widgets, checkboxes and captioned boxes."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

from leanpage.extraction.candidates.candidate import Candidate, Cues
from leanpage.extraction.candidates.typed import choice_in, shape_of
from leanpage.extraction.fields import Field, Type
from leanpage.extraction.index.document import DocumentIndex
from leanpage.extraction.index.entries import Caption, Entry
from leanpage.extraction.meaning.kinds import Kind
from leanpage.extraction.meaning.likeness import bag_of, share
from leanpage.extraction.meaning.query import Query
from leanpage.extraction.normal import Conventions, value_of

_TRUTH = Field("", Type.BOOLEAN)
_STATES = {True: "selected", False: "unselected"}
_STATE_WORDS = {"selected": True, "ticked": True, "unselected": False, "unticked": False, "not selected": False}
_DATE_HINT = re.compile(r"(MM|DD|JJ|TT)\W?(?:MM|DD)\W?(?:YY|AA|JJ)", re.I)
_THOUSANDS = re.compile(r"[$€£¥] ?[1-9]\d{0,2}(?:[.,]\d{3})+")  # money has no third decimal, and a pen's comma is a dot
_MOST_NAMESAKES = 40


def entry_candidates(texts: Collection[str], query: Query, index: DocumentIndex) -> Iterator[Candidate]:
    """`texts` are the captions that may be the field's."""
    path, count = ".".join(map(str, query.wanted.path)), 0
    for entry in index.entries:
        captions = [caption for caption in entry.captions if caption.text in texts]
        is_named = bool({path, query.wanted.field.name} & set(entry.names))
        captions += [Caption(query.fullest)] if is_named else []
        chosen = _chosen(entry, query.field, index.conventions)
        if len(chosen) > 1:
            captions = captions or [Caption(entry.label, 0.0)]
        if not captions or (count := count + 1) > _MOST_NAMESAKES:
            continue
        cues: Cues = {
            "entry": 1 + bool(entry.options) + 2 * isinstance(entry.value, bool),
            "is_widget": entry.evidence.reader == "widget",
            "is_boxed": entry.is_boxed,
            "is_named": is_named,
            "is_fixed": entry.is_fixed,
            "choices_named": len(chosen) / max(len(query.field.choices), 1),
        }
        section = _section(entry, query)
        for one in _answers(entry, query, chosen, index.conventions):
            for caption in captions:
                own = cues | one.cues | {"caption_weight": caption.weight}
                yield replace(one, cues=own, label=caption.text, qualifier=" ".join(entry.groups), section=section)


def _section(entry: Entry, query: Query) -> str:
    """The nearest print above that has words of the field which its captions lack."""
    lacking = query.everything.terms - {term for caption in entry.captions[:1] for term in bag_of(caption.text).terms}
    context = (one.text for one in entry.context() if len(one.text) < 60)
    return next((text for text in context if lacking & {word.term for word in bag_of(text).weighty}), "")


def _chosen(entry: Entry, field: Field, conventions: Conventions) -> dict[Entry, Any]:
    """The field's choice that each checkbox stands for."""
    if not field.choices or _states(field):
        return {}
    named = {option: choice_in(option.label, field, conventions) for option in entry.options}
    return {option: choice for option, choice in named.items() if choice is not None}


def _answers(entry: Entry, query: Query, chosen: dict[Entry, Any], conventions: Conventions) -> Iterator[Candidate]:
    field = query.field
    if isinstance(entry.value, bool):
        if field.type is Type.BOOLEAN and not query.is_list:
            yield _of(entry.value, entry)
        elif (
            field.type is Type.TEXT
            and not (query.is_list or shape_of(query))
            and (states := _states(field) if field.choices else _STATES)
        ):
            yield _of(states[entry.value], entry)
    elif not entry.value:
        yield _of(None, entry)
    elif entry.options and (query.is_list or chosen):
        ticked = [option for option in entry.options if option.value and (option in chosen or not field.choices)]
        items = tuple(_of(chosen.get(one, one.label), one, f"[x] {one.label}") for one in ticked)
        if items and query.is_list:
            yield Candidate([], (), {}, evidence=entry.evidence, items=items)
        elif items:
            yield replace(items[0], alternatives=tuple(one.value for one in items[1:]))
    elif not query.is_list:
        yield from _written(entry, query, conventions)


def _written(entry: Entry, query: Query, conventions: Conventions) -> Iterator[Candidate]:
    text = str(entry.value)
    if hint := _DATE_HINT.search(" ".join(caption.text for caption in entry.captions if caption.weight > 0.8)):
        conventions = replace(conventions, date_order="MDY" if hint[1].upper() == "MM" else "DMY")
    if (
        "\n" in text
        and {"name", "address"} <= bag_of(entry.label).terms
        and share(bag_of("name address"), query.everything) < 1
    ):
        text = text.partition("\n")[2 if query.kind is Kind.ADDRESS else 0]
    text = re.sub(r",?\s*\n\s*", "; " if entry.options else ", " if query.kind is Kind.ADDRESS else " ", text)
    if query.field.type is not Type.TEXT and _THOUSANDS.fullmatch(text):
        text = re.sub(r"[.,]", "", text)
    if reading := value_of(text, query.field, conventions):
        yield replace(_of(reading.value, entry), alternatives=reading.alternatives)


def _of(value: Any, entry: Entry, text: str = "") -> Candidate:
    evidence = replace(entry.evidence, text=text or entry.evidence.text)
    return Candidate(value, (), {"blank": 1} if value is None else {}, evidence=evidence)


def _states(field: Field) -> dict[bool, Any]:
    """What a field's choices call a tick and its absence, if that is all they are."""
    readings = {choice: value_of(str(choice), _TRUTH, Conventions()) for choice in field.choices if choice is not None}
    states = {one.value if one else _STATE_WORDS.get(str(choice).lower()): choice for choice, one in readings.items()}
    return {True: states[True], False: states[False]} if states.keys() == {True, False} else {}
