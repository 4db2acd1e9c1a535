"""An electronic invoice's XML."""

import re
from decimal import Decimal
from typing import NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from leanpage.document.model import Attachment
from leanpage.errors import InputError
from leanpage.extraction.concepts import Concept
from leanpage.extraction.embedded.statement import Fact, Facts, Statement, date_fact, known, number_fact, text_fact
from leanpage.extraction.embedded.xml_paths import BY_ROOT, Paths, Syntax

_DATES = {Concept.ISSUE_DATE, Concept.DUE_DATE, Concept.DELIVERY_DATE}
_NUMBERS = {
    *(Concept.NET_TOTAL, Concept.TAX_TOTAL, Concept.GRAND_TOTAL, Concept.AMOUNT_DUE, Concept.AMOUNT_PAID),
    *(Concept.ITEM_QUANTITY, Concept.ITEM_PRICE, Concept.ITEM_TAX_RATE, Concept.ITEM_TAX, Concept.ITEM_TOTAL),
}
_ROUNDING = Decimal("0.005")  # of one line
_TAX_IDS = {Concept.SELLER_TAX_ID, Concept.BUYER_TAX_ID}
_ALWAYS_PRINTED = frozenset({Concept.DOCUMENT_NUMBER, Concept.ISSUE_DATE, Concept.GRAND_TOTAL, Concept.IBAN})
_CREDIT_NOTES = {"81", "83", "261", "262", "296", "308", "381", "396", "420", "458", "502", "503", "532"}  # UNTDID 1001
_DIRECT_DEBITS = {"49", "59"}  # UNTDID 4461
# The commonest codes of UN/ECE Recommendation 20. Any other is given as it stands.
_UNITS = {
    **dict.fromkeys(("C62", "H87", "EA", "XPP", "NAR"), "piece"),
    "MIN": "minute",
    "HUR": "hour",
    "DAY": "day",
    "WEE": "week",
    "MON": "month",
    "ANN": "year",
    "LS": "lump sum",
    "GRM": "g",
    "KGM": "kg",
    "TNE": "t",
    "MTR": "m",
    "KMT": "km",
    "MTK": "m²",
    "MTQ": "m³",
    "LTR": "l",
    "KWH": "kWh",
    "SET": "set",
    "PR": "pair",
    "P1": "%",
}


def read_invoice(attachment: Attachment) -> Statement:
    """Raises InputError."""
    root = _parsed(attachment.text)
    if not (syntax := BY_ROOT.get(root.tag)):
        raise InputError(f"its root is <{root.tag[:60]}>, which is neither CII nor UBL")
    currency = _text(root, syntax.whole[Concept.CURRENCY][0])
    facts = _facts(root, syntax.whole, currency)
    facts |= known({concept: _address(root, path, syntax) for concept, path in syntax.addresses.items()})
    if Concept.IBAN in facts and not _has_country(facts[Concept.IBAN].text):
        del facts[Concept.IBAN]  # UBL has one element for every kind of account number
    debited = _debited_accounts(root, syntax)
    if Concept.IBAN in facts and facts[Concept.IBAN].text.replace(" ", "").upper() in debited:
        facts = {concept: fact for concept, fact in facts.items() if concept not in (Concept.IBAN, Concept.BIC)}
    rates = {rate.value: rate for element in _all(root, syntax.tax_rates) if (rate := number_fact(element.text))}
    printed = _ALWAYS_PRINTED
    if len(rates) == 1:  # with several, a page may show the sums for each rate only
        (facts[Concept.TAX_RATE],) = rates.values()
        printed |= {Concept.NET_TOTAL, Concept.TAX_TOTAL}
    items = [_item(element, syntax, currency) for element in _all(root, syntax.item)]
    billed = [item for item in items if item.keys() & {Concept.ITEM_QUANTITY, Concept.ITEM_TOTAL}]  # not mere remarks
    statement = Statement("xml", "the embedded XML", facts, billed, must_be_printed=printed, debited=debited)
    statement.is_credit_note = root.tag == "CreditNote" or _text(root, syntax.type_code) in _CREDIT_NOTES
    totals = (item[Concept.ITEM_TOTAL].value for item in billed if Concept.ITEM_TOTAL in item)
    added = sum(total for total in totals if isinstance(total, Decimal))
    stated = number_fact(_text(root, syntax.sum_of_items)) or facts.get(Concept.NET_TOTAL)
    if billed and stated and isinstance(stated.value, Decimal) and abs(stated.value - added) > _ROUNDING * len(billed):
        message = f"the lines add up to {added}, but the embedded XML gives their sum as {stated.value}"
        statement.faults.append((Concept.LINE_ITEMS, "mismatch", message))
    return statement


