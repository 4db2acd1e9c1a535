"""The one way from a file to its fields, behind every door."""

from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack

from leanpage.conversion.document import Document
from leanpage.conversion.options import Arguments, Options, resolve_options
from leanpage.conversion.pictures import PagePictures
from leanpage.conversion.pipeline import convert_with, opened_model
from leanpage.conversion.saved import is_saved_document, saved_document, with_chosen_pages
from leanpage.document.model import DocumentData, Status, Usage
from leanpage.document.pixels import Pixels
from leanpage.errors import UsageError
from leanpage.extraction.assembly import admitted, assembled
from leanpage.extraction.checks import cross_checked
from leanpage.extraction.embedded import read_file_data
from leanpage.extraction.findings import Findings, Problem
from leanpage.extraction.forms import read_form_fields
from leanpage.extraction.items import read_items
from leanpage.extraction.merging import claims_of, merged
from leanpage.extraction.normal import conventions_of
from leanpage.extraction.page import read_page_fields
from leanpage.extraction.result import Extraction
from leanpage.extraction.schema import Schema, load_schema
from leanpage.extraction.text import texts_of
from leanpage.sources.opening import Source, name_of, rereadable

if TYPE_CHECKING:
    from leanpage.inference.asking import Asker

CODE_SCALE = 3.0  # pixels a point, at which the smallest QR codes on invoices can be read


def extract(source: Source | Document, schema: Any, **options: Unpack[Arguments]) -> Extraction:
    """Read the fields of a schema from a PDF, a picture, a Document or its saved JSON. The call is one run.

    `schema` is JSON Schema or the path of its file, a Pydantic class, a preset's name, or a list such as
    ["number", "date:date"]. It takes the options of `convert`, and raises what that raises.
    """
    wanted, resolved = load_schema(schema), resolve_options(**options)
    with opened_model(for_extraction(resolved)) as model:
        if isinstance(source, Document):
            extraction = extract_with(with_chosen_pages(source, resolved), None, wanted, resolved, model)
        else:
            name, source = name_of(source), rereadable(source)
            extraction = extract_with(document_of(source, resolved, name), source, wanted, resolved, model)
        warnings = model.meter.problems() if model else ()
    extraction.problems.extend({"path": "", "kind": "source", "message": warning} for warning in warnings)
    return extraction


def for_extraction(options: Options) -> Options:
    """The options to open the model with. The embedded one only transcribes, so without a server there is none."""
    if not options.endpoint and options.mode != "fast" and (options.mode == "full" or options.model):
        raise UsageError(
            "only a served model can be asked for fields; give --endpoint, or leave out --mode and --model"
        )
    return options if options.endpoint else replace(options, mode="fast")


def document_of(source: Source, options: Options, name: str) -> Document:
    """A saved document, or else the cheap reading: a model is paid for fields alone."""
    if is_saved_document(source):
        return with_chosen_pages(saved_document(source, name), options)
    return convert_with(source, replace(options, mode="fast"), name, None)


def extract_with(
    document: DocumentData, source: Source | None, schema: Schema, options: Options, model: "Asker | None"
) -> Extraction:
    """`source` is a path or bytes, and gives the pages' pictures. `model` is opened with `for_extraction`'s options."""
    texts, wanted, usage = texts_of(document), schema.wanted, Usage()
    conventions, problems = conventions_of(texts, options.lang), _page_problems(document)
    original = None if source is None or is_saved_document(source) else source
    with closing(PagePictures(original, options.password, document.source)) as pictures:

        def pixels(number: int) -> Pixels | None:
            page = next(page for page in document.pages if page.number == number)
            if original is None or page.status is Status.FAILED:
                return None
            return pictures.upright(page, CODE_SCALE if page.unit == "pt" else 1.0)

        sources = [admitted(read_file_data(document, wanted, conventions, pixels), schema)]
        claims = claims_of(sources[0], wanted)
        if not all(claims[one.path].is_exact for one in wanted):
            readers = (read_form_fields, read_page_fields, read_items)
            sources += [admitted(read(texts, wanted, conventions), schema) for read in readers]
        findings = merged(sources, wanted)
        if model and original is None:
            problems.append(Problem((), "model", "the model was not asked: a saved document has no pictures to show"))
        elif model:
            from leanpage.extraction.served.asking import Inquiry

            inquiry = Inquiry(model, schema, pictures, conventions)
            checked = cross_checked(findings, wanted, texts, conventions)
            empty = {path for path in sources[0].settled if not claims[path].values and not claims[path].problems}
            findings = inquiry.completed(findings, checked, texts, empty, options.mode == "full")
            usage = inquiry.usage
    findings = cross_checked(findings, wanted, texts, conventions)
    return assembled(Findings(findings.values, problems + findings.problems), schema, document.source, usage)


def _page_problems(document: DocumentData) -> list[Problem]:
    return [
        Problem((), "page", f"page {page.number} {page.status}: {page.reason}")
        for page in document.pages
        if page.status in (Status.DEGRADED, Status.FAILED)
    ]
