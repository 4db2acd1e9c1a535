"""One call's answer as it grows."""

import math

from leanpage.vlm.engines.granite.batch import Choices
from leanpage.vlm.engines.granite.drafting import Drafter, Proposal
from leanpage.vlm.engines.granite.model import CONTEXT_TOKENS, END_TOKEN
from leanpage.vlm.engines.granite.prompt import Detokenizer, Vocabulary
from leanpage.vlm.engines.granite.weights import Floats
from leanpage.vlm.engines.protocol import Call, Completion, Finish

_MOST_DRAFT_CHARACTERS = 8 * CONTEXT_TOKENS  # more than any answer holds


class Answer:
    def __init__(self, number: int, call: Call, vocabulary: Vocabulary) -> None:
        self.number, self.request, self._listen = number, call.request, call.listen
        self.prompt = vocabulary.prompt(call.request.tiles, call.request.prompt)
        self.picture_embeddings: Floats | None = None
        self.tokens: list[int] = []
        self._most_tokens = min(call.request.max_tokens, CONTEXT_TOKENS - len(self.prompt.tokens))
        self.finish = None if self._most_tokens > 0 else Finish.LENGTH
        self._drafter = Drafter(vocabulary.encode(call.request.draft[:_MOST_DRAFT_CHARACTERS]))
        self._detokenizer = Detokenizer(vocabulary)
        self._log_probability = 0.0

    @property
    def length(self) -> int:
        return len(self.prompt.tokens) + len(self.tokens)

    def propose(self) -> Proposal:
        return self._drafter.propose(self._most_tokens - len(self.tokens) - 1)

    def take(self, choices: Choices, proposed: list[int]) -> int:
        """Take the model's choices for as long as they rest on right guesses, and say how many that was."""
        before = len(self.tokens)
        for token, probability, guess in zip(choices.tokens, choices.probabilities, [*proposed, None], strict=True):
            self._append(token, probability)
            if self.finish or token != guess:
                break
        return len(self.tokens) - before

    def _append(self, token: int, probability: float) -> None:
        self.tokens.append(token)
        self._log_probability += math.log(probability)
        self._drafter.follow(token)
        if token == END_TOKEN:
            self.finish = Finish.END
        elif not self._listen(self._detokenizer.text_of(token)):
            self.finish = Finish.STOPPED
        elif len(self.tokens) == self._most_tokens:
            self.finish = Finish.LENGTH

    def completion(self, finish: Finish) -> Completion:
        confidence = math.exp(self._log_probability / len(self.tokens)) if self.tokens else None
        return Completion(finish, len(self.prompt.tokens), len(self.tokens), confidence)
