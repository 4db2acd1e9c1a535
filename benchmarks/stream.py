"""Speed of leanpage.stream beside parsing the prefix again with jiter, and its loop guard on real texts.

python benchmarks/stream.py [CORPUS]
"""

import json
import random
import sys
import time
from pathlib import Path
from statistics import median

import jiter

from leanpage.stream import Clean, Constrain, Enhance, Json, Markdown, Pipeline, Status, Stop, Tags

TOKEN, ROUNDS = 4, 5  # characters in a chunk; runs of each measurement
WORDS = "steel bolt washer paper toner cable repair travel licence hosting freight deposit Größe 发票".split()  # noqa: SIM905
ROW = {
    "type": "object",
    "required": ["description", "total"],
    "properties": {
        "description": {"type": "string"},
        "code": {"type": "string", "pattern": r"^[A-Z]-\d+$"},
        "quantity": {"type": "integer", "minimum": 1},
        "total": {"type": "number"},
        "unit": {"enum": ["kg", "h", "piece"]},
    },
}
SCHEMA = {"type": "object", "properties": {"items": {"type": "array", "items": ROW}}}
ALL_STAGES = (
    Clean(),
    Json(),
    Constrain(SCHEMA, redact=["hosting"], redact_patterns=[r"\b\d{16}\b"]),
    Enhance(template="{items.0.total} from {file}", metadata={"file": "a.pdf"}, fallback={}),
    Stop(),
)


def rows(size):
    chance = random.Random(0)
    while size > 0:
        row = {
            "description": " ".join(chance.choices(WORDS, k=6)),
            "code": f"K-{chance.randrange(10**5)}",
            "quantity": chance.randint(1, 99),
            "total": chance.randrange(10**6) / 100,
            "unit": chance.choice(["kg", "h", "piece"]),
        }
        size -= len(json.dumps(row, ensure_ascii=False).encode()) + 2
        yield row


def as_json(size):
    return json.dumps({"items": list(rows(size))}, ensure_ascii=False)


def as_tags(size):
    cells = ("".join(f"<td>{value}</td>" for value in row.values()) for row in rows(size))
    return "<table>" + "".join(f"<tr>{row}</tr>\n" for row in cells) + "</table>"


def as_markdown(size):
    return "|a|b|c|d|e|\n|-|-|-|-|-|\n" + "".join(f"| {' | '.join(map(str, row.values()))} |\n" for row in rows(size))


def chunks(text):
    return [text[at : at + TOKEN] for at in range(0, len(text), TOKEN)]


def reparse(answer):
    prefix = b""
    for chunk in answer:
        prefix += chunk.encode()
        value = jiter.from_json(prefix, partial_mode=True)
    return value


def seconds(work, answer):
    start = time.perf_counter()
    work(answer)
    return time.perf_counter() - start


def whole(*stages):
    pipeline = Pipeline(*stages)

    def read(answer):
        result = pipeline.read(answer)
        if result.status is not Status.WHOLE:
            raise SystemExit(f"the answer was not read whole: {result.problems}")
        return result.value

    return read


def speed():
    answer = chunks(as_json(100_000))
    if whole(Json())(answer) != reparse(answer):
        raise SystemExit("leanpage and jiter disagree")
    readers = {"jiter": reparse, "JSON alone": whole(Json()), "all stages": whole(*ALL_STAGES)}
    rounds = [{name: seconds(read, answer) for name, read in readers.items()} for _ in range(ROUNDS)]
    for name in readers:
        each = median(times[name] for times in rounds) / len(answer) * 1e6
        print(f"{name}: {each:.1f} µs a token, {median(t['jiter'] / t[name] for t in rounds):.0f} times jiter's speed")
    timed = [Pipeline(*ALL_STAGES, timed=True).read(answer).seconds for _ in range(ROUNDS)]
    shares = (f"{stage} {median(run[stage] for run in timed) / len(answer) * 1e6:.3f}" for stage in timed[0])
    print("µs a token by stage:", ", ".join(shares))


def growth():
    redact = Constrain(redact=["hosting"])
    for name, write, read in (
        ("JSON, all stages", as_json, whole(*ALL_STAGES)),
        ("tags", as_tags, whole(Clean(), Tags(), redact, Stop())),
        ("Markdown", as_markdown, whole(Clean(), Markdown(), redact, Stop())),
        ("text", as_markdown, whole(Clean(), redact, Stop())),
    ):
        short, long = chunks(write(100_000)), chunks(write(1_000_000))
        ratio = median(seconds(read, long) / seconds(read, short) for _ in range(ROUNDS))
        print(f"{name}: {len(long) / len(short):.1f} times the input takes {ratio:.1f} times as long")


def real_texts(corpus):
    texts = [*corpus.glob("*/truth/*"), *corpus.glob("udhr/*")]
    tripped = [path for path in texts if Pipeline(Stop()).read(path.read_bytes()).status is not Status.WHOLE]
    print(f"{len(tripped)} of {len(texts)} real texts trip a guard", *tripped)
    samples = list(corpus.glob("samples/valid-json/*.json"))
    pipeline = Pipeline(Clean(), Json(), Stop())
    unequal = [
        path
        for path in samples
        for result in [pipeline.read(bytes([byte]) for byte in path.read_bytes())]
        if result.status is not Status.WHOLE or repr(result.value) != repr(json.loads(path.read_bytes()))
    ]
    print(f"{len(unequal)} of {len(samples)} valid JSON files differ from json.loads", *unequal)


if __name__ == "__main__":
    if sys.argv[1:]:
        real_texts(Path(sys.argv[1]))
    speed()
    growth()
