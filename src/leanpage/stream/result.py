"""What is known when an answer has ended."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, StrEnum
from typing import Any


class Absent(Enum):
    """No value, where None would be JSON's null."""

    ABSENT = "absent"


ABSENT = Absent.ABSENT


class Reason(StrEnum):
    """Why reading ended. Only the first three leave an answer whole."""

    END = "end"
    CLOSED = "closed"  # the top-level value closed
    STOP_STRING = "stop_string"
    LENGTH = "length"  # the server's own token cap
    MAX_TOKENS = "max_tokens"
    DEADLINE = "deadline"
    SILENCE = "silence"
    WHITE_SPACE = "white_space"
    LOOP = "loop"
    BROKEN = "broken"  # the upstream failed, or ended without saying so
    CANCELLED = "cancelled"
    MALFORMED = "malformed"
    TOO_DEEP = "too_deep"
    TOO_LARGE = "too_large"
    REDACTION_FAILED = "redaction_failed"


NATURAL_ENDS = (Reason.END, Reason.CLOSED, Reason.STOP_STRING)


class Status(StrEnum):
    WHOLE = "whole"
    PARTIAL = "partial"  # cut short, looping or partly valid
    NOTHING = "nothing"
    FALLBACK = "fallback"  # nothing was usable, and the value is the one given to Enhance


@dataclass(frozen=True, slots=True)
class Note:
    message: str
    path: str = ""  # a JSON pointer into the answer as the model wrote it

    def __str__(self) -> str:
        return f"{self.path}: {self.message}" if self.path else self.message


@dataclass(frozen=True, slots=True)
class Result:
    status: Status
    reason: Reason
    value: Any  # the text, the JSON value, or a list of elements or blocks; None if the status is NOTHING
    text: str  # the cleaned answer; for JSON, the value written out again
    repairs: tuple[Note, ...] = ()  # changes that lost nothing
    problems: tuple[Note, ...] = ()  # why the status is not WHOLE
    model: Any = None  # the Pydantic instance, for a whole answer only, lest its defaults pass for answers
    rendered: str | None = None  # the filled template
    metadata: Mapping[str, Any] = field(default_factory=dict)
    # These depend on the transport, not on the answer, and so take no part in comparisons.
    usage: Mapping[str, Any] | None = field(default=None, compare=False)  # as the server reported it
    error: Exception | None = field(default=None, compare=False)  # what the upstream raised
    seconds: Mapping[str, float] = field(default_factory=dict, compare=False)  # per stage, if timed


class RefusalError(Exception):
    """Raised inside a stage to end the run. It never reaches the caller."""

    def __init__(self, reason: Reason, message: str, path: str = "") -> None:
        super().__init__(message)
        self.reason, self.note = reason, Note(message, path)
