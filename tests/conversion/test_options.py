from pathlib import Path

import pytest

from leanpage import UsageError
from leanpage.options import resolve_options


def test_an_argument_beats_a_variable_which_beats_the_file(monkeypatch):
    Path("leanpage.toml").write_text('pages = "1"\nmode = "fast"\ninclude-headers-footers = true\n')
    monkeypatch.setenv("LEANPAGE_PAGES", "2")
    monkeypatch.setenv("LEANPAGE_INCLUDE_HEADERS_FOOTERS", "no")
    options = resolve_options(pages="3", mode=None)
    assert (str(options.reading.pages), options.output.include_headers_footers, options.reading.mode) == (
        "3",
        False,
        "fast",
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_settings_saved_on_windows_are_read(encoding):
    Path("leanpage.toml").write_bytes('password = "größe"\r\nto = ["md", "JSON"]\r\n'.encode(encoding))
    assert (resolve_options().reading.password, resolve_options().output.to) == ("größe", ("md", "json"))


@pytest.mark.parametrize(
    ("text", "cause"), [("mood = 1", "mood: no such option"), ("mode = fast", "line 1"), ("mode = 3", "not one of")]
)
def test_a_wrong_setting_is_named(text, cause):
    Path("leanpage.toml").write_text(text)
    with pytest.raises(UsageError, match=f"leanpage.toml: .*{cause}"):
        resolve_options()


@pytest.mark.parametrize(
    ("given", "pages"),
    [
        ("1-3, 9", [1, 2, 3, 9]),
        ("8-", [8, 9]),
        ("2,2,1", [1, 2]),
        (4, [4]),
        (range(1, 3), [1, 2]),
        ("9-999999999", [9]),
    ],
)
def test_page_selections(given, pages):
    assert resolve_options(pages=given).reading.pages.within(9) == pages
