"""A field as the words that a document may have for it."""

from dataclasses import dataclass
from functools import cached_property

import regex

from leanpage.extraction.fields import Field, Type, Wanted
from leanpage.extraction.meaning.kinds import Kind, kind_of
from leanpage.extraction.meaning.likeness import Bag, bag_of, share, spelling_likeness
from leanpage.extraction.meaning.resolving import owner_of
from leanpage.extraction.meaning.wordings import is_opaque, is_talk

_LONGEST = 400  # characters of a description
_QUOTED = regex.compile(r"[\"“„«]([^\"“”»]{1,120})[\"”“»]|(?<!\w)['‘]([^'’]{1,120})['’](?!\w)")
_EXAMPLES = regex.compile(
    r"(?i)\b(?:e\.g\.?|such as|for example|for instance|examples?:|like(?= [\"“'])|z\. ?B\.)[,: ]*(.*)"
)
_CLAUSE_END = regex.compile(
    r"[;(（:，。]|\.(?: +(?=\p{Lu})|$)| [-–—] |,(?! *(?:incl|excl|before|after|with|net))"
    r"|\b(?:e\.g|i\.e|such as|for example|usually|typically|(?:exactly )?as (?:printed|shown|written|it)|if)\b"
)
_CIRCUMSTANCE = regex.compile(r" (?:for|at|as (?:of|at)|during|in|over|on|that|which) ")
_VERBATIM = regex.compile(r"(?i)\b(?:as (?:it is )?(?:printed|shown|written|typed)|verbatim)\b")
_ASKS = regex.compile(r"(?i)(?:who|what|when|where|which|how)\b")
_LEAD = regex.compile(r"(?i)^(?:(?:the|an?|whether|true if|list of|all) )+")
_CAMEL = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})|_+|(?<=\p{L}{3})(?=\d)")


@dataclass(frozen=True, eq=False)
class Query:
    wanted: Wanted
    names: tuple[str, ...]  # its name and title
    quoted: tuple[str, ...]  # what its description puts in quotes, and not as an example
    clause: str  # its description's first, which says what it is
    owner: str  # whose member it is
    examples: tuple[str, ...]

    @property
    def field(self) -> Field:
        """For an array, its item."""
        return self.wanted.field.item or self.wanted.field

    @property
    def is_list(self) -> bool:
        return self.wanted.field.item is not None

    @property
    def description(self) -> str:
        return (self.wanted.field.description or self.field.description)[:_LONGEST]

    @property
    def is_verbatim(self) -> bool:
        return self.field.type is Type.TEXT and bool(_VERBATIM.search(self.description))

    @cached_property
    def wordings(self) -> tuple[str, ...]:
        """Each may be the whole of its label."""
        head = _CIRCUMSTANCE.split(self.clause)[0]
        told = self.quoted or (self.clause, head if bag_of(head).weighty else "")
        owned = [f"{self.owner} {name}" for name in self.names[:1] if self.owner]
        return tuple(dict.fromkeys(filter(None, (*self.names, *told, *owned))))

    @cached_property
    def bags(self) -> tuple[Bag, ...]:
        return tuple(map(bag_of, self.wordings))

    @cached_property
    def fullest(self) -> str:
        """The wording that says most, with the owner's."""
        own = self.quoted[0] if self.quoted else max((self.clause, *self.names), key=lambda one: len(bag_of(one).words))
        return f"{self.owner} {own}".strip()

    @cached_property
    def everything(self) -> Bag:
        return bag_of(" ".join((self.owner, *self.names, *(self.quoted or (self.description,)))))

    @cached_property
    def kind(self) -> Kind | None:
        by_type = {Type.DATE: Kind.DATE, Type.NUMBER: Kind.AMOUNT, Type.INTEGER: Kind.AMOUNT}
        if self.field.type is not Type.TEXT or self.field.choices:
            return by_type.get(self.field.type)
        return kind_of((*(self.quoted or (self.clause,)), *self.names), self.field.format)

    @property
    def question(self) -> str:
        told = self.fullest if self.quoted or not self.clause else f"{self.owner} {self.clause}".strip()
        if _ASKS.match(told):
            return f"{told.rstrip('?')}?"
        asking = "Who" if self.kind in (Kind.PERSON, Kind.NAME) and "name" not in told.lower() else "What"
        return f"{asking} {'are' if self.is_list else 'is'} the {told[:1].lower()}{told[1:]}?"

    def explains(self, label: Bag) -> float:
        """How much of the label the field says. A word from its description's asides counts for less."""
        return (2 * share(label, *self.bags) + share(label, self.everything)) / 3 if self.bags else 0.0

    def fit(self, label: Bag) -> float:
        """From 0 to 1, by words alone."""
        explained = self.explains(label)
        by_words = max((share(bag, label) for bag in self.bags), default=0.0) * (0.4 + 0.6 * explained)
        by_spelling = max((spelling_likeness(bag, label) for bag in self.bags), default=0.0)
        return max(by_words, by_spelling**2 if by_spelling >= 0.75 else 0.0)


def query_of(wanted: Wanted) -> Query:
    field = wanted.field
    description = " ".join((field.description or (field.item or field).description)[:_LONGEST].split())
    names = [" ".join(_CAMEL.sub(" ", name).split()) for name in (field.name, field.title) if not is_opaque(name)]
    listed = _EXAMPLES.search(description)
    told = description[: listed.start()] if listed else description
    clause = _LEAD.sub("", _without_talk(_CLAUSE_END.split(told)[0]))
    examples = (_quotes(listed[1]) or regex.split(r", | or ", listed[1].split(")")[0].strip(". "))) if listed else []
    owner = " ".join(term.name for parent in wanted.parents[1:] for term in owner_of(parent))
    named = tuple(dict.fromkeys(_without_talk(name).lower() or name for name in names if name))
    quoted = _quotes(_CLAUSE_END.split(_QUOTED.sub(lambda match: "\0" * len(match[0]), told))[0], told)
    return Query(wanted, named, tuple(quoted), clause, owner, tuple(filter(None, examples))[:4])


def _quotes(text: str, whole: str | None = None) -> list[str]:
    """Those that begin in the text, which is the start of `whole`."""
    return [match[1] or match[2] for match in _QUOTED.finditer(whole or text) if match.start() < len(text)]


def _without_talk(text: str) -> str:
    return " ".join(word for word in text.split() if not is_talk(word))
