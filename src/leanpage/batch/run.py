"""Runs the jobs of a plan. One bad file does not stop the rest, and what is done is not done again."""

from collections.abc import Iterable, Sequence

from leanpage.batch.destination import Destination
from leanpage.batch.discovery import Job
from leanpage.batch.outputs import Command
from leanpage.batch.progress import Outcome, Progress, Watcher
from leanpage.batch.resume.resuming import Resumption
from leanpage.errors import ExitStatus, OutputError
from leanpage.options import Options


def run_jobs(
    jobs: Sequence[Job],
    options: Options,
    command: Command,
    destination: Destination,
    force: bool,
    progress: Progress,
    watcher: Watcher,
) -> list[Outcome]:
    """An outcome for each job, in their order. Call it from the main thread."""
    resumption, outcomes = Resumption(destination, jobs, options, command, force, progress), dict[int, Outcome]()

    def take(number: int, outcome: Outcome) -> None:
        outcomes[number] = outcome
        progress.files_done += 1
        progress.files_troubled += outcome.status is not ExitStatus.OK
        watcher.file(outcome)

    for number, job in enumerate(jobs):
        if outcome := resumption.if_done(job):
            take(number, outcome)
            watcher.tick()
    left = {number: job for number, job in enumerate(jobs) if number not in outcomes}
    is_resumed, is_over_budget = resumption.begin_run(left.values()), False
    if left:
        # Only now are the heavy libraries loaded, which would be most of a finished job's time.
        from leanpage.batch.converting import convert_jobs

        is_over_budget = convert_jobs(left, options, resumption, is_resumed, progress, watcher, take)
    resumption.end_run(is_over_budget=is_over_budget)
    try:
        destination.share_manifest(now=bool(left))
    except OutputError as error:
        watcher.say(str(error))
    return [outcomes[number] for number in range(len(jobs))]


def overall_status(statuses: Iterable[ExitStatus]) -> ExitStatus:
    kinds = set(statuses)
    return kinds.pop() if len(kinds) == 1 else ExitStatus.PARTIAL if kinds else ExitStatus.NOTHING_USABLE
