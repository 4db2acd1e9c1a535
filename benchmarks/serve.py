"""Measures `leanpage serve` under 64 clients, and what its gateway adds to an upstream that takes a second.

python benchmarks/serve.py [--waves N] [--pairs N]

It needs the dev extra, takes about two minutes, and prints figures for docs/serve.md.
"""

import argparse
import itertools
import json
import multiprocessing
import os
import re
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "tests/support"))

from making import OTHER_PROSE, PROSE, Pdf, encoded
from scripted_server import Answer, ScriptedServer, tokens_of
from serving import Client, command, data_url, file_part, image_part, said

CLIENTS, UPSTREAM_SECONDS = 64, 1.0
CHAT = "/v1/chat/completions"
NUMBERS = itertools.count(100_000)


def slow_echo(seen):
    """Half the time goes by before the first token, and half between the tokens."""
    time.sleep(UPSTREAM_SECONDS / 2)
    text = f"{seen.prompt} {PROSE}"
    return Answer(text, pause=UPSTREAM_SECONDS / 2 / len(tokens_of(text)))


def full_page(pdf, size=10):
    for row in range(12):
        pdf.prose(72, 110 + 56 * row, (PROSE, OTHER_PROSE)[row % 2], size=size)
    return pdf


def by_convert(client, data, _mark):
    return client.send_file("/v1/convert", data, to="md")


def by_job(client, data, _mark):
    client.ended(job := client.submit(data))
    return client.get(f"{job}/result?to=md")


def by_chat(client, data, _mark):
    return client.post(CHAT, json={"model": "leanpage", "messages": said(file_part(data))})


def by_ocr(client, data, _mark):
    return client.post("/v1/ocr", json={"document": {"document_url": data_url(data)}})


def by_gateway(client, _data, mark):
    return client.post(CHAT, json={"model": "scripted", "messages": [{"role": "user", "content": mark}]})


DOORS = (by_convert, by_job, by_chat, by_ocr, by_gateway)


def is_answered(client, door, data, mark):
    """With this request's own number, and at the first try."""
    try:
        response = door(client, data, mark)
    except Exception as error:
        print(f"{door.__name__}: {error!r}", file=sys.stderr)
        return False
    return response.is_success and mark in response.text


def watch_health(url, pipe):
    """In a process of its own, so that the clients' threads do not delay it."""
    with Client(url) as client:
        client.get("/health")
        pipe.send("ready")
        while pipe.recv():
            times = []
            while not pipe.poll(0.02):
                began = time.perf_counter()
                client.get("/health").raise_for_status()
                times.append(time.perf_counter() - began)
            pipe.recv()
            pipe.send(sorted(times))


def of_process(client, name):
    return float(re.search(rf"^process_{name} (\S+)", client.get("/metrics").text, re.MULTILINE)[1])


def wave(server, client, pipe, count):
    marks = [f"Parcel {next(NUMBERS)}" for _ in range(count)]
    files = [full_page(Pdf().text(72, 80, f"{mark} has arrived.")).data() for mark in marks]
    pipe.send(True)
    began = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        answers = list(pool.map(is_answered, itertools.repeat(client), itertools.cycle(DOORS), files, marks))
    time.sleep(0 if count else 1)
    seconds = time.perf_counter() - began
    pipe.send(True)
    health = pipe.recv()
    resident = sum(one.memory_info().rss for one in (server, *server.children()))
    shares = " | ".join(f"{1000 * health[round(share * (len(health) - 1))]:.0f}" for share in (0.5, 0.99, 1))
    return f"{count} | {answers.count(False)} | {seconds:.1f} | {resident / 2**20:.0f} | {shares}", all(answers)


def load(server, client, waves):
    pipe, theirs = multiprocessing.Pipe()
    multiprocessing.get_context("spawn").Process(target=watch_health, args=(client.url, theirs), daemon=True).start()
    pipe.recv()
    print("| Wave | Requests | Lost | Seconds | MiB after | /health, median ms | 99th percentile | Slowest |")
    print("|---" * 8 + "|")
    rows = []
    for number in range(waves + 1):
        rows.append(wave(server, client, pipe, 4 * CLIENTS if number else 0))
        print(f"| {number or 'idle'} | {rows[-1][0]} |", flush=True)
    pipe.send(False)
    return all(is_whole for _, is_whole in rows)


def overhead(client, upstream, pairs):
    """Each pair asks the upstream and then the gateway the same new question, so the cache is written and never hit."""
    pages = [full_page(Pdf().text(72, 80, f"Parcel {next(NUMBERS)} has arrived.")) for _ in range(pairs + 1)]
    large = [encoded(page.image(300)) for page in pages]
    kinds = {
        "Text alone": [None] * len(pages),
        "A paragraph, PNG": [encoded(Pdf((500, 90)).prose(20 + n, 30).image(150)) for n in range(len(pages))],
        "A4 at 100 dpi, PNG": [encoded(page.image(100)) for page in pages],
        "A4 at 150 dpi, JPEG": [encoded(page.image(150), "JPEG", quality=85) for page in pages],
        "A4 at 300 dpi, PNG": large,
        "The same, sent before": large[-1:] * len(pages),
    }
    print("\n| Request | Direct, ms | Gateway, ms | Added | Its CPU, ms | Input tokens saved |\n" + "|---" * 6 + "|")
    with Client(upstream.url.removesuffix("/v1")) as direct:
        for name, (first, *pictures) in kinds.items():
            timed_pair(None, client, first)  # the first of a kind loads libraries
            cpu = -of_process(client, "cpu_seconds_total")
            times = [timed_pair(direct, client, picture) for picture in pictures]
            cpu = 1000 * (cpu + of_process(client, "cpu_seconds_total")) / pairs
            before, after = (seen.input_tokens for seen in upstream.requests[-2:])
            added = median(through / alone - 1 for alone, through in times)
            alone, through = (1000 * median(column) for column in zip(*times, strict=True))
            print(f"| {name} | {alone:.0f} | {through:.0f} | {added:.1%} | {cpu:.0f} | {1 - after / before:.0%} |")


def timed_pair(direct, client, picture):
    parts = [{"type": "text", "text": f"Read {next(NUMBERS)}."}, *([image_part(picture)] if picture else [])]
    body = json.dumps({"model": "scripted", "messages": [{"role": "user", "content": parts}], "stream": True})
    times = []
    for asked in filter(None, (direct, client)):
        began = time.perf_counter()
        answer = asked.post(CHAT, content=body, headers={"Content-Type": "application/json"})
        times.append(time.perf_counter() - began)
        if not answer.text.endswith("data: [DONE]\n\n"):
            raise SystemExit(answer.text)
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--waves", type=int, default=5)
    parser.add_argument("--pairs", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, ScriptedServer(script=slow_echo) as upstream:
        os.environ["LEANPAGE_HOME"] = home
        limits = ("--price-input", "0.10", "--price-output", "0.30", "--budget", "1000")
        with command("--endpoint", upstream.url, *limits) as (process, client):
            is_whole = load(psutil.Process(process.pid), client, arguments.waves)
            overhead(client, upstream, arguments.pairs)
    raise SystemExit(0 if is_whole else "requests were lost")


if __name__ == "__main__":
    main()
