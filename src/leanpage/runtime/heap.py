"""How glibc's allocator treats freed memory. Elsewhere these do nothing."""

import ctypes
import sys

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def tune_for_pages() -> None:
    """Only for a process that is leanpage's own."""
    # Smaller blocks are reused without the system having to clear them. Larger ones would leave holes in the heap.
    _call("mallopt", _M_MMAP_THRESHOLD, 4 << 20)
    _call("mallopt", _M_TRIM_THRESHOLD, 128 << 20)
    _call("mallopt", _M_ARENA_MAX, 1)  # tasks take turns, and each thread's arena would hoard its own


def trim() -> None:
    """Hands what is free back to the system."""
    _call("malloc_trim", 0)


def _call(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)
