"""Arrays of objects, from the rows of tables."""
