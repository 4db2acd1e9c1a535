"""Runs leanpage and its peers on the same files, and prints score, time and peak memory.

    python benchmarks/run.py CORPUS SCORER [--suites pages,tables,scans] [--rounds 3]

CORPUS holds a folder for each suite, with `input/` and `truth/`. SCORER is a script that takes a suite, a folder
of outputs and `--json`, and prints an object with `overall`. Needs Linux or macOS.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

HERE = Path(__file__).resolve().parent
# One environment each: pymupdf4llm reads pictures with RapidOCR if it finds that installed.
ENVIRONMENTS = HERE.parent / ".peers"
PACKAGES = {"pymupdf4llm": ["pymupdf4llm"], "liteparse": ["liteparse"], "rapidocr": ["rapidocr", "onnxruntime"]}
TOOLS = {
    "pages": ["leanpage", "pymupdf4llm", "liteparse"],
    "tables": ["leanpage", "pymupdf4llm", "liteparse"],
    "scans": ["leanpage", "leanpage-f32", "rapidocr", "tesseract"],
}


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_bytes: int


def peer_python(name: str) -> Path:
    if name not in PACKAGES:
        return Path(sys.executable)
    python, ready = ENVIRONMENTS / name / "bin" / "python", ENVIRONMENTS / name / "ready"
    if not ready.exists():
        print(f"installing {name}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", ENVIRONMENTS / name], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *PACKAGES[name]], check=True, stdout=sys.stderr)
        ready.touch()
    return python


def command_for(tool: str, inputs: Path, outputs: Path) -> list[str | Path]:
    if not tool.startswith("leanpage"):
        return [peer_python(tool), HERE / "peers.py", tool, inputs, outputs]
    precision = "f32" if tool.endswith("f32") else "auto"
    options = ["--mode", "fast", "--include-headers-footers", "--no-cache", "--ocr-precision", precision]
    return [sys.executable, "-m", "leanpage", "convert", inputs, "-o", outputs, *options]


def timed(command: list[str | Path]) -> Run:
    """The whole command, from the start of its process to the end."""
    with tempfile.TemporaryFile() as log:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in (0, 3):
            log.seek(0)
            sys.exit(f"{command} failed:\n{log.read().decode(errors='replace')[-2000:]}")
    return Run(seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))


def measure_suite(suite: Path, scorer: Path, tools: list[str], rounds: int) -> None:
    runs: dict[str, list[Run]] = {tool: [] for tool in tools}
    with tempfile.TemporaryDirectory() as scratch:
        # Tools take turns, so that a slow spell of the machine falls on all of them.
        for _ in range(rounds):
            for tool in tools:
                shutil.rmtree(Path(scratch, tool), ignore_errors=True)
                runs[tool].append(timed(command_for(tool, suite / "input", Path(scratch, tool))))
        for tool in tools:
            scored = subprocess.check_output([sys.executable, scorer, suite, Path(scratch, tool), "--json"])
            ratios = [run.seconds / ours.seconds for run, ours in zip(runs[tool], runs["leanpage"], strict=True)]
            print(
                f"| `{suite.name}` | {tool} | {json.loads(scored)['overall']:.3f} "
                f"| {median(run.seconds for run in runs[tool]):.1f} "
                f"| {median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f}) "
                f"| {max(run.peak_bytes for run in runs[tool]) / 2**20:.0f} |",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("scorer", type=Path)
    parser.add_argument("--suites", default=",".join(TOOLS))
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    has_tesseract = shutil.which("tesseract") is not None
    if not has_tesseract:
        print("Tesseract is not installed: it is left out, and pymupdf4llm reads no pictures.", file=sys.stderr)
    print("| Suite | Tool | Score | Seconds | Time over leanpage's | Peak MiB |\n|---|---|---|---|---|---|")
    for suite in arguments.suites.split(","):
        tools = [tool for tool in TOOLS[suite] if tool != "tesseract" or has_tesseract]
        measure_suite(arguments.corpus / suite, arguments.scorer, tools, arguments.rounds)


if __name__ == "__main__":
    main()
