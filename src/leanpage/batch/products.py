"""What a run makes of each document that it has read."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from leanpage.batch.writing import ENDINGS, RENDERERS, write_outputs
from leanpage.conversion.document import Document
from leanpage.conversion.options import Options
from leanpage.conversion.pipeline import convert_with, overlays
from leanpage.document.model import Usage
from leanpage.sources.opening import Source

if TYPE_CHECKING:
    from leanpage.inference.asking import Model

Target = Path | Callable[[bytes], object]  # the outputs' path without an ending, or what takes the one result


@dataclass(frozen=True, slots=True)
class Made:
    usage: Usage
    problems: list[str] = field(default_factory=list)  # beyond those of the pages; they make the result partial


class Product(Protocol):
    @property
    def endings(self) -> Iterable[str]:
        """Of the files that it writes for each input."""

    def read(self, source: Source, name: str, model: "Model | None") -> Document: ...

    def make(self, document: Document, source: Source, model: "Model | None", target: Target) -> Made: ...


@dataclass(frozen=True, slots=True)
class Renderings:
    """The product of `convert`."""

    options: Options
    overlay: bool = False

    @property
    def endings(self) -> Iterable[str]:
        return [ENDINGS[name] for name in self.options.to]

    def read(self, source: Source, name: str, model: "Model | None") -> Document:
        return convert_with(source, self.options, name, model)

    def make(self, document: Document, source: Source, model: "Model | None", target: Target) -> Made:
        if isinstance(target, Path):
            pictures = overlays(source, self.options, document.pages) if self.overlay else ()
            write_outputs(document, target, self.options.to, pictures)
        else:
            target(RENDERERS[self.options.to[0]](document).encode())
        return Made(document.usage)
