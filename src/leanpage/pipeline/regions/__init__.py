"""The regions that need a model: which they are, how they are shown to it, and how its answers are checked."""
