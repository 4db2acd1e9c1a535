"""The street, town, postcode or country of an address that was found whole."""

from collections.abc import Sequence

import regex

from leanpage.extraction.index.cells import Span
from leanpage.extraction.index.names import address_likeness, is_country, postcode_in

PARTS = frozenset(("street", "city", "region", "postcode", "country"))
_PIECE = regex.compile(r"(?:(?! [-–] )[^,·•●|]|,(?= ?\d{1,4}\w?(?:$|,| [-–] )))+")  # "Av. Brasil, 1500" is one
_STATE = regex.compile(r"\p{Lu}{2,3}")
_PROVINCE_AFTER = regex.compile(r" \((\p{Lu}{2})\)$")


def part_of(lines: Sequence[Span], part: str) -> tuple[Span, ...]:
    pieces = [line.part(*match.span()).trimmed("-–") for line in lines for match in _PIECE.finditer(line.text)]
    return tuple(span for span in _parts([piece for piece in pieces if piece.text]).get(part, ()) if span.text)


def _parts(pieces: list[Span]) -> dict[str, list[Span]]:
    parts = {"country": [piece for piece in pieces[-1:] if is_country(piece.text)]}
    coded = [(at, code) for at, piece in enumerate(pieces) if (code := postcode_in(piece.text))]
    if not coded:
        return parts | {"street": [piece for piece in pieces[:1] if address_likeness(piece)]}
    at, (start, end) = coded[-1]
    piece = pieces[at]
    if piece.text[start].isalpha() and (state := regex.match(r"[A-Z]{2,3} (?=\d{4}$)", piece.text[start:])):
        start += state.end()  # "NSW 2000"
    before, after = piece.part(0, start).trimmed("-"), piece.part(end, len(piece.text)).trimmed(".")
    parts["postcode"] = [piece.part(start, end)]
    town = pieces[at - 1] if at > 1 and not address_likeness(pieces[at - 1]) else None
    if after.text:  # "80333 München"
        province = _PROVINCE_AFTER.search(after.text)
        parts["city"] = [after.part(0, province.start()) if province else after]
        parts["region"] = [after.part(*province.span(1))] if province else []
    elif town and (not before.text or _STATE.fullmatch(before.text) or piece.text[start:end].isdecimal()):
        parts["city"], parts["region"], at = [town], [before], at - 1  # "Austin, TX 78703"
    elif not address_likeness(before):  # "London N2 9AB"
        parts["city"] = [before]
    return parts | {"street": pieces[:at]}
