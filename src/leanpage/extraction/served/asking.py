"""Sends a plan's requests to a model, each for those of its fields that are still open."""

from dataclasses import replace

from leanpage.document.model import Usage
from leanpage.errors import ModelError
from leanpage.extraction.assembly import admitted
from leanpage.extraction.fields import Path, Type, Wanted
from leanpage.extraction.findings import Findings, Problem
from leanpage.extraction.merging import Claim, claims_of, findings_of
from leanpage.extraction.normal import Conventions
from leanpage.extraction.schema import Schema
from leanpage.extraction.served.answers import read_answer
from leanpage.extraction.served.planning import Plan, Request
from leanpage.extraction.served.question import asked_part, brief_for
from leanpage.extraction.served.weighing import kept_empty, weighed
from leanpage.languages import language_of
from leanpage.pipeline.pictures import PagePictures
from leanpage.vlm.model import ModelClient
from leanpage.vlm.questions import Place, Question, Reply


class FieldQuery:
    """For one document."""

    def __init__(
        self, model: ModelClient, schema: Schema, file: str, pictures: PagePictures | None, conventions: Conventions
    ) -> None:
        self._model, self._schema, self._pictures, self._conventions = model, schema, pictures, conventions
        self._file, self.usage = file, Usage()
        self._problems: list[Problem] = []
        self._unanswered: set[Path] = set()

    def completed(self, cheap: Findings, plan: Plan) -> Findings:
        claims = claims_of(cheap, self._schema.wanted)
        answers: dict[Path, dict[int, Claim]] = {one.path: {} for one in plan.asked}  # by page; 0 for passages
        for request in plan.requests:
            if now := tuple(one for one in request.asked if _is_open(one, answers[one.path])):
                for path, claim in self._ask(replace(request, asked=now)).items():
                    answers[path][request.page] = claim
        for one in plan.asked:
            path, said = one.path, _pooled(one, answers[one.path], claims[one.path])
            claims[path] = kept_empty(path, said) if path in plan.empty else weighed(path, claims[path], said)
            if path in self._unanswered and not claims[path].values:
                self._problems.append(Problem(path, "model", "is unknown, since the model failed"))
        findings = findings_of(claims)
        return Findings(findings.values, findings.problems + list(dict.fromkeys(self._problems)))

    def _ask(self, request: Request) -> dict[Path, Claim]:
        reply, whole, asked = self._reply(request), self._schema.whole, request.asked
        if reply.takes_no_pictures:
            self._problems.append(Problem((), "source", f"a page could not be shown: {reply.unanswered}"))
            if request.fallback:
                return self._ask(replace(request.fallback, asked=asked))
            if request.pages[0].rows:
                return {}
        if why := reply.unanswered or reply.fault:
            self._problems.append(Problem((), "model", f"the model gave no whole answer: {why}"))
            self._unanswered.update(one.path for one in asked)
        answer, part = reply.value, asked_part(whole, asked)
        if whole.type is Type.ARRAY:
            answer, part = answer.get("items") if isinstance(answer, dict) else answer, whole
        claims = claims_of(admitted(read_answer(answer, part, request.pages, self._conventions), self._schema), asked)
        # Of an answer that broke off, each finished value holds. A list may lack its end.
        return {one.path: claims[one.path] for one in asked if not why or not one.field.item}

    def _reply(self, request: Request) -> Reply:
        first = request.pages[0]
        language = language_of(request.text or " ".join(phrase.text for phrase in first.phrases))
        try:
            brief, picture = brief_for(request, self._schema.whole, self._model.profile()), None
            if request.text is None and self._pictures:
                picture = self._pictures.upright(first.page, brief.frame.scale)
                brief = replace(brief, size=(picture.shape[1], picture.shape[0]))
            [reply] = self._model.ask([Question(brief, picture)], Place(self._file, first.page.number, language or ""))
        except ModelError as error:
            reply = Reply(Usage(), unanswered=str(error))
        self.usage += reply.usage
        return reply


def _is_open(one: Wanted, answers: dict[int, Claim]) -> bool:
    """A table may go on on the next page."""
    goes_on = one.field.item is not None and (bool(one.field.item.members) or 0 not in answers)
    return goes_on or not any(claim.is_sure for claim in answers.values())


def _pooled(one: Wanted, answers: dict[int, Claim], cheap: Claim) -> Claim:
    """The best page's scalar, or all pages' items. A list is of no use if a page known to hold some went unanswered."""
    if not one.field.item or 0 in answers:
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
