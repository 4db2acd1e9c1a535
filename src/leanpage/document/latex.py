"""The LaTeX of characters, and back from LaTeX to the letters and digits that it prints."""

import re
import unicodedata


def _commands(pairs: str) -> dict[str, str]:
    return {pair[0]: "\\" + pair[1:] for pair in pairs.split()}


GREEK = _commands(
    "αalpha βbeta γgamma δdelta εvarepsilon ϵepsilon ζzeta ηeta θtheta ϑvartheta ιiota κkappa ϰvarkappa λlambda "
    "µmu μmu νnu ξxi πpi ϖvarpi ρrho ϱvarrho σsigma ςvarsigma τtau υupsilon φvarphi ϕphi χchi ψpsi ωomega ΓGamma "
    "∆Delta ΔDelta ΘTheta ΛLambda ΞXi ΠPi ΣSigma ΥUpsilon ΦPhi ΨPsi \u2126Omega \u03a9Omega"
)
RELATIONS = {"=": "=", "<": "<", ">": ">", "≔": ":=", "≮": r"\not<", "≯": r"\not>", "≢": r"\not\equiv"} | _commands(
    "≤leq ≥geq ⩽leqslant ⩾geqslant ≦leqq ≧geqq ≠neq ≈approx ≡equiv ∼sim ≃simeq ≅cong ∝propto ≪ll ≫gg ≺prec ≻succ "
    "⪯preceq ⪰succeq ≲lesssim ≳gtrsim ≐doteq ≜triangleq ≍asymp ∈in ∉notin ∋ni ⊂subset ⊃supset ⊆subseteq ⊇supseteq "
    "⊊subsetneq ⊈nsubseteq ⊑sqsubseteq ⊒sqsupseteq ⊢vdash ⊣dashv ⊨models ⊥perp ⟂perp ∤nmid →to ←leftarrow "
    "↔leftrightarrow ⇒Rightarrow ⇐Leftarrow ⇔Leftrightarrow ↦mapsto ⟶longrightarrow ⟵longleftarrow ⟹implies ⟺iff "
    "⟸Longleftarrow ⟼longmapsto ↪hookrightarrow ↠twoheadrightarrow ⇌rightleftharpoons ↑uparrow ↓downarrow ⇑Uparrow "
    "⇓Downarrow ↗nearrow ↘searrow ⇀rightharpoonup ↽leftharpoondown ⊲triangleleft ⊳triangleright"
)
OPERATORS = {"+": "+", "−": "-", "-": "-", "–": "-", "∗": "*", "/": "/", "∕": "/"} | _commands(
    "±pm ∓mp ×times ÷div ·cdot ⋅cdot ∘circ ◦circ •bullet ∙bullet ⋆star ∩cap ∪cup ⊔sqcup ⊓sqcap ⊎uplus ∧wedge ∨vee "
    "⊕oplus ⊖ominus ⊗otimes ⊙odot ⋊rtimes ⋉ltimes ∖setminus \\setminus ⋄diamond ≀wr"
)
LARGE_OPERATORS = _commands(
    "∑sum ∏prod ∐coprod ∫int ∬iint ∭iiint ∮oint ⋃bigcup ⋂bigcap ⨆bigsqcup ⨄biguplus ⋀bigwedge ⋁bigvee ⨁bigoplus "
    "⨂bigotimes ⨀bigodot"
)
OPENERS = {"(": "(", "[": "[", "{": r"\{"} | _commands("⟨langle 〈langle \u2329langle ⌊lfloor ⌈lceil ⟦llbracket")
CLOSERS = {")": ")", "]": "]", "}": r"\}"} | _commands("⟩rangle 〉rangle \u232arangle ⌋rfloor ⌉rceil ⟧rrbracket")
BARS = {"|": "|", "∣": "|", "‖": r"\|", "∥": r"\|"}
ACCENTS = _commands(
    "ˆhat ^hat \u0302hat ˜tilde ~tilde \u0303tilde ¯bar \u0304bar ˉbar ˙dot \u0307dot ¨ddot \u0308ddot \u20d7vec "
    "ˇcheck \u030ccheck ˘breve \u0306breve ´acute \u0301acute `grave \u0300grave ˚mathring"
)
_OTHERS = {"′": "'", "″": "''", "’": "'", "∶": ":", "°": r"^{\circ}", "ℎ": "h", "ο": "o"} | _commands(
    "∞infty ∂partial ∇nabla ∀forall ∃exists ∄nexists ¬neg ∅emptyset ℓell ℏhbar ℵaleph ℶbeth ℘wp ℜRe ℑIm ∠angle "
    "△triangle □square ⊤top †dagger ‡ddagger …ldots ⋯cdots ⋮vdots ⋱ddots ıimath ȷjmath ♭flat ♯sharp ∴therefore "
    "## %% && __ $$"
)
SYMBOLS = GREEK | RELATIONS | OPERATORS | LARGE_OPERATORS | OPENERS | CLOSERS | BARS | _OTHERS
FUNCTIONS = frozenset(
    "arccos arcsin arctan arg cos cosh cot coth csc deg det dim exp gcd hom inf ker lg lim liminf limsup ln log max "  # noqa: SIM905
    "min Pr sec sin sinh sup tan tanh".split()
)

