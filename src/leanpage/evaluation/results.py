"""What an evaluation has found."""

from collections import defaultdict
from dataclasses import dataclass, field

from leanpage.document.model import Usage
from leanpage.evaluation.configurations import Configuration
from leanpage.evaluation.differences import Difference
from leanpage.evaluation.scores import Scores, pooled

NOTE = "note"
UNKNOWN_LANGUAGE = "und"  # BCP 47's


@dataclass(frozen=True, slots=True)
class Problem:
    kind: str  # no_truth, no_file, bad_truth, failed, degraded, unanswered, or a note, which is no fault
    file: str
    message: str
    configuration: str | None = None

    def __str__(self) -> str:
        where = (
            f"{self.file} in {self.configuration}"
            if self.file and self.configuration
            else self.file or self.configuration
        )
        return f"{where}: {self.message}" if where else self.message


@dataclass(slots=True)
class FileResult:
    file: str
    status: str = "ok"  # or degraded, or failed, which is scored as an empty output
    language: str = UNKNOWN_LANGUAGE
    pages: int = 0
    scores: Scores = field(default_factory=Scores)
    usage: Usage = field(default_factory=Usage)
    seconds: float = 0
    differences: list[Difference] = field(default_factory=list)


@dataclass(slots=True)
class Group:
    files: list[FileResult]

    @property
    def scores(self) -> Scores:
        return pooled(file.scores for file in self.files)

    @property
    def usage(self) -> Usage:
        return sum((file.usage for file in self.files), Usage())

    @property
    def tokens(self) -> int:
        return sum(file.usage.input_tokens + file.usage.output_tokens for file in self.files)

    @property
    def seconds(self) -> float:
        return sum(file.seconds for file in self.files)

    @property
    def pages(self) -> int:
        return sum(file.pages for file in self.files)

    def accuracies(self, metric: str) -> list[float]:
        """Of the files whose truth has what the metric needs, which are the same in every configuration."""
        return [value for file in self.files if (value := file.scores.accuracy(metric)) is not None]

    def by_language(self) -> dict[str, "Group"]:
        files = defaultdict[str, list[FileResult]](list)
        for file in self.files:
            files[file.language].append(file)
        return {language: Group(files[language]) for language in sorted(files, key=lambda tag: (-len(files[tag]), tag))}


@dataclass(slots=True)
class Trial(Group):
    """One configuration on the whole sample."""

    configuration: Configuration
    unanswered: str | None = None  # why its model gave no answer; the cheap reading then stood in, at no cost

    @property
    def name(self) -> str:
        return self.configuration.name


@dataclass(slots=True)
class Evaluation:
    trials: list[Trial]
    problems: list[Problem]
