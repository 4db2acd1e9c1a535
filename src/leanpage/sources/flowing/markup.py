"""What single HTML elements mean. Pure."""

import itertools
import re
from collections.abc import Iterator
from typing import TypeAlias

from lxml import etree

from leanpage.document.model import Kind, MarkStyle
from leanpage.document.numerals import numeral
from leanpage.sources.flowing.runs import Style

Element: TypeAlias = etree._Element

HEADINGS = {f"h{level}": level for level in range(1, 7)}
LISTS = frozenset(("ul", "ol", "menu"))
_OTHER_BLOCKS = """address article aside blockquote body caption center dd details div dl dt fieldset figcaption figure
footer form header hr legend li main nav p pre section summary table tbody td tfoot th thead tr"""
BLOCKS = LISTS.union(HEADINGS, _OTHER_BLOCKS.split())
_UNSHOWN = frozenset(
    "head title script style template svg iframe object audio video canvas datalist rp rt".split()  # noqa: SIM905
)
_HIDING = re.compile(r"display\s*:\s*none|visibility\s*:\s*(?:hidden|collapse)|mso-hide\s*:\s*all", re.I)
_STYLES = {
    MarkStyle.BOLD: (("b", "strong"), re.compile(r"font-weight\s*:\s*(?:bold|[6-9]00)")),
    MarkStyle.ITALIC: (("i", "em"), re.compile(r"font-style\s*:\s*italic")),
    MarkStyle.STRUCK: (("s", "strike", "del"), re.compile("line-through")),
    MarkStyle.SUPERSCRIPT: (("sup",), re.compile(r"vertical-align\s*:\s*super|(?<![\w-])top\s*:\s*-0?\.[2-5]\d*em")),
    MarkStyle.SUBSCRIPT: (("sub",), re.compile(r"vertical-align\s*:\s*sub|(?<![\w-])top\s*:\s*0?\.[2-5]\d*em")),
}
_KINDS = {"pre": Kind.CODE, "caption": Kind.CAPTION, "figcaption": Kind.CAPTION, "nav": Kind.HEADER}
_ROLES = {"navigation": Kind.HEADER, "doc-pageheader": Kind.HEADER, "doc-pagefooter": Kind.FOOTER}
_NOTE_CLASSES = {"footnote-ref", "sdfootnoteanc", "sdendnoteanc"}  # as Markdown and LibreOffice write them
_BACK_CLASSES = {"footnote-backref", "footnote-back", "sdfootnotesym", "sdendnotesym"}
_SCRIPTS = {"msup": "{}^{{{}}}", "msub": "{}_{{{}}}", "msubsup": "{}_{{{}}}^{{{}}}"}
_LATEX = _SCRIPTS | {
    "mover": _SCRIPTS["msup"],
    "munder": _SCRIPTS["msub"],
    "munderover": _SCRIPTS["msubsup"],
    "mfrac": r"\frac{{{}}}{{{}}}",
    "mroot": r"\sqrt[{1}]{{{0}}}",
}


def classes_of(element: Element) -> set[str]:
    return set(element.get("class", "").split())


def text_of(element: Element) -> str:
    return etree.tostring(element, method="text", encoding="unicode", with_tail=False)


def is_hidden(element: Element) -> bool:
    """Only what an element says of itself counts, since a style sheet may hide it on some screens alone."""
    if element.tag in _UNSHOWN or not element.attrib:
        return element.tag in _UNSHOWN
    is_way_back = element.get("role") == "doc-backlink" or bool(classes_of(element) & _BACK_CLASSES)
    hides = element.get("hidden") is not None or element.get("aria-hidden") == "true"
    # Pages hide their MathML behind a picture of it.
    return (is_way_back or hides or bool(_HIDING.search(element.get("style", "")))) and not _wraps_math(element)


def _wraps_math(element: Element) -> bool:
    return len(element) == 1 and element[0].tag == "math"


