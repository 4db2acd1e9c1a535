"""A field's name, title and description as terms, without the words that only talk about the field."""

from functools import lru_cache

import regex

from leanpage.extraction.meaning.terms import Term, terms_in

# What follows these explains or gives examples, and no longer names the thing.
_ASIDE = regex.compile(
    r"[;(（:，。]|\.\s+(?=\p{Lu}\p{Ll}+ )| [-–—] |,(?! *(?:incl|excl|before|after|with|net|inkl|ohne|hors))"
    r"|\b(?:e\.g|i\.e|such as|for example|usually|typically|as (?:printed|shown|written|it)|if|z\. ?B|p\. ?ex)\b"
)
_TALK = frozenset(
    """
    extract extracted printed shown shows stated written listed appears appear appearing found displayed mentioned
    indicated specified formatted iso yyyy mm dd string numeric decimal integer float digits uniquely exactly verbatim
    checkbox ticked checked selected optional whether
    """.split()  # noqa: SIM905
)
# These change no concept either, though a label may have them.
_PADDING = _TALK | frozenset(
    """
    given field fields format text unique assigned official legal trading postal mailing physical full complete whole
    entire exact main primary top bottom header footer details detail info information meta metadata list array applied
    charged used denominated expressed sold selling sells sent sending providing provided provides took party being
    should must needs need how much many one single only three two letters symbol required
    """.split()  # noqa: SIM905
)
_OPAQUE = regex.compile(r"(?:\p{Latin}{1,2}|field|feld|champ|campo|col|column|key|var|attr|prop|value|item)?[\W_]*\d+")
# Turns of phrase in English descriptions, and the word that each comes down to.
_PLAINLY = [
    (regex.compile(rf"(?i)(?<![a-z])(?:{phrase})(?![a-z])"), word)
    for phrase, word in (
        (r"(?:three|two|\d)[- ]letter|took place|printed (?=on|in|at)\w+|(?<=\w.)data", ""),
        (r"(?:being|is|was|gets) (?:billed|invoiced|charged)(?<=(?:company|person|party|who|business).*)", "buyer"),
        (
            r"(?<=(?:company|person|party|who|business) (?:that |who )?)(?:has to pay|must pay|pays|bought|buys)",
            "buyer",
        ),
        (
            r"(?:providing|selling|supplying|provided|sold|supplied|sells) (?:the )?(?:goods|services?|items).*",
            "seller",
        ),
        (r"in all|altogether", "total"),
        (r"(?:tax|vat) included", "including tax"),
        (r"^who(?= (?:issued|sent))", "company"),
        (r"by which|must be (?:made|paid)|last day (?=to|for)\w+", "due"),
        (r"^(?:the )?day(?= (?:of|the|on|when))", "date"),
        (r"(?:number|no\.?)[ _]of(?=[ _](?!the|this|an? )[a-z _]*[^s]s(?![a-z]))", "quantity"),
    )
]
_IN_TOTALS = frozenset(("tip", "discount", "fee", "delivery"))


def wording_of(text: str) -> list[Term]:
    """Of a name, a title, or a description's first clause. A name such as `f1` has no terms."""
    return list(_wording_of(text[:300]))


def is_opaque(name: str) -> bool:
    return _OPAQUE.fullmatch(name.lower()) is not None


def is_talk(word: str) -> bool:
    """Whether it is only about the field, and would stand in no label."""
    return word.lower() in _TALK


@lru_cache(maxsize=4_000)
def _wording_of(text: str) -> tuple[Term, ...]:
    if is_opaque(text):
        return ()
    for phrase, word in _PLAINLY:
        text = phrase.sub(word, text)
    aside = _ASIDE.search(text, pos=1)
    terms = _telling(text[: aside.start()] if aside else text)
    if aside and aside[0] in "(（":  # "Total (before tax)"
        bracket = _telling(text[aside.end() :].split(")")[0])
        if {"with", "without", "net", "gross", "rate", "iban"} & {term.name for term in bracket}:
            terms += [term for term in bracket if term.is_known]
    return tuple(_without_inclusions(terms))


def _without_inclusions(terms: list[Term]) -> list[Term]:
    """Of what a thing includes or leaves out, only tax changes what it is."""
    at = next((at for at, term in enumerate(terms) if at and term.name in ("with", "without")), len(terms))
    if any(term.name == "tax" for term in terms[at:]):
        return terms[:at] + [term for term in terms[at:] if term.name not in _IN_TOTALS]
    return terms[:at] if any(term.name == "address" for term in terms[:at]) else terms


def _telling(text: str) -> list[Term]:
    return [term for term in terms_in(text) if term.is_known or not (term.name in _PADDING or term.name.isdecimal())]
