"""The cores and memory that this process may really use, which in a container are not the machine's."""

import math
import os
import sys
from collections.abc import Iterator
from pathlib import Path

WORKER_BYTES = 10**9  # with OCR loaded and a scan in hand
MODEL_BYTES = 1_500_000_000  # the embedded model's, once for the run
MOST_SPARE_WORKERS = 4
_GROUPS, _MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def default_workers(cores: int, memory_bytes: int, embeds_model: bool) -> int:
    return max(1, min(cores, (memory_bytes - MODEL_BYTES * embeds_model) // WORKER_BYTES))


def spare_workers(size: int, memory_bytes: int, embeds_model: bool) -> int:
    """At least one, or a single slow file could hold up all others."""
    return max(1, default_workers(size + MOST_SPARE_WORKERS, memory_bytes, embeds_model) - size)


def usable_cores(groups: Path = _GROUPS, membership: Path = _MEMBERSHIP) -> int:
    counts = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    for group in _own_groups("cpu", groups, membership):
        words = _words(group / "cpu.max") or _words(group / "cpu.cfs_quota_us") + _words(group / "cpu.cfs_period_us")
        if len(words) == 2 and all(map(str.isdecimal, words)):
            counts.append(math.ceil(int(words[0]) / int(words[1])))
    return min(counts)


def usable_memory(groups: Path = _GROUPS, membership: Path = _MEMBERSHIP) -> int:
    """In bytes. Cached files do not count as used, since the system drops them on demand."""
    amounts = [_available_memory()]
    for group in _own_groups("memory", groups, membership):
        limit = _words(group / "memory.max") or _words(group / "memory.limit_in_bytes")
        if limit and limit[0].isdecimal():
            words = _words(group / "memory.stat")
            counters = dict(zip(words[::2], words[1::2], strict=False))
            amounts.append(int(limit[0]) - int(counters.get("anon") or counters.get("total_rss") or 0))
    return min(amounts)


def resident_bytes(process: int) -> int:
    """0 if it has ended."""
    if sys.platform == "linux":  # to import psutil would add a fiftieth to a small job
        return sum(map(int, _words(Path(f"/proc/{process}/statm"))[1:2])) * os.sysconf("SC_PAGE_SIZE")
    import psutil

    try:
        return psutil.Process(process).memory_info().rss
    except psutil.Error:
        return 0


def _available_memory() -> int:
    if "MemAvailable:" in (words := _words(Path("/proc/meminfo"))):
        return 1024 * int(words[words.index("MemAvailable:") + 1])
    import psutil

    return psutil.virtual_memory().available


def _own_groups(controller: str, groups: Path, membership: Path) -> Iterator[Path]:
    """This process's control groups of either version, and those above them, whose limits hold too."""
    for _, controllers, path in (line.split(":", 2) for line in _words(membership) if line.count(":") > 1):
        if not controllers or controller in controllers.split(","):
            own = Path(path.lstrip("/"))
            yield from (groups / (controller if controllers else "") / part for part in (own, *own.parents))


def _words(path: Path) -> list[str]:
    try:
        return path.read_text("utf-8", "replace").split()
    except OSError:
        return []
