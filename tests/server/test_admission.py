"""Very large pages wait for memory, and other work does not wait for them."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from making import Pdf, blocks, encoded, texts
from PIL import Image

import leanpage
from leanpage.cancellation import Cancellation, CancelledError
from leanpage.executors.admission import BYTES_A_PIXEL, MemoryAdmission
from leanpage.server.metrics import Metrics
from leanpage.server.queueing import WorkQueue


def test_pages_that_fit_go_together_and_a_larger_one_goes_alone():
    admission, never = MemoryAdmission(100 * BYTES_A_PIXEL), Cancellation()
    admission.take(60, never), admission.take(40, never)
    with ThreadPoolExecutor() as pool:
        larger = pool.submit(admission.take, 500, never)
        admission.give_back(60)
        with pytest.raises(TimeoutError):
            larger.result(0.2)
        admission.give_back(40)
        larger.result(10)


def test_work_that_waits_for_memory_leaves_its_place_to_other_work_and_can_be_cancelled():
    queue, cancellation, is_running = WorkQueue("pages", 1, 8, Metrics()), Cancellation(), threading.Event()
    admission = MemoryAdmission(1, queue.set_aside)
    admission.take(1, cancellation)
    large = queue.submit("a", lambda: (is_running.set(), admission.take(1, cancellation)))
    assert is_running.wait(10)
    assert queue.submit("b", lambda: "small").result(10) == "small" and not large.done()
    cancellation.set()
    assert isinstance(large.exception(10), CancelledError)
    queue.close(10)


@pytest.mark.slow
@pytest.mark.parametrize("dpi", [600, 110], ids=["large print", "print too small for half the size"])
def test_a_large_photo_is_read_and_its_boxes_are_in_its_own_pixels(dpi):
    line = "The ferry leaves at 17:45 from the lower landing"
    photo = Image.new("RGB", (6000, 4400), "white")
    photo.paste(Pdf((300, 60)).text(20, 35, line, 11, "Helvetica").image(dpi), (3000, 2000))
    document = leanpage.convert(encoded(photo, "JPEG", quality=90), mode="fast")
    assert (texts(document), document.pages[0].width) == ([line], 6000)
    assert blocks(document)[0].box.left == pytest.approx(3000 + 20 * dpi / 72, abs=30)
