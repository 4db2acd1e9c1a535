"""Control characters, special tokens and thoughts."""

import re

from leanpage.stream.stages import Clean

_TERMINAL_CODE = r"\x1b\[[0-9;?]{0,32}[@-~]"
_CONTROLS = re.compile(_TERMINAL_CODE + r"|[\x00-\x08\x0e-\x1f\x7f-\x9f\ufeff]")
_CONTROLS_IN_JSON = re.compile(_TERMINAL_CODE + r"|[\x00-\x08\x0e-\x1f]")  # its strings may hold the others
_UNFINISHED_CONTROL = re.compile(r"(?:\r|\x1b(?:\[[0-9;?]{0,32})?)\Z")
_LINE_BREAK = re.compile(r"\r\n?|[\x0b\x0c]")

# Chat templates put plain words between their tokens, which would be left standing in the answer.
_ANALYSIS, _END_OF_ANALYSIS = "<|channel|>analysis<|message|>", "<|end|>"
_HEADERS = (
    *("<|im_start|>assistant\n", "<start_of_turn>model\n", "<|start_header_id|>assistant<|end_header_id|>"),
    *("<|start|>assistant", "<|channel|>final<|message|>", _ANALYSIS),
)
_HEADER_STARTS = sorted({re.escape(header[1:end]) for header in _HEADERS for end in range(1, len(header))})
_MARKER = re.compile("|".join([*map(re.escape, _HEADERS), r"<[^<>\s]{1,48}>"]))
_UNFINISHED_MARKER = re.compile(rf"<(?:[^<>\s]{{0,48}}|(?=[|s])(?:{'|'.join(_HEADER_STARTS)}))\Z")
SPECIAL_TOKEN = re.compile(
    r"<[|｜][^<>\s]{1,46}[|｜]>|</?s>|<(?:bos|eos|pad|unk|(?:start|end)_of_(?:turn|utterance|text))>"
)
_THOUGHT = re.compile(r"<(/?)(think|thinking|thought|reasoning)>", re.I)
_JSON_START = re.compile(r'[{\[｛［]|[\n\ufeff][ \t]*"')  # a quote within a line is talk


class Controls:
    def __init__(self, before_json: bool) -> None:
        self.removed: set[str] = set()
        self._controls = _CONTROLS_IN_JSON if before_json else _CONTROLS
        self._held = ""

    def feed(self, text: str) -> str:
        if not self._held and text.isprintable():
            return text
        text, self._held = self._held + text, ""
        if unfinished := _UNFINISHED_CONTROL.search(text):
            text, self._held = text[: unfinished.start()], unfinished[0]
        return self._without_controls(text)

    def finish(self) -> str:
        return self._without_controls(self._held)

    def _without_controls(self, text: str) -> str:
        text, count = self._controls.subn("", _LINE_BREAK.sub("\n", text))
        if count:
            self.removed.add("control characters")
        return text


class Markers:
    """Before JSON it stands down where the value may begin, since a string may hold any of these markers."""

    def __init__(self, settings: Clean, before_json: bool) -> None:
        self.removed: set[str] = set()
        self.ended_in_thought = False
        self._settings, self._before_json = settings, before_json
        self._active = True
        self._held = ""
        self._last = ""  # the last character passed on that is not a space
        self._ending = ""  # the last three
        self._thought = "think" if settings.thinking and settings.starts_in_thought else None
        self._aside: list[str] | None = None  # a thought that began within a line is text if it never ends
        self._struck = False  # <s> within text is HTML

    def feed(self, text: str) -> str:
        if not self._active:
            return text
        if not self._held and "<" not in text:
            return self._plain(text)
        text, self._held = self._held + text, ""
        if not (unfinished := _UNFINISHED_MARKER.search(text, max(0, len(text) - 49))):
            return self._settled(text)
        passed = self._settled(text[: unfinished.start()])
        self._held = unfinished[0] if self._active else ""
        return passed if self._active else passed + unfinished[0]

    def finish(self) -> str:
        text = self._settled(self._held)
        self.ended_in_thought = self._thought is not None and self._aside is None
        return "".join(self._aside or ()) + text

    def _settled(self, text: str) -> str:
        passed, at = [], 0
        for marker in _MARKER.finditer(text):
            passed.append(self._plain(text[at : marker.start()]))
            passed.append(self._marker(marker[0]) if self._active else marker[0])
            at = marker.end()
        return "".join(passed) + self._plain(text[at:])

    def _plain(self, text: str) -> str:
        if self._thought:
            if self._aside is not None:
                self._aside.append(text)
            return ""
        if self._before_json and _JSON_START.search((self._last or "\n") + text):
            self._active = False
        self._ending = (self._ending + text.rstrip(" \t")[-3:])[-3:]
        self._last = self._ending[-1:]
        return text

    def _marker(self, marker: str) -> str:
        thought = _THOUGHT.fullmatch(marker) if self._settings.thinking else None
        if self._thought:
            if marker != self._thought and not (thought and thought[1] and thought[2].lower() == self._thought):
                return self._plain(marker)
            self._thought = self._aside = None
            self.removed.add("a thought")
            return ""
        if self._last == "`" and self._ending != "```":  # the answer talks about the marker, and is not ending a fence
            return self._plain(marker)
        if thought and (not self._last.strip() or thought[2].lower().startswith("think")) and not thought[1]:
            self._thought, self._aside = thought[2].lower(), [marker] if self._last.strip() else None
            return ""
        if marker == _ANALYSIS and self._settings.thinking:
            self._thought = _END_OF_ANALYSIS
            return ""
        is_special = self._settings.special_tokens and (marker in _HEADERS or SPECIAL_TOKEN.fullmatch(marker))
        if (marker == "<s>" and self._last) or (marker == "</s>" and self._struck):
            self._struck = marker == "<s>"
        elif is_special or (thought and marker == "</think>"):
            self.removed.add("special tokens")
            return ""
        return self._plain(marker)
