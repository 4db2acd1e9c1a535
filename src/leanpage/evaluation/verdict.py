"""Which configuration is the cheapest that is accurate enough, and whether the sample can tell. Pure."""

from collections.abc import Sequence
from dataclasses import dataclass

from leanpage.evaluation.results import Trial
from leanpage.evaluation.uncertainty import FEWEST_FILES, MOST_FILES_ADVISED, Mean, mean_of

COSTS = ("money", "tokens", "time")


@dataclass(frozen=True, slots=True)
class Goal:
    accuracy: float = 0.95
    metric: str = "overall"
    cost_by: str | None = None  # None for the best that is known of all configurations


@dataclass(frozen=True, slots=True)
class Verdict:
    goal: Goal
    cost_by: str
    cheapest: str | None  # whose mean meets the goal
    cheapest_sure: str | None  # whose whole interval does
    is_sample_too_small: bool
    files_needed: int | None
    sentences: list[str]


def cost_of(trial: Trial, cost_by: str) -> float:
    return {"money": trial.usage.cost, "tokens": trial.tokens, "time": trial.seconds}[cost_by]


def verdict_on(trials: Sequence[Trial], goal: Goal) -> Verdict:
    cost_by = goal.cost_by or _usual_cost(trials)
    ranked = sorted((trial for trial in trials if not trial.unanswered), key=lambda trial: _dearness(trial, cost_by))
    means = {trial.name: mean_of(trial.accuracies(goal.metric)) for trial in ranked}
    level = goal.accuracy - 1e-9
    cheapest = next((name for name, mean in means.items() if mean.value >= level), None)
    sure = next((name for name, mean in means.items() if mean.side_of(level) > 0), None)
    # The answer stands only if the chosen one surely meets the goal, and every cheaper one surely misses it.
    contenders = list(means)[: list(means).index(cheapest) + 1] if cheapest else list(means)
    open_ = {name: means[name].files_to_tell(level) for name in contenders if not means[name].side_of(level)}
    needed = max(filter(None, open_.values()), default=None) if all(open_.values()) else None
    sentences = [_choice(means, cheapest, goal, cost_by)]
    sentences += [_doubt(list(open_), next(iter(means.values())).count, needed, goal)] if open_ else []
    sentences += [f"The cheapest that surely meets it is {sure}."] if sure and sure != cheapest else []
    sentences += _against_the_best(ranked, cheapest, goal)
    sentences += [f"{trial.name} is left out, as its model did not answer." for trial in trials if trial.unanswered]
    return Verdict(goal, cost_by, cheapest, sure, bool(open_), needed, sentences)


def _usual_cost(trials: Sequence[Trial]) -> str:
    """A server without a price is not free. The embedded model costs only time."""
    if not all(trial.configuration.is_priced for trial in trials):
        return "tokens"
    return "money" if any(trial.usage.cost for trial in trials) else "time"


def _dearness(trial: Trial, cost_by: str) -> tuple[float, ...]:
    """A model only adds to the cheap reading's work, so a busy machine's times must not put it first."""
    effort = trial.tokens > 0, trial.configuration.options.reading.mode != "fast", trial.seconds
    return effort if cost_by == "time" else (cost_of(trial, cost_by), *effort)


def percent(share: float) -> str:
    """Nearly all is not all, and nearly none is not none."""
    return f"{min(max(share, 0.001), 0.999) if 0 < share < 1 else share:.1%}"


def _choice(means: dict[str, Mean], cheapest: str | None, goal: Goal, cost_by: str) -> str:
    wanted = f"{goal.accuracy * 100:g}% accuracy" + (f" in {goal.metric}" if goal.metric != "overall" else "")
    if not means:
        return "No configuration could be measured."
    name = cheapest or max(means, key=lambda name: means[name].value)
    reached = percent(means[name].value)
    if len(means) == 1:
        return f"On this sample, {name} {'meets' if cheapest else 'misses'} {wanted}, with {reached}."
    if cheapest:
        return f"On this sample, the cheapest in {cost_by} that meets {wanted} is {name}, with {reached}."
    return f"On this sample, no configuration meets {wanted}. The best is {name}, with {reached}."


def _doubt(names: Sequence[str], count: int, needed: int | None, goal: Goal) -> str:
    files = f"{count} file{'s' * (count != 1)}"
    advice = f"About {needed:,} like them would tell." if needed else f"Even {MOST_FILES_ADVISED:,} might not."
    listed = " or ".join(filter(None, (", ".join(names[:-1]), names[-1])))
    return f"The sample of {files} is too small to tell whether {listed} meets {goal.accuracy * 100:g}%. {advice}"


def _against_the_best(ranked: Sequence[Trial], cheapest: str | None, goal: Goal) -> list[str]:
    """File by file, which sees smaller differences than two intervals do."""
    each = {trial.name: trial.accuracies(goal.metric) for trial in ranked}
    best, other = max(each, key=lambda name: sum(each[name]), default=""), cheapest or next(iter(each), "")
    if best == other or len(each[best]) < FEWEST_FILES:
        return []
    lead = mean_of([one - another for one, another in zip(each[best], each[other], strict=True)])
    chance = "more than chance explains" if lead.side_of(0) > 0 else "which may be chance"
    return [f"{best} is {lead.value * 100:.1f} ± {lead.margin() * 100:.1f} points better than {other}, {chance}."]
