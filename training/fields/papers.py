"""Sets a whole document of a kind."""

import random
from dataclasses import replace

from leanpage.document.model import Page
from training.fields.forms import Form
from training.fields.kinds import Kind, Topic, kinds
from training.fields.prose import Prose
from training.fields.sheet import Sheet
from training.fields.tables import figure_tables, sales
from training.fields.translating import translated
from training.fields.values import Fact, Values

_PARTS = {"address": ["Address"], "phone": ["Phone", "Tel.", "Telephone"], "email": ["Email", "E-mail"]}
_PLAIN_TYPES = ("phrase", "phrase", "code", "person", "long", "int", "date", "money", "org")
_WRITTEN = ("phrase", "person", "org", "code", "city", "job")
_INSTRUCTIONS = (
    'Enter the {} (the "{phrase}") as it is shown in Part II, and return this form to {org} within {days} days.',
    "If the {} has changed since {date}, attach Form {code} and see the Instructions for Line {int}.",
)
_BOTH = ("'s name and address", " (name and address)", "'s name, street address, city and postal code")
_SIGNED = ("Yours sincerely,", "Sincerely,", "Kind regards,", "Very truly yours,")


class Paper:
    def __init__(self, kind: Kind, chance: random.Random) -> None:
        self.chance, self.style = chance, chance.choice([one for one in kind.styles if one not in ("items", "chinese")])
        self.kind, self.title = kind, chance.choice(kind.titles)
        locale = {"german": "de_DE", "chinese": "zh_CN"}.get(kind.family) or chance.choice(("en_US", "en_US", "en_GB"))
        is_scan = chance.random() < {"form": 0.45, "till": 0.8}.get(self.style, 0.15)
        self.sheet, self.values = Sheet(chance, is_scan, 230 if self.style == "till" else 595), Values(chance, locale)
        self.form, self.prose = Form(self.sheet), Prose(self.sheet, self.values, kind.fillers)
        self.facts: list[Fact] = []
        in_prose = self.style in ("contract", "letter", "cover")
        is_foreign = self.style == "form" and locale.startswith("en") and chance.random() < 0.12
        is_bilingual = chance.random() < 0.4
        for topic in (one for one in kind.topics if one.type not in ("row", "under")):
            for fact in self._facts_of(topic, in_prose):
                if is_foreign:
                    fact.label = " / ".join(
                        dict.fromkeys((translated(fact.label, chance), *[fact.label] * is_bilingual))
                    )
                self.facts.append(fact)
        self._left = [fact for fact in self.facts if chance.random() < (0.95 if fact.topic.is_party else 0.82)]

    def pages(self) -> list[Page]:
        chance = self.chance
        self._stray()
        {
            "contract": self._contract,
            "cover": self._cover,
            "letter": self._letter,
            "person": self._person,
            "paper": self._paper,
        }.get(self.style, self._headed)()
        self._rest()
        if ("items" in self.kind.styles and chance.random() < 0.6) or self.style in ("bill", "till"):
            self.facts += sales(self.sheet, self.values, self.style == "till")
        if rows := [topic for topic in self.kind.topics if topic.type in ("row", "under") and chance.random() < 0.88]:
            self.facts += figure_tables(self.sheet, self.values, rows)
            self.prose.clauses([], False)
        absent = (one for one in self.kind.topics if one.type in ("row", "under") and one not in rows)
        self.facts += [Fact(topic, "", 0.0, topic.labels[0]) for topic in absent]
        self._stray()
        return self.sheet.finished(" ".join(fact.printed for fact in self.facts).lower())

    def _facts_of(self, topic: Topic, in_prose: bool) -> list[Fact]:
        if topic.type == "range":
            ends = sorted((self.values.date() for _ in range(2)), key=lambda date: date[1])
            printed, label = (
                self.chance.choice((" - ", " to ")).join(end[0] for end in ends),
                self.chance.choice(topic.labels),
            )
            names = [(f"{topic.name}_start", "First"), (f"{topic.name}_end", "Last")]
            topics = [
                Topic(name, "end", "", [f"{word} day of {topic.descriptions[0]}"], [name], []) for name, word in names
            ]
            return [Fact(one, printed, end[1], label) for one, end in zip(topics, ends, strict=True)]
        fact = self.values.fact(topic, in_prose)
        parts = (
            Topic(part, part, "", [f"{part.title()} of the {topic.name.replace('_', ' ')}"], labels, [])
            for part, labels in _PARTS.items()
        )
        return [fact, *(replace(self.values.fact(part), owner=topic.name) for part in parts if topic.is_party)]

    def _take(self, *types: str) -> list[Fact]:
        taken = [fact for fact in self._left if fact.topic.type in types and not fact.owner]
        self._left = [fact for fact in self._left if fact not in taken]
        return taken

    def _block_of(self, party: Fact) -> list[str]:
        """A party's lines, with no labels but a telephone's."""
        parts = [
            fact
            for fact in self._left
            if fact.owner == party.topic.name and self.chance.random() < (0.9 if fact.topic.name == "address" else 0.4)
        ]
        self._left = [fact for fact in self._left if fact.owner != party.topic.name and fact is not party]
        for fact in (party, *parts):
            fact.is_shown = True
        lines = (f"{fact.label}: " * (fact.topic.type == "phone") + fact.printed for fact in (party, *parts))
        return "\n".join(lines).split("\n")

    def _headed(self) -> None:
        chance, sheet = self.chance, self.sheet
        align = "centre" if self.style == "till" else chance.choice(("left", "left", "centre", "right"))
        is_title_first = self.style != "till" and chance.random() < 0.25
        if is_title_first:
            self._title()
        for issuer in self._take("issuer") if chance.random() < 0.9 or self.style in ("bill", "till") else ():
            for at, line in enumerate(self._block_of(issuer)):
                sheet.line(line, 1 if at else chance.uniform(1, 1.7), not at, align)
            sheet.skip(chance.uniform(0.5, 3))
        if not is_title_first and (self.style != "letter" or chance.random() < 0.4):
            self._title()
        for fact in self._take("closing"):
            fact.is_shown = True
            sheet.line(f"{fact.label} {fact.printed}", align=align)
        for fact in self._take("dateline") if chance.random() < (0.75 if self.style == "letter" else 0.25) else ():
            fact.is_shown = True
            sheet.line(fact.printed, align=chance.choice(("left", "right")))
            sheet.skip(1)
        for addressee in self._take("addressee") if self.style == "letter" or chance.random() < 0.4 else ():
            sheet.skip(2)
            self.form.side_by_side([self._block_of(addressee)], False)

    def _title(self) -> None:
        chance = self.chance
        scale = chance.uniform(1, 1.2 if self.sheet.width < 300 else 1.9)
        self.sheet.line(chance.choice((self.title, self.title.upper())), scale, True, chance.choice(("left", "centre")))
        self.sheet.skip(chance.uniform(0.5, 2))
        topic = Topic("document_title", "title", "", ["Title of the document", "The heading at the top"], ["Title"], [])
        self.facts += [Fact(topic, self.title, self.title, is_shown=True)] * (chance.random() < 0.3)

    def _parties(self) -> list[Fact]:
        parties = [fact for fact in self.facts if fact.topic.is_party and fact.topic.sentences]
        parties = self.chance.sample(parties[:2], len(parties[:2])) + [one for one in parties[2:] if one in self._left]
        self._left = [fact for fact in self._left if fact not in parties and not (parties and fact.owner)]
        self.facts = [fact for fact in self.facts if not (parties and fact.owner)]
        descriptions = ["Names of all who enter into it", "The contracting parties", "Every party's legal name"]
        topic = Topic(
            self.chance.choice(("parties", "contracting_parties", "signatories")),
            "people",
            "",
            descriptions,
            ["Parties"],
            [],
        )
        self.facts += [Fact(topic, "", [party.value for party in parties], is_shown=True)] * bool(parties)
        return parties

    def _contract(self, parties: list[Fact] | None = None, date: Fact | None = None) -> None:
        if self.chance.random() < 0.4:  # a registry's or a printer's slug
            self.sheet.line(
                f"{self.values.of('code')[0]} {self.title.upper()} AND {self.values.of('phrase')[0].upper()}"
            )
        self._title()
        parties = parties or self._parties()
        dates = self._take("opening") if date or self.chance.random() < 0.85 else []
        self.prose.opening(self.title, parties, date or next(iter(dates), None))
        self._clauses(True)
        if self.chance.random() < 0.7:
            signers = [
                [
                    party.printed.upper(),
                    "By: ________",
                    f"Name: {self.values.of('person')[0]}",
                    f"Title: {self.values.of('job')[0]}",
                ]
                for party in parties
            ]
            self.form.side_by_side(signers, False)

    def _cover(self) -> None:
        sheet, parties = self.sheet, self._parties()
        for fact in self._take("headline") if self.chance.random() < 0.6 else ():
            fact.is_shown = True
            sheet.line(fact.printed, 1.2, True, "centre")
        if not parties:
            self._headed()
            sheet.new_page()
            return
        self._title()
        [date] = (fact for fact in self.facts if fact.topic.type == "opening")
        lines = [f"dated as of {date.printed}", "among"]
        for party in parties:
            name, role = f"{party.printed.upper()},", f"as {party.label}"
            lines += [name, role] if self.chance.random() < 0.6 else [f"{name} {role}"]
        for line in lines:
            sheet.line(line, align="centre")
            sheet.skip(self.chance.choice((0, 1.5)) * (line[-1] != ","))
        sheet.new_page()
        self._contract(parties, date)

    def _letter(self) -> None:
        sheet, parties = self.sheet, self._parties()
        self._headed()
        for fact in self._take("opening"):
            fact.is_shown = True
            sheet.line(fact.printed, align=self.chance.choice(("left", "right")))
            sheet.skip(1)
        if parties:
            parties[0].is_shown = True
            self.form.side_by_side([[parties[0].printed, *self.values.of("address")[0].split("\n")]], False)
        heads = [
            fact
            for fact in self._left
            if not fact.topic.sentences and fact.topic.type in ("code", "phrase", "dateline")
        ]
        self._left = [fact for fact in self._left if fact not in heads]
        self.form.block(heads, 1)
        sheet.line(
            self.chance.choice(
                ("Dear Sir or Madam,", "Ladies and Gentlemen:", f"Dear {self.values.of('forename')[0]},")
            )
        )
        sheet.skip(1)
        for party in parties[1:]:
            self.prose.approach(party)
        signers = self._take("signer")
        self._clauses(bool(parties))
        sheet.line(self.chance.choice(_SIGNED))
        sheet.skip(2.5)
        for fact in signers:
            fact.is_shown = True
        names = [fact.printed for fact in (*parties[1:2], *signers)] or [self.values.of("person")[0]]
        self.form.side_by_side([[*names, self.values.of("job")[0]]], False)

    def _person(self) -> None:
        chance, sheet, own = self.chance, self.sheet, self._take("own")
        align = chance.choice(("left", "centre"))
        for fact in own:
            fact.is_shown = True
        if chance.random() < 0.2:
            self._title()
        for fact in sorted(
            (one for one in own if one.topic.detail in ("person", "job")), key=lambda one: one.topic.detail == "job"
        ):
            sheet.line(fact.printed, chance.uniform(1.3, 2.4) if fact.topic.detail == "person" else 1.1, True, align)
        has_labels = chance.random() < 0.3
        contacts = [
            f"{one.label}: " * has_labels + one.value for one in own if one.topic.detail not in ("person", "job")
        ]
        chance.shuffle(contacts)
        for line in [chance.choice((" | ", " · ")).join(contacts)] if chance.random() < 0.6 else contacts:
            sheet.line(line, align=align)
        sheet.skip(1.5)
        for fact in self._take("entry"):
            fact.is_shown = True
            sheet.line(fact.label, 1.3, True)
            form = chance.choice(
                ("{name}\n{job}", "{job}, {name}", "{job}\n{name}, {city}", "{name} | {job}", "{job} at {name}")
            )
            for name in (fact.printed, *(self.values.of(fact.topic.detail)[0] for _ in range(chance.randint(0, 2)))):
                sheet.put(sheet.right - 60, f"{self.values.of('year')[0]} - {self.values.of('year')[0]}")
                sheet.paragraph(form.format(name=name, job=self.values.of("job")[0], city=self.values.of("city")[0]))
                sheet.paragraph(self.values.of("long")[0])
                sheet.skip(0.7)

    def _paper(self) -> None:
        self.facts = [fact for fact in self.facts if fact.topic.type != "title" or fact in self._left]
        for fact in self._take("title", "authors", "own"):
            fact.is_shown, scale = True, self.chance.uniform(1.4, 2) if fact.topic.type == "title" else 1.05
            for line in self.sheet.wrapped(fact.printed, 400, scale) if scale > 1.1 else [fact.printed]:
                self.sheet.line(line, scale, scale > 1.1, "centre")
            self.sheet.skip(0.8)
            if fact.topic.type == "authors":
                self.sheet.line(self.values.of("school")[0], 0.9, align="centre")
        self._clauses(False)

    def _clauses(self, has_headings: bool) -> None:
        told = [
            fact
            for fact in self._left
            if fact.topic.sentences and not fact.topic.is_party and self.chance.random() < 0.95
        ]
        self._left = [fact for fact in self._left if fact not in told]
        self.prose.clauses(told, has_headings)

    def _rest(self) -> None:
        """What is not yet printed, as a form."""
        chance, form = self.chance, self.form
        parties = [fact for fact in self._left if fact.topic.is_party]
        blocks = [(self._sections, parties)] if parties else []
        others = [fact for fact in self._left if not (fact.topic.is_party or fact.owner)]
        if self.style == "form":
            others += self._strangers()
        others = chance.sample(others, len(others)) if chance.random() < 0.5 else others
        while others:
            count = chance.randint(2, 11)
            blocks.append((self._fields, others[:count]))
            del others[:count]
        for write, facts in blocks[::-1] if self.style == "person" else chance.sample(blocks, len(blocks)):
            write(facts)
            self.form = Form(self.sheet) if chance.random() < 0.3 else form
            if chance.random() < 0.25:
                self.sheet.paragraph(self.prose.filler())
                self.sheet.skip(1)

    def _strangers(self) -> list[Fact]:
        """Fields with any label, which can only be asked for by it."""
        chance, facts = self.chance, []
        for _ in range(chance.choice((0, 2, 8)) * self.values.locale.startswith("en")):
            words = self.values.of("phrase")[0].split()[:3]
            known = chance.choice(chance.choice(kinds()).topics).labels[0].split()
            label = " ".join(
                chance.choice((words, [*words[:1], known[-1]], [*words[:2], chance.choice(("No.", "#", "By", "Code"))]))
            )
            type_ = chance.choice(_PLAIN_TYPES)
            facts.append(self.values.fact(Topic("", type_, "", [], [label], [])))
        self.facts += facts
        return facts

    def _fields(self, facts: list[Fact]) -> None:
        chance, form, pairs = self.chance, self.form, []
        if chance.random() < 0.3:
            self.sheet.line(self.values.of("phrase")[0], 1.15, True)
        for fact in facts:
            type_, options = fact.topic.type, fact.topic.detail.split("/")
            fact.is_blank = self.style == "form" and type_ != "end" and chance.random() < 0.08
            if self.style == "form" and type_ in _WRITTEN and not fact.topic.is_party and chance.random() < 0.15:
                # What people write in a form is seldom just one value.
                more = self.values.of(chance.choice(("code", "phone", "phrase", "person", "city", "long")))[0]
                fact.printed += chance.choice((" {}", ", {}", " ({})", " - {}", "\n{}")).format(more)
                fact.value, fact.is_mixed = fact.printed, True
            if type_ == "end" and fact.topic.name.endswith("end"):
                continue
            if type_ == "bool" and chance.random() < 0.7:
                is_alone = fact.label[-1] != "?" and not fact.is_blank and chance.random() < 0.5
                form.ticks(fact, [fact.label] if is_alone else ["Yes", "No"], [fact.printed, fact.label * fact.value])
            elif type_ in ("one", "many") and self.style == "form" and chance.random() < 0.4:
                fact.value = [one for one in options if one in fact.value] if type_ == "many" else fact.value
                form.ticks(fact, options, fact.value if type_ == "many" else [fact.value])
            elif (
                type_ in ("long", "many", "people")
                and not fact.is_blank
                and (self.style != "form" or chance.random() < 0.4)
            ):
                form.headed(fact)
            else:
                pairs.append(fact)
        if len(pairs) > 2 and self.sheet.width > 300 and self.sheet.y < 520 and chance.random() < 0.45:
            kinds_ = chance.choices(("phrase", "phrase", "code", "long", "year", "address"), k=chance.choice((0, 2, 4)))
            form.columns(pairs, [self.values.of(type_)[0] for type_ in kinds_])
        else:
            form.block(pairs)
        for fact in pairs[:2] if self.style == "form" and chance.random() < 0.3 else ():
            self.sheet.paragraph(self.prose.filled(chance.choice(_INSTRUCTIONS).replace("{}", fact.label.lower())))
            self.sheet.skip(0.7)
        for fact in self.facts:  # both ends of a range are printed at once
            fact.is_shown |= fact.topic.type == "end" and any(one.printed == fact.printed for one in pairs)

    def _sections(self, parties: list[Fact]) -> None:
        chance, way = self.chance, self.chance.random()
        if way < 0.45 and self.style != "person":
            for start in range(0, len(parties), 2):
                self.form.side_by_side(
                    [[party.label, *self._block_of(party)] for party in parties[start : start + 2]], True
                )
            return
        for party in parties:
            address = next(
                (one for one in self._left if (one.owner, one.topic.name) == (party.topic.name, "address")), None
            )
            if address and self.style == "form" and chance.random() < 0.2:
                party.is_shown = address.is_shown = True
                label = f"{party.label}{chance.choice(_BOTH)}"
                self.form.block([replace(party, label=label, printed=f"{party.printed}\n{address.printed}")], 1)
                party.label = address.label = ""
                continue
            parts = [fact for fact in self._left if fact.owner == party.topic.name and chance.random() < 0.7]
            if way < 0.8 or self.style == "person":
                self.sheet.line(party.label + chance.choice(("", "", " details", ":")), chance.choice((1, 1.25)), True)
                party.label = "Name"
            else:
                for fact in parts:
                    fact.label = f"{party.label} {fact.label.lower()}"
            self.form.block([party, *parts])

    def _stray(self) -> None:
        """Stamps, page numbers and file references."""
        for _ in range(self.chance.choice((0, 0, 1, 3))):
            text = self.chance.choice(("Page 1 of 2", "CONFIDENTIAL", "Copy", "Exhibit 4.2", self.values.of("code")[0]))
            self.sheet.line(text, align=self.chance.choice(("left", "centre", "right")))
            self.sheet.skip(self.chance.uniform(0, 2))
