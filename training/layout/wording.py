"""Made-up text with the shape of real text. The classifier sees lengths, capitals and signs, and few whole words."""

import random
import re
from functools import cache
from pathlib import Path

from babel import Locale

LANGUAGES = {
    "en": 62,
    "de": 7,
    "fr": 5,
    "es": 5,
    "pl": 2,
    "fi": 2,
    "ru": 4,
    "zh": 5,
    "ja": 3,
    "ar": 3,
    "hi": 1,
    "ko": 1,
}
SHORT = [
    "the",
    "the",
    "the",
    "of",
    "of",
    "and",
    "and",
    "to",
    "in",
    "in",
    "a",
    "a",
    "is",
    "for",
    "that",
    "with",
    "as",
    "on",
    "by",
    "be",
    "are",
    "this",
    "or",
    "at",
    "from",
    "not",
    "it",
    "an",
    "was",
    "which",
]
SECTIONS = [
    "Abstract",
    "Introduction",
    "Background",
    "Methods",
    "Results",
    "Discussion",
    "Conclusion",
    "Conclusions",
    "References",
    "Summary",
    "Contents",
    "Acknowledgements",
    "Appendix",
    "Overview",
    "Notes",
    "Definitions",
    "Bibliography",
    "Preface",
    "Results and discussion",
    "Table of Contents",
]
DIVISIONS = [
    "Chapter",
    "Part",
    "Section",
    "Article",
    "Appendix",
    "Annex",
    "Item",
    "Note",
    "Exercise",
    "Lesson",
    "Schedule",
    "Step",
]
PAPERS = [
    "Invoice",
    "Credit note",
    "Purchase order",
    "Statement",
    "Quotation",
    "Receipt",
    "Delivery note",
    "Memorandum",
    "Agenda",
    "Form",
]
MONTHS = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
]
ROMAN = ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii"]

# In a template, {name} is a call of the method of that name, and each # a digit.
PAGE_NUMBERS = ["{number}"] * 12 + [
    "- {number} -", "Page {number}", "Page {number} of ##", "{number}/##", "{roman}",
    "{capital}-{number}", "[{number}]", "#-##", "{word_} {number}", "{number} {bar} Page", "Page: {number}",
]  # fmt: skip
RUNNING = [
    *["{title}"] * 9, *["{firm}"] * 2, "{name}", "{name} et al.",
    "{name} and {name}", "{name}, {name}, {name}", "{date}",
    "{name}: {title}", "{title}...", "{division} {count}. {title}", "{count}.# {title}", "{firm} {bar} {title} {year}",
    "{title} {dash} {title}", "{title} {year}", "{code}", "{code} {code}",
    "{title} ({code})", "{word_} {word_}: {code}",
    "{journal} ## ({year}) ###{dash}###",
    "{journal}, Vol. ##, No. #, {month} {year}", "Vol. ## {bar} Issue #", "{year}",
    "{name} et al. / {journal} ## ({year}) ###{dash}###",
    "{journal} {year}, ##(#):###{dash}###", "{journal}", "{month} {year}",
    "{word_} {word}: {date}", "Revision #.#", "Version #.# {dash} {date}", "{title} no. ##, {date}", "{url}", "{site}",
    "{title} {bar} {date} {bar} {firm}", "Confidential", "{short_title}", "{short_title}", "{short_title} ({word})",
    "{capital}{capital} {year}/###### {capital}#", "{phrase}", "Table of Contents",
]  # fmt: skip
IMPRINTS = [
    "© {year} {firm}", "Copyright © {year} {firm}. All rights reserved.", "{url}", "{site}", "ISSN ####-####", "{doi}",
    "####-####/© {year} {firm}. {sentence}", "{address} {bar} {phone} {bar} {site}", "{firm}, {address}", "{sentence}",
    "{phone} {bar} {email}", "Printed {date}", "{code}", "{journal} {bar} {site}", "{sentence} {url}", "{date} ##:##",
    "{name}. {title}. {journal}, v. ##, n. # ({year}), p. ##-##.", "Last updated: {date}", "{sentence} {sentence}",
    "Published by {firm}", "e-ISSN: ####-#### {bar} {doi}", "{word_}: {url}", "{word}_{word}_##.indd ##",
]  # fmt: skip
STAMPS = [
    "Downloaded from {url} on {date}", "Downloaded by [{firm}] at ##:## {date}", "{code} [{word}] {date}", "{url}",
    "{sentence} {url}", "{doi}", "{firm}", "{title}", "{code}", "Licensed to {firm}. {sentence}", "{date}, ##:##",
]  # fmt: skip
CITATIONS = [
    "{name}, {name} and {name} ({year}). {phrase} {phrase}. {journal}, ##(#), ###{dash}###.",
    "{name}, {title}, {firm}, {year}.",
    "{name} et al., “{phrase} {phrase},” {journal}, vol. ##, pp. ##{dash}##, {year}. {doi}",
    "{firm} ({year}). {phrase}. {url}",
]
FIELDS = [
    "{word_}: {date}", "{word_} {word}: {code}", "{word_}: {name}", "{word_} no.: #####", "{word_}: {amount}", "{date}",
    "{word_}: {phrase}", "{phone}", "{email}", "{word_}: ____________", "{paper} No. ####", "{word_} {word}: {firm}",
]  # fmt: skip


