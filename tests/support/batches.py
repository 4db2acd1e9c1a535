"""Runs the command as a user would, and reads its events."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import psutil
from making import OTHER_PROSE, PROSE, Pdf
from PIL import Image

FAULTS = Path(__file__).parent / "faults"


def numbered(pages, word="Sheet"):
    pdf = Pdf()
    for number in range(1, pages + 1):
        pdf.text(72, 300, f"{word} {number} holds this sentence.").page()
    return pdf.data()


def reads():
    """Each page that was begun, and by which process."""
    lines = Path("reads.log").read_text().splitlines() if Path("reads.log").exists() else []
    return [tuple(map(int, line.split())) for line in lines]


def long_report(pages):
    """With all that is decided across pages, and figures that fill several batches."""
    pdf = Pdf()
    for number in range(1, pages + 1):
        pdf.text(72, 40, "Survey of the valley", 8).text(297, 810, str(number), 8)
        pdf.table([["Mill", "Sacks", "Year"], ["Upper", "12", "1901"], ["Lower", "7", "1902"]], top=110)
        pdf.text(72, 230, f"Part {number}", 14 + 4 * (number % 5 == 0), "Helvetica-Bold").prose(72, 260, PROSE)
        pdf.lines(72, 330, ["• oak", "• elm"]).prose(72, 400, OTHER_PROSE)
        if number % 9 == 0:
            pdf.picture(Image.effect_noise((60, 40), 90).convert("RGB"), 72, 470, 272, 620)
        pdf.table([["Mill", "Sacks", "Year"], ["Middle", "3", "1903"], ["Tide", "9", "1904"]], top=660).page()
    return pdf.data()


def with_faults(monkeypatch, faults):
    """For the workers that this process starts."""
    monkeypatch.syspath_prepend(FAULTS)
    monkeypatch.setenv("FAULTS", json.dumps(faults))


def put(name, data):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(data)
    return name


def outputs(folder="out"):
    files = (path for path in Path(folder).rglob("*") if path.is_file() and path.parent.name != ".leanpage")
    results = (path for path in files if path.name != "leanpage-summary.csv")  # it differs from run to run
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in results}


def statuses(path):
    return [page["status"] for page in json.loads(Path(path).read_bytes())["pages"]]


@dataclass
class Ran:
    status: int
    events: list

    def of(self, kind):
        return [event for event in self.events if event["event"] == kind]

    @property
    def read(self):
        return sorted((Path(event["file"]).name, event["page"]) for event in self.of("page"))

    @property
    def files_read(self):
        return sorted({name for name, _ in self.read})

    @property
    def messages(self):
        said = [event["text"] for event in self.of("message")]
        return "\n".join(said + [message for event in self.of("file") for message in event["messages"]])


def start(*arguments, faults=None, command="convert", variables=None, **more):
    variables = os.environ | (variables or {})
    if faults is not None:
        path = os.pathsep.join(filter(None, (str(FAULTS), variables.get("PYTHONPATH"))))
        variables |= {"PYTHONPATH": path, "FAULTS": json.dumps(faults)}
    line = [sys.executable, "-m", "leanpage", command, *arguments, "--progress", "json"]
    return psutil.Popen(line, env=variables, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True, **more)


def events_of(process):
    for line in process.stderr:
        yield json.loads(line) if line.startswith("{") else {"event": "message", "text": line}


def finish(process):
    events = list(events_of(process))
    process.stderr.close()
    return Ran(process.wait(), events)


def run(*arguments, **more):
    return finish(start(*arguments, **more))


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
