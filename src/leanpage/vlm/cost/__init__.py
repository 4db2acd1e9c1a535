"""Prices, budgets, the ledger and the exact cache. Importing does no I/O; a file is created when first written."""

from leanpage.database import StoreError
from leanpage.vlm.cost.budget import Budget, BudgetExhaustedError, Exhausted, Limit, Reservation, Wait, open_budget
from leanpage.vlm.cost.cache import Cache, CachedAnswer, key_of, open_cache
from leanpage.vlm.cost.ledger import (
    CACHED,
    OVER_BUDGET,
    PENDING,
    Attempt,
    Ledger,
    Origin,
    PageRecord,
    Spend,
    open_ledger,
)
from leanpage.vlm.cost.prices import Price, format_money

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
]
