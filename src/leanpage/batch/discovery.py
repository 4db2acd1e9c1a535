"""From the paths that a user gives to the files to convert, each with an output name of its own."""

import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from leanpage.batch.own_results import MANIFEST_PATH, OwnResults
from leanpage.errors import InputError, cause_of
from leanpage.sources import flowing
from leanpage.sources.opening import name_of, sample_of
from leanpage.sources.protocol import Sample
from leanpage.sources.registry import has_known_suffix, recognise
from leanpage.sources.remote import RemoteFile, Url, is_url, local_path
from leanpage.sources.saved import looks_like_ours
from leanpage.writers.figures import FOLDER_SUFFIX

STDIN = "-"
MAX_STEM_BYTES = 230  # most file systems allow 255, and outputs add an ending
_HIDDEN = (".", "~$")  # the second is Office's mark on a file that is open
MOST_NAMED = 10  # of the files that are skipped


@dataclass(frozen=True, slots=True)
class Job:
    path: Path | RemoteFile | None  # None for standard input
    output: PurePath  # below the output folder, without an ending

    @property
    def name(self) -> str:
        return self.path.name if isinstance(self.path, RemoteFile) else name_of(self.path) if self.path else "stdin"


@dataclass(slots=True)
class Plan:
    jobs: list[Job] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # files in folders that are no documents
    results: int = 0  # of leanpage's own, which were passed over
    folders: int = 0  # among the inputs

    def remarks(self) -> list[str]:
        """What the user is told before the run."""
        return [*self.problems, *([_about_skipped(self.skipped)] if self.skipped else [])]


def _about_skipped(names: Sequence[str]) -> str:
    """If they are too many to name, each kind is counted, and the first of it named."""
    start = f"skipped {len(names):,} file{'s' * (len(names) > 1)} of an unknown type: "
    if len(names) <= MOST_NAMED:
        return start + ", ".join(names)
    kinds = defaultdict(list)
    for name in names:
        kinds[PurePath(name).suffix.lower()].append(name)
    largest = sorted(kinds.values(), key=len, reverse=True)[:MOST_NAMED]
    listed = [first + (f" and {len(more):,} more of its type" if more else "") for first, *more in largest]
    rest = len(names) - sum(map(len, largest))
    return start + ", ".join(listed) + (f", and {rest:,} of other types" if rest else "")


def plan_jobs(inputs: Sequence[str], output: str | None, takes_saved: bool = False) -> Plan:
    """With `takes_saved`, the JSON of documents in a folder counts too."""
    plan, found = Plan(), dict[object, Job]()
    listings = [listing for given in inputs if (listing := _listing(given, output, plan, takes_saved))]
    plan.folders = sum(folder is not None for folder, _ in listings)
    for folder, jobs in listings:
        for job in jobs:
            place = job.path.absolute() if isinstance(job.path, Path) else job.path and job.path.name
            found.setdefault(place, Job(job.path, folder / job.output) if folder and plan.folders > 1 else job)
    plan.jobs = with_distinct_outputs(list(found.values()))
    return plan


def _listing(given: str, output: str | None, plan: Plan, takes_saved: bool) -> tuple[PurePath | None, list[Job]] | None:
    """The input's name if it is a folder, and its files."""
    if given == STDIN:
        return None, [Job(None, PurePath("stdin"))]
    if is_url(given):
        url = Url(given)
        try:
            if file := url.file():
                # An address such as /papers/2031.04711 has no ending to drop.
                is_bare = file.name.startswith("http") and not has_known_suffix(PurePath(url.last_part).suffix)
                return None, [Job(file, PurePath(url.last_part.replace(":", "_") + ".url" * is_bare))]
            shown, name, jobs = url.shown, url.last_part, list(_documents_at(url, output, plan, takes_saved))
        except InputError as error:
            plan.problems.append(f"{url.shown}: {error}")
            return None
    elif not (path := local_path(given)).is_dir():
        return None, [Job(path, PurePath(path.name))]
    else:
        files = _documents_in(path, local_path(output) if output and not is_url(output) else None, plan, takes_saved)
        shown, name, jobs = str(path), path.resolve().name, [Job(file, file.relative_to(path)) for file in files]
    if not jobs:
        ours = ", only results of leanpage; to convert one of those, name it" if plan.results else ""
        plan.problems.append(f"{shown}: the folder holds no document{ours}")
    return PurePath(name), jobs


