"""Labels with their values, in the ways that forms set them."""

from collections.abc import Sequence
from itertools import zip_longest

from leanpage.document.geometry import Box
from training.fields.sheet import HEIGHT, Sheet
from training.fields.values import Fact

LAYOUTS = ("inline", "tabbed", "tabbed", "above", "under", "flowing")
_ASIDES = (
    " (see instructions)",
    ", if any",
    " (if different from above)",
    " (please print)",
    ". Do not leave this blank",
)


class Form:
    """One style of labels."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet, self.chance = sheet, (chance := sheet.chance)
        self.layout = chance.choices(LAYOUTS, (3, 3, 3, 2.5, 0.8, 1.2))[0]
        is_stacked = self.layout in ("above", "under")
        self.colon = ":" if chance.random() < (0.2 if is_stacked else 0.68) else ""
        self.is_bold, self.in_capitals = chance.random() < 0.35, chance.random() < 0.25
        self.scale = chance.uniform(0.55, 0.9) if chance.random() < (0.6 if is_stacked else 0.15) else 1.0
        self.gap = chance.choice((0, 0, 0.3, 0.6, 1.2)) + (chance.uniform(0.3, 1.5) if is_stacked else 0)
        self.is_dense = self.layout == "above" and chance.random() < 0.45
        self.is_deep = self.is_dense and self.scale < 1 and chance.random() < 0.7  # a value lies at its box's foot
        self.gap = 0 if self.is_dense else self.gap + 0.5 * (self.layout == "under")
        self.has_widgets = not sheet.is_scan and self.layout != "flowing" and chance.random() < 0.25
        self.is_numbered, self.count = self.layout == "above" and chance.random() < 0.35, 0
        self.is_typed_in = sheet.is_scan and chance.random() < 0.6

    def block(self, facts: Sequence[Fact], columns: int | None = None) -> None:
        sheet = self.sheet
        most = 1 if sheet.width < 300 else 4 if self.layout == "above" else 2 + (self.layout == "flowing")
        columns = columns or self.chance.randint(1, most)
        width = (sheet.right - sheet.left) / columns
        tab = min(max((sheet.measure(self._label(fact), self.scale) for fact in facts), default=0), 0.55 * width)
        tab += sheet.em * self.chance.uniform(1, 3 if columns > 1 else 12)
        for start in range(0, len(facts), columns):
            x, heights = sheet.left, []
            for fact in facts[start : start + columns]:
                height, right = self.pair(fact, x, width, tab)
                x = right + sheet.em * self.chance.uniform(0.6, 4) if self.layout == "flowing" else x + width
                heights.append(height)
            sheet.skip(max(heights) + self.gap)
        sheet.skip(self.chance.uniform(0.3, 1.5))

    def columns(self, facts: Sequence[Fact], aside: Sequence[str]) -> None:
        """Columns that pay no heed to each other's rows, maybe beside other print."""
        sheet, chance = self.sheet, self.chance
        left, right, top, page = sheet.left, sheet.right, sheet.y, len(sheet.pages)
        count = chance.randint(2, 3) if self.layout == "above" else 1 + (not aside)
        width, bottom, gap = (right - left) / (count + 0.7 * bool(aside)), top, self.gap
        for at in range(count):
            sheet.left, sheet.right, sheet.y = (
                left + at * width,
                left + (at + 1) * width,
                top + chance.uniform(0, 2) * sheet.em,
            )
            for fact in facts[at::count] if self.layout == "above" else ():
                self.gap = gap + chance.choice((0, 0, chance.uniform(0, 2)))
                sheet.y += sheet.em * (self.pair(fact, sheet.left, width, 0)[0] + self.gap)
            if self.layout != "above":
                self.block(facts[at::count], 1)
            bottom = max(bottom, sheet.y) if len(sheet.pages) == page else HEIGHT
        scale, sheet.y = chance.uniform(0.7, 1.3), top
        for text in aside:
            for line in sheet.wrapped(text, 0.6 * width, scale):
                sheet.put(left + count * width + sheet.em, line, scale)
                sheet.y += scale * sheet.pitch * sheet.em
            sheet.y += chance.uniform(0, 3) * sheet.em
        sheet.left, sheet.right, sheet.y, self.gap = left, right, max(bottom, sheet.y), gap
        sheet.skip(1)

    def pair(self, fact: Fact, x: float, width: float, tab: float) -> tuple[float, float]:
        """Its height in ems, and where it ends."""
        sheet, chance, pitch = self.sheet, self.chance, self.sheet.pitch
        self.count, fact.is_shown = self.count + 1, True
        label = f"{self.count} " * self.is_numbered + self._label(
            fact, chance.choice(_ASIDES) * (chance.random() < 0.12)
        )
        text = "" if fact.is_blank else fact.printed.replace("\n", chance.choice(("\n", "\n", ", ")))
        if self.layout in ("above", "under"):
            return self._stacked(fact, label, text, x, width), x + width
        labels = sheet.wrapped(label, tab, self.scale) if self.layout == "tabbed" else [label]
        own = sheet.measure(labels[-1], self.scale)
        start = x + (max(tab, own + sheet.em) if self.layout == "tabbed" else own + sheet.em * chance.uniform(1, 3))
        lines = sheet.wrapped(text, max(x + width - start - sheet.em, 10 * sheet.em))
        is_joined = self.layout != "tabbed" and not (self.is_typed_in or self.has_widgets) and chance.random() < 0.75
        if lines and is_joined:
            start = x + own + sheet.measure(" ")
            sheet.put(x, f"{label} {lines[0]}")
        else:
            for at, part in enumerate(labels):
                sheet.put(x, part, self.scale, self.is_bold, at * pitch)
        down = pitch * (len(labels) - 1) * (chance.random() < 0.6) + self.is_typed_in * chance.gauss(-0.15, 0.3)
        hang = start if self.layout == "tabbed" or chance.random() < 0.6 else x
        for at, line in enumerate(lines):
            if at or not is_joined:
                sheet.put(hang if at else start, line, down=down + at * pitch)
        self._widget(fact, lines, start, x + width, down)
        return max(pitch * len(labels), down + pitch * len(lines)), start + max(map(sheet.measure, lines), default=40)

    def ticks(self, fact: Fact, options: Sequence[str], ticked: Sequence[str]) -> None:
        sheet, chance = self.sheet, self.chance
        fact.is_shown, fact.options, x = True, list(options), sheet.left
        marks, is_column = chance.choice((("[ ]", "[x]"), ("☐", "☒"))), chance.random() < 0.3
        if options != [fact.label]:
            x = sheet.put(x, self._label(fact), self.scale, self.is_bold).right + 2 * sheet.em
            if is_column or chance.random() < 0.3:
                x = sheet.left
                sheet.skip(sheet.pitch + 0.3)
        for option in options:
            is_ticked = option in ticked and not fact.is_blank
            if self.has_widgets:
                sheet.widget(f"box{x:.0f}_{sheet.y:.0f}", is_ticked, Box(x, sheet.y, x + sheet.em, sheet.y + sheet.em))
                right = sheet.put(x + 1.6 * sheet.em, option).right
            else:
                right = sheet.put(x, f"{marks[is_ticked]} {option}").right
            x = x if is_column else right + 3 * sheet.em
            sheet.skip((sheet.pitch + 0.2) * is_column)
        sheet.skip(sheet.pitch * (not is_column) + chance.uniform(0.5, 1.5))

    def headed(self, fact: Fact) -> None:
        """A paragraph or a list, under its label."""
        sheet, chance = self.sheet, self.chance
        fact.is_shown = True
        sheet.line(self._label(fact), chance.choice((1, 1, 1.3)), chance.random() < 0.7)
        sheet.skip(chance.choice((0, 0.3, 1)))
        if isinstance(fact.value, list) and chance.random() < 0.65:
            bullet = chance.choice(("", "• ", "- "))
            for item in fact.value:
                sheet.line(bullet + item)
        else:
            sheet.paragraph(fact.printed)
        sheet.skip(chance.uniform(0.6, 2))

    def side_by_side(self, blocks: Sequence[Sequence[str]], has_headings: bool) -> None:
        sheet = self.sheet
        for number, row in enumerate(zip_longest(*blocks, fillvalue="")):
            is_heading = has_headings and not number
            for at, text in enumerate(row):
                x = sheet.left + at * (sheet.right - sheet.left) / len(blocks)
                sheet.put(x, text + self.colon * is_heading, bold=is_heading and (self.is_bold or not self.colon))
            sheet.skip(sheet.pitch)
        sheet.skip(self.chance.uniform(0.8, 2))

    def _label(self, fact: Fact, aside: str = "") -> str:
        return (fact.label.upper() if self.in_capitals else fact.label) + aside + self.colon * (fact.label[-1] != "?")

    def _stacked(self, fact: Fact, label: str, text: str, x: float, width: float) -> float:
        sheet, pitch = self.sheet, self.sheet.pitch
        labels, lines = sheet.wrapped(label, width - sheet.em, self.scale), sheet.wrapped(text, width - 3 * sheet.em)
        between = self.chance.uniform(0, 0.5) + self.is_typed_in * self.chance.uniform(0, 0.8)
        between = between * (not self.is_dense) + self.is_deep * self.chance.choice((0, 0.5, 1, 2.5))
        if self.layout == "above":
            label_down, down = 0.0, pitch * len(labels) + between
        else:
            label_down, down = pitch * max(len(lines), 1) + between / 2, 0.0
        indent = self.is_typed_in * self.chance.uniform(0, 2) * sheet.em
        for at, part in enumerate(labels):
            sheet.put(x, part, self.scale, self.is_bold, label_down + at * pitch * self.scale)
        for at, line in enumerate(lines):
            sheet.put(x + indent, line, down=down + at * pitch)
        self._widget(fact, lines, x, x + width, down)
        return pitch * (len(labels) + max(len(lines), 1)) + between

    def _widget(self, fact: Fact, lines: Sequence[str], left: float, right: float, down: float) -> None:
        sheet = self.sheet
        if self.has_widgets:
            top = sheet.y + down * sheet.em
            box = Box(left - 1, top - 1, max(right - 8, left + 30), top + sheet.em * sheet.pitch * max(len(lines), 1))
            name = fact.topic.name if self.chance.random() < 0.2 and not fact.owner else f"f{self.count}"
            sheet.widget(name, "\n".join(lines), box, fact.label if self.chance.random() < 0.25 else None)
