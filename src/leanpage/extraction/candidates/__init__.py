"""Proposes values for a field, each with its evidence and with cues for the scorer. Nothing here chooses."""
