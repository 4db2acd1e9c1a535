"""LaTeX in Markdown and in HTML. It may come from a model, so it is trusted no more than a page's text."""

import re
from html import escape, unescape
from typing import Any

from leanpage.document.model import Block

_LONGEST = 20_000  # characters converted to MathML
# What the converter lacks, and what looks the same.
_STAND_INS = {
    r"\begin{aligned}": r"\begin{array}{rl}",
    r"\begin{gathered}": r"\begin{array}{c}",
    r"\end{aligned}": r"\end{array}",
    r"\end{gathered}": r"\end{array}",
    r"\arg": r"\operatorname{arg}",
    r"\llbracket": "⟦",
    r"\rrbracket": "⟧",
}
_UNKNOWN = re.compile("|".join(map(re.escape, _STAND_INS)))
_ELEMENTS = frozenset(
    "mrow mi mn mo mtext mspace msub msup msubsup munder mover munderover mfrac msqrt mroot mtable mtr mtd mstyle "  # noqa: SIM905
    "mpadded mphantom menclose".split()
)
_ATTRIBUTES = frozenset(
    "mathvariant stretchy fence form accent linethickness columnalign displaystyle scriptlevel width minsize maxsize "  # noqa: SIM905
    "movablelimits notation".split()
)


def inline_markdown(latex: str) -> str:
    return f"${_inert(latex)}$"


def display_markdown(block: Block) -> str:
    number = re.sub(r"[^\w.'′-]", "", block.marker or "")
    tag = rf" \tag{{{number}}}" if number else ""
    return f"$${_inert(block.text)}{tag}$$"


def _inert(latex: str) -> str:
    """The same formula, with nothing that ends it early or that plain Markdown would take for a tag or link."""
    latex = re.sub(r"\\.|[$`]", lambda m: {"$": r"\$", "`": "'", r"\`": "'"}.get(m[0], m[0]), " ".join(latex.split()))
    latex = re.sub(r"<(?=[A-Za-z/!?])|\](?=[(:\[])", r"\g<0> ", latex)
    return latex + "{}" * (latex.endswith("\\") or not latex)


def mathml(latex: str, display: bool) -> str:
    """Browsers draw MathML without a script. What cannot be converted is shown as its source."""
    from latex2mathml.converter import convert_to_element

    try:
        known = _UNKNOWN.sub(lambda match: _STAND_INS[match[0]], latex)
        element = convert_to_element(known, display="block" if display else "inline") if len(latex) < _LONGEST else ()
        body = "".join(map(_written, element))
    except Exception:  # its errors share no base class
        body = ""
    if not body:
        return f'<code class="math">{escape(latex, quote=False)}</code>'
    source = f'<annotation encoding="application/x-tex">{escape(latex, quote=False)}</annotation>'
    mode = ' display="block"' if display else ""
    return f"<math{mode}><semantics><mrow>{body}</mrow>{source}</semantics></math>"


def _written(element: Any) -> str:
    """The library's own writer leaves text unescaped, and passes on links and styles."""
    tag = element.tag if element.tag in _ELEMENTS else "mrow"
    attributes = "".join(f' {name}="{escape(value)}"' for name, value in element.items() if name in _ATTRIBUTES)
    text = escape(unescape(element.text or ""), quote=False)
    return f"<{tag}{attributes}>{text}{''.join(map(_written, element))}</{tag}>"
