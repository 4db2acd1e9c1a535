"""The one way from a document to its fields, for the library, the command and the server."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from leanpage.document.model import DocumentData, Page, Status, Usage
from leanpage.document.pixels import Pixels
from leanpage.errors import ModelError, UsageError
from leanpage.extraction.assembly import admitted, assembled
from leanpage.extraction.checks import cross_checked
from leanpage.extraction.debits import with_debit_signs
from leanpage.extraction.embedded import invoices_in, read_file_data, without_debited
from leanpage.extraction.encoders.running import Encoders, Waiting
from leanpage.extraction.engine import may_be_english, read_fields
from leanpage.extraction.findings import Findings, Problem
from leanpage.extraction.invoices.credit_notes import with_credit_signs
from leanpage.extraction.merging import claims_of, merged
from leanpage.extraction.normal import conventions_of
from leanpage.extraction.result import Extraction
from leanpage.extraction.schema import Schema
from leanpage.extraction.served.planning import Plan, plan_for
from leanpage.extraction.settings import FieldSettings
from leanpage.extraction.splitting import documents_in, page_range
from leanpage.extraction.tables.arrays import read_arrays
from leanpage.extraction.text import PageText, texts_of
from leanpage.extraction.typesetting import Typeset
from leanpage.options import Options
from leanpage.pipeline.pictures import PagePictures

if TYPE_CHECKING:
    from leanpage.vlm.model import ModelClient

CODE_SCALE = 3.0  # pixels a point, at which the smallest QR codes on invoices can be read
_MOST_LISTED = 12  # documents of a file


@dataclass(frozen=True, slots=True)
class FoundFields:
    """A worker's part of an extraction. The caller's Pydantic class, which a worker lacks, is applied afterwards."""

    source: str
    findings: Findings
    usage: Usage
    review_below: float

    def extraction(self, schema: Schema) -> Extraction:
        return assembled(self.findings, schema, self.source, self.usage, self.review_below)


def for_extraction(options: Options) -> Options:
    """The embedded model only transcribes, so without a server there is none to ask. Raises UsageError."""
    mode, vlm = options.reading.mode, options.vlm
    if not vlm.endpoint and mode != "fast" and (mode == "full" or vlm.model):
        raise UsageError(
            "only a served model can be asked for fields; give --endpoint, or leave out --mode and --model"
        )
    return options if vlm.endpoint else options.updated(mode="fast")


def readings_of(
    document: DocumentData,
    pictures: PagePictures | None,
    schema: Schema,
    settings: FieldSettings,
    waiting: Waiting,
    splits: bool = False,
) -> list["CheapReading"]:
    """Of each document in the file if it `splits`, and else of the first. A saved document has no `pictures`."""
    typeset = Typeset(document)
    texts = texts_of(typeset.document)
    parts = documents_in(typeset.document, texts, settings.languages, typeset.starts)
    pictures, by_page = None if typeset.is_changed else pictures, {id(text.page): text for text in texts}

    def reading_of(part: DocumentData) -> CheapReading:
        own = [by_page[id(page)] for page in part.pages]
        return CheapReading(part, own, typeset, pictures, schema, settings, waiting)

    if splits or len(parts) == 1:
        return list(map(reading_of, parts))
    ranges = (page_range([page.number for page in typeset.originals(part)]) for part in parts[:_MOST_LISTED])
    listed = ", ".join(ranges) + " and more" * (len(parts) > _MOST_LISTED)
    message = (
        f"the file holds {len(parts)} documents, on pages {listed}; only the first was read, and --split reads each"
    )
    first = reading_of(parts[0])
    first.problems.append(Problem((), "several_documents", message))
    return [first]


class CheapReading:
    """One document's fields, as far as they cost nothing."""

    def __init__(
        self,
        document: DocumentData,
        texts: list[PageText],
        typeset: Typeset,
        pictures: PagePictures | None,
        schema: Schema,
        settings: FieldSettings,
        waiting: Waiting,
    ) -> None:
        self.document, self._pictures, self._schema, self._settings = document, pictures, schema, settings
        self._typeset, self.pages = typeset, typeset.originals(document)
        self._texts, self.problems = texts, _page_problems(self.pages)
        self._conventions, wanted = conventions_of(self._texts, settings.languages), schema.wanted
        stated = read_file_data(document, self._texts, wanted, self._conventions, self._pixels)
        self._sources = [admitted(stated, schema)]
        claims = claims_of(self._sources[0], wanted)
        if not all(claims[one.path].is_exact for one in wanted):
            self._sources += [admitted(found, schema) for found in self._from_print(waiting)]
        self._findings = merged(self._sources, wanted)

    def plan(self, asks_all: bool) -> Plan:
        """What a served model would be asked."""
        wanted = self._schema.wanted
        checked = cross_checked(self._findings, wanted, self._texts, self._conventions)
        checked.settled = {path for source in self._sources for path in source.settled}
        checked.leads = {path: leads for source in self._sources for path, leads in source.leads.items()}
        return plan_for(checked, wanted, self._texts, self._settings.review_below, asks_all, self._pictures is not None)

    def completed(self, model: "ModelClient | None") -> FoundFields:
        document, texts, wanted = self.document, self._texts, self._schema.wanted
        findings, usage = self._findings, Usage()
        if model:
            from leanpage.extraction.served.asking import FieldQuery

            query = FieldQuery(model, self._schema, document.source, self._pictures, self._conventions)
            findings = query.completed(findings, self.plan(self._settings.mode == "full"))
            usage = query.usage
        invoices = list(invoices_in(document))
        findings = with_debit_signs(without_debited(findings, wanted, invoices), wanted, texts)
        findings, of_credit = with_credit_signs(
            findings, wanted, texts, any(one.is_credit_note for one in invoices[:1])
        )
        findings = cross_checked(findings, wanted, texts, self._conventions)
        values = {at: replace(one, evidence=self._typeset.located(one.evidence)) for at, one in findings.values.items()}
        findings = replace(findings, values=values, problems=self.problems + of_credit + findings.problems)
        return FoundFields(document.source, findings, usage, self._settings.review_below)

    def _from_print(self, waiting: Waiting) -> list[Findings]:
        def read(encoders: Encoders | None) -> list[Findings]:
            return [
                one(self._texts, self._schema.wanted, self._conventions, encoders) for one in (read_fields, read_arrays)
            ]

        if self._settings.mode != "fast" and may_be_english(self._texts):
            try:
                return read(Encoders(waiting))
            except ModelError as error:
                self.problems.append(Problem((), "source", f"fields were matched by their words alone: {error}"))
        return read(None)

    def _pixels(self, number: int) -> Pixels | None:
        page = next(page for page in self.document.pages if page.number == number)
        if self._pictures is None or not page.width:
            return None
        return self._pictures.upright(page, CODE_SCALE if page.unit == "pt" else 1.0)


def _page_problems(pages: list[Page]) -> list[Problem]:
    troubled = (page for page in pages if page.status in (Status.DEGRADED, Status.FAILED))
    return [Problem((), "page", f"page {page.number} {page.status}: {page.reason}") for page in troubled]
