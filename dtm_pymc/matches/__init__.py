"""Reading and validating results. Knows no model.

`files` turns bytes into cells, `columns` turns cells into rows of matches, `teams` settles the
names, and `calendar` the seasons and times. `read` runs these in turn, and `merge` does so beside a
history. They work on a plain `Record`; `Matches`, in `history`, adds the methods.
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
