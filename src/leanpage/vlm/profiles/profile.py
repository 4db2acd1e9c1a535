"""What a profile says, and the one form that every model's answer is read into."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from leanpage.document.geometry import Box
from leanpage.document.model import Kind, Mark, Table
from leanpage.languages.tokens import Vocabulary
from leanpage.stream import Markdown, Tags
from leanpage.vlm.profiles.image_tokens import COMMON_RULES, QWEN_3, ImageRule

SPARE_PROMPT_TOKENS = 32  # a server may have a template of its own, with a default system message
THINKING_TOKENS = {"none": 0, "minimal": 256, "low": 1024, "medium": 8192, "high": 24_576}  # by reasoning effort


class Task(StrEnum):
    PAGE = "page"
    TEXT = "text"
    TABLE = "table"
    FORMULA = "formula"


@dataclass(frozen=True, slots=True)
class Piece:
    """A block as a model sees it. A formula's text is LaTeX."""

    kind: Kind
    text: str
    box: Box | None = None  # in shares of the picture's width and height
    level: int | None = None
    marker: str | None = None
    marks: tuple[Mark, ...] = ()
    table: Table | None = None


@dataclass(frozen=True, slots=True)
class Frame:
    """How a region is shown to a model."""

    scale: float  # pixels for each unit of the page
    size: tuple[int, int] | None  # the pixels to pad the picture to, if any
    tiles: tuple[int, int]
    tokens: int  # of the picture


@dataclass(frozen=True, slots=True)
class Chat:
    """How a served model wants to be asked."""

    system: str | None = None  # "" is an empty system message, and None is none
    text_first: bool = False  # the prompt goes before the picture
    # temperature, top_p, top_k, repetition_penalty, presence_penalty and reasoning_effort, under vLLM's names
    sampling: Mapping[str, float | str] = field(default_factory=lambda: {"temperature": 0})
    keeps_special_tokens: bool = False  # its answer's markup is made of them
    vllm_extras: Mapping[str, Any] = field(default_factory=dict)  # further fields, for vLLM alone

    @property
    def thinking_tokens(self) -> int:
        """Room for them is added to the output limit, which they count against."""
        return THINKING_TOKENS.get(str(self.sampling.get("reasoning_effort")), 0)


def no_fault(value: Any) -> str | None:
    return None


@dataclass(frozen=True, slots=True)
class Profile:
    name: str
    repo: str
    licence: str
    prompts: Mapping[Task, str]
    context_tokens: int
    reads_handwriting: bool
    mends_tables: bool  # that layout has misjudged
    scripts: frozenset[str] | None  # that it reads, by ISO 15924 code; None if it may be tried on any
    # From the task, the region's width and height, and its em; `roomy` asks for the second attempt's larger view.
    frame: Callable[[Task, float, float, float, bool], Frame]
    structure: Tags | Markdown | None
    read: Callable[[Task, Any], list[Piece]]  # from the value that `structure` gives
    write: Callable[[Task, Sequence[Piece]], str]  # the cheap reading as the model would put it: its draft
    chat: Chat = Chat()
    fault: Callable[[Any], str | None] = no_fault  # why a whole answer must be refused, from the same value as `read`
    format: str = "markdown"  # the name of what `structure`, `read`, `write` and `fault` handle
    model: str | None = None  # the id to send, where a user's profile names one
    image_rule: ImageRule = QWEN_3
    other_image_rules: tuple[ImageRule, ...] = COMMON_RULES  # that a server may follow instead
    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    tokenizer: Path | None = None  # its tokenizer.json, where a user's profile names one
    template_tokens: int = 12  # of the chat template, with the marks around the picture
    counted_prompts: Mapping[str, int] = field(default_factory=dict)  # their tokens by the model's own tokenizer
    most_answer_tokens: int = 8192  # what its makers allow
    restrictions: str = ""  # of the licence
    tried: bool = False  # whether the profile has been run against the real model

    def reads(self, script: str | None) -> bool:
        return script is None or self.scripts is None or script in self.scripts

    def image_tokens(self, width_px: int, height_px: int) -> int:
        return self.image_rule.tokens(max(width_px, 1), max(height_px, 1))

    def most_image_tokens(self, width_px: int, height_px: int) -> int:
        rules = (self.image_rule, *self.other_image_rules)
        return max(rule.tokens(max(width_px, 1), max(height_px, 1)) for rule in rules)

    def prompt_tokens(self, task: Task) -> int:
        """Of all that is sent but the picture."""
        return self._prompt_tokens(task, self.vocabulary.tokens)

    def most_prompt_tokens(self, task: Task) -> int:
        """No token is shorter than a byte."""
        return self._prompt_tokens(task, lambda text: len(text.encode(errors="replace"))) + SPARE_PROMPT_TOKENS

    def answer_tokens(self, task: Task, pieces: Sequence[Piece], count: Callable[[str], int] | None = None) -> int:
        """What the answer is expected to take, with its end mark, if the model reads these pieces."""
        return (count or self.vocabulary.tokens)(self.write(task, pieces)) + 1

    def _prompt_tokens(self, task: Task, count: Callable[[str], int]) -> int:
        prompt = self.prompts[task]
        return (
            self.template_tokens + count(self.chat.system or "") + (self.counted_prompts.get(prompt) or count(prompt))
        )
