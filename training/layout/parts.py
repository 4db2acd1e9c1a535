"""The parts of a page's body, as HTML. Each word's role is in the last three bits of its colour."""

import base64
import io
import random
from collections.abc import Callable, Iterator
from itertools import count

from PIL import Image

from leanpage.document.model import Kind
from leanpage.layout.roles.features import ROLES
from training.layout.wording import CITATIONS, FIELDS, ROMAN, Wording

SERIF = ["Liberation Serif"] * 4 + ["TeX Gyre Pagella", "Caladea", "EB Garamond", "Noto Serif", "TeX Gyre Schola"]
SANS = ["Liberation Sans"] * 4 + ["Carlito", "Open Sans", "Lato", "Roboto", "DejaVu Sans", "Nimbus Sans Narrow"]
BLACK, WHITE, GREY = (0, 0, 0), (255, 255, 248), (110, 110, 104)
ACCENTS = [(20, 60, 136), (160, 24, 32), (0, 110, 96), (46, 116, 176), (210, 110, 16), (90, 40, 120), GREY]
P, H, LI = Kind.PARAGRAPH, Kind.HEADING, Kind.LIST_ITEM


def ink(role: Kind, color: tuple[int, int, int] = BLACK) -> str:
    return f"rgb({color[0]},{color[1]},{color[2] & ~7 | ROLES.index(role)})"


def div(role: Kind, text: str, css: str = "", color: tuple[int, int, int] = BLACK) -> str:
    return f'<div style="color:{ink(role, color)};{css}">{text}</div>'


def across(parts: list[str], css: str = "") -> str:
    return f'<div style="display:flex;justify-content:space-between;gap:1.6em;{css}">{"".join(parts)}</div>'


def _picture() -> str:
    Image.linear_gradient("L").resize((16, 16)).save(file := io.BytesIO(), "PNG")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"


PICTURE = _picture()


