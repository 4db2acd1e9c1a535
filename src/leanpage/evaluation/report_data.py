"""An evaluation as JSON. It is a stored format: see docs/evaluate.md."""

import math
from dataclasses import asdict
from typing import Any

from leanpage.api.estimates import usage_dict
from leanpage.evaluation.results import Evaluation, FileResult, Group, Trial
from leanpage.evaluation.uncertainty import mean_of
from leanpage.evaluation.verdict import Verdict

SCHEMA_VERSION = 1
RATES = {
    "cer": "character_errors",
    "wer": "word_errors",
    "table_similarity": "tables",
    "formula_similarity": "formulas",
    "field_accuracy": "fields",
    "wrong_fields": "wrong_fields",
}


def as_data(evaluation: Evaluation, verdict: Verdict) -> dict[str, Any]:
    spent = Group([file for trial in evaluation.trials for file in trial.files]).usage
    return {
        "schema_version": SCHEMA_VERSION,
        "verdict": {
            "accuracy": verdict.goal.accuracy,
            "metric": verdict.goal.metric,
            "cost_by": verdict.cost_by,
            "cheapest": verdict.cheapest,
            "cheapest_sure": verdict.cheapest_sure,
            "is_sample_too_small": verdict.is_sample_too_small,
            "files_needed": verdict.files_needed,
            "text": " ".join(verdict.sentences),
        },
        "usage": usage_dict(spent),
        "configurations": [_trial(trial, verdict.goal.metric) for trial in evaluation.trials],
        "problems": list(map(asdict, evaluation.problems)),
    }


def interval_of(group: Group, metric: str) -> tuple[float | None, tuple[float, float] | None]:
    """The mean of the files' accuracies, and its 95% interval if there are enough files for one."""
    if not (values := group.accuracies(metric)):
        return None, None
    mean = mean_of(values)
    margin = mean.margin()
    return mean.value, (max(mean.value - margin, 0), min(mean.value + margin, 1)) if math.isfinite(margin) else None


def _trial(trial: Trial, metric: str) -> dict[str, Any]:
    languages = trial.by_language().items()
    return {
        "name": trial.name,
        "options": trial.configuration.settings(),
        "is_priced": trial.configuration.is_priced,
        "unanswered": trial.unanswered,
        **_group(trial, metric),
        "languages": [{"language": tag, **_group(group, metric)} for tag, group in languages],
        "files": [_file(file, metric) for file in trial.files],
    }


def _group(group: Group, metric: str) -> dict[str, Any]:
    interval = interval_of(group, metric)[1]
    counts = {"file_count": len(group.files), "failed_files": sum(file.status == "failed" for file in group.files)}
    return {**counts, "interval": interval and [round(end, 6) for end in interval], **_figures(group, metric)}


def _file(file: FileResult, metric: str) -> dict[str, Any]:
    return {"file": file.file, "status": file.status, "language": file.language, **_figures(Group([file]), metric)}


def _figures(group: Group, metric: str) -> dict[str, Any]:
    scores = group.scores
    shares = {"accuracy": interval_of(group, metric)[0]} | {key: getattr(scores, at).value for key, at in RATES.items()}
    rounded = {key: None if share is None else round(share, 6) for key, share in shares.items()}
    return {"pages": group.pages, **rounded, "usage": usage_dict(group.usage), "seconds": round(group.seconds, 3)}