def _debited_accounts(root: Element, syntax: Syntax) -> frozenset[str]:
    """A direct debit needs no account of the seller's, so one that stands alone is the buyer's, in any element."""
    accounts = (
        _text(means, syntax.payer_account)
        or (_text(means, syntax.payee_account) if _text(means, syntax.means_code) in _DIRECT_DEBITS else "")
        for means in _all(root, syntax.means)
    )
    return frozenset(account.replace(" ", "").upper() for account in accounts if account)


def _parsed(text: str) -> Element:
    """Without namespaces, as their prefixes and versions vary."""

    def refuse(*_: object) -> NoReturn:
        raise InputError("it declares a DTD, which no invoice needs and which can hide an entity bomb")

    tree, parser = TreeBuilder(), expat.ParserCreate()
    parser.StartDoctypeDeclHandler = refuse
    parser.StartElementHandler = lambda name, attributes: tree.start(name.rpartition(":")[2], attributes)
    parser.EndElementHandler = lambda name: tree.end(name.rpartition(":")[2])
    parser.CharacterDataHandler = tree.data
    try:
        parser.Parse(text.strip("\ufeff\0 \t\r\n"), True)
    except (expat.ExpatError, ValueError) as error:
        raise InputError(f"it is not valid XML: {error}") from error
    return tree.close()


def _all(root: Element, path: str) -> list[Element]:
    found = [root]
    for names in (step.split("|") for step in path.split("/")):
        found = [child for parent in found for child in parent if child.tag in names]
    return found


def _text(root: Element, path: str) -> str:
    return next((text for element in _all(root, path) if (text := (element.text or "").strip())), "")


def _facts(root: Element, paths: Paths, currency: str) -> Facts:
    return known({concept: _fact(root, concept, choices, currency) for concept, choices in paths.items()})


def _fact(root: Element, concept: Concept, paths: tuple[str, ...], currency: str) -> Fact | None:
    elements = [element for path in paths for element in _all(root, path)]
    # The tax is stated a second time in the currency of the seller's accounts.
    elements.sort(key=lambda element: element.get("currencyID", currency) != currency)
    texts = ["".join(element.itertext()) for element in elements]
    if concept in _TAX_IDS:  # a VAT number before a national tax number
        texts.sort(key=lambda text: not _has_country(text))
    read = date_fact if concept in _DATES else number_fact if concept in _NUMBERS else text_fact
    return next(filter(None, map(read, texts)), None)


def _has_country(number: str) -> bool:
    return bool(re.match(r"\s*[A-Za-z]{2}", number))


def _address(root: Element, path: str, syntax: Syntax) -> Fact | None:
    for address in _all(root, path):
        lines = [" ".join(_text(address, part) for part in parts).strip() for parts in syntax.address_lines]
        if any(lines[:-1]):  # a country alone is no address
            return text_fact(", ".join(filter(None, lines)))
    return None


def _item(element: Element, syntax: Syntax, currency: str) -> Facts:
    facts = _facts(element, syntax.in_item, currency)
    for quantity in _all(element, syntax.in_item[Concept.ITEM_QUANTITY][0]):
        if code := quantity.get("unitCode"):
            facts[Concept.ITEM_UNIT] = Fact(_UNITS.get(code, code), code)
    if price := facts.get(Concept.ITEM_PRICE):
        path = next((path for path in syntax.in_item[Concept.ITEM_PRICE] if _text(element, path)), "")
        base = number_fact(_text(element, f"{path.rpartition('/')[0]}/{syntax.base_quantity}"))
        if base and isinstance(base.value, Decimal) and isinstance(price.value, Decimal) and base.value not in (0, 1):
            facts[Concept.ITEM_PRICE] = Fact(price.value / base.value, f"{price.text} for {base.text}")
    return facts
