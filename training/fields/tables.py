"""Tables of figures, whose rows are fields and whose columns are periods or measures. And those of things sold."""

from collections.abc import Sequence
from itertools import groupby

from training.fields.kinds import Topic
from training.fields.sheet import Sheet
from training.fields.values import Fact, Values

_SPANS = (
    ("Three months", "Nine months"),
    ("Quarter", "Year"),
    ("Three months", "Six months"),
    ("Thirteen weeks", "Year"),
)
_LOOK_ALIKES = (
    "other {}",
    "deferred {}",
    "change in {}",
    "{} acquired",
    "percent of {}",
    "adjusted {}",
    "{} held for sale",
)
_TOTALS = {
    "net_total": (
        ["Amount before tax", "Total without tax"],
        ["Subtotal", "Net total", "Total excl. VAT", "Nettobetrag"],
    ),
    "tax_amount": (["Total tax", "Amount of VAT"], ["VAT 20%", "Tax", "Sales tax", "MwSt. 20 %"]),
    "total": (
        ["Amount to pay, with tax", "Final total"],
        ["Total", "TOTAL", "Amount due", "Grand total", "Gesamtbetrag"],
    ),
}

Heading = tuple[str, str, str]  # its upper and lower lines, and the words that ask for it


def figure_tables(sheet: Sheet, values: Values, topics: Sequence[Topic]) -> list[Fact]:
    """A fact for each row: that of a column which a schema may ask for."""
    chance, facts = sheet.chance, []
    year, spans = chance.randint(2005, 2030), chance.choice(_SPANS)
    tables = [
        list(rows) for _, rows in groupby(topics, lambda topic: "spans" if topic.type == "under" else topic.detail)
    ]
    for rows in tables:
        headings = _headings(sheet, "spans" if rows[0].type == "under" else rows[0].detail, year, spans)
        labels = {topic.name: chance.choice(topic.labels) for topic in rows}
        sheet.line(values.of("phrase")[0], 1.1, True, chance.choice(("left", "centre")))
        amounts: dict[str, list[float]] = {}
        facts += _table(sheet, values, rows, labels, headings, amounts)
        for _ in range(chance.choice((0, 1, 2, 3)) * (rows[0].detail in ("spans", "years"))):
            # A summary repeats some rows. A table of a part, or of changes, has the same labels and other figures.
            kind = chance.choice(("Summary", "Segment", "Changes" if rows[0].detail == "years" else "Summary"))
            sheet.skip(chance.uniform(2, 40))
            sheet.line(f"{values.of('phrase')[0]} {kind * (chance.random() < 0.5)}", bold=True)
            own = _headings(sheet, "spans", year, spans)[2:] if kind == "Changes" else headings
            some = [topic for topic in rows if chance.random() < 0.4]
            _table(sheet, values, some, labels, own, amounts if kind == "Summary" else {})
    return facts


def _headings(sheet: Sheet, detail: str, year: int, spans: tuple[str, str]) -> list[Heading]:
    chance = sheet.chance
    if detail not in ("years", "spans"):
        return [("", name, f"{name.lower()}" if at else "") for at, name in enumerate(detail.split("/"))]
    years = [
        (year, chance.choice(("", "", "latest", str(year)))),
        (year - 1, chance.choice(("previous", str(year - 1)))),
    ]
    years = years[::-1] if chance.random() < 0.2 else years
    if detail == "years":
        form = chance.choice(("{}", "{}", "June 30, {}", "{} £", "FY{}"))
        return [("", form.format(one), f"{word} year" if word.isalpha() else word) for one, word in years]
    return [(f"{span} ended", str(one), f"{word} {span.lower()}".strip()) for span in spans for one, word in years]


