"""Finding boxes by place, so that work on a page grows with its content and not with its square."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Generic, TypeVar

from leanpage.document.geometry import Box

T = TypeVar("T")

MAX_TILES_A_BOX = 400  # larger boxes go on a list that every query checks


class BoxIndex(Generic[T]):
    """Items filed under the square tiles that their boxes touch."""

    def __init__(self, entries: Iterable[tuple[Box, T]], tile: float) -> None:
        self._tile = max(tile, 1e-3)
        self._entries: list[tuple[Box, T]] = []
        self._tiles: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
        self._large: list[int] = []
        for box, item in entries:
            self.add(box, item)

    def add(self, box: Box, item: T) -> None:
        number = len(self._entries)
        self._entries.append((box, item))
        tiles = self._tiles_under(box)
        if tiles is None:
            self._large.append(number)
        for tile in tiles or ():
            self._tiles[tile].append(number)

    def touching(self, box: Box) -> Iterator[T]:
        """The items whose boxes touch this one, in the order in which they were added."""
        tiles = self._tiles_under(box)
        numbers: Iterable[int] = range(len(self._entries))
        if tiles is not None:
            numbers = sorted({number for tile in tiles for number in self._tiles.get(tile, ())}.union(self._large))
        left, top, right, bottom = box
        for number in numbers:
            other, item = self._entries[number]
            if other[0] <= right and other[2] >= left and other[1] <= bottom and other[3] >= top:
                yield item

    def _tiles_under(self, box: Box) -> list[tuple[int, int]] | None:
        tile = self._tile
        columns = range(int(box[0] // tile), int(box[2] // tile) + 1)
        rows = range(int(box[1] // tile), int(box[3] // tile) + 1)
        return None if len(columns) * len(rows) > MAX_TILES_A_BOX else [(x, y) for x in columns for y in rows]


class Groups:
    """Disjoint sets of the numbers below `count`."""

    def __init__(self, count: int) -> None:
        self._parent = list(range(count))

    def find(self, number: int) -> int:
        parent = self._parent
        while parent[number] != number:
            parent[number] = parent[parent[number]]
            number = parent[number]
        return number

    def join(self, first: int, second: int) -> None:
        self._parent[self.find(second)] = self.find(first)

    def members(self) -> list[list[int]]:
        found: defaultdict[int, list[int]] = defaultdict(list)
        for number in range(len(self._parent)):
            found[self.find(number)].append(number)
        return list(found.values())


def touching_groups(boxes: Sequence[Box], reach: float, tile: float) -> list[list[int]]:
    """The numbers of the boxes, grouped where a chain of them lies within `reach` of each other."""
    groups = Groups(len(boxes))
    index: BoxIndex[int] = BoxIndex((), tile)
    for number, box in enumerate(boxes):
        for other in index.touching(box.grown(reach)):
            groups.join(other, number)
        index.add(box, number)
    return groups.members()


def clusters(boxes: Sequence[Box], reach: float) -> list[list[int]]:
    """Group boxes that lie within about `reach` of each other, however many are piled on one spot."""
    groups = Groups(len(boxes))
    first_on_tile: dict[tuple[int, int], int] = {}
    first_with_tiles: dict[tuple[int, ...], int] = {}
    for number, box in enumerate(boxes):
        left, top, right, bottom = tiles = tuple(int(edge // reach) for edge in box.grown(reach / 4))
        if (twin := first_with_tiles.setdefault(tiles, number)) != number:
            groups.join(twin, number)
            continue
        for x in range(left, right + 1):
            for y in range(top, bottom + 1):
                if (first := first_on_tile.setdefault((x, y), number)) != number:
                    groups.join(first, number)
    return groups.members()
