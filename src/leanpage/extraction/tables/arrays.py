"""Each wanted array's items, from the table that it describes."""

from collections.abc import Callable, Sequence

from leanpage.extraction.encoders.running import Encoders
from leanpage.extraction.fields import Wanted
from leanpage.extraction.findings import Findings
from leanpage.extraction.invoices.items import fill_line_items
from leanpage.extraction.invoices.members import line_concepts, members_of
from leanpage.extraction.meaning.likeness import bag_of
from leanpage.extraction.meaning.query import Query, query_of
from leanpage.extraction.normal import Conventions
from leanpage.extraction.tables.filling import Filler
from leanpage.extraction.tables.reading import fill_from_table
from leanpage.extraction.tables.rows import Row, rows_in
from leanpage.extraction.tables.words import side_named
from leanpage.extraction.text import PageText

_LEAST_FIT = 0.55  # of a title to an array, by words or by meaning
_LONGEST_TITLE = 60
_SET_APART = 1.7  # ems from the row above


def read_arrays(
    texts: list[PageText], wanted: Sequence[Wanted], conventions: Conventions, encoders: Encoders | None
) -> Findings:
    """For each array of objects among the wanted. Arrays within an item are left empty. Raises ModelError."""
    findings, queries = Findings(), [query_of(one) for one in wanted if members_of(one)]
    rows = rows_in(texts) if queries else []
    owners = (
        _owners(rows, queries, encoders)
        if len(queries) > 1 or not all(line_concepts(one.wanted) for one in queries)
        else {}
    )
    for query in queries:
        array, owned = query.wanted, {row for row, owner in owners.items() if owner is query}
        best = _items(array, rows, owned.__contains__, conventions, encoders) if owned else Findings()
        if not best.values:
            best = _items(array, rows, lambda row: owners.get(row) is None, conventions, encoders)
        findings.values |= best.values
        findings.problems += best.problems
    return findings


def _items(
    array: Wanted, rows: list[Row], is_own: Callable[[Row], bool], conventions: Conventions, encoders: Encoders | None
) -> Findings:
    members, concepts = members_of(array), line_concepts(array)
    as_lines, as_table = Filler(array.path, conventions, is_own), Filler(array.path, conventions, is_own)
    if concepts:
        fill_line_items(rows, members, concepts, as_lines)
    # A payslip's or a statement's rows can pass for line items, and have columns that no invoice has.
    if not concepts or None in concepts or not as_lines.findings.values:
        fill_from_table(rows, members, as_table, encoders)
    return max(
        as_lines.findings, as_table.findings, key=lambda one: len({path[len(array.path) + 1 :] for path in one.values})
    )


def _owners(rows: list[Row], queries: list[Query], encoders: Encoders | None) -> dict[Row, Query | None]:
    """The array that the last title over each row names."""
    owners: dict[Row, Query | None] = {}
    owner, titled, seen = None, None, set[str]()
    for above, row in zip([None, *rows], rows, strict=False):
        if _may_be_title(row, above):
            fit, named = max(((_fit(query, row.text, encoders), query) for query in queries), key=lambda one: one[0])
            if fit >= _LEAST_FIT:
                owner, titled = named, row
            elif titled and titled is not above and row.text not in seen and _is_set_like(row, titled):
                owner = None  # another table's title, and not a page's head
            seen.add(row.text)
        owners[row] = owner
    return owners


def _may_be_title(row: Row, above: Row | None) -> bool:
    is_apart = above is None or above.pitch_to(row) > _SET_APART or row.size > 1.15 * above.size
    is_marked = is_apart or row.is_bold or row.text.endswith(":")
    return is_marked and len(row.phrases) == 1 and len(row.text) < _LONGEST_TITLE and not row.text[-1].isdecimal()


def _is_set_like(row: Row, title: Row) -> bool:
    return row.is_bold == title.is_bold and abs(row.size / title.size - 1) < 0.1


def _fit(query: Query, title: str, encoders: Encoders | None) -> float:
    side, asked = side_named(title), side_named(" ".join(query.names))
    if side and asked:  # "Money in" and "withdrawals" are near in meaning
        return float(side == asked)
    by_meaning = (
        float((encoders.embed(query.wordings) @ encoders.embed([title]).T).max()) if encoders and query.wordings else 0
    )
    return max(query.fit(bag_of(title)), by_meaning)
