"""Building blocks for PyMC models."""
