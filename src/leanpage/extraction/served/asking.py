"""Shows a model the pages, one request each, until no field is open."""

import math
from collections.abc import Sequence
from dataclasses import replace

from leanpage.document.model import Status, Usage
from leanpage.errors import ModelError
from leanpage.extraction.assembly import admitted
from leanpage.extraction.fields import Path, Type, Wanted
from leanpage.extraction.findings import Findings, Problem
from leanpage.extraction.merging import Claim, claims_of, findings_of
from leanpage.extraction.normal import Conventions
from leanpage.extraction.schema import Schema
from leanpage.extraction.served.answers import read_answer
from leanpage.extraction.served.question import asked_part, form_for
from leanpage.extraction.served.weighing import kept_empty, pages_to_show, weighed
from leanpage.extraction.text import PageText
from leanpage.languages import language_of
from leanpage.pipeline.pictures import PagePictures
from leanpage.vlm.meter import Place
from leanpage.vlm.model import ModelClient
from leanpage.vlm.profiles.profile import Task
from leanpage.vlm.questions import Brief, Question, Reply

_ITEM_SHARE = 0.7  # of a page's lines may be items of a list that the cheap reading did not find


class FieldQuery:
    """For one file."""

    def __init__(
        self, model: ModelClient, schema: Schema, file: str, pictures: PagePictures, conventions: Conventions
    ) -> None:
        self._model, self._schema, self._pictures, self._conventions = model, schema, pictures, conventions
        self._file, self.usage = file, Usage()
        self._problems: list[Problem] = []

    def completed(
        self, cheap: Findings, checked: Findings, texts: Sequence[PageText], empty: set[Path], asks_all: bool
    ) -> Findings:
        """`checked` is `cheap` after the cross-checks, which say best what is sure. The file has `empty` as empty."""
        wanted = self._schema.wanted
        claims, judged = claims_of(cheap, wanted), claims_of(checked, wanted)
        asked = [one for one in wanted if asks_all or not (judged[one.path].is_sure or one.path in empty)]
        printed = [text for text in texts if text.page.status in (Status.OK, Status.DEGRADED)]
        answers: dict[Path, dict[int, Claim]] = {one.path: {} for one in asked}  # by page
        for text in printed if asks_all else pages_to_show(printed, asked, claims):
            if now := [one for one in asked if _is_open(one, answers[one.path])]:
                for path, claim in self._ask(text, now, _rows(text, now, claims)).items():
                    answers[path][text.page.number] = claim
        for one in asked:
            said = _pooled(one, answers[one.path], claims[one.path])
            claims[one.path] = (
                kept_empty(one.path, said) if one.path in empty else weighed(one.path, claims[one.path], said)
            )
        findings = findings_of(claims)
        return Findings(findings.values, findings.problems + list(dict.fromkeys(self._problems)))

    def _ask(self, text: PageText, asked: Sequence[Wanted], rows: int) -> dict[Path, Claim]:
        page, whole = text.page, self._schema.whole
        part = asked_part(whole, asked)
        try:
            profile = self._model.profile()
            frame = profile.frame(Task.PAGE, page.width, page.height, 0, False)
            picture = self._pictures.upright(page, frame.scale)
            size = (picture.shape[1], picture.shape[0])
            brief = Brief(Task.PAGE, frame, size, (), form=form_for(part, rows, profile))
            [reply] = self._model.ask([Question(brief, picture)], self._place(text))
        except ModelError as error:
            reply = Reply(Usage(), unanswered=str(error))
        self.usage += reply.usage
        if reply.unanswered or reply.fault:
            why = reply.unanswered or reply.fault
            self._problems.append(Problem((), "model", f"the model gave no whole answer: {why}"))
        answer = reply.value
        if whole.type is Type.ARRAY:
            answer, part = answer.get("items") if isinstance(answer, dict) else answer, whole
        claims = claims_of(admitted(read_answer(answer, part, text, self._conventions), self._schema), asked)
        # Of an answer that broke off, each finished value holds. A list may lack its end.
        is_whole = not (reply.unanswered or reply.fault)
        return {one.path: claims[one.path] for one in asked if is_whole or not one.field.item}

    def _place(self, text: PageText) -> Place:
        language = language_of(" ".join(phrase.text for phrase in text.phrases))
        return Place(self._file, text.page.number, language or "")


def _is_open(one: Wanted, answers: dict[int, Claim]) -> bool:
    """A list may go on on the next page."""
    return bool(one.field.item) or not any(claim.is_sure for claim in answers.values())


def _rows(text: PageText, asked: Sequence[Wanted], claims: dict[Path, Claim]) -> int:
    counts = [
        len({at[len(one.path)] for at, f in claims[one.path].values.items() if f.evidence.page == text.page.number})
        for one in asked
        if one.field.item
    ]
    return max((count or math.ceil(_ITEM_SHARE * len(text.rows)) for count in counts), default=0)


def _pooled(one: Wanted, answers: dict[int, Claim], cheap: Claim) -> Claim:
    """The best page's scalar, or all pages' items. A list is of no use if a page known to hold some went unanswered."""
    if not one.field.item:
        return max(answers.values(), key=lambda claim: (claim.confidence, len(claim.problems)), default=Claim())
    if {finding.evidence.page for finding in cheap.values.values()} - {None} - answers.keys():
        return Claim()
    pooled, depth, count = Claim(), len(one.path), 0

    def shifted(path: Path) -> Path:
        return (*one.path, count + int(path[depth]), *path[depth + 1 :])

    for _, claim in sorted(answers.items()):
        pooled.values |= {shifted(path): finding for path, finding in claim.values.items()}
        pooled.problems += [replace(problem, path=shifted(problem.path)) for problem in claim.problems]
        count = 1 + max((int(path[depth]) for path in pooled.values), default=-1)
    return pooled
