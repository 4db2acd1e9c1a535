"""Weighs a field's candidates against its name and description, with trees that `training/fields` makes."""
