"""granite-docling-258M. It sees tiles of 512 pixels, and beside several tiles an overview of them all."""

import math

from leanpage.languages.tokens import Vocabulary
from leanpage.vlm.profiles import doctags
from leanpage.vlm.profiles.image_tokens import GraniteTiles
from leanpage.vlm.profiles.profile import Frame, Profile, Task

TILE = 512
MOST_TILES = 4  # along one side; what its makers give a page
# Pixels to the em. It was trained on pages at about 26, and loops or invents on text that is much larger.
LEGIBLE, ROOMY, LARGEST = 15.0, 22.0, 34.0
FORMULA_EM, LEGIBLE_IN_FORMULA = 44.0, 17.0


def picture_tokens(tiles: tuple[int, int]) -> int:
    across, down = tiles
    return 67 if tiles == (1, 1) else 66 * across * down + down + 67


def _frame(task: Task, width: float, height: float, em: float, roomy: bool) -> Frame:
    if task is Task.PAGE:
        scale = MOST_TILES * TILE / max(width, height)
        tiles = (_tiles_for(width * scale), _tiles_for(height * scale))
        return Frame(scale, None, tiles, picture_tokens(tiles))
    if task is Task.FORMULA:
        return _formula_frame(width / em, height / em, em, roomy)
    # A single tile will not do for text or tables, however small they are.
    grids = [(a, d) for a in range(1, MOST_TILES + 1) for d in range(1, MOST_TILES + 1) if a * d > 1]
    scales = {(a, d): min(a * TILE / width, d * TILE / height) for a, d in grids}

    def fewest(pixels_per_em: float) -> tuple[int, int]:
        needed = min(pixels_per_em / em, max(scales.values()))
        return min((grid for grid in grids if scales[grid] >= needed), key=lambda g: (g[0] * g[1], -scales[g]))

    tiles = fewest(LEGIBLE)
    scale = min(scales[tiles], LARGEST / em)
    if roomy and scale * em > ROOMY:
        scale = LEGIBLE * 1.2 / em  # it is large already, so the other view is a smaller one
    elif roomy:
        tiles = fewest(1.3 * scale * em)
        scale = min(scales[tiles], LARGEST / em)
    return Frame(scale, (tiles[0] * TILE, tiles[1] * TILE), tiles, picture_tokens(tiles))


def _formula_frame(width: float, height: float, em: float, roomy: bool) -> Frame:
    """In ems. Formulas are stretched over their tiles, as they were in training."""
    tiles = (_tiles_for(width * LEGIBLE_IN_FORMULA), _tiles_for(height * LEGIBLE_IN_FORMULA))
    if roomy:
        tiles = (min(tiles[0] + 1, MOST_TILES), tiles[1])
    scale = min(FORMULA_EM, MOST_TILES * TILE / max(width, height)) / em
    return Frame(scale, None, tiles, picture_tokens(tiles))


def _tiles_for(pixels: float) -> int:
    return min(max(math.ceil(pixels / TILE - 1e-6), 1), MOST_TILES)


GRANITE = Profile(
    name="granite-docling",
    repo="ibm-granite/granite-docling-258M",
    licence="Apache-2.0",
    prompts={
        Task.PAGE: "Convert this page to docling.",
        Task.TEXT: "Convert this page to docling.",
        Task.TABLE: "Convert table to OTSL.",
        Task.FORMULA: "Convert formula to LaTeX.",
    },
    context_tokens=8192,
    # On handwriting and on Chinese, it did worse than OCR in every crop that was tried.
    reads_handwriting=False,
    mends_tables=False,  # measured by benchmarks/reasons.py
    scripts=frozenset(("Latn",)),
    frame=_frame,
    structure=doctags.STRUCTURE,
    read=doctags.read,
    write=doctags.write,
    format="doctags",
    image_rule=GraniteTiles(enlarges=False),  # the embedded engine cuts the tiles that the frame names
    other_image_rules=(GraniteTiles(),),
    vocabulary=Vocabulary(whole_tags=True),
    template_tokens=8,
    counted_prompts={"Convert this page to docling.": 7, "Convert table to OTSL.": 6, "Convert formula to LaTeX.": 5},
    tried=True,
)


def runs_embedded(profile: Profile) -> bool:
    """At whatever image scale. A served granite-docling has its server's rule for pictures."""
    return profile.image_rule == GRANITE.image_rule
