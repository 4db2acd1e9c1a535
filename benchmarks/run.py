"""Runs leanpage and its peers on the same files. Writes one table of score, time, tokens and memory, and a plot.

    python benchmarks/run.py CORPUS SCORER [--suites pages,tables,...] [--rounds 3] [--llama FOLDER] [-o FOLDER]

CORPUS holds a folder for each suite, with `input/` and, if it is to be scored, `truth/`. SCORER is a script that takes
a suite, a folder of outputs and `--json`, and prints an object with `overall`. The suites `olm-*` are scored by
`score-olmocr.py` beside it, which takes CORPUS in place of a suite. Needs Linux or macOS.
"""

import argparse
import shutil
import sys
import tempfile
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from statistics import median

import searchable
from timing import Run, timed
from tools import BASELINE, WHOLE_PAGES, command_for, olmocr_scores, score, serving, tokens_of, tools_for

SUITES = "pages,long,scans,olm-margins,olm-columns,olm-tables,olm-math,olm-old-math,olm-tiny,olm-letters"
SUITES += ",tables,tables-latex,tables-pmc,layout,photos,manuscripts,office"
COLUMNS = ("Suite", "Tool", "Score", "Seconds", "Time over `fast`'s", "Tokens", "In `full`", "MiB", "Largest process")
HEADER = f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|"


@dataclass(frozen=True)
class Row:
    suite: str
    tool: str
    score: float | None  # None if the suite has no truth
    runs: list[Run]
    ratios: list[float]
    tokens: tuple[int, int]  # spent, and estimated for whole pages

    @property
    def seconds(self) -> float:
        return median(run.seconds for run in self.runs)

    def __str__(self) -> str:
        spread = f" ({min(self.ratios):.2f} to {max(self.ratios):.2f})" * (min(self.ratios) < max(self.ratios))
        peaks = max(run.peak_bytes for run in self.runs), max(run.largest_bytes for run in self.runs)
        cells = [self.suite, self.tool, "" if self.score is None else f"{self.score:.3f}", f"{self.seconds:.2f}"]
        cells += [f"{median(self.ratios):.2f}{spread}", *(f"{count:,}" for count in self.tokens)]
        return f"| {' | '.join([*cells, *(f'{peak >> 20:,}' if peak else 'too brief' for peak in peaks)])} |"


def measured(name: str, suite: Path, tools: list[str], rounds: int, given: argparse.Namespace) -> list[Row]:
    runs: dict[str, list[Run]] = {tool: [] for tool in tools}
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        # Tools take turns, so that a slow spell of the machine falls on all of them.
        for turn, tool in product(range(rounds), tools):
            with serving(given.llama if tool == WHOLE_PAGES else None) as server:
                command = command_for(tool, suite / "input", Path(scratch, str(turn), tool), server)
                runs[tool].append(timed(command, server))
        for tool in tools:
            ratios = [run.seconds / ours.seconds for run, ours in zip(runs[tool], runs[BASELINE], strict=True)]
            outputs = Path(scratch, "0", tool)
            found = score(suite, outputs, given.scorer) if (suite / "truth").is_dir() else None
            rows.append(Row(name, tool, found, runs[tool], ratios, tokens_of(str(outputs))))
            shutil.copytree(outputs, given.output / "results" / tool / name.strip("`"), dirs_exist_ok=True)
            print(rows[-1], flush=True)
    return rows


def olmocr_totals(rows: list[Row], given: argparse.Namespace) -> list[Row]:
    """For each tool that read them all, the benchmark's overall score, with the suites' time and tokens added up."""
    by_tool: dict[str, list[Row]] = {}
    for row in (row for row in rows if row.suite.startswith("`olm-")):
        by_tool.setdefault(row.tool, []).append(row)
    totals = []
    for tool, own in by_tool.items():
        if len(own) < len(by_tool[BASELINE]):
            continue
        with tempfile.TemporaryDirectory() as scratch:
            for suite in (row.suite.strip("`") for row in own):
                shutil.copytree(given.output / "results" / tool / suite, Path(scratch, suite))
            overall = olmocr_scores(given.corpus, Path(scratch), given.scorer)["overall"]
        runs, seconds = [run for row in own for run in row.runs], sum(row.seconds for row in own)
        whole = Run(seconds, max(run.peak_bytes for run in runs), max(run.largest_bytes for run in runs))
        ratio = seconds / sum(row.seconds for row in by_tool[BASELINE])
        tokens = sum(row.tokens[0] for row in own), sum(row.tokens[1] for row in own)
        totals.append(Row("olmOCR-bench", tool, overall, [whole], [ratio], tokens))
        print(totals[-1], flush=True)
    return totals


