"""Reading and validating results. Knows no model."""

from dtm_pymc.matches.download import fetch
from dtm_pymc.matches.examples import EXAMPLES, example
from dtm_pymc.matches.history import Matches, Source
from dtm_pymc.matches.read import read_matches

__all__ = ["EXAMPLES", "Matches", "Source", "example", "fetch", "read_matches"]
