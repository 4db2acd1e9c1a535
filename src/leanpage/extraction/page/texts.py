"""Free text for any field: after its label, under a heading, or in a sentence."""

from collections.abc import Iterator

import regex

from leanpage.extraction.meaning.terms import is_unspaced
from leanpage.extraction.page import shapes
from leanpage.extraction.page.addresses import address_from
from leanpage.extraction.page.cells import Span
from leanpage.extraction.page.choosing import Guess, choose
from leanpage.extraction.page.front import signer_guesses, title_guesses
from leanpage.extraction.page.index import DocumentIndex
from leanpage.extraction.page.names import small_words
from leanpage.extraction.page.pairs import Pair, lines_of, pairs_for
from leanpage.extraction.page.parties import BUYERS, address_guesses, address_in, buyer_guesses, name_in
from leanpage.extraction.page.query import Query
from leanpage.extraction.page.sections import ROLES
from leanpage.extraction.page.sellers import seller_guesses
from leanpage.extraction.page.sentences import name_guesses

_ISSUERS = frozenset(("employer", "bank", "insurer", "sender", "laboratory", "hospital", "hotel", "airline"))
_SIGNERS = frozenset(("sign", "signer", "signatory", "signature", "signatur"))
_IN_WINDOW = 0.7
_OF_A_TITLE = frozenset(("title", "document", "item", "paper", "report", "contract", "name", "book"))
_FIGURES = regex.compile(r"(?:\p{Lu}{1,4} )?\S*\d\S*(?: (?:\S*\d\S*|\p{Lu}{1,3}\b|[-/]))*")


def text_guesses(query: Query, index: DocumentIndex) -> Iterator[Guess]:
    is_address = "address" in query.head
    for pair in pairs_for(query, index):
        if is_address:  # a name may come first
            yield from filter(None, [address_from(pair.value, pair.score)])
            yield from filter(None, [address_from(pair.value, 0.9 * pair.score, may_skip=False)])
        else:
            yield _text_of(pair, query.head)
    whose = (query.head | query.owner) - {"name", "address", "company", "person"}
    for section in index.sections if whose else ():
        if whose <= section.roles:
            yield from filter(None, [address_in(section) if is_address else name_in(section)])
    if not is_address and "date" not in query.head:
        yield from name_guesses(query, index)
        yield from _issuer(whose, index)
    if whose == {"recipient"}:  # a letter's, in its window
        names = buyer_guesses(index, choose(seller_guesses(index))[0])
        found = address_guesses(index, names, BUYERS) if is_address else names
        yield from (one.scored(min(one.score, _IN_WINDOW)) for one in found)
    if len(whose) == 1 and whose <= _SIGNERS and not is_address:
        yield from signer_guesses(index)
    if "title" in query.head and query.names <= _OF_A_TITLE:
        yield from title_guesses(index)


def _issuer(whose: frozenset[str], index: DocumentIndex) -> Iterator[Guess]:
    """An employer heads its payslips, and a bank its statements, as a seller does its bills."""
    if len(whose) != 1 or not whose <= _ISSUERS:
        return
    issuer, _ = choose(seller_guesses(index, is_expected=bool(index.subjects or index.kin(whose))))
    if issuer and ("bank" not in whose or "bank" in issuer.spans[0].cell.names or "statement" in index.subjects):
        yield issuer.scored(min(issuer.score + 0.1, 0.6))


def _text_of(pair: Pair, head: frozenset[str]) -> Guess:
    value = pair.value
    if head & {"number", "reference"}:
        if figures := _FIGURES.match(value.text):
            value = value.part(*figures.span()).trimmed(",;.-/")
        is_code = "reference" in head or (value.text.isupper() and " " not in value.text)
        return Guess(value.text, (value,), pair.score * (1 if figures else 0.7 if is_code else 0.4))
    is_name = bool(head & ROLES) or "name" in head
    lines = [value] if is_name else lines_of(pair)
    lacks_letters = (is_name or "title" in head) and not regex.search(r"\p{L}", value.text)
    is_unlikely = lacks_letters or shapes.TICK.search(value.text) or (is_name and small_words(value.text) > 2)
    return Guess(_joined(lines), tuple(lines), pair.score * (0.4 if is_unlikely else 1))


def _joined(lines: list[Span]) -> str:
    text = ""
    for line in lines:
        if regex.search(r"\p{Ll}-$", text) and line.text[0].islower():
            text = text[:-1]
        elif text and not (is_unspaced(text[-1]) and is_unspaced(line.text[0])):
            text += " "
        text += line.text
    return text
