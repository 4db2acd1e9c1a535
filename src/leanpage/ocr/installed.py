"""Which further recognisers this computer has for a script, and what to install if it has none."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from leanpage.languages.scripts import MARKED_LATIN, script_of_language
from leanpage.ocr import tesseract
from leanpage.ocr.recognisers import Recogniser, RecogniserError
from leanpage.ocr.script_spotting import BUNDLED
from leanpage.ocr.tesseract_packs import LOSES_ACCENTS, LOSES_LETTERS, debian_package, language_packs, script_packs
from leanpage.ocr.user_models import UserModel, models_in


@dataclass
class InstalledRecognisers:
    """It looks on first need, and once for a document, so that a server sees what is installed while it runs."""

    backend: str = "auto"
    languages: tuple[str, ...] = ()  # BCP 47 tags that the user named
    folder: Path | None = None
    _faults: list[str] = field(default_factory=list)

    @cached_property
    def named(self) -> dict[str, list[str]]:
        """The user's languages, without their regions, by the script that the bundled recogniser lacks."""
        found: dict[str, list[str]] = {}
        for tag in self.languages:
            language, script = tag.partition("-")[0], script_of_language(tag)
            if language in LOSES_LETTERS or (language in LOSES_ACCENTS and self.for_language(MARKED_LATIN, language)):
                script = MARKED_LATIN
            if script and script not in BUNDLED:
                found.setdefault(script, []).append(language)
        return found

    def for_script(self, script: str) -> list[Recogniser]:
        """The likeliest first. Packs of other languages stand in only if those that were named are missing."""
        packs = language_packs(script)
        named = [found for language in self.named.get(script, ()) if (found := self.for_language(script, language))]
        order = (*list(packs.values())[:1], *script_packs(script), *list(packs.values())[1:])
        others = [self._packs[pack] for pack in order if pack in self._packs] if self._packs and not named else []
        return [*(model for model in self._models if model.reads(script)), *named, *others]

    def for_language(self, script: str, language: str) -> Recogniser | None:
        return (self._packs or {}).get(language_packs(script).get(language, ""))

    def serves(self, recogniser: Recogniser, script: str, language: str) -> bool:
        """False for the pack of another language, which lacks some of this one's letters."""
        packs = language_packs(script)
        if not isinstance(recogniser, tesseract.Tesseract) or recogniser.pack not in packs.values():
            return True
        return recogniser.pack == packs.get(language, recogniser.pack)

    def advice(self, script: str, language: str | None = None) -> str:
        packs = language_packs(script)
        pack = packs.get(language or next(iter(self.named.get(script, ())), "")) or next(iter(packs.values()), None)
        ways = "put a PP-OCR model for it in --models-dir, or give --endpoint for a model that knows it"
        if pack and self._packs is None:
            ways = f"install Tesseract and its {pack} pack (apt install tesseract-ocr {debian_package(pack)}), {ways}"
        elif pack:
            ways = f"install Tesseract's {pack} pack (apt install {debian_package(pack)}), {ways}"
        return ways + (f" ({'; '.join(dict.fromkeys(self._faults))})" if self._faults else "")

    @cached_property
    def _packs(self) -> dict[str, tesseract.Tesseract] | None:
        try:
            return tesseract.installed(self.folder)
        except RecogniserError as error:
            self._faults.append(f"Tesseract is installed but does not run: {error}")
            return None

    @cached_property
    def _models(self) -> list[UserModel]:
        models, faults = models_in(self.folder, self.backend) if self.folder else ([], [])
        self._faults += faults
        return models
