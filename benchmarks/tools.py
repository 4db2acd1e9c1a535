"""The tools that run.py compares, and the command for each."""

import json
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2

HERE = Path(__file__).resolve().parent
# One environment each: pymupdf4llm reads pictures with RapidOCR if it finds that installed.
ENVIRONMENTS = HERE.parent / ".peers"
PACKAGES = {"pymupdf4llm": ["pymupdf4llm"], "liteparse": ["liteparse"], "rapidocr": ["rapidocr", "onnxruntime"]}
PACKAGES["olmocr"] = ["olmocr==0.4.27", "fuzzysearch", "rapidfuzz", "playwright", "beautifulsoup4", "lxml", "numpy"]
BASELINE, AUTO, WHOLE_PAGES = "leanpage `fast`", "leanpage `auto`", "granite-docling on llama.cpp"
MODES = {BASELINE: "fast", AUTO: "auto", WHOLE_PAGES: "full"}


def keeps_furniture(suite: str) -> bool:
    """Whether its truth has the headers and footers."""
    return not suite.startswith("olm-") and suite not in ("photos", "manuscripts", "tables-pmc", "office")


def score(suite: Path, outputs: Path, scorer: Path) -> float:
    """olmOCR-bench's suites go to its own tests, in `score-olmocr.py` beside the scorer."""
    if not suite.name.startswith("olm-"):
        return json.loads(subprocess.check_output([sys.executable, scorer, suite, outputs, "--json"]))["overall"]
    return olmocr_scores(suite.parent, outputs, scorer)[suite.name]


def olmocr_scores(corpus: Path, outputs: Path, scorer: Path) -> dict[str, float]:
    """Of each suite that has outputs, of the benchmark's `baseline` test, and their mean, `overall`."""
    command = [peer_python("olmocr"), scorer.with_name("score-olmocr.py"), corpus, outputs, "--json"]
    return json.loads(subprocess.check_output(command))


def tokens_of(tag: str) -> tuple[int, int]:
    """From the ledger: what a run spent, and its estimate for sending every page whole."""
    report = json.loads(subprocess.check_output([sys.executable, "-m", "leanpage", "report", "--json", "--by", "tag"]))
    own = [group for group in report["groups"] if group["key"] == tag]
    spent, full = (
        sum(one[key]["input_tokens"] + one[key]["output_tokens"] for one in own) for key in ("usage", "full")
    )
    return spent, full


def tools_for(suite: Path) -> list[str]:
    # The first is scored from leanpage's own JSON, and no peer here reads the second.
    if suite.name in ("layout", "office"):
        return [BASELINE, AUTO]
    if all(path.suffix.lower() == ".pdf" for path in (suite / "input").iterdir()):
        return [BASELINE, AUTO, "pymupdf4llm", "liteparse"]
    if not shutil.which("tesseract"):
        print("Tesseract is not installed, and is left out.", file=sys.stderr)
    return [BASELINE, AUTO, "rapidocr", *["tesseract"] * bool(shutil.which("tesseract"))]


def command_for(tool: str, inputs: Path, outputs: Path, server: subprocess.Popen | None) -> list[str | Path]:
    """Whole pages go through leanpage's client too, which turns the model's tags into Markdown."""
    if tool not in MODES:
        return [peer_python(tool), HERE / "peers.py", tool, inputs, outputs]
    suite = inputs.parent.name
    options = ["--mode", MODES[tool], "--no-cache", *["--include-headers-footers"] * keeps_furniture(suite)]
    options += ["--to", "md,json"] * (suite == "layout") + ["--tag", str(outputs)]
    if server:
        options += ["--endpoint", f"http://127.0.0.1:{server.args[-1]}/v1", "--concurrency", "1", "--timeout", "900"]
    return [sys.executable, "-m", "leanpage", "convert", inputs, "-o", outputs, *options]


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


@contextmanager
def serving(folder: Path | None) -> Iterator[subprocess.Popen | None]:
    """A llama-server that has loaded its model. Its start is not timed."""
    if folder is None:
        yield None
        return
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [folder / "llama-server", "-m", folder / "text.gguf", "--mmproj", folder / "vision.gguf", "--special"]
    command += ["--alias", "granite-docling", "-c", "8192", "-np", "1", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while not _is_healthy(port):
                if server.poll() is not None:
                    sys.exit(f"this did not start: {' '.join(map(str, command))}")
                time.sleep(0.2)
            yield server
        finally:
            server.kill()


def _is_healthy(port: int) -> bool:
    with suppress(httpx2.TransportError):
        return httpx2.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success
    return False
