"""Chooses between the sources, field by field. An array comes whole from one of them. Pure."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

from leanpage.extraction.fields import Path, Wanted
from leanpage.extraction.findings import SURE, Finding, Findings, Problem

EXACT_READERS = frozenset({"widget", "xml", "qr", "mrz"})
MOST_BY_AGREEMENT = 0.99


@dataclass(slots=True)
class Claim:
    """What one source says of one wanted field."""

    values: dict[Path, Finding] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)

    @property
    def confidence(self) -> float:
        return fmean(finding.evidence.confidence for finding in self.values.values()) if self.values else 0.0

    @property
    def is_sure(self) -> bool:
        return bool(self.values) and all(finding.evidence.confidence >= SURE for finding in self.values.values())

    @property
    def is_exact(self) -> bool:
        return self.is_sure and all(finding.evidence.reader in EXACT_READERS for finding in self.values.values())

    def agrees_with(self, other: "Claim") -> bool:
        return self.values.keys() == other.values.keys() and all(
            finding.value == other.values[path].value for path, finding in self.values.items()
        )


def claims_of(findings: Findings, wanted: Sequence[Wanted]) -> defaultdict[Path, Claim]:
    """By the wanted field's path. Problems that belong to no one field are under their own."""
    paths = {one.path for one in wanted}

    def owner(path: Path) -> Path:
        return next((path[:length] for length in range(len(path) + 1) if path[:length] in paths), path)

    claims: defaultdict[Path, Claim] = defaultdict(Claim)
    for path, finding in findings.values.items():
        claims[owner(path)].values[path] = finding
    for problem in findings.problems:
        claims[owner(problem.path)].problems.append(problem)
    return claims


def findings_of(claims: dict[Path, Claim]) -> Findings:
    values = {path: finding for claim in claims.values() for path, finding in claim.values.items()}
    return Findings(values, list(dict.fromkeys(problem for claim in claims.values() for problem in claim.problems)))


def merged(sources: Sequence[Findings], wanted: Sequence[Wanted]) -> Findings:
    """The file's own data beats what was read from the page. Else the more confident source wins, or the earlier."""
    offers: defaultdict[Path, list[Claim]] = defaultdict(list)
    for source in sources:
        for path, claim in claims_of(source, wanted).items():
            offers[path].append(claim)
    chosen, blank = {}, {path for source in sources for path in source.blank}
    for path, claims in offers.items():
        best = max(claims, key=lambda claim: (claim.is_exact, claim.confidence))
        if path in blank and not best.is_exact:  # then it is some neighbour's value
            best = Claim()
        chosen[path] = best if best.values else Claim({}, [problem for claim in claims for problem in claim.problems])
    return findings_of(chosen)


def confirmed(finding: Finding, confidence: float) -> Finding:
    """Another reader has the same value. It is wrong only if both are."""
    own = finding.evidence.confidence
    both = max(own, min(1 - (1 - own) * (1 - confidence), MOST_BY_AGREEMENT))
    return replace(finding, evidence=replace(finding.evidence, confidence=round(both, 3)))
