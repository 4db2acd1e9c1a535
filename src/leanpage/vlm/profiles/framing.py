"""Chooses the size at which a served model sees a region: the cheapest that stays legible and is not resampled."""

import math
from dataclasses import dataclass

from leanpage.vlm.profiles.image_tokens import (
    Fixed,
    GraniteTiles,
    Grid,
    ImageRule,
    LongSide,
    OpenAIPatches,
    Prefitted,
    ServerRule,
)
from leanpage.vlm.profiles.profile import Frame, Task

MARGIN = 0.25  # ems, over both sides: a crop is rounded outwards, and must still fit its frame
MOST_ASPECT = 200  # servers refuse a picture that is longer than this for its height
MOST_PIXELS = 2048 * 2048  # whatever the model would take; leaves most of any context to the answer
FREE_EXCESS = 1.03  # over the least area, for a shape that suits the region
REALLY_LARGER, OTHER_VIEW = 1.15, 0.85  # where a second view cannot be larger by the first, it is smaller by the second
_JUST_UNDER = 1 - 1e-9  # lest a side of exactly so many pixels be rounded up by one

Size = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Sizes:
    """Of text, in pixels to the em. Ten-point text has 17 on an A4 page with a short side of 1,024."""

    legible: float = 16.0
    legible_in_formula: float = 22.0  # its scripts are 0.7 of that
    largest: float = 40.0  # to which text grows where that costs nothing
    largest_in_formula: float = 44.0
    roomy: float = 1.5  # the second attempt's, against the first's
    page_short_side: int | None = 1024  # pixels; a page is as large as these and the model's limit allow
    page_long_side: int | None = None


@dataclass(frozen=True, slots=True)
class Framing:
    """A profile's `frame`."""

    rule: ImageRule
    sizes: Sizes = Sizes()

    def __call__(self, task: Task, width: float, height: float, em: float, roomy: bool) -> Frame:
        if task is Task.PAGE:
            return self._page(width, height)
        sizes, width, height = self.sizes, width + MARGIN * em, height + MARGIN * em
        legible = sizes.legible_in_formula if task is Task.FORMULA else sizes.legible
        largest = sizes.largest_in_formula if task is Task.FORMULA else sizes.largest
        first = self._region(width, height, legible / em, max(largest, legible) / em)
        if not roomy:
            return first
        second = self._region(width, height, first.scale * sizes.roomy, first.scale * sizes.roomy)
        if second.scale >= REALLY_LARGER * first.scale:
            return second
        return self._region(width, height, first.scale * OTHER_VIEW, first.scale * OTHER_VIEW)

    def _page(self, width: float, height: float) -> Frame:
        rule, sizes = self._server_rule(), self.sizes
        area = rule.most_pixels if isinstance(rule, Grid) else math.inf
        area = min(area, self.rule.most_pixels if isinstance(self.rule, Prefitted) else MOST_PIXELS)
        scale = _JUST_UNDER * min(
            math.sqrt(area / (width * height)),
            (sizes.page_short_side or math.inf) / min(width, height),
            (sizes.page_long_side or math.inf) / max(width, height),
        )
        size = (math.ceil(width * scale), math.ceil(height * scale))
        return Frame(scale, None, _tiles(rule, size), rule.tokens(*size))

    def _region(self, width: float, height: float, needed: float, largest: float) -> Frame:
        rule = self._server_rule()
        if isinstance(rule, LongSide):
            scale = _JUST_UNDER * min(needed, rule.longest / max(width, height)) / rule.patch
            size = (math.ceil(width * scale) * rule.patch, math.ceil(height * scale) * rule.patch)
        elif isinstance(rule, Fixed):
            scale = min(largest, math.sqrt(MOST_PIXELS / (width * height)))
            least = math.ceil(max(width, height) * scale / 100)  # services refuse a sliver
            size = (max(math.ceil(width * scale), least), max(math.ceil(height * scale), least))
        elif isinstance(rule, Grid | OpenAIPatches):
            longest = rule.longest if isinstance(rule, OpenAIPatches) and rule.longest else math.inf
            scale = min(needed, _JUST_UNDER * longest / max(width, height))
            size = _on_grid(rule, width * scale, height * scale)
        else:
            fits = {size: _fit(size, width, height) for size in rule.canvases()}
            enough = min(needed, max(fits.values()))
            size = min((s for s in fits if fits[s] >= enough), key=lambda s: (rule.tokens(*s), -fits[s], math.prod(s)))
        return Frame(min(_fit(size, width, height), largest), size, _tiles(rule, size), rule.tokens(*size))

    def _server_rule(self) -> ServerRule:
        return self.rule.grid if isinstance(self.rule, Prefitted) else self.rule


def _tiles(rule: ServerRule, size: Size) -> Size:
    return rule.tiles(*size) if isinstance(rule, GraniteTiles) else (1, 1)


def _fit(size: Size, width: float, height: float) -> float:
    return _JUST_UNDER * min(size[0] / width, size[1] / height)


def _on_grid(rule: Grid | OpenAIPatches, width: float, height: float) -> Size:
    """The fewest patches that hold so many pixels, or the most that the model takes."""
    patch = rule.patch
    if isinstance(rule, Grid):
        least, most = math.ceil(rule.least_pixels / patch**2), rule.most_pixels // patch**2
    else:
        least, most = 1, rule.most_patches
    most = max(min(most, MOST_PIXELS // patch**2), least)
    short, long = sorted((width / patch, height / patch))
    few, many = _patches(short, long, least, most)
    return (many * patch, few * patch) if width >= height else (few * patch, many * patch)


def _patches(short: float, long: float, least: int, most: int) -> Size:
    """Along the short side and the long one."""
    many = math.ceil(long)
    few = max(math.ceil(short), math.ceil(many / MOST_ASPECT))
    if least <= few * many <= most:
        return few, many
    if few * many > most:
        shapes = [(n, min(most // n, n * MOST_ASPECT)) for n in range(1, math.isqrt(most) + 1)]
        return max(shapes, key=lambda shape: (min(shape[0] / short, shape[1] / long), -math.prod(shape)))
    shapes = [(n, max(many, math.ceil(least / n))) for n in range(few, math.isqrt(least) + 2)]
    shapes = [shape for shape in shapes if shape[1] <= shape[0] * MOST_ASPECT]
    free = min(least * FREE_EXCESS, most)
    return min(shapes, key=lambda shape: (max(math.prod(shape), free), -min(shape[0] / short, shape[1] / long)))
