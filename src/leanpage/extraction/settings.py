"""How fields are read. Light to import."""

from dataclasses import dataclass

from leanpage.options import Options


@dataclass(frozen=True, slots=True)
class FieldSettings:
    mode: str  # as the user gave it, even where no model can be asked
    languages: tuple[str, ...]
    review_below: float

    @staticmethod
    def of(options: Options) -> "FieldSettings":
        return FieldSettings(options.reading.mode, options.reading.lang, options.output.review_below)
