"""The third source: a served model looks at the page for the fields that are still open."""