_TOKEN = re.compile(r"\\(?:begin|end)\s*\{[^{}]*\}(?:\s*\{[lcr| ]*\})?|\\[A-Za-z]+|\\.|\S", re.S)
_LONE_ROW = re.compile(r"\\begin\{array\}\{[lcr]+\}(.+)\\end\{array\}", re.S)
_PRINTED = {command: char for char, command in GREEK.items()} | {"\\" + name: name for name in FUNCTIONS}
_PRINTED |= {r"\varepsilon": "ε", r"\epsilon": "ε", r"\phi": "φ", r"\ell": "l", r"\bmod": "mod", r"\pmod": "mod"}


def tokens_of(latex: str) -> list[str]:
    return _TOKEN.findall(latex)


def joined(parts: list[str]) -> str:
    """With a space only where a command's name would otherwise run on."""
    text = ""
    for part in filter(None, parts):
        runs_on = part[0].isalpha() and re.search(r"\\[A-Za-z]+\Z", text[-24:])
        text += " " * bool(runs_on) + part
    return text


def printed(latex: str) -> str:
    """The letters and digits that the formula shows."""
    text = "".join(_PRINTED.get(token, "" if token[0] == "\\" else token) for token in tokens_of(latex))
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text)))


def is_balanced(latex: str) -> bool:
    """Whether every group, environment and \\left is closed."""
    closers: list[str] = []
    for token in tokens_of(latex):
        kind = token[:4] if token.startswith((r"\begin", r"\end")) else token
        if closer := {"{": "}", r"\beg": r"\end", r"\left": r"\right"}.get(kind):
            closers.append(closer)
        elif kind in ("}", r"\end", r"\right") and (not closers or closers.pop() != kind):
            return False
    return not closers


def as_text(text: str) -> str:
    """Words within a formula."""
    return r"\text{" + re.sub(r"[#$%&_{}]", r"\\\g<0>", re.sub(r"[\\^~]", " ", text)) + "}"


def tidied(latex: str) -> str:
    """A model's LaTeX without the spaces between its signs, and without an array around a single row."""
    parts: list[str] = []
    depth = 0  # of the braces within \text, where spaces count
    for token in re.findall(r"\\[A-Za-z]+|\\.|\s+|.", latex.strip(), re.S):
        if depth or (token == "{" and parts and parts[-1] in (r"\text", r"\mbox")):
            depth += (token == "{") - (token == "}")
        parts += [] if token.isspace() and not depth else [token]
    text = re.sub(r"\\text\{(?: \S)+ \}", lambda spelt: spelt[0].replace(" ", ""), joined(parts))
    text = re.sub(r"^(?:\\[ ,;]|\\q?quad\b ?)+|(?:(?<!\\)\\[ ,;]|\\q?quad)+$", "", text)
    text = re.sub(r"(?:\\\\)+(?=\\end)", "", text).replace(r"\sqrt{[}", r"\sqrt[")
    if (lone := _LONE_ROW.fullmatch(text)) and "&" not in lone[1] and "\\\\" not in lone[1]:
        braced = lone[1][:1] == "{" and lone[1][-1] == "}" and is_balanced(lone[1][1:-1])
        return lone[1][1:-1] if braced else lone[1]
    return text
