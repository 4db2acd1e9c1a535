"""Scores a converted document against its truth."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from leanpage.document.model import Page
from leanpage.evaluation.content import Content, from_markdown, joined
from leanpage.evaluation.differences import MOST_CHANGES, Change, Difference, page_differences
from leanpage.evaluation.scores import Ratio, Scores, character_errors, closest_formulas, word_errors
from leanpage.evaluation.table_similarity import table_similarity
from leanpage.evaluation.truth import Truth
from leanpage.writers.markdown import to_markdown
from leanpage.writers.passages import Passage, Text, passages_of


def compared(truth: Truth, pages: Sequence[Page], furniture: bool | None) -> tuple[Scores, list[Difference]]:
    """Where `furniture` is None, the truth may have the headers and footers or not."""
    by_page, wanted = _contents(pages, bool(furniture)), truth.content
    has_furniture = any(block.is_furniture for page in pages for block in page.blocks)
    if wanted and wanted.has_prose and furniture is None and has_furniture:
        both = by_page, _contents(pages, True)
        by_page = min(both, key=lambda one: character_errors(wanted.text, joined(one.values()).text).part)
    output, scores, differences = joined(by_page.values()), Scores(), []
    # A truth of tables alone says nothing about the text around them.
    if wanted and (wanted.has_prose or not wanted.tables):
        scores = Scores(character_errors(wanted.text, output.text), word_errors(wanted.text, output.text))
        differences = page_differences("words", wanted.text, {n: page.text for n, page in by_page.items()})
    elif wanted:
        texts = {number: page.table_text() for number, page in by_page.items()}
        differences = page_differences("words in tables", wanted.table_text(), texts)
    if wanted and wanted.tables:
        scores = replace(scores, tables=Ratio(table_similarity(wanted.tables, output.tables), 1))
    if truth.formulas:
        closest = closest_formulas(truth.formulas, output.formulas)
        scores = replace(scores, formulas=Ratio(fmean(alike for alike, _ in closest), 1))
        wrong = sorted((*found, latex) for found, latex in zip(closest, truth.formulas, strict=True) if found[0] < 1)
        changes = [Change("\n", latex, read) for _, read, latex in wrong[:MOST_CHANGES]]
        differences.append(Difference("formulas", None, len(wrong), len(closest), changes))
    return scores, differences


def _contents(pages: Sequence[Page], furniture: bool) -> dict[int, Content]:
    """The Markdown that a user gets, by the page on which each passage starts."""
    passages = defaultdict[int, list[Passage]](list)
    for passage in passages_of(pages, furniture):
        if isinstance(passage, Text):
            passages[passage.places[0].page].append(passage)
    return {page.number: from_markdown(to_markdown(passages[page.number])) for page in pages}
