"""What the names of businesses and the lines of addresses look like."""

from functools import cache

import regex

from leanpage.extraction.index import shapes
from leanpage.extraction.index.cells import Span
from leanpage.extraction.meaning.terms import folded
from leanpage.extraction.normal import Conventions, dates_in

_FORMS = """
    ltd limited llc llp lp plc inc incorporated corp corporation co company pty pte pvt sdn bhd berhad s/b plt gmbh mbh
    ag kg kgaa ohg ug gbr eg se sa sas sasu sarl eurl snc sprl srl srls spa sl slu sau lda ltda eireli bv nv vof ab
    oy oyj as asa aps a/s sro kft zrt doo ooo fze tbk
""".split()  # noqa: SIM905
_SHORT_FORMS = {form for form in _FORMS if len(form) == 2} | {"spa", "asa"}
_DOTTED = "|".join(r"\.? ?".join(form) if len(form) < 5 else form for form in _FORMS if form not in _SHORT_FORMS)
_DOTTED_SHORT = "|".join(r"\.?".join(form.upper()) for form in _SHORT_FORMS)
_UNSPOKEN = "|".join(form for form in _FORMS if not regex.search("[aeiou]", form) and len(form) > 2)  # in no word
_FORMS_BY_PATTERN = r"sp\. ?z ?o\. ?o|s\.p\.a|e\.[kv]|a\.ş|de c\.?v"
LEGAL_FORM = regex.compile(
    rf"(?<=\S)(?:[ ,.)]+|(?=(?i:{_UNSPOKEN})))(?:(?i:{_DOTTED}|{_FORMS_BY_PATTERN})"
    rf"|(?:{_DOTTED_SHORT})(?!,? \d{{4,5}}\b(?!-[A-Z])| [A-Z]\d[A-Z])|Co|Oy|SpA|eG)(?![\p{{L}}\d/'-])\.?"
    r"|有限(?:责任)?公司|股份有限公司|株式会社|有限会社|合同会社"
    r"|[(（][株有주][)）]|㈱|주식회사|^(?:ООО|АО|ИП|PT\.?|CV\.?) "
)
TRADE = regex.compile(
    r"(?i)\b(?:enterprises?|trading|restaurante?|restoran|ristorante|trattoria|pizzeria|bistro|brasserie|caf[eé]|bakery"
    r"|hotel|market|mart|supermar\w+|store|shop|pharmac\w+|farma\w+|apotheke|hardware|services|group|holdings"
    r"|industries|solutions|consulting|partners|associates|studio|garage|boulangerie|bäckerei)\b|[店厂馆行社]$|超市|餐厅"
)
_STREET = regex.compile(
    r"\b(?:street|st|road|rd|avenue|ave?|avda|lane|ln|drive|dr|boulevard|blvd|bd|way|highway|hwy|court|square|sq|terrace"
    r"|close|crescent|parkway|suite|ste|floor|flr|level|block|blk|lot|building|bldg|tower|plaza|mall|park|estate|box"
    r"|postfach|rue|chemin|allee|impasse|quai|route|place|cedex|calle|avenida|paseo|carrera|carretera|camino|via|viale"
    r"|piazza|p\.zz?a|c\.so|v\.le|avd|c/|corso|largo|rua|travessa|praca|postbus|ul|jalan|jln|jl|lorong|lrg|taman|tmn|bandar|persiaran|lebuh"
    r"|nagar|marg|sector|cad|sok|mah|ул|улица|проспект)\b"
    r"|(?:strasse|str|weg|platz|gasse|allee|ring|damm|ufer|straat|laan|plein|gracht|kade|gatan|vagen|vej|gade|veien|katu)\b"
    r"|[省市都道府県].{1,6}[市区區县縣町村]|[区區町村路街道].{0,8}\d|\d\P{Han}{0,4}[号號楼樓室階]|丁目|[시구로길] \d"
)
_HOUSE = regex.compile(
    r"(?i)^\d{1,5}[a-z]?\b(?:,|[ &-]+.*\p{L}{3})|\bno\W{0,3}[a-z-]{0,4}\d.*[,\p{L}]"
    r"|^\p{L}{3}[\p{L}.'-]*(?: [\p{L}.'-]+){0,2},? \d{1,3} ?[a-z]?$"
)
# Such as "(123456-X)" after a company's name.
REGISTRATION = regex.compile(r"[(<\[]?\s*(?:\b(?i:co|company|reg)\W.{0,12})?\b[A-Z]{0,3} ?\d{5,}(?: ?- ?\w| ?[A-Z])?\b")
_NOT_IN_ADDRESSES = frozenset(
    """
    phone fax email website tax invoice receipt bill date time cashier total iban bic registration order quantity
    manager buyer page due
    """.split()  # noqa: SIM905
)
_POSTCODE = regex.compile(
    r"(?<!(?i:\b(?:lot|no|pt|box|postfach|site|suite)\W{0,3}))"
    r"(?:(?<![\d/#-])(?:\d{5}(?:-\d{3,4})?|\d{4} ?[A-Z]{2}\b|\d{4}-\d{3}|\d\d-\d{3}|\d{3} \d\d)(?=,? ?\p{Lu}\p{L})"
    r"|(?<=^|[,·•|] ?|\b\p{Lu}{1,2}-| - )\d{4}(?= \p{Lu}\p{L})"
    r"|(?<=\p{L}[ ,.-]{1,3})\d{5,6}(?:-\d{4})?(?![\d/-])|\b[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}\b|\b[A-Z]\d[A-Z] \d[A-Z]\d\b"
    r"|\b[A-Z]{2,3} \d{4}$|〒 ?\d{3}-?\d{4})"
)
_MOST_SMALL_WORDS = 3  # more make a sentence
LONGEST_LINE = 200  # characters; a longer one is no name or address, and is not searched to its end


