"""Opens files, whatever their names, and gives each page's text layer and pixels."""
