"""A page whose content does not decode is never `ok` or `blank`."""

import random
import zlib

import pytest
from making import PROSE, raw_pdf, texts

import leanpage

FLATE = "/Filter /FlateDecode"
WORDS = random.Random(1).choices(PROSE.split(), k=1200)
LINES = [" ".join(WORDS[at : at + 20]) for at in range(0, len(WORDS), 20)]
CONTENT = "\n".join(f"BT /F 8 Tf 40 {800 - 12 * row} Td ({line}) Tj ET" for row, line in enumerate(LINES)).encode()
PACKED = zlib.compress(CONTENT)


def read(stream, entries=FLATE):
    return leanpage.convert(raw_pdf(stream, stream_entries=entries), mode="fast")


def complaint(data):
    """A file whose only page has failed is an error."""
    try:
        [page] = leanpage.convert(data, mode="fast").pages
    except leanpage.InputError as error:
        return str(error)
    return page.reason if page.status == "degraded" else ""


def zeroed(data, at):
    return data[:at] + bytes(512) + data[at + 512 :]


@pytest.mark.parametrize("at", [0, *random.Random(2).sample(range(len(PACKED) - 512), 11)])
def test_zeros_in_compressed_content(at):
    assert "content is damaged" in complaint(raw_pdf(zeroed(PACKED, at), stream_entries=FLATE))


@pytest.mark.parametrize(
    ("stream", "entries"),
    [(PACKED[:900], FLATE), (zeroed(CONTENT, 2000), ""), (PACKED[:-1] + b"?", FLATE)],
    ids=["cut short", "not compressed", "a wrong checksum"],
)
def test_other_damage_keeps_what_can_be_read(stream, entries):
    document = read(stream, entries)
    assert document.pages[0].status == "degraded" and LINES[0] in texts(document)[0]


@pytest.mark.parametrize("stream", [PACKED, PACKED[:-4], PACKED + b"\r\n"], ids=["sound", "no checksum", "padded"])
def test_what_careless_writers_leave_is_no_damage(stream):
    document = read(stream)
    assert document.pages[0].status == "ok" and " ".join(texts(document)).split() == WORDS


def test_content_that_is_missing_is_told_from_content_that_is_empty():
    assert read(zlib.compress(b"")).pages[0].status == "blank"
    lost = raw_pdf(PACKED, stream_entries=FLATE).replace(b"4 0 obj", bytes(7))
    assert "content is damaged" in complaint(lost)
