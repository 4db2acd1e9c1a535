"""An empty Word document on A4, with the styles that leanpage uses."""

from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.shared import Mm, Pt, RGBColor

from leanpage.document.model import Metadata
from leanpage.writers.word.runs import for_xml

PAPER, _MARGIN = (Mm(210), Mm(297)), Mm(22)
WIDTH, HEIGHT = (side - 2 * _MARGIN for side in PAPER)  # of the text


def blank(metadata: Metadata | None) -> Any:
    file = docx.Document()
    properties, section = file.core_properties, file.sections[0]
    properties.title, properties.author = (
        for_xml(text or "")[:255] for text in ((metadata.title, metadata.author) if metadata else ("", ""))
    )
    properties.comments = ""
    section.page_width, section.page_height = PAPER
    section.left_margin = section.right_margin = section.top_margin = section.bottom_margin = _MARGIN

    def style(name: str, type_: WD_STYLE_TYPE = WD_STYLE_TYPE.PARAGRAPH, /, **font: object) -> Any:
        added: Any = file.styles.add_style(name, type_)
        added.base_style = file.styles["Normal"] if type_ is WD_STYLE_TYPE.PARAGRAPH else None
        for property_, value in font.items():
            setattr(added.font, property_, value)
        return added

    for tight in (
        style("Table Text", size=Pt(10)),
        style("Table Heading", size=Pt(10), bold=True),
        style("Footnote Text", size=Pt(9)),
    ):
        tight.paragraph_format.space_after = Pt(2)
    style("Figure Text", size=Pt(9))
    style("Code", name="Courier New", size=Pt(9.5))
    style("Formula", name="Courier New")
    style("LaTeX", WD_STYLE_TYPE.CHARACTER, name="Courier New")
    style("Footnote Reference", WD_STYLE_TYPE.CHARACTER, superscript=True)
    style("Hyperlink", WD_STYLE_TYPE.CHARACTER, underline=True).font.color.rgb = RGBColor(5, 99, 193)
    style("Warning", bold=True).font.color.rgb = RGBColor(192, 0, 0)
    return file
