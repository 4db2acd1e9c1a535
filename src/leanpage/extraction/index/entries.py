"""A question on a form, with its answer."""

from dataclasses import dataclass, field
from typing import NamedTuple

from leanpage.document.geometry import Box
from leanpage.extraction.findings import Evidence
from leanpage.extraction.index.form_page import FormPage

CONTEXT_EMS = 12  # how far above an entry its section's heading may stand
CONTEXT_PIECES = 14


class Caption(NamedTuple):
    text: str
    weight: float = 1.0  # how surely it names this entry


@dataclass(slots=True, eq=False)
class Entry:
    form: FormPage
    box: Box  # on the straightened page
    captions: list[Caption]
    value: str | bool  # lines are parted by line feeds
    evidence: Evidence
    names: tuple[str, ...] = ()  # a widget's own, for a schema that repeats them
    groups: tuple[str, ...] = ()  # the names of the widget's parents, or the question above a checkbox
    options: list["Entry"] = field(default_factory=list)  # the checkboxes of a choice; `value` names the ticked
    is_fixed: bool = False  # it is surely the place of its answer, even if empty
    is_boxed: bool = False  # it is print under a caption, and no widget or checkbox

    @property
    def label(self) -> str:
        return self.captions[0].text if self.captions else ""

    def context(self) -> list[Caption]:
        """The print above it, which says whose name or which country is meant. Nearer counts for more."""
        em, box = self.form.em, self.box
        area = Box(0, box.top - CONTEXT_EMS * em, box.right, box.center_y)
        pieces = [piece for piece in self.form.index.touching(area) if piece.has_words]
        distances = [((box.top - one.box.top + max(box.left - one.box.right, 0) / 6) / em, one) for one in pieces]
        distances.sort(key=lambda pair: pair[0])
        near = [Caption(piece.text, 1 - max(ems, 0) / (3 * CONTEXT_EMS)) for ems, piece in distances[:CONTEXT_PIECES]]
        return [*map(Caption, self.groups), *near]
