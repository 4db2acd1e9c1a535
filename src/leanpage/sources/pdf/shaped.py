"""Clusters to words in logical order, for the lines that hold a shaped script. Distances are in ems."""

import math
import re
import unicodedata
from collections import Counter
from dataclasses import replace
from itertools import chain, groupby, pairwise
from statistics import median

from leanpage.document.bidi import has_leftward_letters, reads_from_right
from leanpage.document.content import Word
from leanpage.document.geometry import Box
from leanpage.document.spatial import BoxIndex, touching_groups
from leanpage.document.text import RIGHT_TO_LEFT
from leanpage.sources.pdf import words as plain
from leanpage.sources.pdf.clusters import Cluster
from leanpage.sources.pdf.leftward import has_displaced_sign, logical_words
from leanpage.sources.pdf.spans import SHAPED
from leanpage.sources.pdf.syllables import in_spelling_order, is_glyph_order

STRETCH_GAP = 1.0
STEP = 0.75  # across the line, from one cluster to the next
MARK_REACH = 1.6
MIN_SPACE = 0.07  # a narrower one stands in for a joiner or another character that is never printed
GAP_BESIDE_SPACES = 0.18  # parts words in a line that has space characters too
OVERPRINT = 0.06
_NON_JOINER = "\u200c"
_JOINS_ONWARD = re.compile(
    "[\u0626\u0628\u062a-\u062e\u0633-\u063f\u0641-\u0647\u0649\u064a\u067e\u0686\u06a9\u06af\u06cc]"
)
_STRETCHING = re.compile("(?<=[\u0621-\u063f\u0641-\u06d3])\u0640+(?=[\u0621-\u063f\u0641-\u06d3])")
_UNPRINTED = re.compile("[\u061c\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")


def shaped_words(clusters: list[Cluster]) -> list[plain.LayerWord]:
    clusters = _with_vowel_points_attached(clusters)
    stretches = _stretches(clusters)
    page_from_right = reads_from_right(_printed(_spaced(piece)) for pieces in stretches for piece in pieces)
    # PDFium also shuffles the figures and brackets that merely share a line with right-to-left letters.
    mixed_lines = {round(cluster.baseline) for cluster in clusters if has_leftward_letters(cluster.text)}
    groups: list[list[Cluster]] = []
    for pieces in stretches:
        whole = [cluster for piece in pieces for cluster in piece]
        text = _printed(whole)
        is_shuffled = page_from_right or round(whole[0].baseline) in mixed_lines
        if RIGHT_TO_LEFT.search(text) or (is_shuffled and not SHAPED.search(text)):
            line = _spaced(_from_the_left(whole))
            groups += logical_words(line, _starts_on_right(_printed(line), page_from_right))
        elif SHAPED.search(text):
            runs = (groupby(_spaced(piece), lambda part: part.is_space) for piece in pieces)
            groups += (list(run) for gap, run in chain.from_iterable(runs) if not gap)
    as_printed = is_glyph_order([[(part.text, part.stated) for part in group] for group in groups])
    return [_word(group, as_printed) for group in groups]


def _printed(clusters: list[Cluster]) -> str:
    return "".join(cluster.text for cluster in clusters)


def _starts_on_right(printed: str, page_from_right: bool) -> bool:
    if has_leftward_letters(printed):
        return reads_from_right([printed], page_from_right)
    return page_from_right and has_displaced_sign(printed)


def _with_vowel_points_attached(clusters: list[Cluster]) -> list[Cluster]:
    """Right-to-left writers print a mark before or after its letter, or later. It belongs to the one under it."""
    marks = [cluster for cluster in clusters if cluster.is_mark and cluster.text < "\u0900"]
    if not marks:
        return clusters
    letters = [cluster for cluster in clusters if has_leftward_letters(cluster.text) and not cluster.is_mark]
    index = BoxIndex(((Box(at.start, at.baseline, at.end, at.baseline), at) for at in letters), band=marks[0].size)
    attached = set()
    for mark in marks:
        around = Box(mark.middle, mark.baseline, mark.middle, mark.baseline).grown(0.3 * mark.size, mark.size)
        distances = {letter: _distance(mark, letter) for letter in index.touching(around) if letter.angle == mark.angle}
        if letter := min(distances, key=distances.__getitem__, default=None):
            letter.text += mark.text
            letter.places += mark.places
            attached.add(mark)
    return [cluster for cluster in clusters if cluster not in attached]


def _distance(mark: Cluster, letter: Cluster) -> tuple[bool, float]:
    outside = max(letter.start - mark.middle, mark.middle - letter.end, 0)
    across = abs(mark.baseline - letter.baseline)
    return across > 0.7 * letter.size, 4 * outside + abs(mark.middle - letter.middle) + across


def _stretches(clusters: list[Cluster]) -> list[list[list[Cluster]]]:
    """Each unbroken stretch of a line, as its pieces: clusters that also follow one another in the file."""
    pieces: list[list[Cluster]] = []
    last: Cluster | None = None
    for cluster in clusters:
        if last is None or not _follows(last, cluster):
            pieces.append([])
            last = cluster
        pieces[-1].append(cluster)
        last = last if cluster.is_mark else cluster
    stretches: list[list[list[Cluster]]] = []
    for _, group in groupby(sorted(pieces, key=_facing), _facing):
        alike = list(group)
        touching = touching_groups(list(map(_reach, alike)), 0, alike[0][0].size)
        stretches += ([alike[number] for number in numbers] for numbers in touching)
    return stretches


