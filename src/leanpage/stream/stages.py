"""The settings of each stage. They hold no state, so one pipeline serves any number of answers at once."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from leanpage.errors import UsageError
from leanpage.stream.result import ABSENT

MAX_DEPTH = 200
MAX_SIZE = 4_000_000  # characters in one answer; about a million tokens


@dataclass(frozen=True, slots=True, kw_only=True)
class Clean:
    """Removes what is no part of the answer."""

    controls: bool = True
    special_tokens: bool = True
    thinking: bool = True
    preambles: bool = True
    fences: bool = True
    white_space: bool = True
    starts_in_thought: bool = False  # for chat templates that put <think> in the prompt


@dataclass(frozen=True, slots=True)
class Json:
    """Finds the JSON value in an answer, repairs it, and emits a Field for each part."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Tags:
    """Parses XML or HTML-like tags, and emits each Element. Names may hold the wildcard *."""

    root: str | None = None  # the answer is complete when this element closes
    void: Sequence[str] | None = None  # tags that enclose nothing; HTML's by default
    known: Sequence[str] | None = None  # if given, anything else in angle brackets is text
    entities: bool = True  # decode &amp; and its kind

    def __post_init__(self) -> None:
        _listify(self, "void", "known")


@dataclass(frozen=True, slots=True)
class Markdown:
    """Emits each Block, and each Row of a table."""


@dataclass(frozen=True, slots=True)
class Constrain:
    """Redacts, then drops and reports what breaks the rules. Choices, range and pattern are for the whole answer."""

    schema: Mapping[str, Any] | bool | type | None = None  # JSON Schema, or a Pydantic model
    _: KW_ONLY
    choices: Sequence[Any] | None = None
    minimum: float | None = None
    maximum: float | None = None
    pattern: str | None = None
    redact: Sequence[str] = field(default=(), repr=False)
    redact_patterns: Sequence[str | re.Pattern[str]] = field(default=(), repr=False)
    replacement: str = "[redacted]"
    timeout: float = 0.05  # seconds for one search with a regular expression

    def __post_init__(self) -> None:
        _listify(self, "choices", "redact", "redact_patterns")
        _require_positive(self, "timeout")


@dataclass(frozen=True, slots=True, kw_only=True)
class Enhance:
    template: str | None = None  # such as "{vendor.name} is owed {total:.2f}"
    metadata: Mapping[str, Any] = field(default_factory=dict)
    fallback: Any = ABSENT  # stands in when nothing is usable


@dataclass(frozen=True, slots=True, kw_only=True)
class Stop:
    """When to stop reading. None turns a limit off."""

    strings: Sequence[str] = ()
    at_close: bool = True  # when the JSON value, or the root tag, closes
    loops: bool = True
    white_space: int | None = 1000  # characters in a row
    max_tokens: int | None = None
    count_tokens: Callable[[str], int] | None = None  # of a chunk; by default one, as servers send them
    deadline: float | None = None  # seconds from the start
    silence: float | None = None  # seconds without text
    max_size: int = MAX_SIZE
    hold_counting: bool = True  # plain text that repeats but for a counter waits until it is known to be no loop

    def __post_init__(self) -> None:
        _listify(self, "strings")
        _require_positive(self, "white_space", "max_tokens", "deadline", "silence", "max_size")
        if not all(self.strings):
            raise UsageError("a stop string is empty")


Structure = Json | Tags | Markdown
Stage = Clean | Structure | Constrain | Enhance | Stop


def _listify(stage: Any, *names: str) -> None:
    """A lone string is one item, not a list of letters."""
    for name in names:
        if (value := getattr(stage, name)) is not None:
            object.__setattr__(stage, name, (value,) if isinstance(value, str | re.Pattern) else tuple(value))


def _require_positive(stage: Any, *names: str) -> None:
    for name in names:
        if (value := getattr(stage, name)) is not None and not 0 < value < float("inf"):
            raise UsageError(f"{name} must be a number above 0, not {value}")
