"""A schema for a document's facts, in the ways that users write one."""

import random
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from leanpage.extraction.candidates.candidate import key_of
from leanpage.extraction.fields import Path
from leanpage.extraction.meaning.likeness import bag_of
from training.fields.kinds import Topic, kinds
from training.fields.values import DATES, Fact

_BY_LABEL = ('The entry for "{}"', 'Value of the field labelled "{}", as printed', 'Text next to "{}", verbatim')
_REMARKS = ("", "", "", "", ", if it is stated", "; null if absent", ". Leave it empty if there is none.")
_OF_FIGURES = ("", ", for the whole group", ", in the units that the table uses; a loss is negative", " (consolidated)")
_EXAMPLES = {
    "region": ('"Texas"', "Norway"),
    "dur": ('"3 years" or "6 months"',),
    "code": ('"AB-1234"',),
    "city": ("Lyon",),
}
_TYPES = {"number": "money headline dec pct row under", "integer": "int year days", "boolean": "bool tick"}
_ADDRESS = re.compile(r"(?P<street>\d.*)\n(?P<city>.*), (?P<state>[A-Z]{2}) (?P<postcode>\d{5})")
_OWN_TO_A_KIND = ("date", "money", "code", "int", "dec", "pct", "person", "dur", "days", "row", "phrase", "city", "one")
_MOST_FIELDS, _MOST_UNRELATED = 11, 4


class Truth(NamedTuple):
    keys: set[Any]  # of the right values; none if the document has no answer
    items: set[Any]
    blank: str  # the label that is printed with no value


def schema_for(facts: Sequence[Fact], chance: random.Random, is_form: bool) -> tuple[dict[str, Any], dict[Path, Truth]]:
    by_label = is_form and chance.random() < 0.35
    style = chance.choices(("names", "described", "opaque"), (3, 6, 1))[0]
    quoting, remark, is_nested = chance.choice(_BY_LABEL), chance.choice(_OF_FIGURES), chance.random() < 0.25
    properties: dict[str, Any] = {}
    truths: dict[Path, Truth] = {}
    labels = [fact.label.lower() for fact in facts if fact.is_shown]
    facts = [*facts, *(one for fact in facts for one in _within(fact, chance))]
    asked = [fact for fact in facts if chance.random() < (0.35 if fact.owner else 1) * (1 if fact.is_shown else 0.6)]
    asked = sorted(chance.sample(asked, len(asked)), key=lambda fact: fact.topic.labels != ["Parties"])[:_MOST_FIELDS]
    for number, fact in enumerate([*asked, *_unrelated(facts, chance)]):
        topic = fact.topic
        if fact.is_mixed and topic.name and not by_label:
            continue
        if (by_label or not topic.name) and fact.label and topic.type not in ("row", "under", "end"):
            if not fact.is_shown or labels.count(fact.label.lower()) > 1 or topic.is_party or topic.type == "issuer":
                continue
            name, part = _snake(fact.label), {"type": "string", "description": quoting.format(fact.label)}
            part = part if by_label else {"type": "string"}
        else:
            name, part = _described(fact, chance, style, remark)
            name = f"f{number}" if style == "opaque" else name
        owner = fact.owner or topic.name * topic.is_party
        path = (owner, topic.name if fact.owner else "name") if owner and is_nested and not by_label else (name,)
        if path in truths or not name or (len(path) == 1 and name in properties):
            continue
        place = (
            properties
            if len(path) == 1
            else properties.setdefault(owner, {"type": "object", "properties": {}}).get("properties", {})
        )
        place[path[-1]] = part
        truths[path] = _truth(fact, part)
    return {"type": "object", "properties": properties}, truths


def _within(fact: Fact, chance: random.Random) -> Iterator[Fact]:
    """One checkbox of a choice, or one part of an address."""
    topic = fact.topic
    if topic.type in ("one", "many") and fact.options and not fact.is_blank:
        for option in chance.sample(fact.options, 2):
            own = Topic(f"{topic.name}_{_snake(option)}", "tick", "", [f"Whether {option} is ticked"], [option], [])
            yield Fact(own, "", option in fact.value, is_shown=True)
    elif fact.owner and fact.is_shown and not fact.is_blank and (parts := _ADDRESS.fullmatch(fact.printed)):
        name, text = chance.choice(list(parts.groupdict().items()))
        own = Topic(
            name, "part", "", [f"{name.title()} in the address of the {fact.owner.replace('_', ' ')}"], [name], []
        )
        yield Fact(own, text, text, owner=fact.owner, is_shown=True)


