"""What a font's name and flags say about its text."""

import ctypes
import re

from leanpage.document.content import Font
from leanpage.sources.pdf import native

# PDF 32000-1, table 123
_ITALIC_FLAG, _FORCE_BOLD_FLAG = 1 << 6, 1 << 18
_BOLD = re.compile(
    r"bold|black|heavy|demi(?!l)|semib|medi(?!um)|[-,.](bd|b|bi|sb|smbd|hv)(it|cn)?$|^(cm|sf|ec)(ss)?bx|^cmb\d"
    r"|^cmmib|^r?[tp]xbmi|^eu[rfs]b",
    re.I,
)
_PLAIN = re.compile(r"regu|roman|light|book|normal|thin|^cm|^sf[rt]", re.I)
_ITALIC = re.compile(r"ital|obli|(?-i:It(MT)?$)|^(cm|sf|ec)(bx)?(ti|sl)|[-.]b?i$", re.I)
_MONOSPACE = re.compile(
    r"mono(?!type)|courier|consol|menlo|monaco|typewriter|^(cm|sf|ec|tx)tt|nimbusmon|code(pro|-|$)", re.I
)
_MATH = re.compile(
    r"math|^(cm|lm|r?[tp]x|n[tp]x|new[tp]x)b?(mi|sy|ex)|^eu([rfs][mb]|ex)|^ms[ab]m|^mt2?(mi|sy|ex)|^mt-?extra|^rmtmi"
    r"|^kp-.*-m-|^(rsfs|stmary|esint|wasy|bbm|dsrom|mnsymbol|euclid(symbol|extra|fraktur))",
    re.I,
)
_BOLD_WEIGHT = 600

# Symbol fonts without a Unicode map give these codes, bare or moved up to U+F000.
_WINGDINGS = {
    0x6C: "●", 0x6E: "■", 0x6F: "☐", 0x70: "☐", 0x71: "☐", 0x72: "☐", 0x75: "◆", 0x76: "❖", 0x77: "◆", 0x78: "☒",
    0x9F: "•", 0xA1: "○", 0xA7: "▪", 0xA8: "☐", 0xD8: "➢", 0xE0: "→", 0xE8: "➔", 0xFB: "✗", 0xFC: "✓", 0xFD: "☒",
    0xFE: "☑",
}  # fmt: skip
_WINGDINGS_2 = {0x4F: "✗", 0x50: "✓", 0x51: "☒", 0x52: "☑", 0x53: "☒", 0x54: "☒", 0x97: "•", 0xA3: "☐"}
_SYMBOL = {
    **{code: chr(code) for code in range(0x20, 0x40)},
    **dict(zip(range(0x41, 0x5B), "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ", strict=True)),
    **dict(zip(range(0x61, 0x7B), "αβχδεφγηιϕκλμνοπθρστυϖωξψζ", strict=True)),
    0x2D: "−", 0x5B: "[", 0x5D: "]", 0xA2: "′", 0xA3: "≤", 0xA5: "∞", 0xAE: "→", 0xB0: "°", 0xB1: "±", 0xB3: "≥",
    0xB4: "×", 0xB6: "∂", 0xB7: "•", 0xB8: "÷", 0xB9: "≠", 0xBB: "≈", 0xD6: "√", 0xD7: "⋅", 0xE5: "∑", 0xF2: "∫",
}  # fmt: skip
# The mathabx fonts name their signs as letters. Each string has what PDFium gives, or what the glyph shows.
_MATHABX = {
    "texmatha": (
        '!"$%125789:;?@BDEHJKPQRXYZ[\\^_`abdpqrstuvwxyz{}¨«\xad¯´¸»ÀÁÐÑÒÓÕØÝÞáâéðñòóôùĂăĄąĎďĘĚěĹőŒŕŸŹˆ˘˙˚˛˜˝–—‘‚“”„‰‹␣',
        "≪≫⊢⊣′″♭♯∞∝†‡√∀∂∃∄∅⊤⊥∈∋∉∩∪⊎⊓⊔∧∨+⊖⊗⊙()[]{}⟦⟧⟨⟩∖/‖⋅≈\u0338∓−⋊≃≲≳←→↑↓↗↔−↦⇀↽⇌⇐⇒⇑"
        "⇓⇔=⊂<⊃>⊆≤⊈⊇≥⊊≦↘≧⊲⊳×±⋉∗⋄÷∘≅≍⊕•=≡∼≠⋆¬",
    ),
    "texmathb": (
        "69:=rstuăąĎĚĺľ˝–",
        "∴˙¨∠⌈⌉⌊⌋≺≻⊑⊒⪯⪰□≔",
    ),
    "texmathx": (
        '!"#$%&()*+,-./@ABCDEFGPQRSTUVWXYZ[\\]^_`abcdfilpqrsxyz|}~¡¨«¯´¸»¿ÀÂÄàâä'
        "ÿĂĄĆčĎďĘĚěğıĳľłřśŞşšŢţŤťŮűŹźżŽžȷˆˇ˘˙˚˛˜˝–—’‚“”„‰‹›␣",
        "{{{⎧⎩⎨}}}}⎫⎭⎬⎪⟨⟨⟨⟨⟩⟩⟩⟩⌈⌈⌈⌈⌉⌉⌉⌉⌊⌊⌊⌊⌋⌋⌋⌋(√√√√]⎥⎥ˆˇ˜¯ˆˆˆˇˇˇ∭⎜[)()⎢∮⨁⨂⨀⨁⨂⨀"
        "∑˜˜˜⋂¯⋃¯¯⨄⨆]∬⋀⋁∑∏⋂∫∐⨄∭⋃∬⨆∮⋀∏∫⋁∐](|))⎜⎟(⎜⎢⎢⎪⎟[[[]⎟‖{",
    ),
}
_SYMBOL_AREA = 0xF000


