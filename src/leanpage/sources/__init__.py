"""Opens files by their content, whatever their names: a format to pages, or to blocks."""
