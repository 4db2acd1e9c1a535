"""Joins the model of a run to the pages of one file."""

from contextlib import suppress

from leanpage.conversion.hard.regions import with_regions_read
from leanpage.conversion.hard.sheet import Sheet
from leanpage.conversion.hard.whole_page import page_forecast, read_whole
from leanpage.errors import ModelError
from leanpage.inference.asking import Asker
from leanpage.inference.meter import Place
from leanpage.inference.questions import Forecast
from leanpage.layout.draft import Draft


class Rereader:
    """Has the model read each page in part or whole, and keeps what the whole would have cost."""

    def __init__(self, model: Asker, mode: str, file: str) -> None:
        self._model, self._file = model, file
        self._read = read_whole if mode == "full" else with_regions_read
        self._pages: list[tuple[Place, Forecast]] = []

    def __call__(self, sheet: Sheet) -> list[Draft]:
        place = Place(self._file, sheet.number, sheet.language())
        with suppress(ModelError):  # with no server to say what it has, there is no saving to speak of
            self._pages.append((place, page_forecast(sheet, self._model.profile(), is_sent=self._read is read_whole)))
        return self._read(sheet, self._model, place)

    def close(self) -> None:
        self._model.record_pages(self._pages)