def describe(handle: int) -> Font:
    buffer = ctypes.create_string_buffer(256)
    native.font_name(handle, buffer, len(buffer))
    name = buffer.value.decode("utf-8", "replace").rpartition("+")[2]
    flags = max(native.font_flags(handle), 0)
    return Font(
        name=name or f"unnamed {handle}",
        bold=bool(_BOLD.search(name) or flags & _FORCE_BOLD_FLAG),
        italic=bool(_ITALIC.search(name) or flags & _ITALIC_FLAG),
        monospace=bool(_MONOSPACE.search(name)),
        math=bool(_MATH.search(name)),
    )


def stated_weight(handle: int, font: Font) -> int:
    """0 where the name already says plain. PDFium derives it from the stem width, which writers fill in carelessly."""
    weight = native.font_weight(handle)
    return weight if 0 < weight <= 1000 and not (font.math or _PLAIN.search(font.name)) else 0


def is_heavier(weight: int, usual_weight: int) -> bool:
    return weight >= max(_BOLD_WEIGHT, 1.25 * usual_weight)


def symbol(font: Font, code: int) -> str | None:
    """The character that a symbol font draws for a code, if this is such a font."""
    name = font.name.lower().replace(" ", "").replace("-", "")
    moved = _SYMBOL_AREA <= code <= _SYMBOL_AREA + 0xFF
    if name[:8] in _MATHABX and code < 0x3000:
        named, shown = _MATHABX[name[:8]]
        return shown[at] if (at := named.find(chr(code))) >= 0 else None
    if code == 0x1EB and font.math:  # Ghostscript's name for this Greek letter
        return "ϵ"
    if code & 0xFF == 0x20 and moved:
        return " "
    if ("wingdings" in name or "webdings" in name) and (moved or 0x20 < code <= 0xFF):
        return (_WINGDINGS_2 if "wingdings2" in name else _WINGDINGS).get(code & 0xFF, "•")
    if moved and ("symbol" in name or code & 0xFF in (0xB7, 0xA7)):
        return _SYMBOL.get(code & 0xFF, "•")
    return None


def misnames_ascii(font: Font) -> bool:
    return "dings" in font.name or font.name.startswith("TeX-math")


def is_pictorial(font: Font) -> bool:
    return bool(re.search("dings|dingbat|symbol|awesome|icon", font.name, re.I))
