"""Installs leanpage into an empty environment outside the checkout, and then converts, extracts and serves with it.

    python scripts/check_install.py [wheel|git] [--lowest]

`git` installs the last commit. `--lowest` takes the oldest release of each dependency that pyproject.toml allows.
"""

import argparse
import json
import os
import re
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx2

ROOT = Path(__file__).resolve().parent.parent
UV = [sys.executable, "-m", "uv", "--quiet"]
CLEAN = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "LEANPAGE_"))}


def install(way: str, is_lowest: bool, folder: Path) -> Path:
    wanted = [f"leanpage @ git+{ROOT.as_uri()}"]
    if way == "wheel":
        subprocess.run([*UV, "build", "--out-dir", folder, ROOT], check=True, env=CLEAN)  # from the source archive
        wanted = [str(next(folder.glob("*.whl")))]
    if is_lowest:
        wanted += ["--resolution", "lowest-direct", "--requirements", str(ROOT / "pyproject.toml")]
    subprocess.run([*UV, "venv", "--python", sys.executable, folder / "env"], check=True, env=CLEAN)
    subprocess.run([*UV, "pip", "install", "--python", folder / "env", *wanted], check=True, env=CLEAN)
    size = sum(path.stat().st_size for path in (folder / "env").rglob("*") if path.is_file() and not path.is_symlink())
    print(f"installed from {way}: {size / 1e6:.0f} MB")
    return folder / "env" / ("Scripts" if os.name == "nt" else "bin") / "leanpage"


def use(program: Path, folder: Path) -> None:
    place = {"cwd": folder, "env": CLEAN | {"LEANPAGE_HOME": str(folder / "home")}, "encoding": "utf-8"}

    def output(*arguments: str) -> str:
        return subprocess.run([program, *arguments], stdout=subprocess.PIPE, check=True, **place).stdout

    runpy.run_path(str(ROOT / "examples/sample.py"))["write_samples"](folder / "in")
    output("convert", "in", "-o", "out", "--to", "md,html,json", "--overlay")
    assert all("48.2" in (folder / "out" / name).read_text("utf-8") for name in ("report.md", "scan.md", "scan.html"))
    output("convert", "in", "-o", "office", "--to", "docx,xlsx,pdf", "--mode", "fast")
    assert all("48.2" in output("convert", f"office/{name}") for name in ("report.docx", "report.xlsx"))
    assert b"LeanpageBlank" in (folder / "office/scan.searchable.pdf").read_bytes()
    fields = json.loads(output("extract", "out/invoice.json", "--schema", "invoice"))["data"]
    assert {"A-4711", "2025-03-14", 238.0} <= set(filter(lambda value: not isinstance(value, list), fields.values()))
    assert json.loads(output("plan", "hunyuan-ocr", "--vram", "8", "--json"))["fits"]
    (folder / "truth.md").write_text("Prices held steady.", "utf-8")
    assert "fast" in output("eval", "in/report.pdf", "truth.md", "--mode", "fast")
    with subprocess.Popen([program, "serve", "--port", "0"], stderr=subprocess.PIPE, **place) as server:
        try:
            url = next(found[1] for said in server.stderr if (found := re.search(r"serving on (\S+),", said)))
            with httpx2.Client(base_url=url, trust_env=False, timeout=120) as client:
                file = {"file": (folder / "in/report.pdf").read_bytes()}
                assert "48.2" in client.post("/v1/convert", files=file, data={"to": "md"}).text
                script = re.search(r'<script[^>]* src="([^"]+)"', client.get("/").text)[1]
                assert client.get(script).is_success and client.get("/docs").is_success
        finally:
            server.terminate()
    print("it converts, extracts and serves")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("way", choices=("wheel", "git"), nargs="?", default="wheel")
    parser.add_argument("--lowest", action="store_true")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        use(install(given.way, given.lowest, Path(scratch)), Path(scratch))
