"""The files that a run writes for each input. Light to import: a finished job needs only the settings."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import PurePath
from statistics import fmean
from typing import Any, Protocol

from leanpage.batch.discovery import Job
from leanpage.batch.progress import WORST_PAGES, Figures
from leanpage.document.model import Page, Rendering, Status, Usage
from leanpage.executors.host import FileHost
from leanpage.executors.outputs import Assembly, Requirements
from leanpage.executors.packing import spooled
from leanpage.executors.protocol import Channel
from leanpage.writers.figures import NO_OVERLAY, linked_figures, overlay_name
from leanpage.writers.registry import NO_ORIGINAL, writer_named

MAX_LISTED_PAGES = 12
LONGEST_SUFFIX = 5
FLUSH_BYTES = 1 << 20

Put = Callable[[str, Iterable[bytes]], None]  # a file, by what follows the stem


class Command(Protocol):
    """What `convert` or `extract` makes of a document."""

    @property
    def name(self) -> str: ...

    @property
    def requirements(self) -> Requirements: ...

    def other_stem(self, job: Job) -> str:
        """For the outputs, if their own is taken."""

    def settings(self) -> dict[str, Any]:
        """Beyond the options, as JSON. When they change, the outputs are made again."""

    def write(self, assembly: Assembly, stem: str | None, put: Put) -> list[str]:
        """In a worker. `stem` is None if the one result goes to a stream.

        Returns the problems beyond those of the pages. They make the result partial.
        """


@dataclass(frozen=True, slots=True)
class Convert:
    """It holds a few pages at a time, however long the document."""

    formats: tuple[str, ...]
    overlay: bool = False
    rendering: Rendering = field(default_factory=Rendering)

    name = "convert"

    @property
    def requirements(self) -> Requirements:
        writers = list(map(writer_named, self.formats))
        lines, languages = any(one.needs_lines for one in writers), any(one.needs_languages for one in writers)
        return Requirements(lines or self.overlay, languages, spools=True)

    def other_stem(self, job: Job) -> str:
        return job.output.as_posix() + PurePath(job.name).suffix[:LONGEST_SUFFIX]

    def settings(self) -> dict[str, Any]:
        """Those of the rendering count only where they are set, as for a manifest from before them."""
        rendering = {name: value for name, value in asdict(self.rendering).items() if value}
        return {"to": sorted(self.formats), "overlay": self.overlay} | rendering

    def write(self, assembly: Assembly, stem: str | None, put: Put) -> list[str]:
        """Figures come first, so that no finished file links to one that is missing."""

        def with_figures_put(page: Page) -> Page:
            for name, data in () if stem is None else linked_figures(page, stem):
                put(name, [data])
            return page

        pages = spooled(map(with_figures_put, assembly.pages))
        if self.overlay and not (assembly.pictures and any(page.width for page in pages)):
            assembly.document.notes.append(NO_OVERLAY)
        elif self.overlay and assembly.pictures:
            from leanpage.writers.overlay import draw_overlay

            for page in (page for page in pages if page.width):
                put(overlay_name(page.number), [draw_overlay(assembly.pictures.fitted(page), page)])
        document, writers = assembly.document, list(map(writer_named, self.formats))
        document.rendering = self.rendering
        original = (
            assembly.pictures.original() if assembly.pictures and any(one.needs_original for one in writers) else None
        )
        for writer in writers:
            if writer.needs_original and not original and len(writers) > 1:  # the other formats are still of use
                document.notes.append(NO_ORIGINAL)
            elif stem is None:
                put(writer.ending, writer.write(document, pages, original))
            else:
                for ending, parts in writer.files(document, pages, original):
                    put(ending, parts)
        return []


@dataclass(frozen=True, slots=True)
class Made:
    """The files follow one another in one run of bytes, of which the host already has all but the tail."""

    sizes: list[tuple[str, int]]  # by what follows the stem
    tail: bytes
    pages: int
    notes: list[str]
    problems: list[str]
    figures: Figures


@dataclass(frozen=True, slots=True)
class OutputFiles:
    """A command's files as an `Output`."""

    command: Command
    stem: str | None

    @property
    def requirements(self) -> Requirements:
        return self.command.requirements

    def make(self, assembly: Assembly) -> Made:
        files, tally = _Concatenation(assembly.channel), _Tally()
        problems = self.command.write(replace(assembly, pages=tally.counted(assembly.pages)), self.stem, files.put)
        notes, figures = [*assembly.document.notes, *tally.notes], tally.figures(assembly.document.usage)
        return Made(files.sizes, bytes(files.tail), tally.pages, notes, tally.problems() + problems, figures)


class _Concatenation:
    def __init__(self, channel: Channel) -> None:
        self._channel, self._sent = channel, 0
        self.sizes: list[tuple[str, int]] = []
        self.tail = bytearray()

    def put(self, name: str, parts: Iterable[bytes]) -> None:
        start = self._sent + len(self.tail)
        for part in parts:
            self.tail += part
            if len(self.tail) > FLUSH_BYTES:
                self._channel.call(FileHost.write_output, self._sent, bytes(self.tail))
                self._sent, self.tail = self._sent + len(self.tail), bytearray()
        self.sizes.append((name, self._sent + len(self.tail) - start))


class _Tally:
    def __init__(self) -> None:
        self.pages, self.notes = 0, list[str]()
        self._qualities: list[tuple[float, int]] = []
        self._troubled: defaultdict[tuple[Status, str | None], list[str]] = defaultdict(list)

    def counted(self, pages: Iterable[Page]) -> Iterator[Page]:
        for page in pages:
            self.pages += 1
            if not page.width:  # in a flowing file, they tell what was left out
                self.notes += (f"page {page.number}: {note}" for note in page.notes)
            if page.quality is not None or page.status is Status.FAILED:
                self._qualities.append((page.quality or 0.0, page.number))
            if page.status in (Status.DEGRADED, Status.FAILED):
                self._troubled[page.status, page.reason].append(str(page.number))
            yield page

    def figures(self, usage: Usage) -> Figures:
        mean = round(fmean(quality for quality, _ in self._qualities), 3) if self._qualities else None
        worst, troubled = sorted(self._qualities)[:WORST_PAGES], sum(map(len, self._troubled.values()))
        return Figures(mean, worst, troubled, usage.input_tokens + usage.output_tokens, usage.cost, usage.currency)

    def problems(self) -> list[str]:
        return [
            f"page{'s' * (len(numbers) > 1)} {', '.join(numbers[:MAX_LISTED_PAGES])}"
            f"{' and more' * (len(numbers) > MAX_LISTED_PAGES)} {status}: {reason}"
            for (status, reason), numbers in self._troubled.items()
        ]
