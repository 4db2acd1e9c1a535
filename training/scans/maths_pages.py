"""Textbooks and papers set by LaTeX. Each formula has a colour of its own, too dark to see, which gives its box."""

import random
import re
from pathlib import Path
from string import ascii_letters

from training.layout.printing import print_tex
from training.layout.wording import CITATIONS, Wording

SHADES = 20  # of each channel; a formula's blue is never 0
FAMILIES = ["pnc", "pnc", "pbk", "bch", "ppl", "ptm", "phv", "pcr", "cmdh"]
PACKAGES = ["", "", "", "lmodern", "mathptmx", "mathpazo", "txfonts", "pxfonts"]
GREEK = "alpha beta gamma delta theta lambda mu pi rho sigma tau phi varphi psi omega xi eta varepsilon Delta Omega"
RELATIONS = ["="] * 22 + ["<", ">", r"\le ", r"\ge ", r"\ne ", r"\approx ", r"\equiv ", r"\to ", r"\in ", r"\subset "]
OPERATORS = ["+"] * 12 + ["-"] * 12 + [r"\pm ", r"\times ", r"\cdot ", r"\div ", "/", ":", r"\cup ", r"\otimes "]
LINKS = ["and", "or", "if", "where", "then", "is", "of", "by", "to", "be", "for", "a", "at", "in", "as", "when", "so"]
LEADS = ["Let", "Hence", "If", "or", "and", "Then", r"\textit{E.g.}", r"\textit{i.e.}", "Ex. #.", "whence", "Solve"]


class Algebra:
    """Random formulas. A school book's have few signs, and a paper's have them all."""

    def __init__(self, chance: random.Random) -> None:
        self.pick, self.chance, self.is_plain = chance.choice, chance.random, chance.random() < 0.55
        self.thin, self.has_old_digits = self.pick(["", "", r"\,"]), self.chance() < 0.12

    def number(self) -> str:
        digits = str(int(10 ** (self.chance() * self.pick([1, 1, 1, 2, 2, 4]))))
        return rf"\oldstylenums{{{digits}}}" if self.has_old_digits else digits

    def letter(self) -> str:
        if self.chance() < (0.05 if self.is_plain else 0.25):
            return f"\\{self.pick(GREEK.split())} "
        letter = self.pick(self.pick(["x", "xyz", "abc", "abcdefghijklmnpqrstuvw", "ABCDEFGHKLMNOPQRSTVX"]))
        if self.chance() < (0.02 if self.is_plain else 0.15):
            style = self.pick(["mathbf", "mathrm", "hat", "bar", "tilde", "vec", "dot", "mathcal", "mathbb"])
            return rf"\{style}{{{letter.upper() if style in ('mathcal', 'mathbb') else letter}}}"
        return letter

    def script(self) -> str:
        short = [self.pick("2223345"), self.pick("012"), self.pick("ijknmx")] * 4
        return self.pick([*short, f"{self.pick('nmk')}{self.pick('+-')}1", "-1", r"\frac12", self.letter() + "j"])

    def factor(self, depth: int) -> str:
        inner = self.sum(depth - 1, self.pick([1, 2, 2, 3])) if depth > 0 and self.chance() < 0.4 else None
        if inner is None:
            base = self.letter()
        else:
            other, name = self.sum(depth - 1, self.pick([1, 1, 2])), self.pick(["sin", "cos", "tan", "log", "exp"])
            forms = [rf"\left({inner}\right)", rf"\{self.pick(['', 'd'])}frac{{{inner}}}{{{other}}}"] * 4
            forms += [f"{self.pick('fFguP')}({self.letter()})", rf"\{name} {self.letter()}", rf"\sqrt{{{inner}}}"] * 2
            forms += [f"[{inner}]", rf"\{{{inner}\}}", f"|{inner}|", rf"\overline{{{inner}}}", f"f({inner},{other})"]
            forms += [rf"\dfrac{{d{self.letter()}}}{{d{self.pick('xt')}}}", rf"\tfrac1{self.pick('2348')}"]
            large = self.pick([r"\int", r"\int", r"\sum", r"\sum", r"\prod", r"\lim"])
            limits = self.pick(["", f"_{{{self.letter()}=1}}^{{{self.script()}}}", r"_0^\infty "])
            forms += [f"{large}{limits} {inner}"] * (1 if self.is_plain else 4)
            base = self.pick(forms)
        base = f"{{{base}}}" if inner else base
        scripts = [f"^{{{self.script()}}}"] * 5 + [f"_{{{self.script()}}}"] * (1 if self.is_plain else 5) + ["'"]
        return base + self.pick([*scripts, *[""] * (30 if inner else 9)])

    def term(self, depth: int) -> str:
        factors = [self.factor(depth) for _ in range(self.pick([0, 1, 1, 1, 1, 1, 2, 2]))]
        return self.thin.join([self.number()] * (not factors or self.chance() < 0.35) + factors)

    def sum(self, depth: int, terms: int) -> str:
        signs = OPERATORS[:28] if self.is_plain else OPERATORS
        first = "-" * (self.chance() < 0.1) + self.term(depth)
        return first + "".join(self.pick(signs) + self.term(depth) for _ in range(terms - 1))

    def matrix(self) -> str:
        size, kind = self.pick([2, 2, 3]), self.pick(["vmatrix", "vmatrix", "pmatrix", "bmatrix", "cases"])
        across = 2 if kind == "cases" else size
        rows = ["&".join(self.sum(0, self.pick([1, 1, 1, 2])) for _ in range(across)) for _ in range(size)]
        return rf"\begin{{{kind}}}" + r"\\".join(rows) + rf"\end{{{kind}}}"

    def formula(self, longest: int) -> str:
        sides = [self.sum(self.pick([0, 1, 1, 2]), self.pick(range(1, longest + 1))) for _ in range(2)]
        if longest > 2 and self.chance() < 0.08:
            return f"{self.pick([self.letter(), self.matrix()])}={self.matrix()}"
        relation = self.pick(RELATIONS[:25] if self.is_plain else RELATIONS)
        ends = [self.letter() + relation + sides[0], sides[0] + relation + self.pick(["0", self.number()])]
        return self.pick([*ends, *ends, relation.join(sides), relation.join(sides), sides[0], relation + sides[0]])


