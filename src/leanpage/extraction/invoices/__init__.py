"""The pack for invoices and receipts: its guesses are one of the scorer's features, and its sums are checks."""
