"""Finding boxes by place, so that work on a page grows with its content and not with its square."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Generic, TypeVar

from leanpage.document.geometry import Box

T = TypeVar("T")

MAX_BANDS_A_BOX = 200  # taller boxes go on a list that every query checks


class BoxIndex(Generic[T]):
    """Items filed under the horizontal bands that their boxes touch. A band should hold a line or two of text."""

    def __init__(self, entries: Iterable[tuple[Box, T]], band: float) -> None:
        self._band = max(band, 1e-3)
        self._entries: list[tuple[float, float, float, float, int, T]] = []
        self._bands: defaultdict[int, list[tuple[float, float, float, float, int, T]]] = defaultdict(list)
        self._tall: list[tuple[float, float, float, float, int, T]] = []
        for box, item in entries:
            self.add(box, item)

    def add(self, box: Box, item: T) -> None:
        entry = (*box, len(self._entries), item)
        self._entries.append(entry)
        first, last = int(box[1] // self._band), int(box[3] // self._band)
        if last - first > MAX_BANDS_A_BOX:
            self._tall.append(entry)
        else:
            for band in range(first, last + 1):
                self._bands[band].append(entry)

    def touching(self, box: Box) -> list[T]:
        """The items whose boxes touch this one, in the order in which they were added."""
        left, top, right, bottom = box
        first, last = int(top // self._band), int(bottom // self._band)
        if last - first > min(MAX_BANDS_A_BOX, len(self._entries)):
            lists = [self._entries]
        else:
            lists = [self._tall, *filter(None, map(self._bands.get, range(first, last + 1)))]
        found = {
            entry[4]: entry[5]
            for entries in lists
            for entry in entries
            if entry[0] <= right and entry[2] >= left and entry[1] <= bottom and entry[3] >= top
        }
        return [found[number] for number in sorted(found)]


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


def touching_groups(boxes: Sequence[Box], reach: float, band: float) -> list[list[int]]:
    """The numbers of the boxes, grouped where a chain of them lies within `reach` of each other."""
    groups = Groups(len(boxes))
    index: BoxIndex[int] = BoxIndex((), band)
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
