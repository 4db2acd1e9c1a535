"""A document to the fields of a schema, each with its evidence.

It works on `Page.lines`, the lines as they were printed, since blocks have lost the gaps between a label and its value.
`schema` turns any schema into a tree of fields, and `meaning` says what each asks for. Findings come from:

- `embedded`: XML, QR codes and machine-readable zones.
- `engine`: `index` reads the print once, `candidates` proposes values from it, and `scoring` weighs them with trained
  trees, helped by `encoders`. What is particular to invoices and receipts is the pack in `invoices`.
- `tables`: arrays of objects, by their headings.
- `served`: what is still open, by a model; then where its answer is printed.

All take dates and amounts from `normal`. `merging` chooses among them, `checks` cross-checks, and `assembly` gives the
result the schema's shape. Only `pipeline`, `encoders` and `served.asking` reach a file or a model.
"""
