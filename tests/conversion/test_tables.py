from itertools import pairwise

import pytest
from making import OTHER_PROSE, PROSE, Pdf, blocks, cells, texts

from leanpage.layout.tables.grid import Grid, GridCell
from leanpage.layout.tables.plausibility import has_rows_and_columns

ROWS = [["Fruit", "Crates", "Price"], ["Apples", "120", "4.50"], ["Late pears", "85", "5.25"], ["Plums", "40", "6.10"]]


@pytest.fixture(params=["typed", "scanned"])
def read(request):
    return Pdf.convert if request.param == "typed" else Pdf.convert_scan


def only_table(document):
    (table,) = blocks(document, "table")
    return table


@pytest.mark.slow
@pytest.mark.parametrize("rules", ["grid", "horizontal", "none"])
def test_a_table_is_found_between_paragraphs(read, rules):
    document = read(Pdf().prose(72, 140).table(ROWS, rules=rules).prose(72, 320, OTHER_PROSE))
    assert cells(only_table(document)) == ROWS
    assert texts(document, "paragraph") == [PROSE, OTHER_PROSE]


@pytest.mark.slow
@pytest.mark.parametrize("rules", ["grid", "horizontal", "none"])
def test_an_empty_cell_shifts_nothing(read, rules):
    rows = [*ROWS, ["Quinces", "", "7.75"], ["Cherries", "12", "9.00"]]
    assert cells(only_table(read(Pdf().table(rows, rules=rules)))) == rows


@pytest.mark.parametrize("rules", ["horizontal", "none"])
def test_a_table_in_one_column_leaves_the_other_alone(rules):
    pdf = Pdf().prose(72, 200, f"{PROSE} {OTHER_PROSE}", width=210).table(ROWS, 190, (310, 400, 460, 520), rules=rules)
    document = pdf.convert()
    assert (texts(document, "paragraph"), cells(only_table(document))) == ([f"{PROSE} {OTHER_PROSE}"], ROWS)


@pytest.mark.slow
def test_missing_rules_make_spanning_cells(read):
    pdf = Pdf().rectangle(72, 200, 372, 280).rule(172, 200, 172, 280).rule(272, 220, 272, 280)
    pdf.rule(172, 220, 372, 220).rule(72, 240, 372, 240).rule(72, 260, 372, 260)
    pdf.text(78, 224, "Fruit").text(272, 214, "Crates sold", align="centre")
    for y, row in ((234, ["", "Spring", "Autumn"]), (254, ["Apples", "15", "120"]), (274, ["Pears", "30", "85"])):
        for x, text in zip((78, 178, 278), row, strict=True):
            pdf.text(x, y, text)
    assert read(pdf).to_markdown() == (
        '<table>\n<tr><th rowspan="2">Fruit</th><th colspan="2">Crates sold</th></tr>\n'
        "<tr><th>Spring</th><th>Autumn</th></tr>\n<tr><td>Apples</td><td>15</td><td>120</td></tr>\n"
        "<tr><td>Pears</td><td>30</td><td>85</td></tr>\n</table>\n"
    )


def test_a_short_rule_shows_which_columns_a_heading_covers():
    pdf = Pdf().table([["Fruit", "Spring", "Autumn"], *ROWS[1:]], top=220, rules="none")
    pdf.rule(72, 200, 420, 200).text(300, 214, "Sold", 10, "Helvetica").rule(222, 220, 420, 220).rule(72, 240, 420, 240)
    heading = next(
        cell for cell in only_table(pdf.rule(72, 300, 420, 300).convert()).table.cells if cell.text == "Sold"
    )
    assert (heading.column, heading.column_span) == (1, 2)


@pytest.mark.slow
@pytest.mark.parametrize("ruled", [True, False])
def test_a_wrapped_cell_stays_in_its_row(read, ruled):
    rows = [
        ["Item", "Count", "Price"],
        ["Oak planks for the", "12", "30.00"],
        ["floor of the mill", "", ""],
        ["Iron nails", "500", "8.50"],
        ["Rope", "3", "14.00"],
    ]
    pdf = Pdf().table(rows, step=16, rules="none")
    for y in (202, 218, 250, 266, 282) if ruled else ():
        pdf.rule(72, y, 420, y)
    for x in (72, 220, 320, 420) if ruled else ():
        pdf.rule(x, 202, x, 282)
    assert cells(only_table(read(pdf))) == [rows[0], ["Oak planks for the floor of the mill", "12", "30.00"], *rows[3:]]


@pytest.mark.slow
def test_shaded_rows_make_a_table_without_rules(read):
    pdf = Pdf().rectangle(72, 200, 420, 220, fill=(0.75, 0.8, 0.9)).rectangle(72, 240, 420, 260, fill=(0.9, 0.9, 0.9))
    assert cells(only_table(read(pdf.table(ROWS, rules="none")))) == ROWS


MORE = [["Quinces", "9", "7.75"], ["Cherries", "12", "9.00"], ["Figs", "7", "8.20"]]


@pytest.mark.parametrize("rules", ["grid", "none"])
@pytest.mark.parametrize("header", [[ROWS[0]], []])
def test_a_table_goes_on_over_the_page(header, rules):
    document = Pdf().table(ROWS, top=680, rules=rules).page().table([*header, *MORE], top=70, rules=rules).convert()
    lines = [f"| {' | '.join(row)} |\n" for row in (ROWS[0], ["---"] * 3, *ROWS[1:], *MORE)]
    assert document.to_markdown() == "".join(lines)
    assert cells(document.pages[1].blocks[0]) == [*header, *MORE]
    assert document.to_chunks()[0]["pages"] == [1, 2]