def _follows(last: Cluster, cluster: Cluster) -> bool:
    em = max(last.size, cluster.size)
    gap = max(cluster.start - last.end, last.start - cluster.end)
    climbs = gap < 0 and cluster.baseline < last.baseline and has_leftward_letters(cluster.text)  # as Nastaliq does
    return (
        abs(cluster.angle - last.angle) < 0.1
        and cluster.run.invisible == last.run.invisible
        and gap < STRETCH_GAP * em
        and abs(cluster.baseline - last.baseline) < (MARK_REACH if cluster.is_mark or climbs else STEP) * em
    )


def _facing(piece: list[Cluster]) -> tuple[float, bool]:
    return round(piece[0].angle, 1), piece[0].run.invisible


def _reach(piece: list[Cluster]) -> Box:
    size, baseline = min(cluster.size for cluster in piece), _baseline(piece)
    box = Box(min(cluster.start for cluster in piece), baseline, max(cluster.end for cluster in piece), baseline)
    return box.grown(STRETCH_GAP * size / 2, 0.2 * size)


def _baseline(clusters: list[Cluster]) -> float:
    """The lowest that a letter of full size stands on: a word in Nastaliq slopes down to it."""
    largest = max(cluster.size for cluster in clusters)
    full = [cluster for cluster in clusters if cluster.size > plain.SCRIPT_SIZE * largest and not cluster.is_mark]
    if has_leftward_letters("".join(cluster.text for cluster in full)):
        return max(cluster.baseline for cluster in full)
    return Counter(cluster.baseline for cluster in full or clusters).most_common(1)[0][0]


def _from_the_left(stretch: list[Cluster]) -> list[Cluster]:
    """Two letters may share the pen's place, as lam and alef do. The ink then tells their order."""
    line: list[Cluster] = []
    for cluster in sorted(stretch, key=lambda cluster: cluster.start + 0.1 * (cluster.middle - cluster.start)):
        twin = line and line[-1].text == cluster.text and cluster.start - line[-1].start < OVERPRINT * cluster.size
        if twin:
            line[-1].places += cluster.places
        else:
            line.append(cluster)
    return line


def _spaced(stretch: list[Cluster]) -> list[Cluster]:
    """With one space wherever words part, and no other."""
    inked = [cluster for cluster in stretch if not cluster.is_space]
    gaps = [(after.start - before.end) / after.size for before, after in pairwise(inked)]
    tracking = max(median(gaps), 0) if len(gaps) > 4 else 0
    widest = tracking + (GAP_BESIDE_SPACES if len(inked) < len(stretch) else plain.WORD_GAP)
    line: list[Cluster] = []
    reached, space = -math.inf, None
    for cluster in stretch:
        if cluster.is_space:
            space = space or cluster
            continue
        if line and not cluster.is_mark:
            gap = max(cluster.start - reached, line[-1].start - cluster.end - cluster.size)
            if gap > widest * cluster.size or (space and cluster.start - space.start > MIN_SPACE * cluster.size):
                line.append(cluster.as_space())
            elif space and has_leftward_letters(line[-1].text) and _JOINS_ONWARD.fullmatch(cluster.text[-1:]):
                cluster = replace(cluster, text=cluster.text + _NON_JOINER)
        line.append(cluster)
        reached, space = max(reached, cluster.end), None
    return line


def _word(clusters: list[Cluster], as_printed: bool) -> plain.LayerWord:
    inked = [cluster for cluster in clusters if not cluster.is_space]
    texts = [_UNPRINTED.sub("", cluster.text) for cluster in clusters]
    sizes, baseline = [cluster.size for cluster in clusters], _baseline(inked)
    main = plain.main_character(texts, sizes, 0, len(texts))
    scripts = plain.script_marks(texts, sizes, [cluster.baseline for cluster in clusters], range(len(texts)), main)
    spelt = in_spelling_order([(text, at.stated) for text, at in zip(texts, clusters, strict=True)], as_printed)
    text = " ".join(_STRETCHING.sub("", plain.in_plain_letters(spelt)).split())
    if len(text) != (length := sum(map(len, texts))):
        scripts = plain.moved_to_end(scripts, length, len(text))
    if all(unicodedata.category(char) == "Cf" for char in text):
        text = ""
    run, size, angle = clusters[main].run, sizes[main], clusters[main].angle
    box = plain.word_box(list(Box.around(cluster.box for cluster in inked)), size, baseline, angle)
    word = Word(text, box, size, run.font, run.color, turns=round(angle / (math.pi / 2)) % 4, scripts=scripts)
    word.has_math_font = any(cluster.run.font.math for cluster in inked)
    places = [place for cluster in inked for place in cluster.places]
    return plain.LayerWord(word, run.handle, run.invisible, text.startswith("\ufffd"), places)
