"""Finds the formulas of a scan from its pixels, and reads those that are set on one line."""
