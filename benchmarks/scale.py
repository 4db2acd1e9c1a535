"""Measures how `leanpage convert` scales, on pages that it makes itself.

    python benchmarks/scale.py [--parts growth,workers,rerun,kills,rates] [--pages 2000] [--rounds 3]

Each part prints rows for docs/scale.md, and the status is 1 if a target is missed. Wall times need a quiet machine.
Needs Linux, and reportlab.
"""

import argparse
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import psutil
import pypdfium2
from reportlab.lib.utils import simpleSplit
from reportlab.pdfgen.canvas import Canvas

WORDS = "river mill harbour tide bridge stone orchard timber valley spring engineer ladder the of and to a in".split()  # noqa: SIM905
SHAPES = {"one PDF": None, "many PDFs": 5}  # pages a file
KILLS = 20
SAMPLE_SECONDS = 0.1


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    total_bytes: int  # at the peak, of all its processes, with shared pages counted once
    largest_bytes: int  # of any one of them


def draw_page(canvas: Canvas, number: int) -> None:
    """A running title, a heading, five paragraphs, a ruled table and a page number: about 520 words."""
    chance, y = random.Random(number), 735
    canvas.setFont("Helvetica", 8)
    canvas.drawString(72, 805, "Survey of the valley")
    canvas.drawCentredString(297, 36, str(number))
    canvas.setFont("Helvetica-Bold", 15)
    canvas.drawString(72, 760, f"{number} {' '.join(chance.sample(WORDS[:12], 3)).capitalize()}")
    canvas.setFont("Times-Roman", 11)
    for _ in range(5):
        for line in simpleSplit(" ".join(chance.choices(WORDS, k=96)).capitalize() + ".", "Times-Roman", 11, 450):
            canvas.drawString(72, y, line)
            y -= 13.5
        y -= 9
    columns, rows = [72, 220, 320, 420, 520], [y - 18 * row for row in range(9)]
    canvas.grid(columns, rows)
    for top in rows[:-1]:
        for left in columns[:-1]:
            is_label = left == columns[0] or top == rows[0]
            canvas.drawString(left + 4, top - 13, chance.choice(WORDS[:12]) if is_label else str(chance.randrange(999)))
    canvas.showPage()


class Lab:
    def __init__(self, scratch: Path, pages: int, rounds: int) -> None:
        self.scratch, self.pages, self.rounds = scratch, pages, rounds
        self.output = scratch / "out"
        # An installed package has its bytecode, even where this environment forbids writing it.
        kept = {name: value for name, value in os.environ.items() if not name.startswith(("LEANPAGE_", "PYTHONDONT"))}
        self.variables = {"PYTHONPYCACHEPREFIX": str(scratch / "bytecode")} | kept | {"LEANPAGE_HOME": str(scratch)}
        self.run(self.digital(1, None))

    def digital(self, pages: int, each: int | None) -> Path:
        if not (folder := self.scratch / f"{pages}-{each}").exists():
            folder.mkdir()
            for first in range(1, pages + 1, each or pages):
                canvas = Canvas(str(folder / f"{first:06}.pdf"), pagesize=(595, 842))
                for number in range(first, min(first + (each or pages), pages + 1)):
                    draw_page(canvas, number)
                canvas.save()
        return folder

    def scans(self, pages: int) -> Path:
        (folder := self.scratch / f"scans-{pages}").mkdir()
        with pypdfium2.PdfDocument(next(self.digital(pages, None).iterdir())) as document:
            for number, page in enumerate(document):
                picture = page.render(scale=200 / 72).to_pil().convert("L").rotate(0.7, 3, fillcolor="white")
                picture.save(folder / f"{number}.jpg", quality=75)
        return folder

    def start(self, inputs: Path, *options: str, stderr: object = subprocess.DEVNULL) -> psutil.Popen:
        command = [sys.executable, "-m", "leanpage", "convert", inputs, "-o", self.output, *options]
        return psutil.Popen(command, env=self.variables, stderr=stderr)

    def run(self, inputs: Path, *options: str, again: bool = False, weighs: bool = False) -> Run:
        """Weighing takes some CPU of its own, so it is done only where memory is reported."""
        if not again:
            shutil.rmtree(self.output, ignore_errors=True)
        started, peak = time.perf_counter(), 0
        process = self.start(inputs, *options)
        while not (ended := os.wait4(process.pid, os.WNOHANG * weighs))[0]:
            with suppress(psutil.Error):
                peak = max(peak, sum(one.memory_full_info().pss for one in (process, *process.children())))
            time.sleep(SAMPLE_SECONDS)
        _, status, usage = ended
        if status:
            sys.exit(f"converting {inputs} ended with status {os.waitstatus_to_exitcode(status)}")
        return Run(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, peak, usage.ru_maxrss * 1024)

    def in_turns(self, first: Callable[[], Run], second: Callable[[], Run]) -> list[Run]:
        """The medians of each. They take turns, so that a slow spell of the machine falls on both."""
        rounds = [(first(), second()) for _ in range(self.rounds)]
        return [Run(*map(median, zip(*(vars(run).values() for run in runs)))) for runs in zip(*rounds)]  # noqa: B905

    def outputs(self) -> dict[Path, bytes]:
        files = (path for path in self.output.rglob("*") if path.is_file() and path.parent.name != ".leanpage")
        return {path: path.read_bytes() for path in files}


Row = tuple[str, str, bool]  # what was measured, the figures, and whether they meet the target


