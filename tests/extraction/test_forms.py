import pytest
from making import Pdf, encoded

import leanpage

FONT = "Helvetica"


class Form(Pdf):
    def field(self, x, y, value, name=None, width=200, **options):
        self.count = getattr(self, "count", 0) + 1
        name = name or f"f_{self.count}"
        self.canvas.acroForm.textfield(
            value, name=name, x=x, y=self.height - y - 15, width=width, height=15, fontSize=9, borderWidth=0, **options
        )
        return self

    def label(self, x, y, text):
        return self.text(x, y + 11, text, 9, FONT)

    def tick(self, x, y, label, ticked, kind):
        if kind == "widget":
            self.canvas.acroForm.checkbox(ticked, name=f"c_{x}_{y}", x=x, y=self.height - y - 12, size=10)
        else:
            self.rectangle(x, y + 2, x + 10, y + 12)
        if ticked and kind == "drawn":
            self.text(x + 2, y + 10, "X", 9, FONT)
        elif ticked and kind == "by hand":  # it overshoots the box
            self.rule(x + 3, y - 3, x + 3.5, y + 9).rule(x + 3.5, y + 9, x + 13, y - 3)
        return self.label(x + 22, y, label)


def schema(**fields):
    return {"type": "object", "properties": fields}


def test_widgets_by_name_tooltip_and_label():
    form = Form().field(72, 60, "AB-1234", "policyNumber").field(72, 100, "Blue", tooltip="Colour of the vehicle")
    form.label(72, 140, "Geburtsdatum (TT.MM.JJJJ):").field(200, 140, "03.04.1990")
    form.label(72, 180, "1 Annual premium (see instructions)").field(72, 195, "1,250.50")
    form.label(72, 240, "I have driven for").field(142, 240, "12", width=30).label(175, 240, "years without a claim.")
    wanted = [
        "policy_number",
        "vehicle_colour",
        "date_of_birth:date",
        "premium:number",
        "x:integer:Years without claim",
    ]
    for source in (form.data(), leanpage.Document.from_json(form.convert().to_json())):
        extraction = leanpage.extract(source, wanted)
        assert list(extraction.data.values()) == ["AB-1234", "Blue", "1990-04-03", 1250.5, 12]
        assert {evidence["reader"] for evidence in extraction.evidence.values()} == {"widget"}
        assert extraction.evidence["/policy_number"]["box"] == [72, 60, 272, 75]


def test_captions_under_their_widgets():
    form = Form()
    for y, value, caption in ((60, "Harbour Books", "Employer"), (90, "Clerk", "Occupation"), (120, "Leeds", "City")):
        form.field(72, y, value).label(72, y + 15, caption)
    data = leanpage.extract(form.data(), ["employer", "occupation", "city"]).data
    assert data == {"employer": "Harbour Books", "occupation": "Clerk", "city": "Leeds"}


def test_the_section_says_whose_field_is_meant():
    form = Form()
    for top, section, city in ((60, "Landlord", "Leeds"), (220, "Tenant", "York")):
        form.label(72, top, section).label(72, top + 25, "City").field(110, top + 25, city)
    extraction = leanpage.extract(form.data(), ["tenant.city", "landlord_city"])
    assert extraction.data == {"tenant": {"city": "York"}, "landlord_city": "Leeds"}
    assert [problem["kind"] for problem in leanpage.extract(form.data(), ["city"]).problems] == ["unsure"]


def test_a_number_over_several_widgets_and_its_initials():
    form = Form().label(72, 60, "National insurance number").field(72, 75, "123", width=40)
    form.label(115, 75, "–").field(124, 75, "4567", width=50)
    assert leanpage.extract(form.data(), ["NIN"]).data == {"NIN": "123-4567"}


def test_an_empty_widget_does_not_take_a_neighbours_value():
    form = Form().label(72, 60, "Middle name").field(140, 60, "", width=60).label(210, 60, "Smith & Sons")
    form.label(72, 76, "Fax").field(140, 76, "").label(72, 92, "Town").field(140, 92, "Leeds")
    data = leanpage.extract(form.data(), ["middle_name", "fax", "town"]).data
    assert data == {"middle_name": None, "fax": None, "town": "Leeds"}