def _documents_at(root: Url, output: str | None, plan: Plan, takes_saved: bool) -> Iterator[Job]:
    """Each look at a file is a request, so only those without an ending are known by their content."""
    outputs = Url(output).shown + "/" if output and is_url(output) else None
    files, ours = list(root.files()), OwnResults()
    for below, file in files:
        if f"/{below}".endswith(f"/{MANIFEST_PATH}"):
            ours.add(f"/{below}".removesuffix(MANIFEST_PATH), {PurePath(below).name: file.blocks()})
    for below, file in files:
        parts = [part.replace("\\", "_") for part in below.split("/") if part]
        is_output = outputs and outputs.startswith(root.shown + "/") and outputs != root.shown + "/"
        if is_output and file.name.startswith(outputs or ""):
            continue
        if not parts or any(part.startswith(_HIDDEN) for part in parts):
            continue
        suffix = PurePath(parts[-1]).suffix.lower()
        is_saved = takes_saved and suffix == ".json" and looks_like_ours(file.head())
        if f"/{below}" in ours and not is_saved:
            plan.results += 1
        elif has_known_suffix(suffix) or is_saved or (not suffix and recognise(Sample(file.head()))):
            yield Job(file, PurePath(*parts))
        else:
            plan.skipped.append(file.name)


def _documents_in(root: Path, output: Path | None, plan: Plan, takes_saved: bool) -> Iterator[Path]:
    def report(error: OSError) -> None:
        plan.problems.append(f"{error.filename}: cannot be read: {cause_of(error)}")

    visited = {root.resolve(), *([output.resolve()] if output else [])}
    ours = OwnResults()
    for parent in root.resolve().parents:
        ours.add_local(parent)
    for name, subfolders, files in os.walk(root, onerror=report, followlinks=True):
        folder, wanted = Path(name), []
        ours.add_local(place := folder.resolve())
        for subfolder in sorted(subfolders, key=lambda subfolder: ((folder / subfolder).is_symlink(), subfolder)):
            real = (folder / subfolder).resolve()
            if real not in visited and not subfolder.startswith(".") and not _holds_our_figures(real):
                visited.add(real)
                wanted.append(subfolder)
        subfolders[:] = wanted
        for file in (folder / file for file in sorted(files) if not file.startswith(_HIDDEN)):
            if takes_saved and _is_saved(file):
                yield file
            elif (place / file.name).as_posix() in ours:
                plan.results += 1
            elif _is_document(file):
                yield file
            else:
                plan.skipped.append(name_of(file))


def _holds_our_figures(folder: Path) -> bool:
    return folder.name.endswith(FOLDER_SUFFIX) and any(
        next(folder.glob(pattern), None) for pattern in ("page-*-figure-*", "page-*-overlay.png")
    )


def _is_document(path: Path) -> bool:
    """By its content, or by its name: a broken "scan.pdf" must be reported, not passed over."""
    if path.exists() and not path.is_file():  # a pipe or a device would never end
        return False
    return has_known_suffix(path.suffix) or bool(recognise(_sample(path)))


def _is_saved(path: Path) -> bool:
    return path.suffix.lower() == ".json" and path.is_file() and looks_like_ours(_sample(path).head)


def _sample(path: Path) -> Sample:
    try:
        with path.open("rb") as stream:
            return sample_of(stream, path.name)
    except OSError:
        return Sample(b"")


def comparable(name: PurePath | str) -> str:
    """macOS and Windows do not tell such names apart."""
    return unicodedata.normalize("NFC", PurePath(name).as_posix()).casefold()


def with_distinct_outputs(jobs: list[Job]) -> list[Job]:
    """Inputs that share a stem keep their endings in their outputs' names; if those match too, they are numbered.

    The one PDF or picture among them keeps the bare stem, so that a text file beside a scan does not rename its result.
    """
    flowing_suffixes = {suffix for format_ in (*flowing.PACKAGES, *flowing.TEXTS) for suffix in format_.suffixes}

    def named(job: Job, name: str) -> PurePath:
        return job.output.parent / os.fsencode(name)[:MAX_STEM_BYTES].decode(
            "utf-8", "ignore" if len(os.fsencode(name)) > MAX_STEM_BYTES else "replace"
        )

    stems = Counter(comparable(named(job, job.output.stem)) for job in jobs)
    is_paged = {job.output: job.output.suffix.lower() not in flowing_suffixes for job in jobs}
    paged = Counter(comparable(named(job, job.output.stem)) for job in jobs if is_paged[job.output])
    taken = {stem for stem, count in stems.items() if 1 in (count, paged[stem])}
    distinct = []
    for job in jobs:
        output = named(job, job.output.stem)
        if (paged if is_paged[job.output] else stems)[comparable(output)] > 1:
            first, number = named(job, job.output.name), 1
            output = first
            while comparable(output) in taken:
                number += 1
                output = first.with_name(f"{first.name}-{number}")
            taken.add(comparable(output))
        distinct.append(Job(job.path, output))
    return distinct
