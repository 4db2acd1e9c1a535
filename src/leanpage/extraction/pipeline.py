"""The one way from a document to its fields, behind every door."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from leanpage.document.model import DocumentData, Status, Usage
from leanpage.document.pixels import Pixels
from leanpage.errors import UsageError
from leanpage.extraction.assembly import admitted, assembled
from leanpage.extraction.checks import cross_checked
from leanpage.extraction.embedded import invoices_in, read_file_data, without_debited
from leanpage.extraction.encoders.running import Encoders
from leanpage.extraction.engine import read_fields
from leanpage.extraction.findings import Findings, Problem
from leanpage.extraction.invoices.credit_notes import with_credit_signs
from leanpage.extraction.invoices.items import read_items
from leanpage.extraction.merging import claims_of, merged
from leanpage.extraction.normal import conventions_of
from leanpage.extraction.result import Extraction
from leanpage.extraction.schema import Schema
from leanpage.extraction.text import texts_of
from leanpage.options import Options
from leanpage.options.groups import ReadingOptions
from leanpage.pipeline.pictures import PagePictures

if TYPE_CHECKING:
    from leanpage.vlm.model import ModelClient

CODE_SCALE = 3.0  # pixels a point, at which the smallest QR codes on invoices can be read


@dataclass(frozen=True, slots=True)
class FoundFields:
    """A worker's part of an extraction. The caller's Pydantic class, which a worker lacks, is applied afterwards."""

    source: str
    findings: Findings
    usage: Usage

    def extraction(self, schema: Schema) -> Extraction:
        return assembled(self.findings, schema, self.source, self.usage)


def for_extraction(options: Options) -> Options:
    """The embedded model only transcribes, so without a server there is none to ask. Raises UsageError."""
    mode, vlm = options.reading.mode, options.vlm
    if not vlm.endpoint and mode != "fast" and (mode == "full" or vlm.model):
        raise UsageError(
            "only a served model can be asked for fields; give --endpoint, or leave out --mode and --model"
        )
    return options if vlm.endpoint else options.updated(mode="fast")


def find_fields(
    document: DocumentData,
    pictures: PagePictures | None,
    schema: Schema,
    options: ReadingOptions,
    model: "ModelClient | None",
) -> FoundFields:
    """A saved document has no `pictures`."""
    texts, wanted, usage = texts_of(document), schema.wanted, Usage()
    conventions, problems = conventions_of(texts, options.lang), _page_problems(document)

    def pixels(number: int) -> Pixels | None:
        page = next(page for page in document.pages if page.number == number)
        if pictures is None or page.status is Status.FAILED:
            return None
        return pictures.upright(page, CODE_SCALE if page.unit == "pt" else 1.0)

    sources = [admitted(read_file_data(document, wanted, conventions, pixels), schema)]
    claims = claims_of(sources[0], wanted)
    if not all(claims[one.path].is_exact for one in wanted):
        sources.append(
            admitted(read_fields(texts, wanted, conventions, Encoders() if options.mode != "fast" else None), schema)
        )
        sources.append(admitted(read_items(texts, wanted, conventions), schema))
    findings = merged(sources, wanted)
    if model and pictures:
        from leanpage.extraction.served.asking import FieldQuery

        query = FieldQuery(model, schema, document.source, pictures, conventions)
        checked = cross_checked(findings, wanted, texts, conventions)
        empty = {path for path in sources[0].settled if not claims[path].values and not claims[path].problems}
        findings = query.completed(findings, checked, texts, empty, options.mode == "full")
        usage = query.usage
    elif model:
        problems.append(Problem((), "model", "the model was not asked: a saved document has no pictures to show"))
    invoices = list(invoices_in(document))
    findings = without_debited(findings, wanted, invoices)
    findings, of_credit = with_credit_signs(findings, wanted, texts, any(one.is_credit_note for one in invoices[:1]))
    findings, problems = cross_checked(findings, wanted, texts, conventions), problems + of_credit
    return FoundFields(document.source, Findings(findings.values, problems + findings.problems), usage)


def _page_problems(document: DocumentData) -> list[Problem]:
    problems = []
    for page in document.pages:
        if page.status in (Status.DEGRADED, Status.FAILED):
            problems.append(Problem((), "page", f"page {page.number} {page.status}: {page.reason}"))
        if any(block.box is None for block in page.blocks):
            problems.append(Problem((), "page", f"page {page.number}: text without a box was not searched"))
    return problems
