"""An entry's answer as the value of a field."""

import re
from dataclasses import replace
from typing import Any

from leanpage.extraction.fields import Field, Type
from leanpage.extraction.forms.entries import Entry
from leanpage.extraction.normal import Conventions, Reading, value_of

_TRUTH = Field("", Type.BOOLEAN)
_STATES = {True: "selected", False: "unselected"}
_STATE_WORDS = {"selected": True, "ticked": True, "unselected": False, "unticked": False, "not selected": False}
_THOUSANDS = re.compile(r"[$€£¥] ?[1-9]\d{0,2}(?:[.,]\d{3})+")  # money has no third decimal, and a pen's comma is a dot
_DATE_HINT = re.compile(r"(MM|DD|JJ|TT)\W?(?:MM|DD)\W?(?:YY|AA|JJ)", re.I)


def can_answer(entry: Entry, field: Field) -> bool:
    """A blank entry can: it keeps the field from a worse match."""
    if field.type is Type.ARRAY:
        return bool(entry.options) and field.item is not None and field.item.type is Type.TEXT
    if isinstance(entry.value, bool):
        return field.type is Type.BOOLEAN or (field.type is Type.TEXT and bool(_states(field)))
    if field.type is Type.BOOLEAN:
        labels = [option.label for option in entry.options] or [entry.value]
        return sum(truth_of(label) is not None for label in labels) >= min(2, len(labels))
    return True


def answer_of(entry: Entry, field: Field, conventions: Conventions) -> Reading | None:
    if isinstance(entry.value, bool):
        return Reading(0, 0, entry.value if field.type is Type.BOOLEAN else _states(field)[entry.value])
    text = entry.value
    if hint := _DATE_HINT.search(" ".join(caption.text for caption in entry.captions if caption.weight > 0.8)):
        conventions = replace(conventions, date_order="MDY" if hint[1].upper() == "MM" else "DMY")
    if field.type is not Type.TEXT and _THOUSANDS.fullmatch(text):
        text = re.sub(r"[.,]", "", text)
    if entry.options and "\n" in text:  # several are ticked
        return value_of(text.replace("\n", "; "), field, conventions) if not field.choices else None
    return value_of(text, field, conventions)


def truth_of(text: str) -> bool | None:
    reading = value_of(text, _TRUTH, Conventions())
    return reading.value if reading else _STATE_WORDS.get(text.lower())


def is_yes_or_no(field: Field) -> bool:
    return bool(field.choices and _states(field))


def _states(field: Field) -> dict[bool, Any]:
    """What a field of text calls a tick and its absence."""
    if not field.choices:
        return _STATES
    states = {truth_of(str(choice)): choice for choice in field.choices if choice is not None}
    return {True: states[True], False: states[False]} if states.keys() == {True, False} else {}
