"""The measures of one file or of many. Pure."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from statistics import fmean

from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from leanpage.evaluation.normalising import formula_tokens, words_of

METRICS = ("overall", "characters", "words", "tables", "formulas", "fields")


@dataclass(frozen=True, slots=True)
class Ratio:
    """Kept as its two parts, so that files add up by their size."""

    part: float = 0
    whole: int = 0

    @property
    def value(self) -> float | None:
        return self.part / self.whole if self.whole else None


@dataclass(frozen=True, slots=True)
class Scores:
    character_errors: Ratio = Ratio()
    word_errors: Ratio = Ratio()
    tables: Ratio = Ratio()
    formulas: Ratio = Ratio()
    fields: Ratio = Ratio()
    wrong_fields: Ratio = Ratio()  # filled with a wrong value, which is worse than left empty

    def accuracy(self, metric: str) -> float | None:
        """From 0 to 1, or None if the truth has nothing of that kind."""
        if metric == "overall":
            parts = (self.accuracy(name) for name in ("characters", "tables", "formulas", "fields"))
            known = [part for part in parts if part is not None]
            return fmean(known) if known else None
        if metric in ("characters", "words"):
            rate = (self.character_errors if metric == "characters" else self.word_errors).value
            return None if rate is None else max(1 - rate, 0.0)
        return {"tables": self.tables, "formulas": self.formulas, "fields": self.fields}[metric].value


def pooled(scores: Iterable[Scores]) -> Scores:
    each = list(scores)
    columns = ([getattr(one, field.name) for one in each] for field in fields(Scores))
    return Scores(*(Ratio(sum(r.part for r in ratios), sum(r.whole for r in ratios)) for ratios in columns))


def character_errors(truth: str, output: str) -> Ratio:
    """Against an empty truth, which stands for a blank page, all output is error."""
    return Ratio(Levenshtein.distance(truth, output, score_hint=len(truth) // 50), len(truth) or len(output) or 1)


def word_errors(truth: str, output: str) -> Ratio:
    wanted, got = numbered(words_of(truth), words_of(output))
    return Ratio(Levenshtein.distance(wanted, got, score_hint=len(wanted) // 20), len(wanted) or len(got) or 1)


def numbered(*sequences: Sequence[str]) -> list[list[int]]:
    numbers: dict[str, int] = {}
    return [[numbers.setdefault(word.rstrip(), len(numbers)) for word in words] for words in sequences]


def closest_formulas(truth: Sequence[str], output: Sequence[str]) -> list[tuple[float, str]]:
    """For each true formula, its similarity to the closest one that was read, and that one."""
    if not truth or not output:
        return [(0.0, "")] * len(truth)
    tokens = numbered(*map(formula_tokens, (*truth, *output)))
    alike = cdist(tokens[: len(truth)], tokens[len(truth) :], scorer=Levenshtein.normalized_similarity)
    return [(float(row.max()), output[row.argmax()] if row.max() else "") for row in alike]