def address_likeness(span: Span) -> int:
    """How many of a street, a house number and a postcode it has."""
    text = span.text
    if shapes.MONEY.search(text) or (
        span.cell.after and shapes.MONEY.search(span.cell.after.text) and span.cell.is_scanned
    ):
        return 0
    if small_words(regex.split(" [-–|·] ", text)[0]) > _MOST_SMALL_WORDS or len(text) > LONGEST_LINE:
        return 0
    has_house = _HOUSE.search(text) and not TRADE.search(text) and not dates_in(text, Conventions())
    return sum(map(bool, (has_street(text), has_house, has_postcode(text))))


def has_street(text: str) -> bool:
    return _STREET.search(folded(text)) is not None


def small_words(text: str) -> int:
    """Of four letters or more, which start in lower case."""
    return len(regex.findall(r"(?<!\S)\p{Ll}{4}", text))


def has_postcode(text: str) -> bool:
    return postcode_in(text) is not None


def postcode_in(text: str) -> tuple[int, int] | None:
    """In "1500 Lake Road", the number is a house's."""
    for match in _POSTCODE.finditer(text):
        if match.start() > 0 or match[0][0] == "〒" or not has_street(text.split(",")[0]):
            return match.span()
    return None


def foreign_start(span: Span) -> int | None:
    """Where in the span something begins that is no part of a name or an address, such as a telephone number."""
    span = span.part(0, min(len(span.text), LONGEST_LINE))
    text = span.text
    starts = [match.start() for shape in (shapes.EMAIL, shapes.URL, shapes.TIME) if (match := shape.search(text))]
    starts += [
        match.start()
        for match in shapes.PHONE.finditer(text)
        if sum(map(str.isdecimal, match[0])) > 8 and regex.match(r"[+(0]|\d{3}[ .-]\d{3}[ .-]|\d{9}", match[0])
    ]
    labels = [term for term in span.terms if term.is_known and term.name in _NOT_IN_ADDRESSES]
    for term in labels:
        word = regex.compile(r"\p{Latin}*").match(span.cell.text, term.end)
        is_word = word is not None and not word[0] and not span.cell.text[: term.start][-1:].isalpha()
        follows = span.cell.text[term.end : span.end]
        if regex.match(r"[\p{L} .-]{0,12}[:：#]|\W*(?:\p{L}{1,3}\W+){0,2}[+(]?\d{2}[\d ()-]{4}", follows) or (
            is_word and all(other.is_known for other in span.terms) and not has_street(text)
        ):
            starts.append(term.start - span.start)
    return min(starts, default=None)


def is_country(text: str) -> bool:
    return folded(text).strip(" .,") in _countries()


@cache
def _countries() -> frozenset[str]:
    from babel import Locale

    languages = ("en", "de", "fr", "es", "it", "nl", "pt")
    names = (name for language in languages for name in Locale(language).territories.values())
    return frozenset(map(folded, names)) | {"usa", "uk", "united states of america"}
