"""What a column's heading or a row's label says."""

from enum import Enum, auto
from functools import cache, lru_cache
from importlib.resources import files

import regex

from leanpage.extraction.meaning.terms import folded, terms_in
from leanpage.extraction.normal import Conventions, currencies_in

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}"
_OWN_TERMS = frozenset(("carried", "valuation", "test", "range", "flag"))
_OF_SUMS = frozenset(("total", "subtotal", "net", "gross", "tax", "due", "balance", "final", "rounding"))
_OF_PAYING = frozenset(("cash", "change", "paid", "payment", "amount", "card"))
_BESIDE_TOTALS = frozenset(("item", "line", "job", "delivery", "fee", "discount", "order", "quantity"))
_BESIDE_SUMS = frozenset(
    """
    with without invoice bill receipt transaction price basic rate currency
    previous new start end number page your deposit debit credit
    """.split()  # noqa: SIM905
)


class Role(Enum):
    POSITION = auto()
    CODE = auto()
    NAME = auto()
    QUANTITY = auto()
    UNIT = auto()
    PRICE = auto()
    DISCOUNT = auto()
    TAX_RATE = auto()
    TAX = auto()  # a rate or an amount
    TOTAL = auto()
    DATE = auto()


@lru_cache(maxsize=8192)
def terms_of(text: str) -> tuple[frozenset[str], frozenset[str]]:
    """The known terms, and the other words but for figures, single letters and currencies."""
    pattern, english = _wordings()
    text = regex.sub(r"(?<=\p{Ll})(?=\p{Lu}\p{Ll}{2})|_", " ", text[:200])
    text = regex.sub(r"\b(?:RM|EUR|USD|GBP|CHF|[A-Z]{3}(?=\)))\b", " ", text)
    terms = terms_in(pattern.sub(lambda match: f" {english[match[0]]} ", _spelling(text)))
    known = frozenset(term.name for term in terms if term.is_known or term.name in _OWN_TERMS)
    others = (term.name for term in terms if not term.name.isdecimal() and not regex.fullmatch("[a-z]", term.name))
    return known, frozenset(others) - known


@lru_cache(maxsize=4096)
def role_of(heading: str) -> Role | None:
    terms = terms_of(heading)[0]
    if [(one.start, one.end) for one in currencies_in(heading, Conventions())] == [(0, len(heading))]:
        return Role.TOTAL
    is_money = bool(terms & {"total", "subtotal", "amount"})
    is_qualified = bool(terms & {"with", "without", "net", "gross"}) or ("+" in heading and "tax" in terms)
    rules = (
        (Role.NAME, "description" in terms or {"item", "name"} <= terms),  # 货物或应税劳务名称 speaks of tax too
        (Role.DISCOUNT, "discount" in terms and not is_qualified),
        (Role.TAX_RATE, {"tax", "rate"} <= terms and not is_qualified),
        (Role.TAX, "tax" in terms and not is_qualified and "price" not in terms),
        (Role.DATE, terms & {"date", "period"}),
        (Role.PRICE, "unit" in terms and (terms & {"price", "rate"} or is_money or is_qualified)),
        (Role.QUANTITY, terms & {"quantity", "hours", "consumption"} and not terms & {"price", "rate"}),
        (Role.TAX_RATE, terms == {"rate"} and "%" in heading),
        (Role.TOTAL, is_money),
        (Role.PRICE, terms & {"price", "rate"}),
        (Role.TOTAL, is_qualified or terms == {"fee"}),
        (Role.UNIT, "unit" in terms),
        (Role.CODE, terms & {"code", "reference", "id"} or {"item", "number"} <= terms),
        (Role.NAME, terms & {"name", "item", "title"}),
        (Role.POSITION, "line" in terms or (terms and terms <= {"number", "job", "serial"})),
    )
    return next((role for role, holds in rules if holds), None)


def includes_tax(text: str) -> bool | None:
    """None if the text does not say."""
    terms = terms_of(text)[0]
    if "net" in terms or {"without", "tax"} <= terms:
        return False
    return True if "gross" in terms or {"with", "tax"} <= terms else None


def is_summary(label: str) -> bool:
    """`Total before tax` is one. `Tax advice` and `Total Care shampoo` are things for sale."""
    known, others = terms_of(label)
    beside = _BESIDE_SUMS | _BESIDE_TOTALS if known & {"total", "amount"} else _BESIDE_SUMS
    strangers = len(others) + len(known - _OF_SUMS - _OF_PAYING - beside)
    telling = len(known & (_OF_SUMS | _OF_PAYING))
    if "subtotal" in known:
        return True
    is_tax_at_a_rate = "tax" in known and "%" in label and strangers <= 2
    return is_tax_at_a_rate or (telling > 0 and strangers < telling)


def is_carry_over(label: str) -> bool:
    """`Transport` carries a sum over in Dutch, and is also for sale: only its amount tells which."""
    known, others = terms_of(label)
    return "carried" in known and not others


def side_named(text: str) -> int:
    """-1 if it speaks of debits alone, and 1 if of credits."""
    terms = terms_of(text)[0]
    return ("credit" in terms) - ("debit" in terms)


def is_discount(label: str) -> bool:
    return "discount" in terms_of(label)[0]


def _spelling(text: str) -> str:
    return " ".join(folded(text).replace(".", " ").split())


@cache
def _wordings() -> tuple[regex.Pattern[str], dict[str, str]]:
    english: dict[str, str] = {}
    for line in files(__package__).joinpath("wordings.txt").read_text("utf-8").splitlines():
        if not line.startswith("#"):
            meaning, _, wordings = line.partition(": ")
            english |= {_spelling(wording): meaning for wording in wordings.split(", ")}
    unspaced = [wording for wording in english if len(wording) > 1 and regex.match(f"[{_UNSPACED}]", wording)]
    pattern = regex.compile(r"(?<![\p{L}\p{M}])\L<all>(?![\p{L}\p{M}])|\L<unspaced>", all=english, unspaced=unspaced)
    return pattern, english
