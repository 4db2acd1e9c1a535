"""Tesseract's language packs, for the scripts that the bundled recogniser lacks."""

from leanpage.languages.detection import language_by_words
from leanpage.languages.names import language_name
from leanpage.languages.scripts import LATIN, MARKED_LATIN

# Languages in Latin letters: the bundled recogniser loses whole letters of these, and only rare accents of those.
LOSES_LETTERS, LOSES_ACCENTS = ("vi", "yo"), ("cs", "sk", "hu", "ro", "lv")
# For each script: the pack for all its languages, and each language's own, the most printed first.
_PACKS = {
    MARKED_LATIN: ("Vietnamese", "vi:vie yo:yor cs:ces sk:slk hu:hun ro:ron lv:lav"),
    "Arab": ("Arabic", "ar:ara fa:fas ur:urd ps:pus ug:uig sd:snd"),
    "Armn": ("Armenian", "hy:hye"),
    "Beng": ("Bengali", "bn:ben as:asm"),
    "Cans": ("Canadian_Aboriginal", "iu:iku"),
    "Cher": ("Cherokee", "chr:chr"),
    "Cyrl": ("Cyrillic", "ru:rus uk:ukr bg:bul sr:srp kk:kaz be:bel mk:mkd mn:mon ky:kir tg:tgk uz:uzb_cyrl"),
    "Deva": ("Devanagari", "hi:hin mr:mar ne:nep sa:san"),
    "Ethi": ("Ethiopic", "am:amh ti:tir"),
    "Geor": ("Georgian", "ka:kat"),
    "Grek": ("Greek", "el:ell grc:grc"),
    "Gujr": ("Gujarati", "gu:guj"),
    "Guru": ("Gurmukhi", "pa:pan"),
    "Hang": ("Hangul", "ko:kor"),
    "Hebr": ("Hebrew", "he:heb yi:yid"),
    "Khmr": ("Khmer", "km:khm"),
    "Knda": ("Kannada", "kn:kan"),
    "Laoo": ("Lao", "lo:lao"),
    "Mlym": ("Malayalam", "ml:mal"),
    "Mymr": ("Myanmar", "my:mya"),
    "Orya": ("Oriya", "or:ori"),
    "Sinh": ("Sinhala", "si:sin"),
    "Syrc": ("Syriac", "syr:syr"),
    "Taml": ("Tamil", "ta:tam"),
    "Telu": ("Telugu", "te:tel"),
    "Thaa": ("Thaana", "dv:div"),
    "Thai": ("Thai", "th:tha"),
    "Tibt": ("Tibetan", "bo:bod dz:dzo"),
}  # fmt: skip


def language_packs(script: str) -> dict[str, str]:
    """By language."""
    pairs = (pair.partition(":") for pair in _PACKS.get(script, ("", ""))[1].split())
    return {language: pack for language, _, pack in pairs}


def script_packs(script: str) -> tuple[str, ...]:
    """Debian puts these beside the others, and other systems in a folder."""
    return (_PACKS[script][0], f"script/{_PACKS[script][0]}") if script in _PACKS else ()


def accents_remark(text: str) -> str | None:
    """For what the bundled recogniser read."""
    language = None if text.isascii() else language_by_words(text, LATIN)
    if language is None or language not in LOSES_ACCENTS:
        return None
    pack = language_packs(MARKED_LATIN)[language]
    return f"OCR misses some accents of {language_name(language)}; with Tesseract's {pack} pack, give --lang {language}"


def debian_package(pack: str) -> str:
    return f"tesseract-ocr-{pack.replace('_', '-')}"
