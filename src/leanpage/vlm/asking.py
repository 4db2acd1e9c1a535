"""Takes our own questions, about a region, a page or its fields, through the loop of every call."""

from collections.abc import Sequence
from dataclasses import asdict, replace

from leanpage.cancellation import Cancellation
from leanpage.vlm.backends import Backend
from leanpage.vlm.calls import Accounts, CallLoop, PaidCall, UpstreamError
from leanpage.vlm.cost import CachedAnswer, StoreError, key_of
from leanpage.vlm.counting import own_count
from leanpage.vlm.engines.protocol import Call, Finish, Request
from leanpage.vlm.listeners import FormListener, Listener, ParsedAnswer
from leanpage.vlm.meter import total
from leanpage.vlm.questions import Place, Question, Reply, forecast


def ask(
    backend: Backend,
    accounts: Accounts,
    questions: Sequence[Question],
    place: Place,
    cancellation: Cancellation,
    cache_scope: str,
) -> list[Reply]:
    """Every question gets a reply, if only one that says why it went unanswered."""
    loop = CallLoop(accounts, cancellation)
    calls = [_QuestionCall(backend, accounts, question, place, cache_scope) for question in questions]
    for call in calls:
        loop.recall(call)
    loop.complete(calls, lambda due: backend.engine.complete([call.attempt(cancellation) for call in due]))
    return [call.reply() for call in calls]


class _QuestionCall(PaidCall):
    def __init__(self, backend: Backend, accounts: Accounts, question: Question, place: Place, scope: str) -> None:
        profile, brief, picture = backend.profile, question.brief, question.picture
        self._profile, self._brief, self._tariff = profile, brief, accounts.tariff
        self.forecast = forecast(profile, brief, own_count(profile))
        prompt, schema = (brief.form.prompt, brief.form.schema) if brief.form else (profile.prompts[brief.task], None)
        draft = profile.write(brief.task, brief.guess) if brief.guess else ""
        self._request = Request(picture, brief.frame.tiles, prompt, self.forecast.most_output_tokens, draft, schema)
        asked = {**asdict(profile.chat), "tiles": brief.frame.tiles}
        pixels, shape = (b"", ()) if picture is None else (picture.tobytes(), picture.shape)
        key = key_of(pixels, shape, backend.identity + scope, prompt, schema, asked)
        super().__init__(accounts.origin(place, backend.name, "fields" if brief.form else brief.task), key)
        self._listener: Listener | FormListener  # of the last attempt
        self._parsed: ParsedAnswer
        self._cached_confidence: float | None = None

    def attempt(self, cancellation: Cancellation) -> Call:
        listener = self._listen(self._tariff.deadline(self.forecast))
        return Call(self._request, lambda text: listener(text) and not cancellation.is_set, cancellation)

    def take_cached(self, answer: CachedAnswer) -> bool:
        self._listen(None)(answer.text)
        self._cached_confidence = answer.confidence
        return self.take(Finish.END) == "ok"

    def take(self, finish: Finish) -> str:
        self._parsed = self._listener.parsed(finish)
        return self._parsed.outcome

    def text_to_cache(self) -> str:
        return self._listener.text

    def reply(self) -> Reply:
        usage = self._tariff.usage(total(self.spent))
        if self.saved is not None:
            usage = replace(usage, cached_tokens=self.saved.tokens)
            return Reply(usage, self._parsed.pieces, confidence=self._cached_confidence, value=self._parsed.value)
        if done := self.completion:
            parsed = self._parsed
            return Reply(usage, parsed.pieces, parsed.fault, None, done.confidence, parsed.value, done.reported)
        if isinstance(self.error, StoreError):
            return Reply(usage, unanswered=f"no call is made that cannot be accounted for: {self.error}")
        if isinstance(self.error, UpstreamError):
            return Reply(usage, unanswered=self.error.failure.cause, takes_no_pictures=self.error.failure.is_of_picture)
        return Reply(usage, unanswered=str(self.error))

    def _listen(self, deadline: float | None) -> Listener | FormListener:
        if form := self._brief.form:
            self._listener = FormListener(self._profile, form.blank, deadline)
        else:
            self._listener = Listener(self._profile, self._brief, self._request.draft, deadline)
        return self._listener
