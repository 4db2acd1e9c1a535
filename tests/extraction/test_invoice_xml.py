import pytest
from making import Pdf
from making_files import with_attachment

import leanpage

IBAN = "DE89370400440532013000"
CII = f"""<?xml version="1.0" encoding="UTF-8"?>
<x:CrossIndustryInvoice xmlns:x="urn:un:unece:uncefact:data:standard:CrossIndustryInvoice:100" xmlns="urn:ram">
<x:ExchangedDocument><ID>R-2025/17</ID>
 <IssueDateTime><DateTimeString format="102">20250304</DateTimeString></IssueDateTime></x:ExchangedDocument>
<x:SupplyChainTradeTransaction>
 <IncludedSupplyChainTradeLineItem><SpecifiedTradeProduct><Name>A mere remark</Name></SpecifiedTradeProduct>
 </IncludedSupplyChainTradeLineItem>
 <IncludedSupplyChainTradeLineItem><SpecifiedTradeProduct><Name>Oak shelf</Name></SpecifiedTradeProduct>
  <SpecifiedLineTradeAgreement><NetPriceProductTradePrice><ChargeAmount>500.0000</ChargeAmount>
  </NetPriceProductTradePrice></SpecifiedLineTradeAgreement>
  <SpecifiedLineTradeDelivery><BilledQuantity unitCode="C62">2.0000</BilledQuantity></SpecifiedLineTradeDelivery>
  <SpecifiedLineTradeSettlement><SpecifiedTradeSettlementLineMonetarySummation>
  <LineTotalAmount>1000.00</LineTotalAmount></SpecifiedTradeSettlementLineMonetarySummation>
  </SpecifiedLineTradeSettlement></IncludedSupplyChainTradeLineItem>
 <ApplicableHeaderTradeAgreement><SellerTradeParty><Name>Möbel Süd GmbH</Name>
  <PostalTradeAddress><PostcodeCode>80331</PostcodeCode><LineOne>Holzweg 3</LineOne><CityName>München</CityName>
  <CountryID>DE</CountryID></PostalTradeAddress>
  <SpecifiedTaxRegistration><ID schemeID="FC">201/113/40209</ID></SpecifiedTaxRegistration>
  <SpecifiedTaxRegistration><ID schemeID="VA">DE136695976</ID></SpecifiedTaxRegistration></SellerTradeParty>
  <BuyerTradeParty><Name>Harbour Books</Name></BuyerTradeParty></ApplicableHeaderTradeAgreement>
 <ApplicableHeaderTradeSettlement><InvoiceCurrencyCode>EUR</InvoiceCurrencyCode>
  <SpecifiedTradeSettlementPaymentMeans><PayeePartyCreditorFinancialAccount><IBANID>{IBAN}</IBANID>
  </PayeePartyCreditorFinancialAccount></SpecifiedTradeSettlementPaymentMeans>
  <SpecifiedTradeSettlementHeaderMonetarySummation><TaxBasisTotalAmount>1000.00</TaxBasisTotalAmount>
  <TaxTotalAmount currencyID="GBP">160.00</TaxTotalAmount><TaxTotalAmount currencyID="EUR">190.00</TaxTotalAmount>
  <GrandTotalAmount>1190.00</GrandTotalAmount></SpecifiedTradeSettlementHeaderMonetarySummation>
 </ApplicableHeaderTradeSettlement>
</x:SupplyChainTradeTransaction></x:CrossIndustryInvoice>"""
ZUGFERD_1 = CII
for new, old in {
    "CrossIndustryInvoice": "CrossIndustryDocument",
    "x:ExchangedDocument": "x:HeaderExchangedDocument",
    "x:SupplyChainTrade": "x:SpecifiedSupplyChainTrade",
    "ApplicableHeader": "ApplicableSupplyChain",
    "SpecifiedLineTrade": "SpecifiedSupplyChainTrade",
    "HeaderMonetary": "Monetary",
    "LineMonetary": "Monetary",
}.items():
    ZUGFERD_1 = ZUGFERD_1.replace(new, old)
