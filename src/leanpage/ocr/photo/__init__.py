"""Turns a photograph of a page into what a scanner would have given."""
