"""Word's XML, for what python-docx does not offer or is slow at."""

from typing import Any

from docx.oxml import OxmlElement
from docx.oxml.ns import qn


def element(tag: str, *children: Any, **attributes: object) -> Any:
    made = OxmlElement(f"w:{tag}", {qn(f"w:{name}"): str(value) for name, value in attributes.items()})
    made.extend(children)
    return made


def paragraph(style: str | None, *properties: Any) -> Any:
    return element("p", element("pPr", *[element("pStyle", val=style)] * bool(style), *properties))