UBL = f"""<Invoice xmlns="urn:oasis:names:specification:ubl:schema:xsd:Invoice-2">
<ID>R-2025/17</ID><IssueDate>2025-03-04</IssueDate><DocumentCurrencyCode>EUR</DocumentCurrencyCode>
<AccountingSupplierParty><Party><PartyName><Name>Süd</Name></PartyName>
 <PostalAddress><StreetName>Holzweg 3</StreetName><CityName>München</CityName><PostalZone>80331</PostalZone>
 <Country><IdentificationCode>DE</IdentificationCode></Country></PostalAddress>
 <PartyTaxScheme><CompanyID>DE136695976</CompanyID></PartyTaxScheme>
 <PartyLegalEntity><RegistrationName>Möbel Süd GmbH</RegistrationName></PartyLegalEntity></Party>
</AccountingSupplierParty>
<AccountingCustomerParty><Party><PartyName><Name>Harbour Books</Name></PartyName></Party></AccountingCustomerParty>
<PaymentMeans><PayeeFinancialAccount><ID>{IBAN}</ID></PayeeFinancialAccount></PaymentMeans>
<TaxTotal><TaxAmount currencyID="EUR">190.00</TaxAmount></TaxTotal>
<LegalMonetaryTotal><TaxExclusiveAmount>1000.00</TaxExclusiveAmount><TaxInclusiveAmount>1190.00</TaxInclusiveAmount>
</LegalMonetaryTotal>
<InvoiceLine><InvoicedQuantity unitCode="C62">2</InvoicedQuantity><LineExtensionAmount>1000.00</LineExtensionAmount>
 <Item><Name>Oak shelf</Name></Item><Price><PriceAmount>500</PriceAmount></Price></InvoiceLine></Invoice>"""
EXPECTED = {
    "invoice_number": "R-2025/17",
    "issue_date": "2025-03-04",
    "due_date": None,
    "order_number": None,
    "currency": "EUR",
    "seller_name": "Möbel Süd GmbH",
    "seller_address": "Holzweg 3, 80331 München, DE",
    "seller_tax_id": "DE136695976",
    "buyer_name": "Harbour Books",
    "iban": IBAN,
    "net_total": 1000,
    "tax_total": 190,
    "grand_total": 1190,
    "line_items": [{"name": "Oak shelf", "quantity": 2, "unit_price": 500, "total": 1000}],
}


def invoice(xml, total="1.190,00", iban="DE89 3704 0044 0532 0130 00"):
    pdf = Pdf().lines(72, 72, ["Möbel Süd GmbH", "Holzweg 3", "80331 München"])
    pdf.lines(72, 150, ["Rechnung Nr. R-2025/17", "Datum: 04.03.2025"])
    pdf.table([["Artikel", "Menge", "Betrag"], ["Oak shelf", "2", "1.000,00"]], rules="horizontal")
    for y, label, amount in ((300, "Nettobetrag", "1.000,00"), (320, "USt.", "190,00"), (340, "Gesamtbetrag", total)):
        pdf.text(220, y, label).text(420, y, f"{amount} €", align="right")
    return with_attachment(pdf.text(72, 420, f"IBAN: {iban}") if iban else pdf, xml)


def kinds(extraction):
    return {(problem["path"], problem["kind"]) for problem in extraction.problems}


@pytest.mark.parametrize(
    "xml",
    [CII, ZUGFERD_1, UBL, "\ufeff\n" + CII, CII.encode("utf-16"), CII.replace("UTF-8", "ISO-8859-1").encode("latin-1")],
    ids=["CII", "ZUGFeRD 1", "UBL", "marked", "UTF-16", "Latin-1"],
)
def test_each_syntax_and_encoding_gives_the_invoice(xml):
    extraction = leanpage.extract(invoice(xml), "invoice")
    assert extraction.data == EXPECTED
    assert {evidence["reader"] for evidence in extraction.evidence.values()} == {"xml"}
    assert extraction.problems == []


def test_a_value_is_shown_where_it_is_printed():
    evidence = leanpage.extract(invoice(CII), "invoice").evidence
    for pointer, text, y in (("/net_total", "1.000,00", 297), ("/line_items/0/total", "1.000,00", 231)):
        assert (evidence[pointer]["page"], evidence[pointer]["text"]) == (1, text)
        assert evidence[pointer]["box"][1] < y < evidence[pointer]["box"][3]
    assert evidence["/issue_date"]["text"] == "04.03.2025"
    assert evidence["/buyer_name"]["box"] is None


def test_a_page_that_disagrees_is_a_problem():
    extraction = leanpage.extract(invoice(CII, "1.910,00", "GB82 WEST 1234 5698 7654 32"), "invoice")
    assert kinds(extraction) == {("/grand_total", "mismatch"), ("/iban", "mismatch")}
    assert extraction.data["grand_total"] == 1190
    assert leanpage.extract(invoice(CII, iban=None), "invoice").problems == []


