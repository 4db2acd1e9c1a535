"""A document to the fields of a schema, each with its evidence.

It works on `Page.lines`, the lines as they were printed, since blocks have lost the gaps between a label and its value.
`schema` turns any schema into a tree of fields, and `meaning` tells which common concept each is. Findings come from:

- `embedded` and `forms`: widgets, XML, QR codes and machine-readable zones; ticks and captioned boxes.
- `page` and `items`: scalars, by type, label and position; arrays of objects, by headings and arithmetic.
- `served`: what is still open, by a model; then where its answer is printed.

All take dates and amounts from `normal`. `merging` chooses among them, `checks` cross-checks, and `assembly` gives the
result the schema's shape. Only `pipeline` and `served.asking` reach a file or a model.
"""
