"""Bytes and Python objects to tables of cells. Knows nothing of what a column means."""
