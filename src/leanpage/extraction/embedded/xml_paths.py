"""Where each syntax of electronic invoice keeps each concept.

A path is of local names, from the root. `|` parts the names that versions give one element, and of several paths the
first that is filled counts.
"""

from dataclasses import dataclass

from leanpage.extraction.concepts import Concept

Paths = dict[Concept, tuple[str, ...]]


@dataclass(frozen=True, slots=True)
class Syntax:
    whole: Paths
    item: str
    in_item: Paths
    addresses: dict[Concept, str]
    address_lines: tuple[tuple[str, ...], ...]
    tax_rates: str
    sum_of_items: str  # before the charges and allowances of the whole invoice
    type_code: str
    base_quantity: str  # beside a price: how many units it is for
    means: str  # of payment; the rest are in it
    means_code: str
    payee_account: str
    payer_account: str


_HEAD = "ExchangedDocument|HeaderExchangedDocument"
_TRADE = "SupplyChainTradeTransaction|SpecifiedSupplyChainTradeTransaction"
_AGREEMENT = f"{_TRADE}/ApplicableHeaderTradeAgreement|ApplicableSupplyChainTradeAgreement"
_DELIVERY = f"{_TRADE}/ApplicableHeaderTradeDelivery|ApplicableSupplyChainTradeDelivery"
_SETTLEMENT = f"{_TRADE}/ApplicableHeaderTradeSettlement|ApplicableSupplyChainTradeSettlement"
_SUMS = f"{_SETTLEMENT}/SpecifiedTradeSettlementHeaderMonetarySummation|SpecifiedTradeSettlementMonetarySummation"
_MEANS = f"{_SETTLEMENT}/SpecifiedTradeSettlementPaymentMeans"
_SELLER, _BUYER = f"{_AGREEMENT}/SellerTradeParty", f"{_AGREEMENT}/BuyerTradeParty"
_LINE_AGREEMENT = "SpecifiedLineTradeAgreement|SpecifiedSupplyChainTradeAgreement"
_LINE_SETTLEMENT = "SpecifiedLineTradeSettlement|SpecifiedSupplyChainTradeSettlement"
_LINE_SUMS = "SpecifiedTradeSettlementLineMonetarySummation|SpecifiedTradeSettlementMonetarySummation"
_RATE = "ApplicableTradeTax/RateApplicablePercent|ApplicablePercent"

# Factur-X, ZUGFeRD 1 and 2, and one form of XRechnung.
CII = Syntax(
    whole={
        Concept.DOCUMENT_NUMBER: (f"{_HEAD}/ID",),
        Concept.ISSUE_DATE: (f"{_HEAD}/IssueDateTime",),
        Concept.ORDER_NUMBER: (f"{_AGREEMENT}/BuyerOrderReferencedDocument/IssuerAssignedID|ID",),
        Concept.CUSTOMER_NUMBER: (f"{_BUYER}/ID",),
        Concept.PAYMENT_REFERENCE: (f"{_SETTLEMENT}/PaymentReference",),
        Concept.DUE_DATE: (f"{_SETTLEMENT}/SpecifiedTradePaymentTerms/DueDateDateTime",),
        Concept.DELIVERY_DATE: (f"{_DELIVERY}/ActualDeliverySupplyChainEvent/OccurrenceDateTime",),
        Concept.CURRENCY: (f"{_SETTLEMENT}/InvoiceCurrencyCode",),
        Concept.NET_TOTAL: (f"{_SUMS}/TaxBasisTotalAmount",),
        Concept.TAX_TOTAL: (f"{_SUMS}/TaxTotalAmount",),
        Concept.GRAND_TOTAL: (f"{_SUMS}/GrandTotalAmount",),
        Concept.AMOUNT_DUE: (f"{_SUMS}/DuePayableAmount",),
        Concept.AMOUNT_PAID: (f"{_SUMS}/TotalPrepaidAmount",),
        Concept.SELLER_NAME: (f"{_SELLER}/Name",),
        Concept.SELLER_TAX_ID: (f"{_SELLER}/SpecifiedTaxRegistration/ID",),
        Concept.SELLER_PHONE: (f"{_SELLER}/DefinedTradeContact/TelephoneUniversalCommunication/CompleteNumber",),
        Concept.SELLER_EMAIL: (f"{_SELLER}/DefinedTradeContact/EmailURIUniversalCommunication/URIID",),
        Concept.BUYER_NAME: (f"{_BUYER}/Name",),
        Concept.BUYER_TAX_ID: (f"{_BUYER}/SpecifiedTaxRegistration/ID",),
        Concept.IBAN: (f"{_MEANS}/PayeePartyCreditorFinancialAccount/IBANID",),
        Concept.BIC: (f"{_MEANS}/PayeeSpecifiedCreditorFinancialInstitution/BICID",),
    },
    item=f"{_TRADE}/IncludedSupplyChainTradeLineItem",
    in_item={
        Concept.ITEM_NAME: ("SpecifiedTradeProduct/Name", "SpecifiedTradeProduct/Description"),
        Concept.ITEM_CODE: ("SpecifiedTradeProduct/SellerAssignedID", "SpecifiedTradeProduct/GlobalID"),
        Concept.ITEM_QUANTITY: ("SpecifiedLineTradeDelivery|SpecifiedSupplyChainTradeDelivery/BilledQuantity",),
        Concept.ITEM_PRICE: (
            f"{_LINE_AGREEMENT}/NetPriceProductTradePrice/ChargeAmount",
            f"{_LINE_AGREEMENT}/GrossPriceProductTradePrice/ChargeAmount",
        ),
        Concept.ITEM_TAX_RATE: (f"{_LINE_SETTLEMENT}/{_RATE}",),
        Concept.ITEM_TAX: (f"{_LINE_SETTLEMENT}/ApplicableTradeTax/CalculatedAmount",),
        Concept.ITEM_TOTAL: (f"{_LINE_SETTLEMENT}/{_LINE_SUMS}/LineTotalAmount",),
    },
    addresses={
        Concept.SELLER_ADDRESS: f"{_SELLER}/PostalTradeAddress",
        Concept.BUYER_ADDRESS: f"{_BUYER}/PostalTradeAddress",
    },
    address_lines=(("LineOne",), ("LineTwo",), ("LineThree",), ("PostcodeCode", "CityName"), ("CountryID",)),
    tax_rates=f"{_SETTLEMENT}/{_RATE}",
    sum_of_items=f"{_SUMS}/LineTotalAmount",
    type_code=f"{_HEAD}/TypeCode",
    base_quantity="BasisQuantity",
    means=_MEANS,
    means_code="TypeCode",
    payee_account="PayeePartyCreditorFinancialAccount/IBANID",
    payer_account="PayerPartyDebtorFinancialAccount/IBANID",
)

