"""With this folder on PYTHONPATH, pages misbehave as FAULTS says, such as {"2": "crash"}, in workers of any kind.

Every page that is begun is logged in reads.log, with its worker's id.
"""

import ctypes
import json
import os
import signal
import threading
import time
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from leanpage.executors import pool
from leanpage.pipeline import page

_convert_page, _FAULTS = page.convert_page, json.loads(os.environ.get("FAULTS", "{}"))
_hoard = []


def _faulty(file, number, *rest):
    with Path("reads.log").open("a") as log:
        print(number, os.getpid(), file=log)
    fault = _FAULTS.get(str(number))
    if fault == "crash" or (fault == "crash once" and not Path("crashed").exists()):
        Path("crashed").touch()
        signal.raise_signal(signal.SIGSEGV)  # in this thread, which could otherwise finish its page first
    if fault in ("hang", "swell"):
        _hoard.append(b"x" * 400_000_000 * (fault == "swell"))
        ctypes.PyDLL(None).sleep(600)  # as native code would, without letting go of the interpreter
    if fault == "leak":
        _hoard.append(b"x" * 400_000_000)
    if _hoard:
        time.sleep(0.1)  # so that the pool looks at this worker before it has read every page
    if fault == "edit":
        with Path("a.pdf").open("ab") as stream:
            stream.write(b"\n")
    return _convert_page(file, number, *rest)


page.convert_page = _faulty
if "swell" in _FAULTS.values():
    pool.MOST_BYTES = 350_000_000
if "leak" in _FAULTS.values():
    pool.RETIRING_BYTES = 350_000_000
if _FAULTS.get("fork") == "no":  # leanpage forks only while it has one thread
    threading.Thread(target=threading.Event().wait, daemon=True).start()