class Parts:
    """One page's typography, and what is set in it."""

    def __init__(self, chance: random.Random, text: Wording, genre: str) -> None:
        self.chance, self.text, self.genre = chance, text, genre
        self.pick, self.between = chance.choice, chance.uniform
        is_bookish = genre in ("paper", "book", "law")
        self.font = self.pick(SERIF if self.maybe(0.8 if is_bookish else 0.35) else SANS)
        self.font = "Liberation Mono" if self.maybe(0.3 if genre == "receipt" else 0.02) else self.font
        self.other_font = self.pick(SANS + SERIF[:5]) if self.maybe(0.45) else self.font
        self.accent = self.pick(ACCENTS) if self.maybe(0.12 if is_bookish else 0.5) else BLACK
        self.indent = self.between(1, 3) if self.maybe(0.7 if is_bookish else 0.15) else 0
        self.gap = 0 if self.indent and self.maybe(0.75) else self.between(0.4, 1.4)
        self.small = self.between(0.72, 0.95)
        self._numbering = self.pick([""] * 6 + ["1", "1", "1.", "1.", "I.", "A.", "(a)", "a)", "division"])
        self._headings = self._heading_styles()
        self._caption = self._face(self.pick([self.small, self.small, 1]), 0.25, 0.25) + self._align(0.4)
        self._label = self.pick(["{} {}.", "{} {}:", "<b>{} {}.</b>", "<b>{} {}</b>", "{} {} –", "<b>{} {}</b><br>"])

    def maybe(self, probability: float) -> bool:
        return self.chance.random() < probability

    def _face(self, size: float, bold: float, italic: float, capitals: float = 0) -> str:
        font = self.other_font if self.maybe(0.7) else self.font
        return (
            f"font-size:{size:.2f}em;font-family:'{font}';"
            + "font-weight:bold;" * self.maybe(bold)
            + "font-style:italic;" * self.maybe(italic)
            + "text-transform:uppercase;" * self.maybe(capitals)
        )

    def _align(self, centred: float) -> str:
        return "text-align:center;" if self.maybe(centred) else "text-align:start;"

    def _heading_styles(self) -> list[tuple[str, tuple[int, int, int]]]:
        styles, size = [], self.pick([1, 1, 1.1, 1.2, 1.3, 1.4, 1.6, 1.9, 2.3])
        for level in range(3):
            color = self.accent if self.maybe(0.7) else BLACK
            css = self._face(size, 0.72, 0.08 + 0.12 * level, 0.3 - 0.12 * level) + self._align(0.22 - 0.09 * level)
            if self.maybe(0.06):
                css += "text-decoration:underline;"
            elif size < 1.1 and color == BLACK and not any(word in css for word in ("bold", "italic", "upper")):
                css += self.pick(["font-weight:bold;"] * 3 + ["font-style:italic;"] * 2 + ["text-align:center;", ""])
            elif self.maybe(0.1):
                css += self.pick(["border-bottom:1px solid gray;", "background:#ddd;padding:.15em;"])
            above = max(self.gap, self.between(0.5, 2) / size)
            below = self.pick([0, min(above, self.between(0.2, 1.2) / size), self.gap / size])
            styles.append((f"{css}margin:{above:.2f}em 0 {below:.2f}em;line-height:1.2;break-after:avoid;", color))
            size = max(self.pick([1, 1, 0.95]), 1 + (size - 1) * self.between(0.1, 0.7))
        return styles

    def heading(self, level: int) -> str:
        title, number = self.text.heading(), ""
        if self._numbering.startswith("1"):
            number = ".".join(self.text.count() for _ in range(level + 1)) + self._numbering[1:]
        elif self._numbering == "division" and level < 2:
            number = self.text.fill("第{count}章" if not self.text.space else "{division} {count}")
            if self.maybe(0.4):
                return "".join(div(H, line, *self._headings[level]) for line in (number, title)[: self.pick([1, 2, 2])])
            number += self.pick([".", ":", " –", ""])
        elif self._numbering and level < 2:
            letter = self.text.capital()
            number = {
                "I.": self.text.roman().upper() + ".",
                "(a)": f"({letter.lower()})",
                "a)": f"{letter.lower()})",
            }.get(self._numbering, f"{letter}.")
        return div(H, f"{number}{self.pick([' ', '&ensp;', '&emsp;']) * bool(number)}{title}", *self._headings[level])

    def _plain(self, words: str, css: str = "") -> str:
        return div(P, words, f"text-indent:{self.indent:.1f}em;margin:{self.gap:.2f}em 0;{css}")

    def paragraph(self) -> str:
        words = self.text.prose(self.pick([1, 1, 2, 3, 4, 5, 7, 10]))
        if self.maybe(0.1):
            tag = self.pick("bbi")
            words = f"<{tag}>{self.text.title(4)}{self.pick('.:')}</{tag}> {words}"
        if self.maybe(0.03):
            words += " " + self.text.url()
        return self._plain(words)

    def rest_of_paragraph(self) -> str:
        words = (
            self.text.run(self.chance.randint(1, 14))
            + self.text.stop
            + " "
            + self.text.prose(self.pick([0, 0, 1, 3, 6]))
        )
        return self._plain(words, "text-indent:0;margin-top:0;")

    def short_line(self) -> str:
        forms = [
            "{phrase}.",
            "{phrase}:",
            "{phrase} {phrase}:",
            "“{phrase}?”",
            "— {phrase}.",
            "{word}",
            "{url}",
            "{sentence}",
        ]
        forms += ["Table {count} {word} {word} {word} {word}.", "({phrase})", "{phrase} {word} {word} {word} {word}"]
        return self._plain(self.text.fill(forms))

    def emphasis(self) -> str:
        css = self.pick(["font-weight:bold;", "font-style:italic;", "text-transform:uppercase;", "font-size:1.25em;"])
        css += self.pick(["", "", "margin:1em 2em;", "background:#eee;padding:.6em;", "border:1px solid;padding:.6em;"])
        return div(P, self.text.prose(self.pick([1, 1, 2, 3])), f"margin:.8em 0;{css}", self.pick([BLACK, self.accent]))

    def quotation(self) -> str:
        return div(P, self.text.prose(self.pick([1, 2, 4])), f"margin:.8em 2.5em;font-size:{self.small:.2f}em;")

    def fields(self) -> str:
        css = self.pick(["", "", "", "font-weight:bold;"]) + f"margin:{self.pick([0, 0, 0.5, 1])}em 0;text-align:start;"
        lines = [self.text.fill(FIELDS) for _ in range(self.chance.randint(1, 5))]
        lines = [
            "<b>{}:</b>{}".format(*line.split(":", 1)) if ":" in line and self.indent == 0 else line for line in lines
        ]
        return f'<div style="margin:1em 0">{"".join(div(P, line, css) for line in lines)}</div>'

    def address(self) -> str:
        lines = [self.text.fill(["{name}", "{firm}", "<b>{firm}</b>"]), *self.text.address().split(", ")]
        lines += [self.text.fill(["{phone}", "{email}", "{site}", "{word_}"]) for _ in range(self.pick([0, 0, 1, 2]))]
        return div(P, "<br>".join(lines), f"margin:1.5em 0;text-align:{self.pick(['start'] * 4 + ['end'])};")

    def signature(self) -> str:
        css = f"margin:{self.between(1, 3):.1f}em 0 0 {self.pick([0, 0, 55])}%;text-align:start;"
        lines = [
            "{word_} {word},",
            self.pick(["{name}", "<b>{name}</b>", "{name}<br>{short_title}"]),
            "{word_}, {date}",
        ]
        return "".join(div(P, self.text.fill(line), css) for line in lines if self.maybe(0.75))

    def _markers(self) -> Iterator[str]:
        form = self.pick(
            ["•"] * 5 + ["–", "▪", "{n}.", "{n}.", "{n})", "({n})", "({a})", "{a})", "{a}.", "({i})", "2.{n}"]
        )
        first = self.pick([1, 1, 1, 4, 11])
        return (form.format(n=n, a=chr(96 + n % 27), i=ROMAN[(n - 1) % 12]) for n in count(first))

    def _item(self, marker: str, words: str, hang: float, css: str) -> str:
        marker = f'<span style="display:inline-block;min-width:{hang}em;text-indent:0">{marker}&nbsp;</span>' * bool(
            marker
        )
        return div(LI, marker + words, f"padding-inline-start:{hang}em;text-indent:-{hang}em;{css}")

    def items(self, depth: int = 0) -> str:
        forms = ["{phrase}", "{title}", "{sentence}", "{sentence}", "{sentence} {sentence}", "{word} {phrase};"]
        form = self.pick([*forms, "<b>{short_title}:</b> {sentence}", "{sentence} {sentence} {sentence}"])
        gap, hang, markers = self.pick([0, 0.2, self.gap]), self.pick([1.2, 1.6, 2, 2.8]), self._markers()
        items, between = [], self.pick([self.equation, self.paragraph, self.fields]) if self.maybe(0.12) else None
        for _ in range(self.chance.randint(2, 7 - 3 * depth)):
            items.append(self._item(next(markers), self.text.fill(form), hang, f"margin:{gap:.2f}em 0;"))
            items += [f'<div style="margin-left:{hang}em">{between()}</div>'] if between else []
            items += [self.items(1)] if not depth and self.maybe(0.08) else []
        return (
            f'<div style="margin:{max(gap, 0.3):.2f}em 0;'
            f'padding-inline-start:{self.pick([0, 1.5, 3]) + hang * depth}em">{"".join(items)}</div>'
        )

    def clauses(self) -> str:
        """Numbered paragraphs whose lines go back to the margin are no list."""
        form = self.pick(["({})", "{}.", "[00{}]", "<b>Article {}.</b>", "§ {}.", "<b>[01{}]</b>", "3.{}"])
        first, css = (
            self.chance.randint(1, 40),
            f"text-indent:{self.pick([0, 1, 2, 3])}em;margin:{max(self.gap, 0.2):.2f}em 0",
        )
        return "".join(
            div(P, f"{form.format(first + at)} {self.text.prose(self.pick([2, 3, 5]))}", css)
            for at in range(self.pick([2, 4, 6]))
        )

    def references(self) -> str:
        form, first = self.pick(["[{}]", "{}.", "{}", "", ""]), self.pick([1, 1, 17])
        css = f"font-size:{self.pick([1, self.small]):.2f}em;margin:{self.pick([0, 0.3, 0.7])}em 0;"
        items = (
            self._item(form.format(first + at), self.text.fill(CITATIONS), 2, css)
            for at in range(self.pick([4, 9, 30]))
        )
        return div(H, self.text.known("References"), *self._headings[0]) * (first == 1) + "".join(items)

    def contents(self) -> str:
        leader = f'<span style="flex:1;overflow:hidden">{self.pick([" ." * 150, "." * 300, ""])}</span>'
        css = f"display:flex;white-space:nowrap;margin-block:{self.pick([0, 0.3, 0.7])}em;"
        form = self.pick(["{count}.# {title}", "{title}", "{division} {count}.#: {title}"])
        rows = []
        for at in range(self.pick([6, 12, 25, 45])):
            look = "font-weight:bold;margin-top:.8em" if self.maybe(0.2) else "margin-left:1em"
            rows.append(div(P, f"<span>{self.text.fill(form)}</span>{leader}{3 + 4 * at}", css + look))
        return self.heading(0) * self.maybe(0.6) + "".join(rows)

    def caption(self, kind: str) -> str:
        label = self._label.format(self.text.known(kind), self.text.fill(["{count}", "{count}", "#.#", "#-#"]))
        words = self.text.fill(["{title}", "{phrase}.", "{sentence}", "{sentence} {sentence} {sentence}"])
        return div(Kind.CAPTION, f"{label} {words}", f"margin:.6em 0;{self._caption}")

    def _source(self) -> str:
        forms = ["Source: {firm}, {year}", "Note: {sentence}", "{sentence}", "Notes: {sentence} {sentence}"]
        return div(
            P,
            self.text.fill(forms),
            f"font-size:{self.small:.2f}em;margin:.4em 0;" + "font-style:italic" * self.maybe(0.3),
        )

    def table(self) -> str:
        columns, rules = self.chance.randint(2, 6), self.pick(["grid", "grid", "rows", "few", "few", "none"])
        border = {"grid": "border:1px solid #444;", "rows": "border-bottom:1px solid #888;"}.get(rules, "")
        forms = [
            "{short_title}",
            *(self.pick(["{amount}", "##.#", "###", "{word}", "{phrase}", "{sentence}"]) for _ in range(columns - 1)),
        ]

        def row(cells: list[str], css: str = "") -> str:
            return "<tr>" + "".join(
                f'<td style="padding:.15em .6em;{border}{css}">{self.text.fill(cell)}</td>' for cell in cells
            )

        head = row(
            ["{word_}"] * columns, "font-weight:bold;" * self.maybe(0.7) + "border-bottom:1px solid;" * (rules == "few")
        )
        body = "".join(row(forms) for _ in range(self.pick([2, 3, 5, 8, 14])))
        css = (
            f"color:{ink(Kind.TABLE)};font-size:{self.pick([1, self.small, 0.6]):.2f}em;border-collapse:collapse;"
            f"text-align:start;margin:.5em auto;"
        )
        css += "width:100%;" * self.maybe(0.7) + "border-block:1px solid;" * (rules == "few")
        table = f'<table style="{css}">{head}{body}</table>'
        if self.maybe(0.8 if self.genre == "paper" else 0.0 if self.genre in ("letter", "receipt") else 0.3):
            table = self.caption("Table") + table if self.maybe(0.85) else table + self.caption("Table")
        elif self.maybe(0.35):
            table = self.heading(2) + table
        return f'<div style="break-inside:avoid;margin:1em 0">{table}{self._source() * self.maybe(0.3)}</div>'

    def _drawing(self, height: float) -> str:
        """A chart or a diagram, some of whose labels stand too far off for geometry to claim them."""
        size, color = self.between(0.6, 1.1), f"rgb{self.pick([BLACK, *ACCENTS])}"
        shapes, labels = [], []
        if self.maybe(0.55):
            for at in range(6):
                shapes.append(
                    f'<line x1="{15 + 12 * at}%" x2="{27 + 12 * at}%" y1="{25 + at * 37 % 45}%" '
                    f'y2="{25 + (at + 1) * 37 % 45}%"/>'
                )
                labels += [
                    (15 + 14 * at, 86, self.text.fill(["{year}", "##", "{word_}"])),
                    (9, 76 - 11 * at, str(10 * at)),
                ]
            shapes += ['<line x1="14%" x2="90%" y1="78%" y2="78%"/><line x1="14%" x2="14%" y1="16%" y2="78%"/>']
            labels += [(50, y, self.text.title(5)) for y in (7, 97) if self.maybe(0.6)]
        else:
            for _ in range(self.chance.randint(3, 9)):
                x, y = self.between(15, 85), self.between(18, 82)
                shapes.append(
                    f'<ellipse cx="{x:.0f}%" cy="{y:.0f}%" rx="{self.between(2, 11):.0f}%" '
                    f'ry="{self.between(4, 13):.0f}%"/>'
                )
                labels.append(
                    (
                        x + self.between(-12, 12),
                        y + self.between(-14, 14),
                        self.text.fill(["{word_}", "{short_title}", "###", "{capital}", "({roman})"]),
                    )
                )
        css = (
            f"font-size:{size:.2f}em;"
            + "font-weight:bold;" * self.maybe(0.25)
            + "text-transform:uppercase;" * self.maybe(0.2)
        )
        texts = "".join(f'<text x="{x:.0f}%" y="{y:.0f}%">{label}</text>' for x, y, label in labels)
        return (
            f'<svg width="100%" style="height:{height:.0f}em;display:block"><g stroke="{color}" fill="none">'
            f"{''.join(shapes)}</g>"
            f"""<g fill="{ink(Kind.FIGURE)}" text-anchor="middle" """
            f"""style="{css}font-family:'{self.pick(SANS)}'">{texts}</g></svg>"""
        )

    def figure(self) -> str:
        height, width = self.pick([7, 10, 14, 20, 32]), self.pick([55, 80, 100])
        is_photo = self.maybe(0.45)
        figure = (
            f'<img src="{PICTURE}" style="display:block;margin:auto;width:{width}%;height:{height}em">'
            if is_photo
            else self._drawing(height)
        )
        if self.maybe(0.9 if self.genre == "paper" else 0.5):
            caption = self.caption(self.pick(["Figure", "Figure", "Fig.", "Chart"]))
            if is_photo and self.maybe(0.25):
                caption += div(Kind.CAPTION, self.text.fill("{word_} {word} {firm}"), self._caption)
            figure = figure + caption if self.maybe(0.8) else caption + figure
        elif is_photo and self.maybe(0.6):
            css = f"margin:.4em 0;{self._face(self.small, 0.2, 0.5)}{self._align(0.4)}"
            figure += div(Kind.CAPTION, self.text.fill(["{phrase}", "{sentence}", "{sentence} Photo: {name}"]), css)
        return f'<div style="break-inside:avoid;margin:1em 0">{figure}{self._source() * self.maybe(0.15)}</div>'

    def bars(self) -> str:
        """Pale bars are not seen as artwork, and leave their labels standing alone."""
        shade, css = self.pick(["#fff", "#fff", "#aaa", "#468"]), self._face(self.between(0.6, 1.1), 0.4, 0)
        form = self.pick(["##%", "#.#", "{amount}"])
        bars = (
            div(Kind.FIGURE, self.text.fill(form))
            + f'<div style="height:{self.between(1, 13):.1f}em;background:{shade}"></div>'
            + div(Kind.FIGURE, self.text.fill(["{year}", "{word_}"]))
            for _ in range(self.chance.randint(3, 7))
        )
        chart = across([f'<div style="text-align:center">{bar}</div>' for bar in bars], f"align-items:end;{css}")
        return f'<div style="break-inside:avoid;margin:1em">{chart}{self.caption("Figure") * self.maybe(0.6)}</div>'

    def cards(self) -> str:
        """Panels side by side, as on a poster or a slide."""
        css = self.pick(["", "background:#eef;padding:.6em", "border:1px solid;padding:.6em"])
        top = self.pick([str, lambda: f'<img src="{PICTURE}" style="width:4em;height:4em">'])
        head = self.pick([lambda: self.heading(1), lambda: self.heading(2), str, self._key_figure])
        text = self.pick([self.short_line, self.short_line, self.quotation, lambda: self.items(1)])
        cards = [f'<div style="flex:1;{css}">{top()}{head()}{text()}</div>' for _ in range(self.pick([2, 2, 3]))]
        return across(cards, "margin:1em 0;text-align:start;break-inside:avoid")

    def _key_figure(self) -> str:
        return div(P, self.text.fill(["##%", "{amount}", "#"]), "font-size:2em;font-weight:bold", self.accent)

    def beside_picture(self) -> str:
        picture = f'<img src="{PICTURE}" style="display:block;width:100%;height:{self.between(8, 20):.0f}em">'
        caption = self.caption("Figure") * self.maybe(0.6)
        if self.maybe(0.4):
            return across(
                [f'<div style="flex:2">{picture}</div>', f'<div style="flex:1">{caption}</div>'], "margin:1em 0"
            )
        css = f"float:{self.pick(['left', 'right'])};width:42%;margin:0 1em"
        return f'<div style="display:flow-root"><div style="{css}">{picture}{caption}</div>{self.paragraph()}</div>'

    def opener(self) -> str:
        """A chapter's first page. Its title stands clear of the text, as a running head does."""
        css = self._face(self.between(1.15, 2.2), 0.6, 0.05, 0.4) + self._align(0.45)
        label = self.text.fill(["{count}", "{division} {count}", "{division} {count}.", "", "", ""])
        size = self.between(1, 1.7) if label.isdecimal() else self.between(0.7, 1.1)
        parts = [div(H, label, f"font-size:{size:.2f}em;margin-bottom:{self.between(0.3, 1.5):.1f}em")] * bool(label)
        rule = "border-bottom:1px solid;" * self.maybe(0.35)
        space = (
            f"padding:{self.pick([0, 1, 3])}em 0 {self.between(0.3, 2):.1f}em;"
            f"margin-bottom:{self.between(0.5, 3):.1f}em"
        )
        byline = div(P, self.text.name(), self._face(1, 0.2, 0.4, 0.3) + "margin-bottom:2em") * self.maybe(0.2)
        return f'<div style="{css}{rule}{space}">{"".join(parts)}{div(H, self.text.title())}</div>{byline}'

    def numbered_fields(self) -> str:
        """As on a form or the front of a patent."""
        form, first = self.pick(["({})", "({})", "{}."]), self.chance.randint(1, 70)
        values = [
            "<b>{date}</b>",
            "<b>{name}</b>, {address}; <b>{name}</b>, {word_}",
            "{code}",
            "<br><b>{firm}</b><br>{address}",
        ]
        lines = (self.text.fill("{short_title}: ") + self.text.fill(values) for _ in range(self.chance.randint(3, 8)))
        return "".join(self._item(form.format(first + at), line, 2.6, "margin:.7em 0") for at, line in enumerate(lines))

    def _stacked(self) -> str:
        """OCR leaves a fraction or a sum in scraps."""
        scraps = (self.text.fill(["#", "<i>n</i>", "{capital} + #", "d{capital}", "({capital} − #)"]) for _ in range(2))
        css = f"display:inline-block;vertical-align:middle;line-height:{self.between(1.3, 2.6):.1f}"
        return f'<span style="{css};font-size:{self.between(0.7, 1.3):.1f}em">{"<br>".join(scraps)}</span>'

    def equation(self) -> str:
        terms = (
            self.pick(
                [
                    "<i>x</i><sub>1</sub>",
                    "2<i>k</i>",
                    "<i>f</i>(<i>t</i>)",
                    self.text.word_(),
                    self._stacked(),
                    self._stacked(),
                ]
            )
            for _ in range(self.pick([1, 2, 4]))
        )
        number = f'<span style="float:right">({self.text.count()})</span>' * self.maybe(0.6)
        return (
            div(P, f"{self.text.capital()} = {' + '.join(terms)}{number}", "text-align:center;margin:.8em 0")
            + self.pick([self.rest_of_paragraph, self.rest_of_paragraph, self.short_line, self.paragraph])()
        )

    def listing(self) -> str:
        lines = (
            "  " * self.pick([0, 1, 2]) + self.text.fill(["{word}({word});", "{word} = ##", "{word_} {word}"])
            for _ in range(self.pick([1, 3, 8]))
        )
        return div(P, "\n".join(lines), "white-space:pre;font:.9em 'Liberation Mono';margin:.8em 1em;text-align:left")

    def title(self, words: str = "") -> str:
        size = self.pick([1.15, 1.3, 1.5, 1.8, 2.2, 3])
        css = (
            self._face(size, 0.7, 0.04, 0.25)
            + self._align(0.5)
            + f"line-height:1.15;margin:0 0 {self.between(0.3, 1.2):.1f}em;"
        )
        return div(H, words or self.text.title(self.pick([3, 6, 16])), css, self.accent)

    def slide_title(self) -> str:
        """It is often a whole sentence, under a few words that name the section."""
        kicker = div(P, self.text.title(3), self._face(0.7, 0.4, 0), self.accent) * self.maybe(0.3)
        return kicker + self.title(self.text.fill(["{title}", "{phrase} {word} {word} {word}, {word} {word} {word}"]))

    def front_matter(self) -> str:
        align = self._align(0.55)
        names = ", ".join(
            self.text.name() + "<sup>1</sup>" * self.maybe(0.3) for _ in range(self.pick([1, 1, 2, 4, 7]))
        )
        parts = [self.title(self.text.title(6) + " " + self.text.title(12))]
        parts += [div(P, names, self._face(self.between(1, 1.3), 0.35, 0.1, 0.15) + align + "margin:.7em 0")]
        for form in (
            "{firm}, {address}",
            "{firm}, {firm}, {word_}",
            "{email}",
            "Received {date}; accepted {date}",
            "{date}",
        ):
            parts += [
                div(P, self.text.fill(form), self._face(self.pick([self.small, 1]), 0, 0.4) + align + "margin:.4em 0")
            ] * self.maybe(0.45)
        if self.maybe(0.75):
            parts += [div(H, self.text.known("Abstract"), *self._headings[1])] * self.maybe(0.6)
            parts += [
                div(
                    P,
                    self.text.prose(6),
                    f"margin:.6em {self.pick([0, 3])}em;font-size:{self.pick([self.small, 1]):.2f}em",
                )
            ]
            parts += [
                div(P, self.text.fill("<b>Keywords:</b> {word}, {word} {word}, {word}"), "margin:.6em 0")
            ] * self.maybe(0.6)
        return "".join(parts)

    def cover(self) -> str:
        align, lines = self._align(0.7), []
        title_at = self.pick([0, 0, 1, 2])
        for at in range(self.chance.randint(title_at + 1, 7)):
            words = self.text.fill(
                ["{firm}", "{name}", "{date}", "{phrase}", "{word_}, {year}", "{word_}: {name}", "{sentence}"]
            )
            line = (
                "".join(self.title(self.text.title(4)) for _ in range(self.pick([1, 1, 2, 3])))
                if at == title_at
                else div(P, words, self._face(self.between(0.9, 1.2), 0.25, 0.1, 0.15) + align)
            )
            lines.append(f'<div style="font-size:1.2em;padding-top:{self.pick([0.5, 1, 3, 6])}em">{line}</div>')
        return "".join(lines)

    def footnotes(self) -> tuple[list[str], str]:
        """Their labels, and themselves."""
        first, amount = self.pick([1, 1, 3, 12, 47, 130]), self.pick([1, 1, 2, 3, 6])
        labels = ["*", "†", "‡"][:amount] if self.maybe(0.2) else [str(first + at) for at in range(amount)]
        form = self.pick(["<sup>{}</sup> ", "<sup>{}</sup> ", "<sup>{}</sup>", "{} ", "{}. ", "({}) "])
        forms = [
            *CITATIONS,
            "{sentence}",
            "{sentence}",
            "{sentence} {sentence} {sentence}",
            "{url}",
            "{word_}., p. ##.",
            "{phrase}: {email}",
        ]
        notes = [self.text.run(12) + ". " + self.text.sentence()] * self.maybe(0.07)
        notes += [form.format(label) + self.text.fill(forms) for label in labels]
        rule = (
            f'<div style="border-top:1px solid;width:{self.pick([15, 30, 30, 100])}%;margin-bottom:.4em"></div>'
            * self.maybe(0.75)
        )
        css = (
            f"font-size:{self.pick([self.small] * 9 + [1]):.2f}em;line-height:1.2;margin:{self.pick([0, 0, 0.3])}em "
            f"0;text-indent:{self.pick([0, 0, 1])}em"
        )
        return (
            labels,
            f'<div style="padding-top:1em">{rule}{"".join(div(Kind.FOOTNOTE, note, css) for note in notes)}</div>',
        )

    def flow(self, amount: int) -> str:
        usual: dict[Callable[[], str], float] = {
            self.paragraph: 10,
            self.short_line: 1,
            self.emphasis: 0.4,
            self.quotation: 0.3,
        }
        own: dict[str, dict[Callable[[], str], float]] = {
            "paper": {self.figure: 1.3, self.table: 1, self.equation: 1.2, self.items: 0.5, self.references: 0.6},
            "report": {self.figure: 1.5, self.table: 2.5, self.items: 2.5, self.fields: 0.5, self.signature: 0.2},
            "manual": {self.figure: 3, self.table: 1.5, self.items: 6, self.listing: 2, self.short_line: 4},
            "law": {self.items: 6, self.clauses: 4, self.signature: 0.4, self.short_line: 2},
            "book": {self.figure: 0.5, self.short_line: 3, self.quotation: 1, self.equation: 1.2, self.references: 0.2},
            "magazine": {self.figure: 3, self.emphasis: 1.2, self.items: 1, self.address: 0.4},
            "slide": {self.items: 25, self.figure: 10, self.table: 3, self.short_line: 5, self.paragraph: 3},
            "letter": {
                self.fields: 4,
                self.table: 3,
                self.items: 1,
                self.short_line: 3,
                self.signature: 1,
                self.paragraph: 5,
            },
            "receipt": {self.fields: 8, self.table: 4, self.short_line: 3, self.paragraph: 0.5},
        }
        weights = usual | own.get(self.genre, {})
        if self.genre in ("report", "manual", "magazine", "slide", "book"):
            weights |= {self.bars: 0.6, self.beside_picture: 0.7, self.cards: 12 if self.genre == "slide" else 0.6}
        if self.genre in ("law", "letter"):
            weights[self.numbered_fields] = 1.2
        headed = 0 if self.genre == "receipt" else self.pick([0, 0.08, 0.2, 0.3, 0.55])
        parts = []
        for make in self.chance.choices(list(weights), list(weights.values()), k=amount):
            if self.maybe(headed):
                level = self.pick([0, 1, 1, 2])
                parts += [self.heading(level), *([self.heading(level + 1)] if level < 2 and self.maybe(0.2) else [])]
            parts.append(make())
        return "".join(parts)
