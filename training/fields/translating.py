"""Labels in other languages, word by word from the glossary."""

import random
from collections import defaultdict
from functools import cache
from importlib.resources import files

from leanpage.extraction.meaning.terms import terms_in


def translated(label: str, chance: random.Random) -> str:
    """Unchanged if the glossary lacks one of its words."""
    terms = terms_in(label)
    if not terms or not all(term.name in _wordings() for term in terms):
        return label
    return " ".join(chance.choice(_wordings()[term.name]) for term in terms).capitalize()


@cache
def _wordings() -> dict[str, list[str]]:
    wordings = defaultdict(list)
    for name in ("trade.txt", "general.txt"):
        for line in files("leanpage.extraction.meaning").joinpath(name).read_text("utf-8").splitlines():
            term, _, listed = line.partition(": ")
            wordings[term] += [wording for wording in listed.split(", ") if max(wording, default="") < "\u0500"]
    return dict(wordings)
