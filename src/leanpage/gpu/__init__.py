"""What fits on a graphics card, and the command that starts it. Pure."""
