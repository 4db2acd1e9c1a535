"""The installed NVIDIA cards, as their driver reports them."""

import csv
import os
import shutil
import subprocess
from contextlib import suppress

from leanpage.gpu.shapes import MIB, Card, capability_of

_SECONDS = 20  # a sleeping card takes a while to wake
_COLUMNS = "index,uuid,name,memory.total,memory.free"


def installed_cards() -> list[Card]:
    """Those that CUDA_VISIBLE_DEVICES allows. Empty if there is none, or no driver."""
    # Old drivers do not know the last column.
    rows = _query(f"{_COLUMNS},compute_cap") or _query(_COLUMNS)
    visible, cards = os.environ.get("CUDA_VISIBLE_DEVICES"), []
    allowed = [word.strip() for word in (visible or "").split(",") if word.strip()]
    for row in rows:
        with suppress(ValueError):  # a card that shares the CPU's memory says "[N/A]"
            index, uuid, name, total, free, *rest = row
            if visible is None or any(word == index or uuid.startswith(word) for word in allowed):
                capability = capability_of("".join(rest)) or capability_of(name)
                cards.append(Card(round(float(free) * MIB), round(float(total) * MIB), capability, name, uuid))
    return cards


def _query(columns: str) -> list[list[str]]:
    if not (program := shutil.which("nvidia-smi")):
        return []
    command = [program, f"--query-gpu={columns}", "--format=csv,noheader,nounits"]
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=_SECONDS, check=True)
    except (OSError, subprocess.SubprocessError):
        return []
    return list(csv.reader(done.stdout.splitlines(), skipinitialspace=True))