_SUPPLIER, _CUSTOMER = "AccountingSupplierParty/Party", "AccountingCustomerParty/Party"
_ACCOUNT = "PaymentMeans/PayeeFinancialAccount"

# Peppol, and the other form of XRechnung; invoices and credit notes.
UBL = Syntax(
    whole={
        Concept.DOCUMENT_NUMBER: ("ID",),
        Concept.ISSUE_DATE: ("IssueDate",),
        Concept.ORDER_NUMBER: ("OrderReference/ID",),
        Concept.CUSTOMER_NUMBER: (f"{_CUSTOMER}/PartyIdentification/ID",),
        Concept.PAYMENT_REFERENCE: ("PaymentMeans/PaymentID",),
        Concept.DUE_DATE: ("DueDate", "PaymentMeans/PaymentDueDate"),
        Concept.DELIVERY_DATE: ("Delivery/ActualDeliveryDate",),
        Concept.CURRENCY: ("DocumentCurrencyCode",),
        Concept.NET_TOTAL: ("LegalMonetaryTotal/TaxExclusiveAmount",),
        Concept.TAX_TOTAL: ("TaxTotal/TaxAmount",),
        Concept.GRAND_TOTAL: ("LegalMonetaryTotal/TaxInclusiveAmount",),
        Concept.AMOUNT_DUE: ("LegalMonetaryTotal/PayableAmount",),
        Concept.AMOUNT_PAID: ("LegalMonetaryTotal/PrepaidAmount",),
        Concept.SELLER_NAME: (f"{_SUPPLIER}/PartyLegalEntity/RegistrationName", f"{_SUPPLIER}/PartyName/Name"),
        Concept.SELLER_TAX_ID: (f"{_SUPPLIER}/PartyTaxScheme/CompanyID",),
        Concept.SELLER_PHONE: (f"{_SUPPLIER}/Contact/Telephone",),
        Concept.SELLER_EMAIL: (f"{_SUPPLIER}/Contact/ElectronicMail",),
        Concept.BUYER_NAME: (f"{_CUSTOMER}/PartyLegalEntity/RegistrationName", f"{_CUSTOMER}/PartyName/Name"),
        Concept.BUYER_TAX_ID: (f"{_CUSTOMER}/PartyTaxScheme/CompanyID",),
        Concept.IBAN: (f"{_ACCOUNT}/ID",),
        Concept.BIC: (
            f"{_ACCOUNT}/FinancialInstitutionBranch/ID",
            f"{_ACCOUNT}/FinancialInstitutionBranch/FinancialInstitution/ID",
        ),
    },
    item="InvoiceLine|CreditNoteLine",
    in_item={
        Concept.ITEM_NAME: ("Item/Name", "Item/Description"),
        Concept.ITEM_CODE: ("Item/SellersItemIdentification/ID", "Item/StandardItemIdentification/ID"),
        Concept.ITEM_QUANTITY: ("InvoicedQuantity|CreditedQuantity",),
        Concept.ITEM_PRICE: ("Price/PriceAmount",),
        Concept.ITEM_TAX_RATE: ("Item/ClassifiedTaxCategory/Percent",),
        Concept.ITEM_TAX: ("TaxTotal/TaxAmount",),
        Concept.ITEM_TOTAL: ("LineExtensionAmount",),
    },
    addresses={
        Concept.SELLER_ADDRESS: f"{_SUPPLIER}/PostalAddress",
        Concept.BUYER_ADDRESS: f"{_CUSTOMER}/PostalAddress",
    },
    address_lines=(
        ("StreetName", "BuildingNumber"),
        ("AdditionalStreetName",),
        ("AddressLine/Line",),
        ("PostalZone", "CityName"),
        ("Country/IdentificationCode",),
    ),
    tax_rates="TaxTotal/TaxSubtotal/TaxCategory/Percent",
    sum_of_items="LegalMonetaryTotal/LineExtensionAmount",
    type_code="InvoiceTypeCode|CreditNoteTypeCode",
    base_quantity="BaseQuantity",
    means="PaymentMeans",
    means_code="PaymentMeansCode",
    payee_account="PayeeFinancialAccount/ID",
    payer_account="PaymentMandate/PayerFinancialAccount/ID",
)

BY_ROOT = {"CrossIndustryInvoice": CII, "CrossIndustryDocument": CII, "Invoice": UBL, "CreditNote": UBL}
