"""Pages of many kinds, each with a design of its own, printed by Chromium."""

import math
import random
from pathlib import Path

from leanpage.document.model import Kind
from training.layout.parts import BLACK, GREY, PICTURE, WHITE, P, Parts, across, div, ink
from training.layout.printing import print_html
from training.layout.wording import IMPRINTS, LANGUAGES, PAGE_NUMBERS, RUNNING, STAMPS, Wording

PAGES = 40  # in a file
GENRES = {
    "paper": 24,
    "report": 24,
    "manual": 8,
    "law": 12,
    "book": 9,
    "magazine": 7,
    "slide": 8,
    "letter": 9,
    "receipt": 2,
}
SIZES = [(595, 842)] * 6 + [(612, 792)] * 6 + [(842, 595), (480, 680), (432, 648), (650, 880)]
FURNITURE = Kind.HEADER


class Sheet(Parts):
    """Lengths are in points unless they are in ems."""

    def __init__(self, chance: random.Random) -> None:
        [language], [genre] = (chance.choices(list(shares), list(shares.values())) for shares in (LANGUAGES, GENRES))
        super().__init__(chance, Wording(chance, language), genre)
        special = {"slide": [(720, 540), (960, 540)], "receipt": [(230, 420), (260, 600), (420, 200)]}
        self.width, self.height = self.pick(special.get(genre, SIZES))
        self.size = self.between(15, 22) if genre == "slide" else self.between(8, 12)
        self.side = self.width * self.pick([0.05, 0.08, 0.1, 0.12, 0.12, 0.15, 0.21])
        self.is_first = self.maybe(0.9 if genre in ("slide", "letter", "receipt") else 0.27)
        self.columns = self.pick(
            {"paper": [1, 2, 2], "magazine": [2, 3], "report": [1] * 5 + [2], "law": [1] * 4 + [2]}.get(genre, [1])
        )
        self.columns = min(self.columns, int((self.width - 2 * self.side) / self.size / 14) or 1)

    def _small_print(self) -> tuple[str, tuple[int, int, int]]:
        size = self.pick([0.6, 0.7, 0.75, 0.8, 0.8, 0.9, 0.9, 1, 1, 1, 1.1, 1.25]) * (
            0.6 if self.genre == "slide" else 1
        )
        return self._face(size, 0.2, 0.2, 0.2) + "line-height:1.2;", self.pick([BLACK] * 4 + [GREY, self.accent])

    def _logo(self, role: Kind) -> str:
        height = self.between(24, 70)
        if self.maybe(0.25):
            return f'<img src="{PICTURE}" style="height:{height:.0f}pt;width:{height * self.between(1, 3):.0f}pt">'
        words = "<br>".join(self.text.title(2) for _ in range(self.pick([1, 2, 3])))
        css = (
            f"border-radius:50%;background:#cde;padding:{height / 3:.0f}pt {height / 1.5:.0f}pt;"
            f"display:inline-block;line-height:1;"
        )
        return div(role, words, css + self._face(self.between(0.7, 1.6), 0.6, 0, 0.4))

    def _band(self, at_top: bool, numbered: bool) -> str:
        """A header or a footer: up to three places side by side, each with a line or a few."""
        css, color = self._small_print()
        is_filled = self.maybe(0.05)
        color = WHITE if is_filled else color
        forms = RUNNING if self.maybe(0.85 if at_top else 0.5) else IMPRINTS
        amount = self.pick(
            [0, 0, 0, 1, 1, 2] if numbered and not at_top else [0, 1, 1, 1, 2] if numbered else [1, 1, 2, 2, 3]
        )
        texts = [
            "<br>".join(self.text.fill(forms) for _ in range(self.pick([1] * 8 + [2, 2, 3]))) for _ in range(amount)
        ]
        places = [div(FURNITURE, text, css, color) for text in texts]
        extra = ""
        if numbered:
            number = self.text.fill(PAGE_NUMBERS)
            alone = div(
                FURNITURE, number, css if self.maybe(0.5) else self._face(self.between(0.8, 1.2), 0.25, 0), color
            )
            if texts and self.maybe(0.33):
                parts = self.pick([[number, texts[0]], [texts[0], number]])
                parts = [f"<b>{part}</b>" if part is number and self.maybe(0.4) else part for part in parts]
                places[0] = div(FURNITURE, self.pick(["&emsp;", " | ", "&emsp;&emsp;", " – "]).join(parts), css, color)
            elif texts and self.maybe(0.15):
                extra = (
                    f'<div style="text-align:{self.pick(["center", "center", "end"])};'
                    f'margin:{self.pick([0.2, 0.8, 1.5])}em 0 0">{alone}</div>'
                )
            else:
                places.insert(self.pick([0, len(places)]), alone)
        if len(places) < 3 and self.maybe(0.18 if at_top else 0.06):
            places.insert(self.pick([0, len(places)]), self._logo(FURNITURE))
        while len(places) < 3:
            places.insert(self.chance.randint(0, len(places)), "<div></div>")
        rule = f"border-{'bottom' if at_top else 'top'}:1px solid gray;padding:.25em 0;" * self.maybe(0.33)
        row = "".join(
            f'<div style="text-align:{side}">{place}</div>'
            for side, place in zip(("start", "center", "end"), places, strict=True)
        )
        if at_top and not numbered and self.maybe(0.08):  # columns have numbers of their own
            numbers = [div(FURNITURE, self.text.number(), self._face(1, 0.6, 0)) for _ in range(2)]
            extra = across(numbers, "justify-content:space-around;margin-top:.6em")
        fill = "background:#246;padding:.4em;" * is_filled
        return (
            f'<div style="{fill}"><div style="display:flex;justify-content:space-between;gap:1.5em;{rule}">{row}'
            f"</div>{extra}</div>"
        )

    def _masthead(self) -> str:
        css, color = self._small_print()
        lines = [
            div(FURNITURE, self.text.fill(self.pick([RUNNING[20:30], IMPRINTS])), css, color)
            for _ in range(self.pick([1, 2, 3]))
        ]
        if self.maybe(0.5):
            lines.insert(
                self.pick([0, 0, 1]),
                div(FURNITURE, self.text.journal(), self._face(self.between(1, 1.6), 0.5, 0.2, 0.3), self.accent),
            )
        beside = (
            self._logo(FURNITURE)
            if self.maybe(0.5)
            else div(FURNITURE, self.text.fill("Vol. ##, No. #<br>{code}"), css) * self.maybe(0.4)
        )
        row = self.chance.sample([f'<div style="{self._align(0.4)}">{"".join(lines)}</div>', f"<div>{beside}</div>"], 2)
        return (
            f'<div style="display:flex;justify-content:space-between;gap:2em;'
            f'{"border-bottom:1px solid;" * self.maybe(0.5)}">{"".join(row)}</div>'
        )

    def _stamps(self) -> str:
        found = ""
        for edge, share in (("top", 0.05), ("bottom", 0.07), ("left", 0.05), ("right", 0.05)):
            if self.maybe(share):
                is_side = edge in ("left", "right")
                size = self.pick([7, 8, 9, 12, 18] if is_side else [6, 7, 8, 9])
                place = (
                    f"top:{self.between(10, 50):.0f}%;writing-mode:vertical-rl;text-orientation:sideways;"
                    f"rotate:{self.pick([0, 180])}deg;"
                    if is_side
                    else f"left:{self.between(2, 45):.0f}%;"
                )
                offset = self.between(3, max(4, self.side - 25) if is_side else 10)
                css = (
                    f"position:absolute;{edge}:{offset:.0f}pt;{place}white-space:nowrap;font:{size}pt "
                    f"'{self.other_font}'"
                )
                found += div(FURNITURE, self.text.fill(STAMPS), css, self.pick([BLACK, GREY]))
        return found

    def _opening(self) -> str:
        """What stands above the columns. The head of a letter or an invoice says whose it is, so it is no furniture."""
        if not self.is_first and self.genre in ("book", "report", "manual", "law") and self.maybe(0.15):
            return self.opener()
        if not self.is_first:
            return self.pick([self.figure, self.table])() if self.maybe(0.15) else ""
        if self.genre == "slide":
            return self.slide_title() + self.pick([str, str, self.table, self.cards, self.bars])()
        if self.genre not in ("letter", "receipt"):
            return (
                self.front_matter()
                if self.genre == "paper"
                else self.title() + self.pick([str, str, self.emphasis, self.fields])()
            )
        title = self.title(
            self.text.fill(
                ["{paper}", "{paper} No. ####", "{paper} {code}", "{firm}", "{division} {count}", "{paper} {number}"]
            )
        )
        rows = []
        for _ in range(self.pick([1, 2, 2, 3])):
            cells = self.chance.sample(
                [self.address, self.address, self.fields, str, lambda: self._logo(Kind.FIGURE)],
                1 if self.genre == "receipt" else 2,
            )
            rows.append(
                f'<div style="display:flex;justify-content:space-between;gap:2em">'
                f"{''.join(f'<div>{cell()}</div>' for cell in cells)}</div>"
            )
        plain = div(
            P, self.text.fill(["{paper} No. ####", "{paper} number: #####", "{paper} {code}"]), "margin-bottom:1.5em"
        )
        rows.insert(self.chance.randint(0, len(rows)), self.pick([title, title, title, plain, ""]))
        return "".join(rows)

    def _plate(self) -> str:
        return self._drawing(0.62 * self.height / self.size) + self.caption("Figure") * self.maybe(0.6)

    def _body(self) -> tuple[str, str, bool]:
        """What stands above the columns, what is in them, and whether it fills them."""
        if self.genre in ("report", "manual", "book", "law") and self.maybe(0.14):
            self.columns = 1
            return "", self.pick([self.cover, self.contents, self.contents, self._plate, self.table])(), False
        is_full = self.maybe(0.3 if self.genre in ("letter", "slide", "receipt") else 0.75)
        start = self.rest_of_paragraph() if not self.is_first and self.maybe(0.4) else ""
        start = self.heading(self.pick([0, 0, 1])) if not start and not self.is_first and self.maybe(0.35) else start
        flow, opening = self.flow(7 * self.columns + 7 if is_full else self.chance.randint(1, 5)), self._opening()
        return opening, flow if opening else start + flow, is_full

    def html(self, number: int) -> str:
        is_bare = self.genre == "receipt" or self.maybe(0.1)
        has_header = not is_bare and self.maybe(
            0.12 if self.genre in ("letter", "slide") else 0.4 if self.is_first else 0.75
        )
        has_masthead = self.genre == "paper" and self.is_first and self.maybe(0.55)
        numbered_above = has_header and self.maybe(0.4)
        header = self._masthead() if has_masthead else self._band(True, numbered_above) if has_header else ""
        footer = (
            self._band(False, not numbered_above and self.maybe(0.85))
            if not is_bare and self.maybe(0.35 if numbered_above else 0.85)
            else ""
        )
        if self.genre == "letter" and self.maybe(0.4):  # where to pay is content
            cells = (
                div(P, self.text.fill(form), "font-size:.75em")
                for form in (
                    "{firm}<br>{address}",
                    "{phone}<br>{email}",
                    "IBAN {capital}{capital}## #### #### ####<br>VAT {code}",
                )
            )
            footer = f'<div style="display:flex;justify-content:space-between">{"".join(cells)}</div>'
        opening, flow, is_full = self._body()
        labels, notes = self.footnotes() if self.genre != "receipt" and self.maybe(0.22) else ([], "")
        for label in labels if self.maybe(0.8) else []:
            flow = flow.replace(". ", f".<sup>{label}</sup> ", 1)
        if self.genre in ("law", "book") and self.side > 70 and self.maybe(0.4):
            opening += div(
                P,
                self.text.fill(["{phrase}", "{date}<br>[{code}]", "{title}."]),
                f"position:absolute;left:15pt;top:{self.between(18, 75):.0f}%;width:{self.side - 28:.0f}pt;"
                f"font-size:.75em;text-align:start",
            )
        above, below = (self.size * math.exp(self.between(-0.3, 1.4)) for _ in range(2))
        top, bottom = (self.height * self.pick([0.02, 0.03, 0.04, 0.05, 0.06, 0.07, 0.08, 0.1, 0.13]) for _ in range(2))
        top, bottom = (
            edge + (not band and self.maybe(0.75)) * self.height * 0.05
            for edge, band in ((top, header), (bottom, footer))
        )
        # A web page's number stands right under its text.
        follows = not is_full and self.columns == 1 and self.maybe(0.12)
        leading = self.pick([1.1, 1.15, 1.2, 1.2, 1.25, 1.35, 1.5, 1.9 if self.columns == 1 else 1.2])
        notes_width = f"width:{100 / self.columns - 2:.0f}%" if self.maybe(0.6) else ""
        return f"""<style>@page p{number} {{size:{self.width}pt {self.height}pt;margin:0}}</style>
<section dir="{"rtl" if self.text.language == "ar" else "ltr"}"
style="page:p{number};width:{self.width}pt;height:{self.height - 1}pt;
padding:{top:.0f}pt {self.side:.0f}pt {bottom:.0f}pt;font:{self.size:.1f}pt/{leading} '{self.font}';color:{ink(P)};
text-align:{self.pick(["justify", "start"])}">{self._stamps()}
<div style="margin-bottom:{above * bool(header):.0f}pt">{header}</div><div>{opening}</div>
<main style="flex:{0 if follows else 1} 1 {"auto" if follows else 0};columns:{self.columns};
column-gap:{self.between(1.2, 2.6):.1f}em">{flow}</main>
<div style="{notes_width}">{notes}</div><div style="margin-top:{below * bool(footer):.0f}pt">{footer}</div></section>"""


STYLE = """<style>body {margin:0} sup {line-height:0;font-size:.65em}
section {box-sizing:border-box;position:relative;display:flex;flex-direction:column;contain:strict;
print-color-adjust:exact}
main {min-height:0;overflow:hidden;column-fill:auto;orphans:1;widows:1}</style>"""


def print_pages(seed: int, folder: Path) -> Path:
    chance = random.Random(seed)
    return print_html(STYLE + "".join(Sheet(chance).html(number) for number in range(PAGES)), folder)
