"""Sorts a picture's lines by script. Pure policy.

One line seldom settles it: "TOBAP" is Latin or Cyrillic. So a script must first show clearly somewhere in the
picture, or be named by the user, and then it also claims the lines that only hint at it.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from leanpage.document.spatial import BoxIndex
from leanpage.languages.detection import language_by_words
from leanpage.languages.scripts import HAN, MARKED_LATIN
from leanpage.ocr.recognition import Reading
from leanpage.ocr.script_spotting import BUNDLED, TURNED, ScriptScores
from leanpage.ocr.tesseract_packs import LOSES_LETTERS
from leanpage.ocr.text_line import TextLine

CLEAR_WINDOW, CLEAR_RUN = 0.85, 3  # so many windows in a row show a script, even within a Latin line
CLEAR_LINE, MARKED_LINE, MIN_WINDOWS = 0.7, 0.38, 3
MIN_CLEAR, MIN_CLEAR_LOOKALIKE = 4, 7  # windows in the picture
LOOKALIKES = ("Cyrl", "Grek", MARKED_LATIN)  # the bundled recogniser reads these surely, and wrongly
HINT_WINDOW, HINT_LINE, FAINT_HINT = 0.6, 0.25, 0.03
STRAY = 0.25  # a script with less than this share of a like one's windows is taken for that one
LIKE = 0.1  # the share that the main script has in a stray one's lines
SURE_READING = 0.9
SKIPPING = 6  # frames a character, from which the recogniser has passed over much of a line
MAIN_SCRIPT = 0.3  # of the picture's windows
_GREEK_WORD = re.compile("[α-ω]{5}")
_MATHS = re.compile("[=+∑∫∂∈≤≥→∇]")


def sorted_by_script(readings: Sequence[Reading], named: Collection[str]) -> dict[str | None, list[Reading]]:
    """The bundled recogniser's own lines come under None."""
    seen = [(reading, reading.sighting) for reading in readings if reading.sighting]
    scripts = [*_shown_scripts(seen, named), *named]
    if not scripts:
        return {None: list(readings)}
    # Where a script makes up the page, a line must show that it is in another.
    windows = sum(len(sighting.windows) for _, sighting in seen)
    is_main = bool(named) or sum(sighting.of(*scripts).sum() for _, sighting in seen) > MAIN_SCRIPT * windows
    is_main |= MARKED_LATIN in scripts  # it claims only lines with accents
    groups: dict[str | None, list[Reading]] = {None: []}
    for reading in readings:
        groups.setdefault(_script_of_line(reading, scripts, is_main), []).append(reading)
    marked = [reading.line for script in groups if script not in (None, *LOOKALIKES) for reading in groups[script]]
    hosts = BoxIndex(((line.box, line) for line in marked), band=50)
    return {
        script: [reading for reading in group if not _is_loose_mark(reading.line, hosts.touching(reading.line.box))]
        for script, group in groups.items()
    }


def without_repeats(readings: Sequence[Reading]) -> list[Reading]:
    """The detector may box a letter of a line once more on its own."""
    hosts = BoxIndex(((one.line.box, one.line) for one in readings if len(one.text) > 5 and not one.line.bend), band=50)

    def is_within(line: TextLine, host: TextLine) -> bool:
        along, across = host.frame.inverse().point(line.x, line.y)
        return abs(along) < host.length / 2 and abs(across) < host.height / 2

    return [
        one
        for one in readings
        if len(one.text) > 1 or not any(is_within(one.line, host) for host in hosts.touching(one.line.box))
    ]


def _is_loose_mark(line: TextLine, near: Iterable[TextLine]) -> bool:
    """The detector may box a vowel sign under a line on its own. It is read with that line."""
    for other in near:
        along, across = other.frame.inverse().point(line.x, line.y)
        if abs(along) < other.length / 2 and abs(across) < 0.75 * other.height > line.height:
            return other.length > 3 * line.length
    return False


def _shown_scripts(seen: Sequence[tuple[Reading, ScriptScores]], named: Collection[str]) -> list[str]:
    clear, lines = Counter[str](), dict[str, list[ScriptScores]]()
    for reading, sighting in seen:
        script = sighting.likeliest_foreign
        if count := _evidence(reading, sighting, script):
            clear[script] += count
            lines.setdefault(script, []).append(sighting)
    shown = _spelt_out(" ".join(reading.text for reading, _ in seen if reading.confidence > 0.7))
    for script, count in (pair for pair in clear.most_common() if pair[0] not in shown):
        rivals = [*named, *(other for other in shown if count < STRAY * clear[other])]
        likeness = sum(sighting.share(*rivals) for sighting in lines[script]) / len(lines[script])
        if count >= (MIN_CLEAR_LOOKALIKE if script in LOOKALIKES else MIN_CLEAR) and likeness < LIKE:
            shown.append(script)
    return shown


def _spelt_out(text: str) -> list[str]:
    """The scripts that show in what the bundled recogniser read of them."""
    if text.isascii():
        return []
    is_marked = language_by_words(text, MARKED_LATIN) in LOSES_LETTERS
    is_greek = len(_GREEK_WORD.findall(text)) > len(_MATHS.findall(text))
    return [MARKED_LATIN] * is_marked + ["Grek"] * is_greek


def _evidence(reading: Reading, sighting: ScriptScores, script: str) -> int:
    """In windows. A line that was read surely and in full needs a longer run."""
    is_read = reading.confidence > SURE_READING and reading.frames_per_character < SKIPPING
    if is_read and (not any(map(str.isalpha, reading.text)) or (script == "Grek" and _MATHS.search(reading.text))):
        return 0
    if script == MARKED_LATIN:  # half of its words are plain Latin
        return len(sighting.windows) if sighting.share(script) > MARKED_LINE and len(sighting.windows) > 5 else 0
    return _clear_windows(sighting, script, CLEAR_RUN + (0 if not is_read else 1 if script in LOOKALIKES else 3))


def _clear_windows(sighting: ScriptScores, script: str, least_run: int) -> int:
    shares = sighting.of(script)
    if len(shares) >= max(MIN_WINDOWS, least_run) and shares.mean() > CLEAR_LINE:
        return len(shares)
    runs = "".join(" x"[share > CLEAR_WINDOW] for share in shares.tolist()).split()
    return sum(len(run) for run in runs if len(run) >= least_run)


def _script_of_line(reading: Reading, scripts: Sequence[str], is_main: bool) -> str | None:
    if not (sighting := reading.sighting):
        return None
    if "Grek" in scripts and _GREEK_WORD.search(reading.text):
        return "Grek"
    script = max(scripts, key=sighting.share)
    share, most = sighting.share(script), float(sighting.of(script).max())
    is_sure = reading.confidence > SURE_READING and sighting.share(*BUNDLED, TURNED) > 0.5
    if is_sure and not any(map(str.isalpha, reading.text)) and share < HINT_LINE and most < CLEAR_WINDOW:
        return None  # figures
    if share > HINT_LINE and (is_main or share > 2 * HINT_LINE or not is_sure):
        return script
    if most > HINT_WINDOW and (is_main or _clear_windows(sighting, script, 2)):
        return script
    is_faint = share > FAINT_HINT * (1 if len(sighting.windows) < 8 else 2) or not reading.text.isascii()
    is_doubtful = not is_sure or (script in LOOKALIKES and is_faint and sighting.share(HAN) < 0.5)
    return script if is_main and is_doubtful and (reading.text.strip() or reading.line.is_long) else None
