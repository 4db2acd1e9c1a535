"""`--image-scale`: a profile that shows its model larger or smaller pictures than it would choose."""

import math
from dataclasses import replace
from functools import partial

from leanpage.vlm.profiles.framing import MOST_PIXELS
from leanpage.vlm.profiles.image_tokens import GraniteTiles
from leanpage.vlm.profiles.profile import Frame, Profile, Task


def with_image_scale(profile: Profile, factor: float) -> Profile:
    """It can be pickled, as every profile must be to reach a worker."""
    return profile if factor == 1 else replace(profile, frame=partial(_scaled_frame, profile, factor))


def _scaled_frame(
    profile: Profile, factor: float, task: Task, width: float, height: float, em: float, roomy: bool
) -> Frame:
    if task is not Task.PAGE:  # a region is sized by its text, so smaller text gets a larger picture
        return profile.frame(task, width, height, em / factor, roomy)
    usual, rule = profile.frame(task, width, height, em, roomy), profile.image_rule
    scale = min(usual.scale * factor, max(usual.scale, math.sqrt(MOST_PIXELS / (width * height))))
    if isinstance(rule, GraniteTiles):  # its usual page has all the tiles that it takes
        scale = min(scale, usual.scale)
    if scale == usual.scale:
        return usual
    size = math.ceil(width * scale), math.ceil(height * scale)
    return Frame(scale, None, rule.tiles(*size) if isinstance(rule, GraniteTiles) else (1, 1), rule.tokens(*size))
