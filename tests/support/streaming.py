"""Helpers for the tests of leanpage.stream."""

from hypothesis import strategies as st


def pieces(text, size):
    return [text[at : at + size] for at in range(0, len(text), size)]


def outcome(pipeline, chunks, **options):
    stream = pipeline.stream(chunks, **options)
    return list(stream), stream.result


def read(pipeline, text):
    """The result, which must be the same whole, letter by letter and byte by byte."""
    result = pipeline.read([text])
    assert pipeline.read(pieces(text, 1)) == result
    assert pipeline.read(pieces(text.encode(), 1)) == result
    return result


def messages(notes):
    return [str(note) for note in notes]


def soup(*parts):
    return st.lists(st.sampled_from(parts), max_size=30).map("".join)


@st.composite
def cut_up(draw, texts):
    """A text, and its bytes cut at random places."""
    text = draw(texts)
    data = text.encode()
    cuts = sorted(draw(st.lists(st.integers(0, len(data)), max_size=12)))
    return text, [data[start:end] for start, end in zip([0, *cuts], [*cuts, len(data)], strict=True)]


JSON_VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text()
    | soup(
        "<think>", "</think>", "```", "<|im_end|>", "//", "/*", ",", "}", "，", "“", "'", '"', "\\", " ", "\x7f", "a"
    ),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=4), inner, max_size=4),
    max_leaves=12,
)
MESSY_JSON = soup(
    *"{}[],:\"'\\\n #()“”，：｛｝-",
    *('"a"', '"b": ', "key: ", "12", "3.5", "1,234", "true", "None", "nul", "word", "//", "/*", "*/", "```", "`"),
    *('{"k": ', '{"k": ', "[1", "<|im_end|>", "<think>", "</think>", "\\u00e9", "é", "http://x", "secret", "sec"),
)
MESSY_TEXT = soup(
    *"\n\n\n \t\r<>|`#-é好.",
    *("```", "```json\n", "```markdown\n", "```\n", "Sure", "Sure! ", "Here is the text:", "Let me know", "word"),
    *("<think>", "</think>", "<|im_end|>", "<s>", "</s>", "\x1b[31m", "\x00", "STOP", "ST", "secret", "sec", "4111"),
    *("| a | b |\n", "|---|---|\n", "$$", "1. ", "> ", "<table>", "</table>", "x" * 310),
)
MESSY_TAGS = soup(
    *"<>/=\"' \n&;é",
    *("<a>", "</a>", "<a ", "b=", "<td>", "<tr>", "</tr>", "<br>", "<!--", "-->", "<![CDATA[", "]]>", "<?x", "&amp;"),
    *("<doc>", "</doc>", "word", "secret", "sec", "```"),
)
