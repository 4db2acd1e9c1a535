"""A document's pages to Markdown, HTML, chunks and overlay pictures."""
