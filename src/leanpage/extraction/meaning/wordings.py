"""A field's name, title and description as terms, without the words that only talk about the field."""

import regex

from leanpage.extraction.meaning.terms import Term, terms_in

# What follows these explains or gives examples, and no longer names the thing.
_ASIDE = regex.compile(
    r"[;(（:，。]|\.\s+(?=\p{Lu}\p{Ll}+ )| [-–—] |,(?! *(?:incl|excl|before|after|with|net|inkl|ohne|hors))"
    r"|\b(?:e\.g|i\.e|such as|for example|usually|typically|as (?:printed|shown|written|it)|if|z\. ?B|p\. ?ex)\b"
)
_TALK = frozenset(
    """
    field fields extract extracted printed shown shows stated written listed given appears appear appearing found
    displayed mentioned indicated specified format formatted iso yyyy mm dd string text numeric decimal integer float
    digits unique uniquely assigned official legal trading postal mailing physical full complete whole entire exact
    exactly main primary top bottom header footer details detail info information meta metadata fields list array
    applied charged used denominated expressed sold selling sells sent sending providing provided provides took
    party being should must needs need how much many one single only three two letters symbol optional required
    """.split()  # noqa: SIM905
)
_TALKING_WORDINGS = regex.compile(r"\b(?:three|two|\d)[- ]letter\b|\bdata\b(?<=\w.data)|\btook place\b", regex.I)
_OPAQUE = regex.compile(r"(?:\p{Latin}{1,2}|field|feld|champ|campo|col|column|key|var|attr|prop|value|item)?[\W_]*\d+")


def wording_of(text: str) -> list[Term]:
    """Of a name, a title, or a description's first clause. A name such as `f1` has no terms."""
    if _OPAQUE.fullmatch(text.lower()):
        return []
    text = _TALKING_WORDINGS.sub(" ", text[:300])
    aside = _ASIDE.search(text, pos=1)
    terms = _telling(text[: aside.start()] if aside else text)
    if aside and aside[0] in "(（":  # "Total (before tax)"
        bracket = _telling(text[aside.end() :].split(")")[0])
        if {"with", "without", "net", "gross", "rate"} & {term.name for term in bracket}:
            terms += [term for term in bracket if term.is_known]
    return terms


def _telling(text: str) -> list[Term]:
    return [term for term in terms_in(text) if term.is_known or not (term.name in _TALK or term.name.isdecimal())]
