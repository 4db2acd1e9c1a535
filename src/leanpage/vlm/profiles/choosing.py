"""Finds the profile for a name, or for a model's id as a server gives it."""

import re
from collections.abc import Mapping
from dataclasses import replace

from leanpage.vlm.profiles.catalogue import OPENAI_RULES, PROFILES
from leanpage.vlm.profiles.profile import Profile

_MOST_FOLDERS = 6
# Against an id in lower case, with "-" for all that is no letter, digit, full stop or slash.
_SIGNS = {
    "hunyuan-ocr-1.0": r"hunyuan-?ocr.{0,60}?[-/]v?1[.-]0(?![\db])",
    "hunyuan-ocr": r"hunyuan-?ocr",
    "chandra": r"chandra(?:-?ocr)?-?v?2(?![\db])",
    "chandra-1": r"datalab-to[-/]chandra|^chandra(?![a-z])[^/]*$",
    "granite-docling": r"granite-?docling",
    "paddleocr-vl": r"paddle-?ocr-?vl",
    "olmocr": r"olm-?ocr",
    "deepseek-ocr": r"deepseek-?ocr(?!-?2(?![\db]))",  # its successor has other tiles
    "glm-ocr": r"glm-?ocr",
    "lightonocr": r"lighton-?ocr(?!-3)",
    "qwen3-vl": r"qwen-?3-?vl(?!-embedding|-reranker)",
    "qwen2.5-vl": r"qwen-?2[.-]5-?vl",
    "gemini-3": r"gemini-?3",
    **{name: rf"^{re.escape(name)}(?:-\d{{4}}-\d\d-\d\d)?$" for name in OPENAI_RULES},
}
# The least reasoning effort that each family takes. Without one, thinking can use up the output limit.
_EFFORTS = {
    r"gemini-2\.5-flash|gpt-5\.\d(?!.*(?:pro|chat|codex))": "none",
    r"gpt-5(?:-mini|-nano)?(?:-\d{4}-\d\d-\d\d)?$": "minimal",
    r"gemini-(?:2\.5|[3-9])|gpt-[5-9](?!.*(?:pro|chat))|(?:^|/)o[134](?:-|$)": "low",
}


def built_in() -> dict[str, Profile]:
    return {profile.name: profile for profile in PROFILES}


def profile_for(name: str, user_profiles: Mapping[str, Profile] | None = None) -> Profile | None:
    """From a profile's name, a hub id, a path, a GGUF file's name or an Ollama tag. A user's profile comes first."""
    wanted, users = name.strip().casefold(), user_profiles or {}
    known = {
        **built_in(),
        **{profile.model.casefold(): profile for profile in reversed(list(users.values())) if profile.model},
        **{key.casefold(): profile for key, profile in users.items()},
    }
    if wanted in known:
        return known[wanted]
    # From the end, since a path's folders may be named after anything.
    parts = [re.sub(r"[^a-z\d.]+", "-", part) for part in re.split(r"[/\\]", wanted)[-_MOST_FOLDERS:]]
    tails = ("/".join(parts[start:]) for start in reversed(range(len(parts))))
    return next((known[key] for tail in tails for key, sign in _SIGNS.items() if re.search(sign, tail)), None)


def profile_of_served(id_: str, root: str | None, user_profiles: Mapping[str, Profile]) -> Profile | None:
    """The weights behind a name tell more than the name, since one name may stand for Chandra 1 or 2."""
    by_id, by_root = profile_for(id_, user_profiles), profile_for(root or "", user_profiles)
    return by_id if by_id and (by_id.name in user_profiles or not by_root) else by_root


def with_least_thinking(profile: Profile, model_id: str) -> Profile:
    effort = next((effort for family, effort in _EFFORTS.items() if re.search(family, model_id.lower())), None)
    if not effort:
        return profile
    return replace(profile, chat=replace(profile.chat, sampling={"reasoning_effort": effort, **profile.chat.sampling}))
