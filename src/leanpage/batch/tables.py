"""Tables with a row for each file of a run, and the pages that it read worst."""

from collections.abc import Iterator, Sequence

from leanpage.batch.destination import Destination
from leanpage.batch.ownership import Files, Results, diverted
from leanpage.batch.progress import WORST_PAGES, Figures, Outcome
from leanpage.batch.resume.inputs import NO_MARK, Identity
from leanpage.batch.resume.resuming import places_of
from leanpage.document.spreadsheet import BYTE_ORDER_MARK, csv_line
from leanpage.sources.remote import Url, is_url, local_path

SUMMARY_NAME = "leanpage-summary"
WORTH_NAMING = 0.95  # a page of higher quality is not named, though it be the worst
_COMMAND = "table"  # in the manifest
_COLUMNS = "file status pages troubled_pages quality worst_page worst_quality tokens cost currency messages"


def write_table(
    destination: Destination, name: str, files: Files, inputs: Sequence[str]
) -> tuple[list[str], list[str]]:
    """Returns where they lie, and what else to tell the user. It replaces only a table that shares an input."""
    folder, manifest, places = destination.folder, destination.manifest, list[str]()
    assert folder
    for given in inputs:  # it lies wherever one of its inputs does, so that the table of `bills/*.pdf` may grow
        places += [Url(given).shown] if is_url(given) else places_of(local_path(given).absolute(), folder)
    input_ = Identity("", tuple(dict.fromkeys(places)), NO_MARK)
    records = [record for record in manifest.records(_COMMAND, name) if record.input.is_at(input_)]
    file = records[0].id if records else manifest.add(_COMMAND, name, input_)
    manifest.move(file, input_)
    results = Results(folder, manifest, _COMMAND)
    stem = results.stem_for(input_, name, name, files)
    written, notes = results.write(file, input_, stem, files)
    destination.share_manifest(now=True)  # so that another machine knows the table as ours
    return list(map(folder.shown, written)), diverted(folder, name, stem) + notes


def summary_lines(outcomes: Sequence[Outcome]) -> Iterator[bytes]:
    yield BYTE_ORDER_MARK + csv_line(_COLUMNS.split())
    for outcome in outcomes:
        figures = outcome.figures or Figures()
        worst_quality, worst_page = figures.worst_pages[0] if figures.worst_pages else (None, None)
        known = [figures.troubled_pages, figures.quality, worst_page, worst_quality, figures.tokens, figures.cost]
        said = "; ".join(message.removeprefix(f"{outcome.name}: ") for message in outcome.messages)
        cells = known if outcome.figures else [None] * len(known)
        yield csv_line([outcome.name, outcome.word, outcome.pages, *cells, figures.currency, said])


def worst_pages(outcomes: Sequence[Outcome]) -> list[tuple[float, str, int]]:
    """The quality, file and number of each."""
    pages = (
        (quality, one.name, number) for one in outcomes if one.figures for quality, number in one.figures.worst_pages
    )
    return sorted(page for page in pages if page[0] < WORTH_NAMING)[:WORST_PAGES]
