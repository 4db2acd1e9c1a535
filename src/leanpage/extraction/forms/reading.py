"""Gives each field the entry of the form that fits it best, and each entry to one field."""

import re
from dataclasses import replace
from typing import Any, NamedTuple

from leanpage.extraction.concepts import Concept
from leanpage.extraction.fields import Field, Path, Type, Wanted
from leanpage.extraction.findings import Finding, Findings, Problem
from leanpage.extraction.forms.addresses import with_addresses_whole
from leanpage.extraction.forms.answers import answer_of, can_answer, is_yes_or_no
from leanpage.extraction.forms.boxes import box_entries
from leanpage.extraction.forms.entries import Entry
from leanpage.extraction.forms.form_page import FormPage
from leanpage.extraction.forms.likeness import Matcher
from leanpage.extraction.forms.ticks import tick_entries
from leanpage.extraction.forms.widgets import text_entries
from leanpage.extraction.meaning import meaning_of
from leanpage.extraction.normal import Conventions
from leanpage.extraction.text import PageText

MIN_SCORE, GOOD_SCORE = 0.58, 0.8
TIE = 0.02  # two entries that score within this of each other cannot be told apart
FILLED_BONUS = 0.025
MOST_SURE, MOST_SURE_OF_PRINT, LEAST_SURE, IN_DOUBT = 0.99, 0.95, 0.72, 0.5
_OF_TABLES = {Concept.NET_TOTAL, Concept.TAX_TOTAL, Concept.GRAND_TOTAL, Concept.AMOUNT_DUE, Concept.TAX_RATE}
_ASIDE = re.compile(r"[;(]|\. |, (?:e\.g|such as|if)\b")
_TALK = re.compile(
    r"\b(?:whether|true if|is|are|was|check ?box(?:es)?|(?:box|line|part) \d+[a-z]?|box|"
    r"(?:un)?(?:ticked|checked|selected)|marked|the form|field|value|as (?:printed|shown|written))\b",
    re.I,
)


class _Match(NamedTuple):
    score: float
    wanted: Wanted
    entry: Entry


def read_widgets(texts: list[PageText], wanted: list[Wanted], conventions: Conventions) -> Findings:
    forms = [FormPage(text) for text in texts if text.page.widgets]
    entries = [entry for form in forms for entry in (*text_entries(form), *tick_entries(form))]
    return _read([entry for entry in entries if entry.evidence.reader == "widget"], wanted, conventions)


def read_form_fields(texts: list[PageText], wanted: list[Wanted], conventions: Conventions) -> Findings:
    """What is printed or written on the pages. Widgets are data in the file: see `read_widgets`."""
    forms = [FormPage(text) for text in texts]
    entries = [entry for form in forms for entry in tick_entries(form)]
    is_typed_in = any(widget.value for form in forms for widget in form.page.widgets)
    boxed = [] if is_typed_in else [box_entries(form) for form in forms]
    labels = {entry.label for entry in entries}
    entries += (entry for some, _ in boxed for entry in some if entry.value or entry.label not in labels)
    found = _read([entry for entry in entries if entry.evidence.reader != "widget"], wanted, conventions)
    if not any(is_numbered for _, is_numbered in boxed):
        # On an invoice, the heads of a table look like captions, and its first row is not the total.
        left_out = {one.path for one in wanted if meaning_of(one) in _OF_TABLES}
        found.values = {path: finding for path, finding in found.values.items() if path not in left_out}
        found.problems = [problem for problem in found.problems if problem.path not in left_out]
    return found


def _read(entries: list[Entry], wanted: list[Wanted], conventions: Conventions) -> Findings:
    found = Findings()
    if not entries:
        return found
    matcher = Matcher(entries)
    ranked = {one.path: _ranked(one, entries, matcher) for one in wanted}
    chosen = _assigned(ranked)
    taken = {match.entry for match in chosen.values()}
    whole = with_addresses_whole({path: (match.wanted, match.entry) for path, match in chosen.items()}, entries)
    for path, match in chosen.items():
        rivals = [
            other.entry
            for other in ranked[path]
            if other.score > match.score - TIE and other.entry not in taken and other.entry.value != match.entry.value
        ]
        if not rivals:
            _answer(found, match.wanted, whole[path], _confidence(match), conventions)
        is_misfit = match.entry.value != "" and path not in found.values and not match.entry.options
        if match.score >= GOOD_SCORE and (rivals or (match.entry.is_fixed and not is_misfit)):
            found.settled.add(path)
            if rivals:
                first, second = (entry.evidence.text[:60] for entry in (match.entry, rivals[0]))
                message = f"two entries of the form fit equally well: {first!r} and {second!r}"
                found.problems.append(Problem(path, "ambiguous", message))
    return found


