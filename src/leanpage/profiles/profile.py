"""What a profile says, and the one form that every model's answer is read into."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from leanpage.document.geometry import Box
from leanpage.document.model import Kind, Mark, Table
from leanpage.stream import Markdown, Tags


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
    # temperature, top_p, top_k, repetition_penalty and presence_penalty, under vLLM's names
    sampling: Mapping[str, float] = field(default_factory=lambda: {"temperature": 0})
    keeps_special_tokens: bool = False  # its answer's markup is made of them
    vllm_extras: Mapping[str, Any] = field(default_factory=dict)  # further fields, for vLLM alone


@dataclass(frozen=True, slots=True)
class Profile:
    name: str
    repo: str
    licence: str
    prompts: Mapping[Task, str]
    context_tokens: int
    reads_handwriting: bool
    reads_ideographs: bool
    # From the task, the region's width and height, and its em; `roomy` asks for the second attempt's larger view.
    frame: Callable[[Task, float, float, float, bool], Frame]
    structure: Tags | Markdown | None
    read: Callable[[Task, Any], list[Piece]]  # from the value that `structure` gives
    write: Callable[[Task, Sequence[Piece]], str]  # the cheap reading as the model would put it: its draft
    chat: Chat = Chat()
