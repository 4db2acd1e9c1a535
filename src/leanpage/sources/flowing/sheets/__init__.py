"""Spreadsheets. Each format gives a `grid.Sheet`, whose cells are as they are displayed."""
