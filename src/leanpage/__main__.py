"""Where the command begins."""

import gc
import sys
from contextlib import nullcontext

from leanpage.executors import first_worker


def main() -> None:
    gc.set_threshold(50_000)  # imports and pages make many small objects, and hardly a cycle
    with first_worker.forked() if sys.argv[1:2] in (["convert"], ["extract"], ["estimate"]) else nullcontext():
        from leanpage import cli

        cli.main()


if __name__ == "__main__":
    main()