def test_another_table_on_the_next_page_stays_apart():
    document = Pdf().table(ROWS, top=680).page().table([["Tool", "Weight", "Age"], *MORE], top=70).convert()
    assert document.to_markdown().count("| --- | --- | --- |") == 2


@pytest.mark.slow
def test_a_framed_note_and_a_numbered_list_are_no_tables(read):
    pdf = Pdf().rectangle(66, 135, 530, 190).prose(72, 150)
    for number, text in enumerate(
        ["Inspect the bridge", "Tap each stone", "Mark the loose ones", "Write the report"], 1
    ):
        pdf.text(72, 220 + 16 * number, f"{number}.").text(110, 220 + 16 * number, text)
    assert [block.kind for block in blocks(read(pdf))] == ["paragraph", *["list_item"] * 4]


def test_the_boxes_of_a_form_keep_each_value_with_its_label():
    pdf, expected = Pdf(), []
    for row, edges in enumerate([(72, 250, 520), (72, 160, 380, 520), (72, 300, 440, 520), (72, 205, 340, 520)]):
        for left, right in pairwise(edges):
            label, value, top = f"Field {len(expected)}", f"entry {len(expected)}", 200 + 34 * row
            pdf.rectangle(left, top, right, top + 34).text(left + 4, top + 11, label, 9).text(
                left + 4, top + 27, value, 10
            )
            expected.append(f"{label} {value}")
    assert " ".join(texts(pdf.convert(), "paragraph")) == " ".join(expected)


@pytest.mark.slow
def test_lone_digits_on_a_scan_are_all_found():
    rows = [
        ["Pier", "Loose", "Cracked"],
        *([f"Pier {name}", a, b] for name, a, b in zip("ABCDEFGH", "10171101", "71101411", strict=True)),
    ]
    assert cells(only_table(Pdf().table(rows).convert_scan())) == rows


def test_a_sentence_between_two_ruled_tables_keeps_them_apart():
    pdf = Pdf().table(ROWS, top=200, rules="horizontal").text(72, 305, "The tools are listed next.", 10, "Helvetica")
    document = pdf.table([["Tool", "Weight", "Age"], *MORE], top=320, rules="horizontal").convert()
    assert [block.kind for block in blocks(document)] == ["table", "paragraph", "table"]


def test_a_heading_above_the_plumb_rules_belongs_to_the_table():
    pdf = Pdf().table(ROWS, top=220, rules="horizontal").rule(220, 222, 220, 298).rule(72, 198, 420, 198)
    table = only_table(pdf.text(275, 213, "Sold", 10, "Helvetica").convert())
    assert "Sold" in cells(table)[0]
    assert cells(table)[2:] == ROWS[1:]


def test_tables_side_by_side_stay_apart():
    left = [("Mill", "Tons"), ("Upper", "12"), ("Middle", "31"), ("Lower", "40")]
    right = [("Boat", "Trips"), ("Heron", "7"), ("Otter", "15"), ("Swift", "9")]
    pdf = Pdf().text(77, 190, "Table 1. Flour", 10).text(335, 190, "Table 2. Traffic", 10)
    pdf.table(left, xs=(72, 170, 250), rules="none").table(right, xs=(330, 430, 510), rules="none")
    assert [cells(block) for block in blocks(pdf.convert(), "table")] == [list(map(list, left)), list(map(list, right))]


def test_a_row_that_a_page_break_cuts_is_one_row():
    head, xs = ("No.", "Work", "Cost"), (72, 120, 420, 500)
    first = [head, ("1", "New gates for the lock", "900"), ("2", "Repairs to the wheel and to the", "450")]
    second = [head, ("", "wall behind it", ""), ("3", "Dredging", "120")]
    document = Pdf().table(first, 700, xs).page().table(second, 70, xs).convert()
    assert "| 2 | Repairs to the wheel and to the wall behind it | 450 |\n| 3 |" in document.to_markdown()
    assert [block.table.continues_row for block in blocks(document, "table")] == [False, True]


def test_clipped_text_does_not_run_into_the_next_cell():
    pdf = Pdf().table([("Cargo", "Tons", "Toll"), ("", "12", "30"), ("Salt", "5", "8")], xs=(72, 160, 260, 360))
    pdf.canvas.saveState()
    window = pdf.canvas.beginPath()
    window.rect(72, pdf.height - 240, 87, 20)
    pdf.canvas.clipPath(window, stroke=0)
    pdf.text(77, 234, "Oak timber from the northern hills", 10, "Helvetica").canvas.restoreState()
    cargo, *rest = cells(blocks(pdf.convert(), "table")[0])[1]
    assert cargo.startswith("Oak timber from") and rest == ["12", "30"]


def test_a_table_left_blank_may_have_a_row_with_nothing_in_it():
    rows = [ROWS[0], ["Apples", "", ""], ["", "", ""], ["Plums", "", ""]]
    filled = [GridCell(r, c, phrases=[text]) for r, row in enumerate(rows) for c, text in enumerate(row) if text]
    assert has_rows_and_columns(Grid([0, 1, 2, 3], [0, 1, 2, 3, 4], filled, 1, []))
