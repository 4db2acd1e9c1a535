"""Scores `leanpage extract`, with no endpoint, on suites whose truth is each file's fields.

It also prints how often values of each confidence were right, and the time for a ten-page agreement.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean, median

import pypdfium2
from timing import timed

import leanpage

SUITES = ("ndas", "forms", "filings", "receipts", "invoices")
SHARED_SCHEMAS = {"receipts": "receipt.json", "invoices": "invoice.json"}  # these are also scored renamed
BANDS = ((0, 0.4), (0.4, 0.6), (0.6, 0.8), (0.8, 0.9), (0.9, 1.01))
COMMAND = [sys.executable, "-m", "leanpage"]


def renamed(schema: dict) -> dict:
    """A field that has no description is given its old name as one."""
    if "items" in schema:
        return schema | {"items": renamed(schema["items"])}
    members = enumerate(schema.get("properties", {}).items(), 1)
    properties = {f"f{n}": {"description": name.replace("_", " ")} | renamed(part) for n, (name, part) in members}
    return schema | {"properties": properties} if properties else schema


def named_again(value: object, schema: dict) -> object:
    if isinstance(value, list):
        return [named_again(item, schema["items"]) for item in value]
    if isinstance(value, dict):
        pairs = zip(schema["properties"].items(), value.values(), strict=True)
        return {name: named_again(member, part) for (name, part), member in pairs}
    return value


def extract_all(suite: Path, shared: Path, renames: bool, mode: str, output: Path) -> None:
    with leanpage.Converter(mode=mode, workers=2) as converter:
        for file in sorted((suite / "input").iterdir()):
            places = (
                suite / "schemas" / f"{file.stem}.json",
                suite / "schema.json",
                shared / SHARED_SCHEMAS.get(suite.name, ""),
            )
            schema = json.loads(next(filter(Path.is_file, places)).read_bytes())
            result = converter.extract(file, renamed(schema) if renames else schema).to_dict()
            if renames:
                names = dict(zip(result["data"], schema["properties"], strict=True))
                result["data"] = named_again(result["data"], schema)
                result["review"] = [
                    names.get(line.partition(":")[0].partition("[")[0], "") for line in result["review"]
                ]
            (output / f"{file.stem}.json").write_text(json.dumps(result), "utf-8")


def outcomes(suite: Path, output: Path) -> Iterator[tuple[str, float | None, bool]]:
    """For each field: its file, its confidence if it was filled, and whether it is right."""
    for path in sorted((suite / "truth").glob("*.json")):
        result = json.loads((output / path.name).read_bytes())
        for name, value in json.loads(path.read_bytes()).items():
            said = [one["confidence"] for at, one in result["evidence"].items() if at.split("/")[1] == name]
            yield path.stem, min(said, default=None), is_right(value, result["data"][name])


def is_right(expected: object, got: object) -> bool:
    if isinstance(expected, list):
        return isinstance(got, list) and len(got) == len(expected) and all(map(is_right, expected, got))
    if isinstance(expected, dict):
        return isinstance(got, dict) and all(is_right(value, got.get(name)) for name, value in expected.items())
    if isinstance(expected, str):
        return isinstance(got, str) and list(filter(str.isalnum, expected.casefold())) == list(
            filter(str.isalnum, got.casefold())
        )
    return isinstance(got, int | float) and abs(expected - got) < 0.005


def print_times(suite: Path, folder: Path) -> None:
    file = min(sorted((suite / "input").glob("*.pdf")), key=lambda one: abs(len(pypdfium2.PdfDocument(one)) - 10))
    commands = (["convert", file], ["extract", file, "--schema", suite / "schema.json"])
    runs = [[timed([*COMMAND, *command, "-o", folder, "--force"]) for command in commands] for _ in range(5)]
    converting, extracting = (median(run.seconds for run in column) for column in zip(*runs, strict=True))
    print(
        f"{len(pypdfium2.PdfDocument(file))} pages: converted in {converting:.1f} s, extracted in {extracting:.1f} s "
        f"({extracting / converting:.1f} times) and {runs[-1][1].peak_bytes / 2**20:.0f} MiB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("scorer", type=Path)
    parser.add_argument("schemas", type=Path, help=f"a folder with {' and '.join(SHARED_SCHEMAS.values())}")
    parser.add_argument("--suites", default=",".join(SUITES))
    parser.add_argument("--mode", default="auto")
    given, filled = parser.parse_args(), []
    for name in given.suites.split(","):
        suite = given.corpus / name
        for renames in (False, True)[: 1 + (name in SHARED_SCHEMAS)]:
            with tempfile.TemporaryDirectory() as folder:
                extract_all(suite, given.schemas, renames, given.mode, Path(folder))
                scores = subprocess.run(
                    [sys.executable, given.scorer, suite, folder], check=True, capture_output=True, text=True
                )
                print(f"{name}{', renamed' * renames}: {scores.stdout.strip()}", flush=True)
                if not renames:
                    own = list(outcomes(suite, Path(folder)))
                    filled += [(said, right) for _, said, right in own if said is not None]
                    unread = [right for file, _, right in own if zlib.crc32(file.encode()) % 3 == 0]
                    print(f"  right in the unread third: {fmean(unread):.3f}")
    for low, high in BANDS:
        if band := [one for one in filled if low <= one[0] < high]:
            said, right = map(fmean, zip(*band, strict=True))
            print(f"said {said:.2f}, right {right:.2f} of {len(band)}")
    if "ndas" in given.suites:
        with tempfile.TemporaryDirectory() as folder:
            print_times(given.corpus / "ndas", Path(folder))


if __name__ == "__main__":
    main()
