"""Accuracy against cost, as SVG. Points are numbered, since several often lie together."""

import math
from collections.abc import Iterator, Sequence
from html import escape

from leanpage.evaluation.report_data import interval_of
from leanpage.evaluation.results import Trial
from leanpage.evaluation.verdict import Verdict, cost_of, percent

PAGES = 1000  # costs are shown for so many
_WIDTH, _HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM = 920, 380, 64, 40, 24, 52
_RADIUS, _TICKS = 10, 5


def plot(trials: Sequence[Trial], verdict: Verdict) -> Iterator[str]:
    goal, pages = verdict.goal, max(trial.pages for trial in trials) or 1
    costs = [cost_of(trial, verdict.cost_by) * PAGES / pages for trial in trials]
    found = [interval_of(trial, goal.metric) for trial in trials]
    lowest = min(goal.accuracy, *(interval[0] if interval else mean or 0 for mean, interval in found))
    across, up = _step((max(costs) or 1) / _TICKS), _step(max(1 - lowest, 0.02) / _TICKS)
    columns, rows = math.floor((max(costs) or 1) / across) + 1, min(math.floor((1 - lowest) / up) + 1, round(1 / up))

    def x_of(cost: float) -> float:
        return _LEFT + 2 * _RADIUS + cost / (columns * across) * (_WIDTH - _LEFT - _RIGHT - 2 * _RADIUS)

    def y_of(accuracy: float) -> float:
        return _TOP + (1 - accuracy) / (rows * up) * (_HEIGHT - _TOP - _BOTTOM)

    currency = next((trial.usage.currency for trial in trials if trial.usage.currency), "Money")
    unit = {"money": currency, "tokens": "Tokens", "time": "Seconds"}[verdict.cost_by]
    yield f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="Accuracy against cost">'
    for accuracy in (1 - row * up for row in range(rows + 1)):
        yield _line(_LEFT, y_of(accuracy), _WIDTH, y_of(accuracy), "grid")
        yield _text(_LEFT - 8, y_of(accuracy) + 4, f"{round(accuracy * 100, 4):g}%", "end")
    for cost in (column * across for column in range(columns + 1)):
        yield _line(x_of(cost), _TOP, x_of(cost), _HEIGHT - _BOTTOM, "grid")
        yield _text(x_of(cost), _HEIGHT - _BOTTOM + 20, f"{cost:,.{max(-math.floor(math.log10(across)), 0)}f}")
    yield _text((_LEFT + _WIDTH) / 2, _HEIGHT - 6, f"{unit} for {PAGES:,} pages")
    yield _line(_LEFT, y_of(goal.accuracy), _WIDTH, y_of(goal.accuracy), "goal")
    yield _text(_WIDTH, y_of(goal.accuracy) - 5, "wanted", "end")
    taken: list[tuple[float, float]] = []
    for number, (trial, cost, (mean, interval)) in enumerate(zip(trials, costs, found, strict=True), 1):
        x, y, kind = x_of(cost), y_of(mean or 0), _kind(trial, verdict)
        yield _line(x, y_of(interval[0]), x, y_of(interval[1]), "interval") if interval else ""
        beside = x + 1.5 * _RADIUS
        while any(
            abs(beside - other_x) < 1.4 * _RADIUS and abs(y - other_y) < 1.4 * _RADIUS for other_x, other_y in taken
        ):
            beside += 1.5 * _RADIUS
        taken += [(x, y), (beside, y)]
        title = escape(f"{trial.name}: {percent(mean or 0)}")
        yield f'<circle class="{kind}" cx="{x:.1f}" cy="{y:.1f}" r="6"><title>{title}</title></circle>'
        yield f'<text class="number" x="{beside:.1f}" y="{y + 5:.1f}" text-anchor="middle">{number}</text>'
    yield "</svg>\n<ol class=key>"
    yield from (f'<li class="{_kind(trial, verdict)}"><bdi>{escape(trial.name)}</bdi></li>' for trial in trials)
    yield "</ol>\n"


def _kind(trial: Trial, verdict: Verdict) -> str:
    return "void" if trial.unanswered else "chosen" if trial.name == verdict.cheapest else "point"


def _step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(digit * power for digit in (1, 2, 5, 10) if digit * power >= least * (1 - 1e-9))


def _line(x: float, y: float, other_x: float, other_y: float, kind: str) -> str:
    return f'<line class="{kind}" x1="{x:.1f}" y1="{y:.1f}" x2="{other_x:.1f}" y2="{other_y:.1f}"/>'


def _text(x: float, y: float, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(text)}</text>\n'