def test_a_password_is_not_kept():
    saved = Form().label(72, 60, "Secret").field(140, 60, "hunter2", fieldFlags="password").convert().to_json()
    assert "hunter2" not in saved


def test_radio_buttons_without_labels_give_their_own_values():
    form = Form().text(72, 40, "Order form")
    for x, value in ((72, "Small"), (172, "Large")):
        form.canvas.acroForm.radio(value, value == "Large", name="size", x=x, y=600, size=10)
    assert leanpage.extract(form.data(), ["size"]).data == {"size": "Large"}


def questionnaire(kind):
    form = Form().label(72, 60, "Marital status:")
    for x, label in ((160, "Single"), (240, "Married"), (320, "Widowed")):
        form.tick(x, 60, label, label == "Married", kind)
    for y, question, answer in ((90, "Do you smoke?", "No"), (110, "Do you own a car?", "Yes")):
        form.label(72, y, question).tick(240, y, "Yes", answer == "Yes", kind).tick(320, y, "No", answer == "No", kind)
    form.label(72, 150, "Languages spoken")
    for y, label in ((168, "English"), (186, "Welsh"), (204, "French")):
        form.tick(72, y, label, label != "Welsh", kind)
    return form.tick(72, 260, "Send me the newsletter", False, kind).tick(72, 310, "I accept the terms", True, kind)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["widget", "drawn", "by hand"])
def test_ticks(kind):
    form = questionnaire(kind)
    source = encoded(form.image(200).rotate(0.7, 3, fillcolor="white")) if kind == "by hand" else form.data()
    wanted = schema(
        status={"enum": ["single", "married", "widowed"]},
        smokes={"type": "boolean"},
        owns_car={"enum": ["yes", "no"]},
        languages={"type": "array", "items": {"type": "string"}},
        newsletter={"type": "boolean"},
        terms_accepted={"enum": ["selected", "unselected"]},
        has_pets={"type": "boolean"},
    )
    assert leanpage.extract(source, wanted).data == {
        "status": "married",
        "smokes": False,
        "owns_car": "yes",
        "languages": ["English", "French"],
        "newsletter": False,
        "terms_accepted": "selected",
        "has_pets": None,
    }


def test_a_field_of_text_may_ask_for_a_tick_but_not_one_for_an_address():
    form = Form().tick(72, 60, "Gift wrap", True, "widget").tick(72, 110, "Email", True, "widget")
    assert leanpage.extract(form.data(), ["gift_wrap", "email:email"]).data == {"gift_wrap": "selected", "email": None}


def test_two_ticks_for_one_choice_are_a_problem():
    extraction = leanpage.extract(questionnaire("drawn").data(), schema(language={"enum": ["English", "French"]}))
    [problem] = extraction.problems
    assert (extraction.data, problem["kind"]) == ({"language": "English"}, "ambiguous") and "French" in problem[
        "message"
    ]


@pytest.mark.slow
@pytest.mark.parametrize("is_scan", [False, True])
def test_numbered_boxes(is_scan):
    boxes = [
        ("1 Employer's name, address and postcode", ["Harbour Books", "4 Quay Street", "Leeds LS1 4AB"]),
        ("2 Wages and tips", ["$ 48,000"]),
        ("3 Bonus", []),
        ("4 Income tax withheld", ["$ 6,230.50"]),
        ("5 Pension contributions", ["$ 1,400"]),
        ("6 Staff number", ["A-5194"]),
    ]
    form = Form()
    for number, (caption, lines) in enumerate(boxes):
        x, y = 72 + 220 * (number % 2), 60 + 62 * (number // 2)
        form.rectangle(x, y, x + 220, y + 62).text(x + 4, y + 10, caption, 8, FONT).lines(x + 12, y + 26, lines, 12)
    wanted = ["employer_name", "employer_address", "wages:number", "bonus:number", "tax_withheld:number", "staff_no"]
    data = leanpage.extract(form.convert_scan() if is_scan else form.data(), wanted).data
    assert list(data.values()) == ["Harbour Books", "4 Quay Street, Leeds LS1 4AB", 48000, None, 6230.5, "A-5194"]
