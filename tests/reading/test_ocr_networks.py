"""The short cuts in loading and running the OCR networks change no reading."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import leanpage
from leanpage.ocr import classes, networks
from leanpage.ocr.networks import STRIP_HEIGHT
from leanpage.ocr.recognition import QUICK_HEIGHT, network_input
from leanpage.runtime.cache import MOST_BUNDLES

pytestmark = pytest.mark.slow

CJK_FONT = Path("/usr/share/fonts/opentype/noto/NotoSansCJK-Regular.ttc")


def strip(text, font=None):
    font = font or ImageFont.load_default(30)
    picture = Image.new("RGB", (round(font.getlength(text)) + 12, STRIP_HEIGHT), "white")
    ImageDraw.Draw(picture).text((6, STRIP_HEIGHT / 2), text, "black", font, "lm")
    return network_input(np.asarray(picture), QUICK_HEIGHT)


def read(network, strips):
    found = (frames.classes[np.diff(frames.classes, prepend=-1) != 0] for frames in network(strips))
    return ["".join(network.alphabet[number] for number in numbers).strip() for numbers in found]


@pytest.fixture
def kept(monkeypatch, tmp_path):
    monkeypatch.setenv("LEANPAGE_HOME", str(tmp_path))
    return tmp_path / "graphs" / "ocr"


def test_short_strips_are_read_in_batches_and_keep_their_order():
    labels = ["2019", "Total for the year", "2020", "7", "2021", "2022", "2023", "45%"]
    strips = list(map(strip, labels))
    assert max(map(len, networks._batches(strips))) == networks.BATCH
    assert read(networks.recogniser("auto"), strips) == labels


def test_scoring_the_common_classes_first_gives_what_scoring_all_does(monkeypatch):
    if not CJK_FONT.is_file():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("install the Debian packages that .ci/run names")
    texts = [
        "Invoice 2024-117, due 3 May",
        "合同编号2024年第3号",
        "Price 500円",
        "入力のカード、二つのニュース",
        "Crème brûlée",
    ]
    network, strips = networks.recogniser("auto"), [strip(text, ImageFont.truetype(CJK_FONT, 30)) for text in texts]
    quick = network(strips)
    assert read(network, strips)[1] == texts[1]
    monkeypatch.setattr(classes, "GOOD_FIT", np.inf)
    for one, other in zip(quick, network(strips), strict=True):
        assert one.classes.tolist() == other.classes.tolist()
        assert one.probabilities == pytest.approx(other.probabilities, abs=0.02)


def test_a_kept_network_is_not_built_again_and_answers_alike(kept, monkeypatch):
    strips = [strip("Net amount 1,250.00")]
    (built,) = networks.RecogniserNetwork("auto")(strips)
    monkeypatch.setattr(networks, "_last", None)
    loaded = networks.RecogniserNetwork("auto")
    assert read(loaded, strips) == ["Net amount 1,250.00"]
    assert all(map(np.array_equal, built, loaded(strips)[0]))


def test_a_damaged_network_is_built_again_and_old_ones_go(kept):
    pixels = np.pad(strip("Hello"), ((16, 16), (0, 0), (0, 0)), constant_values=255)[:, :64]
    expected = networks.DetectorNetwork("auto")(pixels)
    (path,) = kept.iterdir()
    damaged = bytearray(path.read_bytes())
    damaged[len(damaged) // 2] ^= 0xFF
    path.write_bytes(damaged)
    for number in range(MOST_BUNDLES):
        (kept / f"old-{number}.npz").touch()
        os.utime(kept / f"old-{number}.npz", (number, number))
    assert np.array_equal(networks.DetectorNetwork("auto")(pixels), expected)
    assert path.read_bytes() != damaged
    assert len(list(kept.iterdir())) == MOST_BUNDLES and not (kept / "old-0.npz").exists()


def test_ocr_needs_no_folder_to_write_to(kept):
    kept.parent.write_text("a file in the folder's place")
    assert networks.DetectorNetwork("auto")(np.full((64, 64, 3), 255, np.uint8)).max() < 0.3


FIRST_USE = """
import sys, threading
from leanpage.runtime.loading import core, openvino
ov = openvino(); given = ov.opset13.parameter(ov.PartialShape([4]), ov.Type.f32)
network = core().compile_model(ov.Model(ov.opset13.relu(given).outputs(), [given]), "CPU")
tensors = [network.create_infer_request().get_input_tensor() for _ in range(8)]
barrier = threading.Barrier(8); sys.setswitchinterval(1e-6)
def use(tensor):
    barrier.wait(); tensor.data
threads = [threading.Thread(target=use, args=(t,)) for t in tensors]
[t.start() for t in threads]; [t.join() for t in threads]
"""


def test_threads_that_are_first_to_touch_a_tensor_do_not_deadlock():
    """Only a new process can show it, and then in about half of its runs."""
    for _ in range(3):
        subprocess.run([sys.executable, "-c", FIRST_USE], check=True, timeout=120)


def test_integers_see_nearly_what_floats_see():
    texts = ["Net amount 1,250.00 EUR", "Größe: 38 × 47 mm", "the quick brown fox, 1987"]
    strips, rough, exact = list(map(strip, texts)), networks.recogniser("auto"), networks.recogniser("f32")
    assert read(rough, strips) == read(exact, strips)
    for one, other in zip(rough(strips), exact(strips), strict=True):
        assert np.linalg.norm(one.features - other.features) < 0.12 * np.linalg.norm(other.features)


def test_without_bf16_the_detector_works_in_integers_and_finds_the_same_line(monkeypatch):
    monkeypatch.setattr(networks, "has_bf16", lambda: False)
    pixels = np.pad(strip("Net amount due in March"), ((48, 48), (0, 0), (0, 0)), constant_values=255)[:, :320]
    rough, exact = (networks.DetectorNetwork(backend)(pixels) > 0.3 for backend in ("auto", "f32"))
    assert (rough & exact).sum() > 0.9 * (rough | exact).sum() > 0


def test_a_missing_gpu_is_named_before_any_page_is_read(monkeypatch):
    monkeypatch.setattr("leanpage.executors.choosing.has_gpu", lambda: False)
    with pytest.raises(leanpage.UsageError, match="no Intel GPU"):
        leanpage.convert(b"Some text", name="a.txt", ocr_device="gpu")
