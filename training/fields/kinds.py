"""Reads `kinds.txt`."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path


@dataclass(frozen=True)
class Topic:
    """Something that a kind of document may state."""

    name: str
    type: str
    detail: str  # what follows the type's colon
    descriptions: list[str]
    labels: list[str]
    sentences: list[str]
    is_party: bool = False


@dataclass
class Kind:
    titles: list[str]
    styles: list[str]
    family: str
    topics: list[Topic] = field(default_factory=list)
    fillers: list[str] = field(default_factory=list)


@cache
def kinds() -> list[Kind]:
    found: list[Kind] = []
    for line in Path(__file__).with_name("kinds.txt").read_text("utf-8").splitlines():
        if line.startswith("="):
            titles, styles, family = (part.strip() for part in line[1:].split("|"))
            found.append(Kind(_parts(titles, ";"), styles.split(), family))
        elif line.startswith("+"):
            shared = next(kind for kind in found if kind.family == line[2:])
            found[-1].topics += shared.topics
            found[-1].fillers += shared.fillers
        elif line.startswith("-"):
            found[-1].fillers.append(line[2:])
        elif line and not line.startswith("#"):
            name, typed, descriptions, labels, sentences = (part.strip() for part in line.split("|"))
            type_, _, detail = typed.partition(":")
            parts = (_parts(descriptions, ";"), _parts(labels, ";"), _parts(sentences, "~"))
            found[-1].topics.append(Topic(name.lstrip("@"), type_, detail, *parts, name[0] == "@"))
    return [kind for kind in found if kind.titles]


def _parts(text: str, separator: str) -> list[str]:
    return [part.strip() for part in text.split(separator) if part.strip()]
