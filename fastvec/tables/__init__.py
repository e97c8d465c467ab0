"""Rows and columns, from delimited text, JSON, Parquet and DataFrames.

`open_table` (in `reader`) gives any of them as a `Table` of strings. A format such as word pairs or triples is then a
`Schema`, which says what its header and its rows look like, and a function of those rows.
"""
