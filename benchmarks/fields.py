"""Scores `leanpage extract`, with no endpoint, on suites whose truth is each file's fields.

Each suite is scored twice: with its schema, and with every field renamed and only its description kept.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

SCHEMAS = {"receipts": "receipt.json", "invoices": "invoice.json"}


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


def measure(suite: Path, schema: dict, scorer: Path, renames: bool, folder: Path) -> str:
    (folder / "schema.json").write_text(json.dumps(renamed(schema) if renames else schema), "utf-8")
    output = folder / "output"
    command = ["-m", "leanpage", "extract", suite / "input", "--schema", folder / "schema.json", "-o", output]
    subprocess.run([sys.executable, *command], check=False)
    for path in output.glob("[!.]*.json") if renames else ():
        stored = json.loads(path.read_bytes())
        path.write_text(json.dumps(stored | {"data": named_again(stored["data"], schema)}), "utf-8")
    return subprocess.run([sys.executable, scorer, suite, output], check=True, capture_output=True, text=True).stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("scorer", type=Path)
    parser.add_argument("schemas", type=Path, help=f"a folder with {' and '.join(SCHEMAS.values())}")
    parser.add_argument("--suites", default=",".join(SCHEMAS))
    given = parser.parse_args()
    for suite in given.suites.split(","):
        schema = json.loads((given.schemas / SCHEMAS[suite]).read_bytes())
        for renames in (False, True):
            with tempfile.TemporaryDirectory() as folder:
                scores = measure(given.corpus / suite, schema, given.scorer, renames, Path(folder))
            print(f"{suite}, {'renamed' if renames else 'as named'}: {scores.strip()}", flush=True)


if __name__ == "__main__":
    main()
