"""Which fields and pages a model is asked about, and whose value stands afterwards. Pure."""

import re
from collections.abc import Mapping, Sequence

from leanpage.document.model import Status
from leanpage.extraction.fields import Path, Wanted
from leanpage.extraction.findings import Problem
from leanpage.extraction.merging import Claim, confirmed
from leanpage.extraction.text import PageText

MOST_PAGES = 3  # of a file, unless the mode is `full` or an unsure list runs over more
_TELLING_WORD = re.compile(r"[^\W\d_]{4,}|[\u3040-\u9fff]{2,}")


def pages_to_show(texts: Sequence[PageText], asked: Sequence[Wanted], claims: Mapping[Path, Claim]) -> list[PageText]:
    """Those with an unsure value, and then those that most likely hold a missing one."""
    unsure = {finding.evidence.page for one in asked for finding in claims[one.path].values.values()}
    missing = [one.field for one in asked if not claims[one.path].values]
    words = {w for f in missing for w in _TELLING_WORD.findall(f"{f.name} {f.title} {f.description}".casefold())}

    def promise(text: PageText) -> float:
        said = " ".join(phrase.text for phrase in text.phrases).casefold()
        is_an_end = text is texts[0] or text is texts[-1]
        return sum(word in said for word in words) + is_an_end + (text.page.status is Status.DEGRADED)

    shown = [text for text in texts if text.page.number in unsure]
    promises = {text: promise(text) for text in texts if text.page.number not in unsure} if missing else {}
    likely = sorted((text for text in promises if promises[text]), key=lambda text: -promises[text])
    return shown + likely[: max(MOST_PAGES - len(shown), 0)]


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
