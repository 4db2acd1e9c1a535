"""The examples and links of the READMEs and the manual."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import sample
import typer.main
from serving import serving

import leanpage
from leanpage.cli import app

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parent.parent
PAGES = {path: path.read_text("utf-8") for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])}
# These need a server, a cluster, a download or minutes. Their flags are checked, and other tests run their like.
NOT_RUN = re.compile(r"--(endpoint|ray|launch|weight-bits|compare|models-dir)|s3://|leanpage (serve|models pull)")


def examples(language):
    return [code for text in PAGES.values() for code in re.findall(rf"(?ms)^```{language}\n(.*?)^```$", text)]


def command_lines():
    lines = (line for code in examples("sh") for line in code.replace("\\\n", " ").splitlines())
    found = (re.search(r"(?:^|\| )(leanpage [^>#]*)", line) for line in lines)
    return sorted({" ".join(match[1].split()) for match in found if match})


@pytest.fixture
def papers(tmp_path, tmp_path_factory):
    """The files and folders that the examples speak of."""
    made = tmp_path_factory.getbasetemp() / "samples"
    if not made.exists():
        sample.write_samples(made)
        (made / "saved.json").write_text(leanpage.convert(made / "report.pdf", mode="fast").to_json(), "utf-8")
        (made / "orders.xlsx").write_bytes(leanpage.convert(made / "invoice.pdf", mode="fast").to_xlsx())
    shutil.copytree(made, tmp_path, dirs_exist_ok=True)
    for folder in ("archive", "invoices", "contracts", "sample", "truth"):
        Path(folder).mkdir()
        shutil.copy("invoice.pdf", folder)
    Path("truth/invoice.pdf").replace("truth/invoice.md").write_text("Invoice number: A-4711")
    for name in ("ours.json", "invoice.json"):
        Path(name).write_text('{"properties": {"total": {"type": "number"}}}')


@pytest.mark.parametrize("line", command_lines())
def test_a_command_of_the_manual(line, papers):
    name, *arguments = shlex.split(line)[1:]
    typer.main.get_command(app).commands[name].make_context(name, list(arguments))
    if not NOT_RUN.search(line):
        command = [sys.executable, "-m", "leanpage", name, *arguments]
        done = subprocess.run(command, input=b'{"total": 1}', capture_output=True)
        assert done.returncode == 0, done.stderr.decode()


@pytest.mark.parametrize("code", dict.fromkeys(examples("python")), ids=lambda code: code.split("\n")[-2][:40])
def test_python_of_the_manual(code, papers):
    if "8800" not in code:
        return exec(code, {"__name__": __name__})
    with serving() as client:
        return exec(code.replace("http://127.0.0.1:8800", str(client.base_url).rstrip("/")), {"__name__": __name__})


def test_every_link_leads_somewhere():
    def anchors(text):
        return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", text)}

    broken = []
    for path, text in PAGES.items():
        for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([^)]*))?\)", re.sub(r"`[^`\n]*`", "", text)):
            target = (path.parent / file).resolve() if file else path.resolve()
            if not target.exists() or (anchor and anchor not in anchors(target.read_text("utf-8"))):
                broken.append(f"{path.name}: {file}#{anchor}")
    assert broken == []
