"""The examples and links of the READMEs and the manual."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
import sample
import typer.main
from serving import serving

import leanpage
from leanpage.cli import app

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parent.parent
FILES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "training/README.md"])
PAGES = {path: path.read_text("utf-8") for path in FILES}
NO_TASKS = {"architecture", "benchmarks", "models", "reference"}
TASKS = [path for path in FILES if path.parent.name == "docs" and path.stem not in NO_TASKS]
ADDRESS = "http://127.0.0.1:8800"
# These need a server, a cluster, a download or minutes. Their flags are checked, and other tests run their like.
NOT_RUN = re.compile(r"--(endpoint|ray|launch|weight-bits|compare|models-dir)|s3://|leanpage (serve|models pull)")


def examples(language):
    return [code for text in PAGES.values() for code in re.findall(rf"(?ms)^```{language}\n(.*?)^```$", text)]


def command_lines():
    lines = (line for code in examples("sh") for line in code.replace("\\\n", " ").splitlines())
    found = (re.search(r"(?:^|\| )(leanpage [^>#]*)", line) for line in lines)
    return sorted({" ".join(match[1].split()) for match in found if match})


def transcripts():
    return [
        pytest.param(block, id=path.name)
        for path, text in PAGES.items()
        for block in re.findall(r"(?ms)^```console\n(.*?)^```$", text)
    ]


def is_shown_by(shown, printed):
    """`...` stands for anything. White space and the seconds that a run took may differ."""

    def plain(text):
        return re.sub(r"in \d+\.\d s\b", "in some s", " ".join(text.replace("\ufeff", "").split()))

    return bool(re.fullmatch(".*".join(re.escape(part.strip()) for part in plain(shown).split("...")), plain(printed)))


@pytest.fixture
def papers(tmp_path, tmp_path_factory):
    """The files and folders that the examples speak of."""
    made = tmp_path_factory.getbasetemp() / "samples"
    if not made.exists():
        sample.write_samples(made)
        (made / "saved.json").write_text(leanpage.convert(made / "report.pdf", mode="fast").to_json(), "utf-8")
    shutil.copytree(made, tmp_path, dirs_exist_ok=True)
    Path("archive").mkdir()
    for name in ("report.pdf", "scan.jpg", "invoice.pdf"):
        shutil.copy(name, "archive")
    for folder in ("invoices", "contracts", "sample", "truth"):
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


@pytest.mark.parametrize("transcript", transcripts())
def test_a_command_prints_what_the_manual_shows(transcript, papers):
    if missing := [name for name in ("sh", *re.findall("curl|pdftotext", transcript)) if not shutil.which(name)]:
        pytest.skip(f"{missing[0]} is not installed")
    if "Tesseract" in transcript and "tam" not in subprocess.getoutput("tesseract --list-langs").split():
        pytest.skip("Tesseract has no Tamil")
    Path("examples").symlink_to(ROOT / "examples")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "LC_COLLATE": "C"}
    run = {"env": environment, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    for step in re.split(r"(?m)^\$ ", transcript)[1:]:
        line, _, shown = step.partition("\n")
        if line == "leanpage serve":
            with subprocess.Popen([sys.executable, "-m", *line.split(), "--port", "0"], **run) as server:
                printed = re.sub(r"http://[\d.:]+", ADDRESS, server.stdout.readline())
                server.terminate()
        else:
            with ExitStack() as stack:
                if ADDRESS in line:
                    line = line.replace(ADDRESS, stack.enter_context(serving()).url)
                done = subprocess.run(line, shell=True, **run)
            printed = done.stdout
            assert done.returncode == 0, printed
        assert is_shown_by(shown, printed), f"$ {line}\n{printed}"


def test_output_that_differs_is_noticed():
    assert is_shown_by("3 files, in 4.6 s\n...\nend", "3 files, in 0.2 s\nmore\nend\n")
    assert not any(is_shown_by("3 files\n...\nend", other) for other in ("2 files end", "3 files", "3 files end too"))
    assert not is_shown_by("", "a warning")


@pytest.mark.parametrize("path", TASKS, ids=lambda path: path.name)
def test_a_task_starts_with_an_example_and_its_output(path):
    language, code = re.search(r"(?ms)^```(\w+)\n(.*?)^```$", PAGES[path].partition("\n## ")[0]).groups()
    assert language == "console" or (language == "python" and printed_comments(code))


def printed_comments(code):
    return re.findall(r"(?m)^print\(.*\)  # (.*)", code)


@pytest.mark.parametrize("code", dict.fromkeys(examples("python")), ids=lambda code: code.split("\n")[-2][:40])
def test_python_of_the_manual(code, papers, capsys):
    with ExitStack() as stack:
        url = stack.enter_context(serving()).url if ADDRESS in code else ADDRESS
        exec(code.replace(ADDRESS, url), {"__name__": __name__})
    assert set(printed_comments(code)) <= set(capsys.readouterr().out.splitlines())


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
