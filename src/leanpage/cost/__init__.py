"""Prices, budgets, the ledger and the exact cache. Importing does no I/O; a file is created when first written."""

from leanpage.cost.budget import Budget, BudgetExhaustedError, Exhausted, Limit, Reservation, Wait, open_budget
from leanpage.cost.cache import Cache, CachedAnswer, key_of, open_cache
from leanpage.cost.database import StoreError
from leanpage.cost.ledger import CACHED, OVER_BUDGET, PENDING, Attempt, Ledger, Origin, PageRecord, Spend, open_ledger
from leanpage.cost.prices import Price, format_money, parse_amount, parse_currency

__all__ = [
    "CACHED",
    "OVER_BUDGET",
    "PENDING",
    "Attempt",
    "Budget",
    "BudgetExhaustedError",
    "Cache",
    "CachedAnswer",
    "Exhausted",
    "Ledger",
    "Limit",
    "Origin",
    "PageRecord",
    "Price",
    "Reservation",
    "Spend",
    "StoreError",
    "Wait",
    "format_money",
    "key_of",
    "open_budget",
    "open_cache",
    "open_ledger",
    "parse_amount",
    "parse_currency",
]
