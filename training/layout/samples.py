"""Printed pages as the classifier sees them: their blocks, with the role that most of each one's words have."""

import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from tex_pages import RED

from leanpage.document.content import Font, Graphics, Origin, PageContent, Word
from leanpage.document.geometry import Affine, Box
from leanpage.document.model import Kind
from leanpage.layout.draft import Draft, Regions
from leanpage.layout.frames import moved_drafts
from leanpage.layout.lines import Style, body_style
from leanpage.layout.maths.finding import with_formulas
from leanpage.layout.page import regions_of
from leanpage.layout.roles.features import MAX_BLOCKS, ROLES, graphs_of
from leanpage.sources.pdf.file import PdfFile
from training.layout.fitting import UNKNOWN, Sample

SCANNED_SHARE = 0.25

Truth = list[tuple[Box, int, int]]  # each word's box, role and length


def labelled_pages(path: Path, is_tex: bool, chance: random.Random) -> Iterator[tuple[PageContent, Truth]]:
    with path.open("rb") as stream:
        file = PdfFile(stream, None)
        for number in range(1, file.page_count + 1):
            with file.page(number) as page:
                words = [entry.word for entry in page.layer.visible]
                truth = (
                    _tex_truth(words) if is_tex else [(word.box, word.color[2] & 7, len(word.text)) for word in words]
                )
                for word in words:
                    word.color, word.tag = (0, 0, 0) if is_tex else (*word.color[:2], word.color[2] & ~7), None
                graphics = replace(page.layer.graphics, pictures=[image.box for image in page.layer.images])
                content = PageContent(page.box.width, page.box.height, words, graphics)
                if words:
                    yield (
                        as_scanned(content, chance)
                        if chance.random() < SCANNED_SHARE
                        else with_formulas(content, page.glyphs),
                        truth,
                    )
        file.close()


def _tex_truth(words: list[Word]) -> Truth:
    """Plain black on the first or the last line of a page is a running head or a page number, unless it is maths."""
    known = [word for word in words if word.color[0] == RED]
    truth = [(word.box, word.color[2], len(word.text)) for word in known]
    for edge in (min, max) if known else ():
        outermost = edge(words, key=lambda word: word.baseline)
        row = [word for word in words if abs(word.baseline - outermost.baseline) < word.size]
        is_label = row[0].text in ("Chapter", "References", "REFERENCES", "Bibliography") and len(row) < 3
        if not is_label and not any(word.color[0] == RED or word.has_math_font for word in row):
            truth += ((word.box, ROLES.index(Kind.HEADER), len(word.text)) for word in row)
    return truth


def as_scanned(content: PageContent, chance: random.Random) -> PageContent:
    """As OCR gives a page: without fonts, links and raised marks, and with sizes and weights that are a little off."""
    words, last, error, is_wrong = [], None, 1.0, False
    noise, misses_bold = chance.choice([0.01, 0.03, 0.06]), chance.choice([0.05, 0.2, 0.7])
    for word in content.words:
        if (
            last is None
            or abs(word.baseline - last.baseline) > word.size / 2
            or word.box.left > last.box.right + 2 * word.size
        ):
            error = chance.gauss(1, noise * (1 if abs(word.size - words[0].size) < 0.5 else 1.5)) if words else 1
            is_wrong = chance.random() < (misses_bold if word.font.bold else 0.02)
        last, size = word, round(word.size * error, 1)
        box = (
            word.box
            if word.turns
            else word.box._replace(top=word.baseline - 0.8 * size, bottom=word.baseline + 0.2 * size)
        )
        font = Font(bold=word.font.bold != is_wrong)
        words.append(Word(word.text, box, size, font, word.color, Origin.SCAN, 0.98, word.turns, is_scanned=True))
    return replace(content, words=words)


def samples_of(content: PageContent, truth: Truth, chance: random.Random) -> Iterator[Sample]:
    """The page as it is, and once more with some changes."""
    regions = regions_of(content)
    if not truth or not 0 < len(regions.drafts) <= MAX_BLOCKS:
        return
    centres = np.array([(box.center_x, box.center_y) for box, _, _ in truth])
    roles = {draft: _role_of(draft, truth, centres) for draft in regions.drafts}
    yield next(graphs_of(regions)), np.array(list(roles.values()))
    if (varied := _varied(regions, roles, chance)).drafts:
        yield next(graphs_of(varied)), np.array([roles[draft] for draft in varied.drafts])


def _varied(regions: Regions, roles: dict[Draft, int], chance: random.Random) -> Regions:
    """With less text, on a larger sheet, or with the wrong style taken for the body's."""
    text = [ROLES.index(kind) for kind in (Kind.PARAGRAPH, Kind.LIST_ITEM, Kind.HEADING, Kind.FOOTNOTE)]
    end = regions.box.height * chance.choice([1, 1, 0.2, 0.4, 0.6])
    drafts = [draft for draft in regions.drafts if roles[draft] not in text or draft.box.top < end]
    styles = Counter[Style]()
    for draft in drafts:
        if draft.style:
            styles[draft.style._replace(size=round(draft.style.size, 1))] += len(draft.block.text)
    if styles and chance.random() < 0.35:
        body = body_style(styles)
        wrong = body._replace(
            size=body.size * chance.choice([0.65, 0.8, 0.9, 1.1]), font=chance.choice([body.font, "other"])
        )
        styles = Counter({wrong: styles.total()})
    margin = regions.box.height * chance.choice([0, 0, 0.02, 0.05])
    frame, graphics = Affine.scaling(1, margin, margin), Graphics()
    graphics.add(regions.graphics, frame)
    box = Box(0, 0, regions.box.width + 2 * margin, regions.box.height + 2 * margin)
    return Regions(box, moved_drafts(drafts, frame), styles, graphics)


def _role_of(draft: Draft, truth: Truth, centres: np.ndarray) -> int:
    """A block that mixes roles teaches nothing."""
    inside = ((centres >= draft.box[:2]) & (centres <= draft.box[2:])).all(axis=1)
    lengths: Counter[int] = Counter()
    for at in np.flatnonzero(inside):
        lengths[truth[at][1]] += truth[at][2]
    role, length = lengths.most_common(1)[0] if lengths else (UNKNOWN, 0)
    return role if length > 0.7 * lengths.total() else UNKNOWN
