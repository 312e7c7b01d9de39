"""Reading and validating results. Knows no model."""

from dtm_pymc.matches.history import Matches, Source
from dtm_pymc.matches.read import read_matches

__all__ = ["Matches", "Source", "read_matches"]