def test_lines_must_make_their_stated_sum_which_a_discount_parts_from_the_net_total():
    dearer = UBL.replace("<LineExtensionAmount>1000", "<LineExtensionAmount>1100").replace(">500<", ">550<")
    assert kinds(leanpage.extract(invoice(dearer), "invoice")) == {("/line_items", "mismatch")}
    stated = dearer.replace("<TaxExclusive", "<LineExtensionAmount>1100.00</LineExtensionAmount><TaxExclusive")
    assert leanpage.extract(invoice(stated), "invoice").problems == []


def test_a_saved_document_keeps_the_xml_but_not_the_files_inside_it():
    xml = UBL.replace("<ID>R", f"<EmbeddedDocumentBinaryObject>{'QUJD' * 50_000}</EmbeddedDocumentBinaryObject><ID>R")
    saved = leanpage.convert(invoice(xml)).to_json()
    assert len(saved) < 20_000
    assert leanpage.extract(leanpage.Document.from_json(saved), "invoice").data == EXPECTED


def test_other_attachments_are_not_kept():
    assert leanpage.convert(invoice("<notes>private</notes>")).attachments == []


BOMB = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))


@pytest.mark.parametrize(
    ("xml", "cause"),
    [
        (f'<!DOCTYPE Invoice [<!ENTITY e0 "ha">{BOMB}]>' + UBL.replace("Süd", "&e9;"), "DTD"),
        (CII[:900], "not valid XML"),
        (UBL.replace("<Invoice ", "<Order ").replace("</Invoice>", "</Order>"), "<Order>"),
    ],
)
def test_xml_that_cannot_be_used_is_named_and_the_page_is_read(xml, cause):
    extraction = leanpage.extract(invoice(xml), ["grand_total:number"])
    (problem,) = extraction.problems
    assert problem["kind"] == "source" and "factur-x.xml" in problem["message"] and cause in problem["message"]
    assert (extraction.data, extraction.evidence["/grand_total"]["reader"]) == ({"grand_total": 1190}, "text")


def test_deep_nesting_is_harmless():
    xml = UBL.replace("Oak shelf", "<a>" * 100_000 + "Oak shelf" + "</a>" * 100_000)
    assert leanpage.extract(invoice(xml), "invoice").data == EXPECTED


def test_a_number_with_letters_is_no_integer():
    extraction = leanpage.extract(invoice(CII), ["invoice_number:integer"])
    assert extraction.evidence.get("/invoice_number", {}).get("reader") != "xml"


@pytest.mark.parametrize(
    "xml",
    [
        CII.replace("<GrandTotal", "<TotalPrepaidAmount>400.00</TotalPrepaidAmount><GrandTotal"),
        UBL.replace("<TaxInclusive", "<PrepaidAmount>400.00</PrepaidAmount><TaxInclusive"),
    ],
    ids=["CII", "UBL"],
)
def test_a_prepayment_is_the_amount_paid(xml):
    assert leanpage.extract(invoice(xml), "amount_paid:number").data == {"amount_paid": 400}


@pytest.mark.parametrize(
    "xml",
    [
        CII.replace("500.0000</ChargeAmount>", "50000</ChargeAmount><BasisQuantity>100</BasisQuantity>"),
        UBL.replace("500</PriceAmount>", "50000</PriceAmount><BaseQuantity>100</BaseQuantity>"),
    ],
    ids=["CII", "UBL"],
)
def test_a_price_for_a_hundred_becomes_the_price_of_one(xml):
    extraction = leanpage.extract(invoice(xml), "invoice")
    assert (extraction.data, extraction.problems) == (EXPECTED, [])


@pytest.mark.parametrize(
    "xml",
    [
        CII.replace("PayeePartyCreditor", "PayerPartyDebtor"),
        CII.replace("<PayeeParty", "<TypeCode>59</TypeCode><PayeeParty"),
        UBL.replace("<PayeeFin", "<PaymentMandate><PayerFin").replace(
            "</PayeeFinancialAccount>", "</PayerFinancialAccount></PaymentMandate>"
        ),
    ],
    ids=["CII", "CII, in the seller's element", "UBL"],
)
def test_the_account_of_a_direct_debit_is_not_the_sellers(xml):
    assert leanpage.extract(invoice(xml), "invoice").data == EXPECTED | {"iban": None}
