"""Papers and books set by LaTeX, in publishers' own classes. As in `parts`, a word's colour gives its role.

A class prints its running heads in plain black, so black stands for "unknown": see `samples.py`.
"""

import random
import re
from pathlib import Path

from PIL import Image

from leanpage.document.model import Kind
from leanpage.layout.roles.features import ROLES
from training.layout.printing import print_tex
from training.layout.wording import CITATIONS, Wording

RED = 8  # tells a coloured paragraph from plain black
CLASSES = [
    "[twocolumn]{article}", "[11pt]{article}", "[12pt,a4paper]{article}",
    "{amsart}", "[11pt]{amsart}", "[conference]{IEEEtran}",
    "[journal]{IEEEtran}", "[runningheads]{llncs}", "[aps,twocolumn]{revtex4-2}", "[aps,preprint]{revtex4-2}",
    "[5p]{elsarticle}", "[preprint,12pt]{elsarticle}", "{scrartcl}",
    "[oneside]{scrbook}", "[oneside]{book}", "[oneside]{memoir}",
]  # fmt: skip
FONTS = ["", "", r"\usepackage{mathptmx}", r"\usepackage{mathpazo}", r"\usepackage{lmodern}"]
FORMULAS = [r"f(x)=\sum_{i=1}^n a_i x^i", r"E=\frac{p^2}{2m}+V(r)", r"\int_0^1 g(t)\,dt\le C\|g\|", r"\alpha+\beta=1"]


class Paper:
    def __init__(self, chance: random.Random) -> None:
        self.chance, self.text = chance, Wording(chance, "en")

    def _in(self, role: Kind, template: str | list[str]) -> str:
        words = re.sub(r"[$%&#_]", r"\\\g<0>", self.text.fill(template)).encode("ascii", "ignore").decode()
        return rf"\textcolor{{r{ROLES.index(role)}}}{{{words}}}"

    def _paragraph(self) -> str:
        parts = [self._in(Kind.PARAGRAPH, "{sentence}") for _ in range(self.chance.choice([1, 2, 3, 5, 8]))]
        if self.chance.random() < 0.15:
            parts[0] += rf"\footnote{{{self._in(Kind.FOOTNOTE, [*CITATIONS, '{sentence}', '{sentence} {sentence}'])}}}"
        if self.chance.random() < 0.3:
            parts.append(
                rf"{self._in(Kind.PARAGRAPH, '{phrase}')} \begin{{equation}}{self.chance.choice(FORMULAS)}"
                rf"\end{{equation}}"
            )
            parts.append(self._in(Kind.PARAGRAPH, ["{word}", "{word} {word} {word}.", "{word} {sentence}"]))
        return " ".join(parts) + "\n\n"

    def _heading(self, name: str) -> str:
        title = self.text.heading().encode("ascii", "ignore").decode()
        return rf"\{name}[{title}]{{\textcolor{{R{ROLES.index(Kind.HEADING)}}}{{{title}}}}}" + "\n"

    def _list(self) -> str:
        name, form = self.chance.choice(["itemize", "enumerate"]), self.chance.choice(["{phrase}", "{sentence}"])
        return (
            rf"\begin{{{name}}}"
            + "".join(rf"\item {self._in(Kind.LIST_ITEM, form)}" for _ in range(3))
            + rf"\end{{{name}}}"
        )

    def _theorem(self) -> str:
        label = self._in(Kind.PARAGRAPH, ["Theorem {count}.", "Lemma #.#.", "Definition {count} ({word})."])
        return (
            rf"\medskip\noindent\textbf{{{label}}} \emph{{{self._in(Kind.PARAGRAPH, '{sentence}')}}}\medskip" + "\n\n"
        )

    def _float(self) -> str:
        caption = rf"\caption{{{self._in(Kind.CAPTION, ['{phrase} {phrase}', '{sentence}', '{sentence} {sentence}'])}}}"
        place = self.chance.choice("thb")
        if self.chance.random() < 0.5:
            return (
                rf"\begin{{figure}}[{place}]\centering\includegraphics[width=.8"
                rf"\linewidth,height=4cm]{{picture}}{caption}\end{{figure}}"
            )
        rows = [
            " & ".join(self._in(Kind.TABLE, form) for form in ("{word_}", "##.#", "###", "#.##")) + r"\\"
            for _ in range(6)
        ]
        return (
            rf"\begin{{table}}[{place}]\centering{caption}\begin{{tabular}}{{lrrr}}\hline {rows[0]}\hline "
            rf"{''.join(rows[1:])}\hline\end{{tabular}}\end{{table}}"
        )

    def source(self) -> str:
        pick, kind = self.chance.choice, self.chance.choice(CLASSES)
        # Classes that set headings in capitals do so to the colour's name too.
        colors = "".join(rf"\definecolor{{{r}{at}}}{{RGB}}{{{RED},0,{at}}}" for at in range(len(ROLES)) for r in "rR")
        head = self.text.title(6).encode("ascii", "ignore").decode()
        is_book = "book" in kind or "memoir" in kind
        short = f"[{head}]" * ("amsart" in kind)
        parts = [
            rf"\documentclass{kind}\usepackage{{xcolor,graphicx}}{pick(FONTS)}{colors}\begin{{document}}",
            rf"\title{short}{{{self._in(Kind.HEADING, '{title} {title}')}}}"
            rf"\author{short}{{{self._in(Kind.PARAGRAPH, '{name}, {name}')}}}",
            rf"\date{{{self._in(Kind.PARAGRAPH, '{date}')}}}\maketitle",
            rf"\pagestyle{{{pick(['headings', 'headings', 'plain'])}}}\markboth{{{head}}}{{{self.text.firm()}}}"
            * ("revtex" not in kind),
            self._heading("chapter") * is_book,
        ]
        for _ in range(45):
            if self.chance.random() < 0.3:
                parts.append(self._heading(pick(["section", "subsection"])))
            parts += [self._paragraph(), pick([self._list, self._theorem, self._float, str, str, str, str])()]
        entries = "".join(rf"\bibitem{{b{at}}} {self._in(Kind.LIST_ITEM, CITATIONS)}" for at in range(25))
        return "\n".join([*parts, rf"\begin{{thebibliography}}{{99}}{entries}\end{{thebibliography}}\end{{document}}"])


def print_pages(seed: int, folder: Path) -> Path:
    Image.linear_gradient("L").resize((16, 16)).save(folder / "picture.png")
    return print_tex(Paper(random.Random(seed)).source(), folder)
