"""A generated document's candidates, with their features and with which of them are right."""

import random
from typing import NamedTuple

import numpy as np

from leanpage.document.model import DocumentData
from leanpage.extraction.candidates.candidate import Candidate, key_of
from leanpage.extraction.encoders.running import Encoders
from leanpage.extraction.engine import proposer_for
from leanpage.extraction.normal import conventions_of
from leanpage.extraction.schema import schema_of
from leanpage.extraction.scoring.features import Features
from leanpage.extraction.scoring.ranking import contests_of
from leanpage.extraction.scoring.scorer import table_of
from leanpage.extraction.text import texts_of
from training.fields.asking import Truth, schema_for
from training.fields.kinds import kinds
from training.fields.papers import Paper

WEIGHTS = {"contract": 2, "table": 1.4, "bill": 2.5, "till": 2.5, "person": 2}  # of the styles that few kinds have
ENCODERS = Encoders()  # one for all documents, since their labels recur


class Contest(NamedTuple):
    family: str
    names: list[str]
    table: np.ndarray  # a row for each candidate
    answers: np.ndarray  # the number of each one's value; -1 for a blank
    right: np.ndarray
    has_answer: bool  # whether the document states one, even if no candidate has it


def contests_in(seed: int) -> list[Contest]:
    chance = random.Random(seed)
    [kind] = chance.choices(kinds(), [max(WEIGHTS.get(style, 1) for style in one.styles) for one in kinds()])
    paper = Paper(kind, chance)
    texts = texts_of(DocumentData("generated", paper.pages()))
    schema, truths = schema_for(paper.facts, chance, paper.style == "form")
    if not truths:
        return []
    proposer, queries = proposer_for(texts, schema_of(schema).wanted, conventions_of(texts, ()), ENCODERS)
    features, found = Features(proposer), []
    for query in (query for query in queries if query.wanted.path in truths):
        candidates, truth = proposer.candidates(query), truths[query.wanted.path]
        rows = features.of(candidates, query)
        for number, members in enumerate(contests_of(candidates, query.is_list)):
            if not members:
                continue
            own = [candidates[at] for at in members]
            names = sorted({name for at in members for name in rows[at]})
            keys = list(dict.fromkeys(one.key for one in own))
            answers = np.array([-1 if one.value is None else keys.index(one.key) for one in own])
            right = np.array([one.key in truth.items if number else _is_right(one, truth) for one in own])
            table = table_of([rows[at] for at in members], names).astype(np.float16)
            found.append(
                Contest(kind.family, names, table, answers, right, bool(right.any() if number else truth.keys))
            )
    return found


def _is_right(one: Candidate, truth: Truth) -> bool:
    return bool(truth.blank) and key_of(one.label).endswith(truth.blank) if one.value is None else one.key in truth.keys
