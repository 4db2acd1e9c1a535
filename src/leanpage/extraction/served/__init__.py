"""The last source: a served model is shown passages, or a doubtful page, for the fields that are still open."""
