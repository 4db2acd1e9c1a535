"""Finds each document's truth, and says what is left over on either side."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from leanpage.errors import InputError
from leanpage.evaluation import records
from leanpage.evaluation.decoding import text_of
from leanpage.evaluation.results import NOTE, Problem
from leanpage.evaluation.truth import (
    ENDINGS,
    JSON,
    LINES,
    SHEETS,
    UNREAD,
    Truth,
    json_of,
    transcript,
    truth_in,
)

_MARKED_AS_TRUTH = re.compile(r"[._ -](gt|truth|ground[_-]?truth|labels?|fields|expected)$")


@dataclass(slots=True)
class Sample:
    name: str
    path: Path
    truth: Truth = field(default_factory=Truth)
    sources: dict[str, str] = field(default_factory=dict)  # the file that gave each part of its truth


def paired(documents: Mapping[str, Path], truth: Path, encoding: str | None) -> tuple[list[Sample], list[Problem]]:
    """`documents` are named by their paths below the input folder."""
    pairing = _Pairing(documents, encoding)
    if truth.is_dir():
        for path in sorted(_files_in(truth), key=lambda path: ([*ENDINGS, *UNREAD].index(path.suffix.lower()), path)):
            pairing.add(path, shown(path.relative_to(truth).as_posix()), is_for_all=False)
    else:
        pairing.add(truth, shown(truth.name), is_for_all=len(documents) == 1)
    lacking = (name for name, sample in pairing.samples.items() if not sample.sources and name not in pairing.spoilt)
    pairing.problems += (Problem("no_truth", name, "has no truth, and is left out") for name in lacking)
    return [sample for sample in pairing.samples.values() if sample.sources], pairing.problems


def shown(name: str) -> str:
    return os.fsencode(name).decode("utf-8", "replace")


def _files_in(root: Path) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = [name for name in subfolders if not name.startswith((".", "__MACOSX"))]
        paths = (Path(folder, name) for name in names if not name.startswith((".", "~$", "leanpage-summary")))
        yield from (path for path in paths if path.suffix.lower() in (*ENDINGS, *UNREAD))


def _unfenced(text: str) -> str:
    """As a chat model hands data over."""
    fenced = re.fullmatch(r"```\w*\n(.*\n)```", text.strip(), re.S)
    return fenced[1] if fenced else text


def _key(name: str) -> PurePosixPath:
    return PurePosixPath(unicodedata.normalize("NFC", name).strip().casefold().replace("\\", "/"))


class _Pairing:
    def __init__(self, documents: Mapping[str, Path], encoding: str | None) -> None:
        self.samples = {name: Sample(name, path) for name, path in documents.items()}
        self.problems: list[Problem] = []
        self.spoilt: set[str] = set()  # documents whose truth could not be read
        self._encoding = encoding
        self._by_path, self._by_name = defaultdict[str, list[Sample]](list), defaultdict[str, list[Sample]](list)
        for name, sample in self.samples.items():
            key = _key(name)
            for spelling in {key.name, key.stem}:
                self._by_path[str(key.parent / spelling)].append(sample)
            # A spreadsheet makes 7 of 007.
            for spelling in {key.name, key.stem, re.sub(r"^0+(?=\d+$)", "", key.stem)}:
                self._by_name[spelling].append(sample)

    def add(self, path: Path, name: str, is_for_all: bool) -> None:
        ending, stem = path.suffix.lower(), name.removesuffix(path.suffix)
        own = list(self.samples.values()) if is_for_all else self._named(stem)
        try:
            if ending not in ENDINGS:
                raise InputError(
                    f"this kind of file is not read; save it as {UNREAD.get(ending, '.md, .txt or .json')}"
                )
            if ending in (*SHEETS, *LINES) or (ending in JSON and not own):
                self._add_records(records.records_in(_unfenced(text_of(path, self._encoding)), ending), name, own)
            elif own:
                text = text_of(path, self._encoding)
                self._give(
                    own, truth_in(json_of(_unfenced(text))) if ending in JSON else transcript(text, ending), name
                )
            else:
                self._report_orphan(name, stem)
        except InputError as error:
            self.spoilt.update(sample.name for sample in own)
            self.problems.append(Problem("bad_truth", name, str(error)))

    def _add_records(self, rows: list[records.Record], source: str, own: list[Sample]) -> None:
        named = records.by_document(rows, lambda name: bool(self._named(name)))
        if not named and own:
            self._give(own, truth_in(records.only_record(rows)), source)
        elif not named and source.lower().endswith(JSON):
            self._report_orphan(source, source.rpartition(".")[0])
        elif not named:
            raise InputError("no column holds the names of the documents; add one, under a header")
        for name, record in named:
            try:
                if samples := self._named(name):
                    self._give(samples, truth_in(record), source)
                else:
                    self._report_orphan(f"{source}, row {name!r}", name)
            except InputError as error:
                self.problems.append(Problem("bad_truth", f"{source}, row {name!r}", str(error)))

    def _named(self, name: str) -> list[Sample]:
        """Several only if they differ in their endings alone, as a PDF and its scan do."""
        key = _key(name)
        for spelling in (key, PurePosixPath(_MARKED_AS_TRUTH.sub("", str(key)))):
            tails = ("/".join(spelling.parts[start:]) for start in range(len(spelling.parts)))
            found = next(filter(None, map(self._by_path.get, tails)), None) or self._by_name.get(spelling.name, [])
            if len({_key(sample.name).with_suffix("") for sample in found}) == 1:
                # A truth in the folder of one set of documents is not that of a namesake in another.
                folders = {str(spelling.parent), str(_key(found[0].name).parent)}
                return found if "." in folders or str(spelling.parent).endswith(str(_key(found[0].name).parent)) else []
        return []

    def _report_orphan(self, source: str, name: str) -> None:
        names = [sample.name for sample in self._by_name.get(_key(name).name, [])]
        if len(names) > 1:
            self.problems.append(Problem("bad_truth", source, f"may mean {names[0]} or {names[1]}; name its folder"))
        else:
            self.problems.append(Problem("no_file", source, "is the truth of no document, and is left out"))

    def _give(self, samples: list[Sample], truth: Truth, source: str) -> None:
        parts = {part: value for part in ("content", "formulas", "fields") if (value := getattr(truth, part))}
        if not parts:
            raise InputError("no truth in it")
        for sample in samples:
            for part, value in parts.items():
                if part not in sample.sources:
                    sample.sources[part] = source
                    setattr(sample.truth, part, value)
                elif sample.sources[part] == source and value != getattr(sample.truth, part):
                    raise InputError("stands twice, with different values; the first is used")
                elif sample.sources[part] != source:
                    self.problems.append(Problem(NOTE, source, f"is not used, as {sample.sources[part]} is"))
