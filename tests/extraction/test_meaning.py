import pytest

from leanpage.extraction.fields import Wanted, wanted_in
from leanpage.extraction.meaning import meaning_of
from leanpage.extraction.meaning.terms import terms_in
from leanpage.extraction.schema import schema_of, schema_of_fields

TYPES = {"s": {"type": "string"}, "n": {"type": "number"}, "i": {"type": "integer"}}
TYPES["d"] = {"type": "string", "format": "date"}
DESCRIBED = """
s|The unique identifier of the invoice|document_number
s|Invoice number as printed on the document|document_number
s|The number that identifies this invoice|document_number
s|Reference number assigned by the supplier to this bill|document_number
s|The invoice's ID|document_number
s|Receipt or transaction number|document_number
d|The date on which the invoice was issued|issue_date
d|When the purchase was made|issue_date
d|Date the transaction took place, in YYYY-MM-DD format|issue_date
d|Day of the sale|issue_date
d|Date printed on the receipt|issue_date
d|The day the bill was written|issue_date
d|Date by which payment must be made|due_date
d|Payment deadline|due_date
d|Last day to pay|due_date
s|Three-letter currency code, e.g. EUR|currency
s|Currency in which the amounts are stated|currency
s|Who issued the invoice|seller_name
s|The company that sent the invoice|seller_name
s|Name of the store or restaurant|seller_name
s|Legal name of the vendor issuing the invoice|seller_name
s|Name of the shop where the purchase was made|seller_name
s|The business providing the goods or services|seller_name
s|Merchant's trading name|seller_name
s|Name of the company being billed|buyer_name
s|Who the invoice is addressed to|buyer_name
s|Name of the customer or client|buyer_name
s|The party that has to pay|buyer_name
s|Full street address of the store, including city and postcode|seller_address
s|Where the shop is located|seller_address
s|Store location|seller_address
s|Supplier's VAT identification number|seller_tax_id
n|Sum of all line items before VAT|net_total
n|Amount excluding taxes|net_total
n|Subtotal before taxes and fees|net_total
n|Net amount (without VAT)|net_total
n|Total VAT charged|tax_total
n|Sum of all taxes on the invoice|tax_total
n|Amount of sales tax|tax_total
n|Total amount including all taxes|grand_total
n|The final total paid by the customer|grand_total
n|Grand total after tax and discounts|grand_total
n|How much was paid in total|grand_total
n|Total amount charged, including tax and tip|grand_total
n|Total cost of the purchase|grand_total
n|Total amount due|amount_due
n|Gesamtbetrag inklusive Mehrwertsteuer|grand_total
n|Montant total hors taxes|net_total
s|Nom du fournisseur|seller_name
d|Fecha de emisión de la factura|issue_date
s|销售方名称|seller_name
s|开具发票的公司名称|seller_name
n|含税总金额|grand_total
s|請求書番号|document_number
s|Bank account number (IBAN) to pay to|iban
s|Purchase order number|order_number
s|Delivery address|None
s|Policy number|None
i|Number of items on the invoice|None
i|Number of invoices|None
s|Name of the cashier|None
s|Name of the seller's bank|None
s|Seller's contact person|None
s|City of the seller|None
d|Date the invoice was approved|None
d|Date of the original invoice|None
d|Date of admission|None
n|Total discount|None
n|Total weight of the shipment|None
n|Shipping cost including tax|None
n|Amount paid in cash|None
n|Income tax|None
n|Net pay|None
n|Gross salary|None
n|Total assets|None
s|Name of the product|None
s|Tax code of the employee|None
s|Invoice type|None
s|Customer's phone number|None
s|Time zone|None
s|Account number|None
s|Card number|None
s|Company registration number|None
"""


def meanings(schema):
    return [meaning_of(wanted) for wanted in wanted_in(schema.whole)]


@pytest.mark.parametrize("name", ["f1", "xqz"])
@pytest.mark.parametrize("case", DESCRIBED.strip().splitlines())
def test_a_description_is_enough(case, name):
    kind, description, concept = case.split("|")
    schema = schema_of({"type": "object", "properties": {name: TYPES[kind] | {"description": description}}})
    assert str(meanings(schema)[0]) == concept


@pytest.mark.parametrize(
    ("fields", "concepts"),
    [
        ("invoiceNo,InvoiceID,Rechnungsnummer,numéro_de_facture,发票号码", ["document_number"] * 5),
        ("total,total_ttc,Gesamtbetrag:number,价税合计", ["grand_total"] * 4),
        ("seller.name,buyer.name,totals.net:number", ["seller_name", "buyer_name", "net_total"]),
        ("company,address,name", ["seller_name", "seller_address", "seller_name"]),
        ("name,address,dob", ["full_name", None, "birth_date"]),
        ("delivery_address,policy_number,parcel_number,vendor_rating,patient.name,total_assets", [None] * 6),
    ],
)
def test_a_name_is_enough(fields, concepts):
    assert meanings(schema_of_fields(fields)) == concepts


def test_a_description_narrows_a_vague_name():
    date = TYPES["d"] | {"description": "Date of admission"}
    assert meanings(schema_of({"type": "object", "properties": {"date": date}})) == [None]


def members_meanings(fields):
    [array] = wanted_in(schema_of_fields(fields).whole)
    item = array.field.item
    parents = (*array.parents, array.field, item)
    return [meaning_of(array), *(meaning_of(Wanted((*array.path, 0, one.name), one, parents)) for one in item.members)]


def test_line_items_are_known_by_their_members():
    found = members_meanings("f8[].description,f8[].qty:number,f8[].price:number,f8[].amount:number")
    assert found == ["line_items", "item_name", "item_quantity", "item_price", "item_total"]


def test_other_arrays_are_not_line_items():
    assert members_meanings("passengers[].name,passengers[].seat") == [None] * 3


@pytest.mark.parametrize(
    ("text", "is_scanned", "names"),
    [
        ("USt.-IdNr.", False, {"tax", "id"}),
        ("Faelligkeitsdatum", False, {"due", "date"}),
        ("合 计", False, {"total"}),
        ("Br uttosumme", False, {"gross", "total"}),
        ("T0TAL Arnount", True, {"total", "amount"}),
        ("GRANDTOTAL", True, {"final", "total"}),
        ("Totai", False, {"totai"}),
        ("reading", True, {"reading"}),
    ],
)
def test_words_become_terms(text, is_scanned, names):
    assert {term.name for term in terms_in(text, is_scanned)} == names
