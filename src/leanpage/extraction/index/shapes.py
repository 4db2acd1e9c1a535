"""Values that are known by their look."""

import regex

EMAIL = regex.compile(r"(?<![\w.+-])[a-zA-Z\d][a-zA-Z\d._+-]{0,63}@(?:[a-zA-Z\d-]{1,63}\.){1,6}[a-zA-Z]{2,24}")
URL = regex.compile(r"(?i)\b(?:https?://|www\.)[!#-;=?-~]*[a-z\d/]")
DOI = regex.compile(r"\b10\.\d{4,9}/[!-~]*[a-zA-Z\d]")
UUID = regex.compile(r"(?i)\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b")
TIME = regex.compile(
    r"(?i)(?:(?<![\d:.,])|(?<=[/.-]\d{4}))(?P<hour>[01]?\d|2[0-3])[:：h](?P<minute>[0-5]\d)(?:[:：](?P<second>[0-5]\d))?"
    r"(?![\d]|[.,]\d)(?: ?(?P<half>[ap])\.?m\b\.?)?"
)
PHONE = regex.compile(r"(?<![a-zA-Z\d/+-])(?=(?:[ ()./+-]{0,3}\d){7})\(?\+?\d(?:[ ()./-]{0,3}\d){6,14}(?!\d)")
IBAN = regex.compile(r"(?<![A-Z\d])[A-Z]{2} ?\d\d(?: ?[A-Z\d]){11,30}")
BIC = regex.compile(r"(?<![A-Za-z\d])[A-Z]{4} ?[A-Z]{2} ?[A-Z\d]{2}(?: ?[A-Z\d]{3})?(?![A-Za-z\d])")
TAX_ID = regex.compile(
    r"(?<![A-Za-z\d])(?:(?!ID|NO|NR)[A-Z]{2}[ -]?U?|CHE[ -]?)?(?=(?:[A-Z ./-]{0,5}\d){6})"
    r"[A-Z]{0,5}\d[A-Z\d]*(?:[ ./-]\d[A-Z\d]*|-[A-Z]\b)*(?![a-z])"
)
# A word with a digit in it, such as "RE-2024/17". After "No." or "Nr." it needs no space before it.
CODE = regex.compile(
    r"(?:(?<![\p{Latin}\d])|(?<=\b(?i:no|nr)\.))(?!(?i:n[or]|inv|ref)\.)"
    r"(?=(?:[A-Za-zＡ-Ｚ]{1,12}[-/_.－]){0,3}[A-Za-zＡ-Ｚ]{0,12}\d)[A-Za-zＡ-Ｚ\d]+(?:[-/_.－][A-Za-zＡ-Ｚ\d]+)*"
)
MONEY = regex.compile(r"(?<![\d.,/-])\d+\.\d\d(?![\d/-]|[.,]\d)|(?<![\d.,/-])\d+,\d\d(?: ?[€A-Z]{1,3})?$|\p{Sc} ?\d")
TICK = regex.compile(r"[☐☑☒□■]|\[[ xX]?\]")
PERCENT_AFTER = regex.compile(r" ?[%％]")
BY_FORMAT = {"email": EMAIL, "idn-email": EMAIL, "uri": URL, "iri": URL, "url": URL, "uuid": UUID, "time": TIME}
BY_TERM = {"email": EMAIL, "website": URL, "doi": DOI, "iban": IBAN, "bic": BIC, "phone": PHONE, "fax": PHONE}


def time_of(text: str) -> str:
    """As HH:MM:SS. The text is a match of TIME."""
    match = TIME.search(text)
    assert match
    hour = int(match["hour"])
    if match["half"] and hour <= 12:
        hour = hour % 12 + 12 * (match["half"].lower() == "p")
    return f"{hour:02}:{int(match['minute']):02}:{int(match['second'] or 0):02}"
