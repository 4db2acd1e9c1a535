"""Measures on the user's own sample: accuracy against truth, and tokens by language."""
