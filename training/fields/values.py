"""Made-up values, as they are printed and as they should be extracted."""

import datetime
import random
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from faker import Faker

from leanpage.extraction.index.shapes import time_of
from training.fields.kinds import Topic

DATES = ("date", "opening", "closing", "dateline")
_COUNTS = {1: "one", 2: "two", 3: "three", 5: "five", 6: "six", 10: "ten", 12: "twelve", 18: "eighteen", 30: "thirty"}
_FORMS = ("Inc.", ", Inc.", "LLC", ", LLC", "Ltd", "Limited", "Corporation", "Company", "plc", "GmbH", "Co.", ", L.P.")
_TRADES = ("Systems", "Holdings", "Foods", "Energy", "Medical", "Logistics", "Capital", "Technologies", "& Sons", "")
_DATE_FORMATS = ("%B %-d, %Y", "%-d %B %Y", "%Y-%m-%d", "%m/%d/%Y", "%d.%m.%Y", "%b %-d, %Y", "%m/%d/%y", "%d-%b-%Y")


@dataclass(eq=False)
class Fact:
    topic: Topic
    printed: str  # its lines are parted by line feeds
    value: Any
    label: str = ""
    owner: str = ""
    also: list[Any] = field(default_factory=list)  # other values that are as right
    condition: str = ""  # the words by which a schema asks for this column
    options: list[str] = field(default_factory=list)  # the checkboxes that it is printed as
    is_shown: bool = False
    is_blank: bool = False
    is_mixed: bool = False  # it holds more than its topic, and so can only be asked for by its label


@cache
def _faker(locale: str) -> Faker:
    return Faker(locale)


