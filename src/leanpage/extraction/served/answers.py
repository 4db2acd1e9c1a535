"""Turns a model's answer into findings, each looked for on the page. Pure."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from leanpage.extraction.fields import Field, Path, Type
from leanpage.extraction.findings import Evidence, Finding, Findings, Problem
from leanpage.extraction.normal import Conventions, value_of
from leanpage.extraction.served.finding import Finder, Place
from leanpage.extraction.text import PageText

ON_THE_PAGE, UNCHECKED, NOT_ON_THE_PAGE, AMBIGUOUS = 0.9, 0.7, 0.3, 0.5  # confidences
_WAYS_TO_SAY_NONE = frozenset({"", "null", "none", "n/a", "unknown", "not found", "not available", "-", "无", "未找到"})


def read_answer(answer: Any, part: Field, texts: Sequence[PageText], conventions: Conventions) -> Findings:
    """`texts` are the pages that the model saw some of."""
    findings, finders = Findings(), {text.page.number: Finder(text, conventions) for text in texts}
    for path, field, said in _scalars(answer, part, ()):
        printed = said if isinstance(said, str) else json.dumps(said)
        value, others = _value(said, field, conventions)
        if value is None:
            findings.problems.append(Problem(path, "invalid", f"the model's {printed!r} is no valid {field.type}"))
            continue
        places = (
            (page, one.place(printed, value, field)) for page, one in finders.items() if field.type is not Type.BOOLEAN
        )
        page, place = next((one for one in places if one[1]), (texts[0].page.number if len(texts) == 1 else None, None))
        is_judgement = field.type is Type.BOOLEAN or bool(field.choices)  # which need not be printed in so many words
        confidence = ON_THE_PAGE if place else UNCHECKED if is_judgement else NOT_ON_THE_PAGE
        if not place and not is_judgement:
            findings.problems.append(Problem(path, "not_on_page", f"the model's {printed!r} is not on the page"))
        place = place or Place(None, printed)
        if others := others or place.alternatives:
            confidence = min(confidence, AMBIGUOUS)
            message = f"{place.text!r} may also mean {' or '.join(map(str, others))}; --lang settles it"
            findings.problems.append(Problem(path, "ambiguous", message))
        findings.values[path] = Finding(value, Evidence(page, place.box, place.text, "model", confidence))
    return findings


def _scalars(answer: Any, field: Field, path: Path) -> Iterator[tuple[Path, Field, Any]]:
    """What does not have the shape that was asked for is passed over."""
    if field.type is Type.OBJECT and isinstance(answer, dict):
        for member in field.members:
            yield from _scalars(answer.get(member.name), member, (*path, member.name))
    elif field.item and isinstance(answer, list):
        for index, item in enumerate(answer):
            yield from _scalars(item, field.item, (*path, index))
    elif field.type not in (Type.OBJECT, Type.ARRAY) and (answer in field.choices or _is_a_value(answer)):
        yield path, field, answer.strip() if isinstance(answer, str) else answer


def _is_a_value(answer: Any) -> bool:
    return isinstance(answer, str | int | float) and str(answer).strip().casefold() not in _WAYS_TO_SAY_NONE


def _value(said: str | int | float, field: Field, conventions: Conventions) -> tuple[Any, tuple[Any, ...]]:
    """With its other meanings. A JSON number has a decimal point, whatever the document has."""
    if isinstance(said, bool):
        return said if field.type is Type.BOOLEAN else None, ()
    if not isinstance(said, str) and field.type in (Type.NUMBER, Type.INTEGER):
        return int(said) if field.type is Type.INTEGER and said % 1 == 0 else said, ()
    if reading := value_of(str(said), field, conventions):
        return reading.value, reading.alternatives
    return None, ()
