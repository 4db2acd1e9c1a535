"""A run's progress on standard error: one changing line, plain lines, or JSON events."""

import json
import os
import shutil
import sys
import threading
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from leanpage.batch.progress import Outcome, Progress
from leanpage.batch.tables import worst_pages
from leanpage.cli.console import say
from leanpage.cli.money import money
from leanpage.errors import ExitStatus

SCHEMA_VERSION = 1  # of the events
REDRAW_SECONDS, FIRST_DRAW_SECONDS = 0.2, 0.5
FIRST_LINE_SECONDS, LONGEST_LINE_SECONDS = 5.0, 60.0  # the time between two lines doubles up to this
FEW_PAGES = 10  # a job of fewer is not followed until it has taken that long
EVENT_SECONDS = 1.0


def display_for(kind: str, progress: Progress) -> "Display":
    is_terminal = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
    kinds = {"auto": _Terminal if is_terminal else _Lines, "plain": _Lines, "json": _Events, "none": Display}
    return kinds[kind](progress)


def described(progress: Progress) -> str:
    about, usage = "" if progress.is_total_exact else "~", progress.usage
    parts = [f"{progress.pages_done:,}/{about}{progress.pages_total:,} pages"]
    if progress.seconds_left is not None:
        rate = progress.pages_a_second
        parts += (
            f"{rate:.{0 if rate >= 10 else 1 if rate >= 1 else 2}f}/s",
            f"{_duration(progress.seconds_left)} left",
        )
    parts.append(f"{usage.input_tokens + usage.output_tokens:,} tokens")
    if usage.currency:
        parts.append(money(usage.cost, usage.currency))
    if progress.files > 1:
        parts.append(f"{progress.files_done:,}/{progress.files:,} files")
    if progress.files_troubled:
        parts.append(f"{progress.files_troubled:,} with problems")
    return ", ".join(parts)


def _duration(seconds: float) -> str:
    minutes = round(seconds / 60)
    return f"{seconds:.0f} s" if seconds < 90 else f"{minutes} min" if minutes < 90 else f"{minutes / 60:.1f} h"


class Display:
    """Shows no progress. What went wrong is listed at the end, where a night's run leaves it in sight."""

    def __init__(self, progress: Progress) -> None:
        self._progress, self._shown_at = progress, 0.0

    def say(self, message: str) -> None:
        say(message)

    def page(self, file: str, number: int, status: str) -> None:
        pass

    def file(self, outcome: Outcome) -> None:
        pass

    def tick(self) -> None:
        pass

    def give_way(self) -> None:
        """To a result on standard output, which may be the same terminal. Any thread may call this."""

    def close(self, outcomes: Sequence[Outcome], summary: Sequence[str]) -> None:
        self.give_way()
        for message in (message for outcome in outcomes for message in outcome.messages):
            self.say(message)
        for line in summary:
            self.say(line)

    def _is_due(self, interval: float) -> bool:
        if is_due := self._progress.seconds >= self._shown_at + interval:
            self._shown_at = self._progress.seconds
        return is_due


class _Lines(Display):
    def tick(self) -> None:
        least = LONGEST_LINE_SECONDS if self._progress.pages_total < FEW_PAGES else FIRST_LINE_SECONDS
        if self._is_due(min(max(least, self._shown_at), LONGEST_LINE_SECONDS)):
            self.say(described(self._progress))


class _Terminal(Display):
    def __init__(self, progress: Progress) -> None:
        super().__init__(progress)
        self._width, self._is_over, self._lock = 0, False, threading.Lock()

    def say(self, message: str) -> None:
        with self._lock:
            self._draw("")
        say(message)

    def tick(self) -> None:
        with self._lock:
            if not self._is_over and self._is_due(REDRAW_SECONDS if self._shown_at else FIRST_DRAW_SECONDS):
                self._draw(described(self._progress))

    def give_way(self) -> None:
        with self._lock:
            self._is_over = True
            self._draw("")

    def _draw(self, text: str) -> None:
        """A line that wraps could not be written over."""
        text = text[: shutil.get_terminal_size().columns - 1]
        if text or self._width:
            sys.stderr.write(f"\r{text:<{self._width}}" + "\r" * (not text))
            sys.stderr.flush()
        self._width = len(text)


class _Events(Display):
    def say(self, message: str) -> None:
        self._emit("message", text=message)

    def page(self, file: str, number: int, status: str) -> None:
        self._emit("page", file=file, page=number, status=status)

    def file(self, outcome: Outcome) -> None:
        self._emit("file", **_of_file(outcome))

    def tick(self) -> None:
        if self._is_due(EVENT_SECONDS):
            self._emit("progress", **self._figures())

    def close(self, outcomes: Sequence[Outcome], summary: Sequence[str]) -> None:
        problems = [_of_file(outcome) for outcome in outcomes if outcome.status is not ExitStatus.OK]
        worst = [{"file": file, "page": page, "quality": quality} for quality, file, page in worst_pages(outcomes)]
        self._emit("summary", **self._figures(), problems=problems, worst_pages=worst)

    def _figures(self) -> dict[str, Any]:
        progress, left = self._progress, self._progress.seconds_left
        counts = ("files", "files_done", "pages_total", "pages_done", "pages_reused")
        return {name: getattr(progress, name) for name in counts} | {
            "seconds": round(progress.seconds, 2),
            "pages_a_second": round(progress.pages_a_second, 2),
            "seconds_left": None if left is None else round(left),
            "usage": {name: value for name, value in asdict(progress.usage).items() if value is not None},
        }

    def _emit(self, event: str, **fields: object) -> None:
        print(json.dumps({"schema_version": SCHEMA_VERSION, "event": event, **fields}), file=sys.stderr, flush=True)


def _of_file(outcome: Outcome) -> dict[str, Any]:
    quality = outcome.figures and outcome.figures.quality
    details = {"pages": outcome.pages, "done_before": outcome.was_done, "messages": outcome.messages}
    return {"file": outcome.name, "status": outcome.word, **details, "quality": quality}
