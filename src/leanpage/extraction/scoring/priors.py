"""What is added to the trees' logits, for cases that generated documents have too seldom to teach. Pure."""

from collections.abc import Sequence

import regex

from leanpage.extraction.candidates.candidate import Candidate, Cues, key_of
from leanpage.extraction.meaning.kinds import Kind
from leanpage.extraction.meaning.query import Query

_SURE_GUESS, _HEAD_ROWS = 0.9, 5
_CONTACTS = (Kind.NAME, Kind.PERSON, Kind.EMAIL, Kind.PHONE, Kind.ADDRESS)
_LEADING_LABEL = regex.compile(r"^\p{L}[^:：\d]{0,20}[:：]")
_LAST_FIGURE = regex.compile(r" (\d+)$")


def priors_of(candidates: Sequence[Candidate], rows: Sequence[Cues], query: Query, is_short: bool) -> list[float]:
    keys = {one.key for one in candidates}
    openings = {(one.spans[0].cell, one.spans[0].text.split(" ")[0]) for one in candidates if one.spans}
    blank = {one.label: one.spans[0].cell for one in candidates if one.value is None and one.spans and not one.section}
    is_bare_name = bool(query.bags) and query.bags[0].terms - {"full", "person"} == {"name"} and not query.owner
    is_in_head = query.kind in _CONTACTS and any(
        row.get("page") == 0 <= row.get("row", -1) < _HEAD_ROWS for row in rows
    )
    best_guess = max((row.get("guessed", 0) for row in rows), default=0)

    def prior(one: Candidate, row: Cues) -> float:
        if is_in_head and row["section_names_another"]:  # a referee's, on a CV
            return -5
        if row["is_personal"] and is_bare_name and row.get("row") == row.get("page") == 0:
            return 3
        if is_short and row.get("guessed") == best_guess >= _SURE_GUESS:
            return 1.5 if "expert" in row else 3
        if row["is_bill"] and row.get("printed_choice") and not (row["others"] or row["letters_after"]):
            return 2.5
        cell = one.spans[0].cell if one.spans else None
        is_labelled_again = cell and cell is not blank.get(one.label, cell) and f"{one.label}:" in cell.text
        if is_labelled_again and one.section and not row.get("section_named"):  # the namesake of a blank label
            return -3
        if isinstance(one.value, str) and (label := _LEADING_LABEL.match(one.value)):
            return -4 * (key_of(one.value[label.end() :]) in keys)
        if cell and (figure := _LAST_FIGURE.search(one.label)):  # the label has taken the start of a value
            return -3 * ((cell, figure[1]) in openings or (cell.before, figure[1]) in openings)
        return 0

    return list(map(prior, candidates, rows))