def styles_of(element: Element) -> tuple[Style, ...]:
    css = element.get("style", "").lower()
    found = [
        (style, None) for style, (tags, rule) in _STYLES.items() if element.tag in tags or (css and rule.search(css))
    ]
    url = element.get("href", "").strip() if element.tag == "a" else ""
    return (*found, (MarkStyle.LINK, url)) if url and not url.startswith("#") else tuple(found)


def apply_style_sheet(root: Element, css: str) -> None:
    """Only its rules for a class of span, by which word processors mark raised, struck and bold text."""
    rules = dict[str, str]()
    for rule in re.sub(r"(?s)/\*.*?(?:\*/|$)", "", css).split("}"):
        selectors, _, declared = rule.partition("{")
        kept = ";".join(found[0] for _, pattern in _STYLES.values() if (found := pattern.search(declared.lower())))
        for selector in selectors.split(",") if kept and "{" not in declared else ():
            rules[selector.strip().removeprefix("span")] = kept
    for span in root.iter("span") if rules else ():
        span.set(
            "style",
            ";".join([*(rules.get(f".{name}", "") for name in sorted(classes_of(span))), span.get("style", "")]),
        )


def kind_of(element: Element) -> Kind | None:
    """If it decides the kind of the text in it."""
    if element.tag == "footer" and not any(
        True for _ in element.iterancestors("article", "section", "main", "blockquote")
    ):
        return Kind.FOOTER
    return (
        Kind.HEADING if element.tag in HEADINGS else _KINDS.get(str(element.tag)) or _ROLES.get(element.get("role", ""))
    )


def cited_note(element: Element) -> str | None:
    """The id of the note that a link is the mark of."""
    if element.tag != "a" or not (url := element.get("href", "")).startswith("#"):
        return None
    around = classes_of(element).union(*map(classes_of, itertools.islice(element.iterancestors(), 1)))
    is_mark = element.get("role") == "doc-noteref" or element.get("epub:type") == "noteref"
    return url[1:] if is_mark or around & _NOTE_CLASSES else None


def whole_number(element: Element, name: str, default: int) -> int:
    value = element.get(name, "").strip()
    return int(value) if value.isdecimal() and len(value) < 10 else default


def markers_of(list_: Element) -> Iterator[str]:
    if list_.tag != "ol":
        return itertools.repeat("•")
    return (f"{numeral(n, list_.get('type', '1'))}." for n in itertools.count(whole_number(list_, "start", 1)))


def latex_of(math: Element) -> str:
    """The source that MathML carries, or else its structure."""
    stated = (text_of(one) for one in math.iter("annotation") if "tex" in one.get("encoding", "").lower())
    return " ".join((next(stated, None) or math.get("alttext") or _latex(math, 0)).split())


def _latex(element: Element, depth: int) -> str:
    if not len(element) or depth > 100:
        text = re.sub(r"[{}%&#_$]", r"\\\g<0>", text_of(element).strip())
        return rf"\text{{{text}}}" if element.tag == "mtext" else text
    parts = [_latex(child, depth + 1) for child in element if not str(child.tag).startswith("annotation")]
    if element.tag in _LATEX:
        return _LATEX[str(element.tag)].format(*parts, "", "", "")
    joined = {"mtable": r" \\ ", "mtr": " & "}.get(str(element.tag), " ").join(parts)
    return {"msqrt": rf"\sqrt{{{joined}}}", "mtable": rf"\begin{{matrix}}{joined}\end{{matrix}}"}.get(
        str(element.tag), joined
    )


def is_layout_table(table: Element, rows: list[list[Element]]) -> bool:
    """Mail and old web pages place their text with tables. Those say nothing of rows and columns."""
    role, cells = table.get("role"), [cell for row in rows for cell in row]
    if role in ("presentation", "none") or len(cells) < 2:
        return True
    if role == "table" or any(cell.tag == "th" for cell in cells):
        return False
    holds_pages = next(table.iterdescendants("table", *HEADINGS), None) is not None
    return holds_pages or all(len(row) < 2 for row in rows)
