"""Counts the characters and tokens of files, by language and tokenizer."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path

from leanpage.errors import UsageError
from leanpage.evaluation.english import PROSE, length_ratio
from leanpage.languages import language_of
from leanpage.options import Options
from leanpage.runtime.tokenizer import Count
from leanpage.vlm.counting import TOKENIZER_FILE, own_count
from leanpage.vlm.profiles.choosing import built_in, profile_for
from leanpage.vlm.profiles.granite import GRANITE
from leanpage.vlm.profiles.profile import Profile, Task
from leanpage.vlm.settings import profiles_of

PAGE_CHARACTERS = 3000  # of English; a text file has as many pages as its content would fill
ENOUGH_ENGLISH = 2000  # characters
A4 = (595, 842)
_PIECE = re.compile(r".{1,20000}(?=\s|\Z)|.{1,20000}", re.S)  # a tokenizer holds hundreds of bytes for each token
_LINE = re.compile(r"[^\n]*\n+|[^\n]+")


@dataclass(frozen=True, slots=True)
class Tokenizer:
    name: str
    count: Count
    is_real: bool  # else the rates for each script stand in
    page_tokens: int  # of an A4 page's picture with its prompt; 0 for a tokenizer of no known model

    def english_rate(self, whole: "Counts") -> float:
        """Tokens a character. The user's own English is likelier to be of the same kind as their other texts."""
        english = [tag for tag in whole.characters if _is_english(tag)]
        characters = sum(whole.characters[tag] for tag in english)
        if characters < ENOUGH_ENGLISH:
            return self.count(PROSE) / len(PROSE)
        return sum(whole.tokens[self.name][tag] for tag in english) / characters


@dataclass(slots=True)
class Counts:
    source: str
    pages: int = 0
    characters: Counter[str] = field(default_factory=Counter)  # by language
    tokens: dict[str, Counter[str]] = field(default_factory=dict)  # by tokenizer, then by language

    def add(self, other: "Counts") -> None:
        self.pages += other.pages
        self.characters += other.characters
        for name, tokens in other.tokens.items():
            self.tokens[name] = self.tokens.get(name, Counter()) + tokens


def relative_to_english(language: str, characters: int, tokens: int, english_rate: float) -> float | None:
    """For the same content. Where a language's length is not known, for the same number of characters."""
    if language == "und" or _is_english(language):
        return None if language == "und" else 1.0
    return tokens / characters * (length_ratio(language) or 1) / english_rate


def _is_english(tag: str) -> bool:
    return tag.partition("-")[0] == "en"


def tokenizers_for(names: Sequence[str], options: Options) -> list[Tokenizer]:
    """Without names: the configured model's, the embedded one's, and all others that are at hand. Raises UsageError."""
    if names:
        return [_named(name, options) for name in dict.fromkeys(names)]
    own = profile_for(options.vlm.model, profiles_of(options.vlm)) if options.vlm.model else None
    wanted = {profile.name: _of_profile(profile) for profile in (own, built_in()[GRANITE.name]) if profile}
    others = map(_of_profile, (*profiles_of(options.vlm).values(), *built_in().values()))
    return [*wanted.values(), *{one.name: one for one in others if one.is_real and one.name not in wanted}.values()]


def _named(name: str, options: Options) -> Tokenizer:
    path = Path(name) / TOKENIZER_FILE if Path(name).is_dir() else Path(name)
    if (
        not path.is_file()
        and not name.lower().endswith(".json")
        and (profile := profile_for(name, profiles_of(options.vlm)))
    ):
        return _of_profile(profile)
    if count := own_count(replace(GRANITE, repo=name, tokenizer=path if path.is_file() else None)):
        return Tokenizer(name, count, True, 0)
    if path.is_file():
        raise UsageError(f"{path}: not a {TOKENIZER_FILE} as the tokenizers library saves it")
    raise UsageError(f"{name}: no profile, no {TOKENIZER_FILE}, and no model in the hub's cache; see `leanpage models`")


def _of_profile(profile: Profile) -> Tokenizer:
    count = own_count(profile)
    page = profile.frame(Task.PAGE, *A4, 0, False).tokens + profile.prompt_tokens(Task.PAGE)
    return Tokenizer(profile.name, count or profile.vocabulary.tokens, count is not None, page)


def counted(source: str, text: str, pages: int | None, tokenizers: Sequence[Tokenizer], hints: Sequence[str]) -> Counts:
    """`pages` is None for a text file."""
    counts = Counts(source, tokens={tokenizer.name: Counter() for tokenizer in tokenizers})
    for language, stretch in _stretches(text, hints):
        counts.characters[language] += len(stretch)
        for tokenizer in tokenizers:
            counts.tokens[tokenizer.name][language] += sum(map(tokenizer.count, _PIECE.findall(stretch)))
    in_english = sum(count / (length_ratio(language) or 1) for language, count in counts.characters.items())
    counts.pages = math.ceil(in_english / PAGE_CHARACTERS) if pages is None else pages
    return counts


def _stretches(text: str, hints: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Runs of lines in one language. A line that says too little is in the language of those before it."""
    last = main = language_of(text, hints)

    def language(line: str) -> str:
        nonlocal last
        last = language_of(line, tuple(filter(None, (last, main, *hints)))) or last
        return last or "und"

    return ((tag, "".join(lines)) for tag, lines in groupby(_LINE.findall(text), language))
