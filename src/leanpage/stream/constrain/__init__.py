"""The third stage: redaction, and rules for the value."""
