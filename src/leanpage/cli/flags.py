"""The options that several commands share."""

import inspect
import logging
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from inspect import Parameter
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from leanpage.cli.console import say
from leanpage.errors import LeanpageError, UsageError
from leanpage.executors.first_worker import ONE_THREAD
from leanpage.writers.registry import writer_named, writer_names

if TYPE_CHECKING:
    from leanpage.extraction.schema import Schema
    from leanpage.options import Options


def option(metavar: str, help_: str) -> Any:
    return typer.Option(metavar=metavar, help=help_)


Inputs = Annotated[list[str], typer.Argument(metavar="INPUT...", help="Files, folders, URLs, or - for standard input.")]
Output = Annotated[
    str | None, typer.Option("--output", "-o", metavar="DIR", help="Write here, mirroring the inputs. May be a URL.")
]
SchemaFile = Annotated[str | None, option("FILE", "JSON Schema, or invoice, receipt, id-card or vat-invoice-cn.")]
FieldList = Annotated[str | None, option("a,b:date,c:number", "The fields, in place of a schema; or a .txt or .csv.")]
ReviewBelow = Annotated[str | None, option("CHANCE", "List a field that is less likely right. Default: 0.8.")]
Split = Annotated[bool, typer.Option("--split", help="A result for each document in a file: NAME-1.json and so on.")]
To = Annotated[str | None, option(",".join(writer_names()), "Formats to write. Default: md.")]
Mode = Annotated[str | None, option("fast|auto|full", "A model reads nothing, the hard regions (default), or all.")]
Pages = Annotated[str | None, option("1-5,9", "Pages to read, counted from 1.")]
Lang = Annotated[str | None, option("CODE,...", "The languages of the documents, such as de, en-US or Chinese.")]
Furniture = Annotated[
    bool | None,
    typer.Option("--include-headers-footers/--no-headers-footers", help="Show them. JSON always has them."),
]
PageMarkers = Annotated[bool | None, typer.Option("--page-markers", help="In Markdown, <!-- page N --> before each.")]
ChunkTokens = Annotated[str | None, option("N", "The most tokens of a chunk. Without it, 2,000 characters.")]
ChunkOverlap = Annotated[str | None, option("N", "Tokens that a chunk repeats of the one before. Default: 0.")]
Tokenizer = Annotated[str | None, option("NAME", "For chunks: a hub id, or a tokenizer.json. Default: an estimate.")]
Password = Annotated[str | None, option("P", "For encrypted PDFs; or set LEANPAGE_PASSWORD.")]
Encoding = Annotated[str | None, option("NAME", "Of text files that are not Unicode, such as cp1252 or gbk.")]
Precision = Annotated[str | None, option("auto|f32", "auto uses 8-bit integers and bf16 where the CPU has them.")]
Device = Annotated[str | None, option("cpu|gpu", "gpu runs OCR on an Intel GPU. That is untested.")]
ModelsDir = Annotated[str | None, option("DIR", "PP-OCR models and Tesseract packs for further scripts.")]
MinQuality = Annotated[str | None, option("SHARE", "A page with fewer right words is degraded. Default: 0.8.")]
Model = Annotated[str | None, option("NAME", "A profile or a model's id. Default: the server's, or the embedded one.")]
ImageScale = Annotated[
    str | None, option("FACTOR", "Scales the pictures that a model sees, from 0.25 to 2. Default: 1.")
]
WeightBits = Annotated[str | None, option("16|8|4", "Of the embedded model's weights. Default: 8.")]
Endpoint = Annotated[list[str] | None, option("URL", "An OpenAI-compatible server, ending in /v1. May be repeated.")]
Concurrency = Annotated[str | None, option("N", "Requests at once. Default: 8.")]
Timeout = Annotated[str | None, option("SECONDS", "The longest wait for a token. Default: 120.")]
PriceInput = Annotated[str | None, option("AMOUNT", "For a million input tokens, such as 0.10 or '0.7 CNY'.")]
PriceOutput = Annotated[str | None, option("AMOUNT", "For a million output tokens.")]
PriceRequest = Annotated[str | None, option("AMOUNT", "For a request.")]
PriceHour = Annotated[str | None, option("AMOUNT", "For an hour of the server's time.")]
Budget = Annotated[str | None, option("AMOUNT", "The most that this run may cost.")]
BudgetTokens = Annotated[str | None, option("N", "The most tokens that this run may use.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Tag = Annotated[str | None, option("TEXT", "Marks this run in the ledger.")]
NoCache = Annotated[bool | None, typer.Option("--no-cache/--cache", help="Neither reuse nor keep a model's answers.")]
Workers = Annotated[str | None, option("N", "Worker processes. Default: as many as the cores and memory allow.")]
PageTimeout = Annotated[str | None, option("SECONDS", "The longest that a page may take, a model aside. Default: 180.")]
Ray = Annotated[str | None, option("ADDRESS", "Read the pages on this Ray cluster: HOST:PORT, or auto.")]
Progress = Annotated[str | None, option("auto|plain|json|none", "How progress is shown on standard error.")]
Force = Annotated[bool, typer.Option("--force", help="Also redo the files that an earlier run has finished.")]

Group = Mapping[str, object]
_Command = TypeVar("_Command", bound=Callable[..., None])
# Those that only reach `options_of`, and so need no parameter of their own.
READING = {
    "pages": Pages,
    "lang": Lang,
    "password": Password,
    "encoding": Encoding,
    "ocr_precision": Precision,
    "ocr_device": Device,
    "models_dir": ModelsDir,
    "min_quality": MinQuality,
}
RENDERING = {
    "page_markers": PageMarkers,
    "chunk_tokens": ChunkTokens,
    "chunk_overlap": ChunkOverlap,
    "tokenizer": Tokenizer,
}
MODEL = {"model": Model, "image_scale": ImageScale, "weight_bits": WeightBits}
SERVED = {"endpoint": Endpoint, "concurrency": Concurrency, "timeout": Timeout}
PRICES = {
    "price_input": PriceInput,
    "price_output": PriceOutput,
    "price_request": PriceRequest,
    "price_hour": PriceHour,
}
SPENDING = {"budget": Budget, "budget_tokens": BudgetTokens, "tag": Tag}
RUNNING = {
    "no_cache": NoCache,
    "workers": Workers,
    "page_timeout": PageTimeout,
    "ray": Ray,
    "progress": Progress,
}

# These are no options of the library.
_OWN = ("inputs", "output", "overlay", "force", "as_json", "monthly", "schema", "fields", "tables", "rows", "split")


def taking(*groups: Group) -> Callable[[_Command], _Command]:
    """Gives a command the options of these groups, but for any that it declares itself. They arrive in its `**_`."""

    def extend(command: _Command) -> _Command:
        *own, _ = inspect.signature(command).parameters.values()
        shared = {name: kind for group in groups for name, kind in group.items() if name not in command.__annotations__}
        more = [Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=kind) for name, kind in shared.items()]
        command.__signature__ = inspect.Signature([*own, *more])  # type: ignore[attr-defined]
        return command

    return extend


def options_of(parameters: Mapping[str, Any], defaults: Mapping[str, Any] | None = None) -> "Options":
    from leanpage.options import resolve_options

    # Libraries warn of odd files in their own words; the user gets one line of ours.
    logging.getLogger().addHandler(logging.NullHandler())
    os.environ.update(ONE_THREAD | dict(os.environ))
    given = {name: value for name, value in parameters.items() if name not in _OWN and value != ()}
    options = resolve_options(defaults, **given)
    # These two are known only further up than `options`.
    for name in options.output.to:
        writer_named(name)
    if options.vlm.profiles:
        from leanpage.vlm.settings import profiles_of

        profiles_of(options.vlm)
    return options


def schema_of(schema: str | None, fields: str | None) -> "Schema":
    from leanpage.extraction.schema import load_fields, load_schema

    if (schema is None) == (fields is None):
        raise UsageError("give either --schema FILE or --fields a,b:date,c:number")
    return load_schema(schema) if fields is None else load_fields(fields)


@contextmanager
def reporting_errors() -> Iterator[None]:
    try:
        yield
    except LeanpageError as error:
        say(str(error))
        raise typer.Exit(error.exit_status) from None
