"""One page's content to its blocks, in stages. `--overlay` draws what each has found.

1. Lines: marks become words, watermarks and line numbers are set aside, and words are chained.
2. Tables that tags or rules mark out, and figures with their labels.
3. Order: rows in the margins are set aside, and the rest is cut again and again at its tallest gutter.
4. Regions: in each column, tables that have only alignment, then paragraphs, list items and code.
5. Roles: a classifier says which regions are headings, captions, footnotes or furniture.

No word is lost or doubled. Only ruling is dropped: dotted leaders inside tables, and lines typed as dashes.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from leanpage.document.bidi import reads_from_right
from leanpage.document.content import Graphics, Origin, PageContent, Word
from leanpage.document.geometry import Affine, Box
from leanpage.document.lexicon import Vocabulary
from leanpage.document.model import Kind
from leanpage.layout.asides import without_asides
from leanpage.layout.assembly import Assembler, block_of
from leanpage.layout.checkboxes import with_marks_as_words
from leanpage.layout.columns import Item, in_tagged_order, zones_of
from leanpage.layout.draft import Draft, Regions
from leanpage.layout.figures import Figure, find_figures
from leanpage.layout.frames import mirrored_page, moved_drafts, part_of_page
from leanpage.layout.lettering import with_drop_caps_joined, with_spaced_letters_joined
from leanpage.layout.lines import (
    Fragment,
    Style,
    body_style,
    fragments_of,
    rows_of,
    runs_of,
    style_of,
    usual_size,
)
from leanpage.layout.margins import margin_rows
from leanpage.layout.paragraphs import Setting, paragraphs_of, usual_leading
from leanpage.layout.patterns import is_typed_rule
from leanpage.layout.roles.assigning import classify, with_floats_settled
from leanpage.layout.ruby import with_ruby_inline
from leanpage.layout.tables.aligned import split_at_tables
from leanpage.layout.tables.blocks import table_block
from leanpage.layout.tables.boxed import Form
from leanpage.layout.tables.grid import Grid
from leanpage.layout.tables.meshes import find_meshes
from leanpage.layout.tables.rules import MAX_RULES, Rules, rules_of
from leanpage.layout.tables.search import TableSearch
from leanpage.layout.tables.stacks import find_stacks
from leanpage.layout.tables.tagged import tagged_grids
from leanpage.layout.vertical import VerticalText, put_headlines_first, vertical_texts


def lay_out(content: PageContent) -> tuple[list[Draft], Counter[Style]]:
    """The page's blocks, and how many characters of running text it has in each style."""
    if content.fold:
        return _as_two_pages(content, content.fold)
    regions = regions_of(content)
    classify(regions)
    drafts = with_floats_settled(regions.drafts, regions.box)
    return [*drafts, *regions.asides], regions.styles


def _as_two_pages(content: PageContent, fold: float) -> tuple[list[Draft], Counter[Style]]:
    drafts, styles, sides = list[Draft](), Counter[Style](), [(0.0, fold), (fold, content.width)]
    for left, right in sides[:: -1 if reads_from_right(word.text for word in content.words) else 1]:
        half, frame = part_of_page(content, Box(left, 0, right, content.height))
        own, own_styles = lay_out(half)
        drafts, styles = drafts + moved_drafts(own, frame.inverse()), styles + own_styles
    return drafts, styles


def regions_of(content: PageContent) -> Regions:
    if not reads_from_right(word.text for word in content.words):
        return _from_the_left(content)
    mirrored, frame = mirrored_page(content)
    regions = _from_the_left(mirrored)
    moved_drafts([*regions.drafts, *regions.asides], frame)
    return replace(regions, graphics=content.graphics)


def _from_the_left(content: PageContent) -> Regions:
    own = [word for word in content.words if word.origin is not Origin.PICTURE]
    em = usual_size(own or content.words) if content.words else max(content.width, content.height) / 80
    vocabulary = Vocabulary(word.text for word in content.words)
    assembler = Assembler(vocabulary)
    content, asides = without_asides(content, em)
    words, rules, graphics = _prepared(content, em, vocabulary)
    search = _ruled_tables(words, rules, graphics, em)
    settled: list[Item] = [
        *(Draft(table_block(grid, assembler), words=grid.words) for grid in search.grids),
        *search.forms,
    ]

    loose = [word for word in words if word not in search.taken]
    walls = [rule for rule in rules.vertical if rule.end - rule.start > 3 * em]
    lines = fragments_of([word for word in loose if not word.turns], em, walls)
    lines += (Fragment([word]) for word in loose if word.turns)
    figures = find_figures(graphics, search.charts, [item.box for item in settled], lines, content.box, em)
    settled += (_figure_draft(figure, assembler) for figure in figures)
    labels = {line for figure in figures for line in figure.labels}
    turned = [line for line in lines if line.words[0].turns and line not in labels]
    horizontal = [line for line in lines if not line.words[0].turns and line not in labels]
    vertical = vertical_texts(turned, horizontal, em, _from_the_left)
    settled += vertical
    turned = [line for line in turned if not any(line in text.lines for text in vertical)]

    formulas = {line for line in horizontal if all(word.formula for word in line.words)}  # never a running head
    top, bottom = margin_rows(
        [line for line in horizontal if line not in formulas],
        [item.box for item in (*settled, *formulas)],
        content.box,
        em,
    )
    margins = {line for row in (*top, *bottom) for line in row}
    body: list[Item] = [*(line for line in horizontal if line not in margins), *settled]
    zones = [_zone_items(zone, rules, assembler, em) for zone in zones_of(body, em)]
    texts = [[item for item in zone if isinstance(item, Fragment)] for zone in zones]
    styles = sum((text.styles for text in vertical), _styles_of(texts, search.grids))
    setting = Setting(body_style(styles), usual_leading(texts), assembler)

    columns = [_zone_drafts(zone, setting) for zone in zones]
    header, footer = _margin_drafts(top, setting), _margin_drafts(bottom, setting)
    drafts = in_tagged_order([draft for column in columns for draft in column])
    put_headlines_first(drafts, vertical, em)
    drafts = [*header, *drafts, *(_turned_draft(line, content.box, assembler) for line in turned), *footer]
    return Regions(content.box, drafts, styles, graphics, asides)