@cache
def _words(language: str) -> list[str]:
    if language == "en":
        return [
            word
            for word in Path("/usr/share/dict/american-english").read_text("utf-8").split()
            if word.isalpha() and word.islower()
        ]
    locale = Locale.parse(language)
    names = [*locale.languages.values(), *locale.territories.values(), *locale.currencies.values()]
    longest = {"zh": 2, "ja": 3}.get(language)
    return sorted({word.lower()[:longest] for name in names for word in re.split(r"[\s()（）,.\-]+", name) if word})


class Wording:
    def __init__(self, chance: random.Random, language: str) -> None:
        self.chance, self.language, self._words = chance, language, _words(language)
        self.space, self.stop = ("", "。") if language in ("zh", "ja") else (" ", ".")
        self._short = (
            SHORT if language == "en" else [word[: chance.randint(2, 3)] for word in chance.sample(self._words, 20)]
        )
        self._capitalises = chance.random() < (0.6 if language == "en" else 0.15)

    def fill(self, templates: str | list[str]) -> str:
        template = templates if isinstance(templates, str) else self.chance.choice(templates)
        if self.language != "en":  # the words that give a line away are mostly unknown in other languages
            template = re.sub(r"(?<![{\w])[A-Za-z]{4,}", lambda word: self.known(word[0]), template)
        template = re.sub("#", lambda _: self.chance.choice("1123456789"), template)
        return re.sub(r"{(\w+)}", lambda name: getattr(self, name[1])(), template)

    def known(self, word: str) -> str:
        return word if self.language == "en" or self.chance.random() < 0.35 else self.word_()

    def word(self) -> str:
        return min(self.chance.choices(self._words, k=2), key=len)

    def word_(self) -> str:
        return self.word().capitalize()

    def run(self, count: int) -> str:
        """Words as they follow one another within a sentence."""
        kinds = [(self.word, 52), (lambda: self.chance.choice(self._short), 38), (self.word_, 5), (self._figure, 2)]
        makers = self.chance.choices(*zip(*kinds, strict=True), k=count)
        comma = "," if self.space else "，"
        return self.space.join(
            make() + comma * (self.chance.random() < 0.06 and at < count - 2) for at, make in enumerate(makers)
        )

    def _figure(self) -> str:
        return self.fill(["##", "{year}", "#.#%", "(#)", "[##]", "{amount}", "({name}, {year})", "{date}", "{code}"])

    def phrase(self, most: int = 8) -> str:
        return self.space.join(filter(None, [self.word_(), self.run(self.chance.randint(0, most - 1))]))

    def sentence(self) -> str:
        return self.word_() + self.space + self.run(self.chance.randint(4, 26)) + self.stop

    def prose(self, sentences: int) -> str:
        return self.space.join(self.sentence() for _ in range(sentences))

    def title(self, most: int = 0) -> str:
        count = self.chance.randint(1, most or self.chance.choice([3, 4, 6, 10]))
        small = [0 < at < count - 1 and self.chance.random() < 0.35 for at in range(count)]
        usual = self.word_ if self._capitalises else self.word
        return self.space.join(
            [self.word_(), *(self.chance.choice(self._short) if is_small else usual() for is_small in small[1:])]
        )

    def short_title(self) -> str:
        return self.title(3)

    def heading(self) -> str:
        if self.chance.random() < 0.15:
            return self.known(self.chance.choice(SECTIONS))
        return self.fill(
            ["{title}"] * 24
            + [
                "{title}:",
                "{title}:",
                "{title}?",
                "{title}.",
                "{short_title}: {title}",
                "{title} ({word})",
                "{title} {year}",
                "{short_title} {dash} {title}",
            ]
        )

    def name(self) -> str:
        return self.fill(["{word_} {word_}", "{capital}. {word_}", "{word_} {capital}. {word_}", "{word_}, {capital}."])

    def firm(self) -> str:
        return self.fill(
            ["{word_} {word_} Ltd", "{word_} Inc.", "University of {word_}", "{word_} GmbH", "{short_title}"]
        )

    def journal(self) -> str:
        return self.fill(
            [
                "Journal of {short_title}",
                "{short_title} Review",
                "{word_}. {word_}.",
                "{short_title}",
                "Proceedings of the {title}",
            ]
        )

    def address(self) -> str:
        return self.fill(["## {word_} Street, {word_} #####", "{word_} ##, ##### {word_}", "PO Box ###, {word_}"])

    def date(self) -> str:
        return self.fill(
            ["{count} {month} {year}", "{month} {count}, {year}", "1#.0#.{year}", "{year}-0#-1#", "#/1#/{year}"]
        )

    def month(self) -> str:
        return self.known(self.chance.choice(MONTHS))

    def year(self) -> str:
        return str(self.chance.randint(1950, 2035))

    def number(self) -> str:
        return str(int(10 ** self.chance.uniform(0, self.chance.choice([2, 2, 3, 4.2]))))

    def count(self) -> str:
        return str(self.chance.randint(1, 14))

    def roman(self) -> str:
        return self.chance.choice(ROMAN)

    def capital(self) -> str:
        return self.chance.choice("ABCDEFGHJKLMNPRSTUW")

    def code(self) -> str:
        return self.fill(
            ["{capital}{capital}-####", "{capital}{capital}{capital}/##/###", "#####-##", "{capital}## #,###,###"]
        )

    def amount(self) -> str:
        return self.fill(["$#,###", "###.##", "€##,##", "#,###.##", "(###)"])

    def site(self) -> str:
        return f"www.{self.chance.choice(_words('en'))}.example"

    def url(self) -> str:
        return f"https://{self.site()}/" + "/".join(self.chance.choices(_words("en"), k=self.chance.randint(0, 4)))

    def email(self) -> str:
        return f"{self.chance.choice(_words('en'))}@{self.site()[4:]}"

    def phone(self) -> str:
        return self.fill(["Tel. +## ### ######", "(###) ###-####", "Fax ####-######"])

    def doi(self) -> str:
        return self.fill(["doi:10.####/j.{year}.##.###", "DOI 10.####/s#####-###", "https://doi.org/10.####/#####"])

    def division(self) -> str:
        return self.known(self.chance.choice(DIVISIONS))

    def paper(self) -> str:
        return self.known(self.chance.choice(PAPERS))

    def bar(self) -> str:
        return self.chance.choice("||•·–/")

    def dash(self) -> str:
        return self.chance.choice("-–")
