"""`leanpage tokens`."""

import io
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from leanpage.cli import flags
from leanpage.cli.console import say, write_result
from leanpage.errors import ExitStatus, InputError, LeanpageError, cause_of

if TYPE_CHECKING:
    from leanpage.options import Options

_TEXT_ENDINGS = (".txt", ".text", ".md", ".markdown")  # of the text files that are taken from a folder


def tokens(
    context: typer.Context,
    inputs: Annotated[list[str], typer.Argument(metavar="FILE...", help="Text files, documents, folders, or -.")],
    as_json: flags.AsJson = False,
    tokenizer: Annotated[
        list[str] | None,
        typer.Option("--tokenizer", "--model", metavar="NAME,...", help="Profiles, hub ids or tokenizer.json files."),
    ] = None,
    monthly: Annotated[
        int, typer.Option(metavar="PAGES", min=1, max=10**12, help="The volume to project to.")
    ] = 10_000,
    price_input: flags.PriceInput = None,
    price_output: flags.PriceOutput = None,
    price_request: flags.PriceRequest = None,
    price_hour: flags.PriceHour = None,
    tokens_per_second: Annotated[
        str | None, typer.Option(metavar="N", help="That a GPU writes, over all requests. Default: 500.")
    ] = None,
    encoding: flags.Encoding = None,
    pages: flags.Pages = None,
    lang: flags.Lang = None,
    password: flags.Password = None,
    models_dir: flags.ModelsDir = None,
) -> None:
    """Count characters and tokens by language and tokenizer, and say which way of billing is the cheapest.

    Exit status: 0 all files counted, 1 none, 2 wrong usage, 3 some.
    """
    with flags.reporting_errors():
        from leanpage.evaluation.billing import EXAMPLE
        from leanpage.evaluation.token_counts import counted, tokenizers_for
        from leanpage.evaluation.token_report import TokenReport
        from leanpage.vlm.settings import price_of

        given = {name: value for name, value in context.params.items() if name != "tokenizer"}
        names = [name.strip() for listed in tokenizer or () for name in listed.split(",") if name.strip()]
        options = flags.options_of(given | {"model": names[0] if len(names) == 1 else None})
        tokenizers, price, problems = tokenizers_for(names, options), price_of(options.cost) or EXAMPLE, list[str]()
        texts = _texts(inputs, options, problems)
        files = [counted(name, text, count, tokenizers, options.reading.lang) for name, text, count in texts]
        for problem in problems:
            say(problem)
        if not files:
            raise typer.Exit(ExitStatus.NOTHING_USABLE)
        report = TokenReport(files, tokenizers, price, monthly, options.cost.tokens_per_second)
        text = json.dumps(report.as_data(), ensure_ascii=False) + "\n" if as_json else "".join(report.as_text())
        write_result(text.encode(errors="replace"))
        raise typer.Exit(ExitStatus.PARTIAL if problems else ExitStatus.OK)


def _texts(inputs: list[str], options: "Options", problems: list[str]) -> Iterator[tuple[str, str, int | None]]:
    """Each file's name, its text, and its pages if it is a document."""
    from leanpage.sources.opening import name_of
    from leanpage.sources.registry import has_known_suffix

    for given in dict.fromkeys(inputs):
        found = sorted(Path(given).rglob("[!.]*")) if Path(given).is_dir() else None
        known = (path for path in found or () if has_known_suffix(path.suffix) or path.suffix.lower() in _TEXT_ENDINGS)
        paths = list(filter(Path.is_file, known))
        problems += [f"{given}: the folder holds no text file, PDF or picture"] * (found is not None and not paths)
        for path in [Path(given)] if found is None else paths:
            name = "stdin" if given == "-" else name_of(path)
            try:
                text, pages = _read(None if given == "-" else path, name, options, problems)
                if not text.strip():
                    raise InputError("there is no text in it")
                yield name, text, pages
            except LeanpageError as error:
                problems.append(f"{name}: {str(error).removeprefix(f'{name}: ')}")
            except OSError as error:
                problems.append(f"{name}: cannot be read: {cause_of(error)}")


def _read(path: Path | None, name: str, options: "Options", problems: list[str]) -> tuple[str, int | None]:
    from leanpage.evaluation.decoding import MOST_BYTES, decoded
    from leanpage.sources.flowing import TEXTS
    from leanpage.sources.opening import sample_of
    from leanpage.sources.registry import has_known_suffix, recognise

    with path.open("rb") if path else sys.stdin.buffer as stream:
        data, ending = stream.read(MOST_BYTES + 1), path.suffix.lower() if path else ""
        format_ = recognise(sample_of(io.BytesIO(data), name))
        is_text = format_ in TEXTS or ending in _TEXT_ENDINGS  # it is counted as it stands, with its markup
        if is_text or not (format_ or has_known_suffix(ending)):
            return decoded(data, options.reading.encoding), None
        source = path if path and path.is_file() else data + stream.read()
    from leanpage.api.converter import InternalConverter
    from leanpage.executors.inputs import input_of

    cheap = options.updated(mode="fast")
    with InternalConverter(cheap) as converter, converter.open(input_of(source, name), None) as conversion:
        pages = conversion.document().pages
    if unsound := [page for page in pages if page.reason]:
        problems.append(f"{name}: text may be missing from {len(unsound)} of {len(pages)} pages: {unsound[0].reason}")
    return "".join(f"{block.text}\n" for page in pages for block in page.blocks if block.text), len(pages)
