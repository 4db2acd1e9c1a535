"""Runs a plan for `convert` or `extract`, and tells the user how it goes."""

from contextlib import ExitStack
from typing import TYPE_CHECKING, Self

from leanpage.batch.destination import opened_destination
from leanpage.batch.discovery import Plan
from leanpage.batch.outputs import Command
from leanpage.batch.progress import Outcome, Progress
from leanpage.batch.run import overall_status, run_jobs
from leanpage.cli.console import write_result
from leanpage.cli.money import spent, terms, what_is_left
from leanpage.cli.progress import display_for
from leanpage.errors import ExitStatus
from leanpage.options import Options

if TYPE_CHECKING:
    from leanpage.vlm.cost import Spend


class Running:
    """While it is entered, the output folder is this run's alone."""

    def __init__(self, plan: Plan, options: Options, output: str | None, verb: str) -> None:
        self._plan, self._options, self._output, self._verb = plan, options, output, verb
        self._progress = Progress(len(plan.jobs))
        self._display = display_for(options.output.progress, self._progress)
        self.say, self.page, self.tick = self._display.say, self._display.page, self._display.tick
        self._outcomes: list[Outcome] = []  # as they come
        self._pays = False

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self.destination = stack.enter_context(opened_destination(self._output, self._write, self.say))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def make(self, command: Command, force: bool) -> list[Outcome]:
        """An outcome for each job, in their order."""
        plan = self._plan
        for remark in plan.remarks():
            self.say(remark)
        try:
            outcomes = run_jobs(plan.jobs, self._options, command, self.destination, force, self._progress, self)
        except BaseException:
            self._display.close(self._outcomes, None)
            raise
        is_worth_saying = len(plan.jobs) > 1 or plan.skipped or self._pays or self._progress.pages_reused
        self._display.close(outcomes, self._summary(outcomes) if is_worth_saying else None)
        return outcomes

    def begin(self, earlier: "Spend | None") -> None:
        self._pays = bool(self._options.requests_at_once)
        if self._pays:
            self.say(terms(self._options))
        if earlier and earlier.tokens:
            self.say(what_is_left(self._options, earlier))

    def file(self, outcome: Outcome) -> None:
        self._outcomes.append(outcome)
        self._display.file(outcome)

    def _write(self, data: bytes) -> None:
        self._display.give_way()
        write_result(data)

    def _summary(self, outcomes: list[Outcome]) -> str:
        done, pages = sum(one.pages > 0 for one in outcomes), sum(one.pages for one in outcomes)
        parts = [
            f"{self._verb} {done} of {len(outcomes)} files, {pages} pages, in {self._progress.seconds:.1f} s"
            + spent(self._progress.usage)
        ]
        if reused := self._progress.pages_reused:
            parts.append(f"{reused} of the pages were done before, and --force would redo them")
        if self._plan.skipped:
            parts.append(f"skipped {len(self._plan.skipped)} that are not documents")
        failed = sum(not one.pages for one in outcomes)
        partly = sum(one.status is ExitStatus.PARTIAL for one in outcomes)
        troubles = [f"{count} {what}" for count, what in ((failed, "failed"), (partly, "partly read")) if count]
        return "; ".join(parts + [f"{' and '.join(troubles)}, as listed above"] * bool(troubles))


def exit_status(plan: Plan, outcomes: list[Outcome]) -> ExitStatus:
    return overall_status(
        [*(outcome.status for outcome in outcomes), *(ExitStatus.NOTHING_USABLE for _ in plan.problems)]
    )
