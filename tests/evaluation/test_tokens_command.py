"""`leanpage tokens` from end to end."""

import json
from pathlib import Path

import pytest
from making import PROSE, Pdf
from tokenizers import Tokenizer, models, pre_tokenizers
from typer.testing import CliRunner

from leanpage.cli import app

GERMAN = "Der Fluss entspringt in den Bergen und ist auf dem Weg zum Meer nicht breiter als die alte Straße."
RUSSIAN = "Река берёт начало в северных холмах и течёт до самого моря."


@pytest.fixture(autouse=True)
def by_words(no_outside_settings):
    """A tokenizer whose tokens can be counted by eye."""
    tokenizer = Tokenizer(models.WordLevel({"?": 0}, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.save("words.json")
    Path("hundred.txt").write_text("the mill " * 50)


def run(*arguments, **more):
    return CliRunner().invoke(app, ["tokens", *arguments], catch_exceptions=False, **more)


def counted(*arguments, tokenizer="words.json", **more):
    return json.loads(run(*arguments, "--tokenizer", tokenizer, "--json", **more).stdout)


def test_text_files_and_documents_are_counted_by_language():
    Path("mixed.txt").write_text(f"{GERMAN}\r\n\r\n{RUSSIAN}\r\n2024\r\n", encoding="utf-16")
    Path("page.pdf").write_bytes(Pdf().prose(72, 200).data())
    found = counted("mixed.txt", "page.pdf", "--price-output", "2")
    rows = {row["language"]: (row["characters"], row["tokenizers"]["words.json"]) for row in found["languages"]}
    for language, text in (("en", f"{PROSE}\n"), ("de", f"{GERMAN}\n\n"), ("ru", f"{RUSSIAN}\n2024\n")):
        characters, figures = rows.pop(language)
        assert (characters, figures["tokens"]) == (len(text), len(text.split()))
        assert figures["cost"] == pytest.approx(2 * len(text.split()) / 1e6)
    assert not rows
    assert [file["pages"] for file in found["files"]] == [1, 1]


def test_the_ratio_to_english_is_for_the_same_content():
    """As many characters and tokens, but Chinese says nearly four times as much with them."""
    Path("both.txt").write_text("the and " * 500 + "\n" + "河水流 " * 1000, encoding="utf-8")
    ratios = [row["tokenizers"]["words.json"]["relative_to_english"] for row in counted("both.txt")["languages"]]
    assert ratios == [1, 0.27]


def test_it_says_whether_tokens_were_counted_or_estimated(monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    assert "granite-docling: estimated from measured rates" in run("hundred.txt").stdout
    cached = tmp_path / "hub/models--tencent--HunyuanOCR/snapshots/1"
    cached.mkdir(parents=True)
    Path("words.json").rename(cached / "tokenizer.json")
    found = json.loads(run("hundred.txt", "--json").stdout)
    real = {one["name"]: one["tokens"] for one in found["tokenizers"] if one["is_real"]}
    assert real["hunyuan-ocr"] == 100
    assert "granite-docling" not in real
    assert found["prices"]["are_examples"]


@pytest.mark.parametrize(
    ("pages", "a_request", "costs", "cheapest"),
    [
        (100, "0.01", [0.1, 1, 2], "token"),
        (100, "0.0001", [0.1, 0.01, 2], "request"),
        (1_800_000, "0.01", [1800, 18_000, 200], "gpu_hour"),
    ],
)
def test_the_cheapest_billing_depends_on_the_volume(pages, a_request, costs, cheapest):
    prices = ("--price-output", "10", "--price-request", a_request, "--price-hour", "2")
    month = counted("hundred.txt", "--monthly", str(pages), *prices)["tokenizers"][0]["monthly"]
    assert (list(month["costs"].values()), month["cheapest"], month["gpu_all_month"]) == (costs, cheapest, 1460)
    assert month["gpu_pays_from"] == (1_460_000 if a_request == "0.01" else None)


def test_with_one_price_it_gives_the_others_that_would_break_even():
    text = run("hundred.txt", "--tokenizer", "words.json", "--price-request", "0.001 EUR").stdout
    assert "per token is cheaper below 10.00 EUR a million tokens" in text
    assert "examples" not in text


def test_bad_files_are_named_and_the_rest_is_counted():
    Path("latin.txt").write_bytes(GERMAN.encode("cp1252"))
    Path("empty.txt").touch()
    Path("cut.pdf").write_text("no PDF")
    result = run("hundred.txt", "latin.txt", "empty.txt", "cut.pdf", "gone.txt", "--tokenizer", "words.json")
    assert result.exit_code == 3
    assert [line.split(": ")[1] for line in result.stderr.splitlines()] == [
        "latin.txt",
        "empty.txt",
        "cut.pdf",
        "gone.txt",
    ]
    assert counted("-", "--encoding", "cp1252", input=GERMAN.encode("cp1252"))["characters"] == len(GERMAN)
    assert run("empty.txt").exit_code == 1
    assert run("hundred.txt", "--tokenizer", "hundred.txt").exit_code == 2