def _unrelated(facts: Sequence[Fact], chance: random.Random) -> Iterator[Fact]:
    """Fields of other kinds of document, which this one does not state."""
    said = [bag_of(text) for fact in facts for text in (fact.topic.name, fact.label, *fact.topic.labels)]
    for _ in range(_MOST_UNRELATED):
        topic = chance.choice(chance.choice(kinds()).topics)
        own = map(bag_of, (topic.name, *topic.labels))
        is_shared = any(
            one.terms <= other.terms or (other.weighty and other.terms <= one.terms) for one in own for other in said
        )
        if topic.type in _OWN_TO_A_KIND and not is_shared:
            yield Fact(topic, "", "", topic.labels[0])


def _described(fact: Fact, chance: random.Random, style: str, remark: str) -> tuple[str, dict[str, Any]]:
    topic, part = fact.topic, _typed(fact, chance)
    name = (
        f"{fact.owner}_{topic.name}"
        if fact.owner
        else topic.name + "_name" * (topic.is_party and chance.random() < 0.5)
    )
    description = chance.choice(topic.descriptions)
    is_plain = not (fact.owner or topic.sentences or topic.type in ("end", "under", "entry", "closing", "tick"))
    if is_plain and chance.random() < 0.4 and (label := chance.choice((fact.label, *topic.labels))).isascii():
        name = _snake(label) or name
    if topic.type in ("row", "under"):
        instant = chance.choice(("", " at the end of the period", " as at the closing date")) * (
            topic.detail == "years"
        )
        description += (f" for the {fact.condition}" if fact.condition else instant) + remark
        if fact.condition and (style == "names" or chance.random() < 0.3):
            name = f"{name}_{_snake(fact.condition)}"
    elif style != "names" and topic.type in _EXAMPLES and chance.random() < 0.5:
        description += f"{chance.choice((', such as', ', e.g.'))} {chance.choice(_EXAMPLES[topic.type])}"
    else:
        description += chance.choice(_REMARKS)
    return name, part if style == "names" else part | {"description": description}


def _typed(fact: Fact, chance: random.Random) -> dict[str, Any]:
    type_ = fact.topic.type
    if isinstance(fact.value, list):
        return {"type": "array", "items": {"type": "string"}}
    if type_ == "tick":
        return {"type": chance.choice(("boolean", "boolean", "string"))}
    if type_ == "one" and chance.random() < 0.6:
        return {"type": "string", "enum": fact.topic.detail.split("/")}
    if type_ not in ("row", "under", "end", "bool", "days") and chance.random() < 0.12:
        return {"type": "string"}
    if type_ in (*DATES, "end"):
        return {"type": "string", "format": "date"}
    return {"type": next((name for name, types in _TYPES.items() if type_ in types.split()), "string")}


def _truth(fact: Fact, part: dict[str, Any]) -> Truth:
    if not fact.is_shown or fact.is_blank:
        return Truth(set(), set(), key_of(fact.label) if fact.is_shown else "")
    if part["type"] == "array":
        keys = tuple(map(key_of, fact.value))
        return Truth({keys}, set(keys), "")
    values = [fact.value, fact.printed, *fact.also]
    if isinstance(fact.value, bool):
        return Truth({fact.value, "selected" if fact.value else "unselected", "yes" if fact.value else "no"}, set(), "")
    if part["type"] == "string" and isinstance(fact.value, int | float):
        values += [f"{fact.value:.2f}", re.sub(r"[^\d]", "", fact.printed)]
    return Truth({key_of(value) for value in values if not isinstance(value, list)}, set(), "")


def _snake(label: str) -> str:
    return "_".join(re.findall(r"\w+", label.lower()))
