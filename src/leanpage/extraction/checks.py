"""Values that must agree with each other. Agreement raises their confidence, and a conflict becomes a problem."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from leanpage.extraction.check_digits import is_iban, verdict_on
from leanpage.extraction.concepts import Concept
from leanpage.extraction.fields import Path, Wanted
from leanpage.extraction.findings import Finding, Findings, Problem
from leanpage.extraction.invoices.sums import Outcome, Sums
from leanpage.extraction.meaning import meaning_of
from leanpage.extraction.normal import Conventions
from leanpage.extraction.text import PageText

_DOUBT_LEFT = 0.4  # the share of a value's doubt that passing a check leaves
_FAILED = 0.5  # the most confidence that a value keeps which failed one
_CHECKED_IDS = (
    Concept.IBAN,
    Concept.SELLER_TAX_ID,
    Concept.BUYER_TAX_ID,
    Concept.PERSONAL_NUMBER,
    Concept.PAYMENT_REFERENCE,
)
_DATES_IN_ORDER = (
    (Concept.ISSUE_DATE, Concept.DUE_DATE, "the date of issue"),
    (Concept.ISSUE_DATE, Concept.EXPIRY_DATE, "the date of issue"),
    (Concept.BIRTH_DATE, Concept.EXPIRY_DATE, "the date of birth"),
)


def cross_checked(
    findings: Findings, wanted: list[Wanted], texts: Sequence[PageText] = (), conventions: Conventions | None = None
) -> Findings:
    """A copy. With `texts`, discounts and charges that are printed but not wanted can explain a difference."""
    concepts = {one.path: meaning_of(one) for one in wanted}
    outcomes = [
        *Sums(findings, wanted, texts, conventions or Conventions()).outcomes(),
        *_check_digits(findings, concepts),
        *_date_orders(findings, concepts),
    ]
    failed = {path for outcome in outcomes if outcome.problem for path in outcome.paths}
    passed = {path for outcome in outcomes if not outcome.problem for path in outcome.paths}
    # Both readings of an ambiguous value may pass, as those of 1.000 + 0.200 = 1.200 do.
    doubted = {problem.path for problem in findings.problems}
    values = dict(findings.values)
    for path in failed:
        values[path] = _with_confidence(values[path], min(values[path].evidence.confidence, _FAILED))
    for path in passed - failed - doubted:
        values[path] = _with_confidence(values[path], 1 - (1 - values[path].evidence.confidence) * _DOUBT_LEFT)
    problems = [*findings.problems, *(outcome.problem for outcome in outcomes if outcome.problem)]
    return Findings(values, list(dict.fromkeys(problems)))


def _with_confidence(finding: Finding, confidence: float) -> Finding:
    return replace(finding, evidence=replace(finding.evidence, confidence=round(confidence, 3)))


def _check_digits(findings: Findings, concepts: dict[Path, Concept | None]) -> Iterator[Outcome]:
    for path, finding in findings.values.items():
        if not isinstance(finding.value, str):
            continue
        concept = concepts.get(path)
        if concept is Concept.IBAN:
            kind, holds = "IBAN", is_iban(finding.value)
        elif verdict := verdict_on(finding.value):
            kind, holds = verdict
        else:
            continue
        # An invoice's number can have the shape of a VAT number by chance.
        is_meant = concept in _CHECKED_IDS or (concept in (None, Concept.DOCUMENT_NUMBER) and "resident" in kind)
        if holds:
            yield Outcome((path,))
        elif is_meant or (concept is None and kind == "IBAN"):
            yield Outcome((path,), Problem(path, "check_digit", f"{finding.value} is no valid {kind}: its check fails"))


def _date_orders(findings: Findings, concepts: dict[Path, Concept | None]) -> Iterator[Outcome]:
    """Nearly any two dates pass, so passing proves nothing."""
    paths = {concept: path for path, concept in reversed(concepts.items()) if path in findings.values}
    for earlier, later, name in _DATES_IN_ORDER:
        if earlier in paths and later in paths:
            first, second = (findings.values[paths[concept]].value for concept in (earlier, later))
            if _is_iso(first) and _is_iso(second) and second < first:
                problem = Problem(paths[later], "mismatch", f"{second} is before {name}, {first}")
                yield Outcome((paths[earlier], paths[later]), problem)


def _is_iso(value: object) -> bool:
    return isinstance(value, str) and len(value) == len("2025-03-04") and value[4] == value[7] == "-"
