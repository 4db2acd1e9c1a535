"""Runs a plan for `convert` or `extract`, and tells the user how it goes."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Self

from leanpage.batch.destination import opened_destination
from leanpage.batch.discovery import Plan
from leanpage.batch.outputs import Command
from leanpage.batch.progress import Outcome, Progress
from leanpage.batch.run import overall_status, run_jobs
from leanpage.batch.tables import SUMMARY_NAME, summary_lines, worst_pages, write_table
from leanpage.cli.console import write_result
from leanpage.cli.money import spent, terms, what_is_left
from leanpage.cli.progress import display_for
from leanpage.errors import ExitStatus, OutputError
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

    def make(self, command: Command, force: bool, inputs: Sequence[str] = ()) -> list[Outcome]:
        """An outcome for each job, in their order. With the `inputs` as given, many files get a summary table."""
        plan = self._plan
        for remark in plan.remarks():
            self.say(remark)
        try:
            outcomes = run_jobs(plan.jobs, self._options, command, self.destination, force, self._progress, self)
        except BaseException:
            self._display.close(self._outcomes, ())
            raise
        is_worth_saying = len(plan.jobs) > 1 or plan.skipped or self._pays or self._progress.pages_reused
        report = self._report(outcomes, inputs) if len(plan.jobs) > 1 else []
        self._display.close(outcomes, report + [self._summary(outcomes)] * bool(is_worth_saying))
        return outcomes

    def _report(self, outcomes: list[Outcome], inputs: Sequence[str]) -> list[str]:
        worst = ", ".join(f"{file} page {page} ({quality:.2f})" for quality, file, page in worst_pages(outcomes))
        lines = [f"the pages of lowest quality: {worst}"] * bool(worst)
        if not inputs:
            return lines
        try:
            files = {".csv": partial(summary_lines, outcomes)}
            [place], notes = write_table(self.destination, SUMMARY_NAME, files, inputs)
        except OutputError as error:  # the results themselves are written
            return [*lines, str(error)]
        return [*lines, *notes, f"{place} lists every file"]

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
