"""The tokens that a picture costs, by the rules of the models' own preprocessing. Sizes are in pixels."""

import math
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Grid:
    """The picture is resampled to whole patches, with its area between two limits."""

    patch: int
    least_pixels: int
    most_pixels: int
    row_tokens: int = 0  # that end each row
    extra_tokens: int = 0

    def patches(self, width: int, height: int) -> tuple[int, int]:
        across, down = width / self.patch, height / self.patch
        area = round(across) * round(down) * self.patch**2
        if area > self.most_pixels:
            shrink = math.sqrt(width * height / self.most_pixels)
            return max(int(width / shrink / self.patch), 1), max(int(height / shrink / self.patch), 1)
        if area < self.least_pixels:
            grow = math.sqrt(self.least_pixels / (width * height))
            return math.ceil(width * grow / self.patch), math.ceil(height * grow / self.patch)
        return round(across), round(down)

    def tokens(self, width: int, height: int) -> int:
        across, down = self.patches(width, height)
        return down * (across + self.row_tokens) + self.extra_tokens


@dataclass(frozen=True, slots=True)
class Prefitted:
    """A grid behind a makers' client that first caps the area and rounds the sides to a step of its own.

    For a picture of whole patches within the limits, the two counts agree.
    """

    grid: Grid
    most_pixels: int
    step: int = 1

    def tokens(self, width: int, height: int) -> int:
        scale = min(math.sqrt(self.most_pixels / (width * height)), 1) / self.step
        across, down = max(round(width * scale), 1), max(round(height * scale), 1)
        if across * down * self.step**2 > self.most_pixels:
            across, down = (across - 1, down) if across > down else (across, down - 1)
        return self.grid.tokens(across * self.step, down * self.step)


@dataclass(frozen=True, slots=True)
class LongSide:
    """The picture is shrunk to a long side, and every patch that it touches counts."""

    patch: int
    longest: int

    def tokens(self, width: int, height: int) -> int:
        long = max(width, height, self.longest)
        return math.prod(math.ceil(max(side * self.longest // long, 1) / self.patch) for side in (width, height))


@dataclass(frozen=True, slots=True)
class GraniteTiles:
    """Tiles of 512 pixels, and an overview if there are several. The makers' processor also enlarges to 2048."""

    enlarges: bool = True
    tile: int = 512
    most_tiles: int = 4  # along one side

    def tiles(self, width: int, height: int) -> tuple[int, int]:
        long, longest = max(width, height), self.most_tiles * self.tile
        if self.enlarges or long > longest:
            width, height = max(width * longest // long, 1), max(height * longest // long, 1)
        return math.ceil(width / self.tile), math.ceil(height / self.tile)

    def tokens(self, width: int, height: int) -> int:
        across, down = self.tiles(width, height)
        return 67 if across * down == 1 else 66 * across * down + down + 67

    def canvases(self) -> list[tuple[int, int]]:
        """The sizes that are not resampled. A single tile is left out, since text and tables fail in it."""
        counts = range(1, self.most_tiles + 1)
        sizes = {(a, d): (a * self.tile, d * self.tile) for a in counts for d in counts if a * d > 1}
        return [size for tiles, size in sizes.items() if self.tiles(*size) == tiles]


@dataclass(frozen=True, slots=True)
class DeepSeekTiles:
    """An overview, and for a picture larger than a tile, the grid of tiles that is nearest in shape."""

    tile: int = 640
    most_tiles: int = 6

    def tokens(self, width: int, height: int) -> int:
        overview = 16 * 17 + 1
        if max(width, height) <= self.tile:
            return overview
        across, down, least = 1, 1, math.inf
        for a, d in self._grids():
            misfit = abs(width / height - a / d)
            if misfit < least or (misfit == least and 2 * width * height > a * d * self.tile**2):
                across, down, least = a, d, misfit
        return overview + 10 * down * (10 * across + 1)

    def canvases(self) -> list[tuple[int, int]]:
        return [(across * self.tile, down * self.tile) for across, down in [(1, 1), *self._grids()]]

    def _grids(self) -> list[tuple[int, int]]:
        counts = range(1, self.most_tiles + 1)
        return sorted(((a, d) for a in counts for d in counts if 1 < a * d <= self.most_tiles), key=math.prod)


@dataclass(frozen=True, slots=True)
class OpenAITiles:
    """At high detail: fitted into 2048 by 2048, shrunk to a short side of 768, and cut into tiles of 512."""

    base_tokens: int = 85
    tile_tokens: int = 170

    def tokens(self, width: int, height: int) -> int:
        scale = min(2048 / max(width, height), 768 / min(width, height), 1)
        across, down = (math.ceil(max(round(side * scale), 1) / 512) for side in (width, height))
        return self.base_tokens + self.tile_tokens * across * down

    def canvases(self) -> list[tuple[int, int]]:
        sides = (512, 768, 1024, 1536, 2048)
        return [(width, height) for width in sides for height in sides if min(width, height) <= 768]


@dataclass(frozen=True, slots=True)
class OpenAIPatches:
    """Patches of 32 pixels, shrunk to fit their limit, times a factor for the model."""

    factor: float = 1.0
    most_patches: int = 1536
    patch: int = 32
    longest: int = field(default=0, repr=False)  # side, if it has a limit; a manifest knows a profile by its repr

    def tokens(self, width: int, height: int) -> int:
        shrink = max(width / self.longest, height / self.longest, 1) if self.longest else 1
        across, down = (max(round(side / shrink), 1) / self.patch for side in (width, height))
        if math.ceil(across) * math.ceil(down) > self.most_patches:
            scale = math.sqrt(self.most_patches / (across * down))
            across, down = across * scale, down * scale
            scale = min(max(int(across), 1) / across, max(int(down), 1) / down)  # one side is of whole patches
            across, down = round(across * scale, 6), round(down * scale, 6)
        return math.ceil(round(min(math.ceil(across) * math.ceil(down), self.most_patches) * self.factor, 6))


@dataclass(frozen=True, slots=True)
class Fixed:
    """The same for a picture of any size."""

    picture_tokens: int

    def tokens(self, width: int, height: int) -> int:
        return self.picture_tokens


ServerRule = Fixed | Grid | LongSide | GraniteTiles | DeepSeekTiles | OpenAITiles | OpenAIPatches
ImageRule = ServerRule | Prefitted

QWEN_2_5 = Grid(28, 3_136, 12_845_056)
QWEN_3 = Grid(32, 65_536, 16_777_216)
HUNYUAN = Grid(32, 262_144, 4096**2, row_tokens=1, extra_tokens=2)
LIGHTON = LongSide(28, 1540)
# What a model of which nothing is known may charge.
COMMON_RULES: tuple[ImageRule, ...] = (
    QWEN_2_5,
    QWEN_3,
    HUNYUAN,
    GraniteTiles(),
    LIGHTON,
    DeepSeekTiles(),
    OpenAITiles(),
    OpenAIPatches(2.46),
)