def part_of(suite: Path, count: int, scratch: Path) -> Path:
    """So many of its files, evenly spread."""
    inputs, part = sorted((suite / "input").iterdir()), scratch / str(count) / suite.name
    for folder in ("input", "truth"):
        (part / folder).mkdir(parents=True, exist_ok=True)
    for path in inputs[:: max(len(inputs) // count, 1)][:count]:
        shutil.copy(path, part / "input")
        for truth in (other for other in (suite / "truth").iterdir() if other.stem == path.stem):
            shutil.copy(truth, part / "truth")
    return part


def plot(rows: list[Row], path: Path) -> None:
    from matplotlib.figure import Figure

    suites = list(dict.fromkeys(row.suite for row in rows))
    columns = min(len(suites), 2)
    figure = Figure((5 * columns, 3.2 * -(-len(suites) // columns)), layout="constrained")
    for number, suite in enumerate(suites, 1):
        axes = figure.add_subplot(-(-len(suites) // columns), columns, number, title=suite.replace("`", ""))
        axes.set(xscale="log", xlabel="seconds", ylabel="score")
        axes.margins(0.35)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.tick_params(which="minor", labelbottom=False)
        axes.grid(alpha=0.25)
        for row in (row for row in rows if row.suite == suite):
            axes.plot(row.seconds, row.score, "o", color="#1a5fc8" if "leanpage" in row.tool else "#777777")
            label = row.tool.replace("`", "") + f"\n{row.tokens[0]:,} tokens" * bool(row.tokens[0])
            offset, side = ((0, -7), "top") if "auto" in row.tool else ((0, 6), "bottom")
            axes.annotate(
                label, (row.seconds, row.score), offset, textcoords="offset points", ha="center", va=side, size=8
            )
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("scorer", type=Path)
    parser.add_argument("--suites", default=SUITES)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--skip", default="", help="peers to leave out, such as tesseract,rapidocr")
    parser.add_argument("--llama", type=Path, help="a folder with llama-server, text.gguf and vision.gguf")
    parser.add_argument("--llama-files", type=int, default=5, help="how many files of the first suite it reads")
    parser.add_argument("-o", "--output", type=Path, default=Path("bench-output"))
    given = parser.parse_args()
    suites = [given.corpus / name for name in given.suites.split(",")]
    if missing := [suite for suite in suites if not (suite / "input").is_dir()]:
        parser.error(f"{missing[0]} needs a folder named input; choose with --suites")
    if not given.llama:
        print("Whole pages on llama.cpp are left out; --llama adds them.", file=sys.stderr)
    print(HEADER)
    first, rows = suites[0], []
    for suite in suites:
        tools = [tool for tool in tools_for(suite) if tool not in given.skip.split(",")]
        rows += measured(f"`{suite.name}`", suite, tools, given.rounds, given)
    rows += olmocr_totals(rows, given)
    with tempfile.TemporaryDirectory() as scratch:
        if given.llama:
            few, tools = part_of(first, given.llama_files, Path(scratch)), [*tools_for(first)[:2], WHOLE_PAGES]
            rows += measured(f"{given.llama_files} of `{first.name}`", few, tools, 1, given)
        one = measured(f"1 of `{first.name}`", part_of(first, 1, Path(scratch)), tools_for(first), 5, given)
    more = [line for suite in suites if suite.name == "scans" for line in ("", *searchable.table_for(suite))]
    print("\n".join(more))
    given.output.mkdir(parents=True, exist_ok=True)
    (given.output / "benchmarks.md").write_text("\n".join([HEADER, *map(str, rows + one), *more, ""]), "utf-8")
    plot(
        [row for row in rows if row.score is not None and not row.suite.startswith("`olm-")],
        given.output / "benchmarks.png",
    )
    print(f"The table and the plot are in {given.output}.", file=sys.stderr)


if __name__ == "__main__":
    main()
