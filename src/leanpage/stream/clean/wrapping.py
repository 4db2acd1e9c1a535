"""What a chat model puts around its answer: a preamble, a code fence and a sign-off."""

import re

from leanpage.stream.stages import Clean

_LONGEST_LINE = 300  # characters; a longer one is content
_AGREEMENTS = (
    *("sure", "certainly", "of course", "absolutely", "okay", "ok", "alright", "no problem", "got it"),
    *("好的", "当然", "當然", "没问题", "はい", "承知", "bien sûr", "claro", "por supuesto", "natürlich", "gerne"),
)
_POINTERS = (
    *("here is", "here are", "here's", "here’s", "here you go", "here it is", "below is", "the following is"),
    *("i have", "i've"),
    *("以下是", "以下为", "下面是", "这是", "以下は", "voici", "hier ist", "hier sind", "aquí"),
)
_SIGN_OFFS = (
    *("let me know", "please let me know", "i hope", "hope this", "hope that", "feel free", "is there anything"),
    *("if you need", "if you have", "would you like", "希望", "如需", "如果您", "如果你", "如有"),
)
# "If you have chest pain, call a doctor" opens like a sign-off. A real one offers more of the model's help.
_CONDITIONS = ("if you", "如")
_OFFER = re.compile(r"let me know|feel free|\b(?:ask|i can|i'd|i'm|i'll|happy to)\b|告诉我|告知|随时|我可以|继续", re.I)
_AGREED = rf"(?:{'|'.join(_AGREEMENTS)})(?: thing|可以)?\s*[,.!，。！、]\s*"
_POINTED = rf"(?:{'|'.join(_POINTERS)})(?!本)"  # 本 is a document's word for itself
# "Here are the ingredients:" may stand on a page. A preamble agrees to a request, or speaks of the answer.
_ANSWER = (
    r"(?:\b(?:text|json|markdown|html|xml|latex|output|result(?!s? of)|answer|response|transcri|extract|conver"
    r"|request|asked|image|ergebnis|résultat)|结果|文本|文字|内容|图片|提取|识别|结果|テキスト)"
)
_PREAMBLE = re.compile(
    rf"(?:{_AGREED}(?:[^:：]*?[.!。！，]\s*)?{_POINTED}[^:：]*|{_POINTED}[^:：]*?{_ANSWER}[^:：]*|here you go)"
    r"(?::(?:\s+|$)|：\s*)"
    rf"|{_AGREED}(?:[^:：]*?(?:{_ANSWER}|\bI\b|\blet me\b|我(?!们))[^:：]*[:：]"
    rf"|{_POINTED}[^.。]*?{_ANSWER}[^.。]*[.。])?\s*$",
    re.I,
)
_FENCE = re.compile(r"\s*(`{3,}|~{3,})\s*([\w+#.-]*)\s*")
_PROSE = ("", "markdown", "md", "text", "txt", "plaintext")


class Wrapping:
    """Works line by line, but holds a line only while it may still turn out to be wrapping."""

    def __init__(self, settings: Clean, before_markdown: bool) -> None:
        self.removed: set[str] = set()
        self.wraps_code = False
        self._settings, self._before_markdown = settings, before_markdown
        self._line: str | None = ""  # None while the rest of a line passes freely
        self._begun = False
        self._preamble = ""
        self._fence = ""  # the one that opened the answer, until it closes
        self._inner = ""  # a fence open within it
        self._doubtful = ""  # a bare fence, which closes the answer unless code follows at once
        self._closed = False

    def feed(self, text: str) -> str:
        passed: list[str] = []
        while text:
            if self._begun and not (self._fence or self._closed):
                return "".join(passed) + text if passed else text
            part, line_end, text = text.partition("\n")
            if self._line is None:
                passed.append(part + line_end)
            else:
                self._line += part
                if line_end or not self._may_be_wrapping(self._line):
                    line, self._line = self._line, None
                    passed.append(self._judge(line, line_end, whole=bool(line_end)))
            if line_end:
                self._line = ""
        return "".join(passed)

    def finish(self) -> str:
        text = self._judge(self._line, "", whole=True) if self._line else ""
        if not self._begun and self._preamble and not self._preamble.rstrip().endswith((":", "：")):
            self.removed.discard("a preamble")
            return self._preamble  # "Sure." was the whole answer
        return text

    def _may_be_wrapping(self, line: str) -> bool:
        start = line.lstrip().lower()
        openers: tuple[str, ...] = ("```", "~~~")
        if self._closed:
            openers = _SIGN_OFFS
        elif not self._begun and not self._fence:
            openers += _AGREEMENTS + _POINTERS
        return len(line) <= _LONGEST_LINE and any(start[: len(opener)] == opener[: len(start)] for opener in openers)

    def _judge(self, line: str, line_end: str, whole: bool) -> str:
        """What to pass on of a line, or of as much of it as shows that it is content."""
        whole = whole and len(line) <= _LONGEST_LINE
        fence = _FENCE.fullmatch(line) if whole and self._settings.fences else None
        if self._fence:
            return self._within_fence(line, line_end, fence, whole)
        if self._closed:
            if whole and self._settings.preambles and _signs_off(line):
                self.removed.add("a sign-off")
                return ""
            return line + line_end
        if whole and not line.strip():
            return line + line_end
        if fence and (fence[2].lower() in _PROSE or not self._before_markdown):
            self._fence, self.wraps_code = fence[1], fence[2].lower() not in _PROSE
            self.removed.add("a code fence")
            return ""
        start = line[: _LONGEST_LINE + 1].lstrip()
        preamble = _PREAMBLE.match(start if whole else start + "\0") if self._settings.preambles else None
        if preamble:
            self._preamble += preamble[0]
            self.removed.add("a preamble")
            line = line.lstrip()[preamble.end() :].lstrip(" " if whole else "")
            if whole:
                return self._judge(line, line_end, whole) if line else ""
        self._begun = True
        return line + line_end

    def _within_fence(self, line: str, line_end: str, fence: re.Match[str] | None, whole: bool) -> str:
        opened = ""
        if self._doubtful:
            if whole and (not line.strip() or line.lstrip().lower().startswith(_SIGN_OFFS)):
                self._fence, self._closed = "", True
                return self._judge(line, line_end, whole)
            opened, self._inner, self._doubtful, self._closed = self._doubtful, self._doubtful.strip(), "", False
        if fence and self._inner:
            self._inner = "" if fence[1].startswith(self._inner) and not fence[2] else self._inner
        elif fence and (fence[2] or not fence[1].startswith(self._fence)):
            self._inner = "" if self.wraps_code else fence[1]
        elif fence:
            self._closed = True
            self._fence, self._doubtful = ("", "") if self.wraps_code else (self._fence, line + line_end)
            return ""
        self._begun = True
        return opened + line + line_end


def _signs_off(line: str) -> bool:
    start = line.lstrip().lower()
    return start.startswith(_SIGN_OFFS) and (not start.startswith(_CONDITIONS) or bool(_OFFER.search(start)))
