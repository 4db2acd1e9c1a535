"""What fits on a graphics card, starting a model on it, and the checks of `leanpage doctor`."""
