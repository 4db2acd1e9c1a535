"""Whose value stands after a model has answered. Pure."""

from leanpage.extraction.fields import Path
from leanpage.extraction.findings import Problem
from leanpage.extraction.merging import Claim, confirmed


def weighed(path: Path, cheap: Claim, said: Claim) -> Claim:
    """A model's value that the page does not bear out fills a gap, with its problem, but replaces nothing."""
    if not cheap.values:
        return Claim(said.values, said.problems if said.values else cheap.problems + said.problems)
    if not said.values:
        return cheap
    if cheap.agrees_with(said):
        if any(problem.kind in ("ambiguous", "check_digit") for problem in cheap.problems):
            return cheap  # a second look at the same print settles neither
        sure = {at: confirmed(finding, said.values[at].evidence.confidence) for at, finding in cheap.values.items()}
        return Claim(sure, [problem for problem in cheap.problems if problem.kind != "unsure"])
    invented = [problem for problem in said.problems if problem.kind == "not_on_page"]
    if 2 * len(invented) >= len(said.values):
        return Claim(cheap.values, [*cheap.problems, Problem(path, "not_on_page", invented[0].message)])
    if cheap.is_exact:
        return Claim(cheap.values, [*cheap.problems, Problem(path, "mismatch", f"the model read {_shown(said)}")])
    differs = [Problem(path, "mismatch", f"without the model, {_shown(cheap)} was read")] if cheap.is_sure else []
    return Claim(said.values, said.problems + differs)


def kept_empty(path: Path, said: Claim) -> Claim:
    """For a field that the file's own data leaves empty, such as a widget that nobody filled."""
    message = f"the file leaves it empty, but the model read {_shown(said)}" if said.values else ""
    return Claim({}, [Problem(path, "mismatch", message)] if message else [])


def _shown(claim: Claim) -> str:
    first, *others = claim.values.values()
    return "another list" if others else repr(first.evidence.text)
