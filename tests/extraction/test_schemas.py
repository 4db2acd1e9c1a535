"""Schemas and lists of fields, as people write and save them."""

import datetime
import json
import pickle
from decimal import Decimal
from enum import Enum
from pathlib import Path

import pydantic
import pytest

from leanpage import UsageError
from leanpage.extraction.schema import load_fields, load_schema, preset_names

SCHEMA = {"type": "object", "properties": {"total": {"type": "number", "description": "Summe // für alles"}}}


def types(given):
    return {".".join(one.path): one.field.type for one in load_schema(given).wanted}


@pytest.mark.parametrize(
    "fields",
    [
        "no,day:date,sum:number",
        " no , day : Date , sum:FLOAT, ",
        "no，day：date、sum：number",
        "\ufeff“no”;day:date\r\n\r\n'sum:number'\n",
        "no,day:date,sum:number,no",
    ],
)
def test_a_list_of_fields_however_it_is_typed(fields):
    assert types(fields) == {"no": "text", "day": "date", "sum": "number"}


def test_a_list_has_objects_arrays_and_descriptions():
    listed = ["seller.name", "Box 1.2", "Order no.", "items[].price:number:Of one, net: no tax", "tags[]"]
    seller, box, order, items, tags = load_schema(listed).wanted
    assert (seller.path, box.path, order.path) == (("seller", "name"), ("Box 1.2",), ("Order no.",))
    assert (items.field.item.members[0].description, tags.field.item.type) == ("Of one, net: no tax", "text")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [("a,b:dat", "'b:dat': no type 'dat'"), ("a,a:date", "already"), ("a,a.b", "already"), (":date", "no name")],
)
def test_a_wrong_field_is_named(fields, cause):
    with pytest.raises(UsageError, match=cause):
        load_fields(fields)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_editors_save_them(encoding):
    text = "// ours\r\n" + json.dumps(SCHEMA, ensure_ascii=False, indent=2).replace("  ", "\xa0") + "/* end */"
    Path("schema.json").write_bytes(text.encode(encoding))
    Path("fields.txt").write_bytes("# ours\r\n总额:number\r\n".encode(encoding))
    assert load_schema("schema.json").json == SCHEMA
    assert load_fields("fields.txt").wanted[0].path == ("总额",)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{\n"properties": {"a": {},}}', "line 2, column 24: remove the comma"),
        ("{“type”: 1}", "line 1, column 2: “ must be a straight"),
        ('{"properties": {', "ends too soon"),
        ('{"properties": {"a": {"type": "nubmer"}}}', "at /properties/a/type"),
        ('{"properties": {"a": {"$ref": "https://example.org/a"}}}', "nothing is fetched"),
        ('{"properties": {"a": {"pattern": "("}}}', "not a regular expression"),
        ('{"properties": {"a": {}, "a": {"type": "number"}}}', "'a' stands twice"),
        ('{"total": 12}', "names no fields"),
        ("[1]", "is a JSON object"),
        ("", "is empty"),
    ],
)
def test_a_broken_schema_is_refused_with_its_place(text, cause):
    Path("schema.json").write_text(text, "utf-8")
    with pytest.raises(UsageError, match=f"^schema.json: .*{cause}"):
        load_schema("schema.json")


def test_presets_go_by_name_and_a_wrong_name_lists_them():
    assert preset_names() == ["id-card", "invoice", "receipt", "vat-invoice-cn"]
    assert all(load_schema(name.upper()).wanted for name in preset_names())
    with pytest.raises(UsageError, match="id-card, invoice"):
        load_schema("invoce")


def test_a_response_format_stands_for_its_schema():
    assert types({"type": "json_schema", "json_schema": {"name": "x", "schema": SCHEMA}}) == {"total": "number"}


def test_a_pydantic_model_with_references_unions_and_itself():
    class Kind(Enum):
        SALE, REFUND = "sale", "refund"

    class Party(pydantic.BaseModel):
        name: str
        parent: "Party | None" = None

    class Bill(pydantic.BaseModel):
        kind: Kind
        day: datetime.date | None
        total: Decimal
        seller: Party | None = None
        buyer: Party

    expected = {"kind": "text", "day": "date", "total": "number", "seller.name": "text", "buyer.name": "text"}
    assert types(Bill) == expected
    kind, _, total, *_ = load_schema(Bill).wanted
    assert (kind.field.choices, total.field.pattern) == (("sale", "refund"), None)


def test_references_that_multiply_are_refused():
    levels = {f"l{n}": {"properties": {key: {"$ref": f"#/$defs/l{n + 1}"} for key in "abcdefgh"}} for n in range(12)}
    with pytest.raises(UsageError, match="more than 2000 fields"):
        load_schema({"$ref": "#/$defs/l0", "$defs": levels | {"l12": {}}})


def test_a_schema_can_be_sent_to_a_worker():
    sent = pickle.loads(pickle.dumps(load_schema(SCHEMA)))
    assert (sent.objection(("total",), 1), sent.objection(("total",), "one")) == (None, "is not of type number")


def test_a_schema_pasted_with_its_code_fence(tmp_path):
    path = tmp_path / "schema.json"
    path.write_text('```json\n{"properties": {"total": {"type": "number", "description": "a ``` b"}}}\n```\n')
    assert [(one.path, one.field.description) for one in load_schema(path).wanted] == [(("total",), "a ``` b")]


@pytest.mark.parametrize(
    "table",
    [
        'name,type,description\nno,,The number\nday,date,\nsum,number,"Net, in euros: rounded"\n',
        "\ufeffField name;Data type\r\nno;string\r\nday;date\r\nsum;number\r\n;\r\n",
        "sep=;\nDescription;Type;Field\nThe number;;no\n;date;day\n;number;sum\n",
        "Feld\tTyp\nno\tstring\nday\tdate\nsum\tnumber\n",
        "Our fields: spring\n\nname;type\nno;text\nday;date\nsum;number\n",
        "no,string\nday,date\nsum,number\n",
    ],
)
def test_a_list_of_fields_that_a_spreadsheet_saved(table):
    Path("fields.csv").write_bytes(table.encode())
    assert types("fields.csv") == {"no": "text", "day": "date", "sum": "number"}


def test_a_table_whose_columns_are_unclear_is_refused():
    Path("fields.csv").write_text("Feld,Bedeutung\nno,Die Nummer\n")
    with pytest.raises(UsageError, match="name,type,description"):
        load_schema("fields.csv")


def test_the_most_fields_are_taken_and_one_more_is_not():
    names = [f"f{number}" for number in range(2001)]
    assert len(types(names[:2000])) == 2000
    with pytest.raises(UsageError, match=r"2,?000"):
        load_schema(names)
