"""`leanpage models`."""

from typing import Annotated

import typer

from leanpage.cli.console import say
from leanpage.cli.flags import reporting_errors
from leanpage.errors import UsageError
from leanpage.terminal import table_lines

models = typer.Typer(invoke_without_command=True, rich_markup_mode=None)
_OCR = "pp-ocrv6-small"


@models.callback()
def list_models(context: typer.Context) -> None:
    """List the models with licence, size and state, or fetch one ahead of time."""
    if context.invoked_subcommand:
        return
    from leanpage.extraction.encoders.models import ENCODERS
    from leanpage.ocr.networks import shipped_bytes
    from leanpage.vlm.engines import hub
    from leanpage.vlm.engines.granite.model import GRANITE_DOCLING
    from leanpage.vlm.profiles.choosing import built_in
    from leanpage.vlm.profiles.granite import GRANITE

    ocr_bytes = shipped_bytes()
    fetched = {GRANITE.name: GRANITE_DOCLING} | {encoder.name: encoder.hub for encoder in ENCODERS}
    rows = [
        ("NAME", "SIZE", "STATE", "LICENCE"),
        (_OCR, _megabytes(ocr_bytes), "bundled" if ocr_bytes else "missing", "Apache-2.0"),
        *(
            (name, _megabytes(one.size_bytes), "downloaded" if hub.local_folder(one) else "not downloaded", one.licence)
            for name, one in fetched.items()
        ),
        *(
            (profile.name, "", "needs --endpoint", "; ".join(filter(None, (profile.licence, profile.restrictions))))
            for profile in built_in().values()
            if profile.name != GRANITE.name
        ),
    ]
    typer.echo("\n".join(table_lines(rows, are_figures=False)))


@models.command()
def pull(name: Annotated[str, typer.Argument(metavar="[NAME]", help="As listed.")] = "granite-docling") -> None:
    """Download a model, or check and repair it, so that it works offline."""
    from leanpage.extraction.encoders.models import ENCODERS
    from leanpage.vlm import embedded
    from leanpage.vlm.profiles.granite import GRANITE

    with reporting_errors():
        if name.lower() == _OCR:
            say(f"{_OCR} comes with the rapidocr package, and needs no download")
        elif name.lower() in (GRANITE.name, GRANITE.repo.lower()):
            say(f"{GRANITE.name} is ready in {embedded.pull()}")
        elif encoder := next((one for one in ENCODERS if name.lower() in (one.name, one.hub.repo.lower())), None):
            say(f"{encoder.name} is ready in {embedded.pull(encoder.hub)}")
        else:
            names = ", ".join((GRANITE.name, *(one.name for one in ENCODERS)))
            raise UsageError(f"there is no model {name!r} to pull; there are {names}")


def _megabytes(count: int) -> str:
    return f"{count / 1e6:.0f} MB"
