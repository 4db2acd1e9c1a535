"""Reads any schema's fields from a document's print: candidates, their scores, and the findings that follow."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from math import prod

from leanpage.extraction.candidates.candidate import Candidate
from leanpage.extraction.candidates.proposing import Proposer
from leanpage.extraction.encoders.running import Encoders
from leanpage.extraction.fields import Path, Type, Wanted
from leanpage.extraction.findings import SURE, Finding, Findings, Lead, Problem
from leanpage.extraction.index.cells import evidence_of
from leanpage.extraction.index.document import DocumentIndex
from leanpage.extraction.index.ocr_errors import chance_of, chance_of_reading
from leanpage.extraction.invoices.pack import FEW_PAGES
from leanpage.extraction.meaning.kinds import Kind
from leanpage.extraction.meaning.query import Query, query_of
from leanpage.extraction.normal import Conventions
from leanpage.extraction.scoring.features import Features
from leanpage.extraction.scoring.priors import priors_of
from leanpage.extraction.scoring.ranking import Answer, answers_of, contests_of
from leanpage.extraction.scoring.scorer import Scorer, scorer_for
from leanpage.extraction.text import PageText
from leanpage.languages import language_of

_LEAST_ODDS = 0.4  # of an answer against there being none, for it to be given
_LEAST_ITEM = 0.35  # the chance of an item that stands alone
_RIVALLED = 0.6  # the confidence of a value that another place, or another field, contests
_FAR_LESS_SURE = 4  # times the chance of being wrong
_MOST_LEADS, _MOST_SAMPLED = 40, 300
_WORTH_NAMING = 0.15  # the chance of an answer that was not given


def may_be_english(texts: Sequence[PageText]) -> bool:
    """The encoders know no other language, and would only mislead."""
    sample = " ".join(islice((phrase.text for text in texts for phrase in text.phrases), _MOST_SAMPLED))
    return language_of(sample) in (None, "en")


def proposer_for(
    texts: list[PageText], wanted: Sequence[Wanted], conventions: Conventions, encoders: Encoders | None
) -> tuple[Proposer, list[Query]]:
    """With the queries of the scalars and the arrays of scalars."""
    queries = [query_of(one) for one in wanted if (one.field.item or one.field).type not in (Type.OBJECT, Type.ARRAY)]
    index = DocumentIndex(texts, conventions, {name for query in queries for name in query.owner.split()})
    return Proposer(index, queries, encoders), queries


def read_fields(
    texts: list[PageText], wanted: Sequence[Wanted], conventions: Conventions, encoders: Encoders | None
) -> Findings:
    """Raises ModelError if the encoders cannot be had."""
    proposer, queries = proposer_for(texts, wanted, conventions, encoders)
    features, scorer, findings = Features(proposer), scorer_for(encoders is not None), Findings()
    for query in queries:
        path = query.wanted.path
        try:
            candidates = proposer.candidates(query)
        except TimeoutError:
            findings.problems.append(Problem(path, "invalid", "its pattern takes too long to search for"))
            continue
        rows = features.of(candidates, query)
        logits = scorer.logits(rows) + priors_of(candidates, rows, query, len(texts) <= FEW_PAGES)
        likeliest = (candidates[at] for at in (-logits).argsort(kind="stable"))
        findings.leads[path] = list(dict.fromkeys(filter(None, map(_lead, islice(likeliest, _MOST_LEADS)))))
        answers, *items = (answers_of(candidates, logits, one) for one in contests_of(candidates, query.is_list))
        items_alone = [one for [one] in items]
        is_whole = any(one.chance > _LEAST_ITEM and one.candidate.items for one in answers)
        if not is_whole and any(one.chance > _LEAST_ITEM for one in items_alone):
            _record_items(findings, path, items_alone, scorer, proposer.index)
        else:
            _record_best(findings, path, answers, scorer, _most_confidence(answers, candidates, query))
    _doubt_borrowed(findings)
    return findings


def _lead(one: Candidate) -> Lead | None:
    if one.evidence:
        page, box = one.evidence.page, one.evidence.box
        return Lead(page, box.top, box.bottom, chance_of(one.evidence)) if page and box else None
    boxes = [span.box for span in ([one.sentence.span] if one.sentence else one.spans)]
    top, bottom = min(box.top for box in boxes), max(box.bottom for box in boxes)
    return Lead(one.spans[0].cell.page.number, top, bottom, chance_of_reading(one.spans))


def _most_confidence(answers: list[Answer], candidates: list[Candidate], query: Query) -> float:
    """The scorer does not see that sums fail, nor that one label stands twice with two values."""
    if not answers:
        return 1.0
    if answers[0].is_experts:
        score = candidates[0].cues["guessed"]
        return score if query.kind is Kind.AMOUNT and score < SURE else 1.0
    best, places = answers[0].candidate, defaultdict(set)
    for one in candidates if best.spans else ():
        is_same = (one.label, one.section, one.qualifier) == (best.label, best.section, best.qualifier)
        cell = one.spans[0].cell if is_same and one.spans and one.value is not None else None
        if cell and cell.page is best.spans[0].cell.page and one.label and f"{one.label}:" in cell.text:
            places[cell].add(one.key)
    return _RIVALLED if any(best.key not in keys for keys in places.values()) and len(places) > 1 else 1.0


def _doubt_borrowed(findings: Findings) -> None:
    """A value that is clearly one field's is seldom another's too."""
    surest: defaultdict[object, float] = defaultdict(float)
    for one in (finding.evidence for finding in findings.values.values() if finding.evidence.box):
        surest[one.page, one.box] = max(surest[one.page, one.box], one.confidence)
    dropped = set()
    for path, finding in findings.values.items():
        own = finding.evidence
        if (best := surest[own.page, own.box]) >= SURE and own.confidence < _RIVALLED:
            dropped.add(path[:-1] if isinstance(path[-1], int) else path)
        elif best >= SURE and 1 - own.confidence > max(_FAR_LESS_SURE * (1 - best), 0.05):
            findings.values[path] = replace(finding, evidence=replace(own, confidence=_RIVALLED))
    findings.values = {path: one for path, one in findings.values.items() if not {path, path[:-1]} & dropped}
    findings.problems = [one for one in findings.problems if one.path not in dropped]


def _record_best(findings: Findings, path: Path, answers: list[Answer], scorer: Scorer, most: float) -> None:
    given = [one for one in answers if one.candidate.value is not None]
    least = 0 if given and given[0].is_experts else _LEAST_ODDS * (1 - sum(one.chance for one in given))
    if not given or given[0].chance < least:
        if answers and answers[0].chance >= SURE and answers[0].candidate.cues.get("is_widget"):
            findings.settled.add(path)
        return
    best, confidence = given[0].candidate, min(scorer.confidence(given[0].chance), most)
    for number, item in enumerate(best.items):
        _record(findings, (*path, number), item, confidence)
    if not best.items:
        _record(findings, path, best, confidence)
        rivals = [repr(one.candidate.value) for one in given[1:3] if one.chance > max(_WORTH_NAMING, confidence / 3)]
        if rivals:
            findings.problems.append(Problem(path, "unsure", f"may also be {' or '.join(rivals)}"))


def _record_items(findings: Findings, path: Path, items: list[Answer], scorer: Scorer, index: DocumentIndex) -> None:
    """A list is right only if it has each of its items, and no other."""
    kept: list[Answer] = []
    left_out = 1.0
    for one in sorted(items, key=lambda one: -one.chance):
        key = str(one.candidate.key)
        if one.chance >= _LEAST_ITEM and not any(
            key in str(its.candidate.key) or str(its.candidate.key) in key for its in kept
        ):
            kept.append(one)
        else:
            left_out *= 1 - one.chance
    confidence = scorer.confidence(left_out * prod(one.chance for one in kept))
    kept.sort(key=lambda one: index.letters.find(str(one.candidate.key)))
    for number, one in enumerate(kept):
        _record(findings, (*path, number), one.candidate, confidence)


def _record(findings: Findings, path: Path, one: Candidate, confidence: float) -> None:
    evidence = one.evidence or evidence_of(one.spans, 1.0)
    confidence *= (chance_of(evidence) if one.evidence else chance_of_reading(one.spans)) / (1 + len(one.alternatives))
    findings.values[path] = Finding(one.value, replace(evidence, confidence=max(round(confidence, 3), 0.001)))
    if one.alternatives:
        others = " or ".join(map(str, one.alternatives[:3]))
        findings.problems.append(
            Problem(path, "ambiguous", f"{evidence.text!r} was read as {one.value}, but may be {others}")
        )
