"""The signs of amounts that are marked CR or DR, as on a statement. Pure."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from leanpage.document.frames import straightened
from leanpage.extraction.fields import Path, Wanted
from leanpage.extraction.findings import Finding, Findings
from leanpage.extraction.meaning import meaning_of
from leanpage.extraction.tables.words import side_named
from leanpage.extraction.text import PageText

_MARK = re.compile(r"(?:\b|\d)(?:CR|DR)\b", re.IGNORECASE)
_AFTER_AMOUNT = re.compile(r"\s*(?:[A-Z]{3} |[€$£] ?)?(CR|DR)\b", re.IGNORECASE)


def with_debit_signs(findings: Findings, wanted: Sequence[Wanted], texts: Sequence[PageText]) -> Findings:
    """A debit is negative. In a column that marks only its credits, as a card's statement does, those are.

    An invoice's totals and lines are left to `credit_notes`, and a field that asks for one side has no sign.
    """
    marked = [text for text in texts if any(_MARK.search(phrase.text) for phrase in text.phrases)]
    on_invoices = {one.path for one in wanted if meaning_of(one)} if marked else set()
    columns: defaultdict[Path, dict[Path, str | None]] = defaultdict(dict)
    for path, finding in findings.values.items() if marked else ():
        names = tuple(step for step in path if isinstance(step, str))
        is_open = not any(path[:length] in on_invoices for length in range(len(path) + 1))
        if type(finding.value) in (int, float) and is_open and not side_named(" ".join(names)):
            columns[names][path] = side_of(finding, marked)
    values = dict(findings.values)
    for sides in columns.values():
        negative = "CR" if set(sides.values()) == {"CR", None} else "DR"
        values |= {
            path: replace(values[path], value=-abs(values[path].value)) for path in sides if sides[path] == negative
        }
    return replace(findings, values=values)


def side_of(finding: Finding, texts: Sequence[PageText]) -> str | None:
    """CR or DR, if one is printed after the amount."""
    evidence = finding.evidence
    text = next((text for text in texts if text.page.number == evidence.page), None)
    if not (text and evidence.box and evidence.text):
        return None
    box = straightened(text.page, evidence.box)
    for row in text.rows:
        if onward := [one for one in row if one.box.top < box.center_y < one.box.bottom and one.box.right > box.left]:
            _, found, after = " ".join(phrase.text for phrase in onward).partition(evidence.text)
            if found and (side := _AFTER_AMOUNT.match(after) or re.search(r"\b(CR|DR)$", found, re.IGNORECASE)):
                return side[1].upper()
    return None
