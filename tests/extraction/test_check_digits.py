import pytest

from leanpage.extraction.check_digits import Verdict, mrz_digit, verdict_on

# Specimens that the standards and the tax offices publish.
SPECIMENS = {
    "DE89 3704 0044 0532 0130 00": "IBAN",
    "GB82 WEST 1234 5698 7654 32": "IBAN",
    "CH44 3199 9123 0008 8901 2": "IBAN",
    "no9386011117947": "IBAN",
    "RF18 5390 0754 7034": "creditor reference",
    "11010519491231002X": "Chinese resident ID number",
    "４４０５２４１８８００１０１００１４": "Chinese resident ID number",
    "91350100M000100Y43": "unified social credit code",
    "BE 0403.019.261": "VAT number",
    "CHE-107.787.577 IVA": "VAT number",
    "DE136695976": "VAT number",
    "DK13585628": "VAT number",
    "FI20774740": "VAT number",
    "FR40303265045": "VAT number",
    "HR33392005961": "VAT number",
    "IT00743110157": "VAT number",
    "LU15027442": "VAT number",
    "PL8567346215": "VAT number",
    "SE123456789701": "VAT number",
}


@pytest.mark.parametrize(("text", "kind"), SPECIMENS.items())
def test_a_specimen_holds_and_one_wrong_digit_does_not(text, kind):
    assert verdict_on(text) == Verdict(kind, True)
    place = [at for at, sign in enumerate(text) if sign.isdigit()][-3]
    for digit in set(range(10)) - {int(text[place])}:
        assert verdict_on(f"{text[:place]}{digit}{text[place + 1 :]}") == Verdict(kind, False)


def test_an_iban_that_lost_a_digit_fails():
    assert verdict_on("DE89 3704 0044 0532 0130 0") == Verdict("IBAN", False)


@pytest.mark.parametrize("text", ["", "INV-2025-001", "US123456789", "123456789012345678", "DE٨٩", "Müller GmbH"])
def test_other_text_gets_no_verdict(text):
    assert verdict_on(text) is None


def test_mrz_digit():
    assert [mrz_digit(text) for text in ("L898902C3", "740812", "ZE184226B<<<<<", "<<<")] == ["6", "2", "1", "0"]
