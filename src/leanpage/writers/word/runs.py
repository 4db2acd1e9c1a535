"""Text with its marks, as Word's runs."""

import re
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.ns import qn

from leanpage.document.bidi import has_leftward_letters, reads_from_right
from leanpage.document.model import Mark, MarkStyle
from leanpage.document.text import LOWERED
from leanpage.writers.inline import note_name, safe_url, styled_pieces
from leanpage.writers.word.elements import element

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_BY_DIRECTION = re.compile(r"[A-Za-z][A-Za-z0-9 .,'-]*[A-Za-z0-9]|[A-Za-z]|[^A-Za-z]+")
_PROPERTIES: dict[MarkStyle, tuple[str, dict[str, str]]] = {  # in the order that Word wants
    MarkStyle.BOLD: ("b", {}),
    MarkStyle.ITALIC: ("i", {}),
    MarkStyle.STRUCK: ("strike", {}),
    MarkStyle.SUPERSCRIPT: ("vertAlign", {"val": "superscript"}),
    MarkStyle.SUBSCRIPT: ("vertAlign", {"val": "subscript"}),
}


def for_xml(text: str) -> str:
    return _NOT_XML.sub("", text)


class Runs:
    """Those of one part of the file, since each part lists its own links."""

    def __init__(self, part: Any, notes: Mapping[str, int]) -> None:
        """`notes` has the id of each footnote that may be cited, by its name."""
        self._part, self._notes, self._links = part, notes, dict[str, str]()
        self._cited: dict[str, int] = {}

    def fill(self, paragraph: Any, text: str, marks: Sequence[Mark] = ()) -> Any:
        is_leftward = has_leftward_letters(text)
        if is_leftward and reads_from_right([text]):
            paragraph[0].append(element("bidi"))
        for link, run in groupby(styled_pieces(text, marks), lambda piece: piece[1].get(MarkStyle.LINK)):
            parent = paragraph
            if link:
                paragraph.append(parent := element("hyperlink"))
                parent.set(qn("r:id"), self._link(link.url or ""))
            for note, pieces in groupby(run, lambda piece: piece[1].get(MarkStyle.FOOTNOTE)):
                if note and (name := note_name(note)) in self._notes:
                    parent.append(self._reference(name))
                    continue
                for piece, styles in pieces:
                    parent.extend(
                        _run(one, styles) for one in (_BY_DIRECTION.findall(piece) if is_leftward else [piece])
                    )
        return paragraph

    def _link(self, url: str) -> str:
        if url not in self._links:
            self._links[url] = f"link{len(self._links) + 1}"
            self._part.rels.add_relationship(RELATIONSHIP_TYPE.HYPERLINK, safe_url(url), self._links[url], True)
        return self._links[url]

    def _reference(self, name: str) -> Any:
        """Word lets a note be cited once. Later marks show its number."""
        run = element("r", element("rPr", element("rStyle", val="FootnoteReference")))
        if name in self._cited:
            run.text = str(self._cited[name])
        else:
            self._cited[name] = len(self._cited) + 1
            run.append(element("footnoteReference", id=self._notes[name]))
        return run


def _run(text: str, styles: Mapping[MarkStyle, Mark]) -> Any:
    named = "Hyperlink" if MarkStyle.LINK in styles else "LaTeX" if MarkStyle.MATH in styles else None
    properties = [element("rStyle", val=named)] if named else []
    chosen = dict(one for style, one in _PROPERTIES.items() if style in styles)
    properties += (element(tag, **attributes) for tag, attributes in chosen.items())
    properties += [element("rtl")] if has_leftward_letters(text) else []
    run = element("r", element("rPr", *properties)) if properties else element("r")
    run.text = for_xml(text.translate(LOWERED) if MarkStyle.SUPERSCRIPT in styles else text)
    return run
