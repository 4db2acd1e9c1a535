"""From the paths that a user gives to the files to convert, each with an output name of its own."""

import os
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from leanpage.conversion.saved import looks_like_ours
from leanpage.errors import cause_of
from leanpage.sources.formats import HEAD_BYTES, SUFFIXES, recognise

STDIN = "-"
FIGURE_FOLDER_SUFFIX = "_files"
MAX_STEM_BYTES = 230  # most file systems allow 255, and outputs add an ending


@dataclass(frozen=True, slots=True)
class Job:
    path: Path | None  # None for standard input
    output: PurePath  # below the output folder, without an ending


@dataclass(slots=True)
class Plan:
    jobs: list[Job] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    skipped: int = 0  # files in folders that are no documents


def plan_jobs(inputs: Sequence[str], output: Path | None, takes_saved: bool = False) -> Plan:
    """With `takes_saved`, the JSON of documents in a folder counts too."""
    plan = Plan()
    found: dict[Path | None, Job] = {}
    folders = sum(Path(given).is_dir() for given in inputs if given != STDIN)
    for given in inputs:
        path = Path(given)
        if given == STDIN:
            found[None] = Job(None, PurePath("stdin"))
        elif not path.is_dir():
            found.setdefault(path.absolute(), Job(path, PurePath(path.name)))
        else:
            files = list(_documents_in(path, output, plan, takes_saved))
            if not files:
                plan.problems.append(f"{path}: the folder holds no PDF or picture")
            prefix = path.resolve().name if folders > 1 else ""
            for file in files:
                found.setdefault(file.absolute(), Job(file, PurePath(prefix, file.relative_to(path))))
    plan.jobs = _with_distinct_outputs(list(found.values()))
    return plan


def _documents_in(root: Path, output: Path | None, plan: Plan, takes_saved: bool) -> Iterator[Path]:
    def report(error: OSError) -> None:
        plan.problems.append(f"{error.filename}: cannot be read: {cause_of(error)}")

    visited = {root.resolve(), *([output.resolve()] if output else [])}
    for name, subfolders, files in os.walk(root, onerror=report, followlinks=True):
        folder, wanted = Path(name), []
        for subfolder in sorted(subfolders, key=lambda subfolder: ((folder / subfolder).is_symlink(), subfolder)):
            real = (folder / subfolder).resolve()
            if real not in visited and not subfolder.startswith(".") and not _holds_our_figures(real):
                visited.add(real)
                wanted.append(subfolder)
        subfolders[:] = wanted
        for file in (folder / file for file in sorted(files) if not file.startswith(".")):
            if _is_document(file) or (takes_saved and file.is_file() and looks_like_ours(file)):
                yield file
            else:
                plan.skipped += 1


def _holds_our_figures(folder: Path) -> bool:
    return folder.name.endswith(FIGURE_FOLDER_SUFFIX) and any(
        next(folder.glob(pattern), None) for pattern in ("page-*-figure-*", "page-*-overlay.png")
    )


def _is_document(path: Path) -> bool:
    """By its content, or by its name: a broken "scan.pdf" must be reported, not passed over."""
    if path.exists() and not path.is_file():  # a pipe or a device would never end
        return False
    if path.suffix.lower() in SUFFIXES:
        return True
    try:
        with path.open("rb") as stream:
            return recognise(stream.read(HEAD_BYTES)) is not None
    except OSError:
        return False


def _with_distinct_outputs(jobs: list[Job]) -> list[Job]:
    """Inputs that share a stem keep their endings in their outputs' names; if those match too, they are numbered."""

    def key(path: PurePath) -> str:  # macOS and Windows do not tell these apart
        return unicodedata.normalize("NFC", str(path)).casefold()

    def named(job: Job, name: str) -> PurePath:
        return job.output.parent / os.fsencode(name)[:MAX_STEM_BYTES].decode(
            "utf-8", "ignore" if len(os.fsencode(name)) > MAX_STEM_BYTES else "replace"
        )

    stems = Counter(key(named(job, job.output.stem)) for job in jobs)
    taken = {stem for stem, count in stems.items() if count == 1}
    distinct = []
    for job in jobs:
        output = named(job, job.output.stem)
        if stems[key(output)] > 1:
            first, number = named(job, job.output.name), 1
            output = first
            while key(output) in taken:
                number += 1
                output = first.with_name(f"{first.name}-{number}")
            taken.add(key(output))
        distinct.append(Job(job.path, output))
    return distinct
