"""Checks every vLLM flag that `leanpage plan` prints against vLLM's source: python vllm_flags.py VLLM_WHEEL

`pip download --no-deps vllm` fetches the wheel. It is only read, so no GPU is needed.
"""

import itertools
import re
import sys
import zipfile

from leanpage.gpu.commands import VLLM_VERSION, arguments
from leanpage.gpu.known import KNOWN
from leanpage.gpu.memory import Engine
from leanpage.gpu.planning import plan_for
from leanpage.gpu.shapes import GIB, Card
from leanpage.vlm.profiles.choosing import profile_for

CHOICES = {  # where each flag's values are listed
    "--dtype": "vllm/config/model.py",
    "--kv-cache-dtype": "vllm/config/cache.py",
    "--quantization": "vllm/model_executor/layers/quantization/__init__.py",
}


def printed():
    for shape, gib, capability in itertools.product(KNOWN, (2, 4, 8, 80), (None, 7.5, 9.0)):
        plan = plan_for(shape, profile_for(shape.name), Card(gib * GIB, gib * GIB, capability), Engine.VLLM)
        words = arguments(plan, 8000)
        yield from ((word, after) for word, after in itertools.pairwise(words) if word.startswith("--"))


def main(path):
    with zipfile.ZipFile(path) as wheel:
        engine, server = (
            wheel.read(f"vllm/{name}.py").decode() for name in ("engine/arg_utils", "entrypoints/common/cli_args")
        )
        flags = set(re.findall(r'"(--[a-z-]+)"', engine))
        flags |= {f"--no-{flag[2:]}" for flag in flags if flag.startswith("--enable")}
        flags |= {"--" + name.replace("_", "-") for name in re.findall(r"(?m)^    (\w+): ", server)}
        pairs = set(printed())
        wrong = {flag for flag, _ in pairs} - flags
        wrong |= {
            f"{f} {value}" for f, value in pairs if f in CHOICES and f'"{value}"'.encode() not in wheel.read(CHOICES[f])
        }
    print(
        f"{len({flag for flag, _ in pairs})} flags, written for {VLLM_VERSION}; unknown here: {sorted(wrong) or 'none'}"
    )
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
