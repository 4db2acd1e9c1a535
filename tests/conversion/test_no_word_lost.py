"""Whatever the page, each word comes out exactly once."""

import re
from collections import Counter
from itertools import count

from hypothesis import given
from hypothesis import strategies as st

from leanpage import Document
from leanpage.document.content import Fill, Font, Graphics, Origin, PageContent, Word
from leanpage.document.geometry import Box
from leanpage.document.model import Page, Status
from leanpage.layout.document import finished
from leanpage.layout.draft import PageDraft
from leanpage.layout.page import lay_out

TOKEN = re.compile(r"7\d{5}")
LETTERS = [["", "w", "W"], ["", "w", "W"], ["", "שלום", "سلام"], ["字", "の"], ["w", "שם", "字"]]
PATCHES = ["prose", "list", "grid", "broken grid", "level rules", "aligned", "scatter", "figure", "turned"]


def add_patch(content, kind, random, serial):
    letters = random.choice(LETTERS)
    left, top = random.uniform(0, 450), random.choice([20, 760, random.uniform(0, 700), random.uniform(0, 700)])
    size, rows, columns = random.choice([7, 10, 10, 10, 16]), random.randint(1, 7), random.randint(1, 5)
    font = Font("face", bold=random.random() < 0.2, monospace=random.random() < 0.1)
    origin = random.choice([Origin.TEXT_LAYER, Origin.TEXT_LAYER, Origin.SCAN, Origin.PICTURE])
    tabular = kind in ("grid", "broken grid", "level rules", "aligned")
    across, down = size * (random.uniform(4, 9) if tabular else 3.8), size * random.uniform(1.1, 2.2)
    area, graphics = Box(left - 3, top - 2, left + columns * across - 3, top + rows * down - 2), content.graphics
    for row in range(rows):
        y = top + row * down
        if kind == "list":
            content.words.append(Word(random.choice(["•", "1.", "☐"]), Box(left - 14, y, left - 6, y + size), size))
        for column in range(columns):
            x = left + column * across
            if kind == "scatter":
                x, y = random.uniform(0, 560), random.uniform(0, 830)
            if not tabular or random.random() < 0.85:
                text = random.choice(letters) + str(next(serial))
                turns = random.randint(1, 3) if kind == "turned" else 0
                content.words.append(
                    Word(text, Box(x, y, x + 3.5 * size, y + size), size, font, origin=origin, turns=turns)
                )
            if kind == "grid" or (kind == "broken grid" and random.random() < 0.7):
                graphics.rules += [Box(x - 3, y - 2, x + across - 3, y - 2), Box(x - 3, y - 2, x - 3, y + down - 2)]
    if kind in ("grid", "broken grid", "level rules"):
        graphics.rules += [
            area._replace(top=area.bottom),
            area._replace(bottom=area.top),
            area._replace(left=area.right),
        ]
    if kind == "figure":
        random.choice([graphics.pictures, graphics.drawings]).append(area.grown(30))
        graphics.fills.append(Fill(area, (200, 200, 0)))


@given(
    st.lists(st.lists(st.sampled_from(PATCHES), max_size=7), min_size=1, max_size=3), st.randoms(use_true_random=True)
)
def test_no_word_is_lost_or_doubled(pages, random):
    serial, drafts, given_words = count(700_000), [], Counter()
    for number, kinds in enumerate(pages, 1):
        content = PageContent(595, 842, [], Graphics())
        for kind in kinds:
            add_patch(content, kind, random, serial)
        given_words.update(token for word in content.words for token in TOKEN.findall(word.text))
        drafts.append(PageDraft(Page(number, 595, 842, Status.OK), *lay_out(content)))
    document = Document("made up", list(finished(drafts, (), list)), include_headers_footers=True)
    outputs = {
        "blocks": " ".join(block.text for page in document.pages for block in page.blocks),
        "markdown": document.to_markdown(),
        "html": document.to_html().partition("<body>")[2],
        "chunks": " ".join(chunk["text"] for chunk in document.to_chunks(max_characters=10**6)),
    }
    for name, text in outputs.items():
        assert Counter(TOKEN.findall(text)) == given_words, name
    assert Document.from_json(document.to_json()) == document
