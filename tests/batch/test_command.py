"""The installed command, as users run it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import sample
from making import OTHER_PROSE, PROSE, Pdf, encoded
from PIL import Image
from reportlab.lib.pdfencrypt import StandardEncryption

import leanpage
from leanpage.writing import write_atomically

pytestmark = pytest.mark.slow

GOOD = Pdf().prose(72, 200).page().prose(72, 200, OTHER_PROSE).data()
SCAN = encoded(Pdf((400, 170)).prose(30, 45, width=340).image())


def run(*arguments, stdin=b"", **variables):
    command = [sys.executable, "-m", "leanpage", "convert", *arguments]
    done = subprocess.run(command, input=stdin, capture_output=True, env=os.environ | variables)
    return done.returncode, done.stdout.decode(), done.stderr.decode()


def put(name, data=GOOD):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(data)
    return name


def written(folder="out"):
    files = (path for path in Path(folder).rglob("*") if path.is_file() and path.parent.name != ".leanpage")
    return sorted(path.relative_to(folder).as_posix() for path in files)


def test_one_file_goes_to_stdout_whatever_its_name():
    assert run(put("named wrongly.jpg")) == (0, f"{PROSE}\n\n{OTHER_PROSE}\n", "")


def test_stdin_and_page_ranges():
    status, out, _ = run("-", "--pages", "2-", "--to", "json", stdin=GOOD)
    assert (status, [page["number"] for page in json.loads(out)["pages"]]) == (0, [2])


def test_output_is_utf8_on_any_console():
    assert run(put("a.pdf", Pdf().text(72, 200, "Größe €").data()), PYTHONIOENCODING="ascii")[1] == "Größe €\n"


def test_a_folder_is_mirrored_and_no_output_replaces_another():
    for name in ("in/a.pdf", "in/a.PNG", "in/b.v2.pdf", "in/报告 1/no ending", "in/._a.pdf"):
        put(name)
    put("in/notes.log", b"not a document")
    Path("in/loop").symlink_to(Path("in").resolve())
    assert run("in", put("other/b.v2.pdf"), "-o", "out")[0] == 0
    assert written() == [
        "a.PNG.md",
        "a.pdf.md",
        "b.v2.pdf-2.md",
        "b.v2.pdf.md",
        "leanpage-summary.csv",
        "报告 1/no ending.md",
    ]


def test_every_format_is_written_with_figures_and_overlays():
    sample.write_report(Path("my report.pdf"))
    assert run("my report.pdf", "-o", "out", "--to", "md,html,json,chunks", "--overlay")[0] == 0
    figure, overlay = "my report_files/page-1-figure-1.png", "my report_files/page-1-overlay.png"
    assert written() == [*(f"my report.{end}" for end in ("chunks.jsonl", "html", "json", "md")), figure, overlay]
    loaded = leanpage.Document.load("out/my report.json")
    assert loaded.to_markdown() == Path("out/my report.md").read_text("utf-8")
    assert loaded.to_html() == Path("out/my report.html").read_text("utf-8")
    assert "![](my%20report_files/page-1-figure-1.png)" in loaded.to_markdown()
    picture, page = Image.open(f"out/{overlay}"), loaded.pages[0]
    title, scale = page.blocks[0].box, picture.width / page.width
    assert picture.getpixel((round(title.center_x * scale), int(title.bottom * scale + 1.5))) == (200, 30, 45)


@pytest.mark.parametrize("output", ["in", "in/out"])
def test_a_second_run_does_not_read_the_first_ones_figures(output):
    Path("in").mkdir()
    sample.write_report(Path("in/report.pdf"))
    run("in", "-o", output)
    before = written("in")
    assert run("in", "-o", output)[0] == 0
    assert written("in") == before


@pytest.mark.parametrize(
    ("data", "arguments", "cause"),
    [
        (b"", [], "empty"),
        (b"Dear reader,", [], "not a document"),
        (GOOD[:600], [], "cut short"),
        (SCAN[:2000], [], "cut short"),
        (SCAN[:20], [], "cut short"),
        (GOOD, ["--pages", "7-9"], "has only 2"),
        (Pdf(encrypt=StandardEncryption("sesame")).page().data(), ["--password", "barley"], "password is wrong"),
        (None, [], "no such file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_one_line_with_the_file_and_the_cause(data, arguments, cause):
    status, out, err = run("bad.pdf" if data is None else put("bad.pdf", data), "-o", "out", *arguments)
    assert (status, out, written()) == (1, "", [])
    assert err.startswith("leanpage: bad.pdf: ") and cause in err and err.count("\n") == 1


def test_a_range_that_runs_past_the_end_gives_what_there_is_and_says_so():
    status, out, err = run(put("a.pdf"), "--pages", "2-9")
    assert (status, out) == (0, OTHER_PROSE + "\n")
    assert "has only 2" in err


def test_one_bad_file_does_not_stop_the_others():
    put("in/a.pdf", b"")
    put("in/b.pdf")
    status, _, err = run("in", "-o", "out")
    assert (status, written()) == (3, ["b.md", "leanpage-summary.csv"])
    assert "in/a.pdf: the file is empty" in err


def test_a_pdf_that_lost_its_end_is_degraded():
    status, out, err = run(put("a.pdf", GOOD[: GOOD.rindex(b"startxref")]))
    assert status == 3 and PROSE in out and "pages 1, 2 degraded: the PDF is cut short" in err


def test_an_unwritable_folder_is_named():
    status, _, err = run(put("a.pdf"), "-o", "a.pdf/out")
    assert (status, err) == (1, "leanpage: a.pdf/out: cannot be written: not a directory\n")


@pytest.mark.parametrize(
    "arguments",
    [
        ["--pages", "0"],
        ["--pages", "3-1"],
        ["--to", "doc"],
        ["--to", "md,json"],
        ["--overlay"],
        ["--mode", "fullest"],
        ["b.pdf"],
    ],
)
def test_wrong_usage_exits_with_2(arguments):
    status, out, err = run(put("a.pdf"), *arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    put("out/a.md", b"old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(leanpage.OutputError, match="no space left"):
        write_atomically(Path("out/a.md"), b"new")
    assert (written(), Path("out/a.md").read_bytes()) == (["a.md"], b"old")


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, check=True, text=True).stdout


def test_ocr_opens_no_connection_and_loads_no_telemetry():
    put("scan.png", SCAN)
    assert (
        python(
            "import sys, leanpage\n"
            "events = []\n"
            "sys.addaudithook(lambda name, _: name.startswith(('socket.', 'os.fork')) and events.append(name))\n"
            "text = leanpage.convert('scan.png').to_markdown()\n"
            "print(text[:9], events, [m for m in sys.modules if 'telemetry' in m])"
        )
        == "The river [] []\n"
    )


def test_heavy_libraries_load_only_when_needed():
    put("a.pdf")
    loaded = "print(sorted({'cv2', 'numpy', 'openvino', 'PIL', 'pydantic'} & set(sys.modules)))"
    assert python(f"import sys, leanpage.cli; {loaded}; leanpage.convert('a.pdf'); {loaded}") == "[]\n['numpy']\n"


def test_an_ascii_locale_takes_names_in_any_script():
    put("in/Größe 发票.pdf")
    ascii_ = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert run("in", "-o", "für", "--to", "md,json", **ascii_)[0] == 0
    assert json.loads(Path("für/Größe 发票.json").read_bytes())["source"] == "in/Größe 发票.pdf"


def test_files_of_an_unknown_type_are_named_and_many_are_counted_by_their_type():
    put("in/a.pdf"), put("in/notes.xyz", b"Notes"), put("in/deep/song.abc", b"Song")
    assert "skipped 2 files of an unknown type: in/notes.xyz, in/deep/song.abc" in run("in", "-o", "out")[2]
    for number in range(30):
        put(f"in/{number:02}.xyz", b"Notes")
    assert "type: in/00.xyz and 30 more of its type, in/deep/song.abc\n" in run("in", "-o", "out")[2]


@pytest.mark.parametrize("name", ["moving.png", "moving.webp"])
def test_of_an_animated_picture_the_first_frame_is_read_and_that_is_said(name):
    first, second = (Pdf((300, 60)).text(20, 35, text, 14).image() for text in ("First frame", "Second frame"))
    first.save(name, save_all=True, append_images=[second])
    _, out, errors = run(name)
    assert out == "First frame\n" and "only the first was read" in errors
