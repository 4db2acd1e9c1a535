"""A model on the user's own card: reading its files, asking the card, starting an engine and checking it."""
