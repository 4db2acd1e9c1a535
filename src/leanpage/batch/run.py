"""Reads the files of a plan. One bad file does not stop the rest."""

import sys
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from leanpage.batch.discovery import Job
from leanpage.batch.products import Product
from leanpage.conversion.document import Document
from leanpage.conversion.options import Options
from leanpage.conversion.overlap import overlapped
from leanpage.document.model import Status, Usage
from leanpage.errors import ExitStatus, LeanpageError, OutputError
from leanpage.sources.opening import name_of, rereadable

if TYPE_CHECKING:
    from leanpage.inference.asking import Model

MAX_LISTED_PAGES = 12


@dataclass(slots=True)
class Outcome:
    status: ExitStatus
    pages: int = 0
    messages: list[str] = field(default_factory=list)  # each is one line that names the file
    usage: Usage = field(default_factory=Usage)


@dataclass(frozen=True, slots=True)
class Destination:
    """A folder, or else a function that takes the one result."""

    folder: Path | None
    write: Callable[[bytes], object]


def run_jobs(
    jobs: Iterable[Job], options: Options, model: "Model | None", product: Product, destination: Destination
) -> Generator[Outcome, None, None]:
    yield from overlapped(lambda job: _run_job(job, product, model, destination), jobs, options.requests_at_once)


def _run_job(job: Job, product: Product, model: "Model | None", destination: Destination) -> Outcome:
    name = name_of(job.path) if job.path else "stdin"
    try:
        source = rereadable(job.path or sys.stdin.buffer)
        base = destination.folder / job.output if destination.folder else None
        if base and job.path:
            _refuse_to_overwrite(job.path, base, product)
        document = product.read(source, name, model)
        made = product.make(document, source, model, base or destination.write)
    except LeanpageError as error:
        return Outcome(error.exit_status, messages=[str(error)])
    except BrokenPipeError:
        raise
    except Exception as error:  # a fault of ours in one file must not cost the user the others
        return Outcome(ExitStatus.NOTHING_USABLE, messages=[f"{name}: internal error, please report it: {error!r}"])
    problems = _problems(document) + made.problems
    messages = [f"{name}: {message}" for message in (*document.notes, *problems)]
    return Outcome(ExitStatus.PARTIAL if problems else ExitStatus.OK, len(document.pages), messages, made.usage)


def overall_status(statuses: Iterable[ExitStatus]) -> ExitStatus:
    kinds = set(statuses)
    return kinds.pop() if len(kinds) == 1 else ExitStatus.PARTIAL if kinds else ExitStatus.NOTHING_USABLE


def _refuse_to_overwrite(source: Path, base: Path, product: Product) -> None:
    if any(base.with_name(base.name + ending).resolve() == source.resolve() for ending in product.endings):
        raise OutputError(f"{source}: its output would replace it; choose another folder")


def _problems(document: Document) -> list[str]:
    pages: defaultdict[tuple[Status, str | None], list[str]] = defaultdict(list)
    for page in document.pages:
        if page.status in (Status.DEGRADED, Status.FAILED):
            pages[page.status, page.reason].append(str(page.number))
    return [
        f"page{'s' * (len(numbers) > 1)} {', '.join(numbers[:MAX_LISTED_PAGES])}"
        f"{' and more' * (len(numbers) > MAX_LISTED_PAGES)} {status}: {reason}"
        for (status, reason), numbers in pages.items()
    ]
