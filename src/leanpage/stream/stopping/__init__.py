"""Guards that watch the raw answer and end it early."""
