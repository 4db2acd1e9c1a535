"""A worn hyphen at the end of a line is read as a stop, or not at all. The word list shows where one belongs."""

import re
from collections.abc import Sequence
from dataclasses import replace

from leanpage.ocr.decoding.lexicon import Lexicon
from leanpage.ocr.recognition import FRAME_WIDTH, Reading

CLEAR = 0.985  # the confidence of a line in which no hyphen is lost
_HEAD, _TAIL = re.compile(r"(?<![\w.])([^\W\d_]{2,})([.:·]?)$"), re.compile(r"[^\W\d_]{2,}(?!\w)")


def with_hyphens_restored(readings: Sequence[Reading], lexicon: Lexicon) -> list[Reading]:
    tails = [(one.line, found[0]) for one in readings if (found := _TAIL.match(one.text)) and found[0].islower()]

    def restored(reading: Reading) -> Reading:
        line, head = reading.line, _HEAD.search(reading.text)
        if not head or not line.is_long or (not head[2] and reading.confidence > CLEAR):
            return reading
        frame = line.frame.inverse()
        places = ((*frame.point(other.x, other.y), tail) for other, tail in tails)
        below = min(
            ((y, tail) for x, y, tail in places if abs(x) < line.length / 2 and y > line.height / 2), default=None
        )
        if not below or below[0] > 1.7 * line.height or not lexicon.lists(head[1] + below[1]):
            return reading
        if lexicon.lists(head[1]) and lexicon.lists(below[1]) and (not head[2] or len(head[1]) < 4):  # as in "no. one"
            return reading
        if head[2]:
            return replace(reading, text=f"{reading.text[:-1]}-")
        places_after = [*reading.places, min(reading.places[-1] + FRAME_WIDTH, reading.strip.shape[1] - 1)]
        return replace(
            reading, text=f"{reading.text}-", places=places_after, probabilities=[*reading.probabilities, CLEAR]
        )

    return list(map(restored, readings))