class Values:
    """For one document, which has one country and one way to write dates and amounts."""

    def __init__(self, chance: random.Random, locale: str) -> None:
        self.chance, self.fake, self.locale = chance, _faker(locale), locale
        self.fake.seed_instance(chance.random())
        self._date = {"zh_CN": "%Y年%-m月%-d日", "de_DE": "%d.%m.%Y"}.get(locale) or chance.choice(_DATE_FORMATS)
        self._money = (
            chance.choice(("${}", "$ {}", "{}", "{}", "£{}", "{} EUR", "USD {}")) if locale != "zh_CN" else "{}元"
        )
        self._cents = chance.random() < 0.6
        self.decimals = chance.choice((0, 0, 1, 2))  # in tables
        self.people: set[str] = set()

    def fact(self, topic: Topic, in_prose: bool = False) -> Fact:
        printed, value = self.of(topic.detail if topic.type in ("own", "entry") else topic.type, topic.detail, in_prose)
        also = [time_of(printed)] if topic.type == "time" else []
        return Fact(topic, printed, value, self.chance.choice(topic.labels), also=also)

    def of(self, type_: str, detail: str = "", in_prose: bool = False) -> tuple[str, Any]:
        chance = self.chance
        if type_ in DATES:
            return self.date(in_prose)
        if type_ in ("money", "headline"):
            return self.money(chance.uniform(1, 10) * 10 ** chance.randint(1, 5 + (type_ == "headline")))
        if type_ in ("int", "year", "dec", "pct", "days", "dur"):
            return self._number(type_, in_prose)
        if type_ == "bool":
            return ("Yes", True) if chance.random() < 0.5 else ("No", False)
        if type_ in ("many", "people", "authors"):
            pool = detail.split("/") if type_ == "many" else [self._text("person", "") for _ in range(6)]
            items = chance.sample(pool, chance.randint(1 if chance.random() < 0.2 else 2, len(pool)))
            return ", ".join(items), items
        text = self._text(type_, detail)
        return text, text.replace("\n", ", ")

    def date(self, in_prose: bool = False) -> tuple[str, str]:
        chance = self.chance
        day = datetime.date(chance.randint(1995, 2030), chance.randint(1, 12), chance.randint(13, 28))
        in_words = in_prose and self.locale.startswith("en")
        form = chance.choice((*_DATE_FORMATS[:2] * 3, "the %-dth day of %B, %Y")) if in_words else self._date
        return day.strftime(form), day.isoformat()

    def money(self, amount: float) -> tuple[str, float]:
        amount = round(amount, 2) if self._cents else float(round(amount))
        return self._money.format(self.figures(amount, 2 * self._cents)), amount

    def figures(self, amount: float, decimals: int) -> str:
        text = f"{amount:,.{decimals}f}"
        return text.translate(str.maketrans(",.", ".,")) if self.locale == "de_DE" else text

    def _number(self, type_: str, in_prose: bool) -> tuple[str, Any]:
        chance = self.chance
        if type_ in ("dec", "pct"):
            value = round(chance.uniform(1, 40 if type_ == "pct" else 900), 1)
            return self.figures(value, 1) + ("%" if type_ == "pct" else chance.choice(("", "", " kg", " °C"))), value
        if type_ in ("int", "year"):
            value = chance.randint(1950, 2025) if type_ == "year" else chance.randint(2, 10 ** chance.randint(1, 3))
            return str(value), value
        count = chance.choice((10, 14, 15, 30, 45, 60, 90) if type_ == "days" else (1, 2, 3, 5, 6, 12, 18))
        forms = ["{n}", *(("{w}", "{w} ({n})") if in_prose and count in _COUNTS and self.locale != "de_DE" else ())]
        printed = chance.choice(forms).format(n=count, w=_COUNTS.get(count))
        unit = ("year" if count < 6 else "month") + "s" * (count > 1)
        return (printed, count) if type_ == "days" else (f"{printed} {unit}", f"{count} {unit}")

    def _text(self, type_: str, detail: str) -> str:
        chance, fake, english = self.chance, self.fake, _faker("en_US")
        english.seed_instance(chance.random())
        if type_ in ("party", "addressee"):
            type_ = chance.choice(("person", "org"))
        middle = f"{chance.choice('ABCDEJKLM')}. " * (chance.random() < 0.3)
        makers = {
            "person": lambda: f"{fake.first_name()} {middle}{fake.last_name()}",
            "forename": fake.first_name,
            "surname": fake.last_name,
            "org": lambda: self._organisation(english),
            "school": lambda: chance.choice(("University of {}", "{} College", "{} State University")).format(
                fake.city()
            ),
            "city": fake.city,
            "region": lambda: (
                english.state()
                if chance.random() < 0.7
                else chance.choice(
                    (
                        "England",
                        "France",
                        "Ireland",
                        "Japan",
                        "Ontario",
                        "Singapore",
                        "New South Wales",
                        "England and Wales",
                        "Trinidad and Tobago",
                    )
                )
            ),
            "address": fake.address,
            "street": lambda: fake.street_address().replace("\n", " "),
            "code": lambda: fake.bothify(
                chance.choice(
                    (
                        "??-#####",
                        "########",
                        "###-##-####",
                        "?####",
                        "####/##",
                        "?? ###",
                        "##?",
                        "#### ####",
                        "???####-##",
                    )
                )
            ).upper(),
            "phone": lambda: fake.numerify(
                chance.choice(("(2##) ###-####", "+44 20 #### ####", "3##-###-####", "0### ######"))
            ),
            "email": fake.email,
            "url": lambda: f"www.{english.domain_name()}",
            "iban": fake.iban,
            "time": lambda: f"{chance.randint(1, 12)}:{chance.randint(10, 59)}{chance.choice(('', ' PM', ' a.m.'))}",
            "job": lambda: english.job().split(",")[0].split("/")[0].title(),
            "one": lambda: chance.choice(detail.split("/")),
            "phrase": lambda: " ".join(english.words(chance.randint(1, 5))).title(),
            "title": lambda: english.catch_phrase().title() + chance.choice(("", f" for {english.bs().title()}")),
            "text": english.bs,
            "long": lambda: english.paragraph(chance.randint(1, 5)),
            "han": fake.name,
            "hanaddress": lambda: fake.address().split()[0],
        }
        text = makers[{"issuer": "org", "signer": "person"}.get(type_, type_)]()
        self.people |= {text} if type_ == "person" else set()
        return text

    def _organisation(self, english: Faker) -> str:
        chance = self.chance
        stem = chance.choice(
            (english.last_name(), english.word().title(), english.city(), english.lexify("???").upper())
        )
        if chance.random() < 0.1:
            return " ".join(
                (*english.words(chance.randint(1, 2)), chance.choice(("ventures", "supply", "kitchen", "labs")))
            ).title()
        if chance.random() < 0.08:
            return f"{chance.choice(('Bank', 'First Bank', 'Institute'))} of {english.city()}"
        form = chance.choice(_FORMS) if chance.random() < 0.8 else chance.choice(("Group", "Partners", "House", ""))
        return " ".join(f"{stem} {chance.choice(_TRADES)} {form}".split()).replace(" ,", ",")