def _ranked(wanted: Wanted, entries: list[Entry], matcher: Matcher) -> list[_Match]:
    field, scores = wanted.field, _scores(wanted, matcher)
    choices = (field.item or field).choices
    for entry in matcher.named(".".join(map(str, wanted.path))) or matcher.named(field.name):
        scores[entry] = max(scores.get(entry, 0.0), 1.0 if field.name == entry.names[0] else 0.9) + TIE
    for entry in (entry for entry in entries if entry.options) if choices and not is_yes_or_no(field) else ():
        named = len(_choices_by_option(entry, choices))
        share = named / min(len(choices), len(entry.options)) if named > 1 else 0
        scores[entry] = max(scores.get(entry, 0.0), 0.8 * share + 0.2 * scores.get(entry, 0.0))
    fitting = [(entry, score) for entry, score in scores.items() if score >= MIN_SCORE and can_answer(entry, field)]
    if field.type is Type.TEXT and not field.choices and (field.format or meaning_of(wanted)):
        fitting = [(entry, score) for entry, score in fitting if not isinstance(entry.value, bool)]  # "[x] Email"
    return [_Match(score + _bonus(entry, field), wanted, entry) for entry, score in fitting]


def _bonus(entry: Entry, field: Field) -> float:
    if isinstance(entry.value, bool):  # a field of text seldom asks for a tick
        return 0.0 if field.type is Type.TEXT and not field.choices else FILLED_BONUS
    return FILLED_BONUS if entry.value else 0.0


def _scores(wanted: Wanted, matcher: Matcher) -> dict[Entry, float]:
    """An object's name tells the tenant's city from the landlord's, unless it merely groups its members."""
    field, owner = wanted.field, " ".join(parent.name.replace("_", " ") for parent in wanted.parents[1:])
    texts = dict.fromkeys((field.name.replace("_", " "), field.title, _ASIDE.split(field.description)[0]))
    wordings = [_TALK.sub(" ", text).strip(" :,-") or text for text in texts if text]
    scores = matcher.best_scores([f"{owner} {wording}" for wording in wordings])
    is_found = max(scores.values(), default=0) >= GOOD_SCORE
    if owner and not is_found and all(cousin.name != field.name for cousin in _cousins(wanted)):
        return matcher.best_scores([f"{owner} {wording}" for wording in wordings] + wordings)
    return scores


def _cousins(wanted: Wanted) -> list[Field]:
    """The members of the objects beside the field's own."""
    *_, grandparent, parent = wanted.parents
    return [member for uncle in grandparent.members if uncle is not parent for member in uncle.members]


def _assigned(ranked: dict[Path, list[_Match]]) -> dict[Path, _Match]:
    chosen: dict[Path, _Match] = {}
    taken: set[Entry] = set()
    for match in sorted((match for some in ranked.values() for match in some), key=lambda match: -match.score):
        holds_several = match.score >= GOOD_SCORE and "\n" in str(match.entry.value)  # a name and an address, say
        if match.wanted.path not in chosen and (match.entry not in taken or holds_several):
            chosen[match.wanted.path] = match
            taken.add(match.entry)
    return chosen


def _confidence(match: _Match) -> float:
    most = MOST_SURE if match.entry.evidence.reader == "widget" else MOST_SURE_OF_PRINT
    return LEAST_SURE + (most - LEAST_SURE) * min(max((match.score - MIN_SCORE) / (GOOD_SCORE - MIN_SCORE), 0), 1)


def _choices_by_option(entry: Entry, choices: tuple[Any, ...]) -> dict[Entry, Any]:
    matcher = Matcher(entry.options)
    pairs = [
        (score, option, number)
        for number, choice in enumerate(choices)
        for option, score in matcher.scores(str(choice).replace("_", " ")).items()
        if score >= MIN_SCORE and choice is not None
    ]
    named: dict[Entry, Any] = {}
    for _, option, number in sorted(pairs, key=lambda pair: -pair[0]):
        if option not in named and choices[number] not in named.values():
            named[option] = choices[number]
    return named


def _answer(found: Findings, wanted: Wanted, entry: Entry, confidence: float, conventions: Conventions) -> None:
    path, field = wanted.path, wanted.field.item or wanted.field

    def finding(value: Any, source: Entry, doubt: float = 1.0) -> Finding:
        sureness = round(min(confidence, doubt) * source.evidence.confidence, 3)
        text = f"[x] {source.label}" if source is not entry else source.evidence.text
        return Finding(value, replace(source.evidence, text=text, confidence=sureness))

    ticked = [option for option in entry.options if option.value]
    if wanted.field.type is Type.ARRAY or (ticked and field.choices and not is_yes_or_no(field)):
        named = _choices_by_option(entry, field.choices) if field.choices else {one: one.label for one in ticked}
        findings = [finding(named[option], option) for option in ticked if option in named]
        if wanted.field.type is Type.ARRAY:
            found.values |= {(*path, index): one for index, one in enumerate(findings)}
        elif len(ticked) > 1:
            found.settled.add(path)
            found.problems.append(Problem(path, "ambiguous", f"{len(ticked)} boxes are ticked: {entry.evidence.text}"))
        elif findings:
            found.values[path] = findings[0]
    elif reading := answer_of(entry, field, conventions):
        found.values[path] = finding(reading.value, entry, IN_DOUBT if reading.alternatives else 1.0)
        if reading.alternatives:
            message = f"{entry.evidence.text} may also be {reading.alternatives[0]}"
            found.problems.append(Problem(path, "ambiguous", message))