def _table(
    sheet: Sheet,
    values: Values,
    rows: Sequence[Topic],
    labels: dict[str, str],
    headings: list[Heading],
    known: dict[str, list[float]],
) -> list[Fact]:
    chance, facts = sheet.chance, []
    step, decimals = sheet.em * chance.uniform(6.5, 8.5), values.decimals
    right = sheet.right - (chance.uniform(0, 100) if len(headings) < 4 else 0)
    edges = [right - step * at for at in range(len(headings))][::-1]
    for upper, group in groupby(zip(headings, edges, strict=True), lambda pair: pair[0][0]):
        own = [edge for _, edge in group]
        sheet.put((own[0] + own[-1] - step * 0.6 - sheet.measure(upper, 0.9)) / 2, upper, 0.9, True)
    sheet.skip(sheet.pitch)
    has_notes, heading = len(headings) == 2 and chance.random() < 0.25, ""
    for (_, lower, _), edge in zip([("", "Note" * has_notes, ""), *headings], [edges[0] - step, *edges], strict=True):
        sheet.put(edge - sheet.measure(lower, 0.9), lower, 0.9, True)
    sheet.skip(sheet.pitch + 0.3)
    for topic in rows:
        if topic.type == "under" and heading != topic.detail:
            sheet.line(f"{(heading := topic.detail)}:")
        if chance.random() < 0.15:
            sheet.put(sheet.left, chance.choice(_LOOK_ALIKES).format(labels[topic.name].lower()).capitalize())
            for edge in edges:
                sheet.put(edge - sheet.measure(text := values.figures(chance.uniform(1, 900), decimals)), text)
            sheet.skip(sheet.pitch)
        size, sign = 10 ** chance.uniform(1, 5), chance.choice((1, 1, 1, 1, -1))
        amounts = known.setdefault(
            topic.name, [sign * round(size * chance.uniform(0.6, 1.6), decimals) for _ in headings]
        )
        sheet.put(sheet.left + sheet.em * (topic.type == "under"), labels[topic.name])
        if has_notes and chance.random() < 0.5:
            sheet.put(edges[0] - step - sheet.em, str(chance.randint(2, 19)))
        texts = [values.figures(abs(amount), decimals).join("()" if sign < 0 else ("", "")) for amount in amounts]
        for text, edge in zip(texts, edges, strict=True):
            sheet.put(edge - sheet.measure(text), text)
        sheet.skip(sheet.pitch)
        weights = [1 if _is_seldom_asked(words) else 4 for _, _, words in headings]
        [at] = chance.choices(range(len(headings)), weights)
        facts.append(Fact(topic, texts[at], amounts[at], labels[topic.name], condition=headings[at][2], is_shown=True))
    sheet.skip(1.5)
    return facts


def _is_seldom_asked(words: str) -> bool:
    return bool(words) and not words.startswith("latest")


def sales(sheet: Sheet, values: Values, is_till: bool) -> list[Fact]:
    """A list of things sold, and the facts of its totals."""
    chance, net = sheet.chance, 0.0
    edges = [sheet.right - share * (sheet.right - sheet.left) for share in (0.36, 0.19, 0)]

    def row(name: str, *figures: str, x: float = sheet.left) -> None:
        sheet.put(x, name)
        for text, edge in zip(figures, edges[-len(figures) :], strict=True):
            sheet.put(edge - sheet.measure(text), text)
        sheet.skip(sheet.pitch + 0.2)

    row(chance.choice(("Description", "Item")), "Qty", "Price", chance.choice(("Amount", "Total")))
    for _ in range(chance.randint(1, 6)):
        count, price = chance.randint(1, 9), round(chance.uniform(1, 30 if is_till else 900), 2)
        row(
            values.of("phrase")[0][: 16 if is_till else 40],
            str(count),
            *(values.figures(x, 2) for x in (price, count * price)),
        )
        net += count * price
    sheet.skip(0.6)
    amounts = [round(net, 2), round(0.2 * net, 2), round(round(net, 2) + round(0.2 * net, 2), 2)]
    facts, x = [], sheet.left if is_till else edges[0] - 8 * sheet.em
    for (name, (descriptions, labels)), amount in zip(_TOTALS.items(), amounts, strict=True):
        fact = Fact(
            Topic(name, "money", "", descriptions, labels, []), values.figures(amount, 2), amount, chance.choice(labels)
        )
        facts.append(fact)
        if name == "total" or chance.random() < 0.85:
            fact.is_shown = True
            is_misread = sheet.is_scan and chance.random() < 0.08  # then only the sum shows it
            row(fact.label + chance.choice(("", ":")), values.figures(amount + 10 * is_misread, 2), x=x)
    sign, code = chance.choice((("€", "EUR"), ("EUR", "EUR"), ("£", "GBP"), ("CHF", "CHF")))
    if values.money(1)[0][0].isdecimal() and values.money(1)[0][-1].isdecimal():  # no other currency is printed
        row("Amount in", sign, x=x)
        topic = Topic(
            "currency", "phrase", "", ["Currency code", "Three-letter code of the currency"], ["Currency"], []
        )
        facts.append(Fact(topic, code, code, is_shown=True))
    if is_till:
        paid = -(-amounts[-1] // 10) * 10
        row(chance.choice(("Cash", "Tendered", "Amount paid")), values.figures(paid, 2))
        row("Change", values.figures(paid - amounts[-1], 2))
    if chance.random() < 0.4:  # a summary of the tax, with a total of its own
        row("Tax summary", "Net", "Tax")
        row(chance.choice(("Total", "Standard")), *(fact.printed for fact in facts[:2]))
        facts[0].is_shown = facts[1].is_shown = True
    return facts
