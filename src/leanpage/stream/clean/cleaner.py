"""The cleaning filters, in their order."""

from leanpage.stream.clean.markers import Controls, Markers
from leanpage.stream.clean.spacing import Spacing
from leanpage.stream.clean.wrapping import Wrapping
from leanpage.stream.filters import TextFilter, flush
from leanpage.stream.result import Note
from leanpage.stream.stages import Clean, Json, Markdown, Structure


class Cleaner:
    def __init__(self, settings: Clean, structure: Structure | None) -> None:
        # The JSON parser passes over chatter and fences itself, as only it knows where a string ends.
        before_json = isinstance(structure, Json)
        self._controls = Controls(before_json)
        self._markers = Markers(settings, before_json)
        self._wrapping = wrapping = Wrapping(settings, isinstance(structure, Markdown))
        steps: list[tuple[TextFilter, bool]] = [
            (self._controls, settings.controls),
            (self._markers, settings.special_tokens or settings.thinking),
            (wrapping, (settings.preambles or settings.fences) and not before_json),
            (Spacing(lambda: wrapping.wraps_code), settings.white_space and not before_json),
        ]
        self._filters = [step for step, wanted in steps if wanted]

    def feed(self, text: str) -> str:
        for step in self._filters:
            if not (text := step.feed(text)):
                break
        return text

    def finish(self) -> str:
        return flush(self._filters)

    def repairs(self) -> list[Note]:
        steps = (self._controls, self._markers, self._wrapping)
        return [Note(f"removed {what}") for step in steps for what in sorted(step.removed)]

    def problems(self) -> list[Note]:
        return [Note("the answer ended inside a thought")] if self._markers.ended_in_thought else []