class Book:
    def __init__(self, chance: random.Random) -> None:
        self.chance, self.pick, self.count = chance, chance.choice, 0
        self.text, self.algebra = Wording(chance, "en"), Algebra(chance)
        self.density = chance.choice([0.05, 0.3, 0.6, 0.8])

    def words(self, template: str | list[str]) -> str:
        return re.sub(r"[$%&#_]", r"\\\g<0>", self.text.fill(template)).encode("ascii", "ignore").decode()

    def marked(self, formula: str, is_display: bool = False) -> str:
        self.count += 1
        shade = f"{self.count % SHADES},{self.count // SHADES % SHADES},{1 + self.count // SHADES**2 % (SHADES - 1)}"
        style = r"\displaystyle " * is_display
        return rf"\mbox{{\textcolor[RGB]{{{shade}}}{{${style}{formula}$}}}}"

    def inline(self) -> str:
        algebra = self.algebra
        forms = [algebra.letter(), algebra.factor(1), self.pick("OAP") + self.pick("BCXQ"), algebra.formula(3)]
        return self.marked(self.pick([*forms, algebra.formula(1), algebra.formula(2), algebra.formula(2)]))

    def sentence(self) -> str:
        if self.chance.random() > self.density:
            plain = [["{sentence}"] * 6, CITATIONS, ["{phrase} ## - ## {word} (##/###; #.# to #.#), {url} {code}."]]
            mark = self.pick([""] * 6 + [rf"\textsuperscript{{{self.text.count()}}}", r" (\S\,12)"])
            return self.words(self.pick(self.pick([plain[:1], plain[:1], plain]))) + mark
        parts = [self.words("{phrase}")]
        for _ in range(self.pick([1, 1, 2, 3, 4])):
            link = self.pick([self.pick(LINKS), self.pick(LINKS), self.words("{word} of the {word}"), ""])
            parts += [self.inline() + self.pick(["", "", ","] if link else [",", ";"]), link]
        return " ".join(parts[: self.pick([-1, len(parts)])]).rstrip(",; ") + "."

    def row(self) -> str:
        return self.marked(self.algebra.formula(self.pick([2, 3, 4])), is_display=True) + self.pick(["", ",", "."])

    def display(self) -> str:
        lead = rf"\rlap{{{self.words(LEADS)}}}" * (self.chance.random() < 0.3)
        number = rf"\llap{{({self.text.count()})}}" * (self.chance.random() < 0.3)
        joint = self.pick([r"\quad ", r"\qquad ", rf"\quad {self.pick(LINKS)}\quad "])
        start = self.pick([r"\hfil", r"\hfil", rf"\hspace{{{self.chance.randint(4, 9)}em}}"])
        rows = [joint.join(self.row() for _ in range(self.pick([1, 1, 1, 2]))) for _ in range(self.pick([1, 1, 2, 5]))]
        gap = rf"\par\vspace{{{self.pick([0, 0, 2, 5])}pt}}"
        return gap + gap.join(rf"\hbox to\linewidth{{{lead}{start} {row}\hfil{number}}}" for row in rows) + gap

    def exercises(self) -> str:
        across, style = self.pick([1, 2]), self.pick(["textbf", "textbf", "textrm"])

        def item() -> str:
            label = self.words(["#.", "##.", "##.", "(#)", "(a)", "(iv)"])
            formula = self.marked(self.algebra.formula(6 // across), self.chance.random() < 0.5)
            lead = self.words(LEADS) + " " if self.chance.random() < 0.2 else ""
            return rf"\{style}{{{label}}}\enspace {lead}{formula}."

        rows = ["&".join(item() for _ in range(across)) for _ in range(self.chance.randint(2, 8))]
        gap = rf"\\[{self.pick([1, 3, 6])}pt]"
        return rf"\begin{{tabular}}{{l@{{\qquad}}l}}{gap.join(rows)}\end{{tabular}}"

    def table(self) -> str:
        forms = self.chance.choices(["##.#", "###", "-#.##", "{amount}", "## (##)", "##-##", "#/#", "{code}"], k=4)
        rows = "".join("&".join(map(self.words, ["{word_}", *forms])) + r"\\" for _ in range(self.pick([3, 7])))
        return rf"\begin{{center}}\begin{{tabular}}{{l{self.pick(['rrrr', '|c|c|c|c'])}}}\hline {rows}\hline" + (
            r"\end{tabular}\end{center}"
        )

    def figure(self) -> str:
        def place() -> str:
            return f"({self.chance.uniform(0, 5):.1f},{self.chance.uniform(0, 3):.1f})"

        strokes = [f"{place()}--{place()}", f"{place()} to[bend left] {place()}", f"{place()} circle(.6)"]
        strokes += [f"{place()}-|{place()}", *(f"{place()} node{{\\itshape {self.pick('ABOXY')}}}" for _ in range(3))]
        drawing = "".join(rf"\draw {stroke};" for stroke in strokes)
        return rf"\begin{{center}}\tikz{{{drawing}}}\\\textsc{{Fig. {self.text.count()}.}}\end{{center}}"

    def paragraph(self) -> str:
        style = self.pick([""] * 7 + [r"\itshape", r"\itshape", r"\footnotesize", r"\small"])
        start = rf"\textbf{{{self.words(['###.', '##. {phrase}.'])}}} " * (self.chance.random() < 0.3)
        return f"{{{style} {start}{' '.join(self.sentence() for _ in range(self.pick([1, 2, 4])))}\\par}}"

    def fonts(self) -> str:
        if self.chance.random() < 0.6:
            return rf"\usepackage{{{package}}}" if (package := self.pick(PACKAGES)) else ""
        family = self.pick(FAMILIES)
        shape = "n" if family in ("pcr", "cmdh") else "it"  # a typewriter has no italics
        letters = "".join(rf"\DeclareMathSymbol{{{c}}}{{\mathalpha}}{{own}}{{`{c}}}" for c in ascii_letters)
        return (
            rf"\renewcommand\rmdefault{{{family}}}\SetSymbolFont{{operators}}{{normal}}{{OT1}}{{{family}}}{{m}}{{n}}"
            rf"\DeclareSymbolFont{{own}}{{OT1}}{{{family}}}{{m}}{{{shape}}}{letters}"
        )

    def source(self) -> str:
        between = self.chance.uniform
        parts = [
            rf"\documentclass{{article}}\usepackage{{xcolor,amsmath,amssymb,tikz}}{self.fonts()}",
            rf"\usepackage[paperwidth={between(11, 17):.1f}cm,paperheight=19cm,margin=8mm]{{geometry}}",
            rf"\linespread{{{between(0.92, 1.3):.2f}}}\begin{{document}}\sloppy",
            rf"\thickmuskip={between(1, 7):.1f}mu \medmuskip={between(0.5, 5):.1f}mu",
            rf"\spaceskip={between(0.22, 0.5):.2f}em plus .3em minus .05em",
        ]
        for _ in range(30):
            parts.append(rf"\subsection*{{{self.words('{title}')}}}" * (self.chance.random() < 0.15))
            maths = [self.display, self.display, self.display, self.exercises] * (self.density > 0.1)
            parts += [self.paragraph(), self.pick([*maths, *maths, self.table, self.figure, str])()]
        return "\n\n".join([*parts, r"\end{document}"])


def print_pages(seed: int, folder: Path) -> Path:
    return print_tex(Book(random.Random(seed)).source(), folder)