def _prepared(content: PageContent, em: float, vocabulary: Vocabulary) -> tuple[list[Word], Rules, Graphics]:
    """Drawn marks become words, and typed lines become rules."""
    horizontal, graphics = with_marks_as_words([word for word in content.words if not word.turns], content.graphics, em)
    words = with_ruby_inline(with_drop_caps_joined(with_spaced_letters_joined(horizontal), em, vocabulary), em)
    words += _turned_lines([word for word in content.words if word.turns], em)
    return [word for word in words if not is_typed_rule(word.text)], rules_of(graphics, words, em), graphics


def _ruled_tables(words: Sequence[Word], rules: Rules, graphics: Graphics, em: float) -> TableSearch:
    search = TableSearch([word for word in words if word.origin is not Origin.PICTURE], rules, graphics, em)
    for grid in tagged_grids(words, em):
        search.accept(grid)
    if len(rules.horizontal) + len(rules.vertical) <= MAX_RULES:
        find_meshes(search)
        find_stacks(search)
    return search


def _styles_of(texts: Sequence[Sequence[Fragment]], grids: Sequence[Grid]) -> Counter[Style]:
    """Tables count a little: on a page that has nothing else, their text is the nearest thing to a body."""
    weights = [(line.style, len(line.text)) for lines in texts for line in lines]
    weights += ((style_of(grid.words), min(3 * len(grid.words), 300)) for grid in grids)
    styles: Counter[Style] = Counter()
    for style, weight in weights:
        styles[style._replace(size=round(style.size, 1))] += weight
    return styles


def _turned_lines(words: Sequence[Word], em: float) -> list[Word]:
    """Each line that runs up, down or upside down, as one word: it can label a chart or head a table's column."""
    found = []
    for turns, group in groupby(sorted(words, key=lambda word: word.turns), lambda word: word.turns):
        upright = Affine.quarter_turns(-turns, 0, 0)
        fragments = fragments_of([word.moved(upright) for word in group], em)
        for line in (line for row in rows_of(fragments) for line in row):
            box = upright.inverse().box(Box.around(word.box for word in line.words))
            found.append(replace(line.words[0], text=Assembler().text([line.words])[0], box=box, scripts=()))
    return found


def _turned_draft(line: Fragment, page: Box, assembler: Assembler) -> Draft:
    in_margin = not 0.1 < line.box.center_x / page.width < 0.9
    return Draft(
        assembler.block(Kind.PARAGRAPH, [line]), line.style, in_margin=in_margin, is_turned=True, words=line.words
    )


def _figure_draft(figure: Figure, assembler: Assembler) -> Draft:
    # A line that runs up the page counts as standing where it starts, not on every row that it passes.
    horizontal = [line for line in figure.labels if not line.words[0].turns]
    rows = [Fragment.joining(row) for row in rows_of(horizontal)] + [
        line for line in figure.labels if line.words[0].turns
    ]
    text = "\n".join(
        assembler.text([row.words], unfold=bool)[0] for row in sorted(rows, key=lambda row: row.box.center_y)
    )
    words = [word for line in rows for word in line.words]
    return Draft(block_of(Kind.FIGURE, text, words, figure.box), words=words)


def _zone_items(zone: Sequence[Item], rules: Rules, assembler: Assembler, em: float) -> list[Item]:
    """A zone from top to bottom: whole lines, and the tables and figures among them."""
    items: list[Item] = [item for item in zone if not isinstance(item, Fragment)]
    for found in split_at_tables(rows_of(item for item in zone if isinstance(item, Fragment)), rules, em):
        items.append(
            Draft(table_block(found, assembler), words=found.words)
            if isinstance(found, Grid)
            else Fragment.joining(found)
        )
    return sorted(items, key=lambda item: item.box.center_y if isinstance(item, Fragment) else item.box.top + 0.5 * em)


def _zone_drafts(zone: Sequence[Item], setting: Setting) -> list[Draft]:
    drafts: list[Draft] = []
    for is_text, run in groupby(zone, lambda item: isinstance(item, Fragment)):
        items = list(run)
        if is_text:
            drafts += paragraphs_of([item for item in items if isinstance(item, Fragment)], setting)
        for item in items:
            if isinstance(item, Form):
                drafts += (
                    replace(draft, in_form=True) for lines in item.boxes for draft in paragraphs_of(lines, setting)
                )
            elif isinstance(item, VerticalText):
                drafts += item.drafts
            elif isinstance(item, Draft):
                drafts.append(item)
    drafts[0].opens_column = True
    return drafts


def _margin_drafts(rows: list[list[Fragment]], setting: Setting) -> list[Draft]:
    rows = [_spaced_out(row) for row in rows]
    if all(len(row) == 1 for row in rows):
        drafts = paragraphs_of([row[0] for row in rows], setting)
    else:
        drafts = [draft for row in rows for line in row for draft in paragraphs_of([line], setting)]
    for draft in drafts:
        draft.in_margin = True
    return drafts


def _spaced_out(row: list[Fragment]) -> list[Fragment]:
    """The parts of a header that stand well apart."""
    return [Fragment.joining(part) for part in runs_of(row, lambda a, b: b.box.left - a.box.right > 3 * b.size)]
