"""Facts in running text: a contract's opening, clauses and sentences."""

import re
from collections.abc import Sequence

from training.fields.sheet import Sheet
from training.fields.values import Fact, Values

_OPENINGS = (
    'This {title} (the "Agreement") is made {when}by and between {first} and {second}.',
    "THIS {TITLE} is entered into {when}between {first}, and {second}, who agree as follows:",
    "This {title}, {dated}is by and among {first}; and {second}.",
    "{first} and {second} enter into this {title} {when}on the terms below.",
    "This Agreement is made between {first} and {second}, {effective}for good and valuable consideration.",
    "In connection with a possible transaction between {first} and {second}, {effective}the following terms apply.",
    "In consideration of its dealings with {first}, this {title} is given {when}by {second}.",
    "The undersigned, {first}, makes this {title} {when}with {second}.",
)
_WHEN = {
    "when": ("as of {} ", "on {} ", 'effective {} (the "Effective Date") ', "this {}, "),
    "dated": ("dated as of {}, ",),
    "effective": ("with effect from {}, ",),
}
_ABOUT = {
    True: (
        "",
        ", a {region} corporation",
        ", a {region} company having its principal office at {address}",
        ", with offices at {address}",
        ", on behalf of itself and its affiliates",
        ", a subsidiary of {org}",
        " and its subsidiaries and affiliates",
        ", and {org}, its subsidiary",
        " (formerly known as {org})",
        " an {region} limited liability company",
    ),
    False: ("", "", ", an individual", ", an individual residing at {address}", ", of {city}"),
}
_NAMING = (' (the "{}")', " (“{}”)", ' (hereinafter "{}")', " ({})", ", as {},", "")
_LEADS = (
    "",
    "Subject to the other terms hereof, and unless otherwise agreed in writing, ",
    "It is further understood and agreed that ",
)
_PROVISOS = (
    "",
    ", provided that nothing herein shall limit any right or remedy that has already accrued to either side",
    ", and each of the undersigned irrevocably waives any objection that it may now or later have to {text}",
    ", it being understood that any notice, consent or request must be in writing and sent within {days} days",
)
_RECITALS = (
    'Whereas the parties are bound by an earlier agreement dated {date} (the "Prior Agreement"), '
    "which they wish to replace.",
    "Reference is made to the Purchase Agreement, effective {date}, between {org} and {org}.",
    "Whereas {org} has been engaged to advise on the matter, and {person} will be its contact.",
)
_PLAIN = ("The {label} is {}.", "The {label} shall be {}.", "We confirm that the {label} was {} in this case.")


