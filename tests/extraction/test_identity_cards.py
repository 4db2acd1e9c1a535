import pytest
from making import Pdf, encoded
from making_files import SONG, card_with_zone, chinese_card

import leanpage

# The specimens of ICAO 9303.
TD3 = ["P<UTOERIKSSON<<ANNA<MARIA<<<<<<<<<<<<<<<<<<<", "L898902C36UTO7408122F1204159ZE184226B<<<<<10"]
TD2 = ["I<UTOERIKSSON<<ANNA<MARIA<<<<<<<<<<<", "D231458907UTO7408122F1204159<<<<<<<6"]
TD1 = ["I<UTOD231458907<<<<<<<<<<<<<<<", "7408122F1204159UTO<<<<<<<<<<<6", "ERIKSSON<<ANNA<MARIA<<<<<<<<<<"]
LONG_NUMBER = ["I<UTOD23145890<7349<<<<<<<<<<<", "3407127M9507122UTO<<<<<<<<<<<2", "STEVENSON<<PETER<JOHN<<<<<<<<<"]
HOLDER = {
    "full_name": "ANNA MARIA ERIKSSON",
    "surname": "ERIKSSON",
    "given_names": "ANNA MARIA",
    "sex": "F",
    "birth_date": "1974-08-12",
    "nationality": "UTO",
    "issuing_country": "UTO",
    "expiry_date": "2012-04-15",
    "ethnicity": None,
    "address": None,
}
PASSPORT = HOLDER | {"document_number": "L898902C3", "personal_number": "ZE184226B"}
CARD = HOLDER | {"document_number": "D23145890", "personal_number": None}
ZONES = pytest.mark.parametrize(("lines", "expected"), [(TD3, PASSPORT), (TD2, CARD), (TD1, CARD)])


def read(lines, schema="id-card", printed=()):
    return leanpage.extract(card_with_zone(lines, printed).data(), schema)


@pytest.mark.slow
@ZONES
def test_each_size_of_zone(lines, expected):
    extraction = read(lines)
    assert (extraction.data, extraction.review) == (expected, [])
    assert {evidence["reader"] for evidence in extraction.evidence.values()} == {"mrz"}


@pytest.mark.slow
@ZONES
def test_a_scanned_zone(lines, expected):
    scan = card_with_zone(lines, ["UTOPIA"]).image(150).rotate(1.5, 3, fillcolor="white")
    assert leanpage.extract(encoded(scan, "JPEG", quality=70), "id-card").data == expected


@pytest.mark.slow
def test_a_number_that_is_longer_than_its_place():
    extraction = read(LONG_NUMBER)
    assert (extraction.data["document_number"], extraction.problems) == ("D23145890734", [])


@pytest.mark.slow
@pytest.mark.parametrize(
    "lines",
    [
        [TD3[0][:30], TD3[1].replace("<<<<<", "<<<")],
        [TD3[0] + "<<<<<", TD3[1].replace("<<<<<", "«<<<<")],
        [TD3[0][:30] + "K<KK<<", TD3[1]],
        [TD3[0].replace("SSON", "S5ON"), TD3[1].replace("UTO7408122F1204159", "UT074O8I22F12O4159")],
    ],
    ids=["fillers lost", "fillers added", "fillers misread", "look-alikes"],
)
def test_what_ocr_gets_wrong_is_mended(lines):
    extraction = read(lines)
    assert (extraction.data, extraction.problems) == (PASSPORT, [])


@pytest.mark.slow
def test_a_mended_number_is_unsure_unless_the_card_also_prints_it():
    lines = [TD3[0], TD3[1].replace("L898902", "L8989O2")]
    extraction = read(lines)
    assert (extraction.data, extraction.review) == (PASSPORT, ["document_number: is unsure"])
    assert read(lines, printed=["L898902C3"]).review == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("right", "wrong", "field"), [("L898", "L897", "document_number"), ("7408", "7508", "birth_date")]
)
def test_a_value_that_fails_its_check_digit_is_not_given(right, wrong, field):
    extraction = read([TD3[0], TD3[1].replace(right, wrong)])
    assert extraction.data == PASSPORT | {field: None}
    assert {"path": f"/{field}", "kind": "check_digit"}.items() <= extraction.problems[0].items()


@pytest.mark.slow
def test_the_last_check_digit_counts():
    assert [problem["kind"] for problem in read([TD3[0], TD3[1][:-1] + "7"]).problems] == ["check_digit"]


@pytest.mark.slow
@pytest.mark.parametrize("choices", [["male", "female"], ["男", "女"]])
def test_the_sex_takes_the_schemas_words(choices):
    assert read(TD3, {"type": "object", "properties": {"gender": {"enum": choices}}}).data == {"gender": choices[1]}


def test_a_chinese_id_card():
    extraction = leanpage.extract(chinese_card().data(), "id-card")
    assert {name: value for name, value in extraction.data.items() if value} == {
        "document_number": "11010519491231002X",
        "personal_number": "11010519491231002X",
        "full_name": "王小梅",
        "sex": "F",
        "birth_date": "1949-12-31",
        "ethnicity": "汉",
        "address": "北京市朝阳区青石路18号院3号楼502室",
    }
    assert extraction.problems == []


def test_the_back_of_a_chinese_id_card():
    back = Pdf((428, 270)).text(100, 230, "有效期限 2015.03.04-2035.03.04", 12, SONG).data()
    data = leanpage.extract(back, ["date_of_issue:date", "expiry_date:date"]).data
    assert data == {"date_of_issue": "2015-03-04", "expiry_date": "2035-03-04"}


def test_a_chinese_id_number_that_fails_its_check_is_a_problem():
    problems = leanpage.extract(chinese_card("110105194912310021").data(), "id-card").problems
    assert ("/document_number", "check_digit") in [(problem["path"], problem["kind"]) for problem in problems]


def checked(text):
    """With its check digit."""
    return text + str(sum(int(sign.replace("<", "0"), 36) * (7, 3, 1)[at % 3] for at, sign in enumerate(text)) % 10)


@pytest.mark.slow
def test_a_long_number_on_a_card_of_two_lines():
    number, rest = "D23145890<", checked("D23145890734")[9:].ljust(7, "<")
    overall = checked(f"{number}74081221204159{rest}")[-1]
    extraction = read([TD2[0], f"{number}UTO7408122F1204159{rest}{overall}"])
    assert (extraction.data, extraction.problems) == (CARD | {"document_number": "D23145890734"}, [])


@pytest.mark.slow
@pytest.mark.parametrize("length", [44, 36], ids=["MRV-A", "MRV-B"])
def test_a_visa_has_no_personal_number_and_no_last_check_digit(length):
    lines = ["V" + TD3[0][1:], "L898902C36UTO7408122F12041596ZE184226B123456"]
    extraction = read([line[:length] for line in lines])
    assert (extraction.data, extraction.problems) == (PASSPORT | {"personal_number": None}, [])
