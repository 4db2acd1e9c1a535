"""What is read off a document once, whatever the schema: cells, labels, headings, sentences, ticks and widgets."""
