"""Languages and scripts: their names, and what their text costs. Pure."""
