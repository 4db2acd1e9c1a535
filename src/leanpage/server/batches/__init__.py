"""Batches: many files with one set of options and one budget, their results, and a person's corrections.

A file of a batch is an entry. Its work is done by ordinary jobs, a few at a time.
"""
