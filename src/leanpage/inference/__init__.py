"""The one path of every model call."""
