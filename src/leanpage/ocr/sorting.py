"""Sorts a picture's lines by script. Pure policy.

One line seldom settles it: "TOBAP" is Latin or Cyrillic. So a script must first show clearly somewhere in the
picture, or be named by the user, and then it also claims the lines that only hint at it.
"""

from collections import Counter
from collections.abc import Collection, Sequence

from leanpage.languages.scripts import MARKED_LATIN
from leanpage.ocr.recognition import Reading
from leanpage.ocr.script_spotting import BUNDLED, TURNED, Sighting

CLEAR_WINDOW, CLEAR_RUN = 0.85, 3  # so many windows in a row show a script, even within a Latin line
CLEAR_LINE, MIN_WINDOWS = 0.7, 3
MIN_CLEAR, MIN_CLEAR_LOOKALIKE = 4, 7  # windows in the picture
LOOKALIKES = ("Cyrl", "Grek", MARKED_LATIN)  # the bundled recogniser reads these surely, and wrongly
HINT_WINDOW, HINT_LINE, FAINT_HINT = 0.6, 0.25, 0.03
STRAY = 0.25  # a script with less than this share of a like one's windows is taken for that one
LIKE = 0.1  # the share that the main script has in a stray one's lines
SURE_READING = 0.9


def sorted_by_script(readings: Sequence[Reading], named: Collection[str]) -> dict[str | None, list[Reading]]:
    """The bundled recogniser's own lines come under None."""
    seen = [(reading, reading.sighting) for reading in readings if reading.sighting]
    scripts = [*_shown_scripts(seen, named), *named]
    if not scripts:
        return {None: list(readings)}
    # Where a script makes up the page, a line must show that it is in another.
    windows = sum(len(sighting.windows) for _, sighting in seen)
    is_main = bool(named) or sum(sighting.of(*scripts).sum() for _, sighting in seen) > 0.35 * windows
    groups: dict[str | None, list[Reading]] = {None: []}
    for reading in readings:
        groups.setdefault(_script_of_line(reading, scripts, is_main), []).append(reading)
    return groups


def _shown_scripts(seen: Sequence[tuple[Reading, Sighting]], named: Collection[str]) -> list[str]:
    clear, lines = Counter[str](), dict[str, list[Sighting]]()
    for reading, sighting in seen:
        script = sighting.likeliest_foreign
        # It is never sure of letters that are nothing like its own.
        is_read = script not in LOOKALIKES and reading.confidence > 0.97 and reading.frames_per_character < 6
        if count := _clear_windows(sighting, script, 2 * CLEAR_RUN if is_read else CLEAR_RUN):
            clear[script] += count
            lines.setdefault(script, []).append(sighting)
    shown: list[str] = []
    for script, count in clear.most_common():
        rivals = [*named, *(other for other in shown if count < STRAY * clear[other])]
        likeness = sum(sighting.share(*rivals) for sighting in lines[script]) / len(lines[script])
        if count >= (MIN_CLEAR_LOOKALIKE if script in LOOKALIKES else MIN_CLEAR) and likeness < LIKE:
            shown.append(script)
    return shown


def _clear_windows(sighting: Sighting, script: str, least_run: int) -> int:
    shares = sighting.of(script)
    if len(shares) >= max(MIN_WINDOWS, least_run) and shares.mean() > CLEAR_LINE:
        return len(shares)
    runs = "".join(" x"[share > CLEAR_WINDOW] for share in shares.tolist()).split()
    return sum(len(run) for run in runs if len(run) >= least_run)


def _script_of_line(reading: Reading, scripts: Sequence[str], is_main: bool) -> str | None:
    if not (sighting := reading.sighting):
        return None
    script = max(scripts, key=sighting.share)
    share, most = sighting.share(script), float(sighting.of(script).max())
    is_sure = reading.confidence > SURE_READING and sighting.share(*BUNDLED, TURNED) > 0.5
    if is_sure and not any(map(str.isalpha, reading.text)) and share < HINT_LINE and most < CLEAR_WINDOW:
        return None  # figures
    if share > HINT_LINE and (is_main or share > 2 * HINT_LINE or not is_sure):
        return script
    if most > HINT_WINDOW and (is_main or _clear_windows(sighting, script, 2)):
        return script
    is_doubtful = not is_sure or (script in LOOKALIKES and share > FAINT_HINT and len(sighting.windows) < 8)
    return script if is_main and is_doubtful and (reading.text.strip() or reading.line.is_long) else None
