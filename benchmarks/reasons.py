"""What each reason to call the embedded model gains, and what it costs.

    python benchmarks/reasons.py CORPUS SCORER [--suites olm-math,...]

CORPUS and SCORER are as for run.py. A suite is read without a model, and then once for each reason that it gives rise
to, with the model asked for that reason alone.
"""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from unittest.mock import patch

from tools import keeps_furniture, score

import leanpage
from leanpage.pipeline import model_reader

SUITES = "olm-math,olm-old-math,olm-columns,olm-tables,olm-margins,tables,tables-latex,formulas,scans"


def read(files: Iterable[Path], reason: str | None, outputs: Path) -> tuple[int, dict[str, list[Path]]]:
    """The tokens spent, and a file for each region that routing picks, by its reason."""
    tokens, picked, route = 0, defaultdict(list), model_reader.regions_of

    def chosen(page: model_reader.OpenPage) -> list[model_reader.ModelRegion]:
        regions = [(region.reason.partition(":")[0], region) for region in route(page)]
        for name, _ in regions:
            picked[name].append(path)
        return [region for name, region in regions if name == reason]

    with patch.object(model_reader, "regions_of", chosen), leanpage.Converter(mode="auto", no_cache=True) as converter:
        for path in files:
            document = converter.convert(path)
            markdown = document.to_markdown(include_headers_footers=keeps_furniture(path.parents[1].name))
            (outputs / f"{path.stem}.md").write_text(markdown, "utf-8")
            tokens += document.usage.input_tokens + document.usage.output_tokens
    return tokens, picked


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("scorer", type=Path)
    parser.add_argument("--suites", default=SUITES)
    given = parser.parse_args()
    print("| Suite | Reason | Regions | Tokens | Score without | Gain |\n|---|---|---|---|---|---|")
    for suite in (given.corpus / name for name in given.suites.split(",")):
        with tempfile.TemporaryDirectory() as scratch:
            _, picked = read(sorted((suite / "input").iterdir()), None, outputs := Path(scratch))
            cheap = {path: path.read_bytes() for path in outputs.iterdir()}
            without = score(suite, outputs, given.scorer)
            for reason, files in picked.items():
                tokens, _ = read(dict.fromkeys(files), reason, outputs)
                gain = score(suite, outputs, given.scorer) - without
                print(
                    f"| `{suite.name}` | {reason} | {len(files)} | {tokens:,} | {without:.3f} | {gain:+.3f} |",
                    flush=True,
                )
                for path, markdown in cheap.items():
                    path.write_bytes(markdown)


if __name__ == "__main__":
    main()
