"""The regions that the cheap readers leave unsure: choosing them, asking a model, and checking what it says."""