class Prose:
    def __init__(self, sheet: Sheet, values: Values, fillers: Sequence[str]) -> None:
        self.sheet, self.values, self.chance, self._fillers = sheet, values, sheet.chance, fillers
        self._short_names: list[str] = []

    def filled(self, template: str, fact: Fact | None = None) -> str:
        def value(match: re.Match[str]) -> str:
            if match[1] == "the":
                return self.chance.choice(("the State of ", "the State of ", "the Commonwealth of ", ""))
            if match[1] == "nation":
                return self.chance.choice(
                    ("", "", "", ", United States of America", ", U.S.A.", " and the United States")
                )
            if match[1] == "millions":
                return f"${self.chance.uniform(1, 900):.1f} {self.chance.choice(('million', 'million', 'billion'))}"
            return self.values.of(match[1], in_prose=True)[0].replace("\n", ", ")

        text = re.sub(r"\{(\w+)\}", value, template.replace("{label}", fact.label.lower() if fact else ""))
        if fact:
            fact.is_shown = True
            text = text.replace("{}", fact.printed.replace("\n", ", "))
        return text.upper() if template[:4].isupper() else text

    def filler(self) -> str:
        if self._short_names and self.chance.random() < 0.5:
            one, other = self.chance.choices(self._short_names, k=2)
            forms = (
                "{} shall {} as {} may reasonably require.",
                "WHEREAS, {0} and {2} wish to {1}, they agree as follows.",
            )
            return self.chance.choice(forms).format(one, self.values.of("text")[0], other.replace("The ", "the "))
        if self._fillers and self.chance.random() < 0.8:
            return self.filled(self.chance.choice(self._fillers))
        return self.values.of("long")[0]

    def opening(self, title: str, parties: Sequence[Fact], date: Fact | None) -> None:
        chance = self.chance
        *others, last = map(self._introduced, parties)
        when = {key: self.filled(chance.choice(forms), date) if date else "" for key, forms in _WHEN.items()}
        text = chance.choice(_OPENINGS).format(
            title=title, TITLE=title.upper(), first=", ".join(others), second=last, **when
        )
        self.sheet.paragraph(f"{text.replace(',,', ',').replace(',.', '.')} {self.filler() * (chance.random() < 0.5)}")
        self.sheet.skip(1)
        if chance.random() < 0.4:
            self.sheet.paragraph(self.filled(chance.choice(_RECITALS)))
            self.sheet.skip(1)
        if chance.random() < 0.5:
            duties = (f"The {party.label} {party.topic.sentences[0]}." for party in parties if party.topic.sentences)
            self.sheet.paragraph(" ".join(duties))
            self.sheet.skip(1)

    def approach(self, sender: Fact) -> None:
        """How a letter that is a contract begins."""
        forms = (
            "In connection with your interest in working with {}, you have asked for these terms.",
            "{} is pleased to set out the terms of our arrangement with you.",
        )
        self.sheet.paragraph(f"{self.chance.choice(forms).format(self._introduced(sender))} {self.filler()}")
        self.sheet.skip(1)

    def clauses(self, facts: Sequence[Fact], has_headings: bool) -> None:
        chance, sheet = self.chance, self.sheet
        style = chance.choice(("run-in", "run-in", "own line", "numbers")) if has_headings else ""
        in_capitals = chance.random() < 0.3
        clauses: list[Fact | None] = [*facts, *[None] * chance.randint(0, 8 if has_headings else 2)]
        for number, fact in enumerate(chance.sample(clauses, len(clauses)), 1):
            sentences = [self.filler() for _ in range(chance.randint(0 if fact else 1, 2))]
            if fact:
                said = self.filled(chance.choice(fact.topic.sentences or _PLAIN), fact)
                sentences.insert(chance.randint(0, len(sentences)), self._lengthened(said))
            heading = fact.label if fact else self.values.of("phrase")[0]
            heading = heading.upper() if in_capitals else heading
            if style == "own line":
                sheet.line(f"{number}. {heading}", bold=True)
            lead = {"run-in": f"{number}. {heading}. ", "numbers": f"{number}. "}.get(style, "")
            sheet.paragraph(lead + " ".join(sentences))
            sheet.skip(0.9)

    def _lengthened(self, sentence: str) -> str:
        """Real sentences bury their point among provisos."""
        chance = self.chance
        if not self.values.locale.startswith("en") or sentence.isupper() or chance.random() < 0.55:
            return sentence
        lead = chance.choice(_LEADS) * sentence.startswith(("The ", "This ", "A ", "Each ", "You "))
        first = sentence[0].lower() if lead else sentence[0]
        return f"{lead}{first}{sentence[1:-1]}{self.filled(chance.choice(_PROVISOS))}."

    def _introduced(self, party: Fact) -> str:
        chance, is_firm = self.chance, party.printed not in self.values.people
        party.is_shown = True
        short = party.label if chance.random() < 0.75 else party.printed.split()[0 if is_firm else -1].strip(",")
        self._short_names += [short if short != party.label else f"The {short}"] * 2
        name = party.printed.upper() if chance.random() < 0.2 else party.printed
        return (
            name
            + self.filled(chance.choice(_ABOUT[is_firm]))
            + chance.choices(_NAMING, (4, 4, 1, 1, 1, 0.5))[0].format(short)
        )
