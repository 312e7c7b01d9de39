"""Reading and validating results. Knows no model.

`tables` turns files into cells, `layout` gives the columns their roles, `rows` reads them, `teams`
settles the names and `clock` the seasons and times. `read` runs these in turn.
"""

from dtm_pymc.matches.columns.extras import is_match_statistic
from dtm_pymc.matches.download import fetch
from dtm_pymc.matches.examples import EXAMPLES, example
from dtm_pymc.matches.history import Matches, Source
from dtm_pymc.matches.lineups import Members
from dtm_pymc.matches.read import read_matches

__all__ = [
    "EXAMPLES",
    "Matches",
    "Members",
    "Source",
    "example",
    "fetch",
    "is_match_statistic",
    "read_matches",
]
