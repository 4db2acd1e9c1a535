"""What a run keeps, so that the next can go on from there."""
