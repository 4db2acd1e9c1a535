"""The time and memory of one whole command."""

import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil

SAMPLE_SECONDS = 0.1


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_bytes: int
    largest_bytes: int  # of any one process


def timed(command: list, server: subprocess.Popen | None = None) -> Run:
    """Memory is the highest sum over its processes and the server's, so shared libraries count once for each."""
    samples, ended = [[0]], threading.Event()

    def watch(pids: list[int]) -> None:
        while not ended.wait(SAMPLE_SECONDS):
            with suppress(psutil.Error):
                family = [one for root in map(psutil.Process, pids) for one in (root, *root.children(recursive=True))]
                samples.append([one.memory_info().rss for one in family])

    with tempfile.TemporaryFile() as log:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=log, stderr=log)
        threading.Thread(target=watch, args=([process.pid, *([server.pid] if server else [])],), daemon=True).start()
        status, seconds = process.wait(), time.perf_counter() - started
        ended.set()
        if status not in (0, 3):
            log.seek(0)
            sys.exit(f"{command} failed:\n{log.read().decode(errors='replace')[-2000:]}")
    return Run(seconds, max(map(sum, samples)), max(map(max, samples)))
