"""Printed dates, amounts and currencies to values, in whichever way a country writes them."""

from leanpage.extraction.normal.amounts import amounts_in
from leanpage.extraction.normal.currencies import currencies_in
from leanpage.extraction.normal.dates import dates_in
from leanpage.extraction.normal.readings import Conventions, Reading
from leanpage.extraction.normal.settling import conventions_of
from leanpage.extraction.normal.values import value_of

__all__ = ["Conventions", "Reading", "amounts_in", "conventions_of", "currencies_in", "dates_in", "value_of"]
