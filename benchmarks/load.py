"""Measures what large photos do to `leanpage serve`, and how the time of one crowded page grows with what it holds.

python benchmarks/load.py [photos] [pages]

It needs the dev extra, takes about three minutes, and prints figures for docs/serve.md and docs/scale.md.
"""

import argparse
import os
import random
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from statistics import median

import numpy as np
import psutil
from PIL import Image

import leanpage

sys.path.insert(0, str(Path(__file__).parents[1] / "tests/support"))

from making import OTHER_PROSE, PROSE, Pdf, encoded
from serving import command

PHOTOS, PHOTO_SIZE = 4, (6000, 8000)
WORDS = f"{PROSE} {OTHER_PROSE}".split()


def full_page(number):
    pdf = Pdf().text(72, 80, f"Parcel {number} has arrived.")
    for row in range(12):
        pdf.prose(72, 110 + 56 * row, (PROSE, OTHER_PROSE)[row % 2], size=10)
    return pdf


def photo(number, format_):
    page = np.asarray(full_page(number).image(300).convert("RGB").resize(PHOTO_SIZE))
    grain = np.random.default_rng(number).integers(0, 12 if format_ == "JPEG" else 1, page.shape[:2], np.uint8)
    return encoded(Image.fromarray(page // 8 * 7 + grain[..., None]), format_)


def seconds_of(client, data, mark):
    began = time.perf_counter()
    assert mark in client.send_file("/v1/convert", data, to="md").text
    return time.perf_counter() - began


def resident(server):
    total = 0
    for process in (server, *server.children()):
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total


def peak_until(server, futures):
    peak = 0
    while wait(futures, 0.02).not_done:
        peak = max(peak, resident(server))
    return peak


def photos():
    print("| Photos | Peak, GB | Seconds | A small PDF alone, ms | Meanwhile, median | Ratio | Slowest, ms |")
    print("|---" * 7 + "|")
    small = full_page(77).data()
    for format_ in ("JPEG", "PNG"):
        large = [photo(number, format_) for number in range(PHOTOS)]
        with command("--mode", "fast") as (process, client), ThreadPoolExecutor(PHOTOS + 1) as pool:
            alone, meanwhile = [], []
            for _ in range(12):
                time.sleep(0.2)
                alone.append(seconds_of(client, small, "Parcel 77"))
            began = time.perf_counter()
            sent = [pool.submit(seconds_of, client, data, f"Parcel {number}") for number, data in enumerate(large)]
            peak = pool.submit(peak_until, psutil.Process(process.pid), sent)
            while wait(sent, 0.3).not_done:
                meanwhile.append(seconds_of(client, small, "Parcel 77"))
            seconds = max(future.result() for future in sent) and time.perf_counter() - began
            usual, now = median(alone[2:]), median(meanwhile)
            times = f"{1000 * usual:.0f} | {1000 * now:.0f} | {now / usual:.1f} | {1000 * max(meanwhile):.0f}"
            print(f"| {format_} | {peak.result() / 1e9:.2f} | {seconds:.1f} | {times} |", flush=True)


def wordy_page(count):
    """In columns of small print, on a sheet as large as they need."""
    chance, rows = random.Random(count), 500
    columns = count // (10 * rows)
    pdf = Pdf((40 + 260 * columns, 40 + 8 * rows))
    for line in range(count // 10):
        pdf.text(20 + 260 * (line // rows), 28 + 8 * (line % rows), " ".join(chance.choices(WORDS, k=10)), 6)
    return pdf.data()


def boxed_page(count):
    """A form whose boxes each have a label at the top, and a value below it."""
    across = round(count**0.5 / 1.5)
    pdf = Pdf((40 + 120 * across, 40 + 36 * (count // across + 1)))
    for number in range(count):
        left, top = 20 + 120 * (number % across), 20 + 36 * (number // across)
        pdf.rectangle(left, top, left + 114, top + 30)
        pdf.text(left + 3, top + 9, f"{number + 1} {WORDS[number % len(WORDS)].strip('.,').title()} amount", 6)
        pdf.text(left + 10, top + 24, f"{1000 + 7 * number}.00", 10)
    return pdf.data()


def least_seconds(work, data):
    times = []
    for _ in range(3):
        began = time.process_time()
        work(data)
        times.append(time.process_time() - began)
    return min(times)


def pages():
    def convert(data):
        return leanpage.convert(data, mode="fast")

    def extract(data):
        return leanpage.extract(data, ["total:number", "seller_name", "date:date", "river_amount:number"])

    print("| One page with | Seconds | With ten times as many | Ratio |\n" + "|---" * 4 + "|")
    for name, page, count, work in (
        ("words, converted", wordy_page, 10_000, convert),
        ("labelled boxes, converted", boxed_page, 200, convert),
        ("labelled boxes, extracted", boxed_page, 200, extract),
    ):
        few, many = (least_seconds(work, page(size)) for size in (count, 10 * count))
        print(f"| {count:,} {name} | {few:.2f} | {many:.2f} | {many / few:.1f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["photos", "pages"], help="photos or pages")
    with tempfile.TemporaryDirectory() as home:
        os.environ["LEANPAGE_HOME"] = home
        for part in parser.parse_args().parts:
            {"photos": photos, "pages": pages}[part]()