def growth(lab: Lab) -> Iterator[Row]:
    for shape, each in SHAPES.items():
        few, many = lab.digital(lab.pages // 10, each), lab.digital(lab.pages, each)
        small, large = lab.in_turns(lambda: lab.run(few, weighs=True), lambda: lab.run(many, weighs=True))  # noqa: B023
        what = f"{lab.pages:,} pages against {lab.pages // 10:,}, {shape}"
        times, memory = large.seconds / small.seconds, large.total_bytes / small.total_bytes
        yield f"{what}: time", f"{times:.1f} ({large.seconds:.1f} s, {small.seconds:.1f} s)", times <= 11
        times = large.cpu_seconds / small.cpu_seconds
        yield f"{what}: CPU time", f"{times:.1f} ({large.cpu_seconds:.1f} s, {small.cpu_seconds:.1f} s)", times <= 11
        largest = large.largest_bytes / small.largest_bytes
        sizes = f"{large.total_bytes / 1e6:.0f} MB, {small.total_bytes / 1e6:.0f} MB"
        yield f"{what}: memory", f"{memory:.2f} ({sizes}); largest process {largest:.2f}", max(memory, largest) <= 1.5


def workers(lab: Lab) -> Iterator[Row]:
    for shape, each in SHAPES.items():
        inputs = lab.digital(lab.pages, each)
        one, two = lab.in_turns(lambda: lab.run(inputs, "--workers", "1"), lambda: lab.run(inputs, "--workers", "2"))  # noqa: B023
        times = f"{one.seconds:.1f} s, {two.seconds:.1f} s; CPU {one.cpu_seconds:.1f} s, {two.cpu_seconds:.1f} s"
        speed = one.seconds / two.seconds
        yield f"Two workers against one, {lab.pages:,} pages, {shape}", f"{speed:.2f} ({times})", speed >= 1.7


def rerun(lab: Lab) -> Iterator[Row]:
    for shape, each in SHAPES.items():
        inputs = lab.digital(lab.pages, each)
        first, again = lab.in_turns(lambda: lab.run(inputs), lambda: lab.run(inputs, again=True))  # noqa: B023
        share, of_cpu = again.seconds / first.seconds, again.cpu_seconds / first.cpu_seconds
        figures = f"{share:.3f} ({again.seconds:.2f} s, {first.seconds:.1f} s); of the CPU time {of_cpu:.3f}"
        yield f"A finished job again, {lab.pages:,} pages, {shape}", figures, share < 0.1


def kills(lab: Lab) -> Iterator[Row]:
    """Each kill comes a random time after a random number of pages, or of none. A job that ends is begun again."""
    inputs, chance, options = lab.scratch / "mixed", random.Random(0), ("--to", "md,html,json,chunks")
    shutil.copytree(lab.digital(100, 2), inputs)
    shutil.copy(next(lab.digital(100, None).iterdir()), inputs / "long.pdf")
    pause = 8 * lab.run(inputs, *options).seconds / 200
    expected, count, faults, reads = lab.outputs(), 0, Counter[str](), Counter[tuple[str, int]]()
    shutil.rmtree(lab.output)
    while count < KILLS or reads:
        process = lab.start(inputs, *options, "--progress", "json", stderr=subprocess.PIPE)
        pages = (event for event in map(json.loads, process.stderr) if event["event"] == "page")
        children = []
        if count < KILLS:
            reads.update((event["file"], event["page"]) for _, event in zip(range(chance.randrange(40)), pages))  # noqa: B905
            time.sleep(chance.uniform(0, pause))
            children = process.children()
            with suppress(psutil.NoSuchProcess):
                process.send_signal(chance.choice((signal.SIGKILL, signal.SIGKILL, signal.SIGINT)))
        reads.update((event["file"], event["page"]) for event in pages)
        status, found = process.wait(), lab.outputs()
        count += status < 0
        faults["workers left"] += sum(map(_lives, psutil.wait_procs(children, 2, None)[1]))
        faults["files corrupt"] += sum(expected.get(path, data) != data for path, data in found.items())
        if status >= 0:
            faults["jobs unequal"] += status != 0 or found != expected
            faults["pages read twice"] += sum(times > 1 for times in reads.values())
            reads.clear()
            shutil.rmtree(lab.output)
    figures = ", ".join(f"{number} {what}" for what, number in faults.items())
    yield f"{count} kills at random moments, in jobs of 200 pages", figures, not faults.total()


def _lives(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def rates(lab: Lab) -> Iterator[Row]:
    """By CPU time, start-up included, so that the figure holds on a busy machine."""
    for kind, inputs, pages in (("Digital", lab.digital(500, 5), 500), ("Scanned", lab.scans(40), 40)):
        run = lab.run(inputs, weighs=True)
        figures = f"{3600 * pages / run.cpu_seconds:,.0f} ({run.cpu_seconds / pages:.3f} s a page)"
        yield f"{kind} pages a core-hour", f"{figures}; {run.total_bytes / 1e6:.0f} MB", True


def main() -> None:
    parts = {part.__name__: part for part in (growth, workers, rerun, kills, rates)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--parts", default=",".join(parts))
    parser.add_argument("--pages", type=int, default=2000)
    parser.add_argument("--rounds", type=int, default=3)
    arguments, is_met = parser.parse_args(), True
    if unknown := set(arguments.parts.split(",")) - set(parts):
        parser.error(f"no such part: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as scratch:
        lab = Lab(Path(scratch), arguments.pages, arguments.rounds)
        for name in arguments.parts.split(","):
            for what, figures, meets in parts[name](lab):
                print(f"| {what} | {figures} |{'' if meets else ' MISSED'}", flush=True)
                is_met &= meets
    sys.exit(0 if is_met else 1)


if __name__ == "__main__":
    main()
