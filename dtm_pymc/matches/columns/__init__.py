"""A table of cells to rows of matches. Headings propose what a column is, and its values decide.

`reshape` brings a table to one row a match, `opponents` and `layout` give the columns their roles,
and `rows` reads them, with `results`, `venues` and `extras`.
"""
